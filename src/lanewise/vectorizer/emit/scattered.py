"""Loads and stores whose lanes may be anywhere.

An offset is 64 bits wide, but nearly always a 32-bit index times a constant. The usual path tests
and uses that index, which takes half the registers, and leaves other cases to the native runtime.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce
from typing import NamedTuple

from lanewise.ir import types
from lanewise.ir.model import Value
from lanewise.vectorizer import ops
from lanewise.vectorizer.emit.access import Access, index_limit
from lanewise.vectorizer.emit.lanes import Lanes, context_word
from lanewise.vectorizer.emit.records import load_records, separate, spill_records
from lanewise.vectorizer.emit.tables import permute
from lanewise.vectorizer.emit.writer import FALSE, Reg, Writer, constant
from lanewise.vectorizer.patterns import Pattern
from lanewise.vectorizer.ranges import interval

_WINDOW = 32  # words: the two registers that one permute can choose from


class Places(NamedTuple):
    """Each lane's address is `base + index * scale`. No running lane has a negative `i32`."""

    base: Reg
    indices: Reg
    scale: int = 1

    def at(self, w: Writer, index: Reg) -> Reg:
        wide = w.convert("sext" if index.lanes else "zext", index, "i64")
        return w.element(self.base, wide, self.scale)


def visit(
    access: Access, reach: int, use: Callable[[Places], list[Reg]], *values: Reg
) -> list[Reg]:
    """Call `use` once `reach` bytes are known to lie at each place. `values` are a store's."""
    if reach == access.bytes and (access.safe or access.unit or not _in_one_array(access)):
        return use(checked_places(access))
    places, fits = _narrowed(access, reach)
    return list(access.w.choose(fits, lambda: use(places), lambda: access.slowly(values)))


def _in_one_array(access: Access) -> bool:
    return all(access.lanes.shapes[bound].uniform for bound in (access.start, access.size))


def checked_places(access: Access) -> Places:
    lanes, w = access.lanes, access.w
    access.check(scalar=False)
    offset, base = lanes.vector(access.offset), access.base()
    if access.unit:
        offset = access.interleave(offset if base.lanes else w.resize(offset, "i32"))
    if base.lanes:  # any address will do to measure from
        origin, addresses = context_word(w, "arguments"), w.offset(base, offset)
        distances = w.binary(
            "sub", w.convert("ptrtoint", addresses, "i64"), w.splat(origin, lanes.count)
        )
        return Places(w.convert("inttoptr", origin, "ptr"), distances)
    small = access.safe and interval(access.offset)[1] < 1 << 31
    return Places(base, w.resize(offset, "i32") if small else offset)


