"""test_corpus.py says how these kernels are launched and marked. It also sets FAULTY."""

import numpy as np

import lanewise as lw

FAULTY = True


@lw.jit
def no_guard(out):
    i = lw.grid(1)
    if FAULTY or i < out.size:
        out[i] = 1  # finds: out-of-bounds


@lw.jit(boundscheck=False)
def unchecked_indices(source, wide):
    i = lw.grid(1)
    value = source[i] if FAULTY or i < source.size else 0  # finds: out-of-bounds
    wide[i] = value


@lw.jit
def shared_array_too_small(wide):
    tile = lw.shared.array(32, np.float32)
    if FAULTY or lw.threadIdx.x < 32:
        tile[lw.threadIdx.x] = 1  # finds: out-of-bounds


@lw.jit(boundscheck=False)
def column_in_the_padding(image):
    if FAULTY or lw.threadIdx.x < image.shape[1]:
        image[lw.blockIdx.x, lw.threadIdx.x] = 1  # finds: out-of-bounds


@lw.jit
def device_array_is_not_zeros(source, blank):
    i = lw.grid(1)
    if i < blank.size:
        if not FAULTY:
            blank[i] = 0
        blank[i] += source[i]  # finds: uninitialized


@lw.jit
def shared_total_not_cleared(wide):
    total = lw.shared.array(1, np.float32)
    if not FAULTY:
        total[0] = 0
    lw.syncthreads()
    lw.atomic.add(total, 0, 1)  # finds: uninitialized


@lw.jit
def transpose_without_barrier(source, wide):
    tile = lw.shared.array((8, 8), np.float32)
    y, x = divmod(lw.threadIdx.x, 8)
    tile[y, x] = source[lw.threadIdx.x]  # finds: race
    if not FAULTY:
        lw.syncthreads()
    wide[lw.grid(1)] = tile[x, y]  # finds: race


@lw.jit
def histogram_without_atomics(source, counts):
    bucket = int(source[lw.threadIdx.x] * 4)
    if FAULTY:
        counts[bucket] += 1  # finds: race
    else:
        lw.atomic.add(counts, bucket, 1)


@lw.jit
def maximum_by_hand(source, out):
    value = source[lw.threadIdx.x]
    if not FAULTY:
        lw.atomic.max(out, 0, value)
    elif value > out[0]:  # finds: race
        out[0] = value  # finds: race


@lw.jit
def shift_in_place(wide, out):
    i = lw.grid(1)
    if i < out.size:
        value = wide[i + 1]  # finds: race
        if FAULTY:
            wide[i] = value  # finds: race
        else:
            out[i] = value


@lw.jit
def lock_without_fence(counts):
    while lw.atomic.compare_and_swap(counts, 0, 1) != 0:
        pass
    counts[1] += 1  # finds: race
    if not FAULTY:
        lw.threadfence()
    lw.atomic.exch(counts, 0, 0)


@lw.jit
def barrier_in_a_branch(out):
    i = lw.grid(1)
    if not FAULTY and i >= out.size:
        return
    if i < out.size:
        lw.syncthreads()  # finds: barrier
        out[i] = 1


@lw.jit
def shuffle_in_a_branch(source, wide):
    value = source[lw.threadIdx.x]
    if lw.laneid < 16:
        value += lw.shfl_xor_sync(0xFFFFFFFF if FAULTY else 0xFFFF, value, 1)  # finds: mask
    wide[lw.grid(1)] = value
