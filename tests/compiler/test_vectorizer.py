"""File tests: each kernel's comment says how it must be compiled. Nothing here is timed."""

import functools
import re
from pathlib import Path

import pytest

from lanewise.toolchain.frontend import compile_to_ir
from lanewise.vectorizer.abi import Request
from lanewise.vectorizer.pipeline import compile_kernel
from lanewise.vectorizer.target import Target

AVX512 = Target("x86_64-unknown-linux-gnu", "x86-64-v4", "", 512)
OTHERS = [
    Target("x86_64-unknown-linux-gnu", "x86-64-v3", "", 256),
    Target("aarch64-unknown-linux-gnu", "generic", "+neon", 128),
]
CASES = [
    pytest.param(path, name, block, facts, id=name)
    for path in sorted(Path(__file__).parent.glob("*.cu"))
    for block, facts, name in re.findall(r"// block (.*): (.*)\nKERNEL (\w+)", path.read_text())
]


@functools.cache
def ir_of(path):
    return compile_to_ir(path.read_bytes(), str(path)).ir


def compiled(path, name, block, target):
    request = Request(name, (*map(int, block.split()), 1, 1)[:3], target)
    return compile_kernel(ir_of(path), request, trace=lambda stage, text: None)[1]


@pytest.mark.parametrize(("path", "name", "block", "facts"), CASES)
def test_compiles_as_its_comment_says(path, name, block, facts):
    about = compiled(path, name, block, AVX512)
    known = {"axis": about.layout.axis, "row": about.layout.length, "fibers": bool(about.fibers)}
    expected = {what: int(n) for what, n in (fact.rsplit(" ", 1) for fact in facts.split(", "))}
    found = {
        what: known.get(what, sum(n for kind, n in about.counts.items() if kind.startswith(what)))
        for what in expected
    }
    assert found == expected, about.counts


@pytest.mark.parametrize("target", OTHERS, ids=["avx2", "arm"])
def test_other_processors_get_vector_code_too(target):
    for case in CASES[:18:3]:
        about = compiled(*case.values[:3], target)
        assert about.layout.lanes > 1 and not about.fibers
