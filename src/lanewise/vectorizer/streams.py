"""Marks the accesses that the CPU's caches and prefetchers would serve badly on their own."""

from __future__ import annotations

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Instruction, Value, defined_by, width
from lanewise.vectorizer import ops

FAR = 1 << 40
"""Stands for a pace that is the same on every trip, but not a constant."""

_PAGE = 4096  # hardware prefetchers do not follow steps this long


def mark_streams(flow: Flow) -> None:
    """Flag `leaps` an access that moves far on each trip of its loop, as in a grid-stride loop.

    Flag `wanders` one whose moves follow no counter.
    Flag `once` one that each trip, if there is a loop, makes to fresh memory.
    Flag `streams` a store to an argument that the kernel never reads: it may bypass the caches.
    """
    accesses = [(b, inst) for b in flow.blocks for inst in b.body if inst.op in ops.ACCESSES]
    read = {inst.operands[0] for _, inst in accesses if inst.op != "store"}
    for block, inst in accesses:
        if not defined_by(inst.operands[0], "argument") or "volatile" in inst.flags:
            continue
        if inst.op == "store" and inst.operands[0] not in read:
            inst.flags |= {"streams"}
        loop = flow.loop_of.get(block)
        step = pace(inst.operands[2], loop, flow) if loop else 0
        if step is None:
            inst.flags |= {"wanders"}
        elif abs(step) >= _PAGE:
            inst.flags |= {"leaps"}
        elif not loop or (loop.depth == 1 and abs(step) >= 128):
            inst.flags |= {"once"}


def pace(value: Value, loop: Loop, flow: Flow, depth: int = 8) -> int | None:
    """How much an index grows on each trip round a loop, if it follows the loop's counters."""
    total = 0
    for term, factor in ops.linear(value).terms.items():
        if not isinstance(term, Instruction) or flow.home.get(term) not in loop.blocks:
            continue
        step = None
        if term in loop.header.phis:
            terms, constant = ops.linear(term.incoming(loop.latches[0]))
            step = (FAR if terms else constant) if terms.pop(term, 0) == 1 else None
        elif depth and term.op in ("sext", "zext", "trunc", "mul"):
            paces = [pace(operand, loop, flow, depth - 1) for operand in term.operands]
            if None not in paces and min(width(term), width(term.operands[0])) >= 32:
                step = FAR * any(paces) if term.op == "mul" else paces[0]
        if step is None:
            return None
        total += step * factor
        if abs(step) >= FAR:
            total = FAR
    return total
