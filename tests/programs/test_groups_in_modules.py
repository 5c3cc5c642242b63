"""Cooperative groups also serve kernels that are launched from Python."""

import numpy as np

import lanewise as lw

SOURCE = """
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
namespace cg = cooperative_groups;

__global__ void sums(int *data) {
    auto tile = cg::tiled_partition<16>(cg::this_thread_block());
    int *mine = data + cg::this_grid().thread_rank();
    *mine = cg::reduce(tile, *mine, cg::plus<int>());
}
"""


def test_tiles_reduce(cpu):
    data = np.arange(192, dtype=np.int32)
    expected = data.reshape(-1, 16).sum(axis=1).repeat(16)
    lw.Module(SOURCE, language="cuda")["sums"][2, 96](data)
    assert np.array_equal(data, expected)
