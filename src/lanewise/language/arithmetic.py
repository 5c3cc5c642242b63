"""Python's operators on numbers.

Integers are computed as if in 64 bits. Each carries its range, and an operation whose operands and
result all fit 32 bits is done in 32.
"""

import operator
from collections.abc import Callable
from dataclasses import replace
from functools import reduce
from typing import Any

from lanewise.language import bounding, library, numbers
from lanewise.language.builder import Builder
from lanewise.language.numbers import FLOAT, FLOAT64, INT, Kind, cast, constant
from lanewise.language.sizes import UNBOUNDED, Bounds
from lanewise.language.tree import BOOL, I32, I64, OPPOSITES, U32, U64, Scalar, operation
from lanewise.language.values import Complex, Number, Refusal, Value, as_number

BINARY: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
}
COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_BITWISE = ("&", "|", "^")
_MAX_FOLDED_BITS = 4096
ZERO, ONE = constant(0), constant(1)


def _operands(symbol: str, x: Value, y: Value) -> tuple[Number | Complex, Number | Complex]:
    if not (isinstance(x, Number | Complex) and isinstance(y, Number | Complex)):
        raise Refusal(f"`{symbol}` takes numbers, not {x} and {y}")
    return x, y


def binary(b: Builder, symbol: str, x: Value, y: Value) -> Any:
    x, y = _operands(symbol, x, y)
    kind = numbers.promote(x, y)
    if isinstance(x, Complex) or isinstance(y, Complex):
        return _complex(b, symbol, x, y, kind)
    if (folded := _fold(symbol, x, y)) is not None:
        return folded
    if kind[0].kind == "b":
        if symbol in _BITWISE:
            return _logical(symbol, x, y)
        kind = INT
    negative_power = symbol == "**" and y.high < 0
    if kind[0].kind == "f" or symbol == "/" or negative_power:
        return _real(b, symbol, x, y, kind if kind[0].kind == "f" else (FLOAT64, kind[1]))
    if symbol in ("//", "%"):
        result = _divide(b, symbol, x, y, kind)
    elif symbol in ("<<", ">>"):
        result = _shift(b, symbol, x, y, kind)
    elif symbol == "**":
        result = _power(b, x, y, kind)
    else:
        result = _ring(b, symbol, x, y, kind)
    return b.path.facts.refine(result)


def _fold(symbol: str, x: Number, y: Number) -> Number | None:
    """Python's own result, for two of its own constants."""
    if x.constant is None or y.constant is None or not (x.weak and y.weak):
        return None
    grows = symbol == "<<" or (symbol == "**" and abs(x.constant) > 1)
    if grows and not (x.is_float or y.is_float) and y.constant > _MAX_FOLDED_BITS:
        raise Refusal(f"a constant may have {_MAX_FOLDED_BITS} bits")
    try:
        result = BINARY[symbol](x.constant, y.constant)
    except (ArithmeticError, TypeError, ValueError):  # left to the rules for run-time values
        return None
    if isinstance(result, int) and result.bit_length() > _MAX_FOLDED_BITS:
        raise Refusal(f"a constant may have {_MAX_FOLDED_BITS} bits")
    return None if isinstance(result, complex) else constant(result)


def _logical(symbol: str, x: Number, y: Number) -> Number:
    if symbol == "^":
        return numbers.boolean(operation("!=", BOOL, x.expr, y.expr))
    return every(x, y) if symbol == "&" else some(x, y)


def every(*tests: Number) -> Number:
    """``and`` for tests that are safe to evaluate in any case."""
    tests = tuple(test for test in tests if not test.constant)
    if not tests or any(test.constant is not None for test in tests):
        return constant(not tests)
    expr = reduce(lambda a, c: operation("&&", BOOL, a, c), [test.expr for test in tests])
    return replace(numbers.boolean(expr), if_true=tuple(r for t in tests for r in t.if_true))


def some(*tests: Number) -> Number:
    return numbers.logical_not(every(*map(numbers.logical_not, tests)))


