# mypy: ignore-errors
"""The kernels in Python, as a Numba-CUDA user would write them."""

import math

import numpy as np

import lanewise as lw

f32, u32, u64 = np.float32, np.uint32, np.uint64


@lw.jit
def pagerank(first_link, sources, degrees, rank, after, pages, damping):
    page = lw.grid(1)
    if page < pages:
        total = f32(0)
        for link in range(first_link[page], first_link[page + 1]):
            source = sources[link]
            total += rank[source] / f32(degrees[source])
        after[page] = (1 - damping) / f32(pages) + damping * total


@lw.jit
def radix_split(keys, out, n, bit):
    zeros = lw.shared.array(256, np.int32)
    tid, first = lw.threadIdx.x, lw.blockIdx.x * 256
    key = keys[first + tid] if first + tid < n else u32(0xFFFFFFFF)
    is_set = key >> bit & 1
    zeros[tid] = 1 - is_set
    lw.syncthreads()

    offset = 1
    while offset < 256:
        before = zeros[tid - offset] if tid >= offset else 0
        lw.syncthreads()
        zeros[tid] += before
        lw.syncthreads()
        offset *= 2
    place = zeros[255] + tid - zeros[tid] if is_set else zeros[tid] - 1
    if first + place < n:
        out[first + place] = key


@lw.jit
def wave_2d(before, now, after, nx, ny, courant):
    tile = lw.shared.array((12, 36), np.float64)
    tx, ty = lw.threadIdx.x, lw.threadIdx.y
    x, y = lw.grid(2)
    col, row = tx + 2, ty + 2
    inside = x < nx and y < ny
    tile[row, col] = now[y, x] if inside else 0.0
    if tx < 2:
        tile[row, tx] = now[y, x - 2] if inside and x >= 2 else 0.0
        tile[row, col + 32] = now[y, x + 32] if inside and x + 32 < nx else 0.0
    if ty < 2:
        tile[ty, col] = now[y - 2, x] if inside and y >= 2 else 0.0
        tile[row + 8, col] = now[y + 8, x] if inside and y + 8 < ny else 0.0
    lw.syncthreads()

    if inside:
        one = tile[row, col - 1] + tile[row, col + 1] + tile[row - 1, col] + tile[row + 1, col]
        two = tile[row, col - 2] + tile[row, col + 2] + tile[row - 2, col] + tile[row + 2, col]
        curvature = -5 * tile[row, col] + 4 / 3 * one - 1 / 12 * two
        after[y, x] = 2 * tile[row, col] - before[y, x] + courant * curvature


@lw.jit
def resize_bilinear(src, src_width, src_height, dst, width, height, step):
    x, y = lw.grid(2)
    if x < width and y < height:
        u, v = f32(x) * step, f32(y) * step
        x0, y0 = int(u), int(v)
        x1, y1 = min(x0 + 1, src_width - 1), min(y0 + 1, src_height - 1)
        fx, fy = u - f32(x0), v - f32(y0)
        for channel in range(4):
            a, b = f32(src[y0, x0, channel]), f32(src[y0, x1, channel])
            c, d = f32(src[y1, x0, channel]), f32(src[y1, x1, channel])
            top, bottom = a + (b - a) * fx, c + (d - c) * fx
            dst[y, x, channel] = top + (bottom - top) * fy + 0.5


@lw.jit(device=True)
def _normal_pair(a, b):
    radius = math.sqrt(-2 * math.log((f32(a >> 9) + 0.5) / 8388608))
    turn = 6.2831853 * ((f32(b >> 9) + 0.5) / 8388608)
    return radius * math.cos(turn), radius * math.sin(turn)


@lw.jit
def philox_normal(out, n, seed):
    i = lw.grid(1)
    if i < n:
        a, b, c, d = u32(i), u32(0), u32(0), u32(0)
        for k in range(10):
            first, second = u64(a) * u64(0xD2511F53), u64(c) * u64(0xCD9E8D57)
            a, b = u32(u32(second >> 32) ^ b ^ (seed + k * 0x9E3779B9)), u32(second)
            c, d = u32(u32(first >> 32) ^ d ^ (k * 0xBB67AE85)), u32(first)
        out[i, 0], out[i, 1] = _normal_pair(a, b)
        out[i, 2], out[i, 3] = _normal_pair(c, d)


@lw.jit
def nearest_neighbours(queries, sites, distances, n, count):
    i = lw.grid(1)
    if i >= n:
        return
    best = lw.local.array(8, f32)
    for k in range(8):
        best[k] = 1e30
    x, y, z = queries[i, 0], queries[i, 1], queries[i, 2]
    for s in range(count):
        distance = (x - sites[s, 0]) ** 2 + (y - sites[s, 1]) ** 2 + (z - sites[s, 2]) ** 2
        if distance < best[7]:
            k = 7
            while k > 0 and best[k - 1] > distance:
                best[k] = best[k - 1]
                k -= 1
            best[k] = distance
    for k in range(8):
        distances[i, k] = best[k]


