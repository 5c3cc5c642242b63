"""Gives a kernel wider blocks than it was launched with, if it cannot tell the difference.

Requires a kernel whose threads do not cooperate. If it uses `threadIdx` and `blockIdx` along an
axis only as `blockIdx * blockDim + threadIdx`, any block width gives the same threads. Blocks of
1, 8 or 17 threads can then fill whole vectors.
"""

from __future__ import annotations

from lanewise.ir import ssa
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, integer, width
from lanewise.vectorizer import ops
from lanewise.vectorizer.layout import Dim3


def widen(kernel: Function, block: Dim3, axis: int) -> Dim3 | None:
    """Rewrite `kernel` and return its new block shape, or leave it alone and return None."""
    ids = [i for i in kernel.instructions() if i.op in ("thread", "block") and i.numbers == (axis,)]
    if block[axis] > 1 and not _only_global(kernel, ids, block[axis]):
        return None
    extent = 256 if block[1 - axis] * block[2] == 1 else 64
    prologue = kernel.blocks[0]
    body = ssa.split_block(kernel, prologue, len(prologue.body) - 1)
    kernel.blocks.append(beyond := Block("beyond", body=[Instruction("ret", "void")]))
    prologue.body.pop()
    b = ops.Builder(kernel, prologue)
    index = _global_index(b, axis, extent)
    count = b.binary("mul", b.add("context", "i32", name=f"grid{axis}"), block[axis])
    b.branch(b.compare("ult", index, count), body, beyond)
    carrier = "thread" if block[axis] > 1 else "block"
    kernel.substitute({i: index if i.op == carrier else integer("i32", 0) for i in ids})
    ops.tidy(kernel)
    return extent if axis == 0 else block[0], extent if axis == 1 else block[1], block[2]


def recover_ids(function: Function, asked: Dim3, real: Dim3) -> None:
    """Have a function that a widened kernel calls see the ids of the launch that was asked for."""
    b, replaced = ops.Builder(function, function.blocks[0]), dict[Instruction, Value]()
    for inst in [i for i in function.instructions() if i.op in ("thread", "block")]:
        if asked[axis := inst.numbers[0]] != real[axis]:
            with b.before(function.blocks[0]):
                op = "urem" if inst.op == "thread" else "udiv"
                replaced[inst] = b.binary(op, _global_index(b, axis, real[axis]), asked[axis])
    function.substitute(replaced)


def _global_index(b: ops.Builder, axis: int, extent: int) -> Value:
    first = b.binary("mul", b.add("block", "i32", numbers=(axis,)), extent)
    return b.binary("add", first, b.add("thread", "i32", numbers=(axis,)))


def _only_global(kernel: Function, ids: list[Instruction], extent: int) -> bool:
    """Follow each value's excess: its multiple of `blockIdx`, less `extent` times its `threadIdx`.

    Only additions and the like may see a value whose excess is not zero.
    """
    excess: dict[Value, int] = {inst: 1 if inst.op == "block" else -extent for inst in ids}
    exact = set(ids)  # values known not to have wrapped, which can therefore be extended
    for inst in (inst for block in kernel.blocks for inst in block.body):
        amounts = [excess.get(operand, 0) for operand in inst.operands]
        if not any(amounts):
            continue
        factor = ops.constant_factor(inst) if inst.op in ("mul", "shl") else None
        if inst.op in ("add", "sub"):
            amount = amounts[0] + (amounts[1] if inst.op == "add" else -amounts[1])
        elif factor is not None:
            amount = amounts[0] * factor
            if defined_by(inst.operands[0], "block") and 0 < factor <= extent:
                exact.add(inst)
        elif inst.op == "trunc" or (inst.op in ("zext", "sext") and inst.operands[0] in exact):
            amount = amounts[0]
        else:
            return False
        excess[inst] = amount % (1 << width(inst))
    phis = (phi for block in kernel.blocks for phi in block.phis)
    return not any(excess.get(value) for phi in phis for value in phi.operands)