# Integers


def compute(name: str, kind: Kind, low: int, high: int, *operands: Number) -> Number:
    """An integer operation whose exact result lies in ``low..high``."""
    span = min(low, *(x.low for x in operands)), max(high, *(x.high for x in operands))
    low, high = numbers.settle(kind, low, high)
    result = numbers.room_for(low, high) or U64
    type = numbers.room_for(*span) or U64  # unsigned arithmetic wraps; signed may not overflow
    if name in numbers.LOW_BITS_ONLY and type.bits > result.bits:
        type = U32
    expr = operation(name, type, *(cast(x.expr, type) for x in operands))
    return numbers.integer(expr if type.holds(low, high) else cast(expr, result), low, high, kind)


def retyped(x: Number, kind: Kind) -> Number:
    low, high = numbers.settle(kind, x.low, x.high)
    if (low, high) == (x.low, x.high) and not x.is_bool:
        return Number(x.expr, *kind, low, high, x.bounds)
    return numbers.integer(cast(x.expr, numbers.room_for(low, high) or U64), low, high, kind)


def _corners(symbol: str, x: Number, y: Number) -> tuple[int, int]:
    """The range of an operation whose extremes lie at those of its operands."""
    results = [BINARY[symbol](p, q) for p in (x.low, x.high) for q in (y.low, y.high)]
    return min(results), max(results)


def _ring(b: Builder, symbol: str, x: Number, y: Number, kind: Kind) -> Number:
    neutral = {"*": 1, "&": -1}.get(symbol, 0)
    if y.constant == neutral:
        return retyped(x, kind)
    if x.constant == neutral and symbol != "-":
        return retyped(y, kind)
    if symbol in _BITWISE:
        return _bitwise(b, symbol, x, y, kind)
    if symbol == "*" and not I32.holds(*_corners(symbol, x, y)):  # bounds need the factors' signs
        x, y = (bounding.at_least(b.program.premises, factor, 0) for factor in (x, y))
    low, high = _corners(symbol, x, y)
    if symbol == "-" and low < 0 < high and b.path.facts.less(y, x, 0):  # as after `if i >= k`
        low = int(b.path.facts.less(y, x))
    low, high, bounds = bounding.narrowed(b.program.premises, low, high, bounding.of(symbol, x, y))
    result = compute(symbol, kind, low, high, x, y)
    return numbers.bounded(
        result, bounds if (result.low, result.high) == (low, high) else UNBOUNDED
    )


def _bitwise(b: Builder, symbol: str, x: Number, y: Number, kind: Kind) -> Number:
    if x.constant is not None and y.constant is not None:
        exact = BINARY[symbol](x.low, y.low)
        return compute(symbol, kind, exact, exact, x, y)
    if symbol == "&":
        y = bounding.at_least(b.program.premises, y, 0)  # as in i & (n - 1)
        if masks := [side for side in (y, x) if side.low >= 0]:
            high = min(side.high for side in masks)
            result = compute(symbol, kind, 0, high, x, y)
            bounds = reduce(Bounds.and_also, (Bounds((), side.bounds.ceilings) for side in masks))
            return numbers.bounded(result, bounds if result.high == high else UNBOUNDED)
    bits = max(max(side.high, ~side.low).bit_length() for side in (x, y))
    low = 0 if min(x.low, y.low) >= 0 else -(1 << bits)
    return compute(symbol, kind, low, (1 << bits) - 1, x, y)


def _in_64_bits(x: Number) -> Scalar:
    if not (type := numbers.room_for(x.low, x.high)):
        raise Refusal(f"{x.low} does not fit in 64 bits")
    return type


