"""Chooses a layout by estimating the cycles that one thread takes under each candidate."""

from __future__ import annotations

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
from lanewise.vectorizer.target import Target

_SCALAR_OP, _VECTOR_OP, _SLOW_OP = 0.25, 0.4, 5.0  # cycles; the last two for each register
_LANE_CYCLES = {Pattern.SPACED: 0.8, Pattern.SCATTERED: 1.6}


class Plan(NamedTuple):
    layout: Layout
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
        weights = _weights(region.flow, shapes, layout.lanes)
        for block, weight in weights.items():
            weight *= region.frequency
            for inst in block:
                streams &= inst.op != "shared"
                if inst.op not in ops.ACCESSES:
                    cycles += weight * _operation(inst, shapes, layout, target)
                    continue
                pattern = classify(inst, shapes, target) if layout.lanes > 1 else Pattern.SCALAR
                cost = weight * _access(inst, pattern, layout, target)
                cycles += cost
                lanewise += cost * (pattern in _LANE_CYCLES or pattern is Pattern.WALKING)
                streams &= pattern is not Pattern.SPACED
    scale = layout.vectors / math.prod(layout.block)
    return Plan(
        layout, analyses, cycles * scale, lanewise * scale, streams and lanewise < 0.3 * cycles
    )


def _weights(flow: Flow, shapes: Divergence, lanes: int) -> dict[Block, float]:
    """How often each block runs. A vector takes both arms, and its slowest lane's trips."""
    headers = {loop.header: loop for loop in flow.loops}
    weights = {flow.order[0]: 1.0}
    for block in flow.order[1:]:
        weights[block] = weights[flow.parent[block]]
        if block in headers:
            ragged = shapes.schedule.leader[block] is block and _depends_on_data(
                headers[block], shapes
            )
            weights[block] *= trips(headers[block]) * (1 + 0.2 * math.log2(lanes) * ragged)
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


def _access(inst: Instruction, pattern: Pattern, layout: Layout, target: Target) -> float:
    element, count = ops.accessed(inst)
    if pattern in _LANE_CYCLES:
        return _LANE_CYCLES[pattern] * layout.lanes * count + 4
    if pattern is Pattern.WALKING:
        return 0.3 * layout.lanes * count
    if pattern is Pattern.SCALAR:
        return 0.3 + 0.4 * count
    if pattern is Pattern.ROWS:
        return layout.rows * (0.3 + 0.5 * count)
    registers = max(_registers(element, layout, target), layout.rows)
    return 0.5 * layout.rows + registers * count * (2 if pattern is Pattern.SHUFFLED else 0.6)
