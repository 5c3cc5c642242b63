"""Behaviour that depends on how the cpu device interleaves a block's threads."""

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
