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


def spread_labels(scale: int) -> Case:
    nodes = 300_000 * scale or 203
    _, to, start = sparse_rows(nodes, longest=10)
    labels = integers(1, nodes, below=nodes, dtype=u32)
    after = labels.copy()
    np.minimum.at(after, to, labels[start])
    np.minimum.at(after, start, labels[to])
    args = [start, to, labels, labels.copy(), i32(to.size)]
    return Case((blocks(to.size, 256),), (256,), args, {3: Expected(after)})


def merge_runs(scale: int) -> Case:
    pairs, run = (1000 * scale, 1024) if scale else (9, 50)
    keys = np.sort(uniform(1, pairs, 2, run))
    merged = Expected(np.sort(keys.reshape(pairs, -1)))
    args = [keys.ravel(), poison(keys.size), i32(keys.size), i32(run)]
    return Case((blocks(keys.size, 256),), (256,), args, {1: merged})


def segmented_scan(scale: int) -> Case:
    n = 3_000_000 * scale or 1003
    values, heads, i = uniform(1, n), (uniform(2, n) > 0.9).astype(u8), np.arange(n)
    start = np.maximum.accumulate(np.where(heads | (i % 128 == 0), i, 0))
    running = np.cumsum(values, dtype=float)
    sums = Expected(running - (running - values)[start], 1e-5)
    return Case((blocks(n, 128),), (128,), [values, heads, poison(n), i32(n)], {2: sums})


def smooth_3d(scale: int) -> Case:
    nx, ny, nz = (200, 160, 120 * scale) if scale else (21, 13, 7)
    volume, weights = uniform(1, nz, ny, nx), uniform(2, 27)
    out = np.zeros((nz - 2, ny - 2, nx - 2), f32)
    for weight, (k, j, i) in zip(weights, np.ndindex(3, 3, 3), strict=True):
        out += weight * volume[k : nz - 2 + k, j : ny - 2 + j, i : nx - 2 + i]
    args = [volume, weights, poison(*out.shape), i32(nx), i32(ny), i32(nz)]
    grid = (blocks(nx - 2, 16), blocks(ny - 2, 4), blocks(nz - 2, 4))
    return Case(grid, (16, 4, 4), args, {2: Expected(out, 1e-5)})


def bilateral(scale: int) -> Case:
    width, height = (1280, 720 * scale) if scale else (45, 37)
    image, space, spread = integers(1, height, width, below=200, dtype=u8), f32(0.2), f32(0.001)
    seen = np.stack(windows(np.pad(image, 2, mode="edge").astype(f32), 5))
    distance = ((np.indices((5, 5)) - 2) ** 2).sum(axis=0).reshape(25, 1, 1).astype(f32)
    weights = np.exp(-space * distance - spread * (seen - image) ** 2)
    out = Expected((weights * seen).sum(axis=0) / weights.sum(axis=0), 0.501)
    args = [image, poison(height, width, dtype=u8), i32(width), i32(height), i32(2), space, spread]
    return Case((blocks(width, 16), blocks(height, 16)), (16, 16), args, {1: out})


def xtea(scale: int) -> Case:
    n = 1_000_000 * scale or 1003
    plain, key = integers(1, n, 2, below=2**32, dtype=u32), integers(2, 4, below=2**32, dtype=u32)
    a, b = plain.T.copy()
    sums = np.arange(33, dtype=u32) * u32(0x9E3779B9)
    for first, second in zip(sums + key[sums & 3], (sums + key[sums >> 11 & 3])[1:], strict=False):
        a += ((b << 4 ^ b >> 5) + b) ^ first
        b += ((a << 4 ^ a >> 5) + a) ^ second
    args = [plain, key, poison(n, 2, dtype=u32), i32(n)]
    return Case((264 if scale else 2,), (256,), args, {2: Expected(np.stack([a, b], axis=1))})


def mean_shift(scale: int) -> Case:
    n, radius = 6000 * scale or 203, f32(0.25)
    samples = (1 + integers(1, n, 3, below=1024)).astype(f32) / 1024  # so distances are exact
    x, y, weight = samples.T
    moved = np.zeros((n, 2))
    for i in range(n):
        near = weight * ((x - x[i]) ** 2 + (y - y[i]) ** 2 < radius**2)
        moved[i] = near @ samples[:, :2] / near.sum()
    args = [samples, poison(n, 2), i32(n), radius]
    return Case((blocks(n, 96),), (96,), args, {1: Expected(moved, 1e-4)})


def channel_moments(scale: int) -> Case:
    batch, channels, area = (64 * scale, 128, 784) if scale else (13, 3, 49)
    x = uniform(1, batch, channels, area, high=2)
    moments = np.stack([x.mean((0, 2), dtype=float), x.var((0, 2), dtype=float)], axis=1)
    args = [x, poison(channels, 2, dtype=float), i32(batch), i32(area)]
    return Case((channels,), (512,), args, {1: Expected(moments, 1e-10)})


def rotary(scale: int) -> Case:
    tokens, heads, dim = (2048, 32 * scale, 128) if scale else (9, 3, 80)
    x = uniform(1, tokens, heads, dim)
    angle = np.arange(tokens)[:, None, None] * 10000.0 ** (-np.arange(0, dim, 2) / dim)
    y = Expected((x.view(np.complex64) * np.exp(1j * angle)).view(float), 2e-6 * tokens)
    return Case((tokens,), (dim // 2,), [x, poison(*x.shape), i32(heads), i32(dim)], {1: y})


def batched_matmul(scale: int) -> Case:
    count, n = (1500 * scale, 40) if scale else (3, 15)
    a, b = uniform(1, 2, count, n, n)
    args = [a, b, poison(count, n, n), i32(n)]
    return Case((count, 1), (n, n // 5), args, {2: Expected(a.astype(float) @ b, 1e-5)})


def histogram_2d(scale: int) -> Case:
    n = 5_000_000 * scale or 1003
    points = 0.5 + 0.25 * np.random.default_rng(1).standard_normal((n, 2), f32)
    x, y = (points[((points >= 0) & (points < 1)).all(axis=1)] * 32).astype(int).T
    counts = Expected(np.bincount(y * 32 + x, minlength=1024))
    return Case((128 if scale else 2,), (256,), [points, np.zeros(1024, u32), i32(n)], {1: counts})


def cloth(scale: int) -> Case:
    width, height = (1000, 800 * scale) if scale else (45, 19)
    positions = uniform(1, height, width, 4, low=-0.2, high=0.2)
    positions[..., :2] += np.indices((height, width)).transpose(1, 2, 0)
    positions[..., 3] = 0
    around = windows(np.pad(positions, ((1,), (1,), (0,)), constant_values=np.nan), 3)
    forces = np.zeros_like(positions)
    for k in (0, 1, 2, 3, 5, 6, 7, 8):
        delta, rest = around[k] - positions, 1 if k % 2 else 2**0.5
        forces += np.nan_to_num(delta * (1 - rest / np.linalg.norm(delta, axis=-1, keepdims=True)))
    args = [positions, poison(height, width, 4), i32(width), i32(height)]
    return Case(
        (blocks(width, 14), blocks(height, 14)), (14, 14), args, {1: Expected(forces, 1e-5)}
    )
