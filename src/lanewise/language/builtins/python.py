"""Python's own built-in functions, casts, and the `operator` module."""

import operator
from functools import partial, reduce
from typing import Any

import numpy as np

from lanewise.language import api, arithmetic, guessing, library, memory, numbers, sequences, types
from lanewise.language.arithmetic import ONE, ZERO, binary, compare
from lanewise.language.builder import Builder
from lanewise.language.builtins.table import INTERNAL, Section
from lanewise.language.numbers import FLOAT, INT, constant
from lanewise.language.values import (
    NONE,
    Array,
    Complex,
    Count,
    DType,
    Number,
    Range,
    Refusal,
    Static,
    Tuple,
    Value,
    Zip,
    as_integer,
    as_number,
    as_parts,
)

python = Section(6, "Python's functions")


def truth(value: Value) -> Number:
    match value:
        case Number() | Complex():
            return numbers.truth(value)
        case Tuple():
            return constant(bool(value.parts))
        case Static():
            return constant(bool(value.object))
    raise Refusal(f"a {value} is neither true nor false; test an element, or len()")


def as_dtype(value: Value) -> DType:
    try:
        if isinstance(value, Static) and value.object is not None:
            dtype: DType = np.dtype(value.object)
            memory.storage_type(dtype)
            return dtype
    except TypeError:
        raise Refusal(f"{getattr(value, 'object', value)!r} is not a dtype") from None
    raise Refusal(f"a dtype is needed, such as np.float32, not {value}")


def equal(x: Any, y: Any) -> bool:
    """``==`` for two objects known at compile time."""
    a, b = (v.dtype if isinstance(v, types.ScalarType) else v for v in (x.object, y.object))
    return a is not None and b is not None and bool(a == b)


@python(len)
def _len(b: Builder, sequence: Value, /) -> Value:
    if isinstance(sequence, Static) and isinstance(sequence.object, str | bytes | dict):
        return constant(len(sequence.object))
    return sequences.sequence(b, sequence).length or NONE


@python(range)
def _range(b: Builder, start: Value, stop: Value = NONE, step: Value = ONE, /) -> Value:
    bounds = (ZERO, start, step) if stop == NONE else (start, stop, step)
    span = Range(tuple(numbers.to_integer(as_integer(x, "a range's bound"), INT) for x in bounds))
    span = b.reusable(span)
    b.check(compare(b, "!=", span.parts[2], ZERO), ValueError, "a range's step cannot be zero")
    return span


@python(enumerate)
def _enumerate(b: Builder, iterable: Value, start: Value = ZERO) -> Value:
    return Zip((Count((as_integer(start, "the start"),)), iterable))


@python(zip)
def _zip(b: Builder, *iterables: Value, strict: Value = NONE) -> Value:
    zipped = b.reusable(Zip(iterables))
    if truth(strict).constant is not False:
        lengths = [_len(b, iterable) for iterable in zipped.parts]
        same = arithmetic.every(*(compare(b, "==", lengths[0], n) for n in lengths[1:]))
        b.check(same, ValueError, "the arguments of zip() differ in length")
    return zipped


@python(reversed)
def _reversed(b: Builder, sequence: Value, /) -> Value:
    if isinstance(sequence, Range):
        start, _, step = sequence.parts
        steps = binary(b, "-", sequences.range_length(b, sequence), ONE)
        last = binary(b, "+", start, binary(b, "*", steps, step))
        return Range((last, binary(b, "-", start, step), arithmetic.unary(b, "-", step)))
    if isinstance(sequence, Array):
        return memory.subscript(b, sequence, memory.BACKWARDS, "reversed")
    return Tuple(tuple(sequences.members(b, sequence))[::-1])


@python(tuple)
def _tuple(b: Builder, iterable: Value = Tuple(()), /) -> Value:  # noqa: B008
    """Of a length known at compile time, as comprehensions must be."""
    return Tuple(tuple(sequences.members(b, iterable)))


