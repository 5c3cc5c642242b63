"""Finds the integer arguments that would give better code if they were known, and small.

A stride of 3 turns gathers into shuffles, a radius of 2 unrolls a loop, a divisor becomes a shift.
Once a kernel has run for long enough, it is compiled again with those values.
"""

from __future__ import annotations

from collections.abc import Iterator

from lanewise.ir import types
from lanewise.ir.flow import closure
from lanewise.ir.model import Instruction, Value, defined_by, known
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence

_MIXERS = ops.DIVISIONS | {"mul", "shl", "lshr", "ashr", "and", "xor"}


def wishes(whole: Divergence) -> list[tuple[int, int]]:
    """The offset and size of each, among the packed arguments."""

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
    return sorted({place for value in roots for place in _argument(value)})


def _argument(value: Value) -> Iterator[tuple[int, int]]:
    """Where `value` lies, if it is a whole parameter or a field of a struct passed by value."""
    if not isinstance(value, Instruction) or value.type not in ("i32", "i64"):
        return
    size, part = types.size(value.type), defined_by(value, "part")
    load = defined_by(part.operands[0] if part else value, "load")
    struct = defined_by(load.operands[0], "context") if load else None
    if value.op == "argument" and not value.name and not value.flags:
        yield value.numbers[0], size
    elif load and struct and (offset := known(load.operands[2])) is not None:
        yield struct.numbers[0] + offset + size * (part.numbers[0] if part else 0), size
