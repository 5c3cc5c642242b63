"""Multiplies matrices through tiles in shared memory, which a block loads together."""

import numpy as np

import lanewise as lw

TILE = 16


@lw.jit
def matmul(a, b, c):
    a_tile = lw.shared.array((TILE, TILE), lw.float32)
    b_tile = lw.shared.array((TILE, TILE), lw.float32)
    column, row = lw.grid(2)
    x, y = lw.threadIdx.x, lw.threadIdx.y
    (rows, depth), columns = a.shape, b.shape[1]

    total = 0.0
    for start in range(0, depth, TILE):
        a_tile[y, x] = a[row, start + x] if row < rows and start + x < depth else 0
        b_tile[y, x] = b[start + y, column] if start + y < depth and column < columns else 0
        lw.syncthreads()  # the tiles are full
        for k in range(TILE):
            total += a_tile[y, k] * b_tile[k, x]
        lw.syncthreads()  # everyone has finished with them
    if row < rows and column < columns:
        c[row, column] = total


rng = np.random.default_rng(0)
left, right = rng.random((300, 170), np.float32), rng.random((170, 250), np.float32)
product = np.empty((300, 250), np.float32)

blocks = -(-250 // TILE), -(-300 // TILE)
matmul[blocks, (TILE, TILE)](left, right, product)  # NumPy arrays go to the device and come back

assert np.allclose(product, left @ right, rtol=1e-4)
print(f"multiplied {left.shape} by {right.shape} on {lw.device()}")
