"""The numbers that stand for our objects in a program."""

import itertools
from collections.abc import Callable
from typing import Generic, TypeVar

T = TypeVar("T")

# No number is used twice, so a stale handle, or one of another type, is always caught.
_numbers = itertools.count(0x1000, 16)


class Handles(dict[int, T], Generic[T]):
    """The live objects of one type. Looking up any other number raises the API's error."""

    def __init__(self, invalid: Callable[[], Exception]) -> None:
        self._invalid = invalid

    def __missing__(self, handle: int) -> T:
        raise self._invalid()

    def add(self, thing: T) -> int:
        self[handle := next(_numbers)] = thing
        return handle

    def check(self, *handles: int) -> None:
        for handle in handles:
            if handle not in self:
                raise self._invalid()

    def remove(self, handle: int) -> T:
        thing = self[handle]
        del self[handle]
        return thing
