"""The cpu device's memory, and its queues, which do their work at once."""

import struct
import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from lanewise.backends.cpu import allocations
from lanewise.backends.interface import (
    Buffer,
    Bytes,
    Extent,
    Marker,
    OwnedBuffer,
    Place,
    Queue,
    Window,
)
from lanewise.backends.watching import watchers
from lanewise.errors import OutOfMemory

_ALIGNMENT = 512  # as on a GPU, where pitched rows rely on it

pack_pointer = struct.Struct("3Q").pack  # the address, its allocation's start, and that one's size
_LOCAL_ALIGNMENT = 128  # that of OpenCL's largest type
_pack_local = struct.Struct("2Q").pack


def pack_locals(sizes: Mapping[int, int], arguments: list[Any]) -> int:
    """Lay out OpenCL's `__local` arguments, given by position, and return their total size."""
    total = 0
    for position, nbytes in sizes.items():
        total += -total % _LOCAL_ALIGNMENT
        arguments[position] = _pack_local(total, nbytes)
        total += nbytes
    return total


class HostBuffer(OwnedBuffer):
    """Memory that kernels may reach, up to the size that was asked for."""

    _used: int | None = None

    @classmethod
    def allocate(cls, nbytes: int) -> "HostBuffer":
        try:
            storage = np.empty(nbytes + _ALIGNMENT, np.uint8)
        except MemoryError:
            raise OutOfMemory(f"cannot allocate {nbytes:,} bytes") from None
        address = storage.ctypes.data
        return cls(address + -address % _ALIGNMENT, nbytes, storage)

    @property
    def host(self) -> Bytes:  # type: ignore[override]
        return np.asarray(Window(self._owner, self.address, self.nbytes))

    def pointer(self, offset: int) -> bytes:
        size = self.nbytes if self._used is None else self._used
        return pack_pointer(self.address + offset, self.address, size)

    def use(self, nbytes: int | None) -> None:
        if self._used:
            allocations.unregister(self.address)
        self._used = nbytes
        if nbytes:
            allocations.register(self.address, nbytes)

    def __del__(self) -> None:
        if self._used and allocations is not None:
            allocations.unregister(self.address)


class Instant(Marker):
    def __init__(self) -> None:
        self._time = time.perf_counter()

    def done(self) -> bool:
        return True

    def synchronize(self) -> None:
        pass

    def milliseconds_since(self, earlier: "Instant") -> float:
        return 1000 * (self._time - earlier._time)


class ImmediateQueue(Queue):
    def copy(self, target: Place, source: Place, extent: Extent) -> None:
        np.copyto(_box(target, extent), _box(source, extent))
        if watchers:
            watchers[-1].wrote(_box(target, extent), _box(source, extent))

    def fill(self, buffer: Buffer, offset: int, nbytes: int, pattern: bytes) -> None:
        assert buffer.host is not None
        word = np.frombuffer(pattern, f"u{len(pattern)}")
        buffer.host[offset : offset + nbytes].view(word.dtype).fill(word[0])
        if watchers:
            watchers[-1].wrote(buffer.host[offset : offset + nbytes])

    def mark(self, timed: bool = False) -> Marker:
        return Instant()

    def wait(self, marker: Marker) -> None:
        pass

    def synchronize(self) -> None:
        pass


def _box(place: Place, extent: Extent) -> Bytes:
    memory = place.memory.host if isinstance(place.memory, Buffer) else place.memory
    strides = place.slice_pitch, place.row_pitch, 1
    return np.ndarray(extent[::-1], np.uint8, memory, place.offset, strides)
