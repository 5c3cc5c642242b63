"""Launch shapes, inputs and NumPy references."""

import numpy as np

from lanewise.bench.case import (
    Case,
    Expected,
    blocks,
    f32,
    i32,
    integers,
    poison,
    sparse_rows,
    u8,
    u32,
    uniform,
    windows,
)


def colour_graph(scale: int) -> Case:
    nodes = 500_000 * scale or 203
    first_edge, targets, owner = sparse_rows(nodes, longest=14)
    ranks = integers(1, nodes, below=2**32, dtype=u32)
    colours = np.maximum(integers(2, nodes, below=12) - 6, -1)
    coloured = colours[targets] >= 0
    taken, waiting = np.zeros((nodes, 8), bool), colours < 0
    taken[owner[coloured], colours[targets[coloured]]] = True
    waiting[owner[~coloured & (ranks[targets] > ranks[owner])]] = False
    after = Expected(np.where(waiting, taken.argmin(axis=1), colours))
    args = [first_edge, targets, ranks, colours, poison(nodes, dtype=i32), i32(nodes)]
    return Case((blocks(nodes, 256),), (256,), args, {4: after})


def rank_sort(scale: int) -> Case:
    rows, length = (1500 * scale, 200) if scale else (3, 45)
    keys = uniform(1, rows, length).round(2)  # so that some are equal
    args = [keys, poison(rows, length), i32(length)]
    return Case((rows,), (32 * blocks(length, 32),), args, {1: Expected(np.sort(keys))})


def integral_rows(scale: int) -> Case:
    width, height = (1920, 1080 * scale) if scale else (301, 5)
    image = integers(1, height, width, below=256, dtype=u8)
    args = [image, poison(height, width, dtype=u32), i32(width)]
    return Case((height,), (128,), args, {1: Expected(image.cumsum(axis=1))})


def gray_scott(scale: int) -> Case:
    width, height = (1500, 1200 * scale) if scale else (45, 37)
    cells, feed, decay = uniform(1, height, width, 2, low=0), f32(0.035), f32(0.06)
    spread = sum(np.roll(cells, step, axis) for step in (-1, 1) for axis in (0, 1)) - 4 * cells
    u, v = cells[..., 0], cells[..., 1]
    change = np.stack([feed * (1 - u) - u * v * v, u * v * v - (feed + decay) * v], axis=-1)
    after = Expected(cells + spread * [0.16, 0.08] + change, 1e-5)
    args = [cells, poison(height, width, 2), i32(width), i32(height), feed, decay]
    return Case((blocks(width, 16), blocks(height, 16)), (18, 18), args, {1: after})


def advect_3d(scale: int) -> Case:
    nx, ny, nz = (150, 120, 70 * scale) if scale else (37, 9, 5)
    tracer, dt = uniform(1, nz + 2, ny + 2, nx + 2).astype(float), np.float64(0.2)
    wind = uniform(2, 3, nz, ny, nx).astype(float)
    inner = np.s_[1:-1, 1:-1, 1:-1]
    here, after = tracer[inner], tracer[inner].copy()
    for speed, axis in zip(wind, (2, 1, 0), strict=True):
        behind, ahead = np.roll(tracer, 1, axis)[inner], np.roll(tracer, -1, axis)[inner]
        after -= dt * speed * np.where(speed > 0, here - behind, ahead - here)
    args = [tracer, *wind, poison(nz, ny, nx, dtype=float), i32(nx), i32(ny), i32(nz), dt]
    grid = (blocks(nx, 32), blocks(ny, 4), blocks(nz, 2))
    return Case(grid, (32, 4, 2), args, {4: Expected(after, 1e-12)})