def _narrowed(access: Access, reach: int) -> tuple[Places, Reg]:
    """The places, and whether they are right and inside the allocation."""
    lanes, w = access.lanes, access.w
    terms, constant_part = ops.linear(access.offset)
    ahead, moving = constant("i64", constant_part), {}
    for term, factor in terms.items():
        if lanes.shapes[term].uniform:
            ahead = w.binary("add", ahead, w.binary("mul", lanes.first(term), factor))
        else:
            moving[term] = factor
    scale = math.gcd(8, *moving.values())
    narrow = all(_is_narrow(term) and 0 < factor < 1 << 24 for term, factor in moving.items())
    element, most = ("i32", (1 << 31) - 1) if narrow else ("i64", 1 << 62)
    parts = [w.resize(lanes.vector(term), element) for term in moving]
    # What all lanes share goes into the index too, unless a wrapped index could then pass.
    shift = w.binary("ashr", ahead, scale.bit_length() - 1)
    highest = 1 << 30 if all(interval(term)[1] <= most for term in moving) else 0
    shift = w.clamp(shift, -1 << 30, highest) if narrow else shift
    ahead = w.binary("sub", ahead, w.binary("mul", shift, scale))
    index = w.splat(w.resize(shift, element), lanes.count)
    for part, factor in zip(parts, moving.values(), strict=True):
        index = w.binary("add", index, w.binary("mul", part, factor // scale))
    size = lanes.first(access.size)
    room = index_limit(w, w.intrinsic("usub.sat", size, size, ahead), reach, scale)
    cap = w.binary("sub", room.constant(most), w.intrinsic("abs", shift, shift, FALSE))
    room = w.resize(w.intrinsic("umin", room, room, cap), element) if narrow else room
    bad = w.compare("uge", index, w.splat(room, lanes.count))
    if narrow and (weight := sum(moving.values()) // scale) > 1:  # the sum must not have wrapped
        bits = reduce(partial(w.binary, "or"), parts)
        bad = w.binary("or", bad, w.compare("uge", bits, most // weight))
    fits = w.binary("xor", w.any(w.both(lanes.mask, bad)), 1)
    return Places(w.offset(access.base(), ahead), index, scale), fits


def _is_narrow(term: Value) -> bool:
    low, high = interval(term)
    return low >= (0 if high >= 1 << 31 else -1 << 31) and high < 1 << 32


def load_scattered(access: Access) -> list[Reg]:
    lanes, w, element, step = access.lanes, access.w, access.element, access.step
    if access.count > 1 and access.bytes <= 4 and _in_one_array(access):
        return visit(access, 4, partial(_parts_of_words, access))

    def load(places: Places) -> list[Reg]:
        if access.pattern is Pattern.NEARBY:
            return _from_windows(access, places)
        if step == 4 and access.bytes == places.scale == 8 and lanes.unit.target.gathers(8):
            pairs = w.reinterpret(_gather(lanes, "i64", places), element, 2 * lanes.count)
            return separate(lanes, pairs, 2)
        if access.count > 1 and step >= 4:
            return load_records(lanes, element, access.count, _addresses(lanes, places))
        bases = (w.offset(places.base, distance) for distance in range(0, access.bytes, step))
        return [_gather(lanes, element, places._replace(base=base)) for base in bases]

    return visit(access, access.bytes, load)


def _parts_of_words(access: Access, places: Places) -> list[Reg]:
    w, words, bits = access.w, _gather(access.lanes, "i32", places), 8 * access.step
    parts = (w.resize(w.binary("lshr", words, i * bits), f"i{bits}") for i in range(access.count))
    return [w.convert("bitcast", part, access.element) for part in parts]


def _addresses(lanes: Lanes, places: Places) -> list[Reg]:
    """Scalar loads take a vector apart faster than extracting does; `volatile` keeps them."""
    w, leading = lanes.w, lanes.w.extract(places.indices, lanes.leader())
    index = w.select(lanes.mask, places.indices, w.splat(leading, lanes.count))  # spares branches
    buffer, size = w.variable(index.type, ("indices", index.element)), types.size(index.element)
    w.store(index, buffer)
    scalars = (
        w.load(index.element, 0, w.offset(buffer, i * size), True) for i in range(index.lanes)
    )
    return [places.at(w, scalar) for scalar in scalars]


def _gather(lanes: Lanes, element: str, places: Places) -> Reg:
    w, target, size = lanes.w, lanes.unit.target, types.size(element)
    if target.gathers(size):
        idle, at = constant(element, 0, lanes.count), places.at(w, places.indices)
        call = f"call {idle.type} @llvm.masked.gather({at}, {lanes.mask}, {idle})"
        return w.new(element, lanes.count, call)
    if target.gathers(4) and size == places.scale == 1:  # the word round a byte is on its page
        odd = w.binary("and", w.convert("ptrtoint", places.base, "i64"), 3)
        index = w.binary(
            "add", places.indices, w.splat(w.resize(odd, places.indices.element), lanes.count)
        )
        base = w.offset(places.base, w.binary("sub", odd.constant(0), odd))
        words = _gather(lanes, "i32", Places(base, w.binary("lshr", index, 2), 4))
        shifts = w.binary("shl", w.binary("and", w.resize(index, "i32"), 3), 3)
        return w.resize(w.binary("lshr", words, shifts), element)
    return load_records(lanes, element, 1, _addresses(lanes, places))[0]


def _from_windows(access: Access, places: Places) -> list[Reg]:
    """If each 16 lanes stay within a few words of the first of them, permute those words."""
    lanes, w, step = access.lanes, access.w, access.step
    index = w.freeze(places.indices)
    near = (4 * _WINDOW - step) // places.scale  # the bits that a distance may have
    pieces = w.cut(index, 16)
    firsts = [w.convert("sext", w.extract(piece, 0), "i64") for piece in pieces]
    steps = [w.binary("sub", piece, w.shuffle(piece, [0] * 16)) for piece in pieces]
    far = w.both(lanes.mask, w.compare("ne", w.binary("and", w.concatenate(steps), ~near), 0))
    starts = [places.at(w, first) for first in firsts]
    end = access.limit(lanes.first(access.size), 4 * _WINDOW)
    origin = w.convert("ptrtoint", access.base(), "i64")
    inside = (
        w.compare("ult", w.binary("sub", w.convert("ptrtoint", at, "i64"), origin), end)
        for at in starts
    )

    def permuted() -> list[Reg]:
        found = []
        for at, distances in zip(starts, steps, strict=True):
            distances = w.binary("mul", w.resize(distances, "i32"), places.scale)
            words = permute(lanes, w.load("i32", _WINDOW, at), w.binary("lshr", distances, 2))
            found.append(w.binary("lshr", words, w.binary("shl", w.binary("and", distances, 3), 3)))
        narrow = w.resize(w.concatenate(found), f"i{8 * step}")
        return [w.convert("bitcast", narrow, access.element)]

    close = w.both(w.binary("xor", w.any(far), 1), *inside)
    return list(w.choose(close, permuted, lambda: [_gather(lanes, access.element, places)], ""))


def store_scattered(access: Access, values: Sequence[Reg]) -> None:
    lanes, w = access.lanes, access.w

    def store(places: Places) -> list[Reg]:
        record_of = spill_records(lanes, values)

        def one(lane: Reg, scalars: list[Reg]) -> list[Reg]:
            w.store(record_of(lane), places.at(w, scalars[0]))
            return []

        return lanes.each_lane([places.indices], [], one, brief=True)

    visit(access, access.bytes, store, *values)
