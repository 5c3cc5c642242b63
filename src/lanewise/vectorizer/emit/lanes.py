"""The state of emitting one function: each value as a vector, or as the first lane of each row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from lanewise.ir import types
from lanewise.ir.model import Constant, Instruction, Value, scalar_type
from lanewise.vectorizer import abi, ops
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.emit import arithmetic
from lanewise.vectorizer.emit.writer import TRUE, Reg, Writer, constant, sequence
from lanewise.vectorizer.layout import Layout
from lanewise.vectorizer.shapes import Level, Test, may_wrap
from lanewise.vectorizer.target import Target

CONTEXT = Reg("ptr", 0, "%context")


@dataclass
class Unit:
    """What all the functions of one compiled kernel share."""

    target: Target
    layout: Layout
    boundscheck: bool
    fibers: bool
    sites: dict[abi.Site, int] = field(default_factory=dict)
    declarations: dict[str, str] = field(default_factory=dict)
    helpers: dict[str, str] = field(default_factory=dict)
    logs: dict[int, Instruction] = field(default_factory=dict)  # of deferred atomics
    counts: Counter[str] = field(default_factory=Counter)
    """How many accesses of each kind were emitted; tests assert on these in place of timing."""
    stack_bytes: int = 0
    spare_gathers: int = 40  # for guesses that often fail; each takes a while to compile
    hurried: bool = False  # it is too long to optimize until it proves hot
    tiles: bool = False  # blocks are 2-D and run one by one, in a pattern that is hard to foresee


class Lanes:
    """Values whose shape is proved are computed where they are defined, one scalar a row.

    Their vectors, and both forms of a guessed value, are computed where they are first wanted. An
    index that only feeds a wide access therefore never exists as a vector on the usual path.
    """

    def __init__(self, unit: Unit, w: Writer, shapes: Divergence, slot: Reg) -> None:
        assert shapes.layout is not None
        self.unit, self.w, self.shapes, self.slot = unit, w, shapes, slot
        self.count, self.length, self.rows = (
            shapes.layout.lanes,
            shapes.layout.length,
            shapes.layout.rows,
        )
        self.mask = constant("i1", 1, self.count) if self.count > 1 else TRUE
        self.culprit: Reg | None = None  # the one lane that runs a doomed block
        self.provided = TRUE  # whether the next access of a single lane is for real
        self.threads = 0  # slots whose local arrays must outlive this vector's turn
        self.hoisted: dict[Instruction, Callable[[int], Reg]] = {}
        """The accesses that were checked ahead of their loops, with the offset of each row."""
        self.firsts: dict[Value, Sequence[Reg]] = {}
        self.vectors: dict[Value, Reg] = {}
        self.parts: dict[Instruction, Sequence[Sequence[Reg]]] = {}

    @property
    def alone(self) -> bool:
        """Whether exactly one thread is running."""
        return self.count == 1 or self.culprit is not None

    def rows_of(self, value: Value) -> range:
        return range(1 if self.shapes[value].level is Level.UNIFORM else self.rows)

    def first(self, value: Value, row: int = 0) -> Reg:
        if isinstance(value, Constant):
            assert isinstance(value.value, int | str)
            return constant(scalar_type(value), value.value)
        assert isinstance(value, Instruction)
        shape = self.shapes[value]
        if self.culprit and not shape.uniform:
            return self.lane(value, self.culprit)
        row = row if shape.level is Level.ROW else 0
        if shape.proved:
            return self.firsts[value][row]
        if (value, row) not in self.w.memo:
            if shape.test is Test.LANES:
                found = self.w.extract(self.frozen(value), row * self.length)
            else:
                found = arithmetic.compute(
                    self.w, value, [self.first(v, row) for v in value.operands], self.unit.target
                )
            self.w.memo[value, row] = found
        return self.w.memo[value, row]

    def vector(self, value: Value) -> Reg:
        if value in self.vectors:
            return self.vectors[value]
        if value not in self.w.memo:
            shape = self.shapes[value]
            if shape.proved:
                rows = self.firsts.get(value) or [self.first(value)]
                self.w.memo[value] = self.spread(rows, shape.offsets)
            else:
                assert isinstance(value, Instruction)
                self.w.memo[value] = self.compute_vector(value)
        return self.w.memo[value]

    def frozen(self, value: Value) -> Reg:
        """A vector whose idle lanes may be looked at: otherwise they can be poison."""
        return self.w.freeze(self.vector(value))

    def either(self, value: Value) -> Reg:
        """A scalar if the lanes agree, else a vector."""
        uniform = self.shapes[value].uniform
        return (
            self.firsts[value][0]
            if uniform and value in self.firsts
            else self.first(value)
            if uniform
            else self.vector(value)
        )

    def compute_vector(self, inst: Instruction) -> Reg:
        return self.threshold(inst) or self.lane_by_lane(inst)

    def lane_by_lane(self, inst: Instruction) -> Reg:
        operands = [self.vector(value) for value in inst.operands]
        if inst.op in ops.DIVISIONS:
            return arithmetic.divide(self.w, inst, operands[0], self.either(inst.operands[1]))
        if inst.op == "select":
            operands[0] = self.either(inst.operands[0])
        return arithmetic.compute(self.w, inst, operands, self.unit.target)

    def threshold(self, test: Instruction) -> Reg | None:
        """Consecutive numbers against a shared bound: one compare of bytes serves all lanes."""
        if test.op != "icmp" or test.name in ("eq", "ne") or test.operands[0].type != "i32":
            return None
        w, side = self.w, int(not self.shapes[test.operands[0]].offsets)
        moving, bound, signed = test.operands[side], test.operands[1 - side], test.name[0] == "s"
        shape = self.shapes[moving]
        if (
            32 * self.count <= self.unit.target.vector_bits
            or not (shape.proved and self.shapes[bound].scalar)
            or shape.offsets != tuple(range(self.count))
        ):
            return None
        first, end = (
            w.convert("zs"[signed] + "ext", self.first(v), "i64") for v in (moving, bound)
        )
        way = test.name[1:] if side == 0 else {"l": "g", "g": "l"}[test.name[1]] + test.name[2]

        def in_bytes() -> list[Reg]:
            below = w.binary("add", w.binary("sub", end, first), int(way in ("le", "gt")))
            limit = w.splat(w.resize(w.clamp(below, 0, self.count), "i8"), self.count)
            return [
                w.compare("slt" if way[0] == "l" else "sge", sequence("i8", shape.offsets), limit)
            ]

        whole = w.compare("sle", first, (1 << 32 - signed) - self.count)
        wraps = may_wrap(moving, shape, signed)
        return w.choose(whole if wraps else TRUE, in_bytes, lambda: [self.lane_by_lane(test)])[0]

    def spread(self, firsts: Sequence[Reg], offsets: tuple[int, ...]) -> Reg:
        w, element = self.w, firsts[0].element
        if len(set(firsts)) == 1:
            vector = w.splat(firsts[0], self.count)
        elif element == "i1" and self.unit.target.vector_bits < 512:  # no mask registers
            words = self.spread([w.convert("sext", first, "i32") for first in firsts], ())
            vector = w.compare("slt", w.freeze(words), 0)
        elif element == "i1":
            kind, ones = f"i{self.count}", (1 << self.length) - 1
            total = zero = constant(kind, 0)
            for row, first in enumerate(firsts):
                total = w.binary(
                    "or", total, w.select(first, zero.constant(ones << row * self.length), zero)
                )
            vector = w.reinterpret(total, "i1", self.count)
        else:
            vector = w.concatenate([w.splat(first, self.length) for first in firsts])
        return (
            w.binary("add", vector, sequence(element, offsets * self.rows)) if offsets else vector
        )

    def lane(self, value: Value, lane: Reg) -> Reg:
        either = self.either(value)
        return self.w.extract(either, lane) if either.lanes else either

    def define(self, inst: Instruction, results: Sequence[Sequence[Reg]]) -> None:
        """Record an instruction's results, each as a vector or as its rows' first lanes."""
        if isinstance(inst.type, types.Struct):
            self.parts[inst] = results
        elif results and results[0][0].lanes:
            self.vectors[inst] = results[0][0]
        elif results:
            self.firsts[inst] = results[0]

    def leader(self) -> Reg:
        """The first lane that is running."""
        return self.culprit or (self.w.lowest(self.mask) if self.count > 1 else constant("i64", 0))

    def each_lane(
        self,
        operands: Sequence[Reg],
        results: Sequence[str],
        body: Callable[[Reg, list[Reg]], Sequence[Reg]],
        *,
        brief: bool = False,
    ) -> list[Reg]:
        """Run `body` on the running lanes in order, giving it the lane and that lane's operands.

        A `brief` body is worth an unrolled copy for when all lanes are running.
        """
        w = self.w

        def buffer(element: str, key: object) -> tuple[Reg, str]:
            stored = f"i{8 * types.size(element)}" if element[0] == "i" else element
            return w.variable(f"<{self.count} x {stored}>", (key, stored)), stored

        def at(lane: Reg, place: Reg, stored: str) -> Reg:
            return w.offset(place, w.binary("mul", lane, types.size(stored)))

        inputs = {reg: buffer(reg.element, i) for i, reg in enumerate(operands) if reg.lanes}
        outputs = [buffer(element, ~i) for i, element in enumerate(results)]
        for reg, (place, stored) in inputs.items():
            w.store(w.convert("zext", reg, stored), place)

        def turn(lane: Reg) -> None:
            scalars = {
                reg: w.convert("trunc", w.load(stored, 0, at(lane, place, stored)), reg.element)
                for reg, (place, stored) in inputs.items()
            }
            found = body(lane, [scalars.get(reg, reg) for reg in operands])
            for reg, (place, stored) in zip(found, outputs, strict=True):
                w.store(w.convert("zext", reg, stored), at(lane, place, stored))

        def everyone() -> list[Reg]:
            together = min(8, self.count) if brief else 1
            with w.repeat(constant("i64", self.count // together)) as index:
                for i in range(together):
                    turn(w.binary("add", w.binary("mul", index, together), i))
            return []

        def some() -> list[Reg]:
            def drop_lowest(left: Reg) -> Reg:
                return w.binary("and", left, w.binary("add", left, -1))

            with w.loop(w.bits(self.mask), drop_lowest, constant("i64", 0)) as left:
                turn(w.intrinsic("cttz", left, left, TRUE))
            return []

        if brief or self.mask == self.mask.constant(1):
            w.choose(w.all(self.mask), everyone, some, hint="")
        else:
            some()
        return [
            w.convert("trunc", w.load(stored, self.count, place), element)
            for element, (place, stored) in zip(results, outputs, strict=True)
        ]

    def site(self, kind: str, inst: Instruction | None, size: int = 0, memory: str = "") -> Reg:
        file, line = inst.location if inst and inst.location else (None, None)
        sites = self.unit.sites
        return constant(
            "i64", sites.setdefault(abi.Site(kind, file, line, size, memory), len(sites))
        )

    def fault(self, site: Reg, lane: Reg, *details: Reg) -> None:
        """End the launch. This also ends the current LLVM block."""
        slot = self.w.binary("add", self.slot, lane)
        first, second = (*details, constant("i64", 0), constant("i64", 0))[:2]
        self.w.do(f"call void @lw_fault({CONTEXT}, {site}, {slot}, {first}, {second})")
        self.w.do("unreachable")


def context_address(w: Writer, name: str) -> Reg:
    return w.early("ptr", f"getelementptr i64, {CONTEXT}, i64 {abi.CONTEXT.index(name)}")


def context_word(w: Writer, name: str, element: str = "i64") -> Reg:
    return w.early(element, f"load {element}, {context_address(w, name)}")


def argument(w: Writer, element: str, offset: int) -> Reg:
    at = w.early("ptr", f"getelementptr i8, {context_word(w, 'arguments', 'ptr')}, i64 {offset}")
    stored = "i8" if element == "i1" else element
    return w.convert("trunc", w.early(stored, f"load {stored}, {at}, align 1"), element)


def allocation(w: Writer, offset: int) -> tuple[Reg, Reg]:
    """How far into its allocation a pointer argument points, and that allocation's size."""
    address, start, size = (argument(w, "i64", offset + at) for at in (0, 8, 16))
    return w.binary("sub", address, start), size
