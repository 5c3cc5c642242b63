"""Arithmetic as a GPU does it, on scalars or vectors. No operand traps or gives poison."""

from __future__ import annotations

import math
import struct

from lanewise.ir.model import Instruction, known, scalar_type, width
from lanewise.vectorizer import ops
from lanewise.vectorizer.emit.writer import FALSE, UNPREDICTABLE, Reg, Writer, constant
from lanewise.vectorizer.ranges import interval
from lanewise.vectorizer.target import Target


def compute(w: Writer, inst: Instruction, operands: list[Reg], target: Target) -> Reg:
    op, element, (first, *rest) = inst.op, scalar_type(inst), operands
    if op in ("icmp", "fcmp"):
        return w.compare(inst.name, *operands)
    if op == "select":
        return w.select(first, rest[0], rest[1], UNPREDICTABLE * ("unpredictable" in inst.flags))
    if op in ("fptosi", "fptoui"):
        return _to_integer(w, op, first, element)
    if op in ops.CONVERSIONS:
        return w.convert(op, first, element)
    if op in ops.DIVISIONS:
        return divide(w, inst, *operands)
    if op in ("shl", "lshr", "ashr"):
        return _shift(w, inst, *operands)
    if op in ops.EXTREMES:
        return w.intrinsic(op, first, *operands)
    if op == "fneg":
        return w.pure(element, first.lanes, f"fneg {first}")
    if op != "intrinsic":
        return w.binary(" ".join([op, *sorted(inst.flags)]), first, rest[0])
    if inst.name == "rsqrt_estimate":
        return _rsqrt_estimate(w, first, target)
    extra = [FALSE] if inst.name in ("abs", "ctlz", "cttz") else []
    extra += [constant("i32", number) for number in inst.numbers]
    return w.intrinsic(inst.name, first._replace(element=element), *operands, *extra)


def _real(like: Reg, number: float) -> Reg:
    return like.constant("0x" + struct.pack(">d", number).hex())


def _shift(w: Writer, inst: Instruction, value: Reg, amount: Reg) -> Reg:
    """A GPU shifts everything out when the amount is too large; a CPU would wrap the amount."""
    low, high = interval(inst.operands[1])
    if low >= 0 and high < width(inst):
        return w.binary(inst.op, value, amount)
    if inst.op == "ashr":
        return w.binary(
            "ashr", value, w.intrinsic("umin", amount, amount, amount.constant(width(inst) - 1))
        )
    shifted = w.binary(inst.op, value, amount)
    return w.select(w.compare("ult", amount, width(inst)), shifted, value.constant(0))


def _to_integer(w: Writer, op: str, value: Reg, element: str) -> Reg:
    """Saturates. NaN gives 0 from float to 32 bits, and the top bit alone otherwise, as in PTX."""
    size, is_signed = int(element[1:]), op == "fptosi"
    end = 1 << size - is_signed
    least = _real(value, -end if is_signed else 0)
    result = w.convert(op, w.select(w.compare("ogt", value, least), value, least), element)
    beyond = math.inf if end == 2**128 and value.element == "float" else end
    too_large = w.compare("oge", value, _real(value, beyond))
    result = w.select(too_large, result.constant(end - 1), result)
    to_zero = size == 32 and value.element == "float"
    if to_zero != is_signed:
        return result  # NaN took the lower bound, which is right
    return w.select(
        w.compare("uno", value, value), result.constant(0 if to_zero else 1 << size - 1), result
    )


