"""On the cpu, a bad access raises with its kernel, line and thread, and does not happen."""

import numpy as np
import pytest
from conformance.launching import each_thread, kernel

import lanewise as lw

# In each statement `bad` is 0, except in one thread, where it is what the host has passed.
TEMPLATE = """__device__ int variable[100]; __constant__ int table[100];
struct Wide { int cells[5]; };
__device__ int deep(const int *p, int i, int n) { return n ? deep(p, i, n - 1) ^ deep(p, 0, n - 1) :
/* line 4 */ p[i]; }
__global__ void faulty(int *a, int *b, int *pointers, long long distance) {
    __shared__ int cells[100]; extern __shared__ int dynamic[]; int own[100];
    int t = threadIdx.y * blockDim.x + threadIdx.x;
    long long bad = t == 37 && blockIdx.x == 1 ? distance : 0;
    %s
}"""
LINE = 9
STATEMENTS = {
    "store": "a[t + bad] = 1;",
    "load": "b[t] = a[t + bad];",
    "in a loop": "for (int k = 0; k < t % 5; k++) a[k + bad] = 1;",
    "after a barrier": "__syncthreads(); a[t + bad] = 1;",
    "atomic": "atomicAdd(a + bad, 1);",
    "struct": "*(Wide *)b = *(Wide *)(a + bad);",
    "memset": "memset(a + bad, 0, 1 + t % 4);",
    "chosen pointer": "(t & 1 ? a : b)[t + bad] = 1;",
    "loaded pointer": "((int **)pointers)[t] = a; __syncthreads(); ((int **)pointers)[0][bad] = 1;",
    "through an integer": "*(int *)((size_t)a + 4 * bad) = 1;",
    "shared": "cells[t + bad] = t; __syncthreads(); b[t] = cells[49 - t];",
    "dynamic shared": "dynamic[t + bad] = t; __syncthreads(); b[t] = dynamic[49 - t];",
    "local": "own[t] = 0; own[t + bad] = 1; b[t] = own[t];",
    "variable": "variable[t + bad] = 1;",
    "constant": "b[t] = table[t + bad];",
    "heap": "int *p = (int *)malloc(400); ((volatile int *)p)[bad] = 1; free(p);",
    "recursive call": "b[t] = deep(a, bad < 1000 && bad > -1000 ? bad : 1 << 30, t % 3);",
}


def guarded(count):
    """An array that is the middle of a larger one, and the larger one."""
    whole = np.zeros(count + 2000, np.int32)
    return whole[1000:-1000], whole


@pytest.mark.parametrize("kind", STATEMENTS)
def test_an_access_outside_its_allocation(cpu, kind):
    launch = kernel(TEMPLATE % STATEMENTS[kind], "faulty")[2, (10, 5), None, 400]
    (a, around_a), (b, around_b) = guarded(100), guarded(100)
    pointers = np.zeros(100, np.int32)
    if kind in ("loaded pointer", "through an integer"):
        a = lw.to_device(a)
    for distance in (100, -38, 2**30, 2**32, -(2**45)):
        with pytest.raises(IndexError) as caught:
            launch(a, b, pointers, distance)
            lw.synchronize()
        fault = caught.value
        assert isinstance(fault, lw.KernelFault)
        assert "faulty" in fault.kernel
        assert fault.line == (4 if kind == "recursive call" else LINE)
        assert (fault.block, fault.thread) == ((1, 0, 0), (7, 3, 0))
    assert not any(part.any() for w in (around_a, around_b) for part in (w[:1000], w[-1000:]))
    launch(a, b, pointers, 0)  # the device is still usable
    lw.synchronize()


@pytest.mark.parametrize(
    ("index", "needed"),
    [
        ("i", 192),
        ("191 - i", 192),
        ("3 * i", 574),
        ("i / 2", 96),
        ("i ^ 5", 192),
        ("threadIdx.x * 12 + threadIdx.y + 4 * blockIdx.x", 192),
        ("blockIdx.x", 3),
        ("min(i + 1, 150)", 151),
        ("(unsigned char)(i + 100)", 256),
    ],
)
def test_the_limit_is_exact(cpu, index, needed):
    source = f"""__global__ void k(const char *a, int *out) {{
        int i = blockIdx.x * 64 + threadIdx.y * 16 + threadIdx.x;
        out[i] = a[{index}];
    }}"""
    launch, out = kernel(source)[3, (16, 4)], np.zeros(192, np.int32)
    launch(np.ones(needed, np.int8), out)
    assert out.all()
    with pytest.raises(lw.KernelFault):
        launch(np.ones(needed - 1, np.int8), out)


def test_a_wide_access_that_straddles_the_end(cpu):
    source = "__global__ void k(char *a) { ((int4 *)a)[threadIdx.x] = make_int4(1, 1, 1, 1); }"
    whole = np.zeros(16 * 40, np.int8)
    whole[-1] = 99
    with pytest.raises(lw.KernelFault) as caught:
        kernel(source)[1, 40](whole[:-1])
    assert (caught.value.thread, whole[-1]) == ((39, 0, 0), 99)


