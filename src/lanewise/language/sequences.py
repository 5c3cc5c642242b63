"""Tuples, ranges and whatever else a kernel can index or loop over."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from lanewise.language import access, memory, merge, numbers, tree
from lanewise.language.arithmetic import ONE, ZERO, below, binary, compare, extreme
from lanewise.language.builder import Builder
from lanewise.language.numbers import constant
from lanewise.language.program import MAX_TUPLE
from lanewise.language.tree import BOOL, Expr, Literal, Scalar, operation
from lanewise.language.values import (
    NONE,
    Array,
    Count,
    Number,
    Range,
    Refusal,
    Slice,
    Tuple,
    Value,
    Zip,
    as_constant,
    as_integer,
    as_number,
)

_MAX_SELECTS = 8  # constants past this many are looked up in memory


class Sequenced(NamedTuple):
    length: Number | None  # None for one without end
    item: Callable[[Number], Value]
    unroll: bool = False  # its items may differ in type


def sequence(b: Builder, value: Value) -> Sequenced:
    match value:
        case Tuple():
            return Sequenced(constant(len(value.parts)), lambda k: pick(b, value, k), unroll=True)
        case Array() if value.ndim:
            return Sequenced(value.shape[0], lambda k: access.load(b, memory.row(value, k)))
        case Count():
            return Sequenced(None, lambda k: binary(b, "+", value.parts[0], k))
        case Range():
            start, _, step = value.parts
            length = range_length(b, value)
            return Sequenced(length, lambda k: binary(b, "+", start, binary(b, "*", k, step)))
        case Zip():
            inner = [sequence(b, part) for part in value.parts]
            lengths = [part.length for part in inner if part.length]
            return Sequenced(
                reduce(lambda x, y: extreme(b, "min", x, y), lengths or [ZERO]),
                lambda k: Tuple(tuple(part.item(k) for part in inner)),
                any(part.unroll for part in inner),
            )
    raise Refusal(f"{value} is not a sequence; a kernel can loop over ranges, tuples and arrays")


def range_length(b: Builder, span: Range) -> Number:
    start, stop, step = span.parts
    rounding = binary(b, "-", step, b.select(compare(b, ">", step, ZERO), ONE, constant(-1)))
    distance = binary(b, "+", binary(b, "-", stop, start), rounding)
    return b.frozen(extreme(b, "max", binary(b, "//", distance, step), ZERO))


def members(b: Builder, value: Value, expected: int | None = None) -> Sequence[Value]:
    """The items of a sequence whose length is known at compile time, or ``expected``."""
    if isinstance(value, Array) and value.dtype.names and not value.ndim:
        value = Tuple(tuple(access.load(b, memory.field(value, f)) for f in value.dtype.names))
    if isinstance(value, Tuple):
        items, length = None, constant(len(value.parts))
    else:
        items = sequence(b, b.frozen(value))
        length = as_number(items.length or NONE)
    if expected is None:
        expected = as_constant(length, "the length of this sequence")
    elif length.constant not in (None, expected):
        raise Refusal(f"{length.constant} values cannot be unpacked into {expected} names")
    else:
        fits = compare(b, "==", length, constant(expected))
        b.check(fits, ValueError, f"{{}} values cannot be unpacked into {expected} names", length)
    if expected > MAX_TUPLE:
        raise Refusal(f"a tuple may have {MAX_TUPLE} members; write a loop")
    if isinstance(value, Tuple):
        return value.parts
    assert items is not None
    return [items.item(constant(position)) for position in range(expected)]


def subscript(b: Builder, value: Tuple, index: Value) -> Value:
    if isinstance(index, Slice):
        bounds = (None if x == NONE else as_constant(x, "a tuple's slice") for x in index.parts)
        if (span := slice(*bounds)).step == 0:
            raise Refusal("a slice's step cannot be zero")
        return Tuple(value.parts[span])
    given = b.reusable(numbers.to_integer(as_integer(index, "an index"), numbers.INT))
    length = constant(len(value.parts))
    if not value.parts:
        raise Refusal("this tuple is empty")
    position = memory.wrapped(b, given, length)
    message = f"tuple index out of range: {{}} in a tuple of {len(value.parts)}"
    b.check(below(b, position, length), IndexError, message, given)
    return pick(b, value, b.path.facts.refine(position))


def pick(b: Builder, value: Tuple, position: Number) -> Value:
    """The member at a position that is in range."""
    last = len(value.parts) - 1
    low, high = (min(max(end, 0), last) for end in (position.low, position.high))
    if low == high:
        part: Value = value.parts[low]
        return part
    choices = value.parts[low : high + 1]
    form = merge.join(choices, "", lambda _, t: tree.read(tree.Variable("", t)), copy=True)
    merge.agreed(form, "a member of this tuple")
    position = b.reusable(binary(b, "-", replace(position, low=low, high=high), constant(low)))
    columns = zip(*([expr for _, expr in merge.conform(c, form)] for c in choices), strict=True)
    picked = iter([_look_up(b, column, position) for column in columns])
    return form.map(lambda leaf, _: replace(leaf, expr=next(picked)))


def _look_up(b: Builder, column: Sequence[Expr], position: Number) -> Expr:
    type = column[0].type
    constants: list[Any] = [expr.value for expr in column if isinstance(expr, Literal)]
    if len(set(column)) == 1:
        return column[0]
    if len(constants) == len(column) > _MAX_SELECTS and isinstance(type, Scalar):
        narrow = b.program.target.dialect.lacks("memory", type)
        table = b.program.table(np.array(constants, "f4" if narrow else f"{type.kind}{type.size}"))
        found = as_number(access.load(b, memory.row(table, position))).expr
        return found if found.type == type else operation("cast", type, found)

    def search(low: int, high: int) -> Expr:
        if low == high:
            return column[low]
        middle = (low + high) // 2
        test = operation("<=", BOOL, position.expr, tree.literal(position.type, middle))
        return operation("select", type, test, search(low, middle), search(middle + 1, high))

    return search(0, len(column) - 1)
