"""The kernels of this suite in Python, with the same arguments and launch shapes."""

import math
from typing import Any

import lanewise as lw

TILE = 16
SIDE, BLOCK_ROWS = 32, 8
BODIES = 128
ALL_LANES = 0xFFFFFFFF


@lw.jit
def vector_add(a: Any, b: Any, c: Any, n: Any) -> None:
    i = lw.grid(1)
    if i < n:
        c[i] = a[i] + b[i]


@lw.jit
def matrix_add(a: Any, b: Any, c: Any, rows: Any, cols: Any) -> None:
    row, col = lw.grid(2)
    if row < rows and col < cols:
        c[row, col] = a[row, col] + b[row, col]


@lw.jit
def pitched_stencil(src: Any, dst: Any, pitch: Any, width: Any, height: Any) -> None:
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    around = src[y, max(x - 1, 0)] + src[y, min(x + 1, width - 1)]
    around = around + src[max(y - 1, 0), x] + src[min(y + 1, height - 1), x]
    dst[y, x] = 0.5 * src[y, x] + 0.125 * around


@lw.jit(device=True)
def shade(wave: Any) -> Any:
    return lw.uint8(127.5 + 127 * wave)


@lw.jit
def plasma(pixels: Any, width: Any, height: Any, time: Any) -> None:
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    u, v = 12 * lw.float32(x) / int(width), 12 * lw.float32(y) / int(height)
    phase = math.sin(u + time) + math.cos(v - time) + math.sin(0.5 * (u + v) + time)
    pixels[y, x] = shade(math.sin(phase)), shade(math.cos(phase)), shade(math.sin(phase + 2)), 255


@lw.jit
def tiled_matmul(a: Any, b: Any, c: Any, m: Any, n: Any, k: Any) -> None:
    a_tile = lw.shared.array((TILE, TILE), lw.float32)
    b_tile = lw.shared.array((TILE, TILE), lw.float32)
    tx, ty = lw.threadIdx.x, lw.threadIdx.y
    row, col = lw.blockIdx.y * TILE + ty, lw.blockIdx.x * TILE + tx

    total = 0.0
    for base in range(0, k, TILE):
        a_tile[ty, tx] = a[row, base + tx] if row < m and base + tx < k else 0.0
        b_tile[ty, tx] = b[base + ty, col] if base + ty < k and col < n else 0.0
        lw.syncthreads()
        for i in range(TILE):
            total += a_tile[ty, i] * b_tile[i, tx]
        lw.syncthreads()
    if row < m and col < n:
        c[row, col] = total


@lw.jit
def block_reduce(values: Any, partial: Any, n: Any) -> None:
    sums = lw.shared.array(256, lw.float32)
    tid, i = lw.threadIdx.x, lw.grid(1)
    sums[tid] = values[i] if i < n else 0.0
    lw.syncthreads()

    stride = lw.blockDim.x // 2
    while stride > 0:
        if tid < stride:
            sums[tid] += sums[tid + stride]
        lw.syncthreads()
        stride //= 2
    if tid == 0:
        partial[lw.blockIdx.x] = sums[0]


@lw.jit
def transpose(src: Any, dst: Any, rows: Any, cols: Any) -> None:
    tile = lw.shared.array((SIDE, SIDE + 1), lw.float32)
    tx, ty = lw.threadIdx.x, lw.threadIdx.y
    first_col, first_row = lw.blockIdx.x * SIDE, lw.blockIdx.y * SIDE

    for j in range(ty, SIDE, BLOCK_ROWS):
        if first_row + j < rows and first_col + tx < cols:
            tile[j, tx] = src[first_row + j, first_col + tx]
    lw.syncthreads()
    for j in range(ty, SIDE, BLOCK_ROWS):
        if first_col + j < cols and first_row + tx < rows:
            dst[first_col + j, first_row + tx] = tile[tx, j]


