"""Bounds on integers in terms of the launch's own sizes, which move index checks to the host.

After `if i < n`, the check in `a[i]` cannot fail if `n <= len(a)`. The host can test that once,
before the launch. A kernel is compiled on whichever such premises its first launch meets, and again
with its checks in place if a later one does not.
"""

import operator
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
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

    def __init__(self, sample: Sequence[Any] | None) -> None:
        self.sample = sample  # the launch at hand, with shapes for arrays; None to take no premises
        self.slack: dict[tuple[Size, Size], int] = {}
        self.tight: dict[tuple[Size, Size], bool] = {}  # whether the sample uses all of it

    def ensure_below(self, ceilings: Ceilings, limit: Size) -> bool:
        """Whether a value under these ceilings is below the limit, taking a premise if need be."""
        pairs = [
            ((size._replace(plus=0), limit._replace(plus=0)), limit.plus - size.plus - 1)
            for size in ceilings
        ]
        for pair, slack in pairs:
            if slack >= (0 if pair[0] == pair[1] else self.slack.get(pair, slack + 1)):
                return True
        for pair, slack in pairs:
            with suppress(TypeError, IndexError):  # there is no sample, or it is another launch's
                if pair[0] != pair[1] and self._measure(pair[0]) <= self._measure(pair[1]) + slack:
                    self.slack[pair] = slack
                    self.tight[pair] = self._measure(pair[0]) == self._measure(pair[1]) + slack
                    return True
        return False

    def widths(self) -> dict[Size, int]:
        """The inner extents that the code fills exactly with indices of a constant range.

        Such an extent is most likely the same in every launch, so it too becomes a premise. Then
        the strides that follow from it are constants.
        """
        return {
            limit: -slack
            for (size, limit), slack in self.slack.items()
            if size.path is None and limit.axis and self.tight.get((size, limit))
        }

    def _measure(self, size: Size) -> int:
        if size.path is None:
            return 0
        found: Any = self.sample
        for step in size.path:
            found = found[step]
        return operator.index(found if size.axis is None else found[size.axis])

    def text(self, name: Callable[[Any], str]) -> str:
        """The test in Python, given the names of the arguments."""

        def spelled(size: Size, plus: int) -> str:
            if size.path is None:
                return str(plus)
            measure = f"{name(size.path)}.shape[{size.axis}]"
            if size.axis is None:  # a NumPy integer could overflow
                measure = f"int({name(size.path)})" if plus else name(size.path)
            return f"{measure} {'-+'[plus > 0]} {abs(plus)}" if plus else measure

        tests = []
        for (a, b), slack in self.slack.items():
            symbol = "==" if a.path is None and b in self.widths() else "<="
            left, right = (-slack, 0) if b.path else (0, slack)
            tests.append(f"{spelled(a, left)} {symbol} {spelled(b, right)}")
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
