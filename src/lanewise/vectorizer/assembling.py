"""Has LLVM optimize the emitted text and turn it into an object file."""

from __future__ import annotations

from collections.abc import Callable

from lanewise.vectorizer import llvm
from lanewise.vectorizer.abi import RUNTIME
from lanewise.vectorizer.emit.lanes import Unit
from lanewise.vectorizer.emit.writer import METADATA

_ENORMOUS = 1_200_000  # characters; past this, optimizing takes far more than linear time


def assemble(
    unit: Unit, code: list[str], trace: Callable[[str, str], None] | None, *, hot: bool
) -> bytes:
    bits = unit.target.vector_bits
    widths = f'"prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}"'
    attributes = f'attributes #0 = {{ nounwind "no-builtins" {widths} }}'
    parts = [*code, *unit.helpers.values(), *unit.declarations.values()]
    text = "\n".join([*parts, RUNTIME, attributes, METADATA])
    if trace:
        trace("vectorized", text)
    quick = len(text) > _ENORMOUS * (4 if hot else 1)
    unit.hurried = quick and len(text) <= 4 * _ENORMOUS
    unit.stack_bytes += quick * len(text)  # unoptimized code gives most values a place on the stack
    target = unit.target.triple, unit.target.cpu, unit.target.features
    binary, stages = llvm.call(
        "assemble", text, target, 0 if quick else 2, unit.layout.lanes == 1, bool(trace)
    )
    if trace:
        for stage in stages.items():
            trace(*stage)
    return bytes(binary)
