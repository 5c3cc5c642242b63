# mypy: ignore-errors
"""The kernels in Python, as a Numba-CUDA user would write them."""

import math

import numpy as np

import lanewise as lw

f32, u32 = np.float32, np.uint32


@lw.jit
def bfs_step(first_edge, targets, levels, reached, nodes, level):
    node = lw.grid(1)
    if node < nodes and levels[node] == level:
        for edge in range(first_edge[node], first_edge[node + 1]):
            if levels[targets[edge]] < 0:
                reached[targets[edge]] = 1


@lw.jit
def spmv_warp(row_start, columns, values, x, y, rows):
    row, lane = lw.grid(1) // 32, lw.laneid
    if row >= rows:
        return
    total = 0.0
    for k in range(row_start[row] + lane, row_start[row + 1], 32):
        total += values[k] * x[columns[k]]
    offset = 16
    while offset > 0:
        total += lw.shfl_down_sync(0xFFFFFFFF, total, offset)
        offset //= 2
    if lane == 0:
        y[row] = total


@lw.jit
def median_filter(image, out, width, height):
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    window = lw.local.array(9, np.uint8)
    for dy in range(3):
        for dx in range(3):
            col, row = min(max(x + dx - 1, 0), width - 1), min(max(y + dy - 1, 0), height - 1)
            window[3 * dy + dx] = image[row, col]
    for i in range(5):
        for j in range(i + 1, 9):
            if window[j] < window[i]:
                window[i], window[j] = window[j], window[i]
    out[y, x] = window[4]


@lw.jit
def rgb_to_grey(rgb, grey, width, height):
    x, y = lw.grid(2)
    if x < width and y < height:
        red, green, blue = f32(rgb[y, x, 0]), f32(rgb[y, x, 1]), f32(rgb[y, x, 2])
        grey[y, x] = 0.299 * red + 0.587 * green + 0.114 * blue + 0.5


@lw.jit
def hash_lookup(table, size, keys, values, n):
    i = lw.grid(1)
    if i >= n:
        return
    key = keys[i]
    h = u32((key ^ key >> 16) * 0x85EBCA6B)
    h = u32((h ^ h >> 13) * 0xC2B2AE35)
    slot = (h ^ h >> 16) & (size - 1)
    while True:
        if table[slot, 0] == key:
            values[i] = table[slot, 1]
            return
        if table[slot, 0] == 0:
            values[i] = 0
            return
        slot = (slot + 1) & (size - 1)


@lw.jit
def attention(q, k, v, out, length):
    keys, values = lw.shared.array((64, 32), f32), lw.shared.array((64, 32), f32)
    own, mixed = lw.local.array(32, f32), lw.local.array(32, f32)
    tid, query, head = lw.threadIdx.x, lw.grid(1), lw.blockIdx.y
    for d in range(32):
        own[d] = q[head, query, d] * 32**-0.5 if query < length else 0.0
        mixed[d] = 0

    top, total = f32(-1e30), f32(0)
    for base in range(0, length, 64):
        if base + tid < length:
            for d in range(32):
                keys[tid, d], values[tid, d] = k[head, base + tid, d], v[head, base + tid, d]
        lw.syncthreads()
        for j in range(min(64, length - base)):
            score = f32(0)
            for d in range(32):
                score += own[d] * keys[j, d]
            higher = max(top, score)
            fade, weight = math.exp(top - higher), math.exp(score - higher)
            total = total * fade + weight
            for d in range(32):
                mixed[d] = mixed[d] * fade + weight * values[j, d]
            top = higher
        lw.syncthreads()
    if query < length:
        for d in range(32):
            out[head, query, d] = mixed[d] / total


