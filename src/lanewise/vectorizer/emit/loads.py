"""Loads, each in the way that suits its pattern."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial

from lanewise.ir.model import Instruction
from lanewise.ir.types import power_of_two
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.prefetch import prefetch
from lanewise.vectorizer.emit.records import load_records, pick, separate
from lanewise.vectorizer.emit.scattered import load_scattered
from lanewise.vectorizer.emit.tables import load_from_table
from lanewise.vectorizer.emit.tiles import load_walking
from lanewise.vectorizer.emit.writer import FALSE, LIKELY, Reg, constant
from lanewise.vectorizer.patterns import Pattern


def load(lanes: Lanes, inst: Instruction) -> None:
    access, w = Access(lanes, inst), lanes.w
    element, pattern = access.element, access.pattern
    distances = range(0, access.bytes, access.step)
    if pattern is Pattern.SCALAR:
        at = access.address()
        results = [w.load(element, 0, w.offset(at, d), access.volatile) for d in distances]
    elif pattern is Pattern.ACROSS:
        results = [w.load(element, lanes.count, access.across())]
    elif pattern in (Pattern.SCATTERED, Pattern.NEARBY):
        results = load_scattered(access)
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
        results = list(w.choose(_fits(access), partial(_load_wide, access), *_otherwise(access)))
    lanes.define(inst, [[result] for result in results])


def _fits(access: Access) -> Reg:
    fits = access.fits()
    return access.fits_where_running(fits) if access.shared and access.strays else fits


def _otherwise(access: Access) -> tuple[Callable[[], list[Reg]], str]:
    """What to do when the shape does not hold, and how likely it is that it does."""
    unit = access.lanes.unit
    if access.doubtful and unit.target.gathers(4) and access.count == 1 and unit.spare_gathers:
        unit.spare_gathers -= 1
        return partial(load_scattered, access), ""
    maskable = access.pattern is Pattern.CONTIGUOUS and unit.target.masks(access.step)
    if maskable and access.count == 1 and not access.shared and access.strays:
        return partial(_load_masked, access), LIKELY
    return lambda: access.slowly([]), LIKELY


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

    fits = _fits(access)
    if access.shape.proved:
        found = w.choose(
            fits,
            usual,
            lambda: [w.extract(v, r * lanes.length) for v in access.slowly([]) for r in rows],
        )
        lanes.define(access.inst, by_element(found))
    else:
        found = w.choose(
            fits,
            lambda: [lanes.spread(each, ()) for each in by_element(usual())],
            *_otherwise(access),
        )
        lanes.define(access.inst, [[vector] for vector in found])


def _load_masked(access: Access) -> list[Reg]:
    """Only for rows that leave the array: masked loads do not train the hardware's prefetchers."""
    w, idle = access.w, constant(access.element, 0, access.lanes.length)

    def masked() -> list[Reg]:
        calls = (
            f"call {idle.type} @llvm.masked.load({access.row(number)}, {active}, {idle})"
            for number, active in enumerate(w.cut(access.lanes.mask, idle.lanes))
        )
        return [w.concatenate([w.new(idle.element, idle.lanes, call) for call in calls])]

    return list(w.choose(access.fits_where_running(FALSE), masked, lambda: access.slowly([])))


def _load_wide(access: Access) -> list[Reg]:
    rows = [load_row(access, number) for number in access.lanes.rows_of(access.offset)]
    rows *= access.lanes.rows // len(rows)
    return [access.w.concatenate(column) for column in zip(*rows, strict=True)]


def load_row(access: Access, number: int) -> list[Reg]:
    """A vector for each of the adjacent elements."""
    lanes, w, offsets = access.lanes, access.w, access.shape.offsets
    if access.pattern is Pattern.CONTIGUOUS:
        places = (access.row(number, at) for at in range(0, access.bytes, access.step))
        return [w.load(access.element, lanes.length, at, access.volatile) for at in places]
    if access.pattern is Pattern.SHUFFLED:
        return _load_shuffled(access, number)
    places = (access.row(number, at) for at in offsets)
    return load_records(lanes, access.element, access.count, list(places))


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
    ways = firsts[1]
    if 2 < ways == power_of_two(ways) >= access.count > 1 and firsts == list(
        range(0, ways * len(firsts), ways)
    ):
        records = w.shuffle(span, [place(min(i, extent - 1)) for i in range(ways * len(firsts))])
        return separate(access.lanes, records, ways)[: access.count]
    columns = ([(0, place(first + i)) for first in firsts] for i in range(access.count))
    return [w.concatenate(pick(access.lanes, [span], column)) for column in columns]
