"""Bounds on integers in terms of the launch's own sizes, which move index checks to the host.

After `if i < n`, the check in `a[i]` cannot fail if `n <= len(a)`. The host can test that once,
before the launch. A kernel is compiled on such premises, and again with its checks in place for a
launch that does not meet them.
"""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

_KEPT = 4  # bounds, for one value


class Size(NamedTuple):
    """An integer argument, or an extent of an array argument, plus a constant."""

    path: Any  # of the argument; None for the constant alone
    axis: int | None = None
    plus: int = 0

    def shifted(self, by: int) -> "Size":
        return self._replace(plus=self.plus + by)


Ceilings = tuple[Size, ...]  # a value is at most each of these


class Premises:
    """What the host must test: for pairs of sizes, by how much the first may exceed the second."""

    def __init__(self, allowed: bool) -> None:
        self.allowed = allowed
        self.slack: dict[tuple[Size, Size], int] = {}

    def ensure_below(self, ceilings: Ceilings, limit: Size) -> bool:
        """Whether a value under these ceilings is below the limit, taking a premise if need be."""
        pairs = [
            ((size._replace(plus=0), limit._replace(plus=0)), limit.plus - size.plus - 1)
            for size in ceilings
        ]
        for pair, slack in pairs:
            if slack >= (0 if pair[0] == pair[1] else self.slack.get(pair, slack + 1)):
                return True
        for pair, slack in pairs * self.allowed:
            if pair[0] != pair[1]:
                self.slack[pair] = slack
                return True
        return False

    def text(self, name: Callable[[Any], str]) -> str:
        """The test in Python, given the names of the arguments."""

        def spelled(size: Size, plus: int) -> str:
            if size.path is None:
                return str(plus)
            measure = f"{name(size.path)}.shape[{size.axis}]"
            if size.axis is None:  # a NumPy integer could overflow
                measure = f"int({name(size.path)})" if plus else name(size.path)
            return f"{measure} {'-+'[plus > 0]} {abs(plus)}" if plus else measure

        tests = (
            f"{spelled(a, -slack)} <= {spelled(b, 0)}" if b.path else f"{spelled(a, 0)} <= {slack}"
            for (a, b), slack in self.slack.items()
        )
        return " and ".join(tests) or "True"


def tightest(sizes: Iterable[Size]) -> Ceilings:
    """The lowest bound in terms of each size; of many sizes, the first few."""
    best: dict[tuple[Any, int | None], Size] = {}
    for size in sizes:
        if size.plus < best.setdefault(size[:2], size).plus:
            best[size[:2]] = size
    return tuple(best.values())[:_KEPT]


def common(each: Iterable[Ceilings]) -> Ceilings:
    """The bounds that hold for all of several values."""
    first, *others = each
    for other in others:
        first = tuple(
            max(a, b, key=lambda s: s.plus) for a in first for b in other if a[:2] == b[:2]
        )
    return first
