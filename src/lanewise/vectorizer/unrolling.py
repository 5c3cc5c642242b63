"""Picks the loops that LLVM is to unroll: short ones whole, as GPU programmers count on.

Left to itself, and told of a GPU, it would also unroll every other loop in part. That only costs
compile time here, where each instruction already stands for several registers' worth of lanes.
"""

from __future__ import annotations

import operator
import re
from collections.abc import Callable

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Function, Instruction, Symbol, Value, defined_by, known, width
from lanewise.ir.types import signed
from lanewise.vectorizer.streams import pace

RECORD = 8
_LONGEST_FILL = 60  # instructions
_MOST_TRIPS = 128
_WEIGHTS = {"load": 3, "store": 3}  # each brings a bounds check and a slow path
_STEPS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "mul": operator.mul,
    "shl": lambda number, by: number << by % 64,
    "lshr": lambda number, by: number >> by % 64,
    "ashr": lambda number, by: number >> by % 64,
    "sdiv": lambda number, by: number // (by or 1),
}


def short_loops(function: Function, *, hot: bool) -> list[str]:
    """The labels of their latches. A hot kernel is worth more code, and copies of its barriers."""
    flow = Flow(function)
    sizes = {b: sum(_WEIGHTS.get(inst.op, 1) for inst in b.body) for b in flow.blocks}
    has_arrays = any(inst.op == "alloca" for inst in function.blocks[0].body)
    budget = (2600 if has_arrays else 1400) if hot else 600
    room, chosen = budget - sum(sizes.values()), []
    for loop in reversed(flow.loops) if flow.reducible else ():
        inside = [inst for block in loop.blocks for inst in block.body]
        costly = any(_is_barrier(inst) for inst in inside)
        size, trips = sum(sizes[block] for block in loop.blocks), _trips(loop)
        # A long walk through an argument is served better by tiles (see batching.py).
        costly |= trips > 8 and any(i.op == "load" and _in_argument(i.operands[0]) for i in inside)
        growth = size * (trips - 1)
        if trips and growth <= room and (hot or (size * trips <= 260 and not costly)):
            sizes[loop.header] += growth
            room -= growth
            chosen.append(loop.latches[0].name)
    return chosen


def filling_loops(function: Function) -> list[str]:
    """The latches of loops in which a thread stores to one element after another.

    That is a scatter on each trip. Unrolled `RECORD` times, it is one short vector for each lane.
    """
    flow = Flow(function)

    def fills(loop: Loop, store: Instruction) -> bool:
        element = defined_by(store.operands[1], "getelementptr")
        return bool(
            element and _in_argument(element) and pace(element.operands[-1], loop, flow) == 1
        )

    return [
        loop.header.name
        for loop in (flow.loops if flow.reducible else ())
        if len(loop.blocks) == 1
        and len(loop.header.body) <= _LONGEST_FILL
        and any(fills(loop, inst) for inst in loop.header.body if inst.op == "store")
    ]


def ask_to_unroll(ir: str, function: str, latches: list[str], times: int | None = None) -> str:
    """Wholly, unless `times` is given."""
    first = 1 + max(map(int, re.findall(r"^!(\d+) =", ir, re.MULTILINE)), default=0)
    start = re.search(rf'^define .*@"?{re.escape(function)}"?\(', ir, re.MULTILINE)
    assert start is not None
    head, rest = ir[: start.start()], ir[start.start() :]
    for node, label in enumerate(latches, first + 1):
        branch = re.compile(
            rf"(^{re.escape(label)}:.*?^  br [^!\n]*?)(, !.*?)?$", re.MULTILINE | re.DOTALL
        )
        rest = branch.sub(rf"\1, !llvm.loop !{node}", rest, count=1)
        rest += f"!{node} = distinct !{{!{node}, !{first}}}\n"
    wish = f'!"llvm.loop.unroll.count", i32 {times}' if times else '!"llvm.loop.unroll.full"'
    return f"{head}{rest}!{first} = !{{{wish}}}\n"


def _in_argument(pointer: Value) -> bool:
    while inner := defined_by(pointer, "getelementptr"):
        pointer = inner.operands[0]
    return defined_by(pointer, "parameter") is not None


def _is_barrier(inst: Instruction) -> bool:
    callee = inst.operands[0] if inst.op == "call" else None
    return isinstance(callee, Symbol) and callee.name.startswith("__lw_barrier")


def _trips(loop: Loop) -> int:
    """Run the loop's counters, if they are constants. 0 if that does not end it soon."""
    latch = loop.latches[0]
    exits = [
        b for b in (latch, loop.header) if b.condition and not loop.blocks.issuperset(b.successors)
    ]
    if len(loop.latches) > 1 or not exits:
        return 0
    starts = {
        phi: {
            known(v)
            for source, v in zip(phi.targets, phi.operands, strict=True)
            if source is not latch
        }
        for phi in loop.header.phis
    }
    state = {phi: values.pop() for phi, values in starts.items() if len(values) == 1}
    for trip in range(1, _MOST_TRIPS + 1):
        taken = _evaluate(exits[0].terminator.operands[0], state)
        if taken is None:
            return 0
        if exits[0].successors[1 - taken] not in loop.blocks:
            return trip
        state = {phi: _evaluate(phi.incoming(latch), state) for phi in state}
    return 0


def _evaluate(value: Value, state: dict[Instruction, int | None], depth: int = 4) -> int | None:
    if not isinstance(value, Instruction):
        return known(value)
    if value in state or not depth or (value.op not in _STEPS and value.op != "icmp"):
        return state.get(value)
    left, right = (_evaluate(operand, state, depth - 1) for operand in value.operands)
    if left is None or right is None or not isinstance(value.type, str):
        return None
    if value.op != "icmp":
        return signed(_STEPS[value.op](left, right), width(value))
    return int(getattr(operator, value.name[-2:])(left, right))
