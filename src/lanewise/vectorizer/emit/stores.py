"""Stores, each in the way that suits its pattern."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate

from lanewise.ir.model import Instruction, defined_by
from lanewise.ir.types import power_of_two, round_up
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.loads import load_row
from lanewise.vectorizer.emit.prefetch import prefetch
from lanewise.vectorizer.emit.records import pick, records_of, weave
from lanewise.vectorizer.emit.scattered import store_scattered
from lanewise.vectorizer.emit.writer import NONTEMPORAL, TRUE, Reg, sequence
from lanewise.vectorizer.patterns import Pattern

Source = tuple[int, int]
_UNCACHEABLE = 16 << 20  # bytes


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
        old = w.freeze(w.load(access.element, lanes.count, at))  # or LLVM makes a masked store
        w.store(w.select(lanes.mask, values[0], old), at)
    elif pattern is Pattern.SCATTERED:
        store_scattered(access, values)
    else:
        _store_rows(access, values)


def _store_rows(access: Access, values: list[Reg]) -> None:
    lanes, w, target = access.lanes, access.w, access.lanes.unit.target
    spaced, everyone = access.pattern is Pattern.SPACED, lanes.mask.constant(1)
    masks = not spaced and target.masks(access.step) and not _overlaps(access)
    # A masked store is as quick as any with AVX-512, but a load that follows it soon must wait.
    flow = lanes.shapes.flow
    reread = "streams" not in access.inst.flags and flow.home[access.inst] in flow.loop_of
    cheap = masks and target.vector_bits == 512
    always_masked = cheap and access.pattern is Pattern.CONTIGUOUS and not reread
    blends = access.shared and not (cheap or access.volatile or _overlaps(access))

    def wide(mask: Reg, *, streaming: bool = False) -> Callable[[], list[Reg]]:
        return lambda: _store_wide(access, values, mask, streaming, blends)

    def cached() -> Sequence[Reg]:
        if not spaced:
            prefetch(access)
        if always_masked or blends or not masks:
            return wide(lanes.mask if masks or blends else everyone)()
        return w.choose(w.all(lanes.mask), wide(everyone), wide(lanes.mask))

    def inside() -> Sequence[Reg]:
        if (bypass := _bypasses_cache(access)) is None:
            return cached()
        return w.choose(bypass, wide(everyone, streaming=True), cached, hint="")

    if masks or blends:
        fits = access.fits_where_running(access.fits()) if access.strays else access.fits()
    else:
        fits = w.both(access.fits(), w.all(lanes.mask))
    w.choose(fits, inside, lambda: access.slowly(values))


def _sources(access: Access) -> dict[int, Source]:
    """For each element of a row's span that is stored to: its value and its lane."""
    offsets, least = access.shape.offsets, access.shape.span[0]
    return {
        (at - least) // access.step + i: (i, lane)
        for lane, at in enumerate(offsets)
        for i in range(access.count)
    }


def _overlaps(access: Access) -> bool:
    return len(_sources(access)) < access.count * access.lanes.length


def _bypasses_cache(access: Access) -> Reg | None:
    """Whether a store fills whole cache lines of an array too large to stay cached.

    Writing those straight to memory saves reading them first.
    """
    lanes, w, (least, most) = access.lanes, access.w, access.shape.span
    size = lanes.length * access.bytes
    dense = most - least + access.bytes == size and not _overlaps(access)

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


def _store_wide(
    access: Access, values: list[Reg], mask: Reg, streaming: bool, blends: bool
) -> list[Reg]:
    lanes, w, offsets = access.lanes, access.w, access.shape.offsets
    pieces = zip(w.cut(mask, lanes.length), *(w.cut(v, lanes.length) for v in values), strict=True)
    for number, (active, *columns) in enumerate(pieces):
        if blends:
            columns, active = _blended(access, number, columns, active), active.constant(1)
        if access.pattern is Pattern.SPACED:
            for at, record in zip(offsets, records_of(lanes, columns), strict=True):
                w.store(record, access.row(number, at))
            continue
        shuffled = access.pattern is Pattern.SHUFFLED
        parts = _arrange(access, columns, active) if shuffled else [(columns[0], active)]
        at = min(offsets) - _lead(access) * access.step
        for data, running in parts:
            start, size = access.row(number, at), data.lanes * access.step
            at += size
            if streaming:
                w.do(f"store {data}, {start}, align {min(64, size)}{NONTEMPORAL}")
            elif running == running.constant(1):
                w.store(data, start, access.volatile)
            else:
                w.do(f"call void @llvm.masked.store({data}, {start}, {running})")
    return []


def _blended(access: Access, row: int, columns: list[Reg], active: Reg) -> list[Reg]:
    """With what idle lanes' places hold now, so that the store needs no mask."""
    w = access.w

    def blend() -> list[Reg]:
        return [
            w.select(active, new, w.freeze(old))
            for new, old in zip(columns, load_row(access, row), strict=True)
        ]

    return list(w.choose(w.all(active), lambda: columns, blend, hint=""))


def _lead(access: Access) -> int:
    """Elements to put before a row with gaps, so that its masked stores straddle no cache line."""
    shape, array = access.shape, defined_by(access.start, "shared")
    gaps = max(sources := _sources(access)) >= len(sources)
    known = array and not array.operands and shape.bits >= 6 and access.pattern is Pattern.SHUFFLED
    return (shape.low + shape.span[0]) % 64 // access.step if known and gaps else 0


def _real_or_last(last: Source, place: Source | None) -> Source:
    return place or last


def _arrange(access: Access, columns: list[Reg], active: Reg) -> Iterator[tuple[Reg, Reg]]:
    """A row's values and mask, a register at a time, in the order of memory."""
    lanes, w, lead = access.lanes, access.w, _lead(access)
    sources = {lead + place: source for place, source in _sources(access).items()}
    extent = max(sources) + 1
    padded = round_up(extent, min(power_of_two(extent), lanes.length))
    places = [sources.get(i) for i in range(padded)]
    in_order = [(i, lane) for lane in range(lanes.length) for i in range(access.count)]
    if places == in_order and access.count == power_of_two(access.count):
        registers = weave(lanes, columns)
    else:  # gaps draw on no other register
        filled = accumulate(places, _real_or_last, initial=sources[min(sources)])
        registers = pick(lanes, columns, list(filled)[1:])
    # Not one shuffle with zeros for the gaps: on that, LLVM's x86 back end can abort.
    masks = w.shuffle(active, [place[1] if place else 0 for place in places])
    for data, end in zip(registers, accumulate(each.lanes for each in registers), strict=True):
        part = places[end - data.lanes : end]
        mask = w.shuffle(masks, range(end - data.lanes, end))
        if all(part):
            yield data, mask
        elif any(part):
            real = sequence("i1", [int(place is not None) for place in part])
            mask = real if active == active.constant(1) else w.binary("and", w.freeze(mask), real)
            # LLVM would make the gaps poison, and its x86 back end can loop for ever on such bytes.
            yield w.freeze(data) if access.step < 4 else data, mask
        else:
            yield data, mask.constant(0)
