"""Estimates how many vector registers a function needs under a layout."""

from __future__ import annotations

import itertools

from lanewise.ir import types
from lanewise.ir.model import Block, Instruction
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.layout import Layout
from lanewise.vectorizer.target import Target


def registers(kind: types.Type, layout: Layout, target: Target) -> float:
    size = types.size(kind) if isinstance(kind, str) and kind != "void" else 4
    return max(8 * size * layout.lanes / target.vector_bits, 1)


def live_registers(shapes: Divergence, layout: Layout, target: Target) -> dict[Block, float]:
    """The most that are live at once in each block, taking a value's life as one interval."""
    flow = shapes.flow
    born = {inst: time for time, inst in enumerate(i for block in flow.order for i in block)}
    dies = dict(born)
    for user, block in flow.home.items():
        for i, value in enumerate(user.operands):
            if isinstance(value, Instruction) and shapes[value].varying:
                place = user.targets[i] if user.op == "phi" else block
                last, loop = place.terminator if user.op == "phi" else user, flow.loop_of.get(place)
                if loop and flow.home[value] not in loop.blocks:
                    last = loop.latches[0].terminator
                dies[value] = max(dies[value], born[last])
    changes = [0.0] * len(born)
    for inst, time in born.items():
        address = inst.type == "i64" and inst.op in ("sext", "zext", "mul", "add")  # folds away
        if shapes[inst].varying and inst.type != "i1" and not address:
            changes[time] += registers(inst.type, layout, target)
            changes[dies[inst]] -= registers(inst.type, layout, target)
    live = list(itertools.accumulate(changes))
    return {block: max(live[born[inst]] for inst in block) for block in flow.order}
