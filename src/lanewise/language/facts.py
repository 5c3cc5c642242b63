"""What the tests on the way to a statement prove about integers.

These facts let indices stay in 32 bits, and remove checks that cannot fail. They are keyed by
expressions, whose reads name one assignment each, so no later assignment can falsify them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from lanewise.language import numbers
from lanewise.language.tree import Expr
from lanewise.language.values import Number, Relation, V


@dataclass(frozen=True)
class Facts:
    ranges: dict[Expr, tuple[int, int]] = field(default_factory=dict)
    ordered: frozenset[tuple[Expr, Expr]] = frozenset()  # pairs (a, b) with a < b

    def refine(self, value: V) -> V:
        """The value, with the narrowest range that is known for it here."""
        if not (self.ranges and isinstance(value, Number) and value.dtype.kind in "iu"):
            return value
        if not (known := self.ranges.get(_key(value))):
            return value
        low, high = max(value.low, known[0]), min(value.high, known[1])
        if low > high:  # the code cannot be reached
            return value
        return replace(value, low=low, high=high)

    def less(self, a: Number, b: Number) -> bool:
        return a.high < b.low or (_key(a), _key(b)) in self.ordered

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
                facts._bound(a, a.low, b.high - gap)
                facts._bound(b, a.low + gap, b.high)
                if gap:
                    ordered.add((_key(a), _key(b)))
        return Facts(facts.ranges, frozenset(ordered))

    def _bound(self, value: Number, low: int, high: int) -> None:
        if value.constant is None:
            self.ranges[_key(value)] = max(value.low, low), min(value.high, high)

    def _exclude(self, value: Number, other: Number) -> None:
        if other.low == other.high:
            low, high = value.low, value.high
            self._bound(value, low + (low == other.low), high - (high == other.low))


def shared_by(paths: Sequence[Facts]) -> Facts:
    first, *others = paths
    ranges = dict(first.ranges)
    for other in others:
        ranges = {
            key: (min(low, other.ranges[key][0]), max(high, other.ranges[key][1]))
            for key, (low, high) in ranges.items()
            if key in other.ranges
        }
    return Facts(ranges, first.ordered.intersection(*(other.ordered for other in others)))


def _key(value: Number) -> Expr:
    return numbers.unwidened(value.expr)