def _fold(b: Builder, combine: Any, first: Value, items: Value) -> Value:
    if isinstance(items, Tuple):
        return reduce(lambda total, x: b.reusable(b.call(combine, total, x)), items.parts, first)
    return b.call(library.fold, Static(combine), first, items, ONE)


def _extreme(function: Any, b: Builder, first: Value, /, *others: Value) -> Value:
    if others:
        pair = partial(arithmetic.extreme, b, function.__name__)
        return reduce(pair, others[1:], pair(first, others[0]))
    length, item, _ = sequences.sequence(b, first := b.frozen(first))
    empty = f"{function.__name__}() of an empty sequence"
    if isinstance(first, Tuple) and not first.parts:
        raise Refusal(empty)
    b.check(compare(b, ">", length or NONE, ZERO), ValueError, empty)
    return _fold(b, function, item(ZERO), first)


for _function in (min, max):
    python.add(_function, partial(_extreme, _function))


@python(sum)
def _sum(b: Builder, iterable: Value, /, start: Value = ZERO) -> Value:
    return _fold(b, operator.add, start, iterable)


@python(all)
def _all(b: Builder, iterable: Value, /) -> Value:
    return _fold(b, np.logical_and, constant(True), iterable)


@python(any)
def _any(b: Builder, iterable: Value, /) -> Value:
    return _fold(b, np.logical_or, constant(False), iterable)


python.add(abs, arithmetic.absolute)
INTERNAL.add(operator.abs, arithmetic.absolute)


@python(divmod)
def _divmod(b: Builder, x: Value, y: Value, /) -> Value:
    x, y = b.reusable(x), b.reusable(y)
    return Tuple((binary(b, "//", x, y), binary(b, "%", x, y)))


@python(round)
def _round(b: Builder, number: Value, ndigits: Value = NONE) -> Value:
    """Ties go to the even neighbour. Without `ndigits` the result is an integer."""
    x = as_number(number, "the argument of round")
    if ndigits == NONE:
        return whole(b, "rint", x)
    helper = library.round_to_digits if x.is_float else library.round_integer
    return b.call(helper, x, as_integer(ndigits, "ndigits"))


def whole(b: Builder, rounding: str, x: Number) -> Number:
    """Rounds a number to a Python integer."""
    if x.is_float and x.constant is not None:
        x = constant(float(getattr(np, rounding)(x.constant)))
    elif x.is_float:
        kind = (numbers.FLOAT32, False) if x.dtype == numbers.FLOAT16 else numbers.kind_of(x)
        x = arithmetic.function(b, rounding, kind, x)
    return guessing.truncated(b, x)


@python(isinstance)
def _isinstance(b: Builder, value: Value, classes: Value, /) -> Value:
    """Decided at compile time, as is `x is None`."""
    if isinstance(value, Number | Complex):
        own: Any = type(value.dtype.type(0).item()) if value.weak else value.dtype.type
    else:
        known = {Array: np.ndarray, Tuple: tuple, Range: range}
        own = type(value.object) if isinstance(value, Static) else known.get(type(value), object)
    wanted = [getattr(part, "object", None) for part in as_parts(classes)]
    wanted = [kind.dtype.type if isinstance(kind, types.ScalarType) else kind for kind in wanted]
    if not all(isinstance(kind, type) for kind in wanted):
        raise Refusal("isinstance() takes a class or a tuple of classes")
    return constant(any(kind and issubclass(own, kind) for kind in wanted))


@python(pow)
def _pow(b: Builder, base: Value, exp: Value) -> Any:
    return binary(b, "**", base, exp)


for _symbol, _operator in arithmetic.BINARY.items():
    for _name in (_operator.__name__, f"i{_operator.__name__}".rstrip("_")):
        INTERNAL.add(getattr(operator, _name), lambda b, x, y, /, *, s=_symbol: binary(b, s, x, y))
