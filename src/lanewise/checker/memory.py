"""The allocations that a check knows of: their origins, and which bytes have been written."""

import bisect
import weakref
from collections import deque
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.checker.session import Line

_QUARANTINE_BYTES, _QUARANTINE_COUNT = 32 << 20, 4096
_SCAN = 1 << 16


@dataclass(eq=False)
class Allocation:
    address: int
    nbytes: int
    made_at: Line | None
    keep: Any = None  # stops the address from being reused while it is remembered
    blank: bool = True  # whether some bytes may never have been written
    width: int = 0  # of a pitched row, without its padding
    pitch: int = 0
    freed: bool = False
    freed_at: Line | None = None
    _written: NDArray[np.uint8] | None = None
    _settled: int = 0  # all bytes before this one have been written

    def written(self) -> NDArray[np.uint8]:
        """1 for each byte that has been written."""
        if self._written is None:
            self._written = (np.zeros if self.blank else np.ones)(self.nbytes, np.uint8)
            self.blank, self._settled = True, 0
        return self._written

    def set_whole(self) -> None:
        self.blank, self._written = False, None

    def settle(self) -> None:
        """Drop the map of written bytes once it is full."""
        while self._written is not None and self._written[self._settled :][:_SCAN].all():
            self._settled += _SCAN
            if self._settled >= self.nbytes:
                self.set_whole()


class Bytes(NamedTuple):
    """Strided memory, whose last axis is of single bytes."""

    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    @classmethod
    def of(cls, array: NDArray[Any]) -> "Bytes":
        return cls(array.ctypes.data, (*array.shape, array.itemsize), (*array.strides, 1))


class Allocations:
    def __init__(self) -> None:
        self._by_start: dict[int, Allocation] = {}
        self._starts: list[int] = []
        self._quarantine: deque[Allocation] = deque()
        self._quarantined = 0
        self._dropped: deque[Allocation] = deque()  # by finalizers, which can run at any time
        self._owners: dict[Allocation, weakref.ref[Any]] = {}

    def add(self, allocation: Allocation, owner: object = None) -> None:
        """With an `owner`, the allocation is freed when that object goes."""
        self._catch_up()
        if allocation.address not in self._by_start:
            bisect.insort(self._starts, allocation.address)
        self._by_start[allocation.address] = allocation
        if owner is not None:
            dropped = self._dropped
            self._owners[allocation] = weakref.ref(owner, lambda _: dropped.append(allocation))

    def find(self, address: int) -> Allocation | None:
        self._catch_up()
        at = bisect.bisect(self._starts, address)
        found = self._by_start[self._starts[at - 1]] if at else None
        return found if found and address < found.address + max(found.nbytes, 1) else None

    def free(self, allocation: Allocation, where: Line | None) -> None:
        """Remember it for a while, so that a stale pointer is recognized."""
        allocation.freed, allocation.freed_at = True, where
        allocation.set_whole()
        self._owners.pop(allocation, None)
        self._quarantine.append(allocation)
        self._quarantined += allocation.nbytes
        while len(self._quarantine) > _QUARANTINE_COUNT or (
            self._quarantined - self._quarantine[0].nbytes - allocation.nbytes > _QUARANTINE_BYTES
        ):
            oldest = self._quarantine.popleft()
            self._quarantined -= oldest.nbytes
            self.remove(oldest)

    def remove(self, allocation: Allocation) -> None:
        self._owners.pop(allocation, None)
        if self._by_start.get(allocation.address) is allocation:
            del self._by_start[allocation.address]
            del self._starts[bisect.bisect_left(self._starts, allocation.address)]

    def _catch_up(self) -> None:
        while self._dropped:
            self.free(self._dropped.popleft(), None)

    def wrote(self, target: Bytes, source: Bytes | None = None) -> None:
        """The host has written `target`. A copy of unwritten bytes is unwritten too."""
        to = self.find(target.address)
        if to is None or 0 in target.shape:
            return
        start = self.find(source.address) if source and source.shape == target.shape else None
        if source and start and start.blank:
            _view(to, target)[...] = _view(start, source)
        elif to.blank and not to.pitch and _is_all(to, target):
            to.set_whole()
        elif to.blank:
            _view(to, target)[...] = 1
        to.settle()


def _is_all(allocation: Allocation, part: Bytes) -> bool:
    size = 1
    for stride, extent in sorted(zip(part.strides, part.shape, strict=True)):
        if extent > 1 and stride != size:
            return False
        size *= extent
    return size == allocation.nbytes


def _view(allocation: Allocation, part: Bytes) -> NDArray[np.uint8]:
    offset = part.address - allocation.address
    return np.ndarray(part.shape, np.uint8, allocation.written(), offset, part.strides)
