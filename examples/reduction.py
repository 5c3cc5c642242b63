"""Sums an array three ways: with a kernel of your own, with `lw.reduce`, and with `.sum()`."""

import numpy as np

import lanewise as lw

THREADS = 256


@lw.jit
def total(values, result):
    partial = lw.shared.array(THREADS, lw.int64)
    t = lw.threadIdx.x
    own = 0
    for i in range(lw.grid(1), len(values), lw.gridsize(1)):
        own += values[i]
    partial[t] = own

    half = THREADS // 2
    while half:
        lw.syncthreads()
        if t < half:
            partial[t] += partial[t + half]
        half //= 2
    if t == 0:
        lw.atomic.add(result, 0, partial[0])


numbers = np.random.default_rng(0).integers(0, 1000, 1_000_003)
values, result = lw.to_device(numbers), lw.to_device(np.zeros(1, np.int64))

total[128, THREADS](values, result)

assert result[0] == lw.reduce(lambda a, b: a + b)(values) == values.sum() == numbers.sum()
print(f"the sum is {result[0]:,} on {values.device}")
