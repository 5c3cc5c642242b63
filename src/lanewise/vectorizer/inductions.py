"""Splits a per-thread loop counter into its first value plus a counter that all threads share.

Requires closed loops. In `for (i = id; i < n; i += step)`, `i` becomes `id + k`. It then keeps the
shape of `id` through the loop, and only the scalar `k` has to be carried across a barrier.
"""

from __future__ import annotations

from lanewise.ir.model import Function, Instruction, Value, integer
from lanewise.ir.types import is_integer
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence


def split_inductions(function: Function, shapes: Divergence) -> bool:
    """`shapes` are those of a whole block. Returns whether anything changed."""
    builder = ops.Builder(function, function.blocks[0])
    replaced: dict[Instruction, Value] = {}
    for loop in shapes.flow.loops:
        header, latch, before = loop.header, loop.latches[0], shapes.flow.preheader(loop)
        for phi in list(header.phis):
            if not is_integer(phi.type) or phi.type == "i1" or shapes[phi].uniform:
                continue
            terms, constant = ops.linear(phi.incoming(latch))
            if terms.pop(phi, 0) != 1 or not all(shapes[term].uniform for term in terms):
                continue
            counter = Instruction("phi", phi.type, [integer(phi.type, 0)], [before, latch])
            with builder.before(latch):
                following = builder.total(ops.Linear({counter: 1, **terms}, constant), phi.type)
            counter.operands.append(following)
            header.phis[header.phis.index(phi)] = counter
            with builder.before(header, 0):
                replaced[phi] = builder.binary("add", phi.incoming(before), counter)
    function.substitute(replaced)
    return bool(replaced)