def demosaic(scale: int) -> Case:
    width, height = (2592, 1200 * scale) if scale else (46, 38)
    raw = integers(1, height, width, below=255, dtype=u8)
    y, x = np.ogrid[:height, :width]
    rgb = np.zeros((height, width, 3), u8)
    for channel in range(3):
        sensed = y % 2 + x % 2 == channel
        total = sum(windows(np.pad(raw * sensed, 1, mode="reflect").astype(np.int16), 3))
        count = sum(windows(np.pad(sensed, 1, mode="reflect").astype(u8), 3))
        rgb[..., channel] = np.where(sensed, raw, total // count)
    args = [raw, poison(height, width, 3, dtype=u8), i32(width), i32(height)]
    return Case((blocks(width, 16), blocks(height, 16)), (16, 16), args, {1: Expected(rgb)})


def min_hash(scale: int) -> Case:
    documents, hashes = 2000 * scale or 5, 100
    starts = np.append(0, np.cumsum(20 + integers(1, documents, below=200))).astype(i32)
    tokens = integers(2, starts[-1], below=2**32, dtype=u32)
    seeds = integers(3, hashes, below=2**32, dtype=u32)
    signatures = np.zeros((documents, hashes), u32)
    for which, seed in enumerate(seeds):
        h = tokens ^ seed
        h = (h ^ h >> 16) * u32(0x85EBCA6B)
        h = (h ^ h >> 13) * u32(0xC2B2AE35)
        signatures[:, which] = np.minimum.reduceat(h ^ h >> 16, starts[:-1])
    args = [starts, tokens, seeds, poison(documents, hashes, dtype=u32)]
    return Case((documents,), (hashes,), args, {3: Expected(signatures)})


def mixture_shares(scale: int) -> Case:
    n, count = 300_000 * scale or 203, 10
    points, fields = uniform(1, n, 2), uniform(2, count, 6)
    fields[:, [2, 4]] += 5
    x, y, xx, xy, yy, log_weight = fields.T
    dx, dy = points[:, :1] - x, points[:, 1:] - y
    density = np.exp(log_weight - 0.5 * (xx * dx * dx + yy * dy * dy) - xy * dx * dy)
    shares = Expected(density / density.sum(axis=1, keepdims=True), 1e-5)
    gaussians = fields.view([(name, f32) for name in ("x", "y", "xx", "xy", "yy", "log_weight")])
    args = [points, gaussians.ravel(), poison(n, count), i32(n), i32(count)]
    return Case((blocks(n, 128),), (128,), args, {2: shares})


def norm_gradient(scale: int) -> Case:
    rows, cols = (4096 * scale, 768) if scale else (7, 75)
    normalized, dy = uniform(1, 2, rows, cols)
    scales, gamma = uniform(2, rows, low=0.5, high=2), uniform(3, cols)
    g = dy * gamma
    mean, slope = g.mean(axis=1, keepdims=True), (g * normalized).mean(axis=1, keepdims=True)
    dx = Expected(scales[:, None] * (g - mean - slope * normalized), 1e-5)
    args = [normalized, scales, gamma, dy, poison(rows, cols), i32(rows), i32(cols)]
    return Case((blocks(rows, 4), 1), (32, 4), args, {4: dx})


def quantized_matmul(scale: int) -> Case:
    m, n, depth = (256 * scale, 512, 512) if scale else (37, 45, 50)
    x = integers(1, m, depth, below=256, dtype=u8).view(np.int8)
    w = integers(2, n, depth, below=256, dtype=u8).view(np.int8)
    scales = uniform(3, n, low=0.001, high=0.01)
    y = Expected(x.astype(float) @ w.T * scales, rtol=1e-6)
    args = [x, w, scales, poison(m, n), i32(m), i32(n), i32(depth)]
    return Case((blocks(n, 32), blocks(m, 32)), (32, 8), args, {3: y})


def modular_fft(scale: int) -> Case:
    count, prime = 2000 * scale or 3, 998_244_353
    signals = integers(1, count, 512, below=prime, dtype=u32)
    powers = np.array([pow(3, (prime - 1) // 512 * k, prime) for k in range(512)], u32)
    frequencies = [int(f"{k:09b}"[::-1], 2) for k in range(512)]
    matrix = powers[np.outer(np.arange(512), frequencies) % 512]
    spectra = np.zeros((count, 512), np.int64)
    for shift in (20, 10, 0):  # ten bits at a time, so that doubles hold the sums exactly
        part = (signals >> shift & 1023).astype(float) @ matrix
        spectra = (1024 * spectra + part.astype(np.int64)) % prime
    args = [signals, powers[:256], poison(count, 512, dtype=u32)]
    return Case((count,), (256,), args, {2: Expected(spectra)})


def boris_push(scale: int) -> Case:
    n, cells = (2_000_000 * scale, 512) if scale else (1003, 8)
    particles, field = uniform(1, n, 3), uniform(2, cells + 1)
    particles[:, 0] = uniform(3, n, low=0, high=cells)
    magnetic, dt = f32(1.5), f32(0.25)
    x, vx, vy = particles.T.astype(float)
    kick = 0.5 * dt * np.interp(x, np.arange(cells + 1), field)
    v = (vx + kick + 1j * vy) * np.exp(-2j * np.arctan(0.5 * dt * magnetic)) + kick
    moved = np.stack([(x + dt * v.real) % cells, v.real, v.imag], axis=1)
    args = [particles, field, poison(n, 3), i32(n), i32(cells), magnetic, dt]
    return Case((240 if scale else 2,), (256,), args, {2: Expected(moved, 1e-4, misses=1e-6)})


def hough_lines(scale: int) -> Case:
    width, height, angles = (640, 480 * scale, 90) if scale else (45, 37, 12)
    edges, reach = (uniform(1, height, width, low=0) < 0.04).astype(u8), width + height
    edges[::60] = 1
    theta = np.pi * np.arange(angles) / angles
    normals = np.stack([np.cos(theta), np.sin(theta)], axis=1)
    normals = (normals * 256).round().astype(f32) / 256  # so that offsets are exact
    offsets = np.rint(normals @ np.nonzero(edges)[::-1]).astype(int)
    votes = np.stack([np.bincount(reach + row, minlength=2 * reach) for row in offsets])
    args = [edges, normals, np.zeros(votes.shape, u32), *map(i32, (width, height, angles, reach))]
    return Case((blocks(width, 32), blocks(height, 8)), (32, 8), args, {2: Expected(votes)})


def viterbi(scale: int) -> Case:
    count, states, length = (200 * scale, 45, 60) if scale else (3, 13, 9)
    transitions = uniform(1, states, states, low=-8, high=0)
    emissions = uniform(2, 20, states, low=-8, high=0)
    symbols = integers(3, count, length, below=20, dtype=u8)
    scores, origins = np.zeros((count, states), f32), np.zeros((count, length, states), u8)
    for t in range(length):
        candidates = scores[:, :, None] + transitions
        origins[:, t] = candidates.argmax(axis=1)
        scores = candidates.max(axis=1) + emissions[symbols[:, t]]
    outputs = [poison(*origins.shape, dtype=u8), poison(count, states)]
    args = [transitions, emissions, symbols, *outputs, i32(states), i32(length)]
    return Case((count,), (states,), args, {3: Expected(origins), 4: Expected(scores)})
