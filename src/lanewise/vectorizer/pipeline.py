"""The passes in order, from clang's IR to an object file."""

from __future__ import annotations

import gc
import warnings
from collections.abc import Callable

from lanewise.errors import CompileError
from lanewise.ir import ssa
from lanewise.ir.flow import Flow, Irreducible
from lanewise.ir.model import Function, Instruction, Module
from lanewise.ir.parser import parse
from lanewise.ir.printer import format_function
from lanewise.ir.verifier import verify
from lanewise.vectorizer import (
    abi,
    accesses,
    costs,
    indices,
    layout,
    llvm,
    ops,
    ranges,
    variables,
    waits,
)
from lanewise.vectorizer.abi import Request
from lanewise.vectorizer.aliasing import assume_apart, gains_from_apart
from lanewise.vectorizer.assembling import assemble
from lanewise.vectorizer.batching import defer_atomics, mark_walks
from lanewise.vectorizer.choices import separate_choices
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.emit.kernel import emit_kernel
from lanewise.vectorizer.emit.lanes import Unit
from lanewise.vectorizer.emit.scalar import emit_scalar
from lanewise.vectorizer.fusing import fuse
from lanewise.vectorizer.inductions import split_inductions
from lanewise.vectorizer.interchange import interchange_loops
from lanewise.vectorizer.layout import Dim3
from lanewise.vectorizer.limits import check_optimized
from lanewise.vectorizer.locals import interleave_locals
from lanewise.vectorizer.lower import lower
from lanewise.vectorizer.planning import choose
from lanewise.vectorizer.polls import add_polls
from lanewise.vectorizer.predication import predicate
from lanewise.vectorizer.regions import Region, split_regions
from lanewise.vectorizer.retries import collapse_retries
from lanewise.vectorizer.specialize import assume_constants, reoptimize, specialize
from lanewise.vectorizer.streams import mark_streams
from lanewise.vectorizer.unrolling import RECORD, ask_to_unroll, filling_loops, short_loops
from lanewise.vectorizer.widening import recover_ids, widen
from lanewise.vectorizer.wishes import wishes

Trace = Callable[[str, str], None]
"""Is shown each stage's name and text."""


def compile_kernel(
    ir: str, request: Request, trace: Trace | None = None
) -> tuple[bytes, abi.Description]:
    """With `trace`, the IR is also verified after each pass."""
    collecting = gc.isenabled()
    gc.disable()  # it would search the growing IR again and again, and find nothing
    try:
        return Compilation(request, trace).run(ir)
    finally:
        if collecting:
            gc.enable()


