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


def spmv_csr(scale: int) -> Case:
    rows = 400_000 * scale or 1003
    start, columns, owner = sparse_rows(rows, longest=24)
    values, x = uniform(1, columns.size), uniform(2, rows)
    y = Expected(np.bincount(owner, values * x[columns], rows), 1e-5)
    args = [start, columns, values, x, poison(rows), i32(rows)]
    return Case((blocks(rows, 128),), (128,), args, {4: y})


def bitonic_sort(scale: int) -> Case:
    n = 1_000_000 * scale or 1003
    keys = integers(1, n, below=2**32, dtype=u32)
    ordered = np.concatenate([np.sort(keys[i : i + 256]) for i in range(0, n, 256)])
    args = [keys, poison(n, dtype=u32), i32(n)]
    return Case((blocks(n, 256),), (256,), args, {1: Expected(ordered)})


def blelloch_scan(scale: int) -> Case:
    n = 4_000_000 * scale or 1003
    values = integers(1, n, below=1000, dtype=u32)
    before = np.cumsum(values) - values
    sums = Expected(before - np.repeat(before[::512], 512)[:n])
    return Case((blocks(n, 512),), (256,), [values, poison(n, dtype=u32), i32(n)], {1: sums})


def heat_3d(scale: int) -> Case:
    nx, ny, nz = (200, 200, 160 * scale) if scale else (21, 13, 7)
    now, alpha = uniform(1, nz, ny, nx).astype(float), np.float64(0.1)
    around = sum(np.roll(now, step, axis) for step in (-1, 1) for axis in range(3))
    after, inner = poison(nz, ny, nx, dtype=float), np.s_[1:-1, 1:-1, 1:-1]
    after[inner] = (now + alpha * (around - 6 * now))[inner]
    args = [now, poison(nz, ny, nx, dtype=float), i32(nx), i32(ny), i32(nz), alpha]
    grid = (blocks(nx, 8), blocks(ny, 8), blocks(nz, 4))
    return Case(grid, (8, 8, 4), args, {1: Expected(after, 1e-12)})


def convolve_tiled(scale: int) -> Case:
    width, height = (2500, 2000 * scale) if scale else (45, 37)
    image, weights = uniform(1, height, width), uniform(2, 25)
    out = np.tensordot(weights, windows(np.pad(image, 2), 5), 1)
    args = [image, weights, poison(height, width), i32(width), i32(height)]
    return Case((blocks(width, 16), blocks(height, 16)), (16, 16), args, {2: Expected(out, 1e-5)})


def sobel(scale: int) -> Case:
    width, height = (3840, 2160 * scale) if scale else (45, 37)
    image = integers(1, height, width, below=80, dtype=u8)
    nw, n, ne, w, _, e, sw, s, se = windows(image.astype(np.int16), 3)
    strength = abs(ne + 2 * e + se - nw - 2 * w - sw) + abs(sw + 2 * s + se - nw - 2 * n - ne)
    edges = Expected(np.pad(np.minimum(strength, 255), 1))
    args = [image, poison(height, width, dtype=u8), i32(width), i32(height)]
    return Case((blocks(width, 16), blocks(height, 16)), (16, 16), args, {1: edges})


def kmeans_assign(scale: int) -> Case:
    n, k = 1_000_000 * scale or 1003, 64
    points, centres = uniform(1, n, 3), uniform(2, k, 3)
    labels = np.argmin((centres**2).sum(axis=1) - 2 * points @ centres.T, axis=1)
    args = [points, centres, poison(n, dtype=i32), i32(n), i32(k)]
    return Case((blocks(n, 256),), (256,), args, {2: Expected(labels, misses=1e-5)})


def layer_norm(scale: int) -> Case:
    rows, cols = (8192 * scale, 768) if scale else (5, 301)
    x, gamma, beta = uniform(1, rows, cols, high=3), uniform(2, cols), uniform(3, cols)
    y = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-5) * gamma + beta
    args = [x, gamma, beta, poison(rows, cols), i32(cols)]
    return Case((rows,), (256,), args, {3: Expected(y, 2e-5)})


def register_matmul(scale: int) -> Case:
    m, n, k = (768 * scale, 768, 768) if scale else (70, 85, 37)
    a, b = uniform(1, m, k), uniform(2, k, n)
    args = [a, b, poison(m, n), i32(m), i32(n), i32(k)]
    product = Expected(a.astype(float) @ b, 1e-6 * k)
    return Case((blocks(n, 64), blocks(m, 64)), (16, 16), args, {2: product})


def saxpy_strided(scale: int) -> Case:
    n = 10_000_000 * scale or 1003
    a, x, y = f32(0.75), uniform(1, n), uniform(2, n)
    return Case((640 if scale else 2,), (256,), [a, x, y, i32(n)], {2: Expected(a * x + y, 1e-6)})


def monte_carlo(scale: int) -> Case:
    groups, samples = (512 * scale, 256) if scale else (3, 20)
    state = np.arange(1, groups * 128 + 1, dtype=u32) * u32(2654435761)
    point, hits = np.zeros((2, state.size), f32), 0
    for _ in range(samples):
        for axis in range(2):
            state ^= state << 13
            state ^= state >> 17
            state ^= state << 5
            point[axis] = state >> 8
        hits += int(np.count_nonzero((point * point).sum(axis=0) <= 2**48))
    expected = {0: Expected(np.array(hits), rtol=1e-6)}
    return Case((groups,), (128,), [np.zeros(1, u32), i32(samples)], expected)


def particles(scale: int) -> Case:
    n, dt = 2_000_000 * scale or 1003, f32(0.05)
    before = uniform(1, n, 7)
    before[:, 1] = abs(before[:, 1])
    after = before.copy()
    after[:, 4] -= 9.81 * dt
    after[:, :3] += after[:, 3:6] * dt
    after[:, 6] += dt
    after[after[:, 1] < 0] *= np.array([1, -1, 1, 1, -0.9, 1, 1], f32)
    expected = {0: Expected(after, 1e-6, misses=1e-6)}
    return Case((blocks(n, 256),), (256,), [before, i32(n), dt], expected)


def fft_pass(scale: int) -> Case:
    pairs, span = (2**21 * scale, 1024) if scale else (1000, 8)
    data = uniform(1, 2 * pairs, 2)
    a, b = data.view(np.complex64).reshape(2, -1, span)
    turned = b * np.exp(-1j * np.pi * np.arange(span) / span)
    out = Expected(np.stack([a + turned, a - turned], axis=1).view(float), 2e-6)
    args = [data, poison(2 * pairs, 2), i32(pairs), i32(span)]
    return Case((blocks(pairs, 256),), (256,), args, {1: out})
