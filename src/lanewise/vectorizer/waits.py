"""Finds the kernels whose threads wait for each other in ways that lock step cannot serve.

Those run by the general scheme, in which each thread is a fiber that can stop anywhere.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator

from lanewise.ir.flow import Flow, Loop, closure
from lanewise.ir.model import Block, Function, Instruction, Value, known
from lanewise.vectorizer import ops
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.layout import WARP, Dim3, linear
from lanewise.vectorizer.schedule import Schedule


class NeedsFibers(Exception):
    """The message says why."""


def require_lock_step(functions: list[Function]) -> None:
    """The checks that do not depend on a layout. `functions[0]` is the kernel."""
    for function in functions:
        flow = Flow(function)
        waits = any(i.op in ops.BARRIERS | ops.COLLECTIVES for i in function.instructions())
        if function is not functions[0] and waits:
            raise NeedsFibers(f"{function.name} synchronizes and cannot be inlined")
        if not flow.reducible:
            if function is functions[0] or any(map(_polls, function.instructions())):
                raise NeedsFibers("a goto enters a loop")
        elif any(_spins(loop, flow) for loop in flow.loops):
            raise NeedsFibers("a loop waits for another thread")


def cooperates(function: Function) -> bool:
    return any(i.op in ops.BARRIERS or i.op == "shared" for i in function.instructions())


def require_meetings(whole: Divergence, block: Dim3) -> None:
    """The checks that need the shapes of a whole block."""

    def partner(inst: Instruction) -> object:
        return (inst.op, *inst.operands[:1]) if inst.op in ops.COLLECTIVES - {"active"} else None

    _require_meeting(whole.schedule, lambda inst: inst.op in ops.BARRIERS or None)
    if sum(inst.op in ops.COLLECTIVES for inst in whole.flow.home) > 1:
        _require_meeting(Divergence(whole.flow, linear(block, WARP)).schedule, partner)


def _require_meeting(schedule: Schedule, key: Callable[[Instruction], object]) -> None:
    """Threads on both sides of a branch must not wait for each other at separate instructions.

    `key` is equal for instructions that can pair up, and None for those that do not wait.
    """
    waiting = {
        block: keys
        for block in schedule.order
        if (keys := {key(inst) for inst in block.body} - {None})
    }

    def onward(block: Block) -> Iterable[Block]:
        return (s for s in block.successors if schedule.index[s] > schedule.index[block])

    for block, keys in waiting.items():
        if schedule.pending[block]:
            elsewhere = closure(schedule.pending[block], onward).keys() - closure([block], onward)
            if any(keys & waiting.get(other, set()) for other in elsewhere):
                raise NeedsFibers("threads synchronize from both sides of a branch")


def add_yields(function: Function) -> None:
    """Let other fibers run wherever this one may be waiting for them.

    Yielding round volatile accesses also gives old warp-synchronous code the lock step it expects.
    """
    flow = Flow(function)
    in_cycles = {b for loop in flow.loops for b in loop.blocks} if flow.reducible else flow.blocks
    for block in function.blocks:
        block.body = [
            each
            for inst in block.body
            for each in (
                [Instruction("yield", "void"), inst]
                if "volatile" in inst.flags or (inst.op == "atomic" and block in in_cycles)
                else [inst]
            )
        ]


def _polls(inst: Instruction) -> bool:
    if inst.op == "call":
        return "device" in inst.flags and "polls" in inst.flags
    return inst.op == "atomic" or (inst.op == "load" and "volatile" in inst.flags)


def mark_polling_calls(functions: list[Function]) -> None:
    """Flag the calls that read memory that other threads may be changing."""
    calls = [i for function in functions for i in function.instructions() if "device" in i.flags]
    polling: set[str] = set()
    while fresh := {f.name for f in functions if any(map(_polls, f.instructions()))} - polling:
        polling |= fresh
        for call in calls:
            call.flags |= {"polls"} if call.name in polling else set()


def _sources(values: Iterable[Value], inside: Collection[Instruction]) -> set[Instruction]:
    """The instructions of a loop that `values` are computed from."""

    def operands(inst: Instruction) -> Iterator[Instruction]:
        return (v for v in inst.operands if isinstance(v, Instruction) and v in inside)

    return set(closure(operands(Instruction("", "void", list(values))), operands))


def _spins(loop: Loop, flow: Flow) -> bool:
    """Whether a loop can go round for ever unless another thread acts."""
    inside = {inst for block in loop.blocks for inst in block}
    if not any(map(_polls, inside)):
        return False
    conditions = [block.condition for block in loop.blocks if block.condition]
    polls = set(filter(_polls, _sources(conditions, inside)))
    advancing = {
        phi
        for phi in loop.header.phis
        if not _may_repeat(phi, loop, inside) and polls.isdisjoint(_sources([phi], inside))
    }
    atomics = [inst for inst in inside if inst.op == "atomic"]

    def makes_progress(poll: Instruction) -> bool:
        if not advancing.isdisjoint(_sources(poll.operands, inside)):
            return True  # it asks something new each time
        if poll.op == "atomic" and poll.name == "cas":  # retried with the value that it saw
            return any(_retries(poll, phi, loop) for phi in loop.header.phis)
        alone = all(other is poll or other.operands[:3] != poll.operands[:3] for other in atomics)
        return poll.name == "add" and alone and known(poll.operands[3]) != 0  # takes a ticket

    return not all(map(makes_progress, polls))


def _may_repeat(phi: Instruction, loop: Loop, inside: Collection[Instruction]) -> bool:
    """Whether some path round the loop leaves `phi` unchanged, or sets it to a constant."""

    def choices(value: Value) -> list[Value]:
        chooses = isinstance(value, Instruction) and value in inside and value is not phi
        if isinstance(value, Instruction) and chooses and value.op in ("phi", "select"):
            return value.operands[value.op == "select" :]
        return []

    ends = closure(map(phi.incoming, loop.latches), choices)
    return any(value is phi or value not in inside for value in ends)


def _retries(swap: Instruction, phi: Instruction, loop: Loop) -> bool:
    def bare(value: Value) -> Value:
        return (
            value.operands[0] if isinstance(value, Instruction) and value.op == "bitcast" else value
        )

    seen = all(bare(phi.incoming(latch)) is swap for latch in loop.latches)
    return seen and bare(swap.operands[3]) is phi
