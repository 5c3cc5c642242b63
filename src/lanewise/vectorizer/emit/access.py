"""The addresses and bounds checks of one load, store or atomic.

Where an offset has a shape, one scalar test a row confirms both the shape and the bounds, and the
row is then a few wide instructions. Loads need no mask then: idle lanes read harmless memory. If
the test fails, the native runtime goes lane by lane, and faults only if a running lane is outside.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from functools import partial

from lanewise.ir import types
from lanewise.ir.flow import closure
from lanewise.ir.model import Instruction, Value, defined_by
from lanewise.vectorizer import abi, ops, ranges
from lanewise.vectorizer.divergence import interleaved
from lanewise.vectorizer.emit.guards import guard
from lanewise.vectorizer.emit.lanes import CONTEXT, Lanes, allocation, context_word
from lanewise.vectorizer.emit.writer import (
    TRUE,
    UNLIKELY,
    UNPREDICTABLE,
    Reg,
    Writer,
    constant,
    sequence,
)
from lanewise.vectorizer.patterns import Pattern, classify
from lanewise.vectorizer.shapes import Test

_BUFFER_WORDS = 64 * (1 + abi.LONGEST_RECORD)  # each lane's offset, then its elements


def index_limit(w: Writer, size: Reg, reach: int, scale: int) -> Reg:
    """The least index, in units of `scale`, at which `reach` bytes no longer fit in `size`."""
    room = w.intrinsic("usub.sat", size, size, size.constant(reach - 1))
    return w.binary("udiv", w.binary("add", room, scale - 1), scale)


class Access:
    def __init__(self, lanes: Lanes, inst: Instruction) -> None:
        self.lanes, self.w, self.inst = lanes, lanes.w, inst
        self.start, self.size, self.offset = inst.operands[:3]
        self.element, self.count = ops.accessed(inst)
        self.step = types.size(self.element)
        self.bytes = self.step * self.count
        self.shape = lanes.shapes[self.offset]
        self.provided = lanes.provided if "provided" in inst.flags else TRUE
        self.volatile = "volatile" in inst.flags
        self.unit = interleaved(self.start) if lanes.count > 1 else 0
        self.pattern = (
            Pattern.SCALAR if lanes.culprit else classify(inst, lanes.shapes, lanes.unit.target)
        )
        self.hoisted = inst in lanes.hoisted
        self.offset_of_row = lanes.hoisted.get(inst) or partial(lanes.first, self.offset)
        self.safe = self.hoisted or ranges.inside(inst)
        if not lanes.culprit:
            lanes.unit.counts[f"{self.pattern.name.lower()} {inst.op}"] += 1
            lanes.unit.counts["bounds check"] += not self.safe

    def first(self, row: int = 0) -> Reg:
        return self.offset_of_row(row)

    def site(self) -> Reg:
        origin = defined_by(self.start, *ops.SOURCES)
        memory = f"{origin.op} {origin.name}".strip() if origin else ""
        return self.lanes.site(self.inst.op, self.inst, self.bytes, memory)

    def base(self) -> Reg:
        lanes = self.lanes
        start = lanes.first(self.start) if lanes.alone else lanes.either(self.start)
        return self.w.memo.get(("pointer", start)) or self.w.convert("inttoptr", start, "ptr")

    def limit(self, size: Reg, reach: int) -> Reg:
        """The least offset at which `reach` bytes no longer fit."""
        return index_limit(self.w, size, reach, 1)

    def bounds(self) -> tuple[Reg, Reg]:
        """The bytes of the allocation that lie before `start`, and its whole size."""
        lanes, origin = self.lanes, defined_by(self.start, "argument")
        if origin and "anchored" in origin.flags:
            return allocation(self.w, origin.numbers[0])
        size = lanes.first(self.size) if lanes.alone else lanes.either(self.size)
        return size.constant(0), size

    def quick_test(self, reach: int, span: int = 0) -> tuple[Value, Reg]:
        """An index, and a limit below which `reach` bytes at its offset are surely inside.

        Where it can, this tests the index that the user wrote: that is narrower than the offset,
        and a row of `span` further indices that passes cannot wrap round.
        """
        w, size = self.w, self.lanes.first(self.size)
        if not (found := ops.indexing(self.offset)):
            return self.offset, self.limit(size, reach)
        least = constant("i64", (1 << 31) - span // found.scale)
        limits = [index_limit(w, size, reach + found.extra, found.scale)]
        for other, its in self.fellows(found.narrow) if self.pattern is Pattern.SCALAR else ():
            its_size = self.lanes.first(other.operands[1])
            limits.append(index_limit(w, its_size, ops.extent(other) + its.extra, its.scale))
        for limit in sorted(set(limits)):
            least = w.intrinsic("umin", least, limit, least)
        return found.narrow, w.resize(least, "i32")

    def fellows(self, index: Value) -> Iterator[tuple[Instruction, ops.Indexing]]:
        """The block's accesses to arguments by the same index. One branch can test them all."""
        flow = self.lanes.shapes.flow
        body = flow.home[self.inst].body
        for other in body if len(body) < 64 and not self.lanes.culprit else ():
            if other.op in ops.ACCESSES and defined_by(size := other.operands[1], "argument"):
                found = ops.indexing(other.operands[2])
                if found and found.narrow is index and size in self.lanes.firsts:
                    yield other, found

    def check(self, *, scalar: bool) -> None:
        """Fault unless every running lane is inside. With `scalar`, they all share one offset."""
        lanes, w = self.lanes, self.w
        if self.safe or not lanes.unit.boundscheck:
            return
        form = lanes.first if scalar else lanes.vector

        def wide(reg: Reg) -> Reg:
            return reg if scalar or reg.lanes else w.splat(reg, lanes.count)

        def outside(offset: Reg, limit: Reg) -> Reg:
            found = w.compare("uge", offset, wide(limit))
            return found if scalar else w.both(lanes.mask, found)

        with ExitStack() as doubt:
            if scalar or lanes.shapes[self.size].uniform:
                index, limit = self.quick_test(self.bytes)
                doubt.enter_context(w.when(w.any(outside(form(index), limit)), UNLIKELY))
            before, size = self.bounds()
            offset = w.binary("add", form(self.offset), wide(before))
            bad = w.both(self.provided, outside(offset, self.limit(size, self.bytes)))
            with w.when(w.any(bad), UNLIKELY, returns=False):
                lane = lanes.leader() if scalar else w.lowest(bad)
                details = (w.extract(reg, lane) if reg.lanes else reg for reg in (offset, size))
                lanes.fault(self.site(), lane, *details)

    def address(self) -> Reg:
        """The checked address of a scalar access."""
        self.check(scalar=True)
        if self.provided == TRUE:
            return self.place()
        slack = -8 * abi.LONGEST_RECORD * (1 + (self.inst.op == "load"))
        nowhere = self.w.offset(context_word(self.w, "shared", "ptr"), slack)
        return self.w.select(self.provided, self.place(), nowhere, UNPREDICTABLE)

    def place(self) -> Reg:
        found = None if self.unit or self.hoisted else ops.indexing(self.offset)
        if found and found.scale in (2, 4, 8):  # leaves the product to the rare path of the check
            base = self.w.offset(self.base(), found.extra)
            return self.w.element(base, self.lanes.first(found.wide), found.scale)
        offset = self.interleave(self.first()) if self.unit else self.first()
        return self.w.offset(self.base(), offset)

    def interleave(self, offset: Reg) -> Reg:
        """Where an offset into a local array lies, given that lanes' elements alternate."""
        lanes, w, unit = self.lanes, self.w, self.unit
        lane = sequence(offset.element, range(lanes.count)) if offset.lanes else lanes.leader()
        whole = w.binary("mul", w.binary("and", offset, -unit), lanes.count)
        within = w.binary("add", w.binary("mul", lane, unit), w.binary("and", offset, unit - 1))
        return w.binary("add", whole, within)

    def across(self) -> Reg:
        """The checked address of one element of every lane's copy of a local array."""
        self.check(scalar=True)
        return self.w.offset(self.base(), self.w.binary("mul", self.first(), self.lanes.count))

    def fits(self) -> Reg:
        """Whether the shape holds, and every row lies inside the allocation."""
        lanes, w, (least, most) = self.lanes, self.w, self.shape.span
        reach = most - least + self.bytes
        everyone = lanes.mask == lanes.mask.constant(1)
        if self.hoisted:
            return TRUE
        if (self.safe and self.shape.proved) or (everyone and not lanes.unit.boundscheck):
            return guard(lanes, self.offset)
        index, limit = self.quick_test(reach, most - least)
        if lanes.shapes[index].varying:
            index, limit = self.offset, self.limit(lanes.first(self.size), reach)
        lowest = lanes.shapes[index].span[0]
        firsts = (w.binary("add", lanes.first(index, row), lowest) for row in lanes.rows_of(index))
        return w.both(guard(lanes, index), *(w.compare("ult", first, limit) for first in firsts))

    @property
    def shared(self) -> bool:
        """Whether idle lanes may touch memory too: this core owns it, and it has slack round it."""
        least, most = self.shape.span
        small = most - least + self.bytes <= abi.SHARED_SLACK // 2
        return small and defined_by(self.start, "shared") is not None

    @property
    def strays(self) -> bool:
        """Whether idle lanes may lie outside in every block, not just at the end of the grid."""
        lanes = self.lanes
        if self.safe or lanes.mask == lanes.mask.constant(1):
            return False
        inputs = closure([self.offset], lambda v: v.operands if isinstance(v, Instruction) else ())
        return self.shared or not any(defined_by(value, "block", "load") for value in inputs)

    @property
    def doubtful(self) -> bool:
        """Whether the shape may fail in many rows, as that of `i % width` does if it is narrow."""
        shapes = self.lanes.shapes

        def grounds(value: Value) -> list[Value]:
            derived = shapes[value].depth and shapes[value].test is not Test.LANES
            return value.operands if derived and isinstance(value, Instruction) else []

        guesses = closure([self.offset], grounds)
        return any(shapes[value].test in (Test.QUOTIENT, Test.LANES) for value in guesses)

    def fits_where_running(self, usual: Reg) -> Reg:
        """Widens `usual`, the outcome of `fits`, for code whose idle lanes may be outside.

        A row that is far outside is moved to just outside.
        """
        lanes, w, (least, most) = self.lanes, self.w, self.shape.span
        firsts = [self.first(row) for row in lanes.rows_of(self.offset)]

        def at_an_edge() -> list[Reg]:
            limit = self.limit(lanes.first(self.size), self.bytes)
            limit = w.intrinsic("umin", limit, limit, limit.constant(1 << 30))
            low, high = -most - self.bytes, w.binary("add", limit, -least)
            near = [w.clamp(first, low, high) for first in firsts]
            offsets = lanes.spread([w.resize(n, "i32") for n in near], self.shape.offsets)
            outside = w.compare("uge", offsets, w.splat(w.resize(limit, "i32"), lanes.count))
            clear = w.binary("xor", w.any(w.both(lanes.mask, outside)), 1)
            return [w.both(guard(lanes, self.offset), clear), *near]

        fits, *rows = w.choose(usual, lambda: [TRUE, *firsts], at_an_edge, hint="")
        self.offset_of_row = lambda row: rows[row % len(rows)]
        return fits

    def row(self, row: int, distance: int = 0) -> Reg:
        first = self.w.offset(self.base(), self.first(row))
        return self.w.offset(first, distance)

    def slowly(self, values: Sequence[Reg]) -> list[Reg]:
        """Have the runtime load each lane, or store `values`."""
        lanes, w = self.lanes, self.w
        buffer = w.variable(f"[{_BUFFER_WORDS} x i64]", "lane buffer")
        places = [w.offset(buffer, 512 * (i + 1)) for i in range(self.count)]
        before, size = self.bounds()
        offsets = w.binary("add", lanes.frozen(self.offset), w.splat(before, lanes.count))
        for value, place in zip([offsets, *values], [buffer, *places], strict=False):
            w.store(value, place)
        kind = lanes.count | self.step << 8 | self.count << 16 | lanes.unit.boundscheck << 24
        site = constant("i64", int(self.site().name) << 32 | kind)
        bounds = f"{w.binary('sub', lanes.first(self.start), before)}, {size}"
        arguments = f"{CONTEXT}, {buffer}, {bounds}, {w.bits(lanes.mask)}, {site}, {lanes.slot}"
        w.do(f"call void @lw_{'store' if values else 'load'}({arguments}) #1")
        return [] if values else [w.load(self.element, lanes.count, place) for place in places]
