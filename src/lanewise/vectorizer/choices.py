"""Turns a load through a choice of two arrays back into a choice of two loads.

LLVM rewrites `i < n ? a[i] : other` as one load through a selected pointer. Each lane would then
have its own allocation, which takes a gather; on the arms of a branch, both loads can be wide.
"""

from __future__ import annotations

from lanewise.ir import ssa
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, jump
from lanewise.vectorizer import ops


def separate_choices(function: Function) -> None:
    for block in list(function.blocks):
        while loads := _chosen_loads(block):
            block = _branch(function, block, loads)
    ops.tidy(function)


def _condition(inst: Instruction) -> Value | None:
    start = defined_by(inst.operands[0], "select") if inst.op == "load" and not inst.flags else None
    return start.operands[0] if start else None


def _chosen_loads(block: Block) -> list[Instruction]:
    """The first such load, and those on the same condition that can move up to it."""
    loads: list[Instruction] = []
    later: set[Value] = set()  # what cannot be computed ahead of the first load
    for inst in block.body:
        if not loads:
            loads += [inst] if _condition(inst) else []
            later.update(loads)
        elif ops.has_effect(inst):
            break
        elif inst.op not in ops.ARITHMETIC or not later.isdisjoint(inst.operands):
            if _condition(inst) is _condition(loads[0]) and later.isdisjoint(inst.operands):
                loads.append(inst)
            later.add(inst)
    return loads


def _branch(function: Function, block: Block, loads: list[Instruction]) -> Block:
    """Replace `loads` by phis after a branch, and return the block that follows it."""
    condition = _condition(loads[0])
    assert condition is not None
    rest = ssa.split_block(function, block, block.body.index(loads[0]))
    arms = [Block(block.name), Block(block.name)]
    block.body[-1] = Instruction("br", "void", [condition], list(arms))
    rest.body = [inst for inst in rest.body if inst not in loads]
    below = set(rest.body)
    results = [_copy_loads(loads, arm, condition, side, below) for side, arm in enumerate(arms)]
    for load, values in zip(loads, zip(*results, strict=True), strict=True):
        load.op, load.operands, load.targets = "phi", list(values), list(arms)
    for arm in arms:
        arm.body.append(jump(rest))
    rest.phis = loads
    function.blocks += arms
    return rest


def _copy_loads(
    loads: list[Instruction], arm: Block, condition: Value, side: int, below: set[Instruction]
) -> list[Value]:
    def settled(value: Value, depth: int) -> Value:
        """`value` as it is on this arm, computed there if it depends on the choice."""
        if not isinstance(value, Instruction):
            return value
        if value.op == "select" and value.operands[0] is condition:
            return settled(value.operands[1 + side], 0)
        needed = value in below or value in loads
        if not needed and (value.op != "add" or depth == 0):
            return value
        copy = value.copy()
        copy.operands = [settled(operand, max(depth - 1, 0)) for operand in value.operands]
        if not needed and copy.operands == value.operands:
            return value
        arm.body.append(copy)
        return copy

    return [settled(load, 8) for load in loads]
