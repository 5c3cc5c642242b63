"""Finds a signed interval for each integer, and stores it in `Instruction.range`.

Requires simplified loops. An interval never relies on a branch that some lanes may not have taken,
so it holds for idle lanes too. That lets a wide load skip both its mask and its bounds check.
"""

from __future__ import annotations

from lanewise.ir.flow import Flow, Loop
from lanewise.ir.model import Instruction, Value, defined_by, known, width
from lanewise.ir.types import is_integer
from lanewise.vectorizer import layout, ops
from lanewise.vectorizer.layout import block_limit

Interval = tuple[int, int]

_USUAL_TRIPS = 12  # of a loop whose count is not known
NEGATED = {"eq": "ne", "lt": "ge", "le": "gt", "ne": "eq", "ge": "lt", "gt": "le"}


def interval(value: Value) -> Interval:
    if (number := known(value)) is not None:
        return number, number
    if isinstance(value, Instruction) and value.range:
        return value.range
    half = 1 << width(value) - 1
    return (0, 1) if value.type == "i1" else (-half, half - 1)


def inside(access: Instruction) -> bool:
    """Whether an access cannot leave its allocation."""
    low, high = interval(access.operands[2])
    return low >= 0 and high + ops.extent(access) <= (known(access.operands[1]) or 0)


def trips(loop: Loop) -> float:
    """About how often a loop goes round."""
    for phi in loop.header.phis:
        step = defined_by(phi.incoming(loop.latches[0]), "add")
        if "counter" in phi.flags and phi.range and step:
            count = (phi.range[1] - phi.range[0]) // abs(known(step.operands[1]) or 1) + 1
            if count <= 4096:
                return count
    return _USUAL_TRIPS


def annotate(flow: Flow, block_shape: layout.Dim3, huge: bool) -> None:
    headers = {loop.header: loop for loop in flow.loops}
    for block in flow.order:
        for inst in block:
            if not is_integer(inst.type) or inst.type == "i1":
                continue
            if inst.op == "phi" and block in headers:
                found = _induction(inst, headers[block], flow)
            elif inst.op == "thread":
                found = 0, layout.padded(block_shape[inst.numbers[0]]) - 1
            elif inst.op == "block":
                found = 0, block_limit(block_shape[inst.numbers[0]], huge) - 1
            elif inst.op == "context" and inst.name.startswith("grid"):
                found = 1, block_limit(block_shape[int(inst.name[-1])], huge)
            elif inst.op == "phi" or inst.op in ops.ARITHMETIC:
                integers = all(is_integer(value.type) for value in inst.operands)
                found = _transfer(inst, [*map(interval, inst.operands)]) if integers else None
            else:
                continue
            inst.range = found if found and _fits(found, inst) else None


def _fits(found: Interval, inst: Instruction) -> bool:
    return -(1 << width(inst) - 1) <= found[0] and found[1] < 1 << width(inst) - 1


def _transfer(inst: Instruction, operands: list[Interval]) -> Interval | None:
    op, (a, b), (c, d) = inst.op, operands[0], operands[-1]
    if op in ("phi", "select"):
        choices = operands[op == "select" :]
        return min(low for low, _ in choices), max(high for _, high in choices)
    if op == "zext":
        return (a, b) if a >= 0 else (0, (1 << width(inst.operands[0])) - 1)
    if op in ("sext", "trunc"):
        return (-1, 0) if inst.operands[0].type == "i1" else (a, b)
    if op in ("add", "sub"):
        return (a + c, b + d) if op == "add" else (a - d, b - c)
    if op in ("shl", "lshr", "ashr"):
        if c < 0 or d >= width(inst):
            return (0, b) if a >= 0 and op != "shl" else None
        if op == "lshr" and a < 0:
            a, b = 0, (1 << width(inst)) - 1
        ends = [x << n if op == "shl" else x >> n for x in (a, b) for n in (c, d)]
        return min(ends), max(ends)
    if op == "mul":
        ends = [x * y for x in (a, b) for y in (c, d)]
        return min(ends), max(ends)
    if op in ("and", "umin") and max(a, c) >= 0:
        return 0, min(high for low, high in operands if low >= 0)
    if op in ("or", "xor") and min(a, c) >= 0:
        return 0, (1 << max(b, d).bit_length()) - 1
    if op in ("smin", "smax") or (op == "umax" and min(a, c) >= 0):
        return (min(a, c), min(b, d)) if op == "smin" else (max(a, c), max(b, d))
    if op in ("urem", "srem") and c > 0:
        return (0 if a >= 0 or op == "urem" else 1 - d), d - 1
    if op in ("udiv", "sdiv") and c > 0 and a >= 0:
        return a // d, b // c
    return None


def _induction(phi: Instruction, loop: Loop, flow: Flow) -> Interval | None:
    """Bound a loop's counter by the test at the loop's end."""
    latch = loop.latches[0]
    low, high = interval(phi.incoming(flow.preheader(loop)))
    following = phi.incoming(latch)
    step = defined_by(following, "add", "shl", "mul", "lshr", "ashr", "sdiv", "udiv")
    amount = known(step.operands[1]) if step and step.operands[0] is phi else None
    if step is None or amount is None:
        return None
    if step.op not in ("add", "shl", "mul"):
        return (0, high) if low >= 0 and amount > 0 else None
    test = defined_by(latch.condition, "icmp") if latch.condition else None
    if not test or test.operands[0] not in (phi, step):
        return None
    limits = interval(test.operands[1])
    predicate = test.name[-2:] if latch.successors[0] is loop.header else NEGATED[test.name[-2:]]
    rising = amount > 0
    if (test.name[0] == "u" and min(low, limits[0]) < 0) or (
        step.op != "add" and (low < 0 or not rising)
    ):
        return None
    if predicate == "ne" and step.op == "add" and low == high and limits[0] == limits[1]:
        trips, rest = divmod(limits[0] - low, amount or 1)
        if rest or trips < 1:
            return None
        predicate = "lt" if rising else "gt"
    if predicate not in (("lt", "le") if rising else ("gt", "ge")):
        return None
    last = limits[rising] + {"lt": -1, "gt": 1}.get(predicate, 0)  # the last value that goes round

    def stepped(values: Interval) -> Interval:
        return _transfer(step, [values, (amount, amount)]) or (-(1 << 200), 1 << 200)

    if test.operands[0] is phi:
        last = stepped((last, last))[rising]
    found = (low, max(high, last)) if rising else (min(low, last), high)
    if step.op == "add" and low == high and amount:
        reach = low + (found[rising] - low) // amount * amount
        found = (low, reach) if rising else (reach, high)
    wraps = not _fits(stepped(found), phi) or (test.name[0] == "u" and stepped(found)[0] < 0)
    if not wraps and step.op == "add" and amount:
        phi.flags |= {"counter"}
    return None if wraps else found
