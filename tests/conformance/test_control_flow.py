"""Launch shapes, divergence, barriers and calls."""

import math

import numpy as np
import pytest
from conformance.launching import each_thread, kernel


@pytest.mark.parametrize(
    "block", [(1, 1, 1), (33, 1, 1), (1024, 1, 1), (17, 5, 1), (1, 70, 1), (3, 5, 7), (2, 2, 64)]
)
def test_every_thread_runs_once_and_knows_its_place(cuda_c_device, block):
    source = """__global__ void k(int *seen) {
        int x = blockIdx.x * blockDim.x + threadIdx.x, width = gridDim.x * blockDim.x;
        int y = blockIdx.y * blockDim.y + threadIdx.y, height = gridDim.y * blockDim.y;
        int z = blockIdx.z * blockDim.z + threadIdx.z;
        seen[(z * height + y) * width + x] += 1 + x + 10000 * y + 10000000 * z;
    }"""
    z, y, x = np.indices((2 * block[2], 3 * block[1], 5 * block[0]))
    seen = np.zeros(x.shape, np.int32)
    kernel(source)[(5, 3, 2), block](seen)
    np.testing.assert_array_equal(seen, 1 + x + 10000 * y + 10000000 * z)


def test_divergent_loop_with_break_and_continue(cuda_c_device):
    body = """int steps = 0;
        for (unsigned n = i + 1;; steps++) {
            if (n == 1) break;
            if (n % 2 == 0) { n /= 2; continue; }
            n = 3 * n + 1;
        }
        out[i] = steps;"""

    def steps(n):
        return 0 if n == 1 else 1 + steps(3 * n + 1 if n % 2 else n // 2)

    assert each_thread(body, 70, grid=2) == [steps(i + 1) for i in range(140)]


def test_a_uniform_counter_differs_after_a_divergent_exit(cuda_c_device):
    body = "int k = 0; for (; k < 50; k++) if (k * k >= t) break; out[i] = k;"
    assert each_thread(body, 100) == [math.ceil(math.sqrt(t)) for t in range(100)]


def test_switch_falls_through(cuda_c_device):
    body = """int r = 0;
        switch (t % 7) {
            case 0: r += 1;
            case 1: r += 10; break;
            default: r += 100;
            case 4: r += 1000; break;
            case 6: return;
        }
        out[i] = r;"""
    assert each_thread(body, 70) == [11, 10, 1100, 1100, 1000, 1100, -1] * 10


def test_goto_into_a_loop(cuda_c_device):
    body = """int r = 0, k = 0;
        if (t & 1) goto middle;
        while (k < t % 5) { r += 100; middle: r += 1; k++; }
        out[i] = r;"""
    expected = [max(t % 5, 1) * 101 - 100 if t & 1 else t % 5 * 101 for t in range(50)]
    assert each_thread(body, 50) == expected


def test_barriers_in_a_loop_keep_private_values(cuda_c_device):
    body = """__shared__ int ring[100];
        int value = t, history[3];
        for (int round = 0; round <= blockIdx.x; round++) {
            history[round] = ring[t] = value;
            __syncthreads();
            value = ring[(t + 41) % 100];
            __syncthreads();
        }
        out[i] = value * 1000 + history[blockIdx.x];"""
    expected = [
        (t + 41 * b + 41) % 100 * 1000 + (t + 41 * b) % 100 for b in range(3) for t in range(100)
    ]
    assert each_thread(body, (10, 10), grid=3) == expected


def test_threads_leave_a_loop_of_barriers_one_by_one(cpu):
    """CUDA leaves this undefined, and an H100 hangs on it."""
    body = """for (int round = 0;; round++) {
            if (round == t) return;
            out[i] = __syncthreads_count(1);
        }"""
    assert each_thread(body, 70) == [-1] + [70 - t for t in range(1, 70)]


def test_a_loop_of_barriers_ends_on_a_value_that_only_looks_divergent(cuda_c_device):
    body = """__shared__ int limits[96];
        limits[t] = 3 + blockIdx.x;
        __syncthreads();
        int sum = 0;
        for (int k = 0; k < limits[95 - t]; k++) sum += __syncthreads_count(t < k);
        out[i] = sum;"""
    assert each_thread(body, 96, grid=2) == [3] * 96 + [6] * 96


def test_barrier_in_a_function_that_is_not_inlined(cuda_c_device):
    before = """__device__ __noinline__ int mirror(int value) {
        extern __shared__ int cells[];
        cells[threadIdx.x] = value;
        __syncthreads();
        value = cells[blockDim.x - 1 - threadIdx.x];
        __syncthreads();
        return value;
    }"""
    got = each_thread("out[i] = mirror(mirror(t) * t + t);", 80, before=before, shared=320)
    assert got == [(79 - t) * (t + 1) for t in range(80)]


def test_recursion(cuda_c_device):
    before = """__device__ int fibonacci(int n) {
        return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
    }
    __device__ void odd(int n, int *trail);
    __device__ void even(int n, int *trail) { int own = 2; if (n) odd(n - 1, &own); *trail += own; }
    __device__ void odd(int n, int *trail) { int own = 1; if (n) even(n - 1, &own); *trail += own; }
    """
    body = "int trail = 0; even(t % 4, &trail); out[i] = 10 * fibonacci(t % 8) + trail;"
    assert each_thread(body, 40, before=before) == [2, 13, 15, 26, 32, 53, 85, 136] * 5


def test_function_pointers_and_virtual_calls(cuda_c_device):
    before = """__device__ int twice(int x) { return 2 * x; }
    __device__ int with_thread(int x) { return x + threadIdx.x; }
    __device__ int (*table[])(int) = {twice, with_thread};
    struct Shape { __device__ virtual int corners() const { return 0; } };
    struct Polygon : Shape {
        int n;
        __device__ Polygon(int n) : n(n) {}
        __device__ int corners() const override { return n; }
    };"""
    body = """Shape circle;
        Polygon polygon(t);
        const Shape *shape = t % 3 ? &polygon : &circle;
        out[i] = table[t & 1](1000) + shape->corners();"""
    expected = [(1000 + t if t & 1 else 2000) + (t if t % 3 else 0) for t in range(45)]
    assert each_thread(body, 45, before=before) == expected


def test_inactive_lanes_do_not_divide_or_load(cuda_c_device):
    body = """int zero = out[i] + 1, *nowhere = t < 40 ? out + i : nullptr;
        int low = t & 1 ? -2147483647 - 1 : 12, by = t & 1 ? zero - 1 : zero + t % 4;
        if (t > 100) out[i] = 1 / zero;
        else if (nowhere && by > 0) out[i] = low / by + *nowhere;"""
    assert each_thread(body, 64) == [-1, -1, 5, -1] * 10 + [-1] * 24
