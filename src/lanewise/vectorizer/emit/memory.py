"""Loads and stores, with their bounds checks.

Where an offset has a shape, one scalar test a row confirms both the shape and the bounds, and the
row is then a few wide instructions. Loads need no mask then: idle lanes read harmless memory. If
the test fails, the native runtime goes lane by lane, and faults only if a running lane is outside.
"""

from __future__ import annotations

from collections.abc import Sequence

from lanewise.ir import types
from lanewise.ir.model import Instruction, defined_by
from lanewise.vectorizer import ops, ranges
from lanewise.vectorizer.divergence import interleaved
from lanewise.vectorizer.emit.guards import guard
from lanewise.vectorizer.emit.lanes import CONTEXT, Lanes
from lanewise.vectorizer.emit.writer import NONTEMPORAL, TRUE, UNLIKELY, Reg, constant, sequence
from lanewise.vectorizer.patterns import Pattern, classify

_BUFFER_WORDS = 64 * 9  # the runtime's offsets, then up to eight elements for each lane


class Access:
    def __init__(self, lanes: Lanes, inst: Instruction) -> None:
        self.lanes, self.w, self.inst = lanes, lanes.w, inst
        self.start, self.size, self.offset = inst.operands[:3]
        self.element, self.count = ops.accessed(inst)
        self.step = types.size(self.element)
        self.bytes = self.step * self.count
        self.shape = lanes.shapes[self.offset]
        self.volatile = "volatile" in inst.flags
        self.unit = interleaved(self.start) if lanes.count > 1 else 0
        self.pattern = (
            Pattern.SCALAR if lanes.alone else classify(inst, lanes.shapes, lanes.unit.target)
        )
        self.safe = ranges.inside(inst, self.bytes)
        if not lanes.culprit:
            lanes.unit.counts[f"{self.pattern.name.lower()} {inst.op}"] += 1
            lanes.unit.counts["bounds check"] += not self.safe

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
        return self.w.intrinsic("usub.sat", size, size, size.constant(reach - 1))

    def check(self, offset: Reg) -> None:
        """Fault unless every running lane is inside. `offset` is a scalar if they all share it."""
        lanes, w = self.lanes, self.w
        if self.safe or not lanes.unit.boundscheck:
            return
        size = lanes.first(self.size) if lanes.alone else lanes.either(self.size)
        limit = self.limit(size, self.bytes)
        if offset.lanes or limit.lanes:
            offset, limit = (r if r.lanes else w.splat(r, lanes.count) for r in (offset, limit))
        outside = w.compare("uge", offset, limit)
        outside = w.both(lanes.mask, outside) if outside.lanes else outside
        with w.when(w.any(outside), UNLIKELY, returns=False):
            lane = w.lowest(outside) if outside.lanes else lanes.leader()
            lanes.fault(
                self.site(), lane, *(w.extract(r, lane) if r.lanes else r for r in (offset, size))
            )

    def address(self) -> Reg:
        """The checked address: one for a scalar access, otherwise one a lane."""
        lanes, w = self.lanes, self.w
        scalar = self.pattern is Pattern.SCALAR
        offset = lanes.first(self.offset) if scalar else lanes.vector(self.offset)
        self.check(offset)
        if self.inst.op == "load" and not scalar and not self.masked_gather:
            offset = w.select(lanes.mask, offset, offset.constant(0))
        if self.unit:
            lane = lanes.leader() if scalar else sequence("i64", range(lanes.count))
            whole = w.binary("mul", w.binary("and", offset, -self.unit), lanes.count)
            within = w.binary(
                "add", w.binary("mul", lane, self.unit), w.binary("and", offset, self.unit - 1)
            )
            offset = w.binary("add", whole, within)
        return w.offset(self.base(), offset)

    @property
    def masked_gather(self) -> bool:
        """Otherwise idle lanes read the allocation's first element, sparing a branch a lane."""
        lanes = self.lanes
        known = lanes.unit.boundscheck and lanes.shapes[self.start].uniform
        return lanes.unit.target.gathers(self.step) or not known

    def across(self) -> Reg:
        """The checked address of one element of every lane's copy of a local array."""
        offset = self.lanes.first(self.offset)
        self.check(offset)
        return self.w.offset(self.base(), self.w.binary("mul", offset, self.lanes.count))

    def extent(self) -> int:
        """How many elements a wide access to one row covers."""
        least, most = self.shape.span
        exact = (most - least) // self.step + self.count
        return types.round_up(exact, min(types.power_of_two(exact), self.lanes.length))

    def fits(self) -> Reg:
        """Whether the shape holds, and every row lies inside the allocation."""
        lanes, w, (least, most) = self.lanes, self.w, self.shape.span
        reach = most - least + self.bytes
        overreads = self.pattern is Pattern.SHUFFLED and self.inst.op == "load"
        if overreads and not defined_by(self.start, "shared", "variable"):  # those have slack
            reach, self.safe = self.extent() * self.step, False
        everyone = lanes.mask == lanes.mask.constant(1) and reach == most - least + self.bytes
        tests = [guard(lanes, self.offset)]
        if not (self.safe and self.shape.proved) and (lanes.unit.boundscheck or not everyone):
            limit = self.limit(lanes.first(self.size), reach)
            for row in lanes.rows_of(self.offset):
                tests.append(
                    w.compare("ult", w.binary("add", lanes.first(self.offset, row), least), limit)
                )
        return w.both(*tests)

    def row(self, row: int, distance: int = 0) -> Reg:
        first = self.w.offset(self.base(), self.lanes.first(self.offset, row))
        return self.w.offset(first, distance)

    def prefetch(self) -> None:
        """Ask for what a leaping access will want a few trips from now, going by its last leap."""
        lanes, w, (least, most) = self.lanes, self.w, self.shape.span
        import os

        D = int(os.environ.get("LW_PF") or 4)
        if "leaps" not in self.inst.flags or not D:
            return
        last = w.variable("i64", ("last offset", self.inst))
        w.prologue.append(f"store i64 0, {last}")
        leap = w.binary("sub", lanes.first(self.offset), w.load("i64", 0, last))
        w.store(lanes.first(self.offset), last)
        ahead = w.binary("mul", leap, D)
        for row in lanes.rows_of(self.offset):
            for distance in range(least, most + 1, 64):
                at = w.offset(w.offset(self.row(row), ahead), distance)
                w.do(f"call void @llvm.prefetch({at}, i32 0, i32 3, i32 1)")

    def slowly(self, values: Sequence[Reg]) -> list[Reg]:
        """Have the runtime load each lane, or store `values`."""
        lanes, w = self.lanes, self.w
        buffer = w.variable(f"[{_BUFFER_WORDS} x i64]", "lane buffer")
        places = [w.offset(buffer, 512 * (i + 1)) for i in range(self.count)]
        for value, place in zip(
            [lanes.frozen(self.offset), *values], [buffer, *places], strict=False
        ):
            w.store(value, place)
        kind = lanes.count | self.step << 8 | self.count << 16 | lanes.unit.boundscheck << 24
        site = constant("i64", int(self.site().name) << 32 | kind)
        bounds = f"{lanes.first(self.start)}, {lanes.first(self.size)}"
        arguments = f"{CONTEXT}, {buffer}, {bounds}, {w.bits(lanes.mask)}, {site}, {lanes.slot}"
        w.do(f"call void @lw_{self.inst.op}({arguments})")
        return [] if values else [w.load(self.element, lanes.count, place) for place in places]


