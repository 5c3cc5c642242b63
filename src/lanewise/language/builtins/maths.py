"""`math`, `cmath`, NumPy's ufuncs, and operations on bits."""

import cmath
import math
import operator
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from lanewise.language import access, api, arithmetic, dialects, library, numbers
from lanewise.language.arithmetic import ONE, ZERO, binary, compare, float_kind, function
from lanewise.language.builder import Builder
from lanewise.language.builtins.python import truth, whole
from lanewise.language.builtins.table import INTERNAL, Lower, Section, written_in_python
from lanewise.language.numbers import FLOAT16, FLOAT32, FLOAT64, INT, cast, constant
from lanewise.language.tree import I32, U32, U64, Scalar, operation
from lanewise.language.values import (
    NONE,
    Array,
    Complex,
    DType,
    Number,
    Refusal,
    Static,
    Value,
    as_array,
    as_integer,
    as_number,
)

_ARITY = dict.fromkeys(["atan2", "copysign", "fdim", "fmax", "fmin", "fmod", "hypot"], 2)
_ARITY |= {"ldexp": 2, "nextafter": 2, "pow": 2, "remainder": 2, "/": 2, "fma": 3}


def _floats(*values: Value) -> list[Number]:
    """The arguments of a math function, in its type."""
    reals = [as_number(value, "the argument of a math function") for value in values]
    return [numbers.to_float(x, float_kind(*reals)) for x in reals]


def c_function(name: str, b: Builder, /, *arguments: Value) -> Number:
    if len(arguments) != (count := _ARITY.get(name, 1)):
        raise Refusal(f"{name}() takes {count} argument{'s' * (count > 1)}, not {len(arguments)}")
    operands = _floats(*arguments)
    kind, known = numbers.kind_of(operands[0]), [x.constant for x in operands]
    if None not in known and hasattr(math, name):
        try:
            return numbers.to_float(constant(float(getattr(math, name)(*known))), kind)
        except (ValueError, OverflowError):  # C has an answer where Python raises
            pass
    if name == "nextafter" and kind[0] == FLOAT16:
        raise Refusal("nextafter() takes float32 or float64")
    if name == "pow":
        return as_number(binary(b, "**", *operands))
    return function(b, name, kind, *operands)


def _in_python(helper: Callable[..., Any]) -> Lower:
    return lambda b, x, /: b.call(helper, *_floats(x))


def _scaled(factor: float) -> Lower:
    return lambda b, x, /: binary(b, "*", _floats(x)[0], constant(factor))


def _is_nan(b: Builder, x: Value, /) -> Number:
    x = b.reusable(x)
    return compare(b, "!=", x, x)


def _against_infinity(symbol: str, b: Builder, x: Value, /) -> Number:
    if not (x := as_number(x, "the argument")).is_float:
        return constant(symbol == "<")
    return compare(b, symbol, arithmetic.absolute(b, x), constant(math.inf))


maths = Section(9, "`math`")
for _name in dialects.MATH:
    if hasattr(math, _name):
        maths.add(getattr(math, _name), partial(c_function, _name))
maths.add(math.gamma, partial(c_function, "tgamma"))
maths.add(math.isnan, _is_nan)
maths.add(math.isinf, partial(_against_infinity, "=="))
maths.add(math.isfinite, partial(_against_infinity, "<"))
maths.add(math.isclose, written_in_python(library.is_close))
maths.add(math.degrees, _scaled(180 / math.pi))
maths.add(math.radians, _scaled(math.pi / 180))
maths.add(math.frexp, _in_python(library.frexp))
maths.add(math.modf, _in_python(library.modf))
for _name in ("floor", "ceil", "trunc"):
    maths.add(
        getattr(math, _name),
        lambda b, x, /, *, way=_name: whole(b, way, as_number(x, "the argument")),
        "An integer, as in Python. `np.floor`, `np.ceil` and `np.trunc` give floats.",
    )


@maths(math.log)
def _log(b: Builder, x: Value, base: Value = NONE, /) -> Any:
    natural = c_function("log", b, x)
    return natural if base == NONE else binary(b, "/", natural, c_function("log", b, base))


