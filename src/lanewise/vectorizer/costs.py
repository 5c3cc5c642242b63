"""Chooses a layout by estimating the cycles that one thread takes under each candidate."""

from __future__ import annotations

import itertools
import math
import os
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lanewise.ir import types
from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Block, Instruction
from lanewise.vectorizer import layout as layouts
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.layout import Dim3, Layout
from lanewise.vectorizer.patterns import Pattern, classify
from lanewise.vectorizer.ranges import trips
from lanewise.vectorizer.regions import Region
from lanewise.vectorizer.shapes import Level
from lanewise.vectorizer.target import Target

_SCALAR_OP, _VECTOR_OP, _SLOW_OP = 0.15, 0.4, 5.0  # cycles; the last two for each register
_LANE_CYCLES = {Pattern.SPACED: 0.8, Pattern.SCATTERED: 1.2}
_CROWDED = 1.5  # live values for each register, past which spills cost more than latency does
_LARGEST = 2500  # vector instructions, past which compiling takes too long


class Plan(NamedTuple):
    layout: Layout
    regions: Sequence[Region]
    shapes: list[Divergence]
    cycles: float
    lanewise: float  # the part of `cycles` spent on accesses made lane by lane
    sweep: bool


def choose(regions: Sequence[Region], block: Dim3, target: Target, *, warps: bool) -> Plan:
    """With `warps`, a vector must be exactly a warp."""
    if warps:
        return _estimate(regions, layouts.linear(block, layouts.WARP), target)
    if forced := os.environ.get("LW_LAYOUT"):
        axis, length, lanes = map(int, forced.split(","))
        return _estimate(regions, layouts.tiled(block, axis, length, lanes), target)
    lanes = target.vector_bits // 8
    best = _estimate(regions, layouts.tiled(block, 0, lanes, lanes), target)
    while lanes > target.vector_bits // 32 and _crowded(best, target):
        lanes //= 2
        best = _estimate(regions, layouts.tiled(block, 0, lanes, lanes), target)
    tried = {best.layout}
    for layout in _alternatives(block, lanes):
        # Another layout is only worth the time to analyse while much is left to gain.
        idle = 1 - math.prod(block) / (best.layout.vectors * best.layout.lanes)
        if best.lanewise < 0.15 * best.cycles and idle < 0.3:
            break
        if layout not in tried:
            tried.add(layout)
            best = min(best, _estimate(regions, layout, target), key=lambda plan: plan.cycles)
    return best


