"""Arrays inside a kernel: indexing, its checks, and views."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import reduce
from math import gcd, prod
from typing import Any

from lanewise.language import bounding, guessing, library, numbers, rows, sizes
from lanewise.language.arithmetic import ONE, ZERO, below, binary, compare, every, extreme
from lanewise.language.builder import Builder
from lanewise.language.numbers import INT, cast, constant
from lanewise.language.sizes import SMALL
from lanewise.language.tree import (
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    Address,
    Expr,
    Scalar,
    operation,
    reads,
)
from lanewise.language.values import (
    NONE,
    Array,
    DType,
    Number,
    Pointer,
    Refusal,
    Slice,
    Static,
    Tuple,
    Value,
    as_constant,
    as_integer,
    as_number,
    as_parts,
)

LARGE = 2**62  # the most that an extent or offset can be; SMALL in an array that is not `large`
BACKWARDS = Slice((NONE, NONE, constant(-1)))
_REPORTED = 12  # the most axes that a fault record has room for


def storage_type(dtype: DType) -> Scalar:
    """What an array's pointer points to."""
    if dtype.kind in "bVSU":
        return U8
    if not numbers.is_numeric(dtype):
        raise Refusal(f"kernels cannot use {dtype}; they take booleans, numbers and records")
    if not dtype.isnative:
        raise Refusal(f"kernels cannot use a field of the other byte order ({dtype.str})")
    return U16 if dtype == numbers.FLOAT16 else numbers.machine_type(numbers.component(dtype))


def dense(pointer: Pointer, dtype: DType, shape: Sequence[int], alignment: int) -> Array:
    """A C-ordered array of a shape known at compile time."""
    step = dtype.itemsize // pointer.type.element.size
    strides = [step * prod(shape[axis + 1 :]) for axis in range(len(shape))]
    parts = (pointer, ZERO, *map(constant, shape), *map(constant, strides))
    return Array(parts, dtype, gcd(alignment, dtype.itemsize), contiguous=True)


def view(
    array: Array, offset: Number, axes: Sequence[tuple[Number, Number]], **changes: Any
) -> Array:
    parts = (array.pointer, offset, *(n for n, _ in axes), *(stride for _, stride in axes))
    return replace(array, parts=parts, **changes)


def axes_of(array: Array) -> list[tuple[Number, Number]]:
    return list(zip(array.shape, array.strides, strict=True))


def inside(large: bool, symbol: str, x: Number, y: Number) -> Number:
    """A sum or product that measures part of an array, and so cannot overflow."""
    neutral, limit = int(symbol == "*"), LARGE if large else SMALL
    if x.constant == neutral or y.constant == neutral:
        return numbers.to_integer(y if x.constant == neutral else x, INT)
    combine = int.__mul__ if neutral else int.__add__
    corners = [combine(p, q) for p in (x.low, x.high) for q in (y.low, y.high)]
    low, high = (max(-limit, min(limit, end(corners))) for end in (min, max))
    type = I32 if I32.holds(min(low, x.low, y.low), max(high, x.high, y.high)) or not large else I64
    expr = operation(symbol, type, cast(x.expr, type), cast(y.expr, type))
    return numbers.integer(expr, low, high)


def size(array: Array) -> Number:
    def times(x: Number, y: Number) -> Number:
        product, exactly = inside(array.large, "*", x, y), bounding.of("*", x, y).exactly
        return numbers.bounded(product, sizes.exact(exactly)) if exactly else product

    return reduce(times, array.shape, ONE)


def _advanced(array: Array, offset: Number, index: Number, stride: Number) -> Number:
    return inside(array.large, "+", offset, inside(array.large, "*", index, stride))