@maths(math.hypot)
def _hypot(b: Builder, first: Value, /, *others: Value) -> Value:
    start = c_function("fabs", b, first) if not others else first
    return reduce(partial(c_function, "hypot", b), others, start)


@maths(math.ldexp)
def _ldexp(b: Builder, x: Value, exponent: Value, /) -> Value:
    [x] = _floats(x)
    count = as_integer(exponent, "the exponent")
    count = arithmetic.extreme(
        b, "max", arithmetic.extreme(b, "min", count, constant(9999)), constant(-9999)
    )
    expr = operation("ldexp", x.type, x.expr, cast(count.expr, I32))
    return numbers.rounded(expr, numbers.kind_of(x))


@maths(math.gcd)
def _gcd(b: Builder, x: Value, y: Value, /) -> Value:
    divisor = b.call(library.greatest_divisor, as_integer(x), as_integer(y))
    return numbers.to_real(divisor, INT)


@INTERNAL(library.exponent_of)
def _exponent_of(b: Builder, x: Number) -> Value:
    return Number(operation("ilogb", I32, x.expr), *INT, -1100, 1100)


def _on_complex(helper: Callable[..., Any], b: Builder, z: Value, /, *others: Value) -> Value:
    return b.call(helper, b.call(complex, z), *others)


complex_maths = Section(10, "`cmath`")
for _name in dir(cmath):
    if _helper := getattr(library, f"complex_{_name}", None):
        complex_maths.add(getattr(cmath, _name), partial(_on_complex, _helper))
complex_maths.add(cmath.rect, lambda b, r, phi, /: b.call(library.complex_rect, *_floats(r, phi)))


# NumPy's ufuncs: each converts its operands as NumPy would, and is then the function here.


def _real_or_complex(name: str) -> Lower:
    def lower(b: Builder, x: Value, /) -> Value:
        if isinstance(x, Complex):
            if not hasattr(library, f"complex_{name}"):
                raise Refusal(f"{name}() does not take complex numbers in a kernel")
            return b.call(getattr(library, f"complex_{name}"), x)
        return b.call(getattr(math, name), x)

    return lower


def _as(target: Any) -> Lower:
    return lambda b, *operands: b.call(target, *operands)


def _rounding(name: str) -> Lower:
    return lambda b, x: function(b, name, numbers.kind_of(x), x) if as_number(x).is_float else x


def _fmod(b: Builder, x: Number, y: Number) -> Any:
    if x.is_float:
        return c_function("fmod", b, x, y)
    x = b.reusable(x)
    left = b.reusable(binary(b, "%", arithmetic.absolute(b, x), arithmetic.absolute(b, y)))
    return b.select(compare(b, "<", x, ZERO), arithmetic.unary(b, "-", left), left)


def _sign_bit(b: Builder, x: Number) -> Number:
    return compare(b, "<", c_function("copysign", b, constant(1.0), x), ZERO)


def conjugate(b: Builder, x: Value) -> Value:
    if isinstance(x, Complex):
        return Complex((x.parts[0], arithmetic.unary(b, "-", x.parts[1])))
    return x


