"""`lanewise check`, `lanewise profile` and `pytest --lanewise-check`, as users run them."""

import json
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = Path(__file__).with_name("host_faults.cu")
KERNEL = """
import sys
import numpy as np
import lanewise as lw

@lw.jit
def last_wins(out):
    out[0] = lw.threadIdx.x
"""
whole_programs = pytest.mark.skipif(sys.platform != "linux", reason="programs run on Linux only")


def python(*arguments, cwd=None):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, cwd=cwd)


def lanewise(*arguments, cwd=None):
    return python("-c", "from lanewise.cli.main import main; main()", *arguments, cwd=cwd)


@whole_programs
def test_a_program_has_all_its_faults_reported_in_one_run():
    done = lanewise("check", "--json", PROGRAM)
    lines = enumerate(PROGRAM.read_text().splitlines(), 1)
    marks = {(n, mark[1]) for n, line in lines if (mark := re.search(r"finds: (\S+)", line))}
    report = json.loads(done.stdout)
    assert {(finding["line"], finding["kind"]) for finding in report["findings"]} == marks
    assert (done.returncode, report["status"], done.stderr) == (1, 0, "started\n")


@whole_programs
def test_findings_outlive_a_crash():
    done = lanewise("check", PROGRAM, "--", "abort")
    assert done.returncode == 1
    assert f"{PROGRAM}:16: error: read of `data` where nothing has written" in done.stderr
    line = 1 + PROGRAM.read_text().partition("cudaMalloc(&second")[0].count("\n")
    assert f"allocated at {PROGRAM}:{line}" in done.stderr


@whole_programs
def test_a_leak_is_a_note_and_leaves_the_status_alone():
    done = lanewise("check", PROGRAM, "--", "leave", "early")
    assert (done.returncode, done.stdout) == (7, "started\n")
    assert "no errors, 2 notes in 1 launch" in done.stderr


@whole_programs
def test_a_program_is_profiled(tmp_path):
    done = lanewise("profile", PROGRAM, f"--json={tmp_path / 'out.json'}", "--", "leave", "early")
    assert done.returncode == 7
    assert "global load data: 32.0 sectors a request, ideal 4.0" in done.stderr
    [kernel] = json.loads((tmp_path / "out.json").read_text())["kernels"]
    assert [access["actual"] for access in kernel["lines"][0]["accesses"]] == [32, 32]


def test_a_script_runs_as_under_python(tmp_path):
    script = tmp_path / "my script.py"
    body = "last_wins[1, int(sys.argv[1])](np.zeros(1))\nprint(__name__, sys.argv[1:])\n"
    script.write_text(KERNEL + body, encoding="utf-8-sig", newline="\r\n")
    clean, racy = lanewise("check", script, 1, "--help"), lanewise("check", script, "--", 2)
    assert (clean.returncode, clean.stdout) == (0, "__main__ ['1', '--help']\n")
    assert (racy.returncode, racy.stdout) == (1, "__main__ ['2']\n")
    assert f"{script}:8: error: data race on `out`" in racy.stderr
    assert "8 | out[0] = lw.threadIdx.x\n" in racy.stderr


def test_a_script_that_is_killed_keeps_its_status(tmp_path):
    (tmp_path / "dies.py").write_text("import os\nos.kill(os.getpid(), 15)\n")
    assert lanewise("check", tmp_path / "dies.py").returncode == 128 + signal.SIGTERM


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "Usage"), (["absent.py"], "no file absent.py"), (["a.cu", "--device=cuda"], "--device")],
)
def test_a_wrong_command_line_is_refused(arguments, message):
    done = lanewise("check", *arguments)
    assert done.returncode == 2 and message in done.stderr


def test_pytest_fails_the_test_in_which_a_finding_arises(tmp_path):
    tests = """
import pytest

def test_racy(): last_wins[1, 2](np.zeros(1))
def test_clean(): last_wins[1, 1](np.zeros(1))
def test_expected_fault():
    with pytest.raises(IndexError): last_wins[1, 1](np.zeros(0))
@pytest.mark.lanewise_unchecked
def test_left_out(): last_wins[1, 2](np.zeros(1))
"""
    (tmp_path / "test_mine.py").write_text(KERNEL + tests)
    done = python("-m", "pytest", "--lanewise-check", "-q", cwd=tmp_path)
    assert "FAILED test_mine.py::test_racy" in done.stdout and "1 failed, 3 passed" in done.stdout
    assert "test_mine.py:8: error: data race" in done.stdout
