"""Estimates the cycles that one thread takes under a layout."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import NamedTuple

from lanewise.ir import types
from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Block, Instruction, defined_by
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.layout import Layout
from lanewise.vectorizer.patterns import Pattern, classify
from lanewise.vectorizer.predication import short_arm
from lanewise.vectorizer.pressure import registers
from lanewise.vectorizer.ranges import trips
from lanewise.vectorizer.regions import Region
from lanewise.vectorizer.shapes import Level, Test
from lanewise.vectorizer.streams import pace
from lanewise.vectorizer.target import Target

_SCALAR_OP, _VECTOR_OP, _SLOW_OP = 0.15, 0.4, 5.0  # cycles; the last two for each register
_MISS = 15  # cycles for a mispredicted branch
_LANE_CYCLES = {
    Pattern.TABLE: 0.3,
    Pattern.NEARBY: 0.4,
    Pattern.WALKING: 0.4,
    Pattern.SPACED: 0.8,
    Pattern.SCATTERED: 1.2,
}


class Plan(NamedTuple):
    layout: Layout
    regions: Sequence[Region]
    shapes: list[Divergence]
    cycles: float
    lanewise: float  # the part of `cycles` spent on accesses made lane by lane
    rivals: Sequence[tuple[Layout, bool]] = ()  # see `abi.Description`

    @property
    def idle(self) -> float:
        """The share of lanes that hold no thread."""
        return 1 - math.prod(self.layout.block) / (self.layout.vectors * self.layout.lanes)

    @property
    def doubtful(self) -> bool:
        """Whether some shape holds only if a divisor or a mask is large."""
        return any(
            shape.test is Test.QUOTIENT or (shape.test is Test.LANES and inst.op == "and")
            for each in self.shapes
            for inst, shape in each.shapes.items()
        )

    @property
    def sweeps(self) -> bool:
        """Whether blocks can be run row by row, and their memory is laid out to gain from it."""
        shared = any(inst.op == "shared" for inst in self.regions[0].flow.home)
        return len(self.regions) == 1 and not shared and self.lanewise < 0.3 * self.cycles

    @property
    def improvable(self) -> bool:
        """Whether constants could help much, by shaping addresses or freeing local arrays."""
        return (
            self.layout.lanes == 1
            or self.lanewise > 0.1 * self.cycles
            or self.doubtful
            or any(loop.parent for region in self.regions for loop in region.flow.loops)
            or any(region.frequency > 1 for region in self.regions)  # a loop with a barrier
            or any(inst.op == "local" for region in self.regions for inst in region.flow.home)
        )


def estimate(
    regions: Sequence[Region], layout: Layout, target: Target, rival: Plan | None = None
) -> Plan:
    """A single lane's own shapes cannot tell which branches depend on data; a `rival`'s can."""
    analyses = [Divergence(region.flow, layout) for region in regions]
    branches = rival.shapes if rival and layout.lanes == 1 else analyses
    cycles = lanewise = 0.0
    for region, shapes, guide in zip(regions, analyses, branches, strict=True):
        for block, weight in block_weights(guide, layout).items():
            weight *= region.frequency
            if layout.lanes == 1 and _on_data(block, guide) and not short_arm(block, region.flow):
                cycles += weight * _MISS * _miss_rate(block, region.flow)
            checks = not guide.schedule.doomed.isdisjoint(block.successors)
            for inst in block:
                if checks and inst in (block.terminator, block.condition):
                    continue  # as free as the bounds checks are taken to be
                if inst.op not in ops.ACCESSES:
                    cycles += weight * _operation(inst, shapes, layout, target)
                    continue
                pattern = classify(inst, shapes, target)
                cost = weight * _access(inst, pattern, shapes, layout, target)
                cycles += cost
                lanewise += cost * (pattern in _LANE_CYCLES)
    # Fewer registers side by side hide less latency.
    thinness = max(target.vector_bits / 8 / layout.lanes, 1) if layout.lanes > 1 else 1
    scale = layout.vectors / math.prod(layout.block) * thinness**0.15
    plan = Plan(layout, regions, analyses, cycles * scale, lanewise * scale)
    if layout.rows > 1 and plan.doubtful:  # one row's wrong guess slows them all
        return plan._replace(cycles=plan.cycles * (1 + 0.15 * layout.rows))
    return plan


def block_weights(shapes: Divergence, layout: Layout) -> dict[Block, float]:
    """How often each block runs. A vector takes both arms, and its slowest lane's trips."""
    flow = shapes.flow
    headers = {loop.header: loop for loop in flow.loops}
    weights = {flow.order[0]: 1.0}
    for block in flow.order[1:]:
        parent = flow.parent[block]
        weights[block] = weights[parent] * (block not in shapes.schedule.doomed)
        if loop := headers.get(block):
            weights[block] *= trips(loop) * _lag(loop, shapes, layout)
        elif (
            layout.lanes == 1
            and shapes.schedule.leader[block] is block
            and _on_data(parent, shapes)
        ):
            weights[block] *= 0.7
    return weights


