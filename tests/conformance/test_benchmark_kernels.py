"""The benchmark kernels, at sizes that leave the last block partly empty."""

import pytest

import lanewise as lw
from lanewise.bench.suites import select


def named(entries):
    return pytest.mark.parametrize("entry", entries, ids=lambda b: b.name)


def verify(entry, kernel):
    case = entry.case(0)
    kernel[case.grid, case.block](*case.args)
    case.check(case.args)


@named(select())
def test_cuda_c(cuda_c_device, entry):
    verify(entry, lw.Module.from_file(entry.path(".cu"))[entry.name])


@named(select(["basics"]))
def test_opencl_c(opencl_c_device, entry):
    verify(entry, lw.Module.from_file(entry.path(".cl"))[entry.name])


@named([b for b in select() if b.lookup("ports")])
def test_python(device, entry):
    verify(entry, entry.lookup("ports"))
