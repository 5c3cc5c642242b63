"""The benchmark kernels, at sizes that leave the last block partly empty."""

import pytest

import lanewise as lw
from lanewise.bench.suites import select


def named(benchmarks):
    return pytest.mark.parametrize("benchmark", benchmarks, ids=lambda b: b.name)


def verify(benchmark, kernel):
    case = benchmark.case(0)
    kernel[case.grid, case.block](*case.args)
    case.check(case.args)


@named(select())
def test_cuda_c(cuda_c_device, benchmark):
    verify(benchmark, lw.Module.from_file(benchmark.path(".cu"))[benchmark.name])


@named(select(["basics"]))
def test_opencl_c(opencl_c_device, benchmark):
    verify(benchmark, lw.Module.from_file(benchmark.path(".cl"))[benchmark.name])


@named([b for b in select() if b.lookup("ports")])
def test_python(device, benchmark):
    verify(benchmark, benchmark.lookup("ports"))
