"""Compiles a kernel again, for the small integer arguments that it is given, once that will pay."""

import struct
from collections.abc import Callable, Sequence

from lanewise.vectorizer.abi import Constants

Launch = Callable[[bytes], None]

SMALL = 64
"""The largest argument that is worth a kernel of its own."""

_BRIEF = 50_000  # nanoseconds; on a shorter launch, even looking at the arguments would show
_PATIENCE = 1500  # nanoseconds of running for each byte of code, about a third of a compile


class Tiers:
    """One for each compiled kernel. Each further variant must run twice as long to be earned."""

    def __init__(self, wishes: Sequence[tuple[int, int]], unrolls: bool, code_bytes: int) -> None:
        self.price = _PATIENCE * code_bytes
        self.wishes, self.unrolls = wishes, unrolls
        ends = [0, *(offset + size for offset, size in wishes)]
        codes = (
            f"{at - end}x{'iq'[size > 4]}" for (at, size), end in zip(wishes, ends, strict=False)
        )
        self.read = struct.Struct("<" + "".join(codes)).unpack_from
        self.spent: dict[Constants, int] = {}
        self.earned: set[Constants] = set()

    def constants(self, values: Sequence[int]) -> Constants:
        pairs = zip(self.wishes, values, strict=True)
        return tuple((at, size, value) for (at, size), value in pairs if 0 < value <= SMALL)

    def launcher(
        self, general: Launch, last_time: Callable[[], int], special: Callable[[Constants], Launch]
    ) -> Launch:
        """`last_time` tells how many nanoseconds the latest launch would take one core."""
        launches: dict[Constants, Launch] = {}

        def launch(arguments: bytes) -> None:
            if last_time() < _BRIEF and not launches:
                return general(arguments)
            key = self.constants(self.read(arguments))
            if key in self.earned:
                if key not in launches:
                    launches[key] = special(key)
                return launches[key](arguments)
            general(arguments)
            if key or self.unrolls:
                if len(self.spent) > 1024:
                    self.spent.clear()
                self.spent[key] = self.spent.get(key, 0) + last_time()
                if self.spent[key] > self.price << len(self.earned):
                    self.earned.add(key)

        return launch
