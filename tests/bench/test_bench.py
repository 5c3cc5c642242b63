"""The benchmark must notice wrong results, survive broken peers, and do its sums right."""

import json
import os
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from lanewise.bench import report
from lanewise.bench.case import Expected
from lanewise.bench.contenders import Lanewise, with_long_indices
from lanewise.bench.results import Results, Row
from lanewise.bench.suites import select
from lanewise.bench.timing import time_kernel
from lanewise.bench.worker import Worker, WorkerError


def bench(*arguments):
    command = [sys.executable, "-m", "lanewise", "bench", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.mark.parametrize("entry", select(), ids=lambda b: b.name)
def test_a_kernel_that_does_nothing_fails(entry):
    case = entry.case(0)
    with pytest.raises(AssertionError, match="wrong"):
        case.check(case.args)


def test_tolerances():
    values = np.array([1, 2, np.nan, 4])
    Expected(values).check(values.reshape(2, 2), "same")
    Expected(values, atol=0.2).check(values + 0.1, "near")
    Expected(values, misses=0.25).check(np.array([1, 2, 3, 4.0]), "one miss")
    with pytest.raises(AssertionError, match=r"2 of 4 .* at \(0,\), is nan instead of 1"):
        Expected(values, atol=0.2, misses=0.25).check(np.array([np.nan, 2, 3, 4]), "two")


def test_a_wrong_result_gets_no_time():
    [entry] = select(["vector_add"])
    case = entry.case(0)
    case.args[0][500] += 1
    with pytest.raises(AssertionError, match="1 of 1003"):
        time_kernel(Lanewise("ours", "cpu", ".cu"), entry, case, seconds=0)


def test_long_indices_leave_parameters_and_data_alone():
    source = "void k(__global int *a, int n) { int i = min(n, 3); uint u = fmin(a[i], 1); }"
    widened = "void k(__global int *a, int n) { long i = any_min(n, 3); uint u = fmin(a[i], 1); }"
    assert with_long_indices(source).endswith(widened)


def test_ratios_are_against_each_kernels_best_peer():
    rows = [
        Row("suite", "first", {"A": 0.002, "B": 0.5, "ours": 0.001}),
        Row("suite", "second", {"B": 0.008, "ours": 0.001}, errors={"A": "crashed"}),
    ]
    assert report.sections(Results(["ours"], ["A", "B"], [], rows=rows))[0] == [
        ["first", "2.00", "500", "1.00", "2.00"],
        ["second", "failed", "8.00", "1.00", "8.00"],
        ["suite, mean", "", "", "", "4.00"],
    ]


def test_a_worker_outlives_a_crash():
    with closing(Worker({"PEER": "set"})) as worker:
        with pytest.raises(WorkerError, match="crashed"):
            worker.call(os._exit, 1)
        assert worker.call(os.getenv, "PEER") == "set"


def test_the_command_prints_and_saves_its_table(tmp_path):
    saved = tmp_path / "results.json"
    done = bench("sobel", "--device", "cpu", "--scale", 0, "--seconds", 0, "--json", saved)
    assert done.returncode == 0, done.stderr
    assert "sobel" in done.stdout
    results = json.loads(saved.read_text())
    [row] = results["rows"]
    assert set(row["run"]) == {"CUDA C++", "OpenCL C", "Python", *results["peers"]}


def test_an_unknown_name_is_answered_with_the_known_ones():
    done = bench("sobol", "--device", "cpu")
    assert done.returncode == 2
    assert "sobel" in done.stderr
