"""Range analysis, merging and lockstep must never change what a program computes."""

import os

import numpy as np
import pytest
from language import random_indices, random_python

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


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_premises_and_guesses_change_no_result(cpu, seed):
    program, text = random_indices.on_sizes(seed)

    @lw.jit
    def run(a, out, n, m):
        program(a, out, n, m, lw.grid(1))

    rng = np.random.default_rng(seed)
    for length, m in ((500, 3), (500, 9), (40, 0), (9, 5), (60, 2**15), (60, 2**26)):
        a, n, blocks = rng.integers(-9, 99, length), int(rng.integers(9)), int(rng.integers(1, 3))
        expected, out = np.zeros((2, 4 * blocks), np.int64)
        try:
            for i in range(len(out)):
                program(a.tolist(), expected, n, m, i)
        except (IndexError, ZeroDivisionError):
            with pytest.raises(lw.KernelFault):
                run[blocks, 4](a, out, n, m)
        else:
            run[blocks, 4](a, out, n, m)
            assert out.tolist() == expected.tolist(), text


@pytest.mark.parametrize("seed", range(3 * ROUNDS))
def test_rows_held_in_variables_change_no_result(cpu, seed):
    program, text = random_indices.on_rows(seed)

    @lw.jit
    def run(a, b):
        program(a, b, 2 * lw.grid(1))

    for second in (1, 0):
        expected = np.random.default_rng(seed).integers(0, 99, (2, 64, 3 + seed % 3), np.int32)
        got = expected.copy()
        for i in range(0, 64, 2):
            program(expected[0], expected[second], i)
        run[1, 32](got[0], got[second])
        assert got.tolist() == expected.tolist(), text