def subscript(b: Builder, array: Array, index: Value, name: str) -> Array:
    """The view that ``array[index]`` selects; an element is one of no dimensions."""
    if isinstance(index, Static) and isinstance(index.object, str):
        return field(array, index.object)
    if (names := array.dtype.names) and not array.ndim and isinstance(index, Number):
        if not -len(names) <= (place := as_constant(index, "a field's number")) < len(names):
            raise Refusal(f"`{name}` has {len(names)} fields")
        return field(array, names[place])
    items = _one_for_each_axis(array, as_parts(index), name)
    items = [b.reusable(x if x == NONE or isinstance(x, Slice) else _as_index(x)) for x in items]
    check = _IndexCheck(b, array, items, name)
    offset, axes, contiguous = array.offset, [], array.contiguous
    remaining, start = iter(axes_of(array)), offset
    for item in items:
        start = offset
        if item == NONE:
            axes.append((ONE, ZERO))
            contiguous = False
            continue
        extent, stride = next(remaining)
        if isinstance(item, Slice):
            whole = all(part == NONE for part in item.parts)
            contiguous &= whole or (not axes and item.parts[2] == NONE)
            position, length, step = _slice(b, item, extent)
            axes.append((length, inside(array.large, "*", step, stride)))
        else:
            contiguous &= not axes
            # Past the check it is in range, and 32 bits will do unless the array is large.
            position = _at_most(check.position(as_number(item), extent), max(extent.high - 1, 0))
        offset = _advanced(array, offset, position, stride)
    check.finish()
    selected = view(array, offset, axes, contiguous=contiguous)
    if array.dtype.names or axes:
        mark_row(b, selected)
    elif items and mark_row(b, view(array, start, axes_of(array)[-1:])):
        b.row_indices.update(reads(as_number(items[-1]).expr))
    return selected


def mark_row(b: Builder, array: Array) -> bool:
    """Tells `rows` of the view, if it is a record or a short row. Returns whether it is."""
    if not b.program.holds_rows or array.pointer.type.space != "global":
        return False
    if array.offset.constant is not None or array.ndim != (0 if array.dtype.names else 1):
        return False
    itemsize, length = array.dtype.itemsize, array.shape[0] if array.ndim else ONE
    is_dense = not array.ndim or array.strides[0].constant == itemsize // array.unit
    if not (is_dense and bounding.is_now_at_most(b.program.premises, length, rows.LONGEST)):
        return False
    operands = [array.pointer.expr, array.offset.expr]
    b.emit(rows.Row(b.location, operands, length=length, itemsize=itemsize))
    return True


def _one_for_each_axis(array: Array, items: Sequence[Value], name: str) -> list[Value]:
    ellipsis, whole = Static(...), Slice((NONE, NONE, NONE))
    given = sum(item not in (NONE, ellipsis) for item in items)
    if given > array.ndim:
        raise Refusal(
            f"`{name}` is a {array}, but has {given} {'indices' if given > 1 else 'index'}"
        )
    at = items.index(ellipsis) if ellipsis in items else len(items)
    return [*items[:at], *[whole] * (array.ndim - given), *items[at + 1 :]]


def _as_index(item: Value) -> Number:
    if isinstance(item, Array | Tuple):
        raise Refusal("a kernel cannot index by an array or a list; loop over the indices")
    return numbers.to_integer(as_integer(item, "an index"), INT)


def wrapped(b: Builder, index: Number, extent: Number) -> Number:
    """The position that an index means; negative ones count from the end."""
    if index.low >= 0:
        return index
    negative = compare(b, "<", index, ZERO)
    position = b.choose(
        negative, lambda: binary(b, "+", b.path.facts.refine(index), extent), lambda: index
    )
    return b.reusable(as_number(position))


def _from_the_end(index: Number, extent: Number) -> Number:
    """``index + extent`` without a sign, so that one comparison tests both of its ends."""
    type = U32 if I32.holds(index.low, max(index.high, extent.high)) else U64
    total = operation("+", type, cast(index.expr, type), cast(extent.expr, type))
    return numbers.integer(total, *type.limits)


