"""Arrays far larger than the caches, for which a compiler may choose other loads and stores."""

import numpy as np
import pytest
from conformance.launching import kernel

import lanewise as lw

BYTES = 40_000_000
SOURCE = """
template <class T> __global__ void fill(T *out, int n, int gap) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && i % gap != gap - 1) out[i] = i % 101;
}
template <class T> __global__ void strided(T *out, int n, int gap) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        if (i % gap != gap - 1) out[i] = i % 101;
}
__global__ void write_then_read(int *out, const int *same, int *copy, int width) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width) return;
    out[y * width + x] = x - y;
    copy[y * width + x] = same[y * width + x];
}"""


@pytest.mark.parametrize("name", ["fill", "strided"])
@pytest.mark.parametrize(("c_type", "dtype"), [("char", "i1"), ("float", "f4"), ("double", "f8")])
def test_stores_through_a_view_at_an_odd_offset(cuda_c_device, name, c_type, dtype):
    expected = np.full(BYTES // np.dtype(dtype).itemsize, -1, dtype)
    out, n, gap = lw.to_device(expected), expected.size - 10, 100_003
    grid = 77 if name == "strided" else n // 256 + 1
    kernel(SOURCE, f"{name}<{c_type}>")[grid, 256](out[3:], n, gap)
    expected[3 : 3 + n] = np.resize(np.arange(101, dtype=dtype), n)
    expected[2 + gap : 3 + n : gap] = -1
    assert np.array_equal(out.copy_to_host(), expected)


def test_a_thread_reads_back_what_it_has_stored(cuda_c_device):
    height, width = 3200, 3001
    out, copy = (lw.device_array((height, width), np.int32) for _ in range(2))
    kernel(SOURCE, "write_then_read")[(94, 400), (32, 8)](out, out, copy, width)
    assert np.array_equal(copy.copy_to_host(), np.arange(width) - np.arange(height)[:, None])


def test_a_fault_at_the_very_end(cpu):
    with pytest.raises(lw.KernelFault) as caught:
        kernel(SOURCE, "fill<float>")[40_000, 256](lw.device_array(10_239_999, "f4"), 2**30, 2**30)
    assert (caught.value.block, caught.value.thread) == ((39_999, 0, 0), (255, 0, 0))
