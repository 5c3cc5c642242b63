"""The live allocations, in which kernels look up the pointers that they load from memory."""

import bisect
import ctypes
import threading

ONE_BASED = 16  # bytes that an argument may point before its allocation, and be no stray
_REACH = 1 << 20  # how far outside its allocation a pointer, such as `p - 1`, is still recognized

epoch = ctypes.c_uint64()
"""Counts removals. Workers remember what they have looked up until it changes."""

_sizes: dict[int, int] = {}

# Most programs never look anything up, so the keys of `_sizes` are put in order only on demand.
_starts: list[int] = []  # in order, among some that have since been removed
_fresh: list[int] = []  # not yet in `_starts`
_MOST_FRESH = 64
_overflowed = False  # whether more than that have come, and were not listed
_lock = threading.RLock()  # of `_starts`


def register(address: int, nbytes: int) -> None:
    global _overflowed
    if _sizes.get(address, nbytes) != nbytes:
        epoch.value += 1
    _sizes[address] = nbytes
    if len(_fresh) < _MOST_FRESH:
        _fresh.append(address)
    else:
        _overflowed = True


def unregister(address: int) -> None:
    _sizes.pop(address, None)
    epoch.value += 1


def find(address: int) -> tuple[int, int] | None:
    """The start and size of the allocation that holds `address`."""
    found = nearest(address)
    return found if found and found[0] <= address < found[0] + max(found[1], 1) else None


def nearest(address: int) -> tuple[int, int] | None:
    """The allocation that a pointer belongs to, even if it points a little way outside."""
    if (size := _sizes.get(address)) is not None:
        return address, size
    around = []
    with _lock:
        _sort()
        at = bisect.bisect(_starts, address)
        for side in (range(at - 1, -1, -1), range(at, len(_starts))):
            for start in (_starts[i] for i in side):
                if (size := _sizes.get(start)) is not None:
                    around.append((max(start - address, address - start - size), start, size))
                    break
    distance, start, size = min(around, default=(_REACH, 0, 0))
    return (start, size) if distance < _REACH else None


def _sort() -> None:
    global _overflowed
    if _overflowed or len(_starts) > 2 * len(_sizes) + _MOST_FRESH:
        _overflowed = False
        _fresh.clear()
        _starts[:] = sorted(_sizes)
    while _fresh:
        bisect.insort(_starts, _fresh.pop())
