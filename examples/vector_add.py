"""Adds two vectors, with one thread for each element."""

import numpy as np

import lanewise as lw


@lw.jit
def add(a, b, c):
    i = lw.grid(1)
    if i < c.size:
        c[i] = a[i] + b[i]


x, y = np.random.default_rng(0).random((2, 1_000_003), np.float32)
a, b = lw.to_device(x), lw.to_device(y)
c = lw.device_array_like(a)

add[-(-c.size // 256), 256](a, b, c)  # enough blocks of 256 threads; or add.forall(c.size)(a, b, c)

assert np.array_equal(c.copy_to_host(), x + y)
print(f"added {c.size:,} numbers on {c.device}")
