"""Behaviour that depends on how the cpu device lays out and interleaves a block's threads."""

import numpy as np
import pytest

import lanewise as lw


def test_a_flag_that_is_reset_right_after_it_is_read(cpu):
    # Strictly a race, but one that a GPU forgives, since its warps leave a barrier together.
    source = """__global__ void k(int *a) {
        __shared__ bool changed;
        do {
            changed = false;
            __syncthreads();
            if (a[threadIdx.x] > 0) a[threadIdx.x]--, changed = true;
            __syncthreads();
        } while (changed);
    }"""
    a = np.arange(512, dtype=np.int32) % 7
    lw.Module(source)["k"][1, 512](a)
    assert not a.any()


def test_a_race_that_splits_a_block_is_a_fault(cpu):
    source = """__global__ void k(int *a, int *flag) {
        __syncthreads();
        a[threadIdx.x] = 1;
        if (*flag == 0) { *flag = 1; __syncthreads(); a[0] = 2; }
    }"""
    with pytest.raises(lw.KernelFault, match="data race"):
        lw.Module(source)["k"][1, 512](np.zeros(512, np.int32), np.zeros(1, np.int32))


def test_blocks_that_wait_for_later_blocks(cpu):
    source = """__global__ void k(int *arrived, int *seen) {
        atomicAdd(arrived, 1);
        while (atomicAdd(arrived, 0) < gridDim.x) {}
        seen[blockIdx.x] = *arrived;
    }"""
    seen = np.zeros(40, np.int32)
    lw.Module(source)["k"][40, 1](np.zeros(1, np.int32), seen)
    assert (seen == 40).all()


def test_an_address_aligned_by_a_constant_expression(cpu):
    source = """__global__ void k(int *out) {
        extern __shared__ char bytes[];
        int *words = (int *)(((size_t)(bytes + blockDim.x) + 15) & ~15);
        words[threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = words[32 - threadIdx.x];
    }"""
    out = np.zeros(33, np.int32)
    lw.Module(source)["k"][1, 33, None, 200](out)
    assert out.tolist() == list(range(32, -1, -1))


def test_a_function_that_forgets_to_return_its_value(cpu):
    source = """__device__ int mark(int *out) { out[threadIdx.x] = 1; }
    __global__ void k(int *out) { mark(out); }"""
    out = np.zeros(8, np.int32)
    lw.Module(source)["k"][1, 8](out)
    assert out.all()
