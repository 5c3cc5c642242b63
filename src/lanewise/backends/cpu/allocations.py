"""The live allocations, in which kernels look up the pointers that they load from memory."""

import bisect
import ctypes

ONE_BASED = 16  # bytes that an argument may point before its allocation, and be no stray
_REACH = 1 << 20  # how far outside its allocation a pointer, such as `p - 1`, is still recognized

epoch = ctypes.c_uint64()
"""Counts removals. Workers remember what they have looked up until it changes."""

_sizes: dict[int, int] = {}
_starts: list[int] | None = None  # sorted on demand, since most programs never look anything up


def register(address: int, nbytes: int) -> None:
    global _starts
    if _sizes.get(address, nbytes) != nbytes:
        epoch.value += 1
    _sizes[address], _starts = nbytes, None


def unregister(address: int) -> None:
    _sizes.pop(address, None)
    epoch.value += 1


def find(address: int) -> tuple[int, int] | None:
    """The start and size of the allocation that holds `address`."""
    found = nearest(address)
    return found if found and found[0] <= address < found[0] + max(found[1], 1) else None


def nearest(address: int) -> tuple[int, int] | None:
    """The allocation that a pointer belongs to, even if it points a little way outside."""
    global _starts
    if (size := _sizes.get(address)) is not None:
        return address, size
    starts = _starts
    if starts is None:
        starts = _starts = sorted(_sizes)
    at = bisect.bisect(starts, address)
    around = []
    for side in (range(at - 1, -1, -1), range(at, len(starts))):
        for start in (starts[i] for i in side):
            if (size := _sizes.get(start)) is not None:
                around.append((max(start - address, address - start - size), start, size))
                break
    distance, start, size = min(around, default=(_REACH, 0, 0))
    return (start, size) if distance < _REACH else None
