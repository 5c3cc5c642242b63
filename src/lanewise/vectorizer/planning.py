"""Chooses a layout by its estimated cost, and names the rivals that are worth racing against it."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence

from lanewise.ir.types import is_integer
from lanewise.vectorizer import layout as layouts
from lanewise.vectorizer import ops
from lanewise.vectorizer.costs import Plan, block_weights, estimate
from lanewise.vectorizer.layout import Dim3, Layout
from lanewise.vectorizer.patterns import Pattern, classify
from lanewise.vectorizer.pressure import live_registers, registers
from lanewise.vectorizer.regions import Region
from lanewise.vectorizer.target import Target

_LONGEST_ACCESS = {Pattern.CONTIGUOUS: 4, Pattern.SHUFFLED: 16}  # registers
_CROWDED = 48  # live registers' worth of values, past which spills cost more than latency does
_MOST_SUMS = 28  # registers; a running sum that is spilled costs a load and a store for each term
_LARGEST = 2500  # vector instructions, past which compiling takes too long


def choose(regions: Sequence[Region], block: Dim3, target: Target, *, warps: bool) -> Plan:
    """With `warps`, a vector must be exactly a warp."""
    if warps:
        return _choose_for_warps(regions, block, target)
    lanes = target.vector_bits // 8
    if sum(len(region.flow.home) for region in regions) > 4 * _LARGEST:  # no time to compare
        return estimate(regions, layouts.tiled(block, 0, lanes // 4, lanes // 4), target)
    best = estimate(regions, layouts.tiled(block, 0, lanes, lanes), target)
    while lanes > target.vector_bits // 32 and _too_long(best, target):
        lanes //= 2
        best = estimate(regions, layouts.tiled(block, 0, lanes, lanes), target)
    plans = {best.layout: best}
    for layout in _alternatives(best, lanes):
        if layout not in plans:
            plans[layout] = estimate(regions, layout, target, best)
            best = min(best, plans[layout], key=lambda plan: plan.cycles)
            if best.layout.axis == 1 and _lean(best):
                break
    rivals: dict[Layout, bool] = {}
    for layout, close in _rivals(best, list(plans.values()), target):
        if layout != best.layout and len(rivals) < 3:
            rivals.setdefault(layout, close)
    return best._replace(rivals=tuple(rivals.items()))


def _choose_for_warps(regions: Sequence[Region], block: Dim3, target: Target) -> Plan:
    """Where groups of 8 or 16 threads work together, each group had better be a row."""
    best = estimate(regions, whole := layouts.linear(block, layouts.WARP), target)
    for length in (16, 8):
        if length < whole.length and whole.aligned and _groups(best) and not _lean(best):
            split = estimate(
                regions, whole._replace(length=length, rows=layouts.WARP // length), target
            )
            best = split if split.cycles < 0.8 * best.cycles else best
    return best


def _lean(plan: Plan) -> bool:
    return plan.lanewise < 0.15 * plan.cycles and plan.idle < 0.15


def _alternatives(first: Plan, lanes: int) -> Iterator[Layout]:
    """A layout is only worth the time to analyse where it has something to gain."""
    block = first.layout.block
    if block[1] > 1 and any(region.flow.loops for region in first.regions):
        yield layouts.tiled(block, 0, lanes // 2, lanes)  # rows may share a load
    if _lean(first) and first.layout.rows == 1:
        return
    yield from _coverings(block, lanes)
    if first.layout.rows > 1:
        yield layouts.tiled(block, 0, lanes, first.layout.length)
    if _lean(first):
        return
    if block[1] >= 4:
        yield layouts.tiled(block, 1, lanes, lanes)
    for length in (32, 16, 8):
        if block[1] > 1 or block[0] % lanes or _groups(first):
            yield layouts.tiled(block, 0, length, lanes)
            yield layouts.tiled(block, 0, length, max(length, lanes // 4))
    if block[0] % 8:
        yield layouts.linear(block, min(lanes, layouts.WARP))
    yield layouts.single(block)


def _groups(plan: Plan) -> bool:
    """Whether the kernel cuts its line of threads into shorter ones, as by `threadIdx.x / 8`."""
    return any(
        inst.op in (*ops.DIVISIONS, "lshr", "ashr", "and") and shapes[inst.operands[0]].offsets
        for shapes in plan.shapes
        for inst in shapes.shapes
    )


def _coverings(block: Dim3, lanes: int) -> Iterator[Layout]:
    """One row for a whole line of the block, though it wastes lanes."""
    if lanes // 2 < block[0] < lanes <= layouts.padded(block[0]):
        yield Layout(block, 0, lanes, 1, lanes)


def _rivals(best: Plan, plans: list[Plan], target: Target) -> Iterator[tuple[Layout, bool]]:
    """The estimates are weakest where the data decides: on branches, gathers and guesses."""
    layout, least = best.layout, target.vector_bits // 32
    for plan in sorted(plans, key=lambda plan: plan.cycles):
        if (plan.layout.lanes == 1) != (layout.lanes == 1):
            if layout.lanes == 1 or plan.cycles < 3 * best.cycles:
                yield plan.layout, plan.cycles < 2 * best.cycles or layout.lanes == 1
            break
    if layout.lanes == 1:  # then latency matters more than registers
        yield layouts.tiled(layout.block, 0, 4 * least, 4 * least), True
    if layout.lanes == 1 or not layout.aligned:
        return
    block, axis = layout.block, layout.axis
    if best.lanewise > 0.3 * best.cycles or best.doubtful:
        yield layouts.tiled(block, axis, least, least), True
    for lanes in (2 * layout.lanes, layout.lanes // 2):
        if least <= lanes <= 4 * least:
            yield layouts.tiled(block, axis, lanes, lanes), False
    if math.prod(block) > block[axis] and layout.length > least:
        yield layouts.tiled(block, axis, least, layout.lanes), False


def _too_long(plan: Plan, target: Target) -> bool:
    """More lanes hide more latency, but only while the registers last."""
    work = crowded = size = 0.0
    for region, shapes in zip(plan.regions, plan.shapes, strict=True):
        weights = block_weights(shapes, plan.layout)
        for block, live in live_registers(shapes, plan.layout, target).items():
            share = weights[block] * region.frequency * len(block.body)
            work += share
            phis = (p for p in block.phis if shapes[p].varying and not is_integer(p.type))
            carried = sum(registers(phi.type, plan.layout, target) for phi in phis)
            crowded += share * (live > _CROWDED or carried > _MOST_SUMS)
        for inst in region.flow.home:
            size += shapes[inst].varying * registers(inst.type, plan.layout, target)
            if inst.op in ops.ACCESSES and (
                most := _LONGEST_ACCESS.get(classify(inst, shapes, target))
            ):
                low, high = shapes[inst.operands[2]].span
                if 8 * (high - low) * plan.layout.rows > most * target.vector_bits:
                    return True
    return crowded > 0.3 * work or size > _LARGEST