def load(lanes: Lanes, inst: Instruction) -> None:
    access, w = Access(lanes, inst), lanes.w
    element, pattern = access.element, access.pattern
    distances = range(0, access.bytes, access.step)
    if pattern is Pattern.SCALAR:
        at = access.address()
        results = [w.load(element, 0, w.offset(at, d), access.volatile) for d in distances]
    elif pattern is Pattern.ACROSS:
        results = [w.load(element, lanes.count, access.across())]
    elif pattern is Pattern.SCATTERED:
        at = access.address()
        results = [_gather(access, w.offset(at, d), access.masked_gather) for d in distances]
    elif pattern is Pattern.ROWS:
        _load_rows(access)
        return
    else:
        results = list(
            w.choose(access.fits(), lambda: _load_wide(access), lambda: access.slowly([]))
        )
    lanes.define(inst, [[result] for result in results])


def _gather(access: Access, addresses: Reg, masked: bool) -> Reg:
    mask = access.lanes.mask if masked else access.lanes.mask.constant(1)
    idle = constant(access.element, 0, mask.lanes)
    call = f"call {idle.type} @llvm.masked.gather({addresses}, {mask}, {idle})"
    return access.w.new(access.element, mask.lanes, call)


def _load_rows(access: Access) -> None:
    """Each row reads one address."""
    lanes, w = access.lanes, access.w
    rows, distances = lanes.rows_of(access.offset), range(0, access.bytes, access.step)

    def usual() -> list[Reg]:
        return [
            w.load(access.element, 0, access.row(r, d), access.volatile)
            for d in distances
            for r in rows
        ]

    def by_element(scalars: Sequence[Reg]) -> list[Sequence[Reg]]:
        return [scalars[at : at + len(rows)] for at in range(0, len(scalars), len(rows))]

    if access.shape.proved:
        found = w.choose(
            access.fits(),
            usual,
            lambda: [w.extract(v, r * lanes.length) for v in access.slowly([]) for r in rows],
        )
        lanes.define(access.inst, by_element(found))
    else:
        found = w.choose(
            access.fits(),
            lambda: [lanes.spread(each, ()) for each in by_element(usual())],
            lambda: access.slowly([]),
        )
        lanes.define(access.inst, [[vector] for vector in found])


