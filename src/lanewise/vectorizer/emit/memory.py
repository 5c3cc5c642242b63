"""Loads and stores, each in the way that suits its pattern."""

from __future__ import annotations

from collections.abc import Sequence

from lanewise.ir.model import Instruction
from lanewise.ir.types import power_of_two, round_up
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.prefetch import prefetch
from lanewise.vectorizer.emit.tables import load_from_table
from lanewise.vectorizer.emit.tiles import load_walking
from lanewise.vectorizer.emit.writer import NONTEMPORAL, TRUE, Reg, constant, sequence
from lanewise.vectorizer.patterns import Pattern

_UNCACHEABLE = 16 << 20  # bytes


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
    elif pattern is Pattern.TABLE:
        results = [load_from_table(access)]
    elif pattern is Pattern.WALKING:
        results = load_walking(access)
    elif pattern is Pattern.ROWS:
        _load_rows(access)
        return
    else:
        if pattern is not Pattern.SPACED:
            prefetch(access)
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

    def row(number: int) -> list[Reg]:
        if access.pattern is Pattern.CONTIGUOUS:
            return [
                w.load(element, lanes.length, access.row(number, d), access.volatile)
                for d in distances
            ]
        if access.pattern is Pattern.SHUFFLED:
            return _load_shuffled(access, number)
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


def _load_shuffled(access: Access, row: int) -> list[Reg]:
    """Whole registers cover the row's span. The last is moved back, so as not to pass its end."""
    w, (least, most) = access.w, access.shape.span
    extent = (most - least) // access.step + access.count
    size = min(
        access.lanes.unit.target.vector_bits // 8 // access.step, 1 << extent.bit_length() - 1
    )
    starts = [min(start, extent - size) for start in range(0, extent, size)]
    span = w.concatenate(
        [
            w.load(access.element, size, access.row(row, least + at * access.step), access.volatile)
            for at in starts
        ]
    )

    def place(element: int) -> int:
        return element // size * size + element - starts[element // size]

    firsts = [(at - least) // access.step for at in access.shape.offsets]
    return [w.shuffle(span, [place(first + i) for first in firsts]) for i in range(access.count)]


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

        def cached() -> Sequence[Reg]:
            if pattern is not Pattern.SPACED:
                prefetch(access)
            if lanes.unit.target.vector_bits == 512:
                return _store_wide(access, values, mask)
            return w.choose(  # AVX2's masked stores are slow
                w.all(mask),
                lambda: _store_wide(access, values, mask.constant(1)),
                lambda: _store_wide(access, values, mask),
            )

        def wide() -> Sequence[Reg]:
            if (bypass := _bypasses_cache(access)) is None:
                return cached()
            return w.choose(
                bypass,
                lambda: _store_wide(access, values, mask.constant(1), streaming=True),
                cached,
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

    if (
        "streams" not in access.inst.flags
        or not dense
        or size % 64
        or access.pattern is Pattern.SPACED
        or not lanes.unit.target.x86_masks
    ):
        return None
    tests = [
        w.compare("uge", lanes.first(access.size), _UNCACHEABLE),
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
            places = range(
                round_up(max(source) + 1, min(power_of_two(max(source) + 1), lanes.length))
            )
            data = w.shuffle(w.concatenate(columns), [source.get(place, 0) for place in places])
            dense = len(source) == len(places)
            # LLVM would make the gaps poison, and its x86 back end can loop for ever on that.
            data = data if dense else w.freeze(data)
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
