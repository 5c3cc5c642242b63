"""Finds the shape of every value in a function, and with it which branches diverge.

Requires closed loops. The two depend on each other: a branch on a varying value diverges, and a phi
where diverged lanes meet is varying. Both start from the best case and worsen until nothing
changes.
"""

from __future__ import annotations

from functools import reduce

from lanewise.ir.flow import Flow
from lanewise.ir.model import Block, Instruction, Value, defined_by, known, width
from lanewise.ir.types import is_integer
from lanewise.vectorizer import ops
from lanewise.vectorizer.layout import WARP, Layout
from lanewise.vectorizer.schedule import Schedule, doomed_blocks
from lanewise.vectorizer.shapes import (
    UNIFORM,
    VARYING,
    Level,
    Shape,
    arithmetic_shape,
    constant_shape,
    lane_guess,
    meet,
)


def interleaved(start: Value) -> int:
    """The unit in which a local array alternates between lanes; 0 for any other memory."""
    local = defined_by(start, "local")
    return local.align if local and "interleaved" in local.flags else 0


class Divergence:
    """With no layout, the lanes are all the threads of a block."""

    def __init__(self, flow: Flow, layout: Layout | None) -> None:
        self.flow, self.layout = flow, layout
        self.shapes: dict[Instruction, Shape] = {}
        alone = layout is not None and layout.lanes == 1
        self.schedule = Schedule(flow, (), set() if alone else doomed_blocks(flow))
        if not alone:
            self._solve()

    def __getitem__(self, value: Value) -> Shape:
        if isinstance(value, Instruction):
            return self.shapes.get(value, UNIFORM)
        return constant_shape(known(value), width(value)) if is_integer(value.type) else UNIFORM

    def _solve(self) -> None:
        doomed = self.schedule.doomed
        blocks = [block for block in self.flow.order if block not in doomed]
        users: dict[Value, list[Instruction]] = {}
        for inst in (inst for block in blocks for inst in block):
            for operand in inst.operands:
                if isinstance(operand, Instruction):
                    users.setdefault(operand, []).append(inst)
        stale = {inst for block in blocks for inst in block}
        divergent: set[Block] = set()
        while stale:
            while stale:
                for block in blocks:
                    for inst in block:
                        if inst in stale:
                            stale.remove(inst)
                            if self._update(inst, block):
                                stale.update(users.get(inst, ()))
            branches = {
                block
                for block in blocks
                if len(self.schedule.successors(block)) == 2
                and not self[block.terminator.operands[0]].uniform
            }
            if not branches <= divergent:
                divergent = divergent | branches
                self.schedule = Schedule(self.flow, divergent, doomed)
                stale = {phi for block in blocks for phi in block.phis}

    def _update(self, inst: Instruction, block: Block) -> bool:
        if inst.type == "void":
            return False
        old = self.shapes.get(inst)
        self.shapes[inst] = self._phi(inst, block, old) if inst.op == "phi" else self._shape(inst)
        return self.shapes[inst] != old

    def _phi(self, phi: Instruction, block: Block, old: Shape | None) -> Shape:
        seen = [self[v] for v in phi.operands if not isinstance(v, Instruction) or v in self.shapes]
        seen += [old] if old else []
        shape = reduce(meet, seen)
        joins = self.schedule.joins(block)
        if shape.proved and not joins:
            return shape
        patterns = {each.offsets for each in seen if each.offsets}
        if not is_integer(phi.type) or any(each.varying for each in seen) or len(patterns) > 1:
            return VARYING
        guessed = patterns or any(each.depth for each in seen)
        return lane_guess(patterns.pop() if patterns else ()) if guessed else VARYING

    def _shape(self, inst: Instruction) -> Shape:
        op = inst.op
        if op in ops.ARITHMETIC:
            return arithmetic_shape(inst, [self[operand] for operand in inst.operands])
        if op == "load":
            return self._load(inst)
        if op == "thread":
            return self._thread(inst.numbers[0])
        if op == "part":
            whole = self[inst.operands[0]]
            return whole if whole.proved or is_integer(inst.type) else VARYING
        if op == "lookup" or "pure" in inst.flags:
            return UNIFORM if all(self[value].uniform for value in inst.operands) else VARYING
        if op == "reload":
            _, bits, low = inst.numbers
            return Shape(Level.UNIFORM, (), bits, low) if "uniform" in inst.flags else VARYING
        if op in ("ballot", "active"):
            return self._vote(inst)
        if op == "shuffle":
            broadcast = self.layout is not None and self[inst.operands[2]].uniform
            return UNIFORM if broadcast else VARYING
        if op == "local":
            alike = all(self[value].uniform for value in inst.operands)
            return UNIFORM if interleaved(inst) and alike else VARYING
        return VARYING if op in ("atomic", "call", "match") else UNIFORM

    def _vote(self, inst: Instruction) -> Shape:
        one_warp = self.layout is not None and self.layout.lanes == WARP
        return UNIFORM if one_warp and all(self[v].uniform for v in inst.operands[:1]) else VARYING

    def _load(self, load: Instruction) -> Shape:
        start, size, offset = (self[value] for value in load.operands)
        changes = self.layout is None and "volatile" in load.flags  # from one warp to the next
        if not (start.uniform and size.uniform) or changes or interleaved(load.operands[0]):
            return VARYING
        if offset.scalar:
            return Shape(offset.level)
        guessed = not offset.varying and not offset.offsets and is_integer(ops.accessed(load)[0])
        return lane_guess(()) if guessed else VARYING

    def _thread(self, axis: int) -> Shape:
        layout = self.layout
        if layout is None:
            return VARYING
        divisor, modulus = layout.digit(axis)
        if divisor % layout.lanes == 0:
            return UNIFORM
        if not layout.aligned:
            return VARYING
        if axis != layout.axis:
            return Shape(Level.ROW)
        one_row = modulus == layout.length
        level = Level.UNIFORM if one_row or layout.rows == 1 else Level.ROW
        steps = tuple(range(layout.length)) if layout.length > 1 else ()
        return Shape(level, steps, 32 if one_row else layout.length.bit_length() - 1)
