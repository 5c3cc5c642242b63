"""Other libraries' arrays as ours, without a copy."""

import sys
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from lanewise.backends.interface import Window
from lanewise.errors import ArgumentError
from lanewise.runtime import dlpack, host, layout
from lanewise.runtime.array import Array
from lanewise.runtime.device import Device, current_device, device
from lanewise.runtime.layout import Shape
from lanewise.runtime.memory import Memory
from lanewise.runtime.stream import Stream


def from_address(
    where: Device,
    address: int,
    shape: Shape,
    dtype: DTypeLike,
    owner: object,
    strides: Shape | None = None,
    *,
    writeable: bool = True,
    revocable: bool = False,
) -> Array:
    """An array over device memory that `owner` keeps alive."""
    element = np.dtype(dtype)
    strides = strides or layout.dense_strides(shape, element.itemsize)
    low, high = layout.span(shape, strides, element.itemsize)
    buffer = where.backend.adopt(address + low, high - low, owner)
    memory = Memory(buffer, writeable=writeable, revocable=revocable, foreign=True)
    return Array(where, memory, shape, strides, element, -low)


def from_host(where: Device, data: NDArray[Any]) -> Array:
    """A NumPy array as an array on a device whose memory is the host's."""
    geometry = host.address_of(data), data.shape, data.strides
    return _from_foreign(where, dlpack.Foreign(*geometry, data.dtype, data.flags.writeable, data))


def is_foreign(obj: Any) -> bool:
    if isinstance(obj, type | np.generic):  # NumPy's scalars, and so their classes, speak DLPack
        return False
    return hasattr(obj, "__dlpack_device__") or hasattr(obj, "__cuda_array_interface__")


def as_array_or_host(obj: Any) -> Array | NDArray[Any]:
    """A view of a GPU's array as an `Array`, and of anything else as a NumPy array."""
    if isinstance(obj, Array):
        return obj
    if isinstance(obj, np.ndarray):
        return host.plain(obj)
    if not is_foreign(obj):
        return np.asarray(obj)
    try:
        if hasattr(obj, "__dlpack_device__"):
            return _from_dlpack(obj)
        return _from_cuda_array_interface(obj)
    except (BufferError, RuntimeError) as error:
        raise ArgumentError(f"cannot use this {type(obj).__name__}: {error}") from error


def from_dlpack(obj: Any) -> Array:
    """A PyTorch, CuPy, JAX or NumPy array as a device array that shares its memory.

    Our later work follows what its library has queued so far.
    """
    if not is_foreign(obj):
        raise ArgumentError(f"a {type(obj).__name__} has no __dlpack__ or __cuda_array_interface__")
    found = as_array_or_host(obj)
    if isinstance(found, Array):
        return found
    if not (found.dtype.isnative and found.flags.aligned) or found.dtype.hasobject:
        raise ArgumentError("this array cannot be shared as it is; to_device() makes a copy")
    return from_host(device("cpu"), found)


def hand_back(obj: Any, stream: Stream) -> None:
    """Make the work that a GPU array's library queues from now on follow ours."""
    theirs = _producer_stream(obj)
    if theirs is None:
        stream.queue.synchronize()
    elif theirs not in (0, 1, stream.handle):  # the default stream follows all of ours
        stream.device.backend.adopt_queue(theirs).wait(stream.queue.mark())


def _producer_stream(obj: Any) -> int | None:
    torch = sys.modules.get("torch")
    if torch and isinstance(obj, torch.Tensor):  # its array interface names no stream
        return int(torch.cuda.current_stream(obj.device).cuda_stream)
    stream: int | None = getattr(obj, "__cuda_array_interface__", {}).get("stream")
    return stream


def _from_dlpack(obj: Any) -> Array | NDArray[Any]:
    kind, index = obj.__dlpack_device__()
    if getattr(obj, "requires_grad", False):  # PyTorch will not export these
        obj = obj.detach()
    if hasattr(obj, "is_neg") and obj.is_neg():  # it would export these, and forget the sign
        raise BufferError("it is a lazily negated view; call resolve_neg() first")
    if kind in (dlpack.CPU, dlpack.CUDA_HOST):
        # np.from_dlpack would make read-only all that comes in an old capsule.
        address, shape, strides, dtype, writeable, owner = dlpack.consume(obj, None)
        low, high = layout.span(shape, strides, dtype.itemsize)
        if low == high:
            return np.empty(shape, dtype)
        window = Window(owner, address + low, high - low, writeable)
        return np.ndarray(shape, dtype, np.asarray(window), -low, strides)
    if kind not in (dlpack.CUDA, dlpack.CUDA_MANAGED):
        raise BufferError(f"it is on a device of DLPack type {int(kind)}, which we cannot reach")
    where = device(f"cuda:{index}")
    return _from_foreign(where, dlpack.consume(obj, where.default_stream.handle))


def _from_cuda_array_interface(obj: Any) -> Array:
    facts = obj.__cuda_array_interface__
    if facts.get("mask") is not None:
        raise BufferError("it has a mask")
    address, read_only = facts["data"]
    where = current_device() if current_device().kind == "cuda" else device("cuda")
    where = device(f"cuda:{where.backend.locate(address)}") if address else where
    ours = where.default_stream
    if facts.get("stream") not in (None, ours.handle):
        ours.queue.wait(where.backend.adopt_queue(facts["stream"]).mark())
    dtype = np.dtype(facts["typestr"])
    if dtype.kind == "V" and "descr" in facts:
        dtype = np.lib.format.descr_to_dtype(facts["descr"])
    shape, strides = tuple(facts["shape"]), tuple(facts.get("strides") or ())
    return _from_foreign(where, dlpack.Foreign(address, shape, strides, dtype, not read_only, obj))


def _from_foreign(where: Device, foreign: dlpack.Foreign) -> Array:
    address, shape, strides, dtype, writeable, owner = foreign
    return from_address(where, address, shape, dtype, owner, strides, writeable=writeable)
