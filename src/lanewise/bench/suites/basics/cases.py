"""Launch shapes, inputs and NumPy references."""

import math

import numpy as np

from lanewise.bench.case import Case, Expected, blocks, f32, i32, integers, poison, u8, u32, uniform


def vector_add(scale: int) -> Case:
    n = 16_000_000 * scale or 1003
    a, b = uniform(1, n), uniform(2, n)
    return Case((blocks(n, 256),), (256,), [a, b, poison(n), i32(n)], {2: Expected(a + b)})


def matrix_add(scale: int) -> Case:
    rows, cols = (3000 * scale, 3000) if scale else (37, 21)
    a, b = integers(1, 2, rows, cols, below=10**6)
    args = [a, b, poison(rows, cols, dtype=i32), i32(rows), i32(cols)]
    return Case((blocks(rows, 16), blocks(cols, 16)), (16, 16), args, {2: Expected(a + b)})


def pitched_stencil(scale: int) -> Case:
    width, height = (4000, 4000 * scale) if scale else (45, 19)
    padded = blocks(width, 128) * 128
    image, src = uniform(1, height, width), poison(height, padded)
    src[:, :width] = image

    p, blurred = np.pad(image, 1, mode="edge"), poison(height, padded)  # the padding stays NaN
    around = p[1:-1, :-2] + p[1:-1, 2:] + p[:-2, 1:-1] + p[2:, 1:-1]
    blurred[:, :width] = 0.5 * image + 0.125 * around

    args = [src, poison(height, padded), np.uint64(4 * padded), i32(width), i32(height)]
    return Case((blocks(width, 32), blocks(height, 8)), (32, 8), args, {1: Expected(blurred, 1e-6)})


def plasma(scale: int) -> Case:
    width, height, time = (1920, 1080 * scale, 1.5) if scale else (45, 37, 1.5)

    u, v = 12 * np.arange(width) / width, 12 * np.arange(height)[:, None] / height
    phase = np.sin(u + time) + np.cos(v - time) + np.sin(0.5 * (u + v) + time)
    waves = np.stack([np.sin(phase), np.cos(phase), np.sin(phase + 2)], axis=-1)
    pixels = np.full((height, width, 4), 255, f32)
    pixels[..., :3] = 127 + 127 * waves  # truncation leaves a byte 0 to 1 below its exact shade

    args = [np.zeros((height, width, 4), u8), i32(width), i32(height), f32(time)]
    grid = (blocks(width, 16), blocks(height, 16))
    return Case(grid, (16, 16), args, {0: Expected(pixels, 0.51)})


def tiled_matmul(scale: int) -> Case:
    m, n, k = (768 * scale, 768, 768) if scale else (37, 21, 45)
    a, b = uniform(1, m, k), uniform(2, k, n)
    args = [a, b, poison(m, n), i32(m), i32(n), i32(k)]
    product = Expected(a.astype(float) @ b, 1e-6 * k)
    return Case((blocks(n, 16), blocks(m, 16)), (16, 16), args, {2: product})


def block_reduce(scale: int) -> Case:
    n = 8_000_000 * scale or 1003
    values, groups = uniform(1, n), blocks(n, 256)
    sums = np.add.reduceat(values.astype(float), np.arange(0, n, 256))
    return Case((groups,), (256,), [values, poison(groups), i32(n)], {1: Expected(sums, 1e-4)})


def transpose(scale: int) -> Case:
    rows, cols = (3000 * scale, 4000) if scale else (45, 70)
    src = uniform(1, rows, cols)
    args = [src, poison(cols, rows), i32(rows), i32(cols)]
    return Case((blocks(cols, 32), blocks(rows, 32)), (32, 8), args, {1: Expected(src.T.copy())})


def histogram(scale: int) -> Case:
    n = 16_000_000 * scale or 5003
    data = integers(1, n, below=256, dtype=u8)
    counts = Expected(np.bincount(data, minlength=256))
    return Case((1000 * scale or 3,), (256,), [data, np.zeros(256, u32), i32(n)], {1: counts})


def mandelbrot(scale: int) -> Case:
    width, height, max_iter = (1024, 768, 256 * scale) if scale else (45, 37, 50)
    left, top, pixel = f32(-2.25), f32(-1.125), f32(3 / width)

    y, x = np.indices((height, width), f32).reshape(2, -1)
    cr, ci = left + x * pixel, top + y * pixel
    zr, zi, live = np.zeros_like(cr), np.zeros_like(ci), np.arange(cr.size)
    counts = np.zeros(cr.size, i32)
    for _ in range(max_iter):
        counts[live] += 1
        zr, zi = zr * zr - zi * zi + cr, 2 * zr * zi + ci
        inside = zr * zr + zi * zi <= 4
        zr, zi, cr, ci, live = (v[inside] for v in (zr, zi, cr, ci, live))

    out = poison(height, width, dtype=i32)
    args = [out, i32(width), i32(height), left, top, pixel, i32(max_iter)]
    # Fused multiply-adds change a few long orbits at the edge of the set.
    expected = {0: Expected(counts, misses=0.005)}
    return Case((blocks(width, 16), blocks(height, 16)), (16, 16), args, expected)


def nbody(scale: int) -> Case:
    n, softening = round(8192 * math.sqrt(scale)) or 203, 0.01
    bodies = uniform(1, n, 4)
    bodies[:, 3] = uniform(2, n, low=0.5, high=1.5) / n

    position, mass = np.ascontiguousarray(bodies[:, :3].T, float), bodies[:, 3]
    accel = np.zeros((n, 4))
    for i in range(n):
        delta = position - position[:, i, None]
        squared = (delta * delta).sum(axis=0) + softening
        accel[i, :3] = delta @ (mass / (squared * np.sqrt(squared)))

    args = [bodies, poison(n, 4), i32(n), f32(softening)]
    return Case((blocks(n, 128),), (128,), args, {1: Expected(accel, 3e-5)})


def black_scholes(scale: int) -> Case:
    n, rate, vol = 4_000_000 * scale or 1003, 0.03, 0.25
    spot, strike = uniform(1, n, low=20, high=80), uniform(2, n, low=20, high=80)
    years = uniform(3, n, low=0.25, high=5)

    knots = np.linspace(-8, 8, 16001)
    cdf = [0.5 * math.erfc(-x / math.sqrt(2)) for x in knots]
    s, k, t = (v.astype(float) for v in (spot, strike, years))
    spread, discounted = vol * np.sqrt(t), k * np.exp(-rate * t)
    d1 = (np.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
    call = s * np.interp(d1, knots, cdf) - discounted * np.interp(d1 - spread, knots, cdf)

    args = [spot, strike, years, poison(n), poison(n), f32(rate), f32(vol), i32(n)]
    expected = {3: Expected(call, 2e-4), 4: Expected(call - s + discounted, 2e-4)}
    return Case((blocks(n, 256),), (256,), args, expected)


def row_softmax(scale: int) -> Case:
    rows, cols = (8192 * scale, 1000) if scale else (5, 301)
    logits = uniform(1, rows, cols, low=-8, high=8)
    logits[::2] += 100  # exp overflows in these rows unless the maximum is subtracted
    e = np.exp(logits.astype(float))
    probs = Expected(e / e.sum(axis=1, keepdims=True), rtol=2e-5)
    return Case((rows,), (128,), [logits, poison(rows, cols), i32(cols)], {1: probs})