@lw.jit
def fft_shared(signals, twiddles, out):
    data = lw.shared.array((256, 2), f32)
    tid, row = lw.threadIdx.x, lw.blockIdx.x
    for half in range(2):
        i = tid + 128 * half
        j = lw.brev(u32(i)) >> 24
        data[j, 0], data[j, 1] = signals[row, i, 0], signals[row, i, 1]
    lw.syncthreads()

    span = 1
    while span < 256:
        k = tid % span
        i, j, w = 2 * tid - k, 2 * tid - k + span, 2 * k * (128 // span)
        real = data[j, 0] * twiddles[w] - data[j, 1] * twiddles[w + 1]
        imag = data[j, 0] * twiddles[w + 1] + data[j, 1] * twiddles[w]
        x, y = data[i, 0], data[i, 1]
        data[i, 0], data[i, 1] = x + real, y + imag
        data[j, 0], data[j, 1] = x - real, y - imag
        lw.syncthreads()
        span *= 2
    for half in range(2):
        i = tid + 128 * half
        out[row, i, 0], out[row, i, 1] = data[i, 0], data[i, 1]


@lw.jit
def deposit_charge(positions, density, n, side):
    i = lw.grid(1)
    if i < n:
        x, y = int(positions[i, 0]), int(positions[i, 1])
        fx, fy = positions[i, 0] - f32(x), positions[i, 1] - f32(y)
        lw.atomic.add(density, (y, x), (1 - fx) * (1 - fy))
        lw.atomic.add(density, (y, x + 1), fx * (1 - fy))
        lw.atomic.add(density, (y + 1, x), (1 - fx) * fy)
        lw.atomic.add(density, (y + 1, x + 1), fx * fy)


@lw.jit
def dot_product(a, b, partial, n):
    cache = lw.shared.array(256, np.float64)
    tid, total = lw.threadIdx.x, 0.0
    for i in range(lw.grid(1), n, lw.gridsize(1)):
        total += a[i] * b[i]
    cache[tid] = total
    lw.syncthreads()

    stride = 1
    while stride < 256:
        if tid % (2 * stride) == 0:
            cache[tid] += cache[tid + stride]
        lw.syncthreads()
        stride *= 2
    if tid == 0:
        partial[lw.blockIdx.x] = cache[0]


@lw.jit
def binary_search(values, count, queries, ranks, n):
    i = lw.grid(1)
    if i < n:
        query, low, high = queries[i], 0, count
        while low < high:
            middle = (low + high) // 2
            if values[middle] < query:
                low = middle + 1
            else:
                high = middle
        ranks[i] = low


@lw.jit
def game_of_life(cells, after, width, height):
    i = lw.grid(1)
    if i < cells.size:
        y, x, alive = i // width, i % width, 0
        for dy in range(-1, 2):
            for dx in range(-1, 2):
                if dx != 0 or dy != 0:
                    alive += cells[(y + dy) % height, (x + dx) % width]
        after[y, x] = alive == 3 or (alive == 2 and cells[y, x] != 0)


@lw.jit
def matrix_vector(a, x, y, rows, cols):
    row = lw.grid(1)
    if row < rows:
        total = f32(0)
        for col in range(cols):
            total += a[row, col] * x[col]
        y[row] = total


@lw.jit
def lennard_jones(atoms, neighbours, forces, n, listed, cutoff):
    i = lw.grid(1)
    if i >= n:
        return
    x, y, z = atoms[i, 0], atoms[i, 1], atoms[i, 2]
    fx = fy = fz = f32(0)
    for k in range(listed):
        other = atoms[neighbours[k, i]]
        dx, dy, dz = x - other[0], y - other[1], z - other[2]
        r2 = dx * dx + dy * dy + dz * dz
        if r2 < cutoff * cutoff:
            inv2 = 1 / r2
            inv6 = inv2 * inv2 * inv2
            push = 24 * inv2 * inv6 * (2 * inv6 - 1)
            fx, fy, fz = fx + dx * push, fy + dy * push, fz + dz * push
    forces[i, 0], forces[i, 1], forces[i, 2], forces[i, 3] = fx, fy, fz, 0
