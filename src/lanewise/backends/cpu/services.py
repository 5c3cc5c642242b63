"""What running kernels ask of Python: fault reports, pointer look-ups, printf and malloc."""

import ctypes
import functools
import itertools
from typing import NamedTuple

from lanewise.backends.cpu import allocations, heap, native, printing
from lanewise.vectorizer.abi import Service

_LONGEST_STRING = 1 << 16


class Fault(NamedTuple):
    site: int
    slot: int
    block: tuple[int, int, int]
    first: int  # a bad access's offset
    second: int  # and its allocation's size
    message: str  # what `first` points to, if that is a string


faults: dict[int, Fault] = {}
"""By the number that the launch returns. Whoever launched takes the entry out."""

_fault_numbers = itertools.count(1)


@functools.cache
def runtime() -> native.Runtime:
    loaded = native.Runtime()
    loaded.set_pointer("lw_service", _callback)
    loaded.set_pointer("lw_epoch", ctypes.addressof(allocations.epoch))
    return loaded


def _string(address: int, room: int) -> bytes:
    return (
        ctypes.string_at(address, min(room, _LONGEST_STRING)).partition(b"\0")[0] if room else b""
    )


def _room(address: int) -> int:
    start, size = allocations.find(address) or (address, 0)
    return start + size - address


def _serve(context: int, service: int, first: int, second: int, third: int) -> int:
    if service == Service.FAULT:
        x, y, z = (ctypes.c_uint64 * 3).from_address(context)
        message = _string(second, _room(second)).decode(errors="replace")
        number = next(_fault_numbers)
        faults[number] = Fault(first >> 32, first & 0xFFFFFFFF, (x, y, z), second, third, message)
        return number
    if service == Service.FIND:
        (ctypes.c_uint64 * 2).from_address(second)[:] = list(allocations.nearest(first) or (0, 0))
    elif service == Service.PRINT:
        return _print(context, first, second)
    elif service == Service.MALLOC:
        return heap.allocate(first)
    elif service == Service.FREE:
        heap.free(first)
    return 0


_callback = native.Service(_serve)


def _print(context: int, text: int, arguments: int) -> int:
    def room(address: int) -> int:
        return _room(address) or int(runtime().room(context, address))

    def read(offset: int, size: int) -> bytes:
        available = room(arguments) >= offset + size  # the format may ask for more than was passed
        return ctypes.string_at(arguments + offset, size) if available else bytes(size)

    def string(address: int) -> bytes:
        return _string(address, room(address)) if address else b"(null)"

    return printing.printf(string(text), read, string)
