"""Random numbers for kernels: a xoroshiro128+ generator for each thread.

The generator is Blackman and Vigna's. Its seeding and conversions give the same numbers as
Numba's `cuda.random`.
"""

import math
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.language import api as lw
from lanewise.language.function import DeviceFunction
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.creation import device_array

__kernel_library__ = True

xoroshiro128p_dtype = np.dtype([("s0", np.uint64), ("s1", np.uint64)], align=True)

_MASK = 2**64 - 1
Words = NDArray[np.uint64]  # states, of shape (n, 2)


def _step(s0: Any, s1: Any) -> tuple[Any, Any]:
    """The next state. This runs in kernels, and on the host over NumPy arrays."""
    s1 = s1 ^ s0
    return (s0 << 55 | s0 >> 9) ^ s1 ^ s1 << 14, s1 << 36 | s1 >> 28


@DeviceFunction
def xoroshiro128p_next(states: Any, index: Any) -> Any:
    """64 random bits from `states[index]`, which no other thread may be using."""
    state = states[index]
    s0, s1 = state["s0"], state["s1"]
    state["s0"], state["s1"] = _step(s0, s1)
    return s0 + s1


@DeviceFunction
def xoroshiro128p_uniform_float64(states: Any, index: Any) -> Any:
    """A float64 in [0, 1)."""
    return lw.float64(xoroshiro128p_next(states, index) >> 11) * 2.0**-53


@DeviceFunction
def xoroshiro128p_uniform_float32(states: Any, index: Any) -> Any:
    """A float32 in [0, 1)."""
    rounded = lw.float32(xoroshiro128p_next(states, index) >> 11) * 2.0**-53
    return min(rounded, 1 - 2.0**-24)


def _normal(uniform: Any, states: Any, index: Any) -> Any:
    """Box and Muller's transform."""
    radius, angle = uniform(states, index), uniform(states, index)
    return math.sqrt(-2 * math.log(max(radius, 2.0**-54))) * math.cos(2 * math.pi * angle)


@DeviceFunction
def xoroshiro128p_normal_float32(states: Any, index: Any) -> Any:
    """A float32 from the standard normal distribution."""
    return _normal(xoroshiro128p_uniform_float32, states, index)


@DeviceFunction
def xoroshiro128p_normal_float64(states: Any, index: Any) -> Any:
    """A float64 from the standard normal distribution."""
    return _normal(xoroshiro128p_uniform_float64, states, index)


def _transformed(images: Words, states: Words) -> Words:
    """Applies a linear map over bits, given as the images of the 128 states with one bit set."""
    result = np.zeros_like(states)
    for place, byte in enumerate(states.astype("<u8").view(np.uint8).T):
        table = np.zeros((1, 2), np.uint64)
        for image in images[8 * place : 8 * place + 8]:
            table = np.concatenate([table, table ^ image])
        result ^= table.take(byte, axis=0)
    return result


@cache
def _leap(power: int) -> Words:
    """The map that takes 2**power steps. A step is linear, so each is the square of the last."""
    if power:
        return _transformed(_leap(power - 1), _leap(power - 1))
    bits = np.array([(1 << k & _MASK, 1 << k >> 64) for k in range(128)], np.uint64)
    return np.stack(_step(*bits.T), axis=1)


def init_xoroshiro128p_states(
    states: Array, seed: int, subsequence_start: int = 0, stream: StreamLike = 0
) -> None:
    """Starts each state 2**64 steps after the one before, so that their numbers never overlap."""
    mixed = int(seed) + 0x9E3779B97F4A7C15 & _MASK  # SplitMix64
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed = (mixed ^ mixed >> shift) * factor & _MASK
    words = np.full((1, 2), mixed, np.uint64)
    for power in range(64):
        if int(subsequence_start) >> power & 1:
            words = _transformed(_leap(64 + power), words)
    while (missing := len(states) - len(words)) > 0:
        later = _transformed(_leap(63 + len(words).bit_length()), words[:missing])
        words = np.concatenate([words, later])
    states.copy_to_device(words[: len(states)].view(xoroshiro128p_dtype)[:, 0], stream)


def create_xoroshiro128p_states(
    n: int, seed: int, subsequence_start: int = 0, stream: StreamLike = 0
) -> Array:
    """A device array of `n` generators. Give each thread its own."""
    states = device_array(n, xoroshiro128p_dtype, stream=stream)
    init_xoroshiro128p_states(states, seed, subsequence_start, stream)
    return states