class _IndexCheck:
    """Checks the indices of one subscript, with as few tests on the device as will do."""

    def __init__(self, b: Builder, array: Array, items: list[Value], name: str) -> None:
        self.b, self.array, self.items = b, array, items
        self.name = name.replace("{", "{{").replace("}", "}}")
        self.tests: list[Number] = []

    def position(self, index: Number, extent: Number) -> Number:
        b = self.b
        index = bounding.at_least(b.program.premises, index, 0)
        if index.low < 0 <= index.high and b.program.may_guess:
            guessing.guess(
                b, below(b, index, extent) if b.boundscheck else compare(b, ">=", index, ZERO)
            )
            return b.path.facts.refine(index)
        if not b.boundscheck:
            return wrapped(b, index, extent)
        if index.low >= 0 or index.high < 0:
            position = wrapped(b, index, extent)
            self.tests.append(self._in_range(position, extent))
            return position
        if known := b.path.facts.position(index, extent):
            return known

        # Few indices are negative, so the test that the others need anyway also finds those.
        def from_the_end() -> Value:
            position = b.reusable(_from_the_end(index, extent))
            self._fail_unless(below(b, position, extent))
            return _at_most(position, max(extent.high - 1, 0))

        found = b.choose(below(b, index, extent), lambda: b.path.facts.refine(index), from_the_end)
        position = b.frozen(as_number(found))
        b.path.facts = b.path.facts.with_position(index, extent, position)
        return position

    def _in_range(self, position: Number, extent: Number) -> Number:
        test = below(self.b, position, extent)
        if test.constant is None and position.low >= 0:
            return (
                constant(True)
                if bounding.is_below(self.b.program.premises, position, extent)
                else test
            )
        return test

    def finish(self) -> None:
        self._fail_unless(every(*self.tests))

    def _fail_unless(self, test: Number) -> None:
        array, name = self.array, self.name
        if array.ndim > _REPORTED:
            return self.b.check(test, IndexError, f"an index is out of bounds for `{name}`")
        marks = ", ".join(map(_mark, self.items))
        shape = ", ".join(["{}"] * array.ndim) + "," * (array.ndim == 1)
        message = f"`{name}[{marks}]` is out of bounds: `{name}` has shape ({shape})"
        given = (item for item in self.items if isinstance(item, Number))
        self.b.check(test, IndexError, message, *given, *array.shape)


def _mark(item: Value) -> str:
    if isinstance(item, Number):
        return "{:u8|}" if item.high >= 2**63 else "{}"
    return "None" if item == NONE else ":"


def _slice(b: Builder, item: Slice, extent: Number) -> tuple[Number, Number, Number]:
    """The first position, the length and the step."""
    start, stop, step = (part if part == NONE else _as_index(part) for part in item.parts)
    step = ONE if step == NONE else as_number(step)
    b.check(compare(b, "!=", step, ZERO), ValueError, "a slice's step cannot be zero")
    if step.constant == 1:
        first = ZERO if start == NONE else _clamped(b, as_number(start), extent)
        end = extent if stop == NONE else _clamped(b, as_number(stop), extent)
        return first, b.reusable(extreme(b, "max", binary(b, "-", end, first), ZERO)), ONE
    found = as_parts(b.call(library.slice_span, start, stop, step, extent))
    first, length = (_at_most(as_number(part), extent.high) for part in found)
    # A step longer than the axis takes at most one element, so its stride does not matter.
    step = b.select(compare(b, ">", length, ONE), step, ONE) if step.constant is None else step
    return first, length, step


def _at_most(x: Number, high: int) -> Number:
    low, high = min(max(x.low, 0), high), max(min(x.high, high), 0)
    return numbers.narrowed(numbers.integer(x.expr, low, high))


def _clamped(b: Builder, bound: Number, extent: Number) -> Number:
    return b.reusable(extreme(b, "min", extreme(b, "max", wrapped(b, bound, extent), ZERO), extent))


