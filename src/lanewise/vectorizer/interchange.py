"""Has a block go through a grid-stride loop in step, by putting a barrier in it.

Requires closed loops, and the shapes of a whole block. Otherwise each vector would cross the whole
array in leaps before the next one starts, and touch a cache line or two of every page.
"""

from __future__ import annotations

from lanewise.ir.flow import Loop, closure
from lanewise.ir.model import Block, Instruction, Value, defined_by
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence

_LONGEST_BODY = 150  # instructions; a longer trip hides its own misses


def interchange_loops(whole: Divergence) -> None:
    for loop in whole.flow.loops:
        body = [inst for block in loop.blocks for inst in block.body]
        plain = not any(i.op in ops.BARRIERS or i.op in ops.COLLECTIVES for i in body)
        leaps = any("leaps" in inst.flags for inst in body) and _strides_by_grid(loop)
        if plain and leaps and len(body) <= _LONGEST_BODY and _stands_alone(loop, whole):
            loop.header.body.insert(0, Instruction("barrier", "void"))


def _strides_by_grid(loop: Loop) -> bool:
    def operands(value: Value) -> list[Value]:
        inst = defined_by(value, *ops.ARITHMETIC)
        return inst.operands if inst else []

    steps = closure((phi.incoming(loop.latches[0]) for phi in loop.header.phis), operands)
    return any((word := defined_by(step, "context")) and word.name[:4] == "grid" for step in steps)


def _stands_alone(loop: Loop, whole: Divergence) -> bool:
    """Whether the threads that skip the loop only wait for those in it, and it nests in nothing."""
    index = whole.schedule.index

    def onward(block: Block) -> list[Block]:
        return [target for target in block.successors if index[target] > index[block]]

    skipping = whole.schedule.pending[whole.flow.preheader(loop)]
    nested = loop.parent or any(other.parent is loop for other in whole.flow.loops)
    return not nested and skipping <= closure([loop.header], onward).keys()
