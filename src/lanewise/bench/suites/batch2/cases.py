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


def bfs_step(scale: int) -> Case:
    nodes, level = 1_000_000 * scale or 1003, 2
    first_edge, targets, owner = sparse_rows(nodes, longest=12)
    levels = np.maximum(integers(1, nodes, below=6) - 3, -1)
    reached = np.zeros(nodes, u8)
    reached[targets[(levels[owner] == level) & (levels[targets] < 0)]] = 1
    args = [first_edge, targets, levels, np.zeros(nodes, u8), i32(nodes), i32(level)]
    return Case((blocks(nodes, 512),), (512,), args, {3: Expected(reached)})


def spmv_warp(scale: int) -> Case:
    rows = 50_000 * scale or 101
    start, columns, owner = sparse_rows(rows, longest=160)
    values, x = uniform(1, columns.size).astype(float), uniform(2, rows).astype(float)
    y = Expected(np.bincount(owner, values * x[columns], rows), 1e-12)
    args = [start, columns, values, x, poison(rows, dtype=float), i32(rows)]
    return Case((blocks(rows, 4),), (128,), args, {4: y})


def median_filter(scale: int) -> Case:
    width, height = (1920, 1080 * scale) if scale else (45, 37)
    image = integers(1, height, width, below=255, dtype=u8)
    median = np.sort(np.stack(windows(np.pad(image, 1, mode="edge"), 3), axis=-1))[..., 4]
    args = [image, poison(height, width, dtype=u8), i32(width), i32(height)]
    return Case((blocks(width, 32), blocks(height, 8)), (32, 8), args, {1: Expected(median)})


def rgb_to_grey(scale: int) -> Case:
    width, height = (3840, 2160 * scale) if scale else (45, 37)
    rgb = integers(1, height, width, 3, below=256, dtype=u8)
    grey = Expected(rgb @ np.array([0.299, 0.587, 0.114], f32), 0.501)
    args = [rgb, poison(height, width, dtype=u8), i32(width), i32(height)]
    return Case((blocks(width, 20), blocks(height, 20)), (20, 20), args, {1: grey})


