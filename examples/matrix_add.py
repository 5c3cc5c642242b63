"""Adds two matrices. `forall` chooses the blocks, and puts a row's elements on adjacent threads."""

import numpy as np

import lanewise as lw


@lw.jit
def add(a, b, c):
    row, column = lw.grid(2)
    c[row, column] = a[row, column] + b[row, column]


x, y = np.random.default_rng(0).integers(0, 1000, (2, 600, 900), np.int32)
a, b = lw.to_device(x), lw.to_device(y)
c = lw.device_array_like(a)

add.forall(c.shape)(a, b, c)

assert np.array_equal(c.copy_to_host(), x + y)
print(f"added two matrices of shape {c.shape} on {c.device}")
