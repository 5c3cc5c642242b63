"""Turns a compare-and-swap loop into the one atomic update that it spells out.

OpenCL 1.2 has no other way to add floats atomically. As a loop, lanes with one address would each
retry for all the others, and the updates could not be deferred.
"""

from __future__ import annotations

from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, jump
from lanewise.vectorizer import ops

_UPDATES = {"fadd": "fadd", "fsub": "fsub", "maxnum": "fmax", "minnum": "fmin"}


def collapse_retries(function: Function) -> None:
    loops = [block for block in function.blocks if block.condition and block in block.successors]
    swaps = [swap for block in loops if (swap := _collapse(function, block))]
    if not swaps:
        return
    ops.tidy(function)
    used = {value for inst in function.instructions() for value in inst.operands}
    places = {_place(swap) for swap in swaps}
    for block in function.blocks:  # the first guesses, which are often volatile
        idle = {i for i in block.body if i.op == "load" and i not in used and _place(i) in places}
        block.body = [inst for inst in block.body if inst not in idle]
    ops.tidy(function)


def _place(access: Instruction) -> tuple[Value, ...]:
    return tuple(access.operands[:3])


def _bare(value: Value) -> Value:
    while cast := defined_by(value, "bitcast"):
        value = cast.operands[0]
    return value


def _collapse(function: Function, block: Block) -> Instruction | None:
    effects = [inst for inst in block.body[:-1] if inst.op not in ops.ARITHMETIC]
    swap = effects[-1] if effects else None
    test = defined_by(block.terminator.operands[0], "icmp")
    if not (swap and test and swap.op == "atomic" and swap.name == "cas"):
        return None
    guess, new = (_bare(value) for value in swap.operands[3:])
    if guess in block.phis:
        assert isinstance(guess, Instruction)
        fresh = _bare(guess.incoming(block)) is swap and effects == [swap]
    else:
        load = defined_by(guess, "load")
        fresh = load is not None and effects == [load, swap] and _place(load) == _place(swap)
    retries = test.name == ("ne" if block.successors[0] is block else "eq")
    ends = {_bare(value) for value in test.operands} == {swap, guess}
    if not (fresh and retries and ends and set(block.phis) <= {guess}):
        return None
    if not isinstance(new, Instruction) or not (kind := _UPDATES.get(new.name or new.op)):
        return None
    old, amount = new.operands if _bare(new.operands[0]) is guess else new.operands[::-1]
    if _bare(old) is not guess or (kind == "fsub" and old is not new.operands[0]):
        return None
    if not set(block).isdisjoint([amount, *_place(swap)]):
        return None
    b = ops.Builder(function, block)
    b.location, block.phis = swap.location, []
    block.body = [inst for inst in block.body[:-1] if inst not in effects] + [
        jump(next(target for target in block.successors if target is not block))
    ]
    with b.before(block, 0):
        update = b.add("atomic", amount.type, *_place(swap), amount, name=kind)
        assert isinstance(guess, Instruction)
        seen = {each: b.cast(update, str(each.type)) for each in (guess, swap)}
    function.substitute(seen)
    return update
