"""Finds the loop nests whose accesses can all be checked once, before the nest starts.

Requires closed loops. An index qualifies if it is *affine*: a start, plus a step for each trip of
each loop round it. If every loop's trips are bounded as well, the index's extremes are known ahead.
`emit/hoisting.py` tests those, and picks between two copies of the nest: with checks, and without.
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from lanewise.ir.flow import Loop
from lanewise.ir.model import Block, Instruction, Value, defined_by, known
from lanewise.vectorizer import ops, ranges
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.patterns import SHAPED, classify
from lanewise.vectorizer.target import Target

_MOST_COPIED = 900  # instructions of one function

Loops = frozenset[Loop]


class Limit(NamedTuple):
    """A loop goes round again only if `low` compares so with `high`."""

    predicate: str  # slt, sle, ult, ule or ne
    low: Value
    high: Value


class Nest:
    def __init__(self, loop: Loop, shapes: Divergence, target: Target) -> None:
        self.loop, self.shapes, self.flow = loop, shapes, shapes.flow
        self.blocks = [block for block in self.flow.order if block in loop.blocks]
        self._moves: dict[Value, Loops | None] = {}
        self.limits: dict[Loop, Limit] = {}
        for inner in dict.fromkeys(self.flow.loop_of[block] for block in self.blocks):
            if limit := next(self._limits(inner), None):
                self.limits[inner] = limit
        self.accesses = [
            inst
            for block in self.blocks
            for inst in block.body
            if inst.op in ops.ACCESSES
            and not (ranges.inside(inst) and shapes[inst.operands[2]].proved)
            and classify(inst, shapes, target) in SHAPED
            and not any(map(self.defines, inst.operands[:2]))
            and (loops := self.moves(inst.operands[2])) is not None
            and loops <= self.limits.keys()
        ]

    def defines(self, value: Value) -> Instruction | None:
        inside = isinstance(value, Instruction) and self.flow.home.get(value) in self.loop.blocks
        return value if inside and isinstance(value, Instruction) else None

    def moves(self, value: Value, depth: int = 48) -> Loops | None:
        """The loops in whose trips `value` is affine, or None if it is not."""
        if value not in self._moves:
            inst, unknown = self.defines(value), self.shapes[value].varying or not depth
            self._moves[value] = None
            if not unknown:
                self._moves[value] = self._combine(inst, depth - 1) if inst else frozenset()
        return self._moves[value]

    def _combine(self, inst: Instruction, depth: int) -> Loops | None:
        if inst.op == "phi":
            loop = self.flow.loop_of[self.flow.home[inst]]
            step = self.step(inst) if inst in loop.header.phis else None
            if not step or any(self.moves(term, depth) != frozenset() for term in step.terms):
                return None
            start = self.moves(inst.incoming(self.flow.preheader(loop)), depth)
            return None if start is None else start | {loop}
        found = [self.moves(value, depth) for value in inst.operands]
        parts = [loops for loops in found if loops is not None]
        if inst.op not in ops.ARITHMETIC or len(parts) < len(found):
            return None
        if inst.op in ops.EXTREMES:  # a clamp, which is presumed idle
            still = inst.operands[bool(parts[0])]
            linear = bool(parts[0]) != bool(parts[1]) and not self.shapes[still].offsets
        elif inst.op == "shl":
            linear = ops.constant_factor(inst) is not None
        elif inst.op == "xor":
            linear = known(inst.operands[1]) == -1
        elif inst.op == "mul":
            linear = not all(parts)
        else:
            linear = inst.op in ("add", "sub", "sext", "zext", "trunc")
        wide = all(value.type in ("i32", "i64") for value in (inst, *inst.operands))
        return frozenset().union(*parts) if linear and wide else None

    def step(self, phi: Instruction) -> ops.Linear | None:
        """What each trip adds to a counter."""
        step = ops.linear(phi.incoming(self.flow.loop_of[self.flow.home[phi]].latches[0]))
        counts = self.shapes[phi].proved and phi.type in ("i32", "i64")
        return step if counts and step.terms.pop(phi, 0) == 1 else None

    def _limits(self, loop: Loop) -> Iterator[Limit]:
        """Only those that move with this loop alone: a triangle's box would overstate it."""
        for block in reversed(self.blocks):
            leaves = self.flow.loop_of[block] is loop and block.condition
            if leaves and self.flow.dominates(block, loop.latches[0]):
                for limit in _needed_to_stay(block, loop):
                    low, high = self.moves(limit.low), self.moves(limit.high)
                    lanes_differ = any(self.shapes[value].offsets for value in limit[1:])
                    if low is None or high is None or (lanes_differ and limit.predicate == "ne"):
                        continue
                    if low | high == {loop}:
                        yield limit


def _needed_to_stay(block: Block, loop: Loop) -> Iterator[Limit]:
    stays = [target in loop.blocks for target in block.successors]
    work = [] if all(stays) else [block.terminator.operands[0]]
    while work:
        inst = defined_by(work.pop(), "icmp", "select", "and" if stays[0] else "or")
        if inst and inst.op == "select":
            lazy = known(inst.operands[1 + stays[0]]) == (not stays[0])  # && or ||
            work += [inst.operands[0], inst.operands[2 - stays[0]]] if lazy else []
        elif inst and inst.op != "icmp":
            work += inst.operands
        elif inst and inst.operands[0].type in ("i32", "i64"):
            sign, way = inst.name[:-2], inst.name[-2:]
            way = way if stays[0] else ranges.NEGATED[way]
            if way[0] == "g":
                yield Limit(f"{sign}l{way[1]}", *reversed(inst.operands))
            elif way != "eq":
                yield Limit(sign + way, *inst.operands)


def find_nests(shapes: Divergence, target: Target) -> dict[Block, Nest]:
    """By header. A nest takes in the loop round it, if that loses no access."""
    nests: dict[Loop, Nest] = {}
    room = _MOST_COPIED
    for loop in reversed(shapes.flow.loops) if shapes.flow.reducible else ():
        size = sum(len(block.body) for block in loop.blocks)
        inner = [nest for nest in nests.values() if nest.loop.header in loop.blocks]
        copied = sum(len(block.body) for nest in inner for block in nest.blocks)
        if size - copied > room:
            continue
        nest = Nest(loop, shapes, target)
        kept = {access for each in inner for access in each.accesses} <= set(nest.accesses)
        if nest.accesses and kept and loop in nest.limits:
            for each in inner:
                del nests[each.loop]
            nests[loop], room = nest, room + copied - size
    return {loop.header: nest for loop, nest in nests.items()}
