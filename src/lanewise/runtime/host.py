"""NumPy arrays over memory that we manage."""

import ctypes
import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lanewise.backends.interface import Bytes, Window
from lanewise.runtime import layout
from lanewise.runtime.device import Device
from lanewise.runtime.layout import Shape
from lanewise.runtime.memory import Memory

if TYPE_CHECKING:
    from lanewise.runtime.array import Array


_NOTHING = ctypes.c_char * 0


def native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in this machine's byte order."""
    return dtype if dtype.isnative and not dtype.names else dtype.newbyteorder("=")


def address_of(data: NDArray[Any]) -> int:
    try:  # three times as quick, but only for a dense array that can be written
        return ctypes.addressof(_NOTHING.from_buffer(data))
    except (TypeError, ValueError):
        return data.ctypes.data


def as_bytes(data: NDArray[Any]) -> Bytes:
    """All the memory from an array's first element to its last. No stride may be negative."""
    if data.flags.c_contiguous:
        return np.frombuffer(data.reshape(-1).view(np.uint8), np.uint8)
    _, nbytes = layout.span(data.shape, data.strides, data.itemsize)
    return np.asarray(Window(data, address_of(data), nbytes, data.flags.writeable))


def view(array: "Array") -> NDArray[Any]:
    """The array's own memory as a NumPy array. Only where the host can reach it."""
    buffer = array.buffer
    window = Window(array.memory, buffer.address or 0, buffer.nbytes, array.memory.writeable)
    return np.ndarray(array.shape, array.dtype, np.asarray(window), array.offset, array.strides)


def geometry(array: "Array", change: Callable[[NDArray[Any]], NDArray[Any]]) -> tuple[Shape, Shape]:
    """The shape and strides that NumPy gives a view, found without touching any element."""
    stand_in = np.empty(1, array.dtype)
    result = change(np.lib.stride_tricks.as_strided(stand_in, array.shape, array.strides))
    return result.shape, result.strides


def over(memory: Memory, shape: Shape, dtype: np.dtype[Any]) -> NDArray[Any]:
    """A dense array that keeps host memory alive."""
    assert memory.buffer.host is not None
    window = Window(memory, address_of(memory.buffer.host), memory.buffer.nbytes)
    return np.ndarray(shape, dtype, np.asarray(window))


def pinned(device: Device, shape: Shape, dtype: np.dtype[Any]) -> NDArray[Any]:
    if not device.backend.pins_memory:
        return np.empty(shape, dtype)
    return over(device.pinned_pool.take(math.prod(shape) * dtype.itemsize), shape, dtype)


def pinned_place(device: Device, data: NDArray[Any]) -> tuple[Memory, int] | None:
    """The pinned memory that an array lies in, if it does, and how far in."""
    base: Any = data.base
    while isinstance(base, np.ndarray):
        base = base.base
    if type(base) is Window and getattr(base.owner, "pool", None) is device.pinned_pool:
        start: Any = base.__array_interface__["data"]
        assert isinstance(base.owner, Memory)
        return base.owner, address_of(data) - start[0]
    return None


def result_for(array: "Array") -> NDArray[Any]:
    """A new host array to download into, with its axes in the same order in memory."""
    if array.is_c_contiguous():
        return np.empty(array.shape, array.dtype)
    order = layout.memory_order(array.strides)
    result = np.empty(tuple(array.shape[axis] for axis in order), array.dtype)
    return result.transpose(np.argsort(order))
