"""Has LLVM optimize the emitted text and turn it into an object file."""

from __future__ import annotations

from collections.abc import Callable

import llvmlite.binding as llvm

from lanewise.vectorizer.abi import RUNTIME
from lanewise.vectorizer.emit.lanes import Unit
from lanewise.vectorizer.emit.writer import METADATA
from lanewise.vectorizer.target import passes, run_once

_ENORMOUS = 1_200_000  # characters; past this, optimizing takes far more than linear time


def assemble(unit: Unit, code: list[str], trace: Callable[[str, str], None] | None) -> bytes:
    bits = unit.target.vector_bits
    widths = f'"prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}"'
    attributes = f'attributes #0 = {{ nounwind "no-builtins" {widths} }}'
    parts = [*code, *unit.helpers.values(), *unit.declarations.values()]
    text = "\n".join([*parts, RUNTIME, attributes, METADATA])
    if trace:
        trace("vectorized", text)
    quick = len(text) > _ENORMOUS
    unit.stack_bytes += quick * len(text)  # unoptimized code gives most values a place on the stack
    with (
        unit.target.machine(0 if quick else 2) as machine,
        llvm.create_context() as context,
        llvm.parse_assembly(text, context) as module,
        passes(machine) as builder,
    ):
        module.triple, module.data_layout = machine.triple, str(machine.target_data)
        module.verify()  # LLVM would abort the process on IR that we got wrong
        if not quick:
            run_once(builder.getModulePassManager(), module, builder)
        if trace:
            trace("final", str(module))
            trace("assembly", str(machine.emit_assembly(module.clone())))
        return bytes(machine.emit_object(module))