def field(array: Array, name: str) -> Array:
    fields: Any = array.dtype.fields
    if not fields or name not in fields:
        known = f"; it has {', '.join(array.dtype.names)}" if array.dtype.names else ""
        raise Refusal(f"this {array} has no field `{name}`{known}")
    dtype, start = fields[name][:2]
    storage_type(dtype.base)
    inner = dense(array.pointer, dtype.base, dtype.shape, gcd(array.alignment, start))
    offset = inside(array.large, "+", array.offset, constant(start))
    axes = axes_of(array) + axes_of(inner)
    contiguous = array.ndim == 0
    return view(
        array, offset, axes, dtype=inner.dtype, alignment=inner.alignment, contiguous=contiguous
    )


def component(array: Array, imaginary: bool) -> Array:
    """``array.real`` or ``array.imag``, for complex elements."""
    half = numbers.component(array.dtype)
    offset = inside(
        array.large, "+", array.offset, constant(imaginary * half.itemsize // array.unit)
    )
    alignment = gcd(array.alignment, half.itemsize)
    return view(array, offset, axes_of(array), dtype=half, alignment=alignment, contiguous=False)


def transposed(array: Array) -> Array:
    contiguous = array.contiguous and array.ndim < 2
    return view(array, array.offset, axes_of(array)[::-1], contiguous=contiguous)


def reshaped(b: Builder, array: Array, shape: Sequence[Value]) -> Array:
    if not array.contiguous:
        raise Refusal("only a C-contiguous array can be reshaped; pass a contiguous copy")
    wanted = Tuple(tuple(_as_index(n) for n in shape))
    limit = LARGE if array.large else SMALL
    known = [n.constant for n in (*wanted.parts, size(array))]
    if None not in known and min(known) >= 0 and prod(known[:-1]) == known[-1]:
        extents = list(wanted.parts)
    else:
        fits, *found = as_parts(b.call(library.resolve_shape, b.frozen(wanted), size(array)))
        message = f"{{}} elements cannot take the shape ({', '.join(['{}'] * len(shape))})"
        b.check(as_number(fits), ValueError, message, size(array), *wanted.parts)
        extents = [_at_most(as_number(n), limit) for n in found]
    stride, axes = constant(array.dtype.itemsize // array.unit), []
    for extent in reversed(extents):
        axes.append((extent, stride))
        stride = inside(array.large, "*", stride, extent)
    return view(array, array.offset, axes[::-1])


def reinterpreted(b: Builder, array: Array, dtype: DType) -> Array:
    """``array.view(dtype)``."""
    if array.ndim != 1 or not array.contiguous:
        raise Refusal("only a contiguous 1-D array can be viewed as another dtype")
    nbytes = binary(b, "*", array.shape[0], constant(array.dtype.itemsize))
    if array.pointer.type.space != "shared":  # whose dynamic size need not suit every view
        left = binary(b, "%", nbytes, constant(dtype.itemsize))
        b.check(
            compare(b, "==", left, ZERO), ValueError, f"{{}} bytes are no whole {dtype}s", nbytes
        )
    element = storage_type(dtype)
    start = address(array, element)
    if array.alignment < element.size:
        left = binary(b, "%", numeric_address(array), constant(element.size))
        aligned = compare(b, "==", left, ZERO)
        b.check(aligned, ValueError, f"this array does not start at a multiple of {element.size}")
    length = binary(b, "//", nbytes, constant(dtype.itemsize))
    parts = (Pointer(start), ZERO, length, constant(dtype.itemsize // element.size))
    large = array.large or nbytes.high > SMALL
    return b.frozen(Array(parts, dtype, element.size, True, large, array.writable))


def address(array: Array, element: Scalar | None = None) -> Expr:
    """A pointer to the first element."""
    expr = array.pointer.expr
    if array.offset.constant != 0:
        expr = operation("+", expr.type, expr, array.offset.expr)
    type = Address(element or storage_type(array.dtype), array.pointer.type.space)
    return expr if type == expr.type else operation("cast", type, expr)


def numeric_address(array: Array) -> Number:
    return numbers.of_type(operation("address", U64, address(array)), numbers.UINT64)


def row(array: Array, position: Number) -> Array:
    """``array[position]``, for a position known to be in range."""
    offset = _advanced(array, array.offset, position, array.strides[0])
    return view(array, offset, axes_of(array)[1:])
