"""Allocations, copies and fills by raw address, on the cpu device."""

import ctypes
from collections.abc import Mapping

import numpy as np

from lanewise.backends.cpu import allocations
from lanewise.backends.cpu.memory import pack_pointer
from lanewise.backends.interface import Extent
from lanewise.programs import observer
from lanewise.programs.declarations import ffi
from lanewise.programs.observer import Allocation, Box, Kind
from lanewise.runtime import transfers
from lanewise.runtime.device import device

cpu = device("cpu")

_SMALL = 1 << 16  # bytes, up to which a copy is not worth setting up for
_ALWAYS_FRESH = 32 << 20  # bytes, above which the C library maps new pages
_REMEMBERED = 4096  # pointers


def allocate(nbytes: int, kind: Kind, width: int = 0, pitch: int = 0) -> Allocation:
    """Memory that lives as long as the result. Raises `OutOfMemory`."""
    memory = cpu.allocate(nbytes)
    assert memory.buffer.address is not None
    # Nothing promises zeros, but a driver's fresh pages have them, and programs lean on that.
    if nbytes <= _ALWAYS_FRESH:
        ctypes.memset(memory.buffer.address, 0, nbytes)
    allocation = Allocation(memory.buffer.address, nbytes, kind, memory, width, pitch)
    observer.current.allocated(allocation)
    return allocation


def adopt(address: int, nbytes: int) -> Allocation:
    """Lets kernels reach the program's own memory, as long as the result lives."""
    allocation = Allocation(
        address, nbytes, "registered", cpu.backend.adopt(address, nbytes, "the program")
    )
    observer.current.allocated(allocation)
    return allocation


def room(address: int) -> int | None:
    """The bytes from an address to the end of its allocation, if kernels can reach it."""
    found = allocations.find(address)
    return found[0] + found[1] - address if found else None


class _PointerArguments(dict[int, bytes]):
    def __missing__(self, address: int) -> bytes:
        start, nbytes = allocations.nearest(address) or (0, 0)
        packed = pack_pointer(address, start, nbytes)
        if start <= address < start + nbytes and len(self) < _REMEMBERED:
            self[address] = packed
        return packed


_pointers, _pointers_epoch = _PointerArguments(), 0


def pointer_arguments() -> Mapping[int, bytes]:
    """For any address, a kernel's pointer parameter: that, and the bounds of its allocation."""
    global _pointers, _pointers_epoch
    if (epoch := allocations.epoch.value) != _pointers_epoch:
        _pointers, _pointers_epoch = _PointerArguments(), epoch
    return _pointers


def span(box: Box, extent: Extent) -> int:
    """The bytes from a box's first to its last."""
    return (extent.depth - 1) * box.slice_pitch + (extent.height - 1) * box.row_pitch + extent.width


def copy(target: Box, source: Box, extent: Extent) -> None:
    """Copies a box that is not empty."""
    if extent.width <= _SMALL and extent.height == extent.depth == 1:
        to, start = ffi.cast("char *", target.address), ffi.cast("char *", source.address)
        ffi.memmove(to, start, extent.width)
    else:
        transfers.copy_on_host(_view(target, extent), _view(source, extent))
    observer.current.copied(target, source, extent)


def fill(target: Box, extent: Extent, pattern: bytes) -> None:
    """Repeats a pattern, whose length divides the width, over a box that is not empty."""
    element = f"u{len(pattern)}" if len(pattern) <= 8 else f"V{len(pattern)}"
    _view(target, extent).view(element)[...] = np.frombuffer(pattern, element)[0]
    observer.current.written(target, extent)


def _view(box: Box, extent: Extent) -> np.ndarray[tuple[int, ...], np.dtype[np.uint8]]:
    data = ffi.buffer(ffi.cast("char *", box.address), span(box, extent))
    return np.ndarray(extent[::-1], np.uint8, data, strides=(box.slice_pitch, box.row_pitch, 1))
