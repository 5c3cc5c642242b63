"""Warp collectives, atomics, locks and fences."""

import numpy as np
import pytest
from conformance.launching import each_thread, kernel


@pytest.mark.parametrize("block", [96, (8, 12), (4, 4, 6), (48, 2)])
def test_a_warp_is_32_consecutive_threads(cuda_c_device, block):
    body = """int sum = t;
        for (int by = 1; by < warpSize; by *= 2) {
            int below = __shfl_up_sync(~0u, sum, by);
            if (lane >= by) sum += below;
        }
        out[i] = sum;"""
    assert each_thread(body, block) == np.arange(96).reshape(3, 32).cumsum(1).ravel().tolist()


def test_shuffles_of_wide_values_and_far_lanes(cuda_c_device):
    body = """long long wide = __shfl_sync(~0u, (1ll << 40) * t + t, lane + 33);
        out[i] = wide + (long long)__shfl_xor_sync(~0u, t * 1024.0, 4, 8);"""
    sources = [t // 32 * 32 + (t + 1) % 32 for t in range(64)]
    expected = [(s << 40) + s + (t ^ 4) * 1024 for t, s in enumerate(sources)]
    assert each_thread(body, 64, dtype="long long") == expected


def test_votes_and_matches_under_masks(cuda_c_device):
    body = """unsigned mask = __ballot_sync(~0u, lane % 4 == 0);
        int same;
        if (lane % 4 == 0) out[i] = __match_any_sync(mask, (long long)(t / 16) << 32);
        else if (lane % 4 == 1) out[i] = __match_all_sync(mask << 1, t < 40, &same) + same;
        else if (lane % 4 == 2) out[i] = !!__all_sync(mask << 2, t != 34);
        else out[i] = !!__any_sync(mask << 3, t == 35);"""
    first = [0x1111, 0x22222223, 1, 0] * 4 + [0x11110000, 0x22222223, 1, 0] * 4
    second = [0x1111, 0, 0, 1] * 4 + [0x11110000, 0, 0, 1] * 4
    assert each_thread(body, 64, dtype="unsigned") == first + second


def test_lanes_of_one_mask_meet_from_both_sides_of_a_branch(cuda_c_device):
    body = """if (lane & 1) out[i] = __shfl_xor_sync(~0u, 1000 + t, 1);
        else out[i] = 2 * __shfl_xor_sync(~0u, t, 1);"""
    assert each_thread(body, 64) == [t - 1 if t & 1 else 2 * (1001 + t) for t in range(64)]


def test_syncwarp_orders_shared_memory(cuda_c_device):
    body = """__shared__ int cells[128];
        int sum = t;
        for (int flip = 16; flip; flip /= 2) {
            cells[t] = sum;
            __syncwarp();
            sum += cells[t ^ flip];
            __syncwarp();
        }
        out[i] = sum;"""
    assert each_thread(body, (16, 8)) == [t // 32 * 1024 + 496 for t in range(128)]


def test_volatile_warp_reduction_of_older_programs(cuda_c_device):
    body = """__shared__ int cells[64];
        cells[t] = t;
        __syncthreads();
        volatile int *v = cells;
        if (t < 32) {
            v[t] += v[t + 32]; v[t] += v[t + 16]; v[t] += v[t + 8];
            v[t] += v[t + 4]; v[t] += v[t + 2]; v[t] += v[t + 1];
        }
        if (t == 0) out[0] = cells[0];"""
    assert each_thread(body, 64)[0] == 2016


def test_aggregated_increment_hands_out_each_slot_once(cuda_c_device):
    body = """if (t % 3) return;
        unsigned active = __activemask();
        int leader = __ffs(active) - 1, first;
        if (lane == leader) first = atomicAdd(&next, __popc(active));
        out[i] = __shfl_sync(active, first, leader) + __popc(active & ((1u << lane) - 1));"""
    slots = each_thread(body, 90, grid=20, before="__device__ int next;")
    assert sorted(slots[::3]) == list(range(600))


def test_atomics_lose_nothing(cuda_c_device):
    source = """__global__ void k(int *s, unsigned *u, unsigned long long *w, float *f, double *d) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        atomicAdd(s, i % 7); atomicSub(s + 1, 2); atomicMin(s + 2, 5 - i); atomicMax(s + 3, i - 5);
        atomicAdd(s + 5, atomicExch(s + 4, i % 2));
        for (int seen = 0, old; (old = atomicCAS(s + 6, seen, seen + 3)) != seen;) seen = old;
        atomicOr(u, 1u << i % 31); atomicXor(u + 1, i * 2654435761u); atomicMax(u + 2, -i);
        atomicInc(u + 3, 6); atomicDec(u + 4, 6); atomicAnd(u, ~(1u << 31));
        atomicAdd(w, 1ull << 33); atomicMax(w + 1, (unsigned long long)i << 40);
        atomicAdd(f + i % 2, 0.5f); atomicAdd(d, 0.25);
    }"""
    s, u, w, f, d = (np.zeros(7, dtype) for dtype in ("i4", "u4", "u8", "f4", "f8"))
    kernel(source)[100, 100](s, u, w, f, d)
    i = np.arange(10000, dtype=np.uint32)
    assert [*s[:4], s[4] + s[5], s[6]] == [(i % 7).sum(), -20000, -9994, 9994, 5000, 30000]
    hashed = np.bitwise_xor.reduce(i * np.uint32(2654435761))
    assert list(u[:5]) == [2**31 - 1, hashed, 2**32 - 1, 10000 % 7, -10000 % 7]
    assert [*w[:2], *f[:2], d[0]] == [10000 << 33, 9999 << 40, 2500, 2500, 2500]


@pytest.mark.parametrize("space", ["__shared__", "__device__"])
def test_atomics_return_each_old_value_once(cuda_c_device, space):
    body = """if (t < 3) counters[t] = 0;
        __syncthreads();
        out[i] = atomicAdd(counters + t % 3, 1);"""
    old = each_thread(body, 150, before=f"{space} int counters[3];")
    assert [sorted(old[k::3]) for k in range(3)] == [list(range(50))] * 3


@pytest.mark.parametrize(
    "critical",
    [
        "while (atomicCAS(&lock, 0, 1)) {} WORK",
        "for (bool done = false; !done;) if (!atomicExch(&lock, 1)) { WORK done = true; }",
    ],
    ids=["spin first", "retry"],
)
def test_a_spin_lock_inside_a_warp_makes_progress(cuda_c_device, critical):
    work = "__threadfence(); out[i] = count++; __threadfence(); atomicExch(&lock, 0);"
    before = "__device__ int lock; __device__ volatile int count;"
    body = critical.replace("WORK", work)
    assert sorted(each_thread(body, 70, grid=6, before=before)) == list(range(420))


def test_a_thread_waits_for_a_later_one_in_its_block(cuda_c_device):
    body = """__shared__ volatile int turn;
        if (t == 0) turn = threads - 1;
        __syncthreads();
        while (turn != t) {}
        out[i] = turn;
        turn = t - 1;"""
    assert each_thread(body, 100) == list(range(100))


def test_the_last_block_sees_the_others_results(cuda_c_device):
    body = """__shared__ bool last;
        if (t == 0) {
            partial[blockIdx.x] = blockIdx.x;
            __threadfence();
            last = atomicInc(&finished, gridDim.x) == gridDim.x - 1;
        }
        __syncthreads();
        if (last) atomicAdd(out, partial[t]);"""
    before = "__device__ unsigned finished; __device__ volatile int partial[200];"
    assert each_thread(body, 200, grid=200, before=before)[0] == sum(range(200)) - 1


@pytest.mark.parametrize("carried", [True, False])
def test_a_warp_meets_again_after_a_grid_stride_loop(cuda_c_device, carried):
    source = """__global__ void k(int *values, int *sums, int n) {
        int first = blockIdx.x * blockDim.x + threadIdx.x, sum = 1;
        for (int i = first; i < n; i += gridDim.x * blockDim.x) BODY;
        sum += __popc(__ballot_sync(~0u, first % 2));
        for (int by = 16; by; by /= 2) sum += __shfl_down_sync(~0u, sum, by);
        if (first % 32 == 0) sums[first / 32] = sum;
    }""".replace("BODY", "sum += values[i]" if carried else "values[i] *= 3")
    i, sums = np.arange(5000), np.zeros(24, np.int32)  # one warp's lanes make 6 trips or 7
    kernel(source)[3, 256](i.astype(np.int32), sums, i.size)
    assert sums.tolist() == (32 * 17 + np.bincount(i % 768 // 32, i * carried)).tolist()


def test_a_lock_without_fences_guards_another_array(cpu):
    source = """__global__ void k(int *lock, int *count, int turns) {
        for (int i = 0; i < turns; i++) {
            while (atomicCAS(lock, 0, 1));
            count[0] += 1;
            atomicExch(lock, 0);
        }
    }"""
    lock, count = np.zeros(1, "i4"), np.zeros(1, "i4")
    kernel(source)[4, 32](lock, count, 5)
    assert count[0] == 4 * 32 * 5


def test_atomics_of_several_kinds_on_one_array(cuda_c_device):
    """They may be reordered where they keep to their own fields, and not where they meet."""
    source = """struct Box { int least, count; };
    __global__ void k(Box *boxes, int *own) {
        int i = blockIdx.x * 64 + threadIdx.x;
        atomicMin(&boxes[i % 3].least, -i), atomicAdd(&boxes[i % 3].count, 1);
        atomicAdd(own + i, 5), atomicMin(own + i, 3), atomicAdd(own + i, 1);
    }"""
    boxes, own = np.zeros((3, 2), "i4"), np.zeros(192, "i4")
    kernel(source)[3, 64](boxes, own)
    assert boxes.tolist() == [[-189, 64], [-190, 64], [-191, 64]]
    assert set(own) == {4}


def test_a_compare_and_swap_loop_returns_what_it_replaced(cuda_c_device):
    source = """__global__ void k(double *total, double *seen) {
        unsigned long long old = *(unsigned long long *)total, assumed;
        do {
            assumed = old;
            double less = __longlong_as_double(assumed) - 1;
            old = atomicCAS((unsigned long long *)total, assumed, __double_as_longlong(less));
        } while (old != assumed);
        seen[blockIdx.x * 64 + threadIdx.x] = __longlong_as_double(old);
    }"""
    total, seen = np.array([192.0]), np.zeros(192)
    kernel(source)[3, 64](total, seen)
    assert total[0] == 0 and sorted(seen) == list(range(1, 193))
