"""`malloc` in kernels. Freed memory is only reused here, so a stale pointer harms nothing else."""

import ctypes
import functools
import mmap
import threading

from lanewise.backends.cpu import allocations
from lanewise.ir.types import power_of_two

HEAP_BYTES = 1 << 30

_lock = threading.Lock()
_taken: dict[int, int] = {}  # each block's capacity, by address
_spare: dict[int, list[int]] = {}  # addresses, by capacity
_end = 0


@functools.cache
def _arena() -> ctypes.c_char:
    return ctypes.c_char.from_buffer(mmap.mmap(-1, HEAP_BYTES, mmap.MAP_PRIVATE))


def allocate(size: int) -> int:
    """A block's address, or 0 if the heap is full."""
    global _end
    capacity = power_of_two(max(size, 16)) + 16  # the gap keeps a pointer past the end unambiguous
    with _lock:
        if _spare.get(capacity):
            address = _spare[capacity].pop()
        elif _end + capacity <= HEAP_BYTES:
            address = ctypes.addressof(_arena()) + _end
            _end += capacity
        else:
            return 0
        _taken[address] = capacity
    allocations.register(address, size)
    return address


def free(address: int) -> None:
    with _lock:
        if address in _taken:
            allocations.unregister(address)
            _spare.setdefault(_taken.pop(address), []).append(address)
