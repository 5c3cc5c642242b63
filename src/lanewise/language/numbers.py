"""The types of numbers: constants, NumPy 2's promotion, and conversions."""

from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from lanewise.language.sizes import Bounds
from lanewise.language.tree import (
    BOOL,
    F32,
    F64,
    I32,
    I64,
    U32,
    U64,
    Expr,
    Literal,
    Operation,
    Scalar,
    literal,
    negation,
    operation,
)
from lanewise.language.values import Complex, DType, Number, Refusal, Value

BOOLEAN, INT64, UINT64 = np.dtype(bool), np.dtype(np.int64), np.dtype(np.uint64)
FLOAT16, FLOAT32, FLOAT64 = np.dtype(np.float16), np.dtype(np.float32), np.dtype(np.float64)

Kind = tuple[DType, bool]  # a dtype, and whether it is weak
INT: Kind = (INT64, True)
FLOAT: Kind = (FLOAT64, True)


def is_numeric(dtype: DType) -> bool:
    return dtype.kind in "biufc" and dtype.char not in "gG"


def machine_type(dtype: DType) -> Scalar:
    return F32 if dtype == FLOAT16 else Scalar(dtype.kind, 8 * dtype.itemsize)


def component(dtype: DType) -> DType:
    """The type of a complex number's halves; any other type as it is."""
    return np.dtype(f"f{dtype.itemsize // 2}") if dtype.kind == "c" else dtype


def kind_of(value: Number | Complex) -> Kind:
    return value.dtype, value.weak


def promote(*values: Number | Complex) -> Kind:
    kind = kind_of(values[0])
    for value in values[1:]:
        kind = _promote(kind, kind_of(value))
    return kind


@lru_cache(maxsize=1024)
def _promote(left: Kind, right: Kind) -> Kind:
    dtype = np.result_type(*(d.type(0).item() if weak else d for d, weak in (left, right)))
    if dtype.kind == "f" and left[0].kind in "iu" and right[0].kind in "iu":
        return INT64, False  # NumPy makes a float of uint64 with a signed type
    return dtype, dtype.kind != "b" and all(weak or d.kind == "b" for d, weak in (left, right))


def room_for(low: int, high: int) -> Scalar | None:
    """The cheapest machine type that holds the range."""
    return next((type for type in (I32, U32, I64, U64) if type.holds(low, high)), None)


def settle(kind: Kind, low: int, high: int) -> tuple[int, int]:
    """An integer result's range: the exact one if 64 bits hold it, else all that it wraps to."""
    dtype, weak = kind
    homes = [I64] * (dtype != UINT64) + [U64] * (weak or dtype.kind == "u")
    if any(home.holds(low, high) for home in homes):
        return low, high
    return (homes[0].wrap(low),) * 2 if low == high else homes[0].limits


def integer(expr: Expr, low: int, high: int, kind: Kind = INT) -> Number:
    if low == high:
        type = room_for(low, high) or U64
        expr = literal(type, type.wrap(low))
    return Number(expr, *kind, low, high)


def bounded(x: Number, bounds: Bounds) -> Number:
    return x if x.constant is not None or bounds == x.bounds else replace(x, bounds=bounds)


def boolean(expr: Expr) -> Number:
    low, high = (int(expr.value),) * 2 if isinstance(expr, Literal) else (0, 1)
    return Number(expr, BOOLEAN, False, low, high)


def of_type(expr: Expr, dtype: DType, weak: bool = False) -> Number:
    """A number of which only the type is known."""
    if dtype.kind == "f":
        return Number(expr, dtype, weak)
    return Number(expr, dtype, weak, *machine_type(dtype).limits)


def constant(value: Any) -> Number:
    """A Python or NumPy real number."""
    weak = not isinstance(value, np.generic)
    if isinstance(value, bool | np.bool_):
        return boolean(literal(BOOL, bool(value)))
    if isinstance(value, int | np.integer):
        kind = (value.dtype, False) if isinstance(value, np.integer) else INT
        return integer(literal(I32, 0), int(value), int(value), kind)
    dtype = FLOAT64 if weak else value.dtype
    return Number(literal(machine_type(dtype), float(value)), dtype, weak)


def scalar_constant(value: Any) -> Number | Complex:
    if isinstance(value, complex | np.complexfloating):
        return Complex((constant(value.real), constant(value.imag)))
    return constant(value)


def unwidened(expr: Expr) -> Expr:
    """The expression inside any casts that keep an integer's value."""
    while isinstance(expr, Operation) and expr.name == "cast":
        outer, inner = expr.type, expr.operands[0].type
        if not (isinstance(outer, Scalar) and isinstance(inner, Scalar)):
            break
        if "f" in (outer.kind, inner.kind) or not outer.holds(*inner.limits):
            break
        expr = expr.operands[0]
    return expr


