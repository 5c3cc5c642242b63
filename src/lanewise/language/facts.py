"""What the tests on the way to a statement prove about integers.

These facts let indices stay in 32 bits, and remove checks that cannot fail. They are keyed by
expressions, whose reads name one assignment each, so no later assignment can falsify them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lanewise.language import numbers, sizes
from lanewise.language.sizes import UNBOUNDED, Bounds
from lanewise.language.tree import Expr
from lanewise.language.values import Number, Relation, V


class Known(NamedTuple):
    low: int
    high: int
    bounds: Bounds


@dataclass(frozen=True)
class Facts:
    ranges: dict[Expr, Known] = field(default_factory=dict)
    ordered: frozenset[tuple[Expr, Expr, int]] = frozenset()  # (a, b, gap) with a + gap <= b
    positions: dict[tuple[Expr, Expr], Number] = field(default_factory=dict)  # of checked indices

    def position(self, index: Number, extent: Number) -> Number | None:
        return self.positions.get((_key(index), _key(extent)))

    def with_position(self, index: Number, extent: Number, position: Number) -> Facts:
        return replace(self, positions={**self.positions, (_key(index), _key(extent)): position})

    def refine(self, value: V) -> V:
        """The value, with the narrowest range that is known for it here."""
        if not (self.ranges and isinstance(value, Number) and value.dtype.kind in "iu"):
            return value
        if not (known := self.ranges.get(_key(value))):
            return value
        low, high = max(value.low, known.low), min(value.high, known.high)
        if low > high:  # the code cannot be reached
            return value
        return replace(value, low=low, high=high, bounds=known.bounds.and_also(value.bounds))

    def less(self, a: Number, b: Number, gap: int = 1) -> bool:
        """Whether ``a + gap <= b``, for a gap of 0 or 1."""
        return a.high + gap <= b.low or (_key(a), _key(b), gap) in self.ordered

    def assuming(self, relations: Iterable[Relation]) -> Facts:
        facts = Facts(dict(self.ranges), self.ordered)
        ordered = set(self.ordered)
        for symbol, a, b in relations:
            if symbol in (">", ">="):
                symbol, a, b = symbol.replace(">", "<"), b, a
            a, b = facts.refine(a), facts.refine(b)
            if symbol == "!=":
                facts._exclude(a, b)
                facts._exclude(b, a)
            elif symbol == "==":
                facts._bound(a, b.low, b.high)
                facts._bound(b, a.low, a.high)
            else:
                gap = int(symbol == "<")
                below, above = Bounds(ceilings=b.bounds.ceilings), Bounds(floors=a.bounds.floors)
                facts._bound(
                    a, a.low, b.high - gap, below.shifted(-gap).rounded_down(a.bounds.multiple)
                )
                facts._bound(b, a.low + gap, b.high, above.shifted(gap))
                ordered.update((_key(a), _key(b), least) for least in range(gap + 1))
        return Facts(facts.ranges, frozenset(ordered), self.positions)

    def _bound(self, value: Number, low: int, high: int, bounds: Bounds = UNBOUNDED) -> None:
        if value.constant is None:
            low, high = max(value.low, low), min(value.high, high)
            self.ranges[_key(value)] = Known(low, high, bounds.and_also(value.bounds))

    def _exclude(self, value: Number, other: Number) -> None:
        if other.low == other.high:
            low, high = value.low, value.high
            self._bound(value, low + (low == other.low), high - (high == other.low))


def shared_by(paths: Sequence[Facts]) -> Facts:
    first, *others = paths
    ranges = dict(first.ranges)
    for other in others:
        pairs = (
            (key, known, other.ranges[key]) for key, known in ranges.items() if key in other.ranges
        )
        ranges = {
            key: Known(min(a.low, b.low), max(a.high, b.high), sizes.common((a.bounds, b.bounds)))
            for key, a, b in pairs
        }
    ordered = first.ordered.intersection(*(other.ordered for other in others))
    positions = first.positions.items()
    return Facts(
        ranges,
        ordered,
        {k: p for k, p in positions if all(o.positions.get(k) is p for o in others)},
    )


def _key(value: Number) -> Expr:
    return numbers.unwidened(value.expr)
