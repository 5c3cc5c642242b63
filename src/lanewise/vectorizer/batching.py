"""Finds memory traffic that is cheaper in batches, where no other access can tell the difference.

Whether two arguments overlap is known only at the launch. So each batch gets a number, and an
`allow` instruction tells it at run time whether its array is apart from all that could interfere.
"""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator

from lanewise.ir import types
from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, integer
from lanewise.vectorizer import ops
from lanewise.vectorizer.ranges import trips
from lanewise.vectorizer.streams import pace

_GLOBAL = ("argument", "variable")


def defer_atomics(kernel: Function) -> None:
    """Flag `deferred` the atomics whose outcome nothing in the kernel reads.

    A worker logs those and applies many at once, so that cores do not fight over cache lines.
    """
    used = {value for inst in kernel.instructions() for value in inst.operands}
    accesses = _known_accesses(kernel.instructions()) or []
    arrays: dict[Value, list[Instruction]] = {}
    for access in accesses:
        arrays.setdefault(access.operands[0], []).append(access)
    for number, (start, group) in enumerate(arrays.items()):
        kinds = {(inst.op, inst.name, inst.type) for inst in group}
        silent = group[0].op == "atomic" and group[0].name != "cas" and used.isdisjoint(group)
        if silent and len(kinds) == 1 and defined_by(start, *_GLOBAL):
            _allow(
                kernel, kernel.blocks[0], number, group[0], (a for a in accesses if a not in group)
            )
            for atomic in group:
                atomic.flags, atomic.numbers = atomic.flags | {"deferred"}, (number,)


def mark_walks(function: Function, flow: Flow, numbers: Iterator[int]) -> None:
    """Flag `walks` the loads that move to the next element on each trip of a loop.

    If each lane walks a row of its own, one load a lane and a transpose can serve many trips. The
    loop gets `rewind` before it and `advance` at its end. A tile may also serve the next trip of an
    outer loop, so no store in the outermost one may reach it.
    """
    for block, loop in flow.loop_of.items():
        for load in [inst for inst in block.body if inst.op == "load" and inst.flags <= {"leaps"}]:
            element, count = ops.accessed(load)
            size = types.size(element) * count
            if trips(loop) < 3 or pace(load.operands[2], loop, flow) != size:
                continue
            *_, scope = _outwards(loop)
            accesses = _known_accesses(inst for each in scope.blocks for inst in each.body)
            stores = [access for access in accesses or () if access.op != "load"]
            fenced = any(inst.op == "fence" for each in scope.blocks for inst in each.body)
            if (
                accesses is None
                or fenced
                or any(store.operands[0] is load.operands[0] for store in stores)
            ):
                continue
            load.flags, load.numbers = frozenset({"walks"}), (next(numbers), loop is not scope)
            _allow(function, flow.preheader(scope), load.numbers[0], load, stores)
            for op, place in (("rewind", flow.preheader(loop)), ("advance", loop.latches[0])):
                place.body.insert(-1, Instruction(op, "void", numbers=load.numbers))


def _outwards(loop: Loop | None) -> Iterator[Loop]:
    while loop:
        yield loop
        loop = loop.parent


def _known_accesses(instructions: Iterable[Instruction]) -> list[Instruction] | None:
    """The accesses among `instructions`, provided that the array of each one is known."""
    accesses = []
    for inst in instructions:
        if inst.op in ops.ACCESSES and defined_by(inst.operands[0], *ops.SOURCES):
            accesses.append(inst)
        elif inst.op in ops.ACCESSES or (inst.op == "call" and "pure" not in inst.flags):
            return None
    return accesses


def _allow(
    function: Function,
    place: Block,
    number: int,
    access: Instruction,
    others: Iterable[Instruction],
) -> None:
    """Test, at the end of `place`, that the array of `access` is apart from those of `others`."""
    b = ops.Builder(function, place)

    def ends(of: Instruction) -> tuple[Value, Value]:
        start, size = (
            b.add(v.op, v.type, *v.operands, name=v.name, numbers=v.numbers)
            if isinstance(v, Instruction)
            else v
            for v in of.operands[:2]
        )
        return start, b.binary("add", start, size)

    origin = access.operands[0]
    assert isinstance(origin, Instruction)
    spaces = _GLOBAL if origin.op in _GLOBAL else (origin.op,)
    rivals = {
        other.operands[0]: other for other in others if defined_by(other.operands[0], *spaces)
    }
    with b.before(place):
        apart: Value = integer("i1", 1)
        for (start, end), (other, other_end) in zip(
            itertools.repeat(ends(access)), map(ends, rivals.values())
        ):
            clear = b.binary("or", b.compare("ule", end, other), b.compare("ule", other_end, start))
            apart = b.binary("and", apart, clear)
        b.add("allow", "void", apart, numbers=(number,))