def _divide(b: Builder, symbol: str, x: Number, y: Number, kind: Kind) -> Number:
    if y.low == y.high > 0 and y.low.bit_count() == 1:
        if symbol == "%":
            return _ring(b, "&", x, constant(y.low - 1), kind)
        return _shift(b, ">>", x, constant(y.low.bit_length() - 1), kind)
    _in_64_bits(x), _in_64_bits(y)
    y = b.reusable(bounding.at_least(b.program.premises, y, 1))
    b.check(compare(b, "!=", y, ZERO), ZeroDivisionError, "integer division or modulo by zero")
    y = b.path.facts.refine(y)
    if y.constant == 0:
        return retyped(ZERO, kind)
    if symbol == "%" and x.low < 0 < y.low and x.low + y.low >= 0:  # as in (i - 1) % n
        x = _ring(b, "+", x, y, INT) if U32.holds(0, x.high + y.high) else x
    x = bounding.at_least(b.program.premises, x, 0)
    is_wide = not any(type.holds(min(x.low, y.low), max(x.high, y.high)) for type in (I32, U32))
    if not is_wide or b.program.target.is_gpu or x.bounds.ceilings:
        return _floored(b, symbol, x, y, kind)

    # A CPU divides 64-bit lanes one at a time, and a sum or a count is mostly small.
    def as_known() -> Number:
        return _floored(b, symbol, b.path.facts.refine(x), b.path.facts.refine(y), kind)

    x, small = b.frozen(x), constant(I32.limits[1])
    both_small = every(below(b, x, small), below(b, y, small))
    return as_number(b.choose(both_small, as_known, as_known))


