"""The cpu device's pipeline, with the checker's or the profiler's calls added after lowering."""

from __future__ import annotations

import re
from functools import partial
from typing import Any

from lanewise.checker.instrument import Instrumenter
from lanewise.checker.measure import CONSTANT_SPACE, add_counters
from lanewise.checker.origins import (
    Probes,
    callee,
    hide_library_lines,
    mark_origins,
    source_name,
    variable_of,
)
from lanewise.checker.prepare import mark_last_returns, prepare
from lanewise.checker.roles import allocations
from lanewise.ir import ssa, types
from lanewise.ir.model import Constant, Function, Module, integer
from lanewise.ir.parser import parse
from lanewise.vectorizer import abi, layout, ops, ranges, variables, waits
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.emit.kernel import emit_kernel
from lanewise.vectorizer.emit.lanes import Unit
from lanewise.vectorizer.locals import interleave_locals
from lanewise.vectorizer.pipeline import Compilation
from lanewise.vectorizer.polls import add_polls
from lanewise.vectorizer.regions import split_regions
from lanewise.vectorizer.specialize import reoptimize, specialize
from lanewise.vectorizer.unrolling import ask_to_unroll, short_loops

_LATE_SIZE = "__lw_late_block_size"
_UNROLLINGS = 3  # levels of nested loops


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
        for _ in range(_UNROLLINGS if optimize else 0):  # as nvcc does, to merge accesses
            if latches := short_loops(parse(text).functions[request.kernel], hot=True):
                text = reoptimize(ask_to_unroll(text, request.kernel, latches))
        module = parse(hide_library_lines(text))
        self.notes["parameters"] = [p.name for p in module.functions[request.kernel].parameters]
        return module

    def assemble(self, unit: Unit, code: list[str]) -> bytes:
        return super().assemble(unit, [*code, *sorted(self.probes.declarations)])


class Checked(_Instrumented):
    """The checker sees one thread at a time."""

    def read(self, ir: str) -> Module:
        # With every call inlined, taints need not cross calls, and a barrier has one caller.
        ir = re.sub(r"^attributes #\d+ = \{", r"\g<0> alwaysinline", ir, flags=re.MULTILINE)
        if not self.notes["opencl"]:
            ir = mark_last_returns(ir)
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
        stored = self.notes["stored"] = _stored_arguments(self.functions)
        *places, total = abi.offsets(abi.slots(module.functions[self.request.kernel]))
        self.limits = {
            at + 8: total + at for at in places if stored is not None and at not in stored
        }
        return module

    def lower(self, module: Module) -> list[Function]:
        return self.functions

    def in_lock_step(self, functions: list[Function], prints: bool) -> tuple[Unit, list[str]]:
        """Loops are several times quicker than fibers, but serve only barriers that cannot fail."""
        block, kernel = self.request.block, ssa.clone(functions[0])
        if functions[1:] or any(inst.op in ops.COLLECTIVES for inst in kernel.instructions()):
            raise waits.NeedsFibers("the checker follows calls and warps in fibers")
        [instrumented] = self.instrument([kernel], fibers=False)
        interleave_locals(kernel)
        whole = Divergence(ssa.close_loops(kernel), None)
        ranges.annotate(whole.flow, block, self.request.huge)
        add_polls(kernel)
        regions = split_regions(kernel, whole)
        if instrumented.waits or not all(region.full for region in regions):
            raise waits.NeedsFibers("threads may wait for each other at different places")
        # Threads that only read their inputs can do their arithmetic side by side.
        lanes = (
            1 if instrumented.interacts or regions[1:] else self.request.target.vector_bits // 32
        )
        chosen = layout.tiled(block, 0, lanes, lanes) if lanes > 1 else layout.single(block)
        unit = Unit(self.request.target, chosen, False, fibers=False)
        shapes = [Divergence(region.flow, chosen) for region in regions]
        return unit, [emit_kernel(unit, regions, shapes, False)]

    def as_fibers(self, functions: list[Function]) -> tuple[Unit, list[str]]:
        unit = Unit(self.request.target, layout.single(self.request.block), False, fibers=True)
        self.instrument(functions, fibers=True)
        return unit, [self.scalar(unit, f, is_kernel=f is functions[0]) for f in functions]

    def instrument(self, functions: list[Function], *, fibers: bool) -> list[Instrumenter]:
        make = partial(Instrumenter, limits=self.limits, block=self.request.block, fibers=fibers)
        passes = [make(self.probes, f, is_kernel=f is functions[0]) for f in functions]
        for each in passes:
            each.run()
        self.notes["hands_off"] = any(each.hands_off for each in passes)
        return passes


class Profiled(_Instrumented):
    """Asking which lanes are active makes each vector a warp, which then diverges as on a GPU."""

    def read(self, ir: str) -> Module:
        # A GPU's compiler does not know the block's size, so ours learns it only afterwards.
        module = self.parse(ir.replace("@__lw_block_size(", f"@{_LATE_SIZE}("), optimize=True)
        sizes = Constant(
            types.Vector("i32", 3), tuple(integer("i32", n) for n in self.request.block)
        )
        for inst in (i for function in module.functions.values() for i in function.instructions()):
            if callee(inst) == _LATE_SIZE:
                inst.op, inst.operands[0] = "extractelement", sizes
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
