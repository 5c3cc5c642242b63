"""For one lane: replaces a short branch on loaded data, inside a loop, by straight code.

Such a branch, as in `if (level[next] < 0) found[next] = 1`, is as good as random, and each wrong
prediction waits for the load. Its accesses are made in any case: if the condition is false, to a
place of no account.
"""

from __future__ import annotations

from lanewise.ir import ssa
from lanewise.ir.flow import Flow, closure
from lanewise.ir.model import Block, Instruction, Value, defined_by, jump
from lanewise.vectorizer import ops
from lanewise.vectorizer.regions import Region

_LONGEST_ARM = 12  # instructions


def short_arm(block: Block, flow: Flow) -> Block | None:
    """The arm that `block` may skip, if it had better not."""
    loop = flow.loop_of.get(block)
    if not (loop and block.condition):
        return None

    def inputs(value: Value) -> list[Value]:
        inst = defined_by(value, "part", *ops.ARITHMETIC)
        return inst.operands if inst else []

    loads = (defined_by(value, "load") for value in closure([block.condition], inputs))
    if not any(load and flow.home[load] in loop.blocks for load in loads):
        return None
    for arm, join in (block.successors, block.successors[::-1]):
        alone = flow.predecessors[arm] == [block] and arm.successors == [join] and not arm.phis
        inside = join in loop.blocks and join is not loop.header
        if alone and inside and len(arm.body) <= _LONGEST_ARM and all(map(_cheap, arm.body[:-1])):
            return arm
    return None


def _cheap(inst: Instruction) -> bool:
    if inst.op in ("load", "store"):
        return "volatile" not in inst.flags
    slow = inst.op in ops.DIVISIONS or inst.op == "fdiv" or inst.name == "sqrt"
    return (inst.op in ops.ARITHMETIC or inst.op == "part") and not slow


def predicate(region: Region) -> None:
    function, flow = region.function, region.flow
    for block, arm in [(b, arm) for b in flow.order if (arm := short_arm(b, flow))]:
        b, join = ops.Builder(function, block), arm.successors[0]
        condition, inverted = block.terminator.operands[0], block.successors[1] is arm
        block.body.pop()
        condition = b.binary("xor", condition, 1) if inverted else condition
        for inst in arm.body[:-1]:
            if inst.op in ops.ACCESSES:
                b.add("provided", "void", condition)
                inst.flags |= {"provided"}
            block.body.append(inst)
        for phi in join.phis:
            chosen = b.add("select", phi.type, condition, phi.incoming(arm), phi.incoming(block))
            chosen.flags = frozenset({"unpredictable"})
            phi.operands[phi.targets.index(block)] = chosen
        block.body.append(jump(join))
    ops.tidy(function)
    region.flow = ssa.close_loops(function)
