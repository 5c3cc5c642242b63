# mypy: ignore-errors
"""The kernels in Python, as a Numba-CUDA user would write them."""

import math

import numpy as np

import lanewise as lw

f32, u32 = np.float32, np.uint32


@lw.jit
def spmv_csr(row_start, columns, values, x, y, rows):
    row = lw.grid(1)
    if row < rows:
        total = f32(0)
        for k in range(row_start[row], row_start[row + 1]):
            total += values[k] * x[columns[k]]
        y[row] = total


@lw.jit
def bitonic_sort(keys, ordered, n):
    cells = lw.shared.array(256, u32)
    tid, i = lw.threadIdx.x, lw.grid(1)
    cells[tid] = keys[i] if i < n else 0xFFFFFFFF
    lw.syncthreads()

    size = 2
    while size <= 256:
        stride = size // 2
        while stride > 0:
            partner = tid ^ stride
            if partner > tid and (cells[tid] > cells[partner]) == (tid & size == 0):
                cells[tid], cells[partner] = cells[partner], cells[tid]
            lw.syncthreads()
            stride //= 2
        size *= 2
    if i < n:
        ordered[i] = cells[tid]


@lw.jit
def blelloch_scan(values, sums, n):
    tree = lw.shared.array(512, u32)
    tid, i = lw.threadIdx.x, 2 * lw.grid(1)
    tree[2 * tid] = values[i] if i < n else 0
    tree[2 * tid + 1] = values[i + 1] if i + 1 < n else 0

    for level in range(9):
        lw.syncthreads()
        if tid < 256 >> level:
            tree[((2 * tid + 2) << level) - 1] += tree[((2 * tid + 1) << level) - 1]
    if tid == 0:
        tree[511] = 0
    for level in range(8, -1, -1):
        lw.syncthreads()
        if tid < 256 >> level:
            left, right = ((2 * tid + 1) << level) - 1, ((2 * tid + 2) << level) - 1
            tree[left], tree[right] = tree[right], tree[left] + tree[right]
    lw.syncthreads()

    if i < n:
        sums[i] = tree[2 * tid]
    if i + 1 < n:
        sums[i + 1] = tree[2 * tid + 1]


@lw.jit
def heat_3d(now, after, nx, ny, nz, alpha):
    x, y, z = lw.grid(3)
    if 0 < x < nx - 1 and 0 < y < ny - 1 and 0 < z < nz - 1:
        around = now[z, y, x - 1] + now[z, y, x + 1] + now[z, y - 1, x] + now[z, y + 1, x]
        around += now[z - 1, y, x] + now[z + 1, y, x]
        after[z, y, x] = now[z, y, x] + alpha * (around - 6 * now[z, y, x])


@lw.jit
def convolve_tiled(image, weights, out, width, height):
    tile = lw.shared.array((20, 20), f32)
    tx, ty = lw.threadIdx.x, lw.threadIdx.y
    left, top = lw.blockIdx.x * 16, lw.blockIdx.y * 16
    for k in range(ty * 16 + tx, 400, 256):
        row, col = k // 20, k % 20
        x, y = left + col - 2, top + row - 2
        tile[row, col] = image[y, x] if 0 <= x < width and 0 <= y < height else 0.0
    lw.syncthreads()

    total = f32(0)
    for dy in range(5):
        for dx in range(5):
            total += weights[dy * 5 + dx] * tile[ty + dy, tx + dx]
    if left + tx < width and top + ty < height:
        out[top + ty, left + tx] = total


@lw.jit
def sobel(image, edges, width, height):
    x, y = lw.grid(2)
    if 0 < x < width - 1 and 0 < y < height - 1:
        across = image[y - 1, x + 1] + 2 * image[y, x + 1] + image[y + 1, x + 1]
        across -= image[y - 1, x - 1] + 2 * image[y, x - 1] + image[y + 1, x - 1]
        down = image[y + 1, x - 1] + 2 * image[y + 1, x] + image[y + 1, x + 1]
        down -= image[y - 1, x - 1] + 2 * image[y - 1, x] + image[y - 1, x + 1]
        edges[y, x] = min(abs(across) + abs(down), 255)
    elif x < width and y < height:
        edges[y, x] = 0


