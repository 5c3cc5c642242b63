"""Barriers, warps, atomics, random numbers and printing."""

import subprocess
import sys

import numpy as np
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise.random import create_xoroshiro128p_states

ALL = 0xFFFFFFFF


def test_coordinates(device):
    @lw.jit
    def run(out):
        x, y, z = lw.grid(3)
        out[x, y, z] = (
            *lw.threadIdx,
            *lw.blockIdx,
            lw.blockDim.y,
            lw.gridDim.z,
            *lw.gridsize(2),
            lw.laneid,
        )

    run[(2, 1, 3), (5, 3, 3)](out := np.zeros((10, 3, 9, 11), np.int32))
    for x, y, z in np.ndindex(10, 3, 9):
        lane = (x % 5 + 5 * y + 15 * (z % 3)) % 32
        assert out[x, y, z].tolist() == [x % 5, y, z % 3, x // 5, 0, z // 3, 3, 3, 10, 3, lane]


def test_barriers_after_an_early_return(device):
    @lw.jit(device=True)
    def rotate(ring, t, n):
        value = ring[(t + 1) % n]
        lw.syncthreads()
        ring[t] = value
        return lw.syncthreads_count(value < 3)

    @lw.jit
    def run(turns, out):
        ring, t, n = lw.shared.array(64, lw.int32), lw.threadIdx.x, len(out)
        if t >= n:
            return
        ring[t] = t
        lw.syncthreads()
        for _ in range(turns[0]):
            count = rotate(ring, t, n)
        out[t] = ring[t], count, lw.syncthreads_and(t < n), lw.syncthreads_or(t == n)

    run[1, 64](np.array([5]), out := np.zeros((40, 4), np.int32))
    assert out.tolist() == [[(t + 5) % 40, 3, 1, 0] for t in range(40)]


def test_warps(device):
    @lw.jit
    def run(values, out):
        t = lw.threadIdx.x
        x, lane = values[t], lw.laneid
        out[0, t] = lw.shfl_sync(ALL, x, 3) + lw.shfl_xor_sync(ALL, lw.float16(t), 1)
        out[1, t] = lw.shfl_up_sync(ALL, t - 2**40, 2) + lw.shfl_down_sync(ALL, lw.int8(-t), 5)
        out[2, t] = lw.ballot_sync(ALL, t % 3 == 0)
        out[3, t] = (
            lw.all_sync(ALL, t < 40) + 2 * lw.any_sync(ALL, t == 40) + 4 * lw.eq_sync(ALL, t > 70)
        )
        out[4, t] = lw.match_any_sync(ALL, t // 8) & lw.lanemask_lt()
        out[5, t] = sum(lw.match_all_sync(ALL, t // 48))
        if lane < 16 and t >= 32:
            lw.syncwarp(0xFFFF)
            out[6, t] = lw.shfl_xor_sync(0xFFFF, x, 15)

    t = np.arange(64)
    values, lane, first = t + 1 / 3, t % 32, t & 32
    run[1, 64](values, out := np.zeros((7, 64)))
    assert_array_equal(out[0], values[first + 3] + (t ^ 1))
    assert_array_equal(out[1], np.where(lane < 2, t, t - 2) - 2**40 - np.where(lane > 26, t, t + 5))
    assert_array_equal(out[2], [sum(1 << k for k in range(32) if (w + k) % 3 == 0) for w in first])
    assert_array_equal(out[3], np.where(first, 6, 5))
    assert_array_equal(out[4], (2 ** (lane % 8) - 1) << (lane & 24))
    assert_array_equal(out[5], np.where(first, 0, ALL + 1))
    assert_array_equal(out[6], np.where((t >= 32) & (t < 48), values[t ^ 15], 0))


def test_atomics_of_every_type(device):
    atomic = lw.atomic

    @lw.jit
    def run(arrays, tickets):
        i = lw.grid(1)
        for a in arrays:
            cell = lw.shared.array(1, a.dtype)
            cell[0] = 0
            lw.syncthreads()
            atomic.add(cell, 0, 2)
            lw.syncthreads()
            atomic.add(a, (0, 0), i)
            atomic.sub(a[0], 1, 3)
            atomic.max(a[0], 2, i + cell[0])
            atomic.min(a[0], -2, i + 5)
            atomic.exch(a[0], -1, 9)
            if isinstance(a[0, 0], np.integer):
                atomic.or_(a[1], 0, 1 << i % 12)
                atomic.and_(a[1], 1, ~(1 << i % 8))
                atomic.xor(a[1], 2, i * i)
                atomic.inc(a[1], 3, 49)
                atomic.dec(a[1], 4, 49)
            else:
                atomic.nanmax(a[1], 0, i if i % 2 == 0 else np.nan)
                atomic.cas(a[1], 1, 1000, 0.5)
        tickets[atomic.add(tickets, -1, 1)] = 1

    arrays = [np.full((2, 5), 1000, code) for code in ("i4", "u4", "i8", "u8", "f4", "f8")]
    arrays[4][1, 0] = arrays[5][1, 0] = np.nan
    arrays[0][0, 2] = arrays[2][0, 2] = arrays[4][0, 2] = -5
    for a in arrays[1:4:2] + arrays[5:]:
        a[0, 2] = 0
    run[2, 64](tuple(arrays), tickets := np.zeros(129, np.int32))
    assert tickets.tolist() == [1] * 128 + [128]
    mixed = np.bitwise_xor.reduce(np.arange(128) ** 2) ^ 1000
    for a in arrays:
        assert a[0].tolist() == [1000 + 127 * 64, 1000 - 384, 255, 5, 9], a.dtype
        others = [126, 0.5, 1000, 1000, 1000] if a.dtype.kind == "f" else [4095, 768, mixed, 27, 22]
        assert a[1].tolist() == others, a.dtype


def stepped(state):
    s0, s1 = state
    s1 ^= s0
    return ((s0 << 55 | s0 >> 9) ^ s1 ^ s1 << 14) % 2**64, (s1 << 36 | s1 >> 28) % 2**64


def test_states_are_a_published_jump_apart(cpu):
    states = create_xoroshiro128p_states(6, seed=1).copy_to_host().tolist()
    assert states[0] == (0x910A2DEC89025CC1,) * 2  # SplitMix64's first output for the seed 1
    state, jumped = states[4], (0, 0)
    for bit in range(128):
        if 0xD86B048B86AA9922_BEAC0467EBA5FACB >> bit & 1:
            jumped = jumped[0] ^ state[0], jumped[1] ^ state[1]
        state = stepped(state)
    assert states[5] == jumped
    assert (
        create_xoroshiro128p_states(3, 1, subsequence_start=3).copy_to_host().tolist() == states[3:]
    )


def test_random_numbers(device):
    @lw.jit
    def draw(states, out):
        i = lw.grid(1)
        for k in range(out.shape[2]):
            out[0, i, k] = lw.random.xoroshiro128p_uniform_float64(states, i)
            out[1, i, k] = lw.random.xoroshiro128p_uniform_float32(states, i)
            out[2, i, k] = lw.random.xoroshiro128p_normal_float32(states, i)

    states = create_xoroshiro128p_states(128, seed=7)
    first = states.copy_to_host().tolist()
    draw[2, 64](states, out := np.zeros((3, 128, 200)))
    assert out[0, :, 0].tolist() == [(sum(s) % 2**64 >> 11) / 2**53 for s in first]
    assert_array_equal(
        out[1, :, 0], np.float32([(sum(stepped(s)) % 2**64 >> 11) / 2**53 for s in first])
    )
    assert_allclose([out[2].mean(), out[2].std()], [0, 1], atol=0.02)


PRINTING = """
import lanewise as lw, numpy as np, sys

@lw.jit
def show(n, x, big):
    print(n, x, x * 2, n < 0, (n, 1.5), big, '100% "é" ??/', sep="|")
    print(f"{n:4d} {x:.3f} {n * -85:#x}", end="!\\n")

with lw.device(sys.argv[1]):
    show[1, 1](-3, np.float32(2.5), 2**64 - 1)
    lw.synchronize()
"""


def test_print_from_a_command_line_program(device):
    done = subprocess.run([sys.executable, "-c", PRINTING, device.name], capture_output=True)
    assert not done.returncode, done.stderr.decode()
    assert done.stdout.decode().splitlines() == [
        f'-3|2.5|5.0|True|(-3, 1.5)|{2**64 - 1}|100% "é" ??/',
        "  -3 2.500 0xff!",
    ]