def divide(w: Writer, inst: Instruction, dividend: Reg, divisor: Reg) -> Reg:
    """Division by zero gives all ones. The divisor of a vector may be a scalar."""
    is_signed, lanes = inst.op[0] == "s", dividend.lanes

    def wide(reg: Reg) -> Reg:
        return reg if reg.lanes == lanes else w.splat(reg, lanes)

    low, high = interval(inst.operands[1])
    special = [n for n in (0, -1) if low <= n <= high and (n == 0 or is_signed)]
    safe = divisor
    for number in special:
        safe = w.select(w.compare("eq", divisor, number), divisor.constant(1), safe)
    if lanes and width(inst) <= 32 and known(inst.operands[1]) is None:
        result = quotient_by_doubles(w, dividend, safe, is_signed)
        if inst.op.endswith("rem"):
            result = w.binary("sub", dividend, w.binary("mul", result, wide(safe)))
    else:
        result = w.binary(inst.op, dividend, wide(safe))
    for number in special:
        if number == 0 or inst.op == "sdiv":
            fixed = w.binary("sub", result.constant(0), result) if number else result.constant(-1)
            result = w.select(w.compare("eq", divisor, number), fixed, result)
    return result


def quotient_by_doubles(w: Writer, dividend: Reg, divisor: Reg, is_signed: bool) -> Reg:
    """No CPU divides vectors of integers, but doubles are exact for operands of up to 40 bits.

    A scalar divisor's reciprocal is nudged up: enough to repair exact quotients, and too little to
    reach the next integer from any other.
    """
    to_real, back = ("sitofp", "fptosi") if is_signed else ("uitofp", "fptoui")
    top, bottom = w.convert(to_real, dividend, "double"), w.convert(to_real, divisor, "double")
    if divisor.lanes:
        return w.convert(back, w.binary("fdiv", top, bottom), dividend.element)
    reciprocal = w.binary("fdiv", _real(bottom, 1 + 2.0**-48), bottom)
    return w.convert(back, w.binary("fmul", top, w.splat(reciprocal, top.lanes)), dividend.element)


def divide_in_two_steps(w: Writer, inst: Instruction, dividend: Reg, divisor: Reg) -> Reg:
    """Any 64-bit operands but a zero divisor. Each step's estimate of the quotient errs low.

    The first leaves a remainder under 2**15 divisors, and the second under two.
    """
    is_signed, lanes = inst.op[0] == "s", dividend.lanes

    def wide(reg: Reg) -> Reg:
        return reg if reg.lanes else w.splat(reg, lanes)

    rest, size = (w.intrinsic("abs", n, n, FALSE) if is_signed else n for n in (dividend, divisor))
    real = w.convert("uitofp", size, "double")
    reciprocal, size = wide(w.binary("fdiv", _real(real, 1 - 2.0**-50), real)), wide(size)
    quotient = rest.constant(0)
    for _ in range(2):
        estimate = w.binary("fmul", w.convert("uitofp", rest, "double"), reciprocal)
        step = w.convert("fptoui", estimate, "i64")
        quotient = w.binary("add", quotient, step)
        rest = w.binary("sub", rest, w.binary("mul", step, size))
    short = w.compare("uge", rest, size)
    if inst.op.endswith("rem"):
        result, sign = w.select(short, w.binary("sub", rest, size), rest), dividend
    else:
        result = w.select(short, w.binary("add", quotient, 1), quotient)
        sign = w.binary("xor", dividend, wide(divisor))
    negated = w.binary("sub", result.constant(0), result)
    return w.select(w.compare("slt", sign, 0), negated, result) if is_signed else result


def _rsqrt_estimate(w: Writer, value: Reg, target: Target) -> Reg:
    """To 14 bits or better, and the same bits for any number of lanes."""
    if target.vector_bits < 512:  # refining a rougher estimate would take as long as this
        return w.binary("fdiv", value.constant(1), w.intrinsic("sqrt", value, value))
    count = max(value.lanes, 1)
    padded = w.shuffle(
        value if value.lanes else w.splat(value, 1), [i % count for i in range(max(count, 16))]
    )
    name = "x86.avx512.rsqrt14.ps.512"
    found = w.concatenate(
        [w.intrinsic(name, x, x, x.constant(0), "i16 -1") for x in w.cut(padded, 16)]
    )
    return w.shuffle(found, range(count)) if value.lanes else w.extract(found, 0)