@lw.jit
def kmeans_assign(points, centres, labels, n, k):
    i = lw.grid(1)
    if i < n:
        nearest, label = f32(1e30), 0
        for c in range(k):
            distance = f32(0)
            for axis in range(3):
                distance += (points[i, axis] - centres[c, axis]) ** 2
            if distance < nearest:
                nearest, label = distance, c
        labels[i] = label


@lw.jit
def layer_norm(x, gamma, beta, y, cols):
    sums, squares = lw.shared.array(256, f32), lw.shared.array(256, f32)
    tid, row = lw.threadIdx.x, lw.blockIdx.x
    total = square = f32(0)
    for col in range(tid, cols, lw.blockDim.x):
        total += x[row, col]
        square += x[row, col] ** 2
    sums[tid], squares[tid] = total, square
    lw.syncthreads()
    stride = 128
    while stride > 0:
        if tid < stride:
            sums[tid] += sums[tid + stride]
            squares[tid] += squares[tid + stride]
        lw.syncthreads()
        stride //= 2

    mean = sums[0] / f32(cols)
    scale = 1 / math.sqrt(squares[0] / f32(cols) - mean * mean + 1e-5)
    for col in range(tid, cols, lw.blockDim.x):
        y[row, col] = (x[row, col] - mean) * scale * gamma[col] + beta[col]


@lw.jit
def register_matmul(a, b, c, m, n, k):
    a_tile, b_tile = lw.shared.array((16, 64), f32), lw.shared.array((16, 64), f32)
    tx, ty = lw.threadIdx.x, lw.threadIdx.y
    top, left = lw.blockIdx.y * 64, lw.blockIdx.x * 64
    sums = lw.local.array((4, 4), f32)
    for i in range(4):
        for j in range(4):
            sums[i, j] = 0

    for base in range(0, k, 16):
        for i in range(ty * 16 + tx, 1024, 256):
            row, inner = top + i // 16, base + i % 16
            a_tile[i % 16, i // 16] = a[row, inner] if row < m and inner < k else 0.0
            inner, col = base + i // 64, left + i % 64
            b_tile[i // 64, i % 64] = b[inner, col] if col < n and inner < k else 0.0
        lw.syncthreads()
        for d in range(16):
            for i in range(4):
                for j in range(4):
                    sums[i, j] += a_tile[d, ty * 4 + i] * b_tile[d, tx * 4 + j]
        lw.syncthreads()
    for i in range(4):
        for j in range(4):
            row, col = top + ty * 4 + i, left + tx * 4 + j
            if row < m and col < n:
                c[row, col] = sums[i, j]


@lw.jit
def saxpy_strided(a, x, y, n):
    for i in range(lw.grid(1), n, lw.gridsize(1)):
        y[i] = a * x[i] + y[i]


@lw.jit(device=True)
def _xorshift(state):
    state = u32(state ^ state << 13)
    state = u32(state ^ state >> 17)
    state = u32(state ^ state << 5)
    return state, f32(state >> 8) * (1 / 16777216)


@lw.jit
def monte_carlo(hits, samples):
    state, inside = u32((lw.grid(1) + 1) * 2654435761), 0
    for _ in range(samples):
        state, x = _xorshift(state)
        state, y = _xorshift(state)
        if x * x + y * y <= 1:
            inside += 1
    lw.atomic.add(hits, 0, inside)


@lw.jit
def particles(everything, n, dt):
    i = lw.grid(1)
    if i < n:
        p = everything[i]
        p[4] -= 9.81 * dt
        for axis in range(3):
            p[axis] += p[axis + 3] * dt
        if p[1] < 0:
            p[1] = -p[1]
            p[4] *= -0.9
        p[6] += dt


@lw.jit
def fft_pass(data, out, pairs, span):
    i = lw.grid(1)
    if i < pairs:
        k = i & (span - 1)
        angle = -3.14159265 * f32(k) / f32(span)
        c, s = math.cos(angle), math.sin(angle)
        real = data[i + pairs, 0] * c - data[i + pairs, 1] * s
        imag = data[i + pairs, 0] * s + data[i + pairs, 1] * c
        j, x, y = 2 * i - k, data[i, 0], data[i, 1]
        out[j, 0], out[j, 1] = x + real, y + imag
        out[j + span, 0], out[j + span, 1] = x - real, y - imag