_OPERATORS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "truediv",
    "power": "pow",
    "floor_divide": "floordiv",
    "remainder": "mod",
    "negative": "neg",
    "positive": "pos",
    "bitwise_and": "and_",
    "bitwise_or": "or_",
    "bitwise_xor": "xor",
    "invert": "invert",
    "left_shift": "lshift",
    "right_shift": "rshift",
    "absolute": "abs",
    "logical_not": "not_",
    "less": "lt",
    "less_equal": "le",
    "greater": "gt",
    "greater_equal": "ge",
    "equal": "eq",
    "not_equal": "ne",
}
_CIRCULAR = ("sin", "cos", "tan", "sinh", "cosh", "tanh")
_UNARY = ("sqrt", "cbrt", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "fabs")
UFUNCS: dict[str, Lower] = {
    **{name: _as(getattr(operator, ours)) for name, ours in _OPERATORS.items()},
    **{n: _real_or_complex(n) for n in (*_CIRCULAR, *_UNARY, "isnan", "isinf", "isfinite")},
    **{f"arc{name}": _real_or_complex(f"a{name}") for name in _CIRCULAR},
    **{n: _as(getattr(math, n)) for n in ("hypot", "copysign", "nextafter", "ldexp", "gcd")},
    **{name: _as(math.degrees) for name in ("degrees", "rad2deg")},
    **{name: _as(math.radians) for name in ("radians", "deg2rad")},
    **{name: _rounding(name) for name in ("floor", "ceil", "trunc", "rint")},
    **{name: _as(getattr(library, name)) for name in ("maximum", "minimum", "sign")},
    "fmax": _as(library.nan_maximum),
    "fmin": _as(library.nan_minimum),
    "arctan2": _as(math.atan2),
    "fmod": _fmod,
    "signbit": _sign_bit,
    "conjugate": conjugate,
    "square": lambda b, x: binary(b, "**", x, constant(2)),
    "reciprocal": lambda b, x: binary(b, "/", ONE, x),
    "logical_and": lambda b, x, y: binary(b, "&", truth(x), truth(y)),
    "logical_or": lambda b, x, y: binary(b, "|", truth(x), truth(y)),
    "logical_xor": lambda b, x, y: binary(b, "^", truth(x), truth(y)),
}


def _ufunc(ufunc: np.ufunc, b: Builder, /, *given: Value, out: Value = NONE) -> Value:
    if len(given) == ufunc.nin + 1 and out == NONE:
        given, out = given[:-1], given[-1]
    if len(given) != ufunc.nin:
        raise Refusal(f"np.{ufunc.__name__}() takes {ufunc.nin} operands, not {len(given)}")
    if out != NONE:
        b.call(
            library.apply_to_arrays, Static(ufunc), access.writable(as_array(out, "out")), *given
        )
        return out
    operands = [x for x in given if isinstance(x, Number | Complex)]
    if len(operands) < len(given):
        hint = "; a kernel cannot allocate, so pass `out`" * any(
            isinstance(x, Array) for x in given
        )
        raise Refusal(f"np.{ufunc.__name__}() takes numbers{hint}")
    kinds = [type(x.dtype.type(0).item()) if x.weak else x.dtype for x in operands]
    try:
        *inputs, output = ufunc.resolve_dtypes((*kinds, None))
    except TypeError:
        names = " and ".join(map(str, operands))
        raise Refusal(f"np.{ufunc.__name__}() does not take {names}") from None
    result = UFUNCS[ufunc.__name__](b, *map(_as_loop_type, operands, inputs))
    if isinstance(result, Number) and not result.is_float and output.kind in "iu":
        return arithmetic.retyped(result, (output, False))
    return numbers.convert(result, output)


def _as_loop_type(x: Number | Complex, dtype: DType) -> Value:
    """Integers stay as wide as they are."""
    return x if dtype.kind in "iuO" and x.dtype.kind in "iu" else numbers.convert(x, dtype)


ufuncs = Section(11, "NumPy", "On numbers; or on arrays, given `out`.")
for _name in sorted(UFUNCS):
    ufuncs.add(getattr(np, _name), partial(_ufunc, getattr(np, _name)))


@ufuncs(np.clip)
def _clip(b: Builder, x: Value, low: Value, high: Value, /) -> Value:
    x = x if low == NONE else b.call(np.maximum, x, low)
    return x if high == NONE else b.call(np.minimum, x, high)


@ufuncs(np.where)
def _where(b: Builder, condition: Value, x: Value, y: Value, /) -> Any:
    return b.select(truth(condition), x, y)


bits = Section(12, "Bits and fused arithmetic")
bits.add(api.selp, lambda b, predicate, a, c, /: _where(b, predicate, a, c))
bits.add(api.cbrt, partial(c_function, "cbrt"))
bits.add(api.fma, partial(c_function, "fma"))


def unsigned(x: Value) -> Number:
    """The bits of an integer, in the width of its type."""
    x = as_integer(x, "the argument")
    return numbers.to_integer(x, (np.dtype(f"u{x.dtype.itemsize}"), False))


def _count(name: str, x: Number) -> Number:
    type = U64 if x.dtype.itemsize == 8 and (name == "clz" or x.high >= 2**32) else U32
    return Number(operation(name, I32, cast(x.expr, type)), *INT, 0, type.bits)


