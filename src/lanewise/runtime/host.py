"""NumPy arrays over memory that we manage."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lanewise.backends.interface import Window
from lanewise.backends.interface import address_of as address_of
from lanewise.backends.watching import watchers
from lanewise.errors import ArgumentError
from lanewise.runtime import layout
from lanewise.runtime.device import Device
from lanewise.runtime.layout import Shape
from lanewise.runtime.memory import Memory

if TYPE_CHECKING:
    from lanewise.runtime.array import Array


_PINNED_RESULTS_FROM = 128 << 10


def native(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in this machine's byte order."""
    return dtype if dtype.isnative and not dtype.names else dtype.newbyteorder("=")


def plain(data: Any) -> NDArray[Any]:
    """An array of NumPy's own class, since subclasses change what its methods do."""
    if type(data) is np.ndarray:
        return data
    if isinstance(data, np.ndarray) and isinstance(data, np.ma.MaskedArray):
        raise ArgumentError("a device cannot see a masked array's mask; pass array.filled()")
    return np.asarray(data)


def view(array: "Array") -> NDArray[Any]:
    """The array's own memory as a NumPy array. Only where the host can reach it."""
    buffer = array.buffer
    window = Window(array.memory, buffer.address or 0, buffer.nbytes, array.memory.writeable)
    return np.ndarray(array.shape, array.dtype, np.asarray(window), array.offset, array.strides)


def exported(array: "Array") -> NDArray[Any]:
    """`view`, for code whose writes we do not see."""
    data = view(array)
    if watchers:
        watchers[-1].wrote(data)
    return data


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
    memory = base.owner if type(base) is Window else None
    if isinstance(memory, Memory) and memory.pool in (device.pinned_pool, device.result_pool):
        return memory, address_of(data) - base.__array_interface__["data"][0]
    return None


def result_for(array: "Array") -> NDArray[Any]:
    """A new host array to download into, with its axes in the same order in memory."""
    if not array.is_c_contiguous():
        order = layout.memory_order(array.strides)
        dense = result(array.device, tuple(array.shape[axis] for axis in order), array.dtype)
        return dense.transpose(np.argsort(order))
    return result(array.device, array.shape, array.dtype)


def result(device: Device, shape: Shape, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Like `np.empty`, in the memory that the device writes to most quickly."""
    nbytes = math.prod(shape) * dtype.itemsize
    # Where only the driver can make pinned memory, that takes longer than staging the copy.
    wanted = nbytes >= _PINNED_RESULTS_FROM and device.backend.pins_existing
    memory = device.result_pool.offer(nbytes) if wanted else None
    return over(memory, shape, dtype) if memory else np.empty(shape, dtype)
