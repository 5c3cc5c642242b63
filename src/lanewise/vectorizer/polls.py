"""Has every cycle that might not end look at the flag that stops a launch.

Ctrl-C sets that flag, and so does a fault in another worker.
"""

from __future__ import annotations

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Function, Instruction, defined_by, width
from lanewise.vectorizer.streams import pace


def add_polls(function: Function) -> None:
    flow = Flow(function)
    for latch, header in flow.retreating_edges:
        loop = flow.loop_of[header] if flow.reducible else None
        if not (loop and (_short(loop) or _counts_briefly(loop, flow))):
            latch.body.insert(-1, Instruction("poll", "void"))
        elif not (loop.parent or _short(loop)):  # or a whole grid of such loops would never look
            before = next(b for b in function.blocks if b is not header and header in b.successors)
            before.body.insert(-1, Instruction("poll", "void"))


def _short(loop: Loop) -> bool:
    counters = [phi.range for phi in loop.header.phis if "counter" in phi.flags and phi.range]
    innermost = len(loop.blocks) < 3
    return any(high - low <= (1 << 16 if innermost else 64) for low, high in counters)


def _counts_briefly(loop: Loop, flow: Flow) -> bool:
    """Whether a loop is a few instructions that count a 32-bit number up to a fixed one.

    That ends within seconds, and the look would be a good part of each trip.
    """
    block = loop.header
    test = defined_by(block.condition, "icmp") if block.condition else None
    if not test or len(loop.blocks) > 1 or len(block.body) > 32 or width(test.operands[0]) > 32:
        return False
    continues = block.successors[0] is block
    paces = [pace(value, loop, flow) for value in test.operands]
    ends = test.name[-2:] in (("ne", "lt") if continues else ("eq", "ge")) and paces == [1, 0]
    return ends and not any(inst.op in ("call", "atomic", "yield") for inst in block.body)
