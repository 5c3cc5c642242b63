# mypy: ignore-errors
"""The kernels in Python, as a Numba-CUDA user would write them."""

import math

import numpy as np

import lanewise as lw

f32, u32 = np.float32, np.uint32


@lw.jit
def spread_labels(start, to, labels, after, edges):
    e = lw.grid(1)
    if e < edges:
        a, b = labels[start[e]], labels[to[e]]
        if a < b:
            lw.atomic.min(after, to[e], a)
        elif b < a:
            lw.atomic.min(after, start[e], b)


@lw.jit
def merge_runs(keys, merged, n, run):
    i = lw.grid(1)
    if i >= n:
        return
    pair = i // (2 * run) * (2 * run)
    second = i - pair >= run
    other, key, low, high = pair if second else pair + run, keys[i], 0, run
    while low < high:
        middle = (low + high) // 2
        if keys[other + middle] <= key if second else keys[other + middle] < key:
            low = middle + 1
        else:
            high = middle
    merged[pair + i % run + low] = key


@lw.jit
def segmented_scan(values, heads, sums, n):
    partial, closed = lw.shared.array((2, 128), f32), lw.shared.array((2, 128), np.uint8)
    tid, i, now, offset = lw.threadIdx.x, lw.grid(1), 0, 1
    partial[0, tid] = values[i] if i < n else 0.0
    closed[0, tid] = heads[i] if i < n else 1
    lw.syncthreads()

    while offset < 128:
        total, done = partial[now, tid], closed[now, tid]
        if tid >= offset and not done:
            total += partial[now, tid - offset]
            done = closed[now, tid - offset]
        now, offset = 1 - now, 2 * offset
        partial[now, tid], closed[now, tid] = total, done
        lw.syncthreads()
    if i < n:
        sums[i] = partial[now, tid]


@lw.jit
def smooth_3d(volume, weights, out, nx, ny, nz):
    x, y, z = lw.grid(3)
    if x < nx - 2 and y < ny - 2 and z < nz - 2:
        total = f32(0)
        for k in range(3):
            for j in range(3):
                for i in range(3):
                    total += weights[(k * 3 + j) * 3 + i] * volume[z + k, y + j, x + i]
        out[z, y, x] = total


@lw.jit
def bilateral(image, out, width, height, radius, space, spread):
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    centre, mixed, total = f32(image[y, x]), f32(0), f32(0)
    for dy in range(-radius, radius + 1):
        for dx in range(-radius, radius + 1):
            value = f32(image[min(max(y + dy, 0), height - 1), min(max(x + dx, 0), width - 1)])
            weight = math.exp(-space * f32(dx * dx + dy * dy) - spread * (value - centre) ** 2)
            mixed += weight * value
            total += weight
    out[y, x] = mixed / total + 0.5


@lw.jit
def xtea(plain, key, cipher, n):
    for i in range(lw.grid(1), n, lw.gridsize(1)):
        a, b, total = plain[i, 0], plain[i, 1], u32(0)
        for _ in range(32):
            a = u32(a + (((b << 4 ^ b >> 5) + b) ^ (total + key[total & 3])))
            total = u32(total + 0x9E3779B9)
            b = u32(b + (((a << 4 ^ a >> 5) + a) ^ (total + key[total >> 11 & 3])))
        cipher[i, 0], cipher[i, 1] = a, b


@lw.jit
def mean_shift(samples, moved, n, radius):
    tile = lw.shared.array((96, 3), f32)
    tid, i = lw.threadIdx.x, lw.grid(1)
    own = samples[i if i < n else 0]
    own_x, own_y = own[0], own[1]
    x = y = total = f32(0)
    for base in range(0, n, 96):
        if base + tid < n:
            for field in range(3):
                tile[tid, field] = samples[base + tid, field]
        lw.syncthreads()
        for j in range(min(96, n - base)):
            if (tile[j, 0] - own_x) ** 2 + (tile[j, 1] - own_y) ** 2 < radius**2:
                x += tile[j, 2] * tile[j, 0]
                y += tile[j, 2] * tile[j, 1]
                total += tile[j, 2]
        lw.syncthreads()
    if i < n:
        moved[i, 0], moved[i, 1] = x / total, y / total


@lw.jit
def channel_moments(x, moments, batch, area):
    sums, squares = lw.shared.array(512, np.float64), lw.shared.array(512, np.float64)
    tid, channel = lw.threadIdx.x, lw.blockIdx.x
    total = square = np.float64(0)
    for k in range(tid, batch * area, 512):
        value = np.float64(x[k // area, channel, k % area])
        total += value
        square += value * value
    sums[tid], squares[tid] = total, square
    stride = 256
    while stride > 0:
        lw.syncthreads()
        if tid < stride:
            sums[tid] += sums[tid + stride]
            squares[tid] += squares[tid + stride]
        stride //= 2
    if tid == 0:
        mean = sums[0] / (batch * area)
        moments[channel, 0], moments[channel, 1] = mean, squares[0] / (batch * area) - mean * mean


@lw.jit
def rotary(x, y, heads, dim):
    token, i = lw.blockIdx.x, 2 * lw.threadIdx.x
    angle = f32(token) * f32(10000) ** (-f32(i) / f32(dim))
    c, s = math.cos(angle), math.sin(angle)
    for head in range(heads):
        a, b = x[token, head, i], x[token, head, i + 1]
        y[token, head, i], y[token, head, i + 1] = a * c - b * s, a * s + b * c


@lw.jit
def batched_matmul(a, b, c, n):
    which, col, top = lw.blockIdx.x, lw.threadIdx.x, lw.threadIdx.y * 5
    sums = lw.local.array(5, f32)
    for r in range(5):
        sums[r] = 0
    for k in range(n):
        right = b[which, k, col]
        for r in range(5):
            sums[r] += a[which, top + r, k] * right
    for r in range(5):
        c[which, top + r, col] = sums[r]


@lw.jit
def histogram_2d(points, cells, n):
    counts = lw.shared.array(1024, u32)
    for cell in range(lw.threadIdx.x, 1024, lw.blockDim.x):
        counts[cell] = 0
    lw.syncthreads()
    for i in range(lw.grid(1), n, lw.gridsize(1)):
        x, y = points[i, 0], points[i, 1]
        if 0 <= x < 1 and 0 <= y < 1:
            lw.atomic.add(counts, int(y * 32) * 32 + int(x * 32), 1)
    lw.syncthreads()
    for cell in range(lw.threadIdx.x, 1024, lw.blockDim.x):
        if counts[cell] > 0:
            lw.atomic.add(cells, cell, counts[cell])


@lw.jit
def cloth(positions, forces, width, height):
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    own = positions[y, x]
    fx = fy = fz = f32(0)
    for row in range(y - 1, y + 2):
        for col in range(x - 1, x + 2):
            if 0 <= row < height and 0 <= col < width and (row != y or col != x):
                other = positions[row, col]
                dx, dy, dz = other[0] - own[0], other[1] - own[1], other[2] - own[2]
                rest = f32(1 if row == y or col == x else 1.41421356)
                pull = 1 - rest / math.sqrt(dx * dx + dy * dy + dz * dz)
                fx, fy, fz = fx + pull * dx, fy + pull * dy, fz + pull * dz
    forces[y, x, 0], forces[y, x, 1], forces[y, x, 2], forces[y, x, 3] = fx, fy, fz, 0