@bits(api.popc)
def _popc(b: Builder, x: Value) -> Number:
    return _count("popc", unsigned(x))


@bits(api.clz)
def _clz(b: Builder, x: Value) -> Any:
    x = unsigned(x)
    return binary(b, "-", _count("clz", x), constant(max(32 - 8 * x.dtype.itemsize, 0)))


@bits(api.ffs)
def _ffs(b: Builder, x: Value) -> Any:
    x = b.reusable(unsigned(x))
    through_lowest = unsigned(binary(b, "^", x, binary(b, "-", x, ONE)))
    return b.select(truth(x), _count("popc", through_lowest), ZERO)


@bits(api.brev)
def _brev(b: Builder, x: Value) -> Value:
    def reverse(word: Value) -> Number:
        word = numbers.to_real(word, (np.dtype(np.uint32), False))
        if b.program.target.dialect.has("brev", U32):
            return numbers.of_type(operation("brev", U32, cast(word.expr, U32)), word.dtype)
        return as_number(b.call(library.reverse_bits, word))

    given, word = as_integer(x, "the argument"), b.reusable(unsigned(x))
    if word.dtype.itemsize <= 4:
        result = binary(b, ">>", reverse(word), constant(32 - 8 * word.dtype.itemsize))
    else:
        high = binary(b, "<<", reverse(word), constant(32))
        result = binary(b, "|", high, reverse(binary(b, ">>", word, constant(32))))
    return numbers.to_integer(result, (given.dtype, False))


def bits_of(b: Builder, x: Number) -> Number:
    """What memory would hold for the number, as an unsigned integer."""
    if x.dtype == FLOAT64 and b.program.target.dialect.lacks("memory", x.type):
        x = numbers.to_float(x, (FLOAT32, False))
    expr = access.reinterpret(access.to_storage(x), Scalar("u", 8 * x.dtype.itemsize))
    return numbers.of_type(expr, np.dtype(f"u{x.dtype.itemsize}"))


@INTERNAL(library.same_bits)
def _same_bits(b: Builder, x: Number, y: Number) -> Value:
    return compare(b, "==", bits_of(b, x), bits_of(b, y))


# The families, whose members are the functions above with their operands in a fixed type.


def _typed(dtype: DType, lower: Lower) -> Lower:
    return lambda b, *operands: lower(b, *(numbers.convert(x, dtype) for x in operands))


def _fast(name: str, b: Builder, *operands: Value) -> Value:
    before, b.fastmath = b.fastmath, True
    try:
        return c_function(name, b, *operands)
    finally:
        b.fastmath = before


bits.add(api.fp16, lambda b: Static(api.fp16), is_call=False)
bits.add(api.libdevice, lambda b: Static(api.libdevice), is_call=False)
_HALF: dict[str, Lower] = {
    **{n: _as(getattr(operator, n)) for n in "add sub mul neg abs eq ne lt le gt ge".split()},
    **{name: partial(c_function, name) for name in dialects.MATH},
    "div": _as(operator.truediv),
    "rcp": _as(np.reciprocal),
    "max": _as(np.fmax),
    "min": _as(np.fmin),
}
for _name, _lower in _HALF.items():
    INTERNAL.add(getattr(api.fp16, f"h{_name}"), _typed(FLOAT16, _lower))
_LIKE_PYTHON = {"frexp": math.frexp, "modf": math.modf, "sincos": library.sine_and_cosine}
for _suffix, _dtype in (("f", FLOAT32), ("", FLOAT64)):
    for _name in set(dialects.MATH) - {"ilogb", "ldexp"}:
        _member = getattr(api.libdevice, _name + _suffix)
        INTERNAL.add(_member, _typed(_dtype, partial(c_function, _name)))
    for _name, _target in _LIKE_PYTHON.items():
        INTERNAL.add(getattr(api.libdevice, _name + _suffix), _typed(_dtype, _as(_target)))
for _name in (*dialects.FAST, "pow", "/"):
    _member = getattr(api.libdevice, "fast_fdividef" if _name == "/" else f"fast_{_name}f")
    INTERNAL.add(_member, _typed(FLOAT32, partial(_fast, _name)))
