"""The cpu device's pipeline, with the checker's or the profiler's calls added after lowering."""

from __future__ import annotations

import re
from typing import Any

from lanewise.checker.instrument import Instrumenter
from lanewise.checker.measure import CONSTANT_SPACE, add_counters
from lanewise.checker.origins import (
    Probes,
    hide_library_lines,
    mark_origins,
    source_name,
    variable_of,
)
from lanewise.checker.prepare import prepare
from lanewise.checker.roles import allocations
from lanewise.ir import types
from lanewise.ir.model import Function, Module
from lanewise.ir.parser import parse
from lanewise.vectorizer import abi, layout, variables, waits
from lanewise.vectorizer.emit.lanes import Unit
from lanewise.vectorizer.pipeline import Compilation
from lanewise.vectorizer.specialize import specialize


class _Instrumented(Compilation):
    def __init__(self, request: abi.Request) -> None:
        super().__init__(request, None)
        self.probes = Probes()
        self.notes: dict[str, Any] = {}

    def run(self, ir: str) -> tuple[bytes, abi.Description]:
        self.notes["opencl"] = "-nvcl" in ir.partition("target triple")[2][:64]
        code, description = super().run(ir)
        return code, description._replace(notes=self.notes | {"sites": list(self.probes.sites)})

    def parse(self, ir: str, *, optimize: bool) -> Module:
        request = self.request
        text = specialize(ir, request.kernel, request.block, request.huge, optimize=optimize)
        module = parse(hide_library_lines(text))
        self.notes["parameters"] = [p.name for p in module.functions[request.kernel].parameters]
        return module

    def assemble(self, unit: Unit, code: list[str]) -> bytes:
        return super().assemble(unit, [*code, *sorted(self.probes.declarations)])


class Checked(_Instrumented):
    """Each thread is a fiber, so that the checker sees threads one at a time."""

    def read(self, ir: str) -> Module:
        # With every call inlined, taints need not cross calls, and a barrier has one caller.
        ir = re.sub(r"^attributes #\d+ = \{", r"\g<0> alwaysinline", ir, flags=re.MULTILINE)
        module = self.parse(ir, optimize=False)
        prepare(module, may_return_early=not self.notes["opencl"])
        self.functions = super().lower(module)
        offsets, dynamic = variables.shared_offsets(module)
        self.notes["constants"] = [
            n for n, v in module.globals.items() if v.space == CONSTANT_SPACE
        ]
        instructions = (i for f in module.functions.values() for i in f.instructions())
        self.notes["locals"] = [variable_of(i) for i in instructions if i.op == "alloca"]
        self.notes["shared"] = [
            (source_name(name), offsets.get(name, dynamic), types.size(variable.type))
            for name, variable in module.globals.items()
            if variable.space == variables.SHARED_SPACE
        ]
        self.notes["stored"] = _stored_arguments(self.functions)
        return module

    def lower(self, module: Module) -> list[Function]:
        return self.functions

    def in_lock_step(self, functions: list[Function], prints: bool) -> tuple[Unit, list[str]]:
        raise waits.NeedsFibers("it is being checked")

    def as_fibers(self, functions: list[Function]) -> tuple[Unit, list[str]]:
        unit = Unit(self.request.target, layout.single(self.request.block), False, fibers=True)
        passes = [Instrumenter(self.probes, f, is_kernel=f is functions[0]) for f in functions]
        for each in passes:
            each.run()
        self.notes["hands_off"] = any(each.hands_off for each in passes)
        return unit, [self.scalar(unit, f, is_kernel=f is functions[0]) for f in functions]


class Profiled(_Instrumented):
    """Asking which lanes are active makes each vector a warp, which then diverges as on a GPU."""

    def read(self, ir: str) -> Module:
        module = self.parse(ir, optimize=True)
        mark_origins(module)
        return module

    def lower(self, module: Module) -> list[Function]:
        functions = super().lower(module)
        for function in functions:
            add_counters(self.probes, module, function, self.request.block)
        return functions


def _stored_arguments(functions: list[Function]) -> list[int] | None:
    """Where the pointers that are stored through lie among the arguments, if that can be told."""
    stores = (i for f in functions for i in f.instructions() if i.op in ("store", "atomic"))
    origins = {origin for store in stores for origin in allocations(store.operands[0])}
    if any(origin.op not in ("argument", "shared", "local", "variable") for origin in origins):
        return None
    return sorted(origin.numbers[0] - 8 for origin in origins if origin.op == "argument")
