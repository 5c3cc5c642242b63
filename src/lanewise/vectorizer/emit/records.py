"""Moves between records, which hold one lane's adjacent elements, and a vector for each element.

A power of two of elements takes one round of two-register permutes for each factor of two.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence

from lanewise.ir import types
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.writer import Reg, Writer


def _register(lanes: Lanes, element: str, most: int) -> int:
    return min(lanes.unit.target.vector_bits // 8 // types.size(element), most)


def separate(lanes: Lanes, records: Reg, ways: int) -> list[Reg]:
    """Every `ways`-th element, from each possible start."""

    def halve(w: Writer, pieces: Sequence[Reg], ways: int) -> list[Reg]:
        if ways == 1:
            return [w.concatenate(pieces)]
        pairs = list(zip(pieces[::2], pieces[1::2], strict=True))
        even, odd = (
            halve(w, [w.shuffle(a, range(i, 2 * a.lanes, 2), b) for a, b in pairs], ways // 2)
            for i in (0, 1)
        )
        return [column for pair in zip(even, odd, strict=True) for column in pair]

    length = _register(lanes, records.element, records.lanes // ways)
    return halve(lanes.w, lanes.w.cut(records, length), ways)


def weave(lanes: Lanes, columns: Sequence[Reg]) -> list[Reg]:
    """The inverse of `separate`, as registers in the order of memory."""
    w, length = lanes.w, _register(lanes, columns[0].element, columns[0].lanes)
    if len(columns) == 1:
        return w.cut(columns[0], length)
    turns = [i // 2 + i % 2 * length for i in range(2 * length)]
    pairs = zip(weave(lanes, columns[::2]), weave(lanes, columns[1::2]), strict=True)
    return [w.shuffle(a, turns[at : at + length], b) for a, b in pairs for at in (0, length)]


def pick(lanes: Lanes, sources: Sequence[Reg], choices: Sequence[tuple[int, int]]) -> list[Reg]:
    """Registers that hold the chosen elements, each given by its source and its place there.

    Given more than two registers to draw on at once, LLVM may move the elements one by one.
    """
    w, length = lanes.w, _register(lanes, sources[0].element, sources[0].lanes)
    registers = [w.cut(source, length) for source in sources]
    places = [(registers[i][at // length], at % length) for i, at in choices]

    def collect(part: list[tuple[Reg, int]], wanted: list[Reg]) -> Reg:
        """Only the places that draw on the `wanted` registers come out right."""
        if len(wanted) <= 2:
            where = [at + length * (register == wanted[-1] != wanted[0]) for register, at in part]
            return w.shuffle(wanted[0], where, wanted[1] if wanted[1:] else None)
        first, rest = wanted[:2], wanted[2:]
        blend = [i + len(part) * (register not in first) for i, (register, _) in enumerate(part)]
        return w.shuffle(collect(part, first), blend, collect(part, rest))

    parts = (places[at : at + length] for at in range(0, len(places), length))
    return [collect(part, list(dict.fromkeys(register for register, _ in part))) for part in parts]


def load_records(lanes: Lanes, element: str, count: int, addresses: Sequence[Reg]) -> list[Reg]:
    w, ways = lanes.w, types.power_of_two(count)
    if count == 1 or types.size(element) < 4:
        columns = (
            [w.load(element, 0, w.offset(at, i * types.size(element))) for at in addresses]
            for i in range(count)
        )
        return [w.build(column, len(addresses)) for column in columns]
    padded = [min(i, count - 1) for i in range(ways)]
    records = [w.shuffle(w.load(element, count, at), padded) for at in addresses]
    return separate(lanes, w.concatenate(records), ways)[:count]


def _padded(columns: Sequence[Reg]) -> list[Reg]:
    return [*columns, *[columns[-1]] * (types.power_of_two(len(columns)) - len(columns))]


def spill_records(lanes: Lanes, columns: Sequence[Reg]) -> Callable[[Reg], Reg]:
    """Put the records on the stack, and return what loads that of any one lane."""
    w, element, count, padded = lanes.w, columns[0].element, len(columns), _padded(columns)
    size = types.size(element) * len(padded)
    buffer = w.variable(f"[{size * lanes.count} x i8]", ("records", size))
    for i, piece in enumerate(weave(lanes, padded)):
        w.store(piece, w.offset(buffer, i * piece.lanes * types.size(element)))
    return lambda lane: w.load(
        element, count * (count > 1), w.offset(buffer, w.binary("mul", lane, size))
    )


def records_of(lanes: Lanes, columns: Sequence[Reg]) -> list[Reg]:
    """What each lane stores: a short vector, or a scalar."""
    w, count, ways = lanes.w, len(columns), types.power_of_two(len(columns))
    if count == 1:
        return [w.extract(columns[0], lane) for lane in range(columns[0].lanes)]
    pieces = weave(lanes, _padded(columns))
    while pieces[0].lanes < ways:
        pieces = [w.concatenate(pair) for pair in zip(pieces[::2], pieces[1::2], strict=True)]
    return [w.shuffle(p, range(at, at + count)) for p in pieces for at in range(0, p.lanes, ways)]
