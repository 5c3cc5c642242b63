"""Sorts memory accesses by how their lanes lie in memory. Emitter and cost model go by this."""

from __future__ import annotations

from enum import Enum

from lanewise.ir import types
from lanewise.ir.flow import closure
from lanewise.ir.model import Instruction, Value, defined_by, known
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence, interleaved
from lanewise.vectorizer.ranges import interval
from lanewise.vectorizer.target import Target

_GENTLE = (
    ops.CONVERSIONS | ops.EXTREMES | {"add", "sub", "mul", "shl", "sdiv", "udiv", "ashr", "lshr"}
)
_GENTLE |= {"fadd", "fsub", "fmul", "fdiv", "intrinsic", "fma", "floor", "rint", "minnum", "maxnum"}


class Pattern(Enum):
    SCALAR = "one address"
    ROWS = "one address for each row"
    CONTIGUOUS = "consecutive elements"
    SHUFFLED = "close together: wide accesses and shuffles"
    SPACED = "far apart at constant distances: one scalar access a lane"
    SCATTERED = "anywhere: a gather or a scatter"
    NEARBY = "probably within a few elements of each other: a permute, else a gather"
    WALKING = "each lane walks its own row: loads and a transpose every few trips"
    TABLE = "within a kilobyte: permutes of the whole table"
    ACROSS = "the same element of each lane's local array"


SHAPED = frozenset(Pattern) - {Pattern.SCATTERED, Pattern.NEARBY, Pattern.WALKING, Pattern.TABLE}
"""The patterns in which each row's addresses follow from one scalar."""


def classify(access: Instruction, shapes: Divergence, target: Target) -> Pattern:
    if shapes.layout is not None and shapes.layout.lanes == 1:
        return Pattern.SCALAR
    pattern = _by_shape(access, shapes, target)
    uniform = all(shapes[bound].uniform for bound in access.operands[:2])
    if "walks" in access.flags and uniform and pattern in (Pattern.SCATTERED, Pattern.SPACED):
        element, count = ops.accessed(access)
        step, reach = types.size(element), target.vector_bits // 8
        fills = shapes.layout is not None and shapes.layout.lanes >= reach // max(step, 4)
        if fills and 2 * step * count <= reach:
            return Pattern.WALKING
    if (
        pattern is Pattern.SCATTERED
        and access.op == "load"
        and uniform
        and target.vector_bits == 512
    ):
        (element, count), plain = ops.accessed(access), not interleaved(access.operands[0])
        if plain and count == 1 and types.size(element) <= 4 and shapes.layout is not None:
            aligned = types.size(element) <= access.align
            if aligned and table_bytes(access) <= 1024 and shapes.layout.lanes >= 16:
                return Pattern.TABLE
            if shapes.layout.length >= 16 and _creeps(access.operands[2], shapes):
                return Pattern.NEARBY
    return pattern


def _creeps(offset: Value, shapes: Divergence) -> bool:
    """Whether an index is the thread's id, scaled and rounded, as when an image is resized."""

    def inputs(value: Value) -> list[Value]:
        inst = defined_by(value, *ops.ARITHMETIC)
        return inst.operands if inst and shapes[value].varying else []

    def gentle(value: Value) -> bool:
        inst = defined_by(value, *_GENTLE)
        rounds = inst and (inst.op != "intrinsic" or inst.name in _GENTLE)
        by_rows = inst and inst.op == "mul" and known(inst.operands[1]) is None
        return bool(rounds and not by_rows) or not shapes[value].varying

    return all(map(gentle, closure([offset], inputs)))


def table_bytes(load: Instruction) -> int:
    """How much of its array a load can reach."""
    low, high = interval(load.operands[2])
    reach = high + types.size(load.type) if low >= 0 else 1 << 64
    return min(reach, known(load.operands[1]) or reach)


def _by_shape(access: Instruction, shapes: Divergence, target: Target) -> Pattern:
    start, size, offset = (shapes[value] for value in access.operands[:3])
    element, count = ops.accessed(access)
    step, stores = types.size(element), access.op == "store"
    if unit := interleaved(access.operands[0]):
        alike = start.uniform and size.uniform and offset.uniform
        return Pattern.ACROSS if alike and unit == step else Pattern.SCATTERED
    if not (start.uniform and size.uniform) or offset.varying:
        return Pattern.SCATTERED
    if offset.uniform:
        return Pattern.SCALAR
    if access.op == "atomic":
        return Pattern.SCATTERED
    offsets = offset.offsets
    if not offsets:
        return Pattern.SCATTERED if stores else Pattern.ROWS
    if offsets == tuple(range(0, step * len(offsets), step)) and (count == 1 or not stores):
        return Pattern.CONTIGUOUS
    extent = (max(offsets) - min(offsets)) // step + count
    close = (
        2 * extent * step <= count * len(offsets) * target.vector_bits // 8
        and extent <= 16 * len(offsets)
        and not any(at % step for at in offsets)
    )
    dense = extent == count * len(offsets) == count * len(set(offsets))
    return (
        Pattern.SHUFFLED
        if close and (not stores or dense or target.masks(step))
        else Pattern.SPACED
    )
