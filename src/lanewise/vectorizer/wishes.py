"""Finds the integer arguments that would give better code if they were known, and small.

A stride of 3 turns gathers into shuffles, a radius of 2 unrolls a loop, a divisor becomes a shift.
Once a kernel has run for long enough, it is compiled again with those values.
"""

from __future__ import annotations

from lanewise.ir import types
from lanewise.ir.flow import closure
from lanewise.ir.model import Value, defined_by
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence

_MIXERS = ops.DIVISIONS | {"mul", "shl", "lshr", "ashr", "and", "xor"}


def wishes(whole: Divergence) -> list[tuple[int, int]]:
    """The offset and size of each, among the packed arguments. No two overlap."""

    def sources(value: Value) -> list[Value]:
        through = defined_by(value, "phi", *ops.ARITHMETIC)
        return through.operands if through and types.is_integer(through.type) else []

    indices = closure((i.operands[2] for i in whole.flow.home if i.op in ops.ACCESSES), sources)
    wanted = [
        operand
        for value in indices
        if (inst := defined_by(value, *_MIXERS)) and not whole[inst].uniform
        for operand in inst.operands
    ]
    wanted += [loop.latches[0].condition or loop.header.terminator for loop in whole.flow.loops]
    roots = closure((value for value in wanted if whole[value].uniform), sources)
    arguments = (inst for value in roots if (inst := defined_by(value, "argument")))
    numbers = (a for a in arguments if a.type in ("i32", "i64") and not a.name and not a.flags)
    found: list[tuple[int, int]] = []
    for at, size in sorted({(number.numbers[0], types.size(number.type)) for number in numbers}):
        if not found or at >= sum(found[-1]):  # the members of a union share their bytes
            found.append((at, size))
    return found
