"""Marks the accesses that the CPU's caches and prefetchers would serve badly on their own."""

from __future__ import annotations

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Instruction, Value, defined_by
from lanewise.vectorizer import ops

_PAGE = 4096


def mark_streams(flow: Flow) -> None:
    """Flag `leaps` an access that moves far on each trip of its loop, as in a grid-stride loop.

    Flag `streams` a store to an argument that the kernel never reads: it may bypass the caches.
    """
    accesses = [(b, inst) for b in flow.blocks for inst in b.body if inst.op in ops.ACCESSES]
    read = {inst.operands[0] for _, inst in accesses if inst.op != "store"}
    for block, inst in accesses:
        if not defined_by(inst.operands[0], "argument") or "volatile" in inst.flags:
            continue
        if inst.op == "store" and inst.operands[0] not in read:
            inst.flags |= {"streams"}
        if block in flow.loop_of and _leaps(inst.operands[2], flow.loop_of[block], flow):
            inst.flags |= {"leaps"}


def _leaps(offset: Value, loop: Loop, flow: Flow) -> bool:
    """Whether an offset follows a counter of the loop, in steps of unknown or great size."""

    def pace(value: Value, depth: int = 12) -> int | None:
        """How much a value grows on each trip, `_PAGE` standing for any unknown amount."""
        if not isinstance(value, Instruction) or flow.home.get(value) not in loop.blocks:
            return 0
        if value in loop.header.phis:
            terms, constant = ops.linear(value.incoming(loop.latches[0]))
            return (_PAGE if terms else constant) if terms.pop(value, 0) == 1 else None
        if not depth or value.op not in ("add", "sub", "mul", "shl", "sext", "zext", "trunc"):
            return None
        paces = [pace(operand, depth - 1) for operand in value.operands]
        if None in paces:
            return None
        total = sum(abs(each or 0) for each in paces)
        if value.op in ("mul", "shl") and total:
            return total * (ops.constant_factor(value) or _PAGE)
        return total

    return abs(pace(offset) or 0) >= _PAGE
