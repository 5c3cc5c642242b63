"""Local arrays, structs, vector types, and pointers of every origin."""

import numpy as np
import pytest
from conformance.launching import each_thread, kernel

import lanewise as lw


def test_local_arrays_with_divergent_indices(cuda_c_device):
    body = """int sorted[12] = {}, n = 1 + t % 12;
        for (int k = 0; k < n; k++) {
            int value = (t + 3) * (k + 5) % 23, *at = sorted + k;
            for (; at > sorted && at[-1] > value; at--) *at = at[-1];
            *at = value;
        }
        out[i] = sorted[n / 2];"""
    rows = [sorted((t + 3) * (k + 5) % 23 for k in range(1 + t % 12)) for t in range(75)]
    assert each_thread(body, 75) == [row[len(row) // 2] for row in rows]


def test_local_memory_may_be_read_as_another_type(cuda_c_device):
    body = """union { unsigned long long whole; unsigned char bytes[8]; short pairs[4]; } u;
        u.whole = 0x0807060504030201ull * (t % 4 + 1);
        u.pairs[t % 3] = 0;
        char copy[8];
        memcpy(copy, u.bytes, 1 + t % 8);
        out[i] = copy[t % 8];"""
    expected = [0 if t % 8 // 2 == t % 3 else (t % 8 + 1) * (t % 4 + 1) for t in range(48)]
    assert each_thread(body, 48) == expected


def test_one_pointer_may_name_any_space(cuda_c_device):
    body = """__shared__ int cells[64];
        int own[2] = {0, 0};
        cells[t] = variable[t] = out[i] = 0;
        int *choices[] = {own + t / 32, cells + t, out + i, variable + t};
        *choices[t % 4] = 1;
        out[i] = own[t / 32] + 2 * cells[t] + 3 * out[i] + 4 * variable[t];"""
    assert each_thread(body, 64, before="__device__ int variable[64];") == [1, 2, 3, 4] * 16


def test_pointers_kept_in_memory(cuda_c_device):
    source = """struct Node { Node *next; long long value; };
    __global__ void link(unsigned long long *memory) {
        Node *nodes = (Node *)memory;
        int t = threadIdx.x;
        nodes[t] = {t ? nodes + t / 2 : nullptr, t};
    }
    __global__ void walk(const unsigned long long *memory, long long *sums) {
        for (const Node *n = (const Node *)memory + threadIdx.x; n; n = n->next)
            sums[threadIdx.x] += n->value;
    }"""
    memory, sums = lw.device_array(200, np.uint64), np.zeros(100, np.int64)
    kernel(source, "link")[1, 100](memory)
    kernel(source, "walk")[1, 100](memory, sums)
    assert sums.tolist() == [2 * t - t.bit_count() for t in range(100)]


def test_pointers_survive_integer_arithmetic_and_leaving_their_array(cuda_c_device):
    body = """int *far = out - 1000000, *aligned = (int *)((size_t)(out + i) & ~size_t(3));
        far[1000000 + i] = aligned - out;
        *aligned += aligned == out + i && aligned < out + threads;"""
    assert each_thread(body, 50) == list(range(1, 51))


def test_pointers_swapped_in_a_loop(cuda_c_device):
    body = """__shared__ int ping[90], pong[90];
        int *from = ping, *to = pong;
        from[t] = 1;
        for (int by = 1; by < threads; by *= 2) {
            __syncthreads();
            to[t] = from[t] + (t >= by ? from[t - by] : 0);
            int *other = from; from = to; to = other;
        }
        out[i] = from[t];"""
    assert each_thread(body, 90) == list(range(1, 91))


def test_arguments_may_overlap(cuda_c_device):
    source = """__global__ void k(int *a, const int *b, int *out) {
        int t = threadIdx.x, before = b[t];
        a[t] = t;
        out[t] = b[t] - before;
    }"""
    both, out = lw.to_device(np.ones(70, np.int32)), np.zeros(70, np.int32)
    kernel(source)[1, 70](both, both, out)
    assert out.tolist() == list(range(-1, 69))


def test_vector_types(cuda_c_device):
    source = """__global__ void k(const float4 *a, const uchar3 *b, double2 *c, short4 *d) {
        int t = threadIdx.x;
        float4 v = a[t];
        uchar3 p = b[49 - t];
        if (t % 5) c[t] = make_double2(v.x + v.w, v.y * v.z);
        d[t].y = p.x + p.z;
        d[t].w = sizeof(float3) + 100 * alignof(float4) + 10000 * alignof(char2);
    }"""
    a, b = np.arange(200, dtype="f4").reshape(50, 4), np.arange(150, dtype="u1").reshape(50, 3)
    c, d = np.zeros((50, 2)), np.zeros((50, 4), np.int16)
    kernel(source)[1, 50](a, b, c, d)
    assert c.tolist() == [[x + w, y * z] if x % 20 else [0, 0] for x, y, z, w in a.tolist()]
    assert d.tolist() == [[0, x + z, 0, 21612] for x, _, z in b[::-1].tolist()]


def test_a_masked_store_leaves_its_neighbours_alone(cuda_c_device):
    source = """__global__ void k(unsigned char *bytes) {
        for (int i = threadIdx.x; i < 100000; i += blockDim.x)
            if (i % gridDim.x == blockIdx.x) bytes[i] += 1;
    }"""
    counts = np.zeros(100000, np.uint8)
    kernel(source)[8, 128](counts)
    assert (counts == 1).all()


def test_constant_tables_and_strings(cuda_c_device):
    before = """__constant__ short primes[] = {2, 3, 5, 7, 11};
    __device__ const char *names[] = {"zero", "one", "two"};"""
    got = each_thread("out[i] = primes[t % 5] * 1000 + names[t % 3][t % 2];", 40, before=before)
    names = ["zero", "one", "two"]
    assert got == [[2, 3, 5, 7, 11][t % 5] * 1000 + ord(names[t % 3][t % 2]) for t in range(40)]


def test_static_and_dynamic_shared_memory_lie_apart(cuda_c_device):
    body = """__shared__ char small[3];
        extern __shared__ double dynamic[];
        int *after = (int *)(dynamic + threads);
        if (t < 3) small[t] = 1;
        dynamic[t] = t, after[t] = 100 * t;
        __syncthreads();
        out[i] = dynamic[39 - t] + after[t] + small[t % 3];"""
    assert each_thread(body, 40, shared=480) == [40 + 99 * t for t in range(40)]


def test_the_device_heap(cuda_c_device):
    body = """int *cells = (int *)malloc((t + 1) * sizeof(int)), *one = new int(7);
        for (int k = 0; k <= t; k++) cells[k] = k;
        out[i] = cells[t] + cells[t / 2] + *one;
        free(cells);
        delete one;"""
    assert each_thread(body, 40) == [t + t // 2 + 7 for t in range(40)]


def test_arrays_may_overlap_in_one_launch_and_not_in_the_next(cuda_c_device):
    source = """__global__ void k(int *a, const int *b) {
        int t = threadIdx.x, before = b[t];
        a[t] += 1;
        a[t] += 10 * (b[t] - before);
    }"""
    launch, a, b = kernel(source)[1, 64], *(lw.to_device(np.zeros(64, "i4")) for _ in range(2))
    for other, total in (b, 1), (a, 12), (b, 13):
        launch(a, other)
        assert a.copy_to_host().tolist() == [total] * 64


@pytest.mark.parametrize("kind", ["long long", "unsigned long long"])
def test_long_division(cuda_c_device, kind):
    source = f"""__global__ void k(const {kind} *a, const {kind} *b, {kind} *out) {{
        int i = blockIdx.x * 64 + threadIdx.x;
        out[3 * i] = a[i] / b[i], out[3 * i + 1] = a[i] % b[blockIdx.x];
        out[3 * i + 2] = a[i] % 1000003;
    }}"""
    random, dtype = np.random.default_rng(0), np.dtype("u8" if "unsigned" in kind else "i8")
    a, b = np.frombuffer(random.bytes(16 * 4096), dtype).reshape(2, -1)
    b = b >> random.integers(0, 63, b.size).astype(dtype) | dtype.type(2)
    a = np.where(random.random(a.size) < 0.5, a, a // b * b - random.integers(0, 2, a.size, dtype))
    out = np.zeros((a.size, 3), dtype)
    kernel(source)[64, 64](a, b, out)
    assert np.array_equal(out[:, 0], (a - np.fmod(a, b)) // b)
    assert np.array_equal(out[:, 1], np.fmod(a, b[:64].repeat(64)))
    assert np.array_equal(out[:, 2], np.fmod(a, dtype.type(1000003)))


@pytest.mark.parametrize(
    "index", ["big - 0x80000000ll", "(long long)big - (unsigned)least", "(long long)big + least"]
)
def test_a_large_unsigned_number_can_be_part_of_a_shared_index(index):
    body = f"""__shared__ int cells[64]; cells[t] = t; __syncthreads();
    int least = out[i] & 0x80000000; unsigned big = t + least; out[i] = cells[{index}];"""
    assert each_thread(body, 64) == list(range(64))
