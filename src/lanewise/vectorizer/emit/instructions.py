"""Emits the instructions inside a block, handing each family to its own module."""

from __future__ import annotations

from collections.abc import Callable, Collection
from functools import partial

from lanewise.ir import types
from lanewise.ir.model import Instruction, Value, known, scalar_type, width
from lanewise.vectorizer import abi, ops
from lanewise.vectorizer.divergence import interleaved
from lanewise.vectorizer.emit import arithmetic, atomics, calls, collectives, loads, stores, tiles
from lanewise.vectorizer.emit.lanes import CONTEXT, Lanes, allocation, argument, context_word
from lanewise.vectorizer.emit.writer import UNLIKELY, Reg, Writer, constant, sequence


def emit(lanes: Lanes, inst: Instruction, used: Collection[Value]) -> None:
    op, shape = inst.op, lanes.shapes[inst]
    if op in ops.ARITHMETIC:
        if shape.proved:
            rows = [[lanes.first(v, row) for v in inst.operands] for row in lanes.rows_of(inst)]
            lanes.firsts[inst] = [
                arithmetic.compute(lanes.w, inst, operands, lanes.unit.target) for operands in rows
            ]
        elif shape.varying:
            long = op in ops.DIVISIONS and width(inst) > 32
            lanes.vectors[inst] = _divide_long(lanes, inst) if long else lanes.compute_vector(inst)
    elif op == "atomic":
        atomics.atomic(lanes, inst, used=inst in used)
    else:
        _HANDLERS[op](lanes, inst)


def _divide_long(lanes: Lanes, inst: Instruction) -> Reg:
    """64-bit operands are mostly small, and then doubles can divide them."""
    w, (dividend, divisor) = (
        lanes.w,
        (lanes.vector(inst.operands[0]), lanes.either(inst.operands[1])),
    )
    number = abs(known(inst.operands[1]) or 0)
    if number and number == types.power_of_two(number):
        return lanes.compute_vector(inst)
    divisors = lanes.vector(inst.operands[1])
    large = w.compare("uge", w.binary("or", dividend, w.binary("add", divisors, -1)), 1 << 40)

    def by_doubles() -> list[Reg]:
        quotient = arithmetic.quotient_by_doubles(w, dividend, divisor, is_signed=True)
        if inst.op.endswith("div"):
            return [quotient]
        return [w.binary("sub", dividend, w.binary("mul", quotient, divisors))]

    def one_by_one() -> list[Reg]:
        return lanes.each_lane(
            [dividend, divisor],
            [dividend.element],
            lambda _, pair: [arithmetic.divide(w, inst, *pair)],
        )

    def in_two_steps() -> list[Reg]:
        zero = w.any(w.both(lanes.mask, w.compare("eq", divisors, 0)))
        steps = partial(arithmetic.divide_in_two_steps, w, inst, dividend, divisor)
        return list(w.choose(w.binary("xor", zero, 1), lambda: [steps()], one_by_one))

    converts = lanes.unit.target.vector_bits == 512 and inst.type == "i64"
    otherwise = in_two_steps if converts else one_by_one
    return w.choose(
        w.binary("xor", w.any(w.both(lanes.mask, large)), 1), by_doubles, otherwise, ""
    )[0]


def coordinate(w: Writer, slot: Reg, divisor: int, modulus: int) -> Reg:
    return w.binary("urem", w.binary("udiv", slot, divisor), modulus)


def _thread(lanes: Lanes, inst: Instruction) -> None:
    w, digit = lanes.w, lanes.unit.layout.digit(inst.numbers[0])
    slot = w.resize(w.binary("add", lanes.slot, lanes.culprit or 0), "i32")
    if lanes.shapes[inst].varying:
        slots = w.binary("add", w.splat(slot, lanes.count), sequence("i32", range(lanes.count)))
        lanes.vectors[inst] = coordinate(w, slots, *digit)
    else:
        slots_of_rows = (w.binary("add", slot, row * lanes.length) for row in lanes.rows_of(inst))
        lanes.firsts[inst] = [coordinate(w, first, *digit) for first in slots_of_rows]


def _block(lanes: Lanes, inst: Instruction) -> None:
    name = f"block{inst.numbers[0]}"
    lanes.firsts[inst] = [lanes.w.memo.get(name) or context_word(lanes.w, name, "i32")]


def _context(lanes: Lanes, inst: Instruction) -> None:
    word = context_word(lanes.w, inst.name, scalar_type(inst))
    lanes.firsts[inst] = [lanes.w.binary("add", word, sum(inst.numbers))]


