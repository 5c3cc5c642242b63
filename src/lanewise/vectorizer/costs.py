"""Chooses a layout by estimating the cycles that one thread takes under each candidate."""

from __future__ import annotations

import os
from collections.abc import Sequence
from typing import NamedTuple

from lanewise.vectorizer import layout as layouts
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.layout import Dim3, Layout
from lanewise.vectorizer.regions import Region
from lanewise.vectorizer.target import Target


class Plan(NamedTuple):
    layout: Layout
    shapes: list[Divergence]
    sweep: bool


def choose(regions: Sequence[Region], block: Dim3, target: Target, *, warps: bool) -> Plan:
    layout = (
        layouts.linear(block, 32)
        if warps
        else layouts.tiled(block, 0, 64, target.vector_bits // 16)
    )
    if forced := os.environ.get("LW_LAYOUT"):
        if not warps:
            axis, length, lanes = map(int, forced.split(","))
            layout = layouts.tiled(block, axis, length, lanes)
    shapes = [Divergence(region.flow, layout) for region in regions]
    sweep = len(regions) == 1 and not any(
        i.op == "shared" for i in regions[0].function.instructions()
    )
    return Plan(layout, shapes, sweep)
