"""What the code assumes of a launch's sizes, and the host tests before each launch.

After `if i < n`, the check in `a[i]` cannot fail if `n <= len(a)`; and `i * m` fits 32 bits if
`n * m` does. A kernel is compiled on whichever such premises the launch at hand meets, and again
if a later one does not.
"""

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from lanewise.language.sizes import LAUNCH, Measure, Quotient, Size, Terms


class Sample(NamedTuple):
    """The launch at hand."""

    arguments: Sequence[Any]
    launch: Sequence[int] = ()  # the grid's extents and then the block's, if they are known


class Premises:
    def __init__(self, sample: Sample | None) -> None:
        self.sample = sample  # None to take no premises
        self.slack: dict[tuple[Terms, Terms], int] = {}  # by how much one may exceed the other
        # An inner extent that the code fills exactly, with indices of a constant range, is most
        # likely the same in every launch. With that as a premise too, its strides are constants.
        self.widths: dict[Measure, int] = {}

    def ensure(self, smaller: Sequence[Size], larger: Sequence[Size]) -> bool:
        """Whether one of the first is at most one of the second, taking a premise if need be."""
        claims = [((a.terms, b.terms), b.plus - a.plus) for a in smaller for b in larger]
        for pair, slack in claims:
            if slack >= (0 if pair[0] == pair[1] else self.slack.get(pair, math.inf)):
                return True
        for pair, slack in claims:
            with suppress(LookupError):  # the sample does not tell
                if pair[0] != pair[1] and (excess := self._excess(pair)) <= slack:
                    self.slack[pair] = slack
                    if excess == slack and (extent := _inner_extent(pair)):
                        self.widths[extent] = -slack
                    return True
        return False

    def _excess(self, pair: tuple[Terms, Terms]) -> int:
        return self._value(Size(pair[0])) - self._value(Size(pair[1]))

    def _value(self, part: Size | Measure | Quotient) -> int:
        if isinstance(part, Size):
            return part.plus + sum(n * math.prod(map(self._value, term)) for term, n in part.terms)
        if isinstance(part, Quotient):
            return self._value(part.dividend) // max(self._value(part.divisor), 1)
        if self.sample is None:
            raise LookupError
        if part.path == LAUNCH:
            return self.sample.launch[part.axis]
        found: Any = self.sample.arguments
        for step in part.path:
            found = found[step]
        return operator.index(found if part.axis < 0 else found.shape[part.axis])

    def text(self, name: Callable[[Measure], str]) -> str:
        """The test in Python, given the names of the measures; empty if there is none."""
        tests = []
        for pair, slack in self.slack.items():
            left, right = (-slack, 0) if pair[1] else (0, slack)
            sides = Size(pair[0], left).text(name), Size(pair[1], right).text(name)
            tests.append((" == " if _inner_extent(pair) in self.widths else " <= ").join(sides))
        return " and ".join(tests)


def _inner_extent(pair: tuple[Terms, Terms]) -> Measure | None:
    """If the pair is a constant and an array's extent along an axis other than its first."""
    match list(pair[0]), list(pair[1]):
        case [], [((Measure() as extent,), 1)] if extent.axis > 0 and extent.path != LAUNCH:
            return extent
    return None