def _lag(loop: Loop, shapes: Divergence, layout: Layout) -> float:
    """The trips of a vector's slowest lane over those of an average one."""
    exits = [source for source, _ in loop.exits() if source in shapes.schedule.divergent]
    tests = [shapes[source.terminator.operands[0]] for source in exits]
    if layout.lanes == 1 or not any(test.varying or test.scalar for test in tests):
        return 1
    if not any(test.varying for test in tests):
        return 1.4  # only the rows differ
    if loop.parent and _lag(loop.parent, shapes, layout) > 1:
        return 1.3  # lanes that have waited once do not wait as long again
    tile = layout.rows > 1 and layout.pitch == layout.length  # its lanes agree more than a line's
    return 2.2 if tile else 2.5


def _on_data(block: Block, shapes: Divergence) -> bool:
    """Whether the block ends in a branch that lanes take with no pattern."""
    return block in shapes.schedule.divergent and shapes[block.terminator.operands[0]].varying


def _miss_rate(block: Block, flow: Flow) -> float:
    loop = flow.loop_of.get(block)
    if not loop or loop.blocks.issuperset(block.successors):
        return 0.2
    return 1 / trips(loop) if _counted(block, loop, flow) else 1.5  # each trip waits for the last


def _counted(block: Block, loop: Loop, flow: Flow) -> bool:
    test = defined_by(block.terminator.operands[0], "icmp")
    return test is not None and all(pace(value, loop, flow) is not None for value in test.operands)


def _operation(inst: Instruction, shapes: Divergence, layout: Layout, target: Target) -> float:
    shape, slow = shapes[inst], inst.op in ops.DIVISIONS or inst.op == "fdiv" or inst.name == "sqrt"
    if inst.op in ("call", "lookup"):
        return 0 if shape.uniform and layout.lanes > 1 else 10 * layout.lanes
    if inst.op == "br":
        return 0.5 * len(inst.operands)
    if inst.op not in ops.ARITHMETIC and inst.op != "reload":
        return 0
    if not shape.varying:
        return (_SLOW_OP if slow else _SCALAR_OP) * (1 if shape.uniform else layout.rows)
    widest = max([inst.type, *(value.type for value in inst.operands)], key=types.size)
    return (_SLOW_OP if slow else _VECTOR_OP) * registers(widest, layout, target)


def _access(
    inst: Instruction, pattern: Pattern, shapes: Divergence, layout: Layout, target: Target
) -> float:
    element, count = ops.accessed(inst)
    if pattern in _LANE_CYCLES:
        whole = pattern is Pattern.SPACED or (pattern is Pattern.SCATTERED and inst.op == "load")
        pieces = (
            0.8 + 0.2 * count if whole and types.size(element) >= 4 else count
        )  # see records.py
        return _LANE_CYCLES[pattern] * layout.lanes * pieces + 4
    if pattern is Pattern.SCALAR:
        return 0.2 + 0.3 * count
    offset = shapes[inst.operands[2]]
    rows = layout.rows if offset.level is Level.ROW or inst.op == "store" else 1
    if pattern is Pattern.ROWS:
        return rows * (0.2 + 0.4 * count)
    moves = rows * max(registers(element, layout, target) / layout.rows, 1)
    spread = (offset.span[1] - offset.span[0]) / types.size(element) / layout.length
    each = 1.2 if "leaps" in inst.flags else 0.6  # those are seldom in the nearest cache
    return 0.7 * rows + moves * (count + spread if pattern is Pattern.SHUFFLED else each * count)
