"""Range analysis, merging and lockstep must never change what a program computes."""

import os

import numpy as np
import pytest
from language import random_python

import lanewise as lw

ROUNDS = int(os.environ.get("LANEWISE_FUZZ_ROUNDS", "2"))
TABLE = np.array([5, -3, 2**31 - 1, 0, -(2**31), 77, 1], np.int32)


def meet():
    lw.activemask()


@pytest.mark.parametrize("turn", range(ROUNDS))
def test_agrees_with_python(device, turn, tmp_path):
    programs = tuple(random_python.load(tmp_path, range(4 * turn, 4 * turn + 4)))

    @lw.jit
    def run(small, signed, wide, table, out):
        i = lw.grid(1)
        for k, program in enumerate(programs):
            out[k, i] = program(i, int(small[i]), int(signed[i]), int(wide[i]) >> 25, table, meet)

    rng, n = np.random.default_rng(turn), 64
    small = rng.integers(0, 256, n, np.uint8)
    signed = rng.choice([*range(-9, 9), 2**31 - 1, -(2**31), 2**30], n).astype(np.int32)
    wide = rng.integers(-(2**63), 2**63, n) >> rng.integers(0, 45, n)
    out = np.zeros((len(programs), n, 4), np.int64)
    run[1, n](small, signed, wide, TABLE, out)

    inputs = list(
        zip(range(n), small.tolist(), signed.tolist(), (wide >> 25).tolist(), strict=True)
    )
    for program, got in zip(programs, out.tolist(), strict=True):
        assert got == [list(program(*given, TABLE, lambda: None)) for given in inputs], program