@lw.jit
def rms_norm(x, residual, weight, y, rows, cols):
    lane, row = lw.threadIdx.x, lw.blockIdx.x * lw.blockDim.y + lw.threadIdx.y
    if row >= rows:
        return
    total = f32(0)
    for col in range(lane, cols, 32):
        total += (x[row, col] + residual[row, col]) ** 2
    for step in range(5):
        total += lw.shfl_xor_sync(0xFFFFFFFF, total, 16 >> step)

    scale = 1 / math.sqrt(total / f32(cols) + 1e-6)
    for col in range(lane, cols, 32):
        y[row, col] = (x[row, col] + residual[row, col]) * scale * weight[col]


@lw.jit
def conv_layer(image, filters, bias, out, inputs, outputs, height, width):
    i = lw.grid(1)
    if i >= out.size:
        return
    x, y, f = i % width, i // width % height, i // (width * height)
    total = bias[f]
    for channel in range(inputs):
        for ky in range(3):
            for kx in range(3):
                row, col = y + ky - 1, x + kx - 1
                if 0 <= row < height and 0 <= col < width:
                    total += image[channel, row, col] * filters[f, channel, ky * 3 + kx]
    out[f, y, x] = max(total, 0.0)


EAST, NORTH = (0, 1, 0, -1, 0, 1, -1, -1, 1), (0, 0, 1, 0, -1, 1, 1, -1, -1)
OPPOSITE = (0, 3, 4, 1, 2, 7, 8, 5, 6)
WEIGHT = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1], f32) / 36


@lw.jit
def lattice_boltzmann(before, solid, out, nx, ny, omega):
    x, y = lw.grid(2)
    if x >= nx or y >= ny:
        return
    f, weight = lw.local.array(9, f32), lw.const.array_like(WEIGHT)
    density = ux = uy = f32(0)
    for d in range(9):
        f[d] = before[d, (y - NORTH[d]) % ny, (x - EAST[d]) % nx]
        density += f[d]
        ux += f32(EAST[d]) * f[d]
        uy += f32(NORTH[d]) * f[d]
    if solid[y, x]:
        for d in range(9):
            out[d, y, x] = f[OPPOSITE[d]]
        return
    ux /= density
    uy /= density
    for d in range(9):
        along = 3 * (f32(EAST[d]) * ux + f32(NORTH[d]) * uy)
        shape = 1 + along + 0.5 * along * along - 1.5 * (ux * ux + uy * uy)
        out[d, y, x] = f[d] + omega * (weight[d] * density * shape - f[d])


@lw.jit
def ray_spheres(spheres, count, image, width, height):
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    u, v = (f32(x) - 0.5 * f32(width)) / f32(width), (f32(y) - 0.5 * f32(height)) / f32(width)
    dz = 1 / math.sqrt(u * u + v * v + 1)
    dx, dy, nearest, hit = u * dz, v * dz, f32(1e30), -1
    for s in range(count):
        ball = spheres[s]
        along = ball[0] * dx + ball[1] * dy + ball[2] * dz
        away = ball[0] ** 2 + ball[1] ** 2 + ball[2] ** 2 - along**2
        if away > ball[3] ** 2:
            continue
        t = along - math.sqrt(ball[3] ** 2 - away)
        if 0 < t < nearest:
            nearest, hit = t, s
    shade = f32(0)
    if hit >= 0:
        ball = spheres[hit]
        facing = (ball[2] - nearest * dz + ball[1] - nearest * dy) / ball[3]
        shade = ball[4] * (0.1 + 0.6 * max(facing, 0.0))
    image[y, x] = shade


@lw.jit
def group_by(groups, values, counts, largest, n):
    for i in range(lw.grid(1), n, lw.gridsize(1)):
        lw.atomic.add(counts, groups[i], 1)
        lw.atomic.max(largest, groups[i], values[i])


@lw.jit
def walsh_transform(signals, out):
    data = lw.shared.array(1024, f32)
    tid, row = lw.threadIdx.x, lw.blockIdx.x
    for i in range(tid, 1024, lw.blockDim.x):
        data[i] = signals[row, i]

    stride = 256
    while stride > 0:
        low = tid & (stride - 1)
        i = ((tid - low) << 2) + low
        lw.syncthreads()
        a, b, c, d = data[i], data[i + stride], data[i + 2 * stride], data[i + 3 * stride]
        data[i] = (a + b) + (c + d)
        data[i + stride] = (a - b) + (c - d)
        data[i + 2 * stride] = (a + b) - (c + d)
        data[i + 3 * stride] = (a - b) - (c - d)
        stride >>= 2
    lw.syncthreads()

    for i in range(tid, 1024, lw.blockDim.x):
        out[row, i] = data[i]


@lw.jit
def covariance(x, c, samples, features):
    col, row = lw.grid(2)
    col, row = 2 * col, 2 * row
    if row >= features or col >= features:
        return
    c00 = c01 = c10 = c11 = 0.0
    for s in range(samples):
        a0, a1, b0, b1 = x[s, row], x[s, row + 1], x[s, col], x[s, col + 1]
        c00 += a0 * b0
        c01 += a0 * b1
        c10 += a1 * b0
        c11 += a1 * b1
    c[row, col], c[row, col + 1] = c00 / samples, c01 / samples
    c[row + 1, col], c[row + 1, col + 1] = c10 / samples, c11 / samples
