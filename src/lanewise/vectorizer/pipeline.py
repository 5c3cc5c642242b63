"""The passes in order, from clang's IR to an object file."""

from __future__ import annotations

import itertools
from collections.abc import Callable

import llvmlite.binding as llvm

from lanewise.ir import ssa
from lanewise.ir.flow import Flow, Irreducible
from lanewise.ir.model import Function, Instruction, Module
from lanewise.ir.parser import parse
from lanewise.ir.printer import format_function
from lanewise.ir.verifier import verify
from lanewise.vectorizer import abi, accesses, costs, layout, ops, ranges, variables, waits
from lanewise.vectorizer.abi import Request
from lanewise.vectorizer.batching import defer_atomics, mark_walks
from lanewise.vectorizer.choices import separate_choices
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.emit.calls import RUNTIME
from lanewise.vectorizer.emit.kernel import emit_kernel
from lanewise.vectorizer.emit.lanes import Unit
from lanewise.vectorizer.emit.scalar import emit_scalar
from lanewise.vectorizer.emit.writer import METADATA
from lanewise.vectorizer.inductions import split_inductions
from lanewise.vectorizer.lower import lower
from lanewise.vectorizer.regions import split_regions
from lanewise.vectorizer.specialize import specialize
from lanewise.vectorizer.streams import mark_streams
from lanewise.vectorizer.target import passes

Trace = Callable[[str, str], None]
"""Is shown each stage's name and text."""


def compile_kernel(
    ir: str, request: Request, trace: Trace | None = None
) -> tuple[bytes, abi.Description]:
    """With `trace`, the IR is also verified after each pass."""
    return Compilation(request, trace).run(ir)


class Compilation:
    """A tool that instruments kernels overrides some of the steps."""

    def __init__(self, request: Request, trace: Trace | None) -> None:
        self.request, self.trace = request, trace

    def show(self, stage: str, functions: list[Function], *shapes: Divergence) -> None:
        def note(inst: Instruction) -> str:
            return next((str(s[inst]) for s in shapes if inst in s.shapes), "")

        if self.trace:
            for function in functions:
                verify(function)
            self.trace(stage, "\n".join(format_function(f, note) for f in functions))

    def read(self, ir: str) -> Module:
        text = specialize(ir, self.request.kernel, self.request.block, self.request.huge)
        if self.trace:
            self.trace("optimized", text)
        return parse(text)

    def lower(self, module: Module) -> list[Function]:
        return lower(module, self.request.kernel)

    def run(self, ir: str) -> tuple[bytes, abi.Description]:
        request, module = self.request, self.read(ir)
        functions = self.lower(module)
        self.show("lowered", functions)
        prints = any(
            i.name == "print" and "host" in i.flags for f in functions for i in f.instructions()
        )
        try:
            unit, code = self.in_lock_step(functions, prints)
            reason = ""
        except (waits.NeedsFibers, Irreducible) as why:
            unit, code = self.as_fibers(self.lower(module))
            reason = str(why) or "a barrier sits in irreducible control flow"
        pointers = enumerate(module.functions[request.kernel].parameters)
        return self.assemble(unit, code), abi.Description(
            layout=unit.layout,
            fibers=reason,
            sites=list(unit.sites),
            images=variables.images(module),
            imports=[name for name in unit.declarations if name[0] != "@"],
            written=[
                i
                for i, p in pointers
                if p.type == "ptr" and not p.flags & {"readonly", "readnone", "byval"}
            ],
            shared_bytes=variables.static_shared_bytes(module),
            dynamic_start=variables.shared_offsets(module)[1],
            stack_bytes=unit.stack_bytes,
            prints=prints,
            counts=dict(+unit.counts),
        )

    def in_lock_step(self, functions: list[Function], prints: bool) -> tuple[Unit, list[str]]:
        request, kernel = self.request, functions[0]
        waits.mark_polling_calls(functions)
        waits.require_lock_step(functions)
        separate_choices(kernel)
        accesses.interleave_locals(kernel)
        accesses.merge_neighbours(kernel)
        defer_atomics(kernel)
        whole = Divergence(ssa.close_loops(kernel), None)
        if split_inductions(kernel, whole):
            ops.tidy(kernel)
            whole = Divergence(ssa.close_loops(kernel), None)
        ranges.annotate(whole.flow, request.block, request.huge)
        mark_streams(whole.flow)
        waits.add_polls(kernel)
        waits.require_meeting(whole.schedule, lambda inst: inst.op in ops.BARRIERS or None)
        collectives = [inst for inst in kernel.instructions() if inst.op in ops.COLLECTIVES]
        if len(collectives) > 1:
            by_warp = Divergence(whole.flow, layout.linear(request.block, layout.WARP)).schedule
            waits.require_meeting(
                by_warp,
                lambda i: (i.op, i.operands[0]) if i.op in ops.COLLECTIVES and i.operands else None,
            )
        warps = (
            bool(collectives) or prints or any("volatile" in i.flags for i in kernel.instructions())
        )
        regions = split_regions(kernel, whole)
        numbers = itertools.count(-1, -1)
        for region in regions:
            mark_walks(region.function, region.flow, numbers)
        plan = costs.choose(regions, request.block, request.target, warps=warps)
        self.show("regions", [region.function for region in regions], *plan.shapes)
        unit = Unit(request.target, plan.layout, request.boundscheck, fibers=False)
        code = [emit_kernel(unit, regions, plan.shapes, plan.sweep and not prints)]
        return unit, code + [
            self.scalar(unit, function, is_kernel=False) for function in functions[1:]
        ]

    def as_fibers(self, functions: list[Function]) -> tuple[Unit, list[str]]:
        request = self.request
        unit = Unit(request.target, layout.single(request.block), request.boundscheck, fibers=True)
        for function in functions:
            waits.add_yields(function)
        self.show("fibers", functions)
        return unit, [self.scalar(unit, f, is_kernel=f is functions[0]) for f in functions]

    def scalar(self, unit: Unit, function: Function, *, is_kernel: bool) -> str:
        accesses.interleave_locals(function)
        if Flow(function).reducible:
            ranges.annotate(ssa.close_loops(function), self.request.block, self.request.huge)
        waits.add_polls(function)
        return emit_scalar(unit, function, is_kernel=is_kernel)

    def assemble(self, unit: Unit, code: list[str]) -> bytes:
        bits = self.request.target.vector_bits
        widths = f'"prefer-vector-width"="{bits}" "min-legal-vector-width"="{bits}"'
        attributes = f'attributes #0 = {{ nounwind "no-builtins" {widths} }}'
        text = "\n".join(
            [
                *code,
                *unit.helpers.values(),
                *unit.declarations.values(),
                RUNTIME,
                attributes,
                METADATA,
            ]
        )
        if self.trace:
            self.trace("vectorized", text)
        with (
            self.request.target.machine() as machine,
            llvm.create_context() as context,
            llvm.parse_assembly(text, context) as module,
        ):
            module.triple, module.data_layout = machine.triple, str(machine.target_data)
            module.verify()  # LLVM would abort the process on IR that we got wrong
            with passes(machine) as builder, builder.getModulePassManager() as manager:
                manager.run(module, builder)
            if self.trace:
                self.trace("final", str(module))
                self.trace("assembly", str(machine.emit_assembly(module.clone())))
            return bytes(machine.emit_object(module))
