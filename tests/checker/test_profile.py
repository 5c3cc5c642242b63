"""The profiler's counts are Nsight Compute's, and its advice suits the cause."""

import functools
import json

import numpy as np
import pytest
from checker import nsight

import lanewise as lw

LAUNCHES = nsight.own_launches()
ADVICE = {
    "swapped": "swap the indices",
    "naive_transpose": "shared tile",
    "narrow_block": "32 threads wide",
    "fields": "one array for each field",
    "chunks": "loop in steps of the grid",
    "gather": "nearby addresses",
    "ragged": "the same path",
    "unpadded_tile": "pad each row",
    "strided_sum": "odd stride",
    "divergent_sum": "the same path",
    "shared_table": "32 banks",
    "shared_vectors": "odd stride",
}


@functools.cache
def profiled(name):
    return nsight.profile(name, *LAUNCHES[name])


@pytest.mark.parametrize("name", LAUNCHES)
def test_counts_are_those_recorded_on_a_gpu(name):
    assert nsight.counts(profiled(name)) == json.loads(nsight.RECORD.read_text())[name]


@pytest.mark.parametrize("name", [name for name in LAUNCHES if name != "shared_doubles"])
def test_advice_names_the_cure_and_spares_good_kernels(name):
    kernel = profiled(name)
    advice = {each.advice for each in [*kernel.lines, *kernel.accesses]} - {None}
    assert [ADVICE.get(name, "") in sentence for sentence in advice] == [True] * (name in ADVICE)


def test_a_python_kernel_is_profiled_at_its_lines_over_all_launches():
    @lw.jit
    def double_even_rows(matrix):
        row, column = lw.grid(2)
        if row % 2 == 0:
            matrix[row, column] *= 2

    matrix = np.ones((32, 64), np.float32)
    with lw.profile() as profile:
        for _ in range(2):
            double_even_rows[(1, 8), (32, 8)](matrix)
    [kernel] = profile.kernels
    [line] = [line for line in kernel.lines if line.accesses]
    assert (kernel.kernel, kernel.launches) == ("double_even_rows", 2)
    assert matrix[:2, 0].tolist() == [4, 1]
    assert (line.source.strip(), line.active) == ("matrix[row, column] *= 2", 0.5)
    assert kernel.total("global", "store") == (128, 128 * 16, 128 * 2)
    assert "16.0 sectors a request, ideal 2.0" in str(profile)


def test_a_kernel_that_waits_in_a_loop_is_profiled_too():
    source = """__global__ void locked(int *lock, int *out) {
        out[2 * threadIdx.x] = 1;
        while (atomicCAS(lock, 0, 1)) {}
        atomicExch(lock, 0);
    }"""
    with lw.profile() as profile:
        lw.Module(source)["locked"][1, 64](np.zeros(1, np.int32), np.zeros(128, np.int32))
    assert profile.kernels[0].total("global", "store") == (2, 16, 8)


@pytest.mark.parametrize("name", ["nbody", "register_matmul", "blelloch_scan"])
def test_accesses_are_merged_as_by_nvcc(name):
    kernel = nsight.profile(name, *nsight.benchmark_launches([name])[name])
    assert nsight.counts(kernel) == json.loads(nsight.RECORD.read_text())[name]
