"""The range of an integer that a loop only adds to, such as a count or a sum of bytes.

Lowering the body again and again would find only that it keeps growing, and give it 64 bits. Its
steps, and how often each can be taken, tell where it stops.
"""

import ast
from collections import Counter
from collections.abc import Sequence
from functools import partial, reduce
from math import prod
from typing import NamedTuple

from lanewise.language import bounding, sizes
from lanewise.language.numbers import UINT64
from lanewise.language.premises import Premises
from lanewise.language.sizes import SMALL, Size
from lanewise.language.values import Number, Value

Span = tuple[int, int]

_FEW = 2**12  # trips; a larger constant bound is mostly that of a type


class Trips(NamedTuple):
    """The most times that a loop's body can run."""

    most: int = 2**64
    ceiling: Size | None = None


class Step(NamedTuple):
    name: str
    change: Value
    sign: int
    loops: tuple[Trips, ...]  # that enclose it, from the outermost


def trips_of(start: Number, stop: Number, step: Number) -> Trips:
    if step.low < 0 < step.high:
        return Trips()
    first, end = (start, stop) if step.low >= 0 else (stop, start)
    most = -(-max(end.high - first.low, 0) // max(step.low, -step.high, 1))
    return Trips(most, next(iter(bounding.of("-", end, first).ceilings), None))


def summed_in(loop: ast.stmt) -> set[str]:
    """The names that the loop assigns by `+=` and `-=` alone."""
    others = Counter[str]()
    for node in ast.walk(loop):
        match node:
            case ast.Name(ctx=ast.Store()):
                others[node.id] += 1
            case ast.AugAssign(target=ast.Name() as target, op=ast.Add() | ast.Sub()):
                others[target.id] -= 1
    return {name for name, count in others.items() if not count}


def span_of(premises: Premises, first: Value, steps: Sequence[Step], depth: int) -> Span | None:
    """All that the variable can hold in the loop at that depth, if it is well within 32 bits."""
    if not (steps and isinstance(first, Number) and _is_exact(first)):
        return None
    low, high, share = first.low, first.high, SMALL // 2 // len(steps)
    for _, change, sign, loops in steps:
        if not (isinstance(change, Number) and _is_exact(change)):
            return None
        least, most = sorted((sign * change.low, sign * change.high))
        if (reach := _reach(premises, max(-least, most), loops[depth:], share)) is None:
            return None
        low, high = low - reach * (least < 0), high + reach * (most > 0)
    return (low, high) if low >= -SMALL and high <= SMALL else None


def _is_exact(x: Number) -> bool:
    return not x.is_float and x.dtype != UINT64  # which wraps below zero


def _reach(premises: Premises, stride: int, loops: Sequence[Trips], limit: int) -> int | None:
    """How far one step can take the variable, if that is within the limit."""
    if (reach := stride * prod(loop.most for loop in loops)) <= limit:
        return reach
    factors = (
        loop.ceiling if loop.most > _FEW and loop.ceiling else Size(plus=loop.most)
        for loop in loops
    )
    total = reduce(partial(sizes.combined, "*"), factors, Size(plus=stride))
    is_small = stride <= _FEW * _FEW and premises.ensure([total], [Size(plus=limit)])
    return limit if is_small else None
