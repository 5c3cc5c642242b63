"""One launch's shadow memory, made as the checker's C meets each allocation."""

import struct
from typing import Any, NamedTuple

import numpy as np

from lanewise.backends.watching import rows
from lanewise.checker import native
from lanewise.checker.memory import Allocation, Allocations
from lanewise.checker.session import Code
from lanewise.vectorizer import abi

_HISTORY_WORDS = 7  # for each word of memory: three records of two words, and a chain's head
_STAGGER = 24  # words after each plane, so that the planes use different cache sets


class Argument(NamedTuple):
    name: str
    offset: int  # among the packed arguments
    kind: str
    address: int  # for OpenCL's local memory, an offset
    start: int
    size: int


def unpack(code: Code, packed: bytes) -> list[Argument]:
    """The pointers among a launch's arguments."""
    slots, found = code.entry.slots, []
    for name, slot, at in zip(code.notes["parameters"], slots, abi.offsets(slots), strict=False):
        if slot.kind != "value":
            address, *bounds = struct.unpack_from(f"{slot.size // 8}Q", packed, at)
            found.append(Argument(name, at, slot.kind, address, *[address, *bounds][-2:]))
    return found


class Shadows:
    def __init__(self, allocations: Allocations, code: Code, arguments: list[Argument]) -> None:
        self._allocations = allocations
        self._arguments = [argument for argument in arguments if argument.kind == "pointer"]
        self._pointers = sorted(
            (a.start, a.start + a.size) for a in arguments if a.kind == "pointer"
        )
        self._histories: dict[int, Any] = {}
        self._replaced: list[Any] = []  # histories that the C may still be using
        self.touched: set[Allocation] = set()
        # Memory that the kernel cannot write needs no history.
        stored = code.notes["stored"]
        targets = [a for a in arguments if stored is None or a.offset in stored]
        self._targets = [(a.start, a.start + a.size) for a in targets]
        self._targets += [(s.address, s.address + s.size) for s in code.entry.variables.values()]
        self._anywhere = stored is None or any(not a.start for a in targets)

    def limits(self, size: int) -> bytes:
        """What follows the `size` bytes of arguments: at each pointer's place, how many of its
        allocation's bytes may be read without asking."""
        packed = bytearray(size)
        for argument in self._arguments if not self._anywhere else ():
            self.describe(region := native.Region(argument.start, argument.size), history=False)
            if region.read_only and not (region.written or region.pitch or region.freed):
                struct.pack_into("Q", packed, argument.offset, argument.size)
        return bytes(packed)

    def describe(self, region: Any, history: bool = True) -> None:
        """Fill in a `Region`, whose start and size are given."""
        region.base, region.read_only = region.start, True
        low, high = region.start, region.start + region.size
        known = self._allocations.find(low)
        if known and high <= known.address + known.nbytes:
            low, high = known.address, known.address + known.nbytes
            region.base, region.freed = low, known.freed
            region.written = known.written().ctypes.data if known.blank else 0
            self.touched.add(known)
        else:
            known, (low, high) = None, self._with_aliases(low, high)
            region.base = low = low - low % 4
        region.width, region.pitch = pitch_of(low, known)
        written = self._anywhere or any(start < high and low < end for start, end in self._targets)
        if written and not history:
            region.read_only = False
        elif written:
            words = (high - low) // 4 + _STAGGER
            if len(self._histories.get(low, ())) != _HISTORY_WORDS * words:
                self._replaced.append(self._histories.get(low))
                self._histories[low] = np.zeros(_HISTORY_WORDS * words, np.uint32)
            region.history, region.words = self._histories[low].ctypes.data, words
            region.heads, region.read_only = region.history + 24 * words, False

    def forget(self, address: int) -> None:
        """What comes to lie at this address will have no past."""
        self._histories.pop(address, None)

    def _with_aliases(self, low: int, high: int) -> tuple[int, int]:
        """Views of one NumPy array arrive as separate allocations, and must share a history."""
        for start, end in [*self._pointers, *reversed(self._pointers)]:
            if start < high and low < end:
                low, high = min(low, start), max(high, end)
        return low, high


def pitch_of(address: int, known: Allocation | None) -> tuple[int, int]:
    """The width and pitch of the rows of the allocation that starts here; zeros if it has none."""
    if known and known.pitch:
        return known.width, known.pitch
    found = ((width, pitch) for buffer, width, pitch in rows.values() if buffer.address == address)
    return next(found, (0, 0))
