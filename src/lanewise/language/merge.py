"""Where paths meet: the one value that stands for what each path brings."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from lanewise.language import numbers, sizes
from lanewise.language.sizes import UNBOUNDED
from lanewise.language.tree import BOOL, U64, Expr, Literal, Type
from lanewise.language.values import (
    Aggregate,
    Complex,
    Conflict,
    Leaf,
    Number,
    Pointer,
    Refusal,
    Value,
)

Place = Callable[[str, Type], Expr]  # the variable that holds a leaf of this name and type

# A range that grows in a loop jumps to the next of these, so that few passes find its limit.
_LOWS = (0, -1, -(2**31), -(2**63))
_HIGHS = (2**31 - 1, 2**32 - 1, 2**63 - 1, 2**64 - 1)


def join(
    values: Sequence[Any], name: str, place: Place, *, widen: bool = False, copy: bool = False
) -> Value:
    """A value that can hold each of ``values``; leaves on which they differ live in ``place``.

    ``widen`` rounds up ranges that outgrow the first value's. With ``copy``, only constants may
    stay where they are.
    """
    first: Value = values[0]
    may_stay = not copy or all(isinstance(leaf.expr, Literal) for leaf in first.leaves())
    if may_stay and all(value == first for value in values[1:]):
        return first
    for value in values:
        if isinstance(value, Conflict):
            return value
    if all(isinstance(value, Number) for value in values):
        return _join_numbers(values, name, place, widen)
    if all(isinstance(value, Number | Complex) for value in values):
        kind = numbers.promote(*values)
        values = [numbers.to_complex(value, kind) for value in values]
        first = values[0]
    if all(type(value) is type(first) for value in values):
        if isinstance(first, Pointer) and all(value.type == first.type for value in values):
            return Pointer(place(name, first.type))
        if isinstance(first, Aggregate) and (form := _common_form(values)):
            columns = zip(*(value.parts for value in values), strict=True)
            parts = tuple(
                join(column, name and name + label, place, widen=widen, copy=copy)
                for column, label in zip(columns, form.labels(), strict=True)
            )
            if not any(isinstance(part, Conflict) for part in parts):
                return replace(form, parts=parts)
    return Conflict(" or ".join(dict.fromkeys(map(str, values))))


def _common_form(values: Sequence[Aggregate]) -> Aggregate | None:
    form: Aggregate | None = values[0]
    for value in values[1:]:
        if form is None or len(value.parts) != len(form.parts):
            return None
        form = form.common_form(value)
    return form


def _join_numbers(values: Sequence[Number], name: str, place: Place, widen: bool) -> Number:
    kind = numbers.promote(*values)
    if kind[0].kind == "f":
        return Number(place(name, numbers.machine_type(kind[0])), *kind)
    if kind[0].kind == "b":
        return numbers.boolean(place(name, BOOL))
    low, high = min(value.low for value in values), max(value.high for value in values)
    if widen and low < values[0].low:
        low = next((limit for limit in _LOWS if limit <= low), low)
    if widen and high > values[0].high:
        high = next((limit for limit in _HIGHS if limit >= high), high)
    settled = numbers.settle(kind, low, high)
    bounds = sizes.common(value.bounds for value in values) if settled == (low, high) else UNBOUNDED
    if widen:  # a bound that the loop moves would move for ever
        bounds = bounds._replace(
            floors=tuple(size for size in bounds.floors if size in values[0].bounds.floors),
            ceilings=tuple(size for size in bounds.ceilings if size in values[0].bounds.ceilings),
        )
    return Number(place(name, numbers.room_for(*settled) or U64), *kind, *settled, bounds)


def conform(value: Value, target: Value) -> list[tuple[Leaf, Expr]]:
    """Each leaf of ``target``, a join that covers ``value``, with what ``value`` has for it."""
    if isinstance(target, Complex):
        value = numbers.to_complex(value, numbers.kind_of(target))
    if isinstance(target, Aggregate):
        assert isinstance(value, Aggregate)
        pairs = zip(value.parts, target.parts, strict=True)
        return [move for part, goal in pairs for move in conform(part, goal)]
    if not isinstance(target, Leaf):
        return []
    assert isinstance(value, Leaf)
    if isinstance(target, Number) and isinstance(value, Number) and not target.is_bool:
        if target.is_float:
            return [(target, numbers.to_float(value, numbers.kind_of(target)).expr)]
        return [(target, numbers.cast(value.expr, target.type))]
    return [(target, value.expr)]


def agreed(value: Value, what: str) -> Value:
    if isinstance(value, Conflict):
        raise Refusal(f"{what} may be {value.kinds}; it must have one type on every path")
    return value
