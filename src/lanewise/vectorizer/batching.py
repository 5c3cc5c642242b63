"""Finds memory traffic that is cheaper in batches, where no other access can tell the difference.

Whether two arguments overlap is known only at the launch. So each batch gets a number, and an
`allow` instruction tells it at run time whether its array is apart from all that could interfere.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, integer
from lanewise.vectorizer import ops
from lanewise.vectorizer.ranges import trips
from lanewise.vectorizer.regions import Region
from lanewise.vectorizer.schedule import doomed_blocks
from lanewise.vectorizer.streams import pace

_GLOBAL = ("argument", "variable")
_SIGNALS = ("cas", "xchg")  # the host may be watching for these


def defer_atomics(kernel: Function) -> None:
    """Flag `deferred` the atomics whose outcome nothing in the kernel reads.

    A worker logs those and applies many at once, so that cores do not fight over cache lines.
    """
    used = {value for inst in kernel.instructions() for value in inst.operands}
    accesses = _known_accesses(set(kernel.blocks) - doomed_blocks(Flow(kernel)), kernel) or []
    arrays: dict[Value, list[Instruction]] = {}
    for access in accesses:
        arrays.setdefault(access.operands[0], []).append(access)
    numbers = itertools.count()
    for start, group in arrays.items():
        silent = all(inst.op == "atomic" and inst.name not in _SIGNALS for inst in group)
        if not (silent and used.isdisjoint(group) and defined_by(start, *_GLOBAL)):
            continue
        kinds: dict[object, list[Instruction]] = {}
        for atomic in group:
            kinds.setdefault((atomic.name, atomic.type), []).append(atomic)
        for alike in kinds.values() if _own_fields(list(kinds.values())) else ():
            number, others = next(numbers), (a for a in accesses if a not in group)
            _allow(kernel, kernel.blocks[0], number, alike[0], others)
            for atomic in alike:
                atomic.flags, atomic.numbers = atomic.flags | {"deferred"}, (number,)


def _own_fields(kinds: list[list[Instruction]]) -> bool:
    """Whether each kind of update keeps to its own fields of a struct, so that they commute."""
    offsets = {inst: ops.linear(inst.operands[2]) for alike in kinds for inst in alike}
    period = math.gcd(*(f for each in offsets.values() for f in each.terms.values())) or 1 << 64
    fields = [
        {(offsets[inst].constant + i) % period for inst in alike for i in range(ops.extent(inst))}
        for alike in kinds
    ]
    return sum(map(len, fields)) == len(set().union(*fields))


def mark_walks(regions: Iterable[Region]) -> None:
    """Flag `walks` the loads that move to the next element on each trip of a loop.

    If each lane walks a row of its own, one load a lane and a transpose can serve many trips. The
    loop gets `rewind` before it and `advance` at its end. A tile may also serve the next trip of an
    outer loop, so no store in the outermost one may reach it.
    """
    numbers = itertools.count(-1, -1)  # apart from those of deferred atomics
    for region in regions:
        _mark_walks(region.function, region.flow, numbers)


def _mark_walks(function: Function, flow: Flow, numbers: Iterator[int]) -> None:
    for block, loop in ((b, flow.loop_of[b]) for b in flow.order if b in flow.loop_of):
        for load in [
            inst for inst in block.body if inst.op == "load" and "volatile" not in inst.flags
        ]:
            if defined_by(load.operands[0], "local"):
                continue
            if trips(loop) < 3 or pace(load.operands[2], loop, flow) != ops.extent(load):
                continue
            *_, scope = _outwards(loop)
            accesses = _known_accesses(scope.blocks, function)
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


def _known_accesses(blocks: set[Block], function: Function) -> list[Instruction] | None:
    """The accesses in `blocks`, provided that the array of each one is known."""
    accesses = []
    for inst in (inst for block in function.blocks if block in blocks for inst in block.body):
        start = defined_by(inst.operands[0], *ops.SOURCES) if inst.op in ops.ACCESSES else None
        if start:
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

    def again(value: Value) -> Value:
        if not isinstance(value, Instruction):
            return value
        operands = map(again, value.operands)
        return b.add(value.op, value.type, *operands, name=value.name, numbers=value.numbers)

    def ends(of: Instruction) -> tuple[Value, Value]:
        start, size = of.operands[:2]
        assert isinstance(start, Instruction)
        if start.op == "argument":
            slot = start.numbers[0] - 8 * ("anchored" not in start.flags)
            start, size = (b.add("argument", "i64", numbers=(slot + at,)) for at in (8, 16))
        else:
            start, size = again(start), again(size)
        return start, b.binary("add", start, size)

    origin = access.operands[0]
    assert isinstance(origin, Instruction)
    spaces = _GLOBAL if origin.op in _GLOBAL else (origin.op,)
    rivals = {
        other.operands[0]: other for other in others if defined_by(other.operands[0], *spaces)
    }
    with b.before(place):
        apart: Value = integer("i1", 1)
        for rival in rivals.values():
            (start, end), (other, other_end) = ends(access), ends(rival)
            clear = b.binary("or", b.compare("ule", end, other), b.compare("ule", other_end, start))
            apart = b.binary("and", apart, clear)
        b.add("allow", "void", apart, numbers=(number,))