for _symbol, _operator in arithmetic.COMPARISONS.items():
    INTERNAL.add(_operator, lambda b, x, y, /, *, s=_symbol: compare(b, s, x, y))
for _symbol, _name in (("-", "neg"), ("+", "pos"), ("~", "invert")):
    INTERNAL.add(getattr(operator, _name), lambda b, x, /, *, s=_symbol: arithmetic.unary(b, s, x))
INTERNAL.add(operator.not_, lambda b, x, /: numbers.logical_not(truth(x)))
INTERNAL.add(operator.truth, lambda b, x, /: truth(x))

casts = Section(7, "Casts", "`lw.float32` and its like are the same as `np.float32`.")


@casts(bool)
def _bool(b: Builder, x: Value = ZERO, /) -> Value:
    return truth(x)


@casts(int)
def _int(b: Builder, x: Value = ZERO, /) -> Value:
    """Truncates towards zero; a float past 64 bits gives the nearest that fits."""
    return guessing.truncated(b, x) if isinstance(x, Number) else numbers.to_real(x, INT)


@casts(float)
def _float(b: Builder, x: Value = ZERO, /) -> Value:
    """A Python float: a double that takes the type of any NumPy float it meets."""
    if isinstance(x, Static) and isinstance(x.object, str):
        try:
            return constant(float(x.object))
        except ValueError as error:
            raise Refusal(str(error)) from None
    return numbers.to_real(x, FLOAT)


@casts(complex)
def _complex(b: Builder, real: Value = ZERO, imag: Value = NONE) -> Value:
    """complex64 if the parts are float32."""
    if isinstance(real, Complex) and imag == NONE:
        return real
    parts = [
        as_number(x, "a part of a complex number") for x in (real, ZERO if imag == NONE else imag)
    ]
    dtype, weak = arithmetic.float_kind(*parts)
    kind = (np.promote_types(dtype, np.float32), weak)
    return Complex((numbers.to_float(parts[0], kind), numbers.to_float(parts[1], kind)))


def _cast(dtype: DType, b: Builder, x: Value = ZERO, imag: Value = NONE, /) -> Value:
    if imag != NONE:
        x = _complex(b, x, imag)
    return numbers.convert(x, dtype)


for _code in "?bhilqBHILQefdFD":
    _dtype = np.dtype(_code)
    _listed = np.dtype(_dtype.name).char == _code
    (casts if _listed else INTERNAL).add(_dtype.type, partial(_cast, _dtype))


def _about_dtype(function: Any, b: Builder, dtype: Value, /) -> Value:
    try:
        return Static(function(as_dtype(dtype)))
    except ValueError as error:
        raise Refusal(str(error)) from None


for _query in (np.dtype, np.finfo, np.iinfo):
    casts.add(_query, partial(_about_dtype, _query), "Worked out at compile time.")


def _vector(name: str, b: Builder, *given: Value) -> Value:
    element, length = name.split("x")
    parts = [numbers.convert(x, np.dtype(element)) for value in given for x in as_parts(value)]
    if len(parts) != int(length):
        raise Refusal(f"{name}() takes {length} numbers, not {len(parts)}")
    return Tuple(tuple(parts), tuple("xyzw"[: len(parts)]))


for _target in api.VECTORS.values():
    INTERNAL.add(_target, partial(_vector, _target.__name__))
casts.add(
    api.VECTORS["float32x4"],
    partial(_vector, "float32x4"),
    "A tuple with `.x` to `.w`. Likewise `lw.int8x1` to `lw.float64x4`, and `lw.float4`.",
)


@INTERNAL(library.like)
def _like(b: Builder, model: Number | Complex, x: Value) -> Value:
    return numbers.convert(x, *numbers.kind_of(model))


INTERNAL.add(library.quotient, lambda b, x, y: arithmetic.truncated("/", x, y))
INTERNAL.add(library.remainder, lambda b, x, y: arithmetic.truncated("%", x, y))