def _floored(b: Builder, symbol: str, x: Number, y: Number, kind: Kind) -> Number:
    """``x // y`` or ``x % y``, for a divisor that is not zero."""
    remainders = Bounds(ceilings=y.bounds.ceilings).shifted(-1)
    if x.low >= 0 and y.low >= 0:
        if symbol == "%":
            return numbers.bounded(compute("%", kind, 0, min(x.high, y.high - 1), x, y), remainders)
        whole = compute("/", kind, x.low // max(y.high, 1), x.high // max(y.low, 1), x, y)
        return _as_quotient(b, whole, x, y)
    signed = I64.holds(x.low, x.high) and I64.holds(y.low, y.high)
    if symbol == "//":
        helper = library.floor_divide if signed else library.floor_divide_unsigned
        largest = max(-x.low, x.high)
        low, high = -largest, largest
        if y.low > 0:
            low, high = x.low // y.low, max(x.high, 0) // y.low
    else:
        helper = library.modulo if signed else library.modulo_unsigned
        low, high = min(y.low + 1, 0), max(y.high - 1, 0)
    result = _within(as_number(b.call(helper, retyped(x, INT), retyped(y, INT))), kind, low, high)
    return numbers.bounded(result, remainders) if symbol == "%" and y.low > 0 else result


def _as_quotient(b: Builder, result: Number, x: Number, y: Number) -> Number:
    """The result, with the bounds of ``x // y`` for a positive y."""
    if not I64.holds(x.low, x.high):  # then it may have wrapped
        return result
    ends = result.low, result.high
    _, _, bounds = bounding.narrowed(b.program.premises, *ends, bounding.of("//", x, y))
    return numbers.bounded(result, bounds)


def _within(x: Number, kind: Kind, low: int, high: int) -> Number:
    """A helper's result, whose exact value is known to lie in ``low..high``."""
    if x.constant is not None:
        return retyped(x, kind)
    low, high = numbers.settle(kind, low, high)
    return numbers.integer(cast(x.expr, numbers.room_for(low, high) or U64), low, high, kind)


def truncated(symbol: str, x: Number, y: Number) -> Number:
    """C's ``/`` or ``%``, for a divisor that is neither 0 nor -1."""
    type = I32 if I32.holds(min(x.low, y.low), max(x.high, y.high)) else I64
    expr = operation(symbol, type, cast(x.expr, type), cast(y.expr, type))
    largest = max(-x.low, x.high) if symbol == "/" else max(-y.low, y.high) - 1
    return Number(expr, *INT, max(-largest, type.limits[0]), min(largest, type.limits[1]))


def _shift(b: Builder, symbol: str, x: Number, y: Number, kind: Kind) -> Number:
    """As in NumPy, a count outside 0..63 shifts every bit out."""
    if kind[0] == numbers.INT64 and x.dtype == numbers.UINT64:
        kind = numbers.kind_of(x)
    if y.constant == 0:
        return retyped(x, kind)
    if symbol == "<<" and x.bounds.ceilings and y.constant in range(1, 17):
        return _ring(b, "*", x, constant(1 << y.low), kind)
    y = bounding.at_most(b.program.premises, y, 31)
    if y.low < 0 or y.high > 63:
        x, y = b.reusable(x), b.reusable(y)
        count = _ring(b, "&", y, constant(63), INT)
        gone = ZERO if symbol == "<<" or x.low >= 0 else _shift(b, ">>", x, constant(63), kind)
        inside = below(b, y, constant(64))
        shifted = _shift(b, symbol, x, count, kind)
        return as_number(b.select(inside, shifted, retyped(gone, kind)))
    exact = _corners(symbol, x, y)
    low, high = numbers.settle(kind, *exact)
    result = numbers.room_for(low, high) or U64
    type = _in_64_bits(x) if symbol == ">>" else Scalar("u", result.bits)
    if symbol == "<<" and x.low >= 0 and result.holds(0, exact[1]):
        type = result
    if y.high >= type.bits:
        type = Scalar(type.kind, 64)
    expr = operation(symbol, type, cast(x.expr, type), cast(y.expr, I32))
    shifted = numbers.integer(cast(expr, result), low, high, kind)
    if symbol == ">>" and y.constant is not None and (low, high) == exact:
        return _as_quotient(b, shifted, x, constant(1 << y.low))
    return shifted


def _power(b: Builder, x: Number, y: Number, kind: Kind) -> Number:
    if y.constant is not None and y.constant <= 16:
        return as_number(_repeated(b, retyped(x, kind), y.constant, retyped(ONE, kind)))
    y = b.reusable(y)
    message = "an integer cannot be raised to the negative power {}; make it a float"
    b.check(compare(b, ">=", y, ZERO), ValueError, message, y)
    if x.constant == 2:
        return _shift(b, "<<", ONE, b.path.facts.refine(y), kind)
    return retyped(as_number(b.call(library.integer_power, retyped(x, kind), y)), kind)


def _repeated(b: Builder, x: Value, count: int, one: Value) -> Value:
    """``x ** count`` by squaring."""
    if count < 2:
        return x if count else one
    x = b.reusable(x)
    half = b.reusable(_repeated(b, x, count // 2, one))
    square: Value = binary(b, "*", half, half)
    return binary(b, "*", square, x) if count % 2 else square


# Floats and complex numbers


def function(b: Builder, name: str, kind: Kind, *operands: Value) -> Number:
    """A float operation, with its operands converted to the type of its result."""
    exprs = [numbers.to_real(x, kind).expr for x in operands]
    type = numbers.machine_type(kind[0])
    if b.fastmath and b.program.target.dialect.has(f"fast_{name}", type):
        name = f"fast_{name}"
    return numbers.rounded(operation(name, type, *exprs), kind)


def float_kind(*values: Number) -> Kind:
    """The type of a math function's result."""
    kind = numbers.promote(*values)
    return kind if kind[0].kind == "f" else FLOAT


def _real(b: Builder, symbol: str, x: Number, y: Number, kind: Kind) -> Number:
    if symbol in ("+", "-", "*", "/"):
        return function(b, symbol, kind, x, y)
    if symbol not in ("//", "%", "**"):
        raise Refusal(f"`{symbol}` takes integers, not {x} and {y}")
    x, y, exponent = numbers.to_float(x, kind), numbers.to_float(y, kind), y.constant
    if symbol != "**":
        helper = library.float_floor_divide if symbol == "//" else library.float_modulo
        wide = (numbers.FLOAT32, False) if kind[0] == numbers.FLOAT16 else kind
        return numbers.to_real(b.call(helper, *(numbers.to_float(v, wide) for v in (x, y))), kind)
    if exponent in (0.5, -0.5):
        return function(b, "sqrt" if exponent > 0 else "rsqrt", kind, x)
    # A few products are as exact as pow. Dividing after them could overflow where pow does not.
    if exponent in range(3 if kind[0] == numbers.FLOAT16 else 9):
        return as_number(_repeated(b, x, int(exponent), numbers.to_float(ONE, kind)))
    return function(b, "/", kind, ONE, x) if exponent == -1 else function(b, "pow", kind, x, y)


def _complex(b: Builder, symbol: str, x: Value, y: Value, kind: Kind) -> Value:
    exponent: Any = y.constant if isinstance(y, Number) else None
    p, q = numbers.to_complex(x, kind), numbers.to_complex(y, kind)
    if symbol in ("+", "-"):
        real, imag = (binary(b, symbol, *pair) for pair in zip(p.parts, q.parts, strict=True))
        return Complex((real, imag))
    if symbol == "*":
        (pr, pi), (qr, qi) = b.reusable(p).parts, b.reusable(q).parts
        real = binary(b, "-", binary(b, "*", pr, qr), binary(b, "*", pi, qi))
        return Complex((real, binary(b, "+", binary(b, "*", pr, qi), binary(b, "*", pi, qr))))
    if symbol == "/":
        return b.call(library.complex_divide, p, q)
    if symbol != "**":
        raise Refusal(f"`{symbol}` does not take complex numbers")
    if exponent in range(9):
        return _repeated(b, p, int(exponent), numbers.to_complex(ONE, kind))
    return b.call(library.complex_power, p, q)


def unary(b: Builder, symbol: str, x: Value) -> Any:
    if isinstance(x, Complex) and symbol != "~":
        return Complex((unary(b, symbol, x.parts[0]), unary(b, symbol, x.parts[1])))
    x = as_number(x, f"the operand of `{symbol}`")
    if x.is_bool and symbol == "~":
        return numbers.logical_not(x)
    kind = INT if x.is_bool else numbers.kind_of(x)
    if x.is_float and symbol == "~":
        raise Refusal(f"`~` takes an integer, not {x}")
    if symbol == "+":
        return x if x.is_float else retyped(x, kind)
    if x.constant is not None and (x.weak or x.is_float):
        negated = constant(-x.constant if symbol == "-" else ~x.constant)
        return numbers.to_float(negated, kind) if x.is_float else negated
    if x.is_float:
        return replace(x, expr=operation("negate", x.type, x.expr))
    if symbol == "-":
        negated = compute("negate", kind, -x.high, -x.low, x)
        wrapped = (negated.low, negated.high) != (-x.high, -x.low)
        return numbers.bounded(negated, UNBOUNDED if wrapped else bounding.negated(x))
    return compute("~", kind, ~x.high, ~x.low, x)


# Comparisons


def compare(b: Builder, symbol: str, x: Value, y: Value) -> Number:
    x, y = _operands(symbol, x, y)
    kind = numbers.promote(x, y)
    if isinstance(x, Complex) or isinstance(y, Complex):
        if symbol not in ("==", "!="):
            if kind[1]:
                raise Refusal("Python's complex numbers have no order; compare abs() or .real")
            p, q = (
                numbers.to_complex(side, kind) for side in ((x, y) if "<" in symbol else (y, x))
            )
            return as_number(b.call(library.complex_before, p, q, constant("=" in symbol)))
        pairs = zip(*(numbers.to_complex(side, kind).parts for side in (x, y)), strict=True)
        return (every if symbol == "==" else some)(*(compare(b, symbol, *pair) for pair in pairs))
    if kind[0].kind == "f":
        x, y = numbers.to_float(x, kind), numbers.to_float(y, kind)
        if x.constant is not None and y.constant is not None:
            return constant(COMPARISONS[symbol](x.constant, y.constant))
        return numbers.boolean(operation(symbol, BOOL, x.expr, y.expr))
    for claim, answer in ((symbol, True), (OPPOSITES[symbol], False)):
        if _proven(b, claim, x, y):
            return constant(answer)
    if type := numbers.room_for(min(x.low, y.low), max(x.high, y.high)):
        test = numbers.boolean(operation(symbol, BOOL, cast(x.expr, type), cast(y.expr, type)))
    else:  # one may be negative, and the other past the signed range
        x, y = b.reusable(x), b.reusable(y)
        unsigned = operation(symbol, BOOL, cast(x.expr, U64), cast(y.expr, U64))
        negative = compare(b, "<", x if x.low < 0 else y, ZERO)
        answer = COMPARISONS[symbol](*((-1, 0) if x.low < 0 else (0, -1)))
        test = b.select(negative, constant(answer), numbers.boolean(unsigned))
    return replace(test, if_true=((symbol, x, y),), if_false=((OPPOSITES[symbol], x, y),))


def _proven(b: Builder, symbol: str, x: Number, y: Number) -> bool:
    less = b.path.facts.less
    if symbol in (">", ">="):
        x, y = y, x
    if symbol in ("<", ">"):
        return less(x, y)
    if symbol in ("<=", ">="):
        return less(x, y, 0) or x == y
    if symbol == "==":
        return x.low == x.high == y.low == y.high or x == y
    return less(x, y) or less(y, x)


def below(b: Builder, x: Number, limit: Number) -> Number:
    """``0 <= x < limit`` in one comparison, for a limit that is not negative."""
    if x.high < 0:
        return constant(False)
    if x.low >= 0:
        return compare(b, "<", x, limit)
    type = U32 if I32.holds(x.low, max(x.high, limit.high)) else U64
    test = numbers.boolean(operation("<", BOOL, cast(x.expr, type), cast(limit.expr, type)))
    return replace(test, if_true=((">=", x, ZERO), ("<", x, limit)))


def extreme(b: Builder, name: str, x: Value, y: Value) -> Number:
    """Python's ``min`` or ``max``: the first unless the second compares beyond it."""
    x, y = as_number(x, f"an argument of {name}"), as_number(y, f"an argument of {name}")
    kind, pick = numbers.promote(x, y), min if name == "min" else max
    if kind[0].kind in "iu" and numbers.room_for(min(x.low, y.low), max(x.high, y.high)):
        for winner, loser in ((x, y), (y, x)):
            if winner.high <= loser.low if name == "min" else winner.low >= loser.high:
                return retyped(winner, kind)
        if name == "min" and x.low >= 0:  # as in min(i + 1, n - 1)
            y = bounding.at_least(b.program.premises, y, 0)
        low, high = pick(x.low, y.low), pick(x.high, y.high)
        result = compute(name, kind, low, high, x, y)
        if (result.low, result.high) == (low, high):
            result = numbers.bounded(result, bounding.of_extreme(name, x, y))
        return b.path.facts.refine(result)
    x, y = b.reusable(x), b.reusable(y)
    if kind[0].kind == "f":
        x, y = numbers.to_float(x, kind), numbers.to_float(y, kind)
    return as_number(b.select(compare(b, "<" if name == "min" else ">", y, x), y, x))


def absolute(b: Builder, x: Value) -> Number:
    if isinstance(x, Complex):
        return function(b, "hypot", numbers.kind_of(x.parts[0]), *x.parts)
    x = as_number(x, "the argument of abs")
    if x.is_float:
        if x.constant is not None:
            return numbers.to_float(constant(abs(x.constant)), numbers.kind_of(x))
        return replace(x, expr=operation("fabs", x.type, x.expr))
    if x.low >= 0:
        return x
    x = b.reusable(x)
    magnitude = b.select(compare(b, "<", x, ZERO), unary(b, "-", x), x)
    return _within(magnitude, numbers.kind_of(x), 0, max(-x.low, x.high))