def _load_wide(access: Access) -> list[Reg]:
    lanes, w, offsets = access.lanes, access.w, access.shape.offsets
    element, distances = access.element, range(0, access.bytes, access.step)
    if access.pattern is not Pattern.SPACED:
        access.prefetch()

    def row(number: int) -> list[Reg]:
        if access.pattern is Pattern.CONTIGUOUS:
            return [
                w.load(element, lanes.length, access.row(number, d), access.volatile)
                for d in distances
            ]
        if access.pattern is Pattern.SHUFFLED:
            least = min(offsets)
            span = w.load(element, access.extent(), access.row(number, least), access.volatile)
            return [
                w.shuffle(span, [(at + d - least) // access.step for at in offsets])
                for d in distances
            ]
        columns = []
        for d in distances:
            found = {
                at: w.load(element, 0, access.row(number, at + d)) for at in dict.fromkeys(offsets)
            }
            columns.append(w.build([found[at] for at in offsets], lanes.length))
        return columns

    rows = [row(number) for number in lanes.rows_of(access.offset)]
    rows *= lanes.rows // len(rows)
    return [w.concatenate(column) for column in zip(*rows, strict=True)]


def store(lanes: Lanes, inst: Instruction) -> None:
    access, w = Access(lanes, inst), lanes.w
    pattern, distances = access.pattern, range(0, access.bytes, access.step)
    if pattern is Pattern.SCALAR:
        at, lane = access.address(), lanes.culprit or _last_lane(lanes)
        for value, distance in zip(inst.operands[3:], distances, strict=True):
            w.store(lanes.lane(value, lane), w.offset(at, distance), access.volatile)
        return
    values = [lanes.vector(value) for value in inst.operands[3:]]
    if pattern is Pattern.ACROSS:
        at = access.across()
        w.store(w.select(lanes.mask, values[0], w.load(access.element, lanes.count, at)), at)
    elif pattern is Pattern.SCATTERED:
        _scatter(access, values)
    else:
        masks = pattern is Pattern.CONTIGUOUS and lanes.unit.target.masks(access.step)
        fits = w.both(access.fits(), TRUE if masks else w.all(lanes.mask))
        mask = lanes.mask if masks else lanes.mask.constant(1)

        def wide() -> Sequence[Reg]:
            if (bypass := _bypasses_cache(access)) is None:
                return _store_wide(access, values, mask)
            return w.choose(
                bypass,
                lambda: _store_wide(access, values, mask.constant(1), streaming=True),
                lambda: _store_wide(access, values, mask),
                hint="",
            )

        w.choose(fits, wide, lambda: access.slowly(values))


def _bypasses_cache(access: Access) -> Reg | None:
    """Whether a store fills whole cache lines of an array too large to stay cached.

    Writing those straight to memory saves reading them first.
    """
    lanes, w, (least, most) = access.lanes, access.w, access.shape.span
    size = lanes.length * access.bytes
    dense = most - least + access.bytes == size and len(set(access.shape.offsets)) == lanes.length
    import os

    if (
        "streams" not in access.inst.flags
        or not dense
        or size % 64
        or access.pattern is Pattern.SPACED
        or not lanes.unit.target.x86_masks
    ):
        return None
    tests = [
        w.compare("uge", lanes.first(access.size), int(os.environ.get("LW_NT") or 16) << 20),
        w.all(lanes.mask),
    ]
    for row in lanes.rows_of(access.offset):
        address = w.convert("ptrtoint", access.row(row, least), "i64")
        tests.append(w.compare("eq", w.binary("and", address, 63), 0))
    return w.both(*tests)


def _last_lane(lanes: Lanes) -> Reg:
    """When lanes store to one address, the last one wins, as it does in a scatter."""
    bits = lanes.w.bits(lanes.mask)
    return (
        lanes.w.binary("xor", lanes.w.intrinsic("ctlz", bits, bits, TRUE), 63)
        if lanes.count > 1
        else bits
    )


def _scatter(access: Access, values: list[Reg]) -> None:
    lanes, w, at = access.lanes, access.w, access.address()

    def one(_: Reg, scalars: list[Reg]) -> list[Reg]:
        for i, value in enumerate(scalars[1:]):
            w.store(value, w.offset(scalars[0], i * access.step))
        return []

    lanes.each_lane([at, *values], [], one, brief=True)


def _store_wide(access: Access, values: list[Reg], mask: Reg, streaming: bool = False) -> list[Reg]:
    lanes, w, offsets = access.lanes, access.w, access.shape.offsets
    pieces = zip(w.cut(mask, lanes.length), *(w.cut(v, lanes.length) for v in values), strict=True)
    for number, (active, *columns) in enumerate(pieces):
        if access.pattern is Pattern.SPACED:
            for lane, at in enumerate(offsets):
                for i, column in enumerate(columns):
                    w.store(w.extract(column, lane), access.row(number, at + i * access.step))
            continue
        data, least = columns[0], min(offsets)
        if access.pattern is Pattern.SHUFFLED:
            source = {
                (at - least) // access.step + i: i * lanes.length + lane
                for lane, at in enumerate(offsets)
                for i in range(access.count)
            }
            places = range(access.extent())
            data = w.shuffle(w.concatenate(columns), [source.get(place, 0) for place in places])
            dense = len(source) == len(places)
            active = (
                constant("i1", 1, len(places))
                if dense
                else sequence("i1", [int(p in source) for p in places])
            )
        if streaming:
            w.do(f"store {data}, {access.row(number, least)}, align 64{NONTEMPORAL}")
        elif active == active.constant(1):
            w.store(data, access.row(number, least), access.volatile)
        else:
            w.do(f"call void @llvm.masked.store({data}, {access.row(number, least)}, {active})")
    return []