class Compilation:
    """A tool that instruments kernels overrides some of the steps."""

    def __init__(self, request: Request, trace: Trace | None) -> None:
        self.request, self.trace = request, trace
        self.improvable = self.apart = False
        self.rivals: list[tuple[layout.Layout, bool]] = []
        self.wishes: list[tuple[int, int]] = []

    def show(self, stage: str, functions: list[Function], *shapes: Divergence) -> None:
        def note(inst: Instruction) -> str:
            return next((str(s[inst]) for s in shapes if inst in s.shapes), "")

        if self.trace:
            for function in functions:
                verify(function)
            self.trace(stage, "\n".join(format_function(f, note) for f in functions))

    def read(self, ir: str) -> Module:
        request, name = self.request, self.request.kernel
        text = fuse(specialize(ir, name, request.block, request.huge), has_fma=request.target.fma)
        check_optimized(module := parse(text))
        self.apart = not request.overlap and gains_from_apart(module, module.functions[name])
        if request.constants:
            text = assume_constants(text, module.functions[name], request.constants)
        if request.constants or self.apart:
            module = parse(text := reoptimize(assume_apart(text, name) if self.apart else text))
        hot = request.constants is not None
        for _ in range(3 if hot else 1):  # unrolling a loop may fix the counts of those inside it
            if latches := short_loops(module.functions[name], hot=hot):
                module = parse(text := reoptimize(ask_to_unroll(text, name, latches)))
        if hot and (latches := filling_loops(module.functions[name])):
            module = parse(text := reoptimize(ask_to_unroll(text, name, latches, RECORD)))
        if self.trace:
            self.trace("optimized", text)
        return module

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
            binary, reason = self.assemble(unit, code), ""
        except (waits.NeedsFibers, Irreducible, llvm.Crash) as why:
            if isinstance(why, llvm.Crash):
                warnings.warn(f"{request.kernel} is compiled without SIMD. {why}", stacklevel=1)
            unit, code = self.as_fibers(self.lower(module))
            binary = self.assemble(unit, code)
            reason = str(why) or "a barrier sits in irreducible control flow"
        source = module.functions[request.kernel]
        pointers = enumerate(source.parameters)
        return binary, abi.Description(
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
            apart=self.apart,
            shared_bytes=variables.static_shared_bytes(module),
            dynamic_start=variables.shared_offsets(module)[1],
            stack_bytes=unit.stack_bytes,
            prints=prints,
            wishes=self.wishes,
            improves=unit.hurried or bool(short_loops(source, hot=True) or filling_loops(source)),
            promising=unit.hurried or self.improvable,
            rivals=[] if reason else self.rivals,
            counts=dict(+unit.counts),
        )

    def in_lock_step(self, functions: list[Function], prints: bool) -> tuple[Unit, list[str]]:
        request, (kernel, *callees) = self.request, functions
        collapse_retries(kernel)
        waits.mark_polling_calls(functions)
        waits.require_lock_step(functions)
        warps = prints or any(map(ops.needs_its_warp, kernel.instructions()))
        alone = not (warps or request.huge or any(map(waits.cooperates, functions)))
        if forced := request.layout:
            axis = int(forced.block[1] != request.block[1])
            if forced.block != request.block and widen(kernel, request.block, axis) is None:
                raise CompileError("this variant of the kernel cannot have wider blocks")
            plan = costs.estimate(self.prepare(kernel, forced.block), forced, request.target)
        else:
            plan = self.plan(kernel, warps=warps, alone=alone)
        if plan.layout.block != request.block:
            for callee in callees:
                recover_ids(callee, request.block, plan.layout.block)
        self.improvable, self.rivals = plan.improvable, list(plan.rivals)
        if plan.layout.lanes == 1:
            for region in plan.regions:
                predicate(region)
            plan = plan._replace(shapes=[Divergence(r.flow, plan.layout) for r in plan.regions])
        self.show("regions", [region.function for region in plan.regions], *plan.shapes)
        unit = Unit(request.target, plan.layout, request.boundscheck, fibers=False)
        code = emit_kernel(unit, plan.regions, plan.shapes, plan.sweeps and not prints)
        return unit, [code, *(self.scalar(unit, callee, is_kernel=False) for callee in callees)]

    def plan(self, kernel: Function, *, warps: bool, alone: bool) -> costs.Plan:
        """If threads work `alone`, wider blocks are considered too."""
        block, target = self.request.block, self.request.target
        spare = ssa.clone(kernel) if alone else None
        plan = choose(self.prepare(kernel, block), block, target, warps=warps)
        narrow = plan.layout.rows > 1 or not plan.layout.full or plan.layout.vectors == 1
        if spare and narrow and (wider := widen(spare, block, plan.layout.axis)):
            other = choose(self.prepare(spare, wider), wider, target, warps=warps)
            return other if other.cycles < 0.95 * plan.cycles else plan
        return plan

    def prepare(self, kernel: Function, block: Dim3) -> list[Region]:
        separate_choices(kernel)
        accesses.anchor_pointers(kernel)
        accesses.read_fields(kernel)
        indices.restore_extensions(kernel)
        indices.rejoin_divisions(kernel)
        indices.sign_shared_indices(kernel)
        interleave_locals(kernel)
        accesses.merge_neighbours(kernel, apart=self.apart)
        defer_atomics(kernel)
        whole = Divergence(ssa.close_loops(kernel), None)
        if split_inductions(kernel, whole):
            ops.tidy(kernel)
            whole = Divergence(ssa.close_loops(kernel), None)
        ranges.annotate(whole.flow, block, self.request.huge)
        mark_streams(whole.flow)
        self.wishes = wishes(whole)
        add_polls(kernel)
        waits.require_meetings(whole, block)
        interchange_loops(whole)
        regions = split_regions(kernel, whole)
        mark_walks(regions)
        return regions

    def as_fibers(self, functions: list[Function]) -> tuple[Unit, list[str]]:
        request = self.request
        unit = Unit(request.target, layout.single(request.block), request.boundscheck, fibers=True)
        for function in functions:
            waits.add_yields(function)
        self.show("fibers", functions)
        return unit, [self.scalar(unit, f, is_kernel=f is functions[0]) for f in functions]

    def scalar(self, unit: Unit, function: Function, *, is_kernel: bool) -> str:
        interleave_locals(function)
        if Flow(function).reducible:
            ranges.annotate(ssa.close_loops(function), self.request.block, self.request.huge)
        add_polls(function)
        return emit_scalar(unit, function, is_kernel=is_kernel)

    def assemble(self, unit: Unit, code: list[str]) -> bytes:
        return assemble(unit, code, self.trace, hot=self.request.constants is not None)