def hash_lookup(scale: int) -> Case:
    size, n = (2**18, 2_000_000 * scale) if scale else (256, 1003)
    waiting, table = np.arange(1, size // 2 + 1, dtype=u32), np.zeros((size, 2), u32)
    slot = (waiting ^ waiting >> 16) * u32(0x85EBCA6B)
    slot = (slot ^ slot >> 13) * u32(0xC2B2AE35)
    slot = (slot ^ slot >> 16) % size
    while waiting.size:
        free = table[slot, 0] == 0
        table[slot[free], 0] = waiting[free]
        lost = table[slot, 0] != waiting
        waiting, slot = waiting[lost], (slot[lost] + 1) % size
    table[:, 1] = 3 * table[:, 0]

    keys = 1 + integers(1, n, below=size * 5 // 8, dtype=u32)
    values = Expected(np.where(keys <= size // 2, 3 * keys, 0))
    args = [table, u32(size), keys, poison(n, dtype=u32), i32(n)]
    return Case((blocks(n, 256),), (256,), args, {3: values})


def attention(scale: int) -> Case:
    heads, length = (12 * scale, 512) if scale else (2, 75)
    q, k, v = uniform(1, 3, heads, length, 32, low=-2, high=2)
    weights = np.exp(q.astype(float) @ k.mT / np.sqrt(32))
    out = Expected(weights @ v / weights.sum(axis=-1, keepdims=True), 1e-5)
    args = [q, k, v, poison(heads, length, 32), i32(length)]
    return Case((blocks(length, 64), heads), (64, 1), args, {3: out})


def fft_shared(scale: int) -> Case:
    count = 8192 * scale or 3
    signals = uniform(1, count, 256, 2)
    twiddles = np.exp(-2j * np.pi * np.arange(128) / 256).view(float).astype(f32)
    spectra = Expected(np.fft.fft(signals.view(np.complex64)[..., 0]).view(f32), 5e-5)
    return Case((count,), (128,), [signals, twiddles, poison(count, 256, 2)], {2: spectra})


def deposit_charge(scale: int) -> Case:
    n, side = (500_000 * scale, 512) if scale else (1003, 16)
    positions = uniform(1, n, 2, low=0, high=side - 1.01)
    (fx, fy), (x, y) = np.modf(positions.T)
    density = np.zeros(side * side)
    for dy, dx in np.ndindex(2, 2):
        cell = ((y + dy) * side + x + dx).astype(int)
        density += np.bincount(cell, abs(1 - dx - fx) * abs(1 - dy - fy), density.size)
    args = [positions, np.zeros((side, side), f32), i32(n), i32(side)]
    return Case((blocks(n, 256),), (256,), args, {1: Expected(density, 1e-5, 1e-5)})


def dot_product(scale: int) -> Case:
    n, groups = (6_000_000 * scale, 256) if scale else (1003, 2)
    a, b = uniform(1, 2, n).astype(float)
    partial = Expected(np.bincount(np.arange(n) // 256 % groups, a * b), 1e-9)
    return Case((groups,), (256,), [a, b, poison(groups, dtype=float), i32(n)], {2: partial})


def binary_search(scale: int) -> Case:
    count, n = (100_000, 500_000 * scale) if scale else (77, 1003)
    values, queries = np.sort(uniform(1, count)), uniform(2, n)
    args = [values, i32(count), queries, poison(n, dtype=i32), i32(n)]
    return Case((blocks(n, 256),), (256,), args, {3: Expected(np.searchsorted(values, queries))})


def game_of_life(scale: int) -> Case:
    width, height = (2000, 1500 * scale) if scale else (45, 37)
    cells = integers(1, height, width, below=2, dtype=u8)
    alive = sum(windows(np.pad(cells, 1, mode="wrap"), 3)) - cells
    after = Expected((alive == 3) | (alive == 2) & cells)
    args = [cells, poison(height, width, dtype=u8), i32(width), i32(height)]
    return Case((blocks(cells.size, 256),), (256,), args, {1: after})


def matrix_vector(scale: int) -> Case:
    rows, cols = (5000 * scale, 2000) if scale else (203, 45)
    a, x = uniform(1, rows, cols), uniform(2, cols)
    args = [a, x, poison(rows), i32(rows), i32(cols)]
    return Case((blocks(rows, 100),), (100,), args, {2: Expected(a @ x.astype(float), 1e-6 * cols)})


def lennard_jones(scale: int) -> Case:
    side, layers, cutoff = (40, 40 * scale, 2.3) if scale else (6, 7, 2.3)
    sites = np.indices((layers, side, side)).reshape(3, -1).T
    n = len(sites)
    atoms = np.zeros((n, 4), f32)
    atoms[:, :3] = 1.1 * sites + uniform(1, n, 3, low=-0.1, high=0.1)
    steps = np.indices((5, 5, 5)).reshape(3, -1).T - 2
    steps = steps[np.isin((steps**2).sum(axis=1), range(1, 7))]
    listed = (np.arange(n) + (steps @ [side * side, side, 1])[:, None]) % n
    neighbours = np.random.default_rng(2).permuted(listed, axis=0).astype(i32)

    forces = np.zeros((n, 4))
    for others in neighbours:
        delta = (atoms - atoms[others]).astype(float)
        inv2 = 1 / (delta**2).sum(axis=1, keepdims=True)
        forces += delta * 24 * inv2**4 * (2 * inv2**3 - 1) * (inv2 > cutoff**-2)
    args = [atoms, neighbours, poison(n, 4), i32(n), i32(len(steps)), f32(cutoff)]
    return Case((blocks(n, 192),), (192,), args, {2: Expected(forces, 1e-3, misses=1e-4)})
