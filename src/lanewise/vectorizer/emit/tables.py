"""Look-ups in tables that fit in registers, by permutes in place of gathers."""

from __future__ import annotations

from lanewise.ir.types import power_of_two
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.writer import Reg, constant, sequence
from lanewise.vectorizer.patterns import table_bytes


def permute(lanes: Lanes, table: Reg, indices: Reg) -> Reg:
    """Each lane's choice among a table of 32-bit words, whose length is a power of two."""
    w, target = lanes.w, lanes.unit.target
    if not target.x86_masks:
        words = [w.extract(table, w.extract(indices, lane)) for lane in range(indices.lanes)]
        return w.build(words, indices.lanes)
    length = target.vector_bits // 32
    tables, pieces = w.cut(table, length), []
    for piece in w.cut(indices, length):
        if length == 16:
            pairs = zip(tables[::2], tables[1::2], strict=True)
            found = [
                w.intrinsic("x86.avx512.vpermi2var.d.512", piece, a, piece, b) for a, b in pairs
            ]
        else:
            found = [w.intrinsic("x86.avx2.permd", piece, each, piece) for each in tables]
        bit = table.lanes // len(found)
        while len(found) > 1:
            upper = w.compare("ne", w.binary("and", piece, bit), 0)
            found = [w.select(upper, b, a) for a, b in zip(found[::2], found[1::2], strict=True)]
            bit *= 2
        pieces += found
    return w.concatenate(pieces)


def load_from_table(access: Access) -> Reg:
    lanes, w = access.lanes, access.w
    access.check(scalar=False)
    size = max(power_of_two(table_bytes(access.inst)), 128)
    before, whole = access.bounds()  # a table that is counted from 1 starts ahead of its memory
    first, end = (
        w.splat(w.resize(w.clamp(w.binary("sub", edge, before), 0, size), "i16"), size)
        for edge in (whole.constant(0), whole)
    )
    places = sequence("i16", range(size))
    inside = w.both(w.compare("uge", places, first), w.compare("ult", places, end))
    rest = constant("i8", 0, size)
    table = w.new(
        "i8", size, f"call {rest.type} @llvm.masked.load({access.base()}, {inside}, {rest})"
    )
    offsets = w.resize(lanes.frozen(access.offset), "i32")
    words = permute(lanes, w.reinterpret(table, "i32", size // 4), w.binary("lshr", offsets, 2))
    if access.step < 4:
        words = w.binary("lshr", words, w.binary("shl", w.binary("and", offsets, 3), 3))
    return w.convert("bitcast", w.resize(words, f"i{8 * access.step}"), access.element)
