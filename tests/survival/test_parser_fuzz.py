"""Damaged IR is read or refused with a CompileError: the parser neither crashes nor hangs."""

import os
import random
import re

import pytest

import lanewise as lw
from lanewise.ir.parser import parse
from lanewise.toolchain.frontend import compile_to_ir

ROUNDS = int(os.environ.get("LANEWISE_FUZZ_ROUNDS", "2"))
SOURCE = """
struct Pair { char tag; float2 at[2]; const char *name; };
__device__ Pair pairs[2] = {{1, {}, "a\\n"}};
__global__ void more(Pair p, int *n) { printf("%d", atomicCAS(n, p.tag, pairs[*n].tag)); }
"""
TOKEN = re.compile(r'[%@!]?[\w.]+|"[^"\n]*"|[^ ]')


def damage(lines, rng):
    lines = list(lines)
    for _ in range(rng.randint(1, 3)):
        at = rng.randrange(len(lines))
        line, other = lines[at], TOKEN.findall(rng.choice(lines) + " [ ( <{ -1 0")
        start, end = rng.choice([token.span() for token in TOKEN.finditer(line)] or [(0, 0)])
        before, token, after = line[:start], line[start:end], line[end:]
        options = [before, before + after, before + rng.choice(other) + after, rng.choice(lines)]
        lines[at] = rng.choice([*options, before + f"{token} " * rng.choice([2, 2000]) + after, ""])
    return "\n".join(lines[: rng.choice([len(lines)] * 9 + [at])])


@pytest.mark.timeout(60 * ROUNDS)
def test_damaged_ir_is_read_or_refused():
    lines, refused = compile_to_ir(SOURCE).ir.splitlines(), 0
    parse("\n".join(lines))
    for seed in range(300 * ROUNDS):
        try:
            parse(damage(lines, random.Random(seed)))
        except lw.CompileError:
            refused += 1
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
    assert 0.1 < refused / (300 * ROUNDS) < 0.9
