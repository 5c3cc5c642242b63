"""Making arrays, on a device or in pinned host memory."""

from typing import Any, Literal

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lanewise.errors import ArgumentError
from lanewise.runtime import host, interop, layout, transfers
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.device import Device, current_device
from lanewise.runtime.device import device as find_device
from lanewise.runtime.stream import Stream

DeviceLike = Device | str | None


def to_device(
    obj: Any,
    stream: StreamLike = None,
    copy: bool = True,
    to: Array | None = None,
    *,
    pitched: bool | int = False,
    device: DeviceLike = None,
) -> Array:
    """A copy of an array on a device, in C order. The original may be changed on return.

    `pitched` pads each row to a multiple of 512 bytes. A row is the last axis, or with
    `pitched=2` the last two, as for an image's width and channels.
    """
    source = obj if type(obj) is np.ndarray else interop.as_array_or_host(obj)
    if to is None:
        dtype = host.native(source.dtype)
        to = Array.empty(_choose(device, stream), source.shape, dtype, int(pitched))
        if copy and isinstance(source, np.ndarray):
            transfers.upload(to, source, to.device.resolve(stream))
            return to
    if copy:
        to.copy_to_device(source, stream)
        if stream and isinstance(source, np.ndarray) and host.pinned_place(to.device, source):
            to.device.resolve(stream).synchronize()
    return to


def device_array(
    shape: Any,
    dtype: DTypeLike = np.float64,
    *,
    order: Literal["C", "F"] = "C",
    stream: StreamLike = None,
    pitched: bool | int = False,
    device: DeviceLike = None,
) -> Array:
    """An array on a device whose elements are not set, like `numpy.empty`."""
    if order not in ("C", "F"):
        raise ArgumentError(f"order is 'C' or 'F', not {order!r}")
    element = host.native(np.dtype(dtype))
    sizes = layout.as_shape(shape) + element.shape
    where = _choose(device, stream)
    if order == "F":
        return Array.empty(where, sizes[::-1], element.base, int(pitched)).T
    return Array.empty(where, sizes, element.base, int(pitched))


def device_array_like(ary: Any, stream: StreamLike = None) -> Array:
    """An unset array of the same shape and type; for a device array, same device and pitch."""
    if not isinstance(ary, Array):
        ary = interop.as_array_or_host(ary)
    if isinstance(ary, Array):
        where = stream.device if isinstance(stream, Stream) else ary.device
        return Array.empty(where, ary.shape, ary.dtype, ary.row_axes)
    return device_array(ary.shape, ary.dtype, stream=stream)


def pinned_array(shape: Any, dtype: DTypeLike = np.float64) -> NDArray[Any]:
    """A NumPy array, not yet set, that the current device copies at the bus's full speed."""
    element = np.dtype(dtype)
    if element.hasobject:
        raise ArgumentError(f"a pinned array holds numbers or records, not {element}")
    return host.pinned(current_device(), layout.as_shape(shape), element)


def pinned_array_like(ary: Any) -> NDArray[Any]:
    """A pinned array of the same shape and type."""
    return pinned_array(ary.shape, ary.dtype)


def _choose(device: DeviceLike, stream: StreamLike) -> Device:
    if device is None and isinstance(stream, Stream):
        return stream.device
    return current_device() if device is None else find_device(device)