def cast(expr: Expr, type: Scalar) -> Expr:
    """C's conversion of an integer to another, which wraps."""
    if isinstance(expr, Literal):
        return literal(type, type.wrap(int(expr.value)))
    if expr.type == type:
        return expr
    expr = unwidened(expr)
    if isinstance(expr, Operation) and isinstance(expr.type, Scalar):
        inner = expr.operands[0].type if expr.operands else None
        integral = isinstance(inner, Scalar) and inner.kind != "f"
        if expr.name == "cast" and integral and type.bits <= expr.type.bits:
            return cast(expr.operands[0], type)
        if expr.name in LOW_BITS_ONLY and expr.type.bits == 64 and type.bits <= 32:
            expr = operation(expr.name, U32, *(cast(x, U32) for x in expr.operands))
    return expr if expr.type == type else operation("cast", type, expr)


# The low bits of these operations' results depend on the low bits of their operands alone.
LOW_BITS_ONLY = frozenset({"+", "-", "*", "&", "|", "^", "~", "negate"})


def narrowed(value: Number) -> Number:
    """The integer in the machine type that a variable would have."""
    if value.is_float or value.is_bool:
        return value
    return replace(value, expr=cast(value.expr, room_for(value.low, value.high) or U64))


def truth(value: Value) -> Number:
    if isinstance(value, Complex):
        return boolean(operation("||", BOOL, *(truth(part).expr for part in value.parts)))
    assert isinstance(value, Number)
    if value.is_bool:
        return value
    if value.constant is not None:
        return constant(bool(value.constant))
    if not value.is_float and not value.low <= 0 <= value.high:
        return constant(True)
    zero = literal(value.type, 0.0 if value.is_float else 0)
    return boolean(operation("!=", BOOL, value.expr, zero))


def logical_not(test: Number) -> Number:
    return replace(boolean(negation(test.expr)), if_true=test.if_false, if_false=test.if_true)


def rounded(expr: Expr, kind: Kind) -> Number:
    """The result of a float operation. NumPy computes float16 in float32, and rounds each step."""
    if kind[0] == FLOAT16:
        expr = operation("from_half", F32, operation("to_half", Scalar("u", 16), expr))
    return Number(expr, *kind)


def to_float(value: Number, kind: Kind) -> Number:
    dtype, type = kind[0], machine_type(kind[0])
    if value.constant is not None:
        if abs(value.constant) >= 2**1024 and not value.is_float:
            raise Refusal("this integer is too large for a float")
        with np.errstate(over="ignore"):
            return Number(literal(type, float(dtype.type(value.constant))), *kind)
    expr = value.expr
    if dtype == value.dtype:
        return Number(expr, *kind)
    if not value.is_float:
        expr = narrowed(value).expr
        # math.floor and its like give integers, which need not be squeezed through 64 bits.
        if isinstance(expr, Operation) and expr.name == "saturate":
            inner = expr.operands[0]
            if isinstance(inner, Operation) and inner.name in ("floor", "ceil", "trunc", "rint"):
                expr = inner
    if expr.type != type and not (dtype == FLOAT16 and expr.type == F64):
        expr = operation("cast", type, expr)
    return rounded(expr, kind)


def to_integer(value: Number, kind: Kind) -> Number:
    """Wraps an integer, or truncates a float, into the range of the dtype."""
    type = machine_type(kind[0])
    if value.is_float:
        if value.constant is not None and abs(value.constant) < 2**63:
            return to_integer(constant(int(value.constant)), kind)
        # Floats saturate at 32 or 64 bits and then wrap, so that -1.0 becomes 255 as in NumPy.
        through = I32 if I32.holds(*type.limits) else I64
        expr = cast(operation("saturate", through, value.expr), type)
        if type == U64:
            negative = operation("<", BOOL, value.expr, literal(value.type, 0.0))
            expr = operation("select", U64, negative, expr, operation("saturate", U64, value.expr))
        return of_type(expr, *kind)
    if type.holds(value.low, value.high) or (kind[1] and not value.is_bool):
        expr = cast(value.expr, I32) if value.is_bool else value.expr
        return bounded(integer(expr, value.low, value.high, kind), value.bounds)
    low, high = (type.wrap(value.low),) * 2 if value.low == value.high else type.limits
    return integer(cast(value.expr, type), low, high, kind)


def to_real(value: Value, kind: Kind) -> Number:
    if isinstance(value, Complex) and kind[0].kind != "b":
        raise Refusal(f"a complex number cannot become {kind[0]}; take .real, .imag or abs()")
    if not isinstance(value, Number | Complex):
        raise Refusal(f"{value} cannot be converted to {kind[0]}")
    if kind[0].kind == "b" or isinstance(value, Complex):
        return truth(value)
    return to_float(value, kind) if kind[0].kind == "f" else to_integer(value, kind)


def to_complex(value: Value, kind: Kind) -> Complex:
    real, imag = value.parts if isinstance(value, Complex) else (value, constant(0))
    half = (component(kind[0]), kind[1])
    return Complex((to_real(real, half), to_real(imag, half)))


def convert(value: Value, dtype: DType, weak: bool = False) -> Number | Complex:
    return (to_complex if dtype.kind == "c" else to_real)(value, (dtype, weak))
