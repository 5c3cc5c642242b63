"""Loads, each in the way that suits its pattern."""

from __future__ import annotations

from collections.abc import Sequence

from lanewise.ir.model import Instruction
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.prefetch import prefetch
from lanewise.vectorizer.emit.tables import load_from_table
from lanewise.vectorizer.emit.tiles import load_walking
from lanewise.vectorizer.emit.writer import Reg, constant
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
    elif pattern is Pattern.SCATTERED:
        at = access.address()
        results = [_gather(access, w.offset(at, d)) for d in distances]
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


def _gather(access: Access, addresses: Reg) -> Reg:
    lanes, w, element = access.lanes, access.w, access.element

    def gather(element: str, addresses: Reg, mask: Reg) -> Reg:
        idle = constant(element, 0, lanes.count)
        return w.new(
            element,
            lanes.count,
            f"call {idle.type} @llvm.masked.gather({addresses}, {mask}, {idle})",
        )

    if lanes.unit.target.gathers(access.step):
        return gather(element, addresses, lanes.mask)
    if lanes.unit.target.gathers(4) and access.step == 1:  # the word round a byte is on its page
        numbers = w.convert("ptrtoint", addresses, "i64")
        words = gather(
            "i32", w.convert("inttoptr", w.binary("and", numbers, -4), "ptr"), lanes.mask
        )
        shifts = w.binary("shl", w.binary("and", w.resize(numbers, "i32"), 3), 3)
        return w.resize(w.binary("lshr", words, shifts), element)
    # Idle lanes read what the first running lane does, which spares a branch for each lane.
    leading = w.splat(w.extract(addresses, lanes.leader()), lanes.count)
    return gather(element, w.select(lanes.mask, addresses, leading), lanes.mask.constant(1))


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