@lw.jit
def histogram(data: Any, bins: Any, n: Any) -> None:
    counts = lw.shared.array(256, lw.uint32)
    for value in range(lw.threadIdx.x, 256, lw.blockDim.x):
        counts[value] = 0
    lw.syncthreads()

    for i in range(lw.grid(1), n, lw.gridsize(1)):
        lw.atomic.add(counts, data[i], 1)
    lw.syncthreads()

    for value in range(lw.threadIdx.x, 256, lw.blockDim.x):
        lw.atomic.add(bins, value, counts[value])


@lw.jit
def mandelbrot(
    counts: Any, width: Any, height: Any, left: Any, top: Any, pixel: Any, max_iter: Any
) -> None:
    x, y = lw.grid(2)
    if x >= width or y >= height:
        return
    cr, ci = left + x * pixel, top + y * pixel
    zr, zi, steps = 0.0, 0.0, 0
    while steps < max_iter and zr * zr + zi * zi <= 4:
        zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
        steps += 1
    counts[y, x] = steps


@lw.jit
def nbody(bodies: Any, accel: Any, n: Any, softening: Any) -> None:
    tile = lw.shared.array((BODIES, 4), lw.float32)
    tid, i = lw.threadIdx.x, lw.grid(1)
    x = y = z = 0.0
    if i < n:
        x, y, z, _ = bodies[i]

    ax = ay = az = 0.0
    for base in range(0, n, BODIES):
        if base + tid < n:
            tile[tid] = bodies[base + tid]
        else:
            tile[tid] = 0
        lw.syncthreads()
        for other_x, other_y, other_z, mass in tile:
            dx, dy, dz = other_x - x, other_y - y, other_z - z
            inverse = (dx * dx + dy * dy + dz * dz + softening) ** -0.5
            pull = mass * inverse * inverse * inverse
            ax += dx * pull
            ay += dy * pull
            az += dz * pull
        lw.syncthreads()
    if i < n:
        accel[i] = ax, ay, az, 0


@lw.jit(device=True)
def normal_cdf(x: Any) -> Any:
    """Abramowitz and Stegun, formula 26.2.17."""
    t = 1 / (1 + 0.2316419 * abs(x))
    series = 1.781477937 + t * (-1.821255978 + t * 1.330274429)
    series = t * (0.31938153 + t * (-0.356563782 + t * series))
    tail = 0.39894228 * math.exp(-0.5 * x * x) * series
    return 1 - tail if x > 0 else tail


@lw.jit
def black_scholes(
    spot: Any, strike: Any, years: Any, call: Any, put: Any, rate: Any, vol: Any, n: Any
) -> None:
    i = lw.grid(1)
    if i >= n:
        return
    s, k, t = spot[i], strike[i], years[i]
    spread = vol * math.sqrt(t)
    d1 = (math.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
    n1, n2 = normal_cdf(d1), normal_cdf(d1 - spread)
    discounted = k * math.exp(-rate * t)
    call[i] = s * n1 - discounted * n2
    put[i] = discounted * (1 - n2) - s * (1 - n1)


@lw.jit
def row_softmax(logits: Any, probs: Any, cols: Any) -> None:
    warp_max, warp_sum = lw.shared.array(4, lw.float32), lw.shared.array(4, lw.float32)
    tid = lw.threadIdx.x
    warp, lane = divmod(tid, lw.warpsize)
    row, out = logits[lw.blockIdx.x], probs[lw.blockIdx.x]

    top = -math.inf
    for col in range(tid, cols, 128):
        top = max(top, row[col])
    for offset in (16, 8, 4, 2, 1):
        top = max(top, lw.shfl_xor_sync(ALL_LANES, top, offset))
    if lane == 0:
        warp_max[warp] = top
    lw.syncthreads()
    top = max(warp_max)

    total = 0.0
    for col in range(tid, cols, 128):
        out[col] = e = math.exp(row[col] - top)
        total += e
    for offset in (16, 8, 4, 2, 1):
        total += lw.shfl_down_sync(ALL_LANES, total, offset)
    if lane == 0:
        warp_sum[warp] = total
    lw.syncthreads()

    scale = 1 / sum(warp_sum)
    for col in range(tid, cols, 128):
        out[col] *= scale
