"""The race detector agrees with happens-before by its definition, on random scripts of accesses."""

import itertools
import random
from typing import NamedTuple

import numpy as np
import pytest

import lanewise as lw

BARRIER, WARP_SYNC, READ, WRITE, ATOMIC = range(5)
THREADS = [0, 1, 2, 17, 32, 33, 64, 65, 96]  # in two blocks of 64
PLAYER = """
struct Step { int action, thread, offset, size; };

template <class T> __device__ void act(T *cell, int action, int value) {
    if (action == 2) { T unused = *cell; }
    else *cell = value * 0x0101010101010101;
}

__global__ void play(const Step *steps, int count, char *global) {
    __shared__ __align__(8) char shared[8];
    char *memory = IN_SHARED ? shared : global;
    if (threadIdx.x == 0) *(long long *)shared = 0;
    __syncthreads();
    for (int i = 0; i < count; i++) {
        Step s = steps[i];
        unsigned group = (1ull << s.size) - 1 << (threadIdx.x % 32 & -s.size);
        if (s.action == 0) __syncthreads();
        else if (s.action == 1) __syncwarp(group);
        else if (s.thread != blockIdx.x * 64 + threadIdx.x) continue;
        else if (s.action == 4) atomicOr((int *)(memory + s.offset), 0);
        else if (s.size == 1) act(memory + s.offset, s.action, i + 1);
        else if (s.size == 2) act((short *)(memory + s.offset), s.action, i + 1);
        else if (s.size == 4) act((int *)(memory + s.offset), s.action, i + 1);
        else act((long long *)(memory + s.offset), s.action, i + 1);
    }
}
"""


class Step(NamedTuple):
    action: int
    thread: int = 0
    offset: int = 0
    size: int = 0  # of an access, or of the groups of lanes that sync


def random_step(rng, threads, sizes):
    action = rng.choices(range(5), [2, 2, 6, 2, 1])[0]
    if action < READ:
        return Step(action, size=rng.choice([2, 16, 32]))
    size = 4 if action == ATOMIC else rng.choice(sizes)
    return Step(action, rng.choice(threads), rng.randrange(0, max(*sizes, 4), size), size)


def count_races(steps, in_shared):
    races = 0
    for (i, a), (j, b) in itertools.combinations(enumerate(steps), 2):
        if min(a.action, b.action) < READ or a.action == b.action != WRITE:
            continue
        if a.offset + a.size <= b.offset or b.offset + b.size <= a.offset:
            continue
        same_block = a.thread // 64 == b.thread // 64
        reach = max(
            [1, *(64 if s.action == BARRIER else s.size for s in steps[i:j] if s.action < READ)]
        )
        races += a.thread // reach != b.thread // reach and (same_block or not in_shared)
    return races


def scripts(rng, in_shared):
    """Those with one race or none, since many races are easy to notice."""
    while True:
        threads, sizes = rng.sample(THREADS, rng.randint(2, 5)), rng.choice([[4], [1, 2, 4, 8]])
        steps = [random_step(rng, threads, sizes) for _ in range(rng.randint(3, 12))]
        readers = {step.thread for step in steps if step.action == READ}
        if len(readers) > 2 and any(step.action == ATOMIC for step in steps):
            continue  # a byte's two records can run out
        if (races := count_races(steps, in_shared)) == 1 or (not races and rng.random() < 0.3):
            yield steps, races


@pytest.mark.parametrize("in_shared", [True, False])
def test_a_race_is_reported_exactly_if_there_is_one(in_shared):
    play = lw.Module(PLAYER, options=[f"-DIN_SHARED={int(in_shared)}"])["play"][2, 64]
    wrong = []
    with lw.check(raises=False) as check:
        for steps, races in itertools.islice(scripts(random.Random(7), in_shared), 2000):
            play(np.array(steps, np.int32), len(steps), np.zeros(8, np.int8))
            if bool(check.take_errors()) != bool(races):
                wrong.append((len(steps), races, [tuple(step) for step in steps]))
    assert not wrong, "\n".join(map(str, sorted(wrong)[:9]))
