"""Has every cycle that might not end look at the flag that stops a launch.

Ctrl-C sets that flag, and so does a fault in another worker.
"""

from __future__ import annotations

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Function, Instruction


def add_polls(function: Function) -> None:
    flow = Flow(function)
    for latch, header in flow.retreating_edges:
        loop = flow.loop_of[header] if flow.reducible else None
        if not (loop and _short(loop)):
            latch.body.insert(-1, Instruction("poll", "void"))


def _short(loop: Loop) -> bool:
    counters = [phi.range for phi in loop.header.phis if "counter" in phi.flags and phi.range]
    innermost = len(loop.blocks) < 3
    return any(high - low <= (1 << 16 if innermost else 64) for low, high in counters)
