"""The run-time tests that confirm a guessed shape. Most are a scalar compare or two a row."""

from __future__ import annotations

from lanewise.ir.model import Instruction, Value, width
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.writer import TRUE, Reg
from lanewise.vectorizer.shapes import Test, is_signed, may_wrap


def guard(lanes: Lanes, value: Value) -> Reg:
    """Whether every running lane of `value` is its row's first lane plus the shape's offset."""
    shape, w = lanes.shapes[value], lanes.w
    if shape.proved:
        return TRUE
    assert isinstance(value, Instruction)
    if ("guard", value) not in w.memo:
        if shape.test is Test.LANES:
            guess = lanes.spread(
                [lanes.first(value, row) for row in range(lanes.rows)], shape.offsets
            )
            wrong = w.both(lanes.mask, w.compare("ne", lanes.frozen(value), guess))
            tests = [w.binary("xor", w.any(wrong), 1)]
        else:
            tests = [guard(lanes, operand) for operand in value.operands]
            for row in lanes.rows_of(value) if shape.test is not Test.OPERANDS else ():
                tests += _row_tests(lanes, value, shape.test, row)
        w.memo["guard", value] = w.both(*tests)
    return w.memo["guard", value]


def _row_tests(lanes: Lanes, inst: Instruction, test: Test, row: int) -> list[Reg]:
    w, shapes = lanes.w, lanes.shapes
    if test is Test.ARM:
        chosen = lanes.first(inst.operands[0], row)
        return [
            chosen
            if shapes[inst.operands[1]].offsets == shapes[inst].offsets
            else w.binary("xor", chosen, 1)
        ]
    side = 0 if shapes[inst.operands[0]].offsets else 1
    moving, still = inst.operands[side], lanes.first(inst.operands[side - 1], row)
    least, most = shapes[moving].span
    low, high = (w.binary("add", lanes.first(moving, row), end) for end in (least, most))
    if inst.name in ("eq", "ne"):
        return [w.compare("ugt", w.binary("sub", still, low), most - least)]
    sign = "s" if is_signed(inst) else "u"
    tests = []
    if may_wrap(moving, shapes[moving], sign == "s"):
        top = (1 << width(moving) - (sign == "s")) - 1
        tests.append(w.compare(sign + "le", low, top - (most - least)))
    if test is Test.CLAMP:
        rising = inst.op.endswith("min")
        tests.append(w.compare(sign + "le", *((high, still) if rising else (still, low))))
    elif test is Test.COMPARE:
        ends = [w.compare(inst.name, *((end, still), (still, end))[side]) for end in (low, high)]
        tests.append(w.compare("eq", *ends))
    elif test is Test.QUOTIENT and inst.op.endswith("shr"):
        tests.append(w.compare("ult", still, width(inst)))
        tests.append(w.compare("eq", *(w.binary(inst.op, end, still) for end in (low, high))))
    elif test is Test.QUOTIENT:
        divisor = w.select(w.compare("eq", still, 0), still.constant(1), still)
        room = w.binary("sub", divisor, w.binary("urem", low, divisor))
        tests.append(w.compare("ugt", room, most - least))
        tests += [w.compare("sge", number, 0) for number in (low, still) if sign == "s"]
    return tests
