"""The test ahead of a nest (see `nests.py`), and the addresses in the copy that has no checks.

There an offset is 64-bit arithmetic on the loops' trip numbers, which LLVM reduces to pointers that
step. The test has shown that the narrower arithmetic of the source would not have wrapped.
"""

from __future__ import annotations

from collections.abc import Callable, Hashable
from functools import partial, reduce
from typing import NamedTuple

from lanewise.ir.flow import Loop
from lanewise.ir.model import Block, Instruction, Value, scalar_type, width
from lanewise.vectorizer import ops
from lanewise.vectorizer.emit.access import index_limit
from lanewise.vectorizer.emit.guards import guard
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.writer import FALSE, Reg, constant
from lanewise.vectorizer.nests import Limit, Nest

_MOST_WORK = 1 << 19  # trips times instructions, for each lane; too brief to look for Ctrl-C in
_ZERO = constant("i64", 0)


class Affine(NamedTuple):
    """The first lane of a row: `start`, plus a step for each trip of each loop."""

    start: Reg
    steps: dict[Loop, Reg]

    def map(self, change: Callable[[Reg], Reg]) -> Affine:
        return Affine(change(self.start), {loop: change(s) for loop, s in self.steps.items()})


class Hoisting:
    """Emits the test when it is made. `passes` is the outcome."""

    def __init__(self, lanes: Lanes, nest: Nest) -> None:
        self.lanes, self.w, self.nest = lanes, lanes.w, nest
        self.tests: list[Reg] = []
        self.ranges: dict[Hashable, tuple[Affine, tuple[int, int], Reg]] = {}
        self.found: dict[tuple[Value, int], Affine] = {}
        self.trip: dict[Loop, Reg] = {}
        self.last = {loop: self.last_trip(loop, limit) for loop, limit in nest.limits.items()}
        for access in nest.accesses:
            for row in lanes.rows_of(access.operands[2]):
                self.require_inside(access, row)
        for each in self.ranges.values():
            self.test_range(*each)
        self.passes = reduce(partial(self.w.binary, "and"), dict.fromkeys(self.tests))

    def require_inside(self, access: Instruction, row: int) -> None:
        """Where it can, this bounds the `int` index, which also shows that it does not wrap."""
        w, shapes, offset = self.w, self.lanes.shapes, access.operands[2]
        size, found = self.lanes.first(access.operands[1]), ops.indexing(offset)
        if found and self.nest.moves(found.wide):
            index = self.affine(found.narrow, row).map(lambda reg: w.convert("sext", reg, "i64"))
            self.found[self.key(found.wide, row)] = index
            count = index_limit(w, size, ops.extent(access) + found.extra, found.scale)
            end = w.intrinsic("umin", count, count, count.constant(1 << 31))
            self.require(index, shapes[found.narrow].span, end)
        else:
            end = index_limit(w, size, ops.extent(access), 1)
            self.require(self.affine(offset, row), shapes[offset].span, end)
        self.affine(offset, row)  # so that it is computed ahead of the loops

    def require(self, value: Affine, span: tuple[int, int], end: Reg) -> None:
        """Arrays that are indexed alike share a test."""
        key = value.start, *value.steps.items(), span
        if key in self.ranges:
            end = self.w.intrinsic("umin", end, end, self.ranges[key][2])
        self.ranges[key] = value, span, end

    def test_range(self, value: Affine, span: tuple[int, int], end: Reg) -> None:
        """Every lane on every trip is at least 0 and below `end`."""
        w = self.w
        low, high = (w.binary("add", value.start, distance) for distance in span)
        for loop, step in value.steps.items():
            small = w.compare("ult", w.binary("add", step, 1 << 36), 1 << 37)
            self.tests.append(small)  # so that nothing below overflows
            way = w.binary("mul", step, self.last[loop])
            low = w.binary("add", low, w.intrinsic("smin", way, way, _ZERO))
            high = w.binary("add", high, w.intrinsic("smax", way, way, _ZERO))
        self.tests += [w.compare("ult", low, end), w.compare("ult", high, end)]

    def last_trip(self, loop: Loop, limit: Limit) -> Reg:
        """No lane begins a later trip than this one, counting from 0."""
        w, lanes = self.w, self.lanes
        count = self.trips_to_meet if limit.predicate == "ne" else self.trips_to_pass
        rows = max(map(lanes.rows_of, limit[1:]), key=len)
        last = reduce(partial(w.intrinsic, "umax", _ZERO), (count(loop, limit, r) for r in rows))
        size = max(sum(len(block.body) for block in loop.blocks), 32)
        self.tests.append(w.compare("ult", last, _MOST_WORK // size * lanes.count))
        return last

    def trips_to_meet(self, loop: Loop, limit: Limit, row: int) -> Reg:
        w, gap = self.w, self.combine("sub", *(self.affine(value, row) for value in limit[1:]))
        step = gap.steps[loop]
        way = w.select(
            w.compare("slt", step, 0), gap.start, w.binary("sub", step.constant(0), gap.start)
        )
        size = w.intrinsic("umax", step, w.intrinsic("abs", step, step, FALSE), step.constant(1))
        self.tests += [w.compare("ne", step, 0), w.compare("eq", w.binary("urem", way, size), 0)]
        return w.resize(w.binary("udiv", way, size), "i64")

    def trips_to_pass(self, loop: Loop, limit: Limit, row: int) -> Reg:
        w, shapes = self.w, self.lanes.shapes
        gap = self.combine(
            "sub", *(self.exact(v, row, limit.predicate[0] == "s") for v in limit[1:])
        )
        slack = shapes[limit.high].span[1] - shapes[limit.low].span[0] - (limit.predicate[2] == "t")
        self.tests.append(w.compare("sgt", gap.steps[loop], 0))
        step = w.intrinsic("smax", _ZERO, gap.steps[loop], _ZERO.constant(1))
        way = w.binary("sub", w.binary("add", step, slack), gap.start)
        return w.binary("udiv", w.intrinsic("smax", way, way, _ZERO), step)

    def exact(self, value: Value, row: int, signed: bool) -> Affine:
        """`value` in 64 bits, given that it stays far enough inside its type not to wrap."""
        w, found, size = self.w, self.affine(value, row), min(width(value), 60)
        wide = found.map(lambda reg: w.convert("sext", reg, "i64"))
        wide = wide if signed else wide._replace(start=w.resize(found.start, "i64"))
        if wide.steps or self.lanes.shapes[value].offsets or width(value) > size:
            moved = wide._replace(start=w.binary("add", wide.start, signed << size - 1))
            self.require(moved, self.lanes.shapes[value].span, constant("i64", 1 << size))
        return wide

    def combine(self, op: str, a: Affine, b: Affine) -> Affine:
        w, zero = self.w, a.start.constant(0)
        steps = {
            loop: w.binary(op, a.steps.get(loop, zero), b.steps.get(loop, zero))
            for loop in a.steps | b.steps
        }
        return Affine(w.binary(op, a.start, b.start), steps)

    def key(self, value: Value, row: int) -> tuple[Value, int]:
        return value, min(row, self.lanes.rows_of(value)[-1])

    def affine(self, value: Value, row: int) -> Affine:
        key = self.key(value, row)
        if key not in self.found:
            if inst := self.nest.defines(value):
                self.found[key] = self.derive(inst, key[1])
            else:
                self.tests.append(guard(self.lanes, value))
                self.found[key] = Affine(self.lanes.first(value, row), {})
        return self.found[key]

    def derive(self, inst: Instruction, row: int) -> Affine:
        w, op, element = self.w, inst.op, scalar_type(inst)
        if op == "phi":
            return self.counter(inst, row)
        if op in ("sext", "zext"):
            return self.exact(inst.operands[0], row, op == "sext")
        if op in ops.EXTREMES:
            return self.unclamped(inst, row)
        a, b = (self.affine(inst.operands[i], row) for i in (0, -1))
        if op == "trunc":
            return a.map(lambda reg: w.resize(reg, element))
        if op == "xor":
            return self.combine("sub", b, a)
        if op == "shl":
            return a.map(lambda reg: w.binary("mul", reg, ops.constant_factor(inst) or 0))
        if op == "mul":
            moving, still = (a, b) if a.steps else (b, a)
            return moving.map(lambda reg: w.binary("mul", reg, still.start))
        return self.combine(op, a, b)

    def counter(self, phi: Instruction, row: int) -> Affine:
        w, flow, parts = self.w, self.nest.flow, self.nest.step(phi)
        assert parts is not None
        loop, step = flow.loop_of[flow.home[phi]], constant(scalar_type(phi), parts.constant)
        for term, factor in parts.terms.items():
            step = w.binary("add", step, w.binary("mul", self.affine(term, row).start, factor))
        start, steps = self.affine(phi.incoming(flow.preheader(loop)), row)
        return Affine(start, steps | {loop: step})

    def unclamped(self, clamp: Instruction, row: int) -> Affine:
        moving, bound = sorted(clamp.operands, key=lambda value: not self.nest.moves(value))
        least, most = self.lanes.shapes[moving].span
        sides = [self.exact(value, row, clamp.op[0] == "s") for value in (moving, bound)]
        if clamp.op.endswith("min"):
            sides, (least, most) = sides[::-1], (-most, -least)
        self.require(self.combine("sub", *sides), (least, most), constant("i64", 1 << 62))
        return self.affine(moving, row)

    def enter(self, block: Block) -> None:
        """Keep count of the trips, at the start of each block of the copy."""
        w, flow = self.w, self.nest.flow
        for loop in self.last:
            count = w.variable("i64", ("trip", loop))
            if block is loop.header:
                self.trip[loop] = w.load("i64", 0, count)
                w.store(w.binary("add nuw nsw", self.trip[loop], 1), count)
            elif block is flow.preheader(loop):
                w.store(_ZERO, count)

    def offset(self, access: Instruction, row: int) -> Reg:
        w, (total, steps) = self.w, self.affine(access.operands[2], row)
        for loop, step in steps.items():
            total = w.binary("add", total, w.binary("mul", self.trip[loop], step))
        return total

    def spares(self, inst: Instruction, block: Block) -> bool:
        """Whether `inst` is a look for Ctrl-C in an innermost loop whose trips are bounded."""
        loop = self.nest.flow.loop_of[block]
        innermost = all(self.nest.flow.loop_of[each] is loop for each in loop.blocks)
        return inst.op == "poll" and loop in self.last and innermost