def _argument(lanes: Lanes, inst: Instruction) -> None:
    w, at = lanes.w, inst.numbers[0]
    if "room" in inst.flags:  # the bytes from an anchored pointer to the end of its allocation
        before, size = allocation(w, at)
        lanes.firsts[inst] = [w.intrinsic("usub.sat", size, size, before)]
    else:
        lanes.firsts[inst] = [argument(w, scalar_type(inst), at)]


def _address(lanes: Lanes, inst: Instruction, pointer: Reg) -> None:
    """Keep the pointer behind an address, so that LLVM can tell which memory an access touches."""
    number = lanes.w.convert("ptrtoint", pointer, "i64")
    lanes.w.memo["pointer", number] = pointer
    lanes.define(inst, [[number]])


def _variable(lanes: Lanes, inst: Instruction) -> None:
    name = "@" + abi.symbol("variable", inst.name)
    lanes.unit.declarations[name] = f"{name} = external global i8"
    _address(lanes, inst, Reg("ptr", 0, name))


def _shared(lanes: Lanes, inst: Instruction) -> None:
    pointer = lanes.w.offset(context_word(lanes.w, "shared", "ptr"), inst.numbers[0])
    for value in inst.operands:
        pointer = lanes.w.offset(pointer, lanes.first(value))
    _address(lanes, inst, pointer)


def _local(lanes: Lanes, inst: Instruction) -> None:
    w, size = lanes.w, types.round_up(inst.numbers[0], 16)
    total = size * (lanes.threads or lanes.count)
    if ("local", inst.numbers) not in w.early_memo:
        lanes.unit.stack_bytes += total
    pointer = w.variable(f"[{total} x i8]", ("local", inst.numbers))
    if lanes.threads:
        pointer = w.offset(pointer, w.binary("mul", lanes.slot, size))
    for value in inst.operands:
        displacement = lanes.first(value) if lanes.alone else lanes.either(value)
        pointer = w.offset(pointer, w.binary("mul", displacement, lanes.count))
    if lanes.count > 1 and not interleaved(inst):
        pointer = w.offset(
            pointer,
            sequence("i64", range(0, size * lanes.count, size) if size else [0] * lanes.count),
        )
    _address(lanes, inst, pointer)


def _part(lanes: Lanes, inst: Instruction) -> None:
    whole = inst.operands[0]
    assert isinstance(whole, Instruction)
    lanes.define(inst, [lanes.parts[whole][inst.numbers[0]]])


def _barrier(lanes: Lanes, inst: Instruction) -> None:
    """Only fibers get here: in lock step, barriers have become the ends of regions."""
    predicate = lanes.first(inst.operands[0]) if inst.operands else constant("i32", 0)
    lanes.firsts[inst] = [lanes.w.new("i32", 0, f"call i32 @lw_barrier({CONTEXT}, {predicate})")]


def poll(w: Writer) -> None:
    stopped = w.new("i32", 0, f"load volatile i32, {context_word(w, 'stop_flag', 'ptr')}")
    with w.when(w.compare("ne", stopped, 0), UNLIKELY):
        w.do(f"call void @lw_stop({CONTEXT})")


def _fail(lanes: Lanes, inst: Instruction) -> None:
    lane = lanes.leader()
    lanes.fault(lanes.site("fail", inst), lane, lanes.lane(inst.operands[0], lane))
    lanes.w.begin(lanes.w.label())


_HANDLERS: dict[str, Callable[[Lanes, Instruction], None]] = {
    "thread": _thread,
    "block": _block,
    "context": _context,
    "argument": _argument,
    "variable": _variable,
    "shared": _shared,
    "local": _local,
    "part": _part,
    "load": loads.load,
    "store": stores.store,
    "call": calls.call,
    "lookup": calls.call,
    "provided": lambda lanes, inst: setattr(lanes, "provided", lanes.first(inst.operands[0])),
    "allow": tiles.allow,
    "rewind": tiles.rewind,
    "advance": tiles.advance,
    "fail": _fail,
    "stop": lambda lanes, _: lanes.w.do(f"call void @lw_stop({CONTEXT})"),
    "yield": lambda lanes, _: lanes.w.do(f"call void @lw_yield({CONTEXT})"),
    "poll": lambda lanes, _: poll(lanes.w),
    "fence": lambda lanes, inst: lanes.w.do(f"fence {inst.name} seq_cst"),
    **dict.fromkeys(ops.BARRIERS, _barrier),
    **dict.fromkeys(ops.COLLECTIVES, collectives.collective),
}
