"""Cuts a kernel at its barriers into regions, each of which runs for all vectors before the next.

Requires closed loops, and the shapes of a whole block. A region is a function that starts at one
*cut* and ends in `ret`, or in `suspend` at another. What lives across a cut is recomputed if it
follows from thread ids, kept as one scalar if the block agrees on it, and otherwise spilled.

Where only some threads reach a barrier, the others stop at an extra cut where they will rejoin,
if a barrier or a warp collective lies ahead of them.
The earliest cut with waiting threads runs next, which keeps the block in step.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lanewise.ir import ssa
from lanewise.ir.flow import Flow, closure, reverse_postorder
from lanewise.ir.model import Block, Constant, Function, Instruction, Value, defined_by
from lanewise.ir.types import is_integer
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.ranges import trips

_SHARED_OPS = ops.ARITHMETIC | ops.SOURCES - {"thread", "local"} | {"load", "part", "tallied"}
_LONGEST_RECIPE = 24  # instructions worth recomputing in place of a spill


@dataclass
class Region:
    function: Function
    flow: Flow
    full: bool  # every thread of the block runs it, or none does
    barrier: Instruction | None  # where it starts
    frequency: float = 1  # about how often a block runs it
    polls: bool = False  # it is part of a cycle, and looks for Ctrl-C once for all vectors

    def prelude(self) -> Iterator[Instruction]:
        """What the region computes alike for all threads before any of them changes memory.

        That is done once, so that all vectors see the same flag even if the first one resets it,
        as threads that leave a barrier together on a GPU nearly always do.
        """
        done: set[Value] = set()
        for block in self.flow.order if self.full and self.barrier else ():
            for inst in block.body:
                if ops.has_effect(inst) and inst.op not in ("br", "poll", "tallied"):
                    return
                shared = inst.op in _SHARED_OPS or "uniform" in inst.flags
                if shared and all(v in done or isinstance(v, Constant) for v in inst.operands):
                    done.add(inst)
                    yield inst
            if len(block.successors) != 1 or block.successors[0] in self.flow.loop_of:
                return


def split_regions(function: Function, shapes: Divergence) -> list[Region]:
    """The regions in order of priority; the first starts the kernel."""
    if not any(inst.op in ops.BARRIERS for inst in function.instructions()):
        return [Region(function, shapes.flow, True, None)]
    return _Splitter(function, shapes).regions()


class _Splitter:
    def __init__(self, function: Function, shapes: Divergence) -> None:
        self.function, self.shapes = function, shapes
        self.starts: dict[Block, tuple[bool, Instruction | None, float]] = {
            function.blocks[0]: (True, None, 1)
        }
        self.recipes: dict[Instruction, int] = {}
        self.find_recipes()
        self.cut()
        self.numbers = {block: i for i, block in enumerate(self.starts)}
        blocks = reverse_postorder(function.blocks[0])
        self.position = {inst: i for i, inst in enumerate(i for block in blocks for i in block)}
        self.live = self.liveness(blocks)
        self.carried = {
            start: sorted(self.ingredients(self.live[start]), key=self.position.__getitem__)
            for start in self.starts
        }
        spilled = dict.fromkeys(value for values in self.carried.values() for value in values)
        self.slots = {value: slot for slot, value in enumerate(spilled)}

    def find_recipes(self) -> None:
        """Which values to compute again after a cut, and how many instructions each takes."""
        for inst in (inst for block in self.shapes.flow.order for inst in block.body):
            operands = [v for v in inst.operands if isinstance(v, Instruction)]
            cheap = inst.op in ops.ARITHMETIC and inst.op not in ops.DIVISIONS
            cheap = cheap or (inst.op in ops.DIVISIONS and len(operands) == 1)
            if inst.op in ops.SOURCES:
                self.recipes[inst] = 0
            elif cheap and is_integer(inst.type):
                length = 1 + sum(self.recipes.get(v, 0) for v in operands)
                shared = not self.shapes[inst].uniform  # a scalar is as cheap to carry as its parts
                at_hand = all(
                    v in self.recipes or (shared and self.shapes[v].uniform) for v in operands
                )
                if at_hand and length <= _LONGEST_RECIPE:
                    self.recipes[inst] = length

    def cut(self) -> None:
        flow, schedule = self.shapes.flow, self.shapes.schedule
        stops = [b for b in flow.order if any(inst.op in ops.BARRIERS for inst in b.body)]
        meetings = [b for b in flow.order if any(map(ops.needs_its_warp, b.body))]
        leading = closure(stops + meetings, flow.predecessors.__getitem__)
        rejoins = {waiter for b in stops for waiter in schedule.pending[b] if waiter in leading}
        counts = {loop: trips(loop) for loop in flow.loops}
        for block in flow.order:
            full = schedule.leader[block] is flow.order[0]
            frequency = math.prod(count for loop, count in counts.items() if block in loop.blocks)
            if block in rejoins:
                block = ssa.split_block(self.function, block, 0)
                self.starts[block] = False, None, frequency
            while barrier := next((i for i in block.body if i.op in ops.BARRIERS), None):
                at, number = block.body.index(barrier), (len(self.starts),)
                del block.body[at]
                if barrier.op == "count":
                    block.body.insert(
                        at, Instruction("tally", "void", barrier.operands, [], "", number)
                    )
                    barrier.op, barrier.operands, barrier.numbers = "tallied", [], number
                    block.body.insert(at := at + 1, barrier)
                block = ssa.split_block(self.function, block, at)
                self.starts[block] = full, barrier, frequency

    def ingredients(self, values: Iterable[Instruction]) -> set[Instruction]:
        """What must be carried across a cut for `values` to be had after it."""

        def parts(inst: Instruction) -> list[Instruction]:
            return [v for v in inst.operands if isinstance(v, Instruction) and inst in self.recipes]

        return {inst for inst in closure(values, parts) if inst not in self.recipes}

    def liveness(self, blocks: list[Block]) -> dict[Block, set[Instruction]]:
        live: dict[Block, set[Instruction]] = {block: set() for block in blocks}
        changed = True
        while changed:
            changed = False
            for block in reversed(blocks):
                values: set[Value] = set()
                for target in block.successors:
                    values |= (
                        self.ingredients(live[target]) if target in self.starts else live[target]
                    )
                    values.update(phi.incoming(block) for phi in target.phis)
                values.update(v for inst in block.body for v in inst.operands)
                needed = {v for v in values if isinstance(v, Instruction)}.difference(block)
                changed |= needed != live[block]
                live[block] = needed
        return live

    def regions(self) -> list[Region]:
        made = []
        for start, facts in self.starts.items():
            function = self.extract(start)
            ops.tidy(function)
            made.append(region := Region(function, ssa.close_loops(function), *facts))
            for block in (b for b in function.blocks if b not in region.flow.loop_of):
                region.polls |= any(inst.op == "poll" for inst in block.body)
                block.body = [inst for inst in block.body if inst.op != "poll"]
        return made

    def extract(self, start: Block) -> Function:
        """A copy of all that can run from `start` without passing a cut."""
        inside = closure([start], lambda b: [s for s in b.successors if s not in self.starts])
        blocks = {block: Block(block.name) for block in inside}
        copies = {inst: inst.copy() for block in inside for inst in block}
        entry = Block("resume")
        function = Function(f"{self.function.name}.{self.numbers[start]}", blocks=[entry])
        function.blocks += blocks.values()
        restored = self.restore(start, entry)
        entry.body.append(Instruction("br", "void", targets=[blocks[start]]))
        for old, block in blocks.items():
            block.phis = [copies[phi] for phi in old.phis]
            block.body = [copies[inst] for inst in old.body]
            for phi in block.phis:
                edges = [
                    (blocks[b], v)
                    for b, v in zip(phi.targets, phi.operands, strict=True)
                    if b in inside
                ]
                phi.targets, phi.operands = [b for b, _ in edges], [v for _, v in edges]
            if old.successors and old.successors[0] in self.starts:
                block.body[-1:] = self.suspend(old.successors[0])
            else:
                block.terminator.targets = [blocks[target] for target in old.successors]
        self.connect(function, copies, restored)
        for block in function.blocks:  # a value that is still in its slot needs no second spill
            block.body = [inst for inst in block.body if not _spills_back(inst)]
        return function

    def restore(self, start: Block, entry: Block) -> dict[Instruction, Instruction]:
        restored: dict[Instruction, Instruction] = {}
        for value in self.carried[start]:
            shape = self.shapes[value]
            restored[value] = Instruction(
                "reload",
                value.type,
                numbers=(self.slots[value], shape.bits, shape.low),
                flags=frozenset({"uniform"} if shape.uniform else ()),
                range=value.range,
            )

        def parts(inst: Instruction) -> list[Instruction]:
            return [v for v in inst.operands if isinstance(v, Instruction) and v in self.recipes]

        wanted = closure((v for v in self.live[start] if v in self.recipes), parts)
        for value in sorted(wanted, key=self.position.__getitem__):
            restored[value] = copy = value.copy()
            copy.operands = [
                restored[v] if isinstance(v, Instruction) else v for v in copy.operands
            ]
        entry.body += restored.values()
        return restored

    def suspend(self, cut: Block) -> list[Instruction]:
        spills = [
            Instruction(
                "spill",
                "void",
                [value],
                numbers=(self.slots[value],),
                flags=frozenset({"uniform"} if self.shapes[value].uniform else ()),
            )
            for value in self.carried[cut]
        ]
        return [*spills, Instruction("suspend", "void", numbers=(self.numbers[cut],))]

    @staticmethod
    def connect(
        function: Function,
        copies: dict[Instruction, Instruction],
        restored: dict[Instruction, Instruction],
    ) -> None:
        """Point each use at the copy of its definition, the restored value, or a phi of the two."""
        flow, entry = Flow(function), function.blocks[0]
        home = flow.home
        order = {inst: i for block in function.blocks for i, inst in enumerate(block)}
        repairs = {
            value: ssa.Repair(flow, {entry: restored[value], home[copies[value]]: copies[value]})
            for value in restored.keys() & copies.keys()
        }
        for block, user in [(b, inst) for b in function.blocks[1:] for inst in b]:
            for i, value in enumerate(user.operands):
                if not isinstance(value, Instruction):
                    continue
                if value not in repairs:
                    user.operands[i] = copies.get(value) or restored[value]
                elif user.op == "phi":
                    user.operands[i] = repairs[value].leaving(user.targets[i])
                elif home[copies[value]] is block and order[copies[value]] < order[user]:
                    user.operands[i] = copies[value]
                else:
                    user.operands[i] = repairs[value].at_start(block)


def _spills_back(inst: Instruction) -> bool:
    source = defined_by(inst.operands[0], "reload") if inst.op == "spill" else None
    return source is not None and source.numbers[0] == inst.numbers[0]
