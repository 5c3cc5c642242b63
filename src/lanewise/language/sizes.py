"""Bounds on integers in terms of the launch's own sizes.

Under `if y < h and x < w`, the index `y * w + x` is at most `h * w - 1`. The host can work that out
before the launch; `premises` has it do so.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from math import gcd
from typing import NamedTuple

SMALL = 2**30  # sizes up to this are computed in 32 bits
_KEPT = 3  # floors, and ceilings, of one value
_MOST_FACTORS = 24  # in all the terms of one size

LAUNCH: tuple[int, ...] = ()  # the path of the grid's three extents, followed by the block's


class Measure(NamedTuple):
    """An integer argument, or an extent of an array argument or of the launch."""

    path: tuple[int, ...]
    axis: int = -1  # for an integer


class Quotient(NamedTuple):
    dividend: Size
    divisor: Size  # positive wherever the quotient is used


Term = tuple[Measure | Quotient, ...]  # a product
Terms = frozenset[tuple[Term, int]]  # a sum of them, each with its coefficient


class Size(NamedTuple):
    """A polynomial in measures and quotients."""

    terms: Terms = frozenset()
    plus: int = 0

    def shifted(self, by: int) -> Size:
        return Size(self.terms, self.plus + by)

    def text(self, name: Callable[[Measure], str]) -> str:
        """In Python, given the names of the measures."""

        def factor(part: Measure | Quotient) -> str:
            if isinstance(part, Measure):
                return name(part)
            dividend, divisor = (side.text(name) for side in part)
            divisor = f"max({divisor}, 1)" if part.divisor.terms else str(max(part.divisor.plus, 1))
            return f"(({dividend}) // {divisor})"

        def signed(factors: list[str], times: int) -> str:
            number = [str(abs(times))] if abs(times) != 1 or not factors else []
            return f"{'-' if times < 0 else '+'} {' * '.join(number + sorted(factors))}"

        parts = sorted(signed(list(map(factor, term)), times) for term, times in self.terms)
        parts += [signed([], self.plus)] if self.plus or not parts else []
        text = " ".join(parts)
        return text[2:] if text[0] == "+" else f"-{text[2:]}"


def single(factor: Measure | Quotient) -> Size:
    return Size(frozenset({((factor,), 1)}))


@lru_cache(maxsize=4096)
def combined(symbol: str, x: Size, y: Size) -> Size:
    """The sum, difference, product or floored quotient."""
    if symbol == "//":
        return single(Quotient(x, y))
    left, right = ([*size.terms, ((), size.plus)] for size in (x, y))
    if symbol == "*":
        terms = [(tuple(sorted(p + q, key=hash)), m * n) for p, m in left for q, n in right]
    else:
        terms = left + [(term, times if symbol == "+" else -times) for term, times in right]
    total = Counter[Term]()
    for term, times in terms:
        total[term] += times
    plus = total.pop((), 0)
    return Size(frozenset(term for term in total.items() if term[1]), plus)


def _factors(size: Size) -> int:
    parts = (part for term, _ in size.terms for part in term)
    return sum(1 + (sum(map(_factors, p)) if isinstance(p, Quotient) else 0) for p in parts)


def is_useful(size: Size) -> bool:
    """Whether it says more than a constant can, and is quick to work out."""
    return 0 < _factors(size) <= _MOST_FACTORS


class Bounds(NamedTuple):
    """A value is at least each floor and at most each ceiling. The likeliest to help come first."""

    floors: tuple[Size, ...] = ()
    ceilings: tuple[Size, ...] = ()
    exactly: Size | None = None
    multiple: int = 1  # of which it is one

    def shifted(self, by: int) -> Bounds:
        floors, ceilings = (tuple(size.shifted(by) for size in side) for side in self[:2])
        exactly = self.exactly and self.exactly.shifted(by)
        return Bounds(floors, ceilings, exactly, gcd(self.multiple, by))

    def rounded_down(self, multiple: int) -> Bounds:
        """Its ceilings, for a multiple of that number: if `2 * i < n`, `2 * i + 1` may be too."""
        if multiple < 2 or not self.ceilings:
            return self
        unit = Size(plus=multiple)
        rounded = combined("*", combined("//", self.ceilings[0], unit), unit)
        return Bounds(ceilings=(rounded, *self.ceilings)) if is_useful(rounded) else self

    def and_also(self, other: Bounds) -> Bounds:
        return Bounds(
            _tightest(self.floors + other.floors, max),
            _tightest(self.ceilings + other.ceilings, min),
            self.exactly or other.exactly,
            max(self.multiple, other.multiple),
        )


UNBOUNDED = Bounds()


def exact(size: Size) -> Bounds:
    return Bounds((size,), (size,), size)


def _tightest(sizes: Iterable[Size], pick: Callable[[int, int], int]) -> tuple[Size, ...]:
    best: dict[Terms, int] = {}
    for terms, plus in sizes:
        best[terms] = pick(plus, best.get(terms, plus))
    return tuple(Size(*pair) for pair in best.items())[:_KEPT]


def common(each: Iterable[Bounds]) -> Bounds:
    """The bounds that hold for all of several values."""

    def loosest(
        ours: Iterable[Size], theirs: Iterable[Size], pick: Callable[[int, int], int]
    ) -> tuple[Size, ...]:
        others = dict(theirs)
        return tuple(Size(t, pick(plus, others[t])) for t, plus in ours if t in others)

    first, *others = each
    for other in others:
        first = Bounds(
            loosest(first.floors, other.floors, min),
            loosest(first.ceilings, other.ceilings, max),
            first.exactly if first.exactly == other.exactly else None,
            gcd(first.multiple, other.multiple),
        )
    return first
