"""Asks early for memory whose pattern of use the hardware's prefetchers do not follow."""

from __future__ import annotations

from collections.abc import Hashable

from lanewise.ir.model import Value, defined_by
from lanewise.vectorizer import ops
from lanewise.vectorizer.emit.access import Access
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.writer import Reg, constant

_TRIPS_AHEAD, _BYTES_AHEAD = 4, 8192


def prefetch(access: Access) -> None:
    lanes, w, (least, most) = access.lanes, access.w, access.shape.span
    key = "prefetched", access.start, _neighbourhood(access.offset)
    if defined_by(access.start, "argument") and key not in w.memo and (ahead := _distance(access)):
        w.memo[key] = ahead
        for row in lanes.rows_of(access.offset):
            for line in range(least, most + 1, 64):
                at = w.offset(w.offset(access.row(row), ahead), line)
                w.do(f"call void @llvm.prefetch({at}, i32 0, i32 3, i32 1)")


def _distance(access: Access) -> Reg | None:
    """To what a wide access will touch in the next tile or vector, trips later, or further on."""
    lanes, w, (least, most) = access.lanes, access.w, access.shape.span
    flags, span = access.inst.flags, most - least + access.bytes
    if drift := _drift(lanes, access.offset):
        if lanes.unit.tiles:
            return w.binary("mul", drift, max(128 // span, 1))  # narrow tiles share a line
        if "once" in flags:
            return constant("i64", _BYTES_AHEAD)
        if flags & {"leaps", "wanders"} and not lanes.threads:  # each trip is a stream of its own
            return constant("i64", max(span, 256))
    if "leaps" not in flags or access.inst.op != "load":
        return None
    last = _last_offset(access)
    leap = w.binary("sub", access.first(), w.load("i64", 0, last))
    w.store(access.first(), last)
    return w.binary("mul", leap, _TRIPS_AHEAD)


def _last_offset(access: Access) -> Reg:
    """Where this vector keeps it. Vectors take turns in a loop that has a barrier."""
    lanes, w = access.lanes, access.w
    kind = f"[{lanes.threads // lanes.count or 1} x i64]"
    place = w.variable(kind, ("last offset", access.inst))
    w.prologue.append(f"store {kind} zeroinitializer, {place}")
    turn = w.binary("udiv", lanes.slot, lanes.count) if lanes.threads else constant("i64", 0)
    return w.offset(place, w.binary("mul", turn, 8))


def _neighbourhood(index: Value) -> Hashable:
    """Is equal for indices that differ by a constant, which one prefetch serves."""
    return frozenset(
        (_neighbourhood(inner.operands[0]) if (inner := defined_by(term, "sext", "zext")) else term)
        for term in ops.linear(index).terms
    )


def _drift(lanes: Lanes, index: Value, depth: int = 6) -> Reg | None:
    """How much an index will have grown in the next block, if it follows the block's id."""
    w, total = lanes.w, None
    for term, factor in ops.linear(index).terms.items():
        step = None
        if (inst := defined_by(term, "block")) and inst.numbers == (lanes.unit.layout.axis,):
            step = constant("i64", 1)
        elif (inst := defined_by(term, "sext", "zext", "trunc")) and depth:
            step = _drift(lanes, inst.operands[0], depth - 1)
        elif (inst := defined_by(term, *ops.EXTREMES, "select")) and depth:  # a clamp, mostly idle
            step = next(
                filter(None, (_drift(lanes, v, depth - 1) for v in inst.operands[-2:])), None
            )
        elif (inst := defined_by(term, "mul")) and depth:
            for moving, scale in (inst.operands, inst.operands[::-1]):
                if lanes.shapes[scale].uniform and (inner := _drift(lanes, moving, depth - 1)):
                    step = w.binary("mul", inner, w.resize(lanes.first(scale), "i64"))
        if step:
            step = w.binary("mul", step, factor)
            total = w.binary("add", total, step) if total else step
    return total
