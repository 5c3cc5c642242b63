"""Faulty kernels are reported at their lines, and their mended twins are not.

The macro FAULTY chooses between the twins. A comment `finds: KIND` marks each line that the
findings of the next or the enclosing kernel must name. A kernel gets 4 blocks of 64 threads, unless
a comment `launch:` above it says otherwise, and its arguments by their names, from `ARGUMENTS`.
"""

import contextlib
import functools
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import lanewise as lw
from lanewise.bench import suites

CORPUS = Path(__file__).with_name("corpus")
N = 250
ARGUMENTS = {
    "n": lambda: N,
    "in": lambda: lw.to_device(np.random.default_rng(1).random(N, np.float32)),
    "out": lambda: lw.to_device(np.zeros(N, np.float32)),
    "wide": lambda: lw.to_device(np.zeros(256, np.float32)),  # one for each thread
    "blank": lambda: lw.device_array(N, np.float32),
    "counts": lambda: lw.to_device(np.zeros(64, np.int32)),
    "image": lambda: lw.to_device(np.zeros((4, 50), np.float32), pitched=True),
    "pitch": lambda: 512,
    "scratch": lambda: lw.LocalMemory(128),
    "spare": lambda: lw.LocalMemory(128),
}
ARGUMENTS["source"] = ARGUMENTS["in"]


class Case(NamedTuple):
    path: Path
    name: str
    parameters: list[str]
    launch: dict[str, int]
    marks: set[tuple[int, str]]


def cases(pattern):
    for path in sorted(CORPUS.glob(pattern)):
        marks, launch, case = set(), {}, None
        for number, line in enumerate(path.read_text().splitlines(), 1):
            if line.startswith(("__device__", "@", "// launch")):
                case = None
            launch |= {k: int(v) for k, v in re.findall(r"(\w+)=(\d+)", line) if "launch:" in line}
            if head := re.match(r"(?:__global__ void|__kernel void|def) (\w+)\((.*?)\)", line):
                case = Case(path, head[1], re.findall(r"(\w+)(?:,|$)", head[2]), launch, marks)
                yield pytest.param(case, id=f"{path.name}-{case.name}")
                marks, launch = set(), {}
            for kind in re.findall(r"finds: ([\w-]+)", line):
                (case.marks if case else marks).add((number, kind))


@functools.cache
def kernels(path, faulty):
    if path.suffix != ".py":
        return lw.Module.from_file(path, options=[f"-DFAULTY={int(faulty)}"])
    namespace = {}
    exec(compile(path.read_text(), str(path), "exec"), namespace)
    namespace["FAULTY"] = faulty
    return namespace


def findings(case, faulty):
    shape = {"grid": 4, "block": 64, "shared": 0} | case.launch
    with lw.check(raises=False) as check, contextlib.suppress(IndexError):
        kernel = kernels(case.path, faulty)[case.name]
        arguments = [ARGUMENTS[name]() for name in case.parameters]
        kernel[shape["grid"], shape["block"], 0, shape["shared"]](*arguments)
    assert check.launches == 1
    return check.findings


FAULTY = [case for case in list(cases("*.*")) if case.values[0].marks]


@pytest.mark.parametrize("case", FAULTY)
def test_a_fault_is_reported_at_its_lines(case):
    found = findings(case, faulty=True)
    both_sides = {"race", "barrier"}
    named = {(n, f.kind) for f in found for n in (f.lines if f.kind in both_sides else [f.line])}
    assert named == case.marks, "\n".join(map(str, found))
    assert all(f.kernel == case.name and "finds:" in f.places[0].source for f in found)


@pytest.mark.parametrize("case", [*FAULTY, *cases("correct.cu")])
def test_a_correct_kernel_is_not_reported(case):
    assert not "\n".join(map(str, findings(case, faulty=False)))


@pytest.mark.parametrize("benchmark", suites.select(["basics"]), ids=lambda b: b.name)
def test_a_benchmark_kernel_is_silent_and_right(benchmark):
    case = benchmark.case(0)
    with lw.check():
        lw.Module.from_file(benchmark.path(".cu"))[benchmark.name][case.grid, case.block](
            *case.args
        )
    case.check(case.args)
