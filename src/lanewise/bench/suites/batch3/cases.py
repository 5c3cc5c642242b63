"""Launch shapes, inputs and NumPy references."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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


def pagerank(scale: int) -> Case:
    pages, damping = 500_000 * scale or 1003, 0.85
    first_link, sources, owner = sparse_rows(pages, longest=30)
    degrees, rank = np.bincount(sources, minlength=pages).astype(i32), uniform(1, pages, low=0)
    pulled = np.bincount(owner, rank[sources] / degrees[sources], pages)
    after = Expected((1 - damping) / pages + damping * pulled, rtol=1e-5)
    args = [first_link, sources, degrees, rank, poison(pages), i32(pages), f32(damping)]
    return Case((blocks(pages, 256),), (256,), args, {4: after})


def radix_split(scale: int) -> Case:
    n, bit = 3_000_000 * scale or 1003, 5
    keys = integers(1, n, below=2**32, dtype=u32)
    order = np.argsort(np.arange(n) // 256 * 2 + (keys >> bit & 1), kind="stable")
    args = [keys, poison(n, dtype=u32), i32(n), i32(bit)]
    return Case((blocks(n, 256),), (256,), args, {1: Expected(keys[order])})


def wave_2d(scale: int) -> Case:
    nx, ny = (2100, 2000 * scale) if scale else (45, 19)
    (before, now), courant = uniform(1, 2, ny, nx).astype(float), np.float64(0.2)
    cell = windows(np.pad(now, 2), 5)
    one, two = (sum(cell[12 + step * k] for step in (-5, -1, 1, 5)) for k in (1, 2))
    after = Expected(2 * now - before + courant * (-5 * now + 4 / 3 * one - two / 12), 1e-12)
    args = [before, now, poison(ny, nx, dtype=float), i32(nx), i32(ny), courant]
    return Case((blocks(nx, 32), blocks(ny, 8)), (32, 8), args, {2: after})


def resize_bilinear(scale: int) -> Case:
    width, height, step = (2560, 1440 * scale, 0.75) if scale else (44, 36, 0.75)
    src = integers(1, int(height * step), int(width * step), 4, below=256, dtype=u8)
    image = src.astype(f32)
    for size in (height, width):
        fraction, first = np.modf(np.arange(size, dtype=f32) * step)
        low, high = (image.take(first.astype(int) + k, axis=0, mode="clip") for k in (0, 1))
        image = (low + (high - low) * fraction[:, None, None]).swapaxes(0, 1)
    dst = poison(height, width, 4, dtype=u8)
    args = [src, i32(src.shape[1]), i32(len(src)), dst, i32(width), i32(height), f32(step)]
    return Case(
        (blocks(width, 16), blocks(height, 16)), (16, 16), args, {3: Expected(image, 0.501)}
    )


def philox_normal(scale: int) -> Case:
    n, seed, word = 2_000_000 * scale or 1003, 1234, 2**32 - 1
    a: NDArray[Any] = np.arange(n, dtype=np.uint64)
    b = c = d = np.zeros_like(a)
    for k in range(10):
        first, second = a * 0xD2511F53, c * 0xCD9E8D57
        a, b = second >> 32 ^ b ^ (seed + k * 0x9E3779B9) & word, second & word
        c, d = first >> 32 ^ d ^ k * 0xBB67AE85 & word, first & word
    units = ((np.stack([a, b, c, d], axis=1) >> 9) + 0.5) / 2**23
    normal = np.sqrt(-2 * np.log(units[:, ::2])) * np.exp(2j * np.pi * units[:, 1::2])
    args = [poison(n, 4), i32(n), u32(seed)]
    return Case((blocks(n, 256),), (256,), args, {0: Expected(normal.view(float), 1e-5)})


def nearest_neighbours(scale: int) -> Case:
    n, count = (16_000 * scale, 1024) if scale else (203, 45)
    queries, sites = uniform(1, n, 4), uniform(2, count, 4)  # the kernel does not read the ids
    squared = sum((queries[:, axis, None] - sites[:, axis]) ** 2 for axis in range(3))
    nearest = Expected(np.sort(squared)[:, :8], rtol=1e-5)
    args = [queries, sites, poison(n, 8), i32(n), i32(count)]
    return Case((blocks(n, 96),), (96,), args, {2: nearest})


def rms_norm(scale: int) -> Case:
    rows, cols = (6000 * scale, 1024) if scale else (7, 301)
    (x, residual), weight = uniform(1, 2, rows, cols), uniform(2, cols)
    y = (
        (x + residual)
        / np.sqrt(np.mean((x + residual) ** 2, axis=1, keepdims=True) + 1e-6)
        * weight
    )
    args = [x, residual, weight, poison(rows, cols), i32(rows), i32(cols)]
    return Case((blocks(rows, 4), 1), (32, 4), args, {3: Expected(y, 1e-5)})


def conv_layer(scale: int) -> Case:
    inputs, outputs, height, width = (32, 64 * scale, 56, 56) if scale else (3, 4, 9, 13)
    image, filters = uniform(1, height, width, inputs), uniform(2, outputs, inputs, 9)
    seen, bias = np.stack(windows(np.pad(image, ((1,), (1,), (0,))), 3), -1), uniform(3, outputs)
    out = np.maximum(np.tensordot(filters, seen, ((1, 2), (2, 3))) + bias[:, None, None], 0)
    arrays = [image.transpose(2, 0, 1).copy(), filters, bias, poison(outputs, height, width)]
    args = [*arrays, i32(inputs), i32(outputs), i32(height), i32(width)]
    return Case((blocks(out.size, 256),), (256,), args, {3: Expected(out, 1e-4)})


def lattice_boltzmann(scale: int) -> Case:
    nx, ny, omega = (1000, 1000 * scale, 1.7) if scale else (45, 19, 1.7)
    east = np.array([0, 1, 0, -1, 0, 1, -1, -1, 1], f32)[:, None, None]
    north = np.array([0, 0, 1, 0, -1, 1, 1, -1, -1], f32)[:, None, None]
    weight = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1], f32)[:, None, None] / 36
    before = weight * uniform(1, 9, ny, nx, low=0.9, high=1.1)
    y, x = np.indices((ny, nx))
    solid = (np.hypot(x - nx / 4, y - ny / 2) < nx / 8).astype(u8)

    f = np.stack(
        [np.roll(before[d], (int(north.flat[d]), int(east.flat[d])), (0, 1)) for d in range(9)]
    )
    density = f.sum(axis=0)
    ux, uy = (east * f).sum(axis=0) / density, (north * f).sum(axis=0) / density
    along = 3 * (east * ux + north * uy)
    settled = weight * density * (1 + along + 0.5 * along**2 - 1.5 * (ux**2 + uy**2))
    after = np.where(solid, f[[0, 3, 4, 1, 2, 7, 8, 5, 6]], f + omega * (settled - f))

    args = [before, solid, poison(9, ny, nx), i32(nx), i32(ny), f32(omega)]
    return Case((blocks(nx, 64), blocks(ny, 2)), (64, 2), args, {2: Expected(after, 1e-6)})


def ray_spheres(scale: int) -> Case:
    width, height, count = (1280, 720 * scale, 48) if scale else (45, 37, 48)
    spheres = (uniform(1, count, 5) * [3, 2, 2, 0.2, 0.25] + [0, 0, 7, 0.4, 0.75]).astype(f32)

    y, x = np.indices((height, width))
    rays = np.stack([x - width / 2, y - height / 2, np.full_like(x, width)], axis=-1)
    rays = rays / np.linalg.norm(rays, axis=-1, keepdims=True)
    nearest, image = np.full(x.shape, np.inf), np.zeros(x.shape)
    for *centre, radius, albedo in spheres.astype(float):
        along = rays @ centre
        depth = radius**2 - np.dot(centre, centre) + along**2
        t = along - np.sqrt(abs(depth))
        hit = (depth >= 0) & (t < nearest)
        facing = (centre - t[hit, None] * rays[hit])[:, 1:].sum(axis=1) / radius
        nearest[hit], image[hit] = t[hit], albedo * (0.1 + 0.6 * np.maximum(facing, 0))

    args = [spheres, i32(count), poison(height, width), i32(width), i32(height)]
    expected = {2: Expected(image, 2e-3, misses=2e-3)}  # rays that graze a sphere
    return Case((blocks(width, 8), blocks(height, 8)), (8, 8), args, expected)


def group_by(scale: int) -> Case:
    n, count = (1_000_000 * scale, 5000) if scale else (1003, 50)
    groups = (uniform(1, n, low=0) ** 3 * count).astype(np.uint16)  # a few groups are popular
    values, largest = integers(2, n, below=10**9, dtype=u32), np.zeros(count, u32)
    np.maximum.at(largest, groups, values)
    args = [groups, values, np.zeros(count, u32), np.zeros(count, u32), i32(n)]
    expected = {2: Expected(np.bincount(groups, minlength=count)), 3: Expected(largest)}
    return Case((120 if scale else 2,), (256,), args, expected)


def walsh_transform(scale: int) -> Case:
    count = 4096 * scale or 3
    signals, k = uniform(1, count, 1024), np.arange(1024)
    spectra = Expected(signals @ (-1.0) ** np.bitwise_count(k[:, None] & k), 1e-4)
    return Case((count,), (256,), [signals, poison(count, 1024)], {1: spectra})


def covariance(scale: int) -> Case:
    samples, features = (600 * scale, 500) if scale else (19, 46)
    x = uniform(1, samples, features).astype(float)
    args = [x, poison(features, features, dtype=float), i32(samples), i32(features)]
    grid = (blocks(features, 24), blocks(features, 24))
    return Case(grid, (12, 12), args, {1: Expected(x.T @ x / samples, 1e-12)})
