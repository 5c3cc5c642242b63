"""Carries `sizes.Bounds` through arithmetic, and narrows ranges by them."""

from dataclasses import replace
from itertools import product
from math import gcd

from lanewise.language import sizes
from lanewise.language.premises import Premises
from lanewise.language.sizes import SMALL, UNBOUNDED, Bounds, Size
from lanewise.language.tree import I32
from lanewise.language.values import Number

_MODEST = 2**24  # a looser constant bound is only that of a type, and would help no premise
_SCALE = 2**16  # a larger coefficient is that of a hash, which is meant to overflow
_NEAR = 64  # a ceiling raised by more would not hold for the array that it is meant for


def size_of(x: Number) -> Size | None:
    """What the host knows it to be, if it does."""
    return Size(plus=x.low) if x.low == x.high else x.bounds.exactly


def _multiple(x: Number) -> int:
    return abs(x.low) if x.low == x.high else x.bounds.multiple


def floors(x: Number) -> tuple[Size, ...]:
    return _with_constant(x, x.bounds.floors, x.low)


def ceilings(x: Number) -> tuple[Size, ...]:
    return _with_constant(x, x.bounds.ceilings, x.high)


def _with_constant(x: Number, known: tuple[Size, ...], end: int) -> tuple[Size, ...]:
    if exactly := size_of(x):
        return tuple(dict.fromkeys((exactly, *known)))
    return (*known[:1], Size(plus=end), *known[1:]) if abs(end) < _MODEST else known


def of(symbol: str, x: Number, y: Number) -> Bounds:
    """Of a sum, difference or product, or a quotient by a positive number. Some may be constant."""
    m, n = _multiple(x), _multiple(y)
    multiple = {"*": m * n, "//": 1}.get(symbol, gcd(m, n))
    return _sizes_of(symbol, x, y)._replace(multiple=multiple if 0 < multiple <= _SCALE else 1)


def _sizes_of(symbol: str, x: Number, y: Number) -> Bounds:
    if not any(x.bounds[:2] + y.bounds[:2]):
        return UNBOUNDED
    if symbol == "*" and size_of(x) and not size_of(y):
        x, y = y, x
    left, right = [floors(x), ceilings(x)], [floors(y), ceilings(y)]
    p, q = size_of(x), size_of(y)
    exactly = sizes.combined(symbol, p, q) if p and q else None
    if symbol == "-":
        right.reverse()
    elif symbol != "+" and q and (y.low >= 0 or y.high <= 0):
        left, right = left if y.low >= 0 else left[::-1], [(q,), (q,)]
    elif symbol == "*" and x.low >= 0 and y.low >= 0:
        right[0] = ()  # two floors could both be negative
    elif symbol == "//" and x.low >= 0:
        return Bounds(ceilings=x.bounds.ceilings)
    elif symbol != "+":
        return sizes.exact(exactly) if exactly else UNBOUNDED
    lower, upper = (
        tuple(sizes.combined(symbol, *pair) for pair in product(ours[:2], theirs[:2]))
        for ours, theirs in zip(left, right, strict=True)
    )
    return Bounds(lower, upper, exactly)


def negated(x: Number) -> Bounds:
    def minus(size: Size) -> Size:
        return sizes.combined("-", Size(), size)

    lower, upper, exactly, _ = x.bounds
    return Bounds(tuple(map(minus, upper)), tuple(map(minus, lower)), exactly and minus(exactly))


def of_extreme(name: str, x: Number, y: Number) -> Bounds:
    """Of ``min(x, y)`` or ``max(x, y)``."""
    both = y.bounds.and_also(x.bounds)  # the limit is mostly written second
    if name == "min":
        return Bounds(ceilings=both.ceilings)
    moving, floor = (y, x) if x.constant is not None else (x, y)
    by = floor.high - moving.low  # max(i - 1, 0) is at most 1 over i - 1
    is_clamp = floor.constant is not None and by <= _NEAR
    return Bounds(both.floors, moving.bounds.shifted(by).ceilings if is_clamp else ())


def of_counter(start: Number, step: Number) -> Bounds:
    """Of the numbers in a range."""
    if step.low < 0:
        return Bounds(ceilings=start.bounds.ceilings if step.high <= 0 else ())
    return Bounds(floors=start.bounds.floors, multiple=gcd(_multiple(start), _multiple(step)) or 1)


def narrowed(premises: Premises, low: int, high: int, bounds: Bounds) -> tuple[int, int, Bounds]:
    """The range of a result with these bounds, within 32 bits if a premise can make it so."""
    if bounds == UNBOUNDED:
        return low, high, bounds
    least = max([low, *(size.plus for size in bounds.floors if not size.terms)])
    most = min([high, *(size.plus for size in bounds.ceilings if not size.terms)])
    if least <= most:  # or the code cannot be reached
        low, high = least, most
    lower, upper = (tuple(filter(sizes.is_useful, side)) for side in bounds[:2])
    exactly = bounds.exactly if bounds.exactly and sizes.is_useful(bounds.exactly) else None
    bounds = Bounds(exactly=exactly, multiple=bounds.multiple).and_also(Bounds(lower, upper))

    lower, upper = (tuple(filter(_measures, side)) for side in bounds[:2])
    if low < I32.limits[0] and high > -SMALL and premises.ensure([Size(plus=-SMALL)], lower):
        low = -SMALL
    could_fit = I32.limits[0] <= low < SMALL
    if could_fit and high > I32.limits[1] and premises.ensure(upper, [Size(plus=SMALL)]):
        high = SMALL
    return low, high, bounds


def _measures(size: Size) -> bool:
    return all(abs(times) <= _SCALE for _, times in size.terms)


def at_least(premises: Premises, x: Number, least: int) -> Number:
    """The integer, with that as the low end of its range if a premise can make it so."""
    if x.low < least < x.high and premises.ensure([Size(plus=least)], x.bounds.floors):
        return replace(x, low=least)
    return x


def at_most(premises: Premises, x: Number, most: int) -> Number:
    """Likewise, for the high end."""
    if x.low < most < x.high and premises.ensure(x.bounds.ceilings, [Size(plus=most)]):
        return replace(x, high=most)
    return x


def is_now_at_most(premises: Premises, x: Number, limit: int) -> bool:
    """Whether it is so in the launch at hand; no premise is taken."""
    exactly = size_of(x)
    return exactly is not None and Premises(premises.sample).ensure([exactly], [Size(plus=limit)])


def is_below(premises: Premises, x: Number, limit: Number) -> bool:
    """Whether ``x < limit``, if need be on a premise."""
    exactly = size_of(limit)
    highest = (*x.bounds.ceilings, Size(plus=x.high))
    return exactly is not None and premises.ensure(highest, [exactly.shifted(-1)])