def _crowded(plan: Plan, target: Target) -> bool:
    """Whether the vectors are too long: more lanes hide latency, but only while registers last."""
    size = reach = 0.0
    loads = []
    for region, shapes in zip(plan.regions, plan.shapes, strict=True):
        weights = _weights(region.flow, shapes, plan.layout)
        for block, live in _pressure(shapes, plan.layout, target).items():
            loads.append((weights[block] * region.frequency * len(block.body), live))
        for access in (inst for inst in region.flow.home if inst.op in ops.ACCESSES):
            pattern = classify(access, shapes, target)
            if pattern in (Pattern.CONTIGUOUS, Pattern.SHUFFLED):
                least, most = shapes[access.operands[2]].span
                allowed = 4 if pattern is Pattern.CONTIGUOUS else 16  # registers
                reach = max(
                    reach, (most - least) * plan.layout.rows / (allowed * target.vector_bits // 8)
                )
        size += sum(
            _registers(i.type, plan.layout, target) for i, s in shapes.shapes.items() if s.varying
        )
    hottest = sum(work for work, live in loads if live > _CROWDED * target.registers)
    return hottest > 0.3 * sum(work for work, _ in loads) or size > _LARGEST or reach > 1


def _pressure(shapes: Divergence, layout: Layout, target: Target) -> dict[Block, float]:
    """The most vector registers that are live at once in each block."""
    flow, times = shapes.flow, itertools.count()
    born, ends = {}, {}
    for block in flow.order:
        born |= {inst: next(times) for inst in block}
        ends[block] = born[block.terminator]
    dies = dict(born)
    for block in flow.order:
        for inst in block:
            for i, value in enumerate(inst.operands):
                if isinstance(value, Instruction) and shapes[value].varying:
                    place = inst.targets[i] if inst.op == "phi" else block
                    time, loop = (
                        ends[place] if inst.op == "phi" else born[inst],
                        flow.loop_of.get(place),
                    )
                    if loop and born[value] < born[next(iter(loop.header))]:
                        time = ends[loop.latches[0]]
                    dies[value] = max(dies[value], time)
    changes = [0.0] * (len(born) + 1)
    for inst, time in born.items():
        if shapes[inst].varying and inst.type != "i1":
            changes[time] += _registers(inst.type, layout, target)
            changes[dies[inst]] -= _registers(inst.type, layout, target)
    live = list(itertools.accumulate(changes))
    return {block: max(live[born[inst]] for inst in block) for block in flow.order}


def _alternatives(block: Dim3, lanes: int) -> Iterator[Layout]:
    if block[1] >= 4:
        yield layouts.tiled(block, 1, lanes, lanes)
    for length in (32, 16, 8):
        yield layouts.tiled(block, 0, length, lanes)
    yield layouts.linear(block, min(lanes, layouts.WARP))
    yield layouts.single(block)


def _estimate(regions: Sequence[Region], layout: Layout, target: Target) -> Plan:
    analyses = [Divergence(region.flow, layout) for region in regions]
    cycles = lanewise = 0.0
    streams = len(regions) == 1
    for region, shapes in zip(regions, analyses, strict=True):
        weights = _weights(region.flow, shapes, layout)
        for block, weight in weights.items():
            weight *= region.frequency
            for inst in block:
                streams &= inst.op != "shared"
                if inst.op not in ops.ACCESSES:
                    cycles += weight * _operation(inst, shapes, layout, target)
                    continue
                pattern = classify(inst, shapes, target) if layout.lanes > 1 else Pattern.SCALAR
                cost = weight * _access(inst, pattern, shapes, layout, target)
                cycles += cost
                lanewise += cost * (pattern in _LANE_CYCLES or pattern is Pattern.WALKING)
                streams &= pattern is not Pattern.SPACED
    scale = layout.vectors / math.prod(layout.block)
    return Plan(
        layout,
        regions,
        analyses,
        cycles * scale,
        lanewise * scale,
        streams and lanewise < 0.3 * cycles,
    )


def _weights(flow: Flow, shapes: Divergence, layout: Layout) -> dict[Block, float]:
    """How often each block runs. A vector takes both arms, and its slowest lane's trips."""
    headers = {loop.header: loop for loop in flow.loops}
    weights = {flow.order[0]: 1.0}
    tile = layout.rows > 1 and layout.pitch == layout.length  # its lanes agree more than a line's
    spread = 0.25 * (math.log2(layout.lanes) - tile)
    for block in flow.order[1:]:
        weights[block] = weights[flow.parent[block]]
        if block in headers:
            ragged = shapes.schedule.leader[block] is block and _depends_on_data(
                headers[block], shapes
            )
            weights[block] *= trips(headers[block]) * (1 + spread * ragged)
        elif block.terminator.op == "unreachable":
            weights[block] = 0
    return weights


def _depends_on_data(loop: Loop, shapes: Divergence) -> bool:
    conditions = (source.condition for source, _ in loop.exits())
    return any(condition and shapes[condition].varying for condition in conditions)


def _registers(kind: types.Type, layout: Layout, target: Target) -> float:
    size = types.size(kind) if isinstance(kind, str) and kind != "void" else 4
    return max(8 * size * layout.lanes / target.vector_bits, 1)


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
    return (_SLOW_OP if slow else _VECTOR_OP) * _registers(widest, layout, target)


def _access(
    inst: Instruction, pattern: Pattern, shapes: Divergence, layout: Layout, target: Target
) -> float:
    element, count = ops.accessed(inst)
    if pattern in _LANE_CYCLES:
        return _LANE_CYCLES[pattern] * layout.lanes * count + 4
    if pattern is Pattern.WALKING:
        return 0.3 * layout.lanes * count
    if pattern is Pattern.SCALAR:
        return 0.3 + 0.4 * count
    offset = shapes[inst.operands[2]]
    rows = layout.rows if offset.level is Level.ROW or inst.op == "store" else 1
    if pattern is Pattern.ROWS:
        return rows * (0.5 + 0.5 * count)
    registers = rows * max(_registers(element, layout, target) / layout.rows, 1)
    spread = (offset.span[1] - offset.span[0]) / types.size(element) / layout.length
    return 0.7 * rows + registers * (count + spread if pattern is Pattern.SHUFFLED else 0.6 * count)
