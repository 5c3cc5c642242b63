"""Whatever is written in a kernel, the front end gives C or a CompileError, and never crashes."""

import linecache
import os
import random

import numpy as np
import pytest

import lanewise as lw
from lanewise.language.builtins import TABLE

ROUNDS = int(os.environ.get("LANEWISE_FUZZ_ROUNDS", "2"))
CALLABLES = sorted(b.name for b in TABLE.values() if b.section.title and b.is_call)
MEMBERS = sorted(
    {
        name.split(".")[1]
        for name in TABLE
        if isinstance(name, str) and name.startswith(("array.", "x."))
    }
)
ATOMS = """
    a a m m r r[0] i i u x x h z t t flag 0 1 -1 2 0.5 1j 2**70 1e400 None ... 'p' True ()
    lw.float32    np.int8 a[i] m[i] r.p range(i) helper np lw.threadIdx f"{x}"
""".split()
OPERATORS = "+ - * / // % ** << >> & | ^ < == != in is and or".split()
ARGUMENTS = (
    *(np.zeros(4, "f4"), np.zeros((3, 5), "i4"), np.zeros(2, [("b", "u1"), ("p", "f8", 2)])),
    *(1, np.uint64(1), 1.5, np.float16(1), np.complex64(1), (1, 2.5), True),
)


def expression(rng, depth):
    if not depth:
        return rng.choice(ATOMS)
    p, q, s = (expression(rng, rng.randrange(depth)) for _ in range(3))
    some = ", ".join([p, q, s][: rng.randrange(4)])
    name = rng.choice(CALLABLES)
    call = (
        f"({s}).{name.split('.')[1]}({some})"
        if name.startswith(("array.", "x."))
        else f"{name}({some})"
    )
    others = (
        f"({p})[{q}]",
        f"({p})[{q}:{s}]",
        f"({p})[::{q}]",
        f"({p}).{rng.choice(MEMBERS)}",
        f"({p}, *({q}))",
    )
    more = f"({p} if {q} else {s})", f"[{p} for i in ({q})]", f"(lambda x: {p})({q})", f"(~({p}))"
    return rng.choice(
        [call] * 9 + [f"(({p}) {rng.choice(OPERATORS)} ({q}))"] * 5 + [*others, *more]
    )


def statement(rng):
    p, q = expression(rng, 2), expression(rng, rng.randrange(2))
    return rng.choice(
        [
            *[f"a[0] = {p}", f"print({p})", f"y = {p}\n    m[0] = y"] * 2,
            *(f"({q})[{expression(rng, 0)}] = {p}", f"x, i = {p}", f"x += {p}", f"assert {p}, {q}"),
            f"for y in ({p}):\n        x = {q}\n    a[0] = x",
            f"while {p}:\n        i = {q}\n    a[0] = i",
        ]
    )


def sources(seed):
    """The statement, and its C in both dialects; or nothing if it is refused."""
    line = statement(random.Random(seed))
    text = f"def helper(v):\n    return v\ndef run(a, m, r, i, u, x, h, z, t, flag):\n    {line}\n"
    file = f"<nonsense {seed}>"
    linecache.cache[file] = (0, None, text.splitlines(keepends=True), file)
    scope = {"lw": lw, "np": np, "math": __import__("math"), "cmath": __import__("cmath")}
    try:
        exec(compile(text, file, "exec"), scope)
        kernel = lw.jit(scope["run"])
        return [kernel.inspect_source(*ARGUMENTS, language=name) for name in ("cuda", "opencl")]
    except (lw.CompileError, SyntaxError):
        return []
    except Exception as error:
        error.add_note(line)
        raise
    finally:
        del linecache.cache[file]


@pytest.mark.filterwarnings("ignore::SyntaxWarning")
def test_nonsense_is_compiled_or_refused(cpu):
    accepted = sum(bool(sources(seed)) for seed in range(200 * ROUNDS))
    assert 0.03 < accepted / (200 * ROUNDS) < 0.9