def test_an_index_that_lands_in_another_argument(cpu):
    source = "__global__ void k(int *a, int *b, long long i) { a[i] = b[0] + 1; }"
    a, b = np.zeros(8, np.int32), np.zeros(8, np.int32)
    with pytest.raises(lw.KernelFault):
        kernel(source)[1, 1](a, b, (b.ctypes.data - a.ctypes.data) // 4)
    assert not b.any()


@pytest.mark.parametrize(
    "statement",
    [
        "int *p = t == 37 ? nullptr : out + i; *p = 1;",
        "*(t == 37 ? (int *)(size_t)(out[i] * -4096ll) : out + i) = 1;",
        "out[t == 37 ? 2147483647 - out[i] : i] = 1;",
        "out[t == 37 ? (unsigned)out[i] : i] = 1;",
    ],
    ids=["null", "wild", "wrapped", "unsigned"],
)
def test_bad_pointers_and_wrapped_indices(cpu, statement):
    with pytest.raises(lw.KernelFault) as caught:
        each_thread(statement, 64)
    assert caught.value.thread == (37, 0, 0)


def test_assert_names_its_condition_and_thread(cpu):
    with pytest.raises(lw.KernelFault, match="i != 107") as caught:
        each_thread("assert(i != 107);", 70, grid=2)
    assert (caught.value.block, caught.value.thread) == ((1, 0, 0), (37, 0, 0))
    assert not isinstance(caught.value, IndexError)


def test_division_by_zero_does_not_end_the_process(cuda_c_device):
    body = """int zero = out[i] + 1, lowest = (zero - 1) << 31;
        out[i] = t & 1 ? t / zero + t % zero : lowest / (zero - 1);"""
    assert each_thread(body, 40)[::2] == [-(2**31)] * 20


NESTS = {
    "last trip": "for (int k = 0; k < n; k++) sum += a[t + k];",
    "first trip": "for (int k = n - 1; k >= 0; k--) sum += a[t + k];",
    "before the start": "for (int k = 0; k < n; k++) sum += a[t + 36 - k];",
    "inner loop": "for (int j = 0; j < n - 30; j++) for (int k = 0; k < 3 - n % 2; k++)"
    " sum += a[t + 5 * j + k];",
    "wraps back inside": "for (int k = 0; k < n - 33; k++) sum += a[t + k * ((n - 37) << 30)];",
    "uneven trips": "for (int k = t; k < 63 + n; k += 64) sum += a[k];",
}


@pytest.mark.parametrize("kind", NESTS)
def test_a_loop_that_is_checked_ahead_still_faults(cpu, kind):
    """With n = 37 each stays just inside, and with 38 it does not."""
    source = f"""__global__ void k(const int *a, int *out, int n) {{
        int t = threadIdx.x, sum = 0; {NESTS[kind]} out[t] = sum; }}"""
    launch, a, out = kernel(source)[1, 64], np.ones(100, np.int32), np.zeros(64, np.int32)
    launch(a, out, 37)
    assert out.all()
    with pytest.raises(IndexError, match="argument 1, which has 400 bytes"):
        launch(a, out, 38)


def test_idle_lanes_may_lie_outside_but_running_ones_may_not(cpu):
    source = """__global__ void k(const int *a, int *out, unsigned back, unsigned first) {
        __shared__ int cells[64];
        unsigned t = threadIdx.x;
        if (t < 10) cells[t + 54] = a[t];
        __syncthreads();
        if (t >= first) out[t] = cells[t - back + 54];
    }"""
    launch, a, out = kernel(source)[1, 64], np.arange(10, dtype="i4"), np.zeros(64, "i4")
    launch(a, out, 54, 54)
    assert out[54:].tolist() == a.tolist()
    with pytest.raises(IndexError, match="at byte 256 of shared array cells"):
        launch(a, out, 53, 54)
    with pytest.raises(IndexError, match="at byte 36 of argument 1"):
        launch(a[:9].copy(), out, 54, 54)


def test_a_branch_that_is_not_taken_does_not_fault(cpu):
    """A single lane makes such an access in any case, but elsewhere."""
    source = """__global__ void k(const int *starts, const int *targets, int *marks) {
        for (int k = starts[threadIdx.x]; k < starts[threadIdx.x + 1]; k++)
            if (targets[k] % 2) marks[targets[k]] = 1;
    }"""
    launch, marks = kernel(source)[1, 64], np.zeros(4, "i4")
    starts, targets = np.arange(0, 130, 2, dtype="i4"), np.resize(np.int32([3, 2, 1000]), 128)
    launch(starts, targets, marks)
    assert marks.tolist() == [0, 0, 0, 1]
    with pytest.raises(IndexError, match="at byte 4004"):
        launch(starts, targets + 1, marks)
