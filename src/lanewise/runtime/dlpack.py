"""DLPack and `__cuda_array_interface__`.

NumPy makes and reads the capsules, deleters included. It knows only host memory, so a GPU's
array passes through it with its device field swapped, in a NumPy array that nothing reads.
"""

import ctypes
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lanewise.runtime import host
from lanewise.runtime.layout import Shape

if TYPE_CHECKING:
    from lanewise.runtime.array import Array

CPU, CUDA, CUDA_HOST, CUDA_MANAGED = 1, 2, 3, 13
_HOST = (CPU, 0)

# Where DLTensor.device lies in DLManagedTensor and in DLManagedTensorVersioned.
_DEVICE_OFFSET = {b"dltensor": 8, b"dltensor_versioned": 40}
_capsule_name = ctypes.PYFUNCTYPE(ctypes.c_char_p, ctypes.py_object)(
    ("PyCapsule_GetName", ctypes.pythonapi)
)
_capsule_pointer = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Foreign(NamedTuple):
    """Another library's array."""

    address: int
    shape: Shape
    strides: Shape
    dtype: np.dtype[Any]
    writeable: bool
    owner: object


def device_of(array: "Array") -> tuple[int, int]:
    if array.device.backend.dlpack is None:
        raise BufferError(f"an array on {array.device} cannot be shared; use copy_to_host()")
    return array.device.backend.dlpack


def export(
    array: "Array",
    stream: int | None,
    max_version: tuple[int, int] | None = None,
    dl_device: tuple[int, int] | None = None,
    copy: bool | None = None,
) -> Any:
    if dl_device is not None and tuple(dl_device) != array.device.backend.dlpack:
        if tuple(dl_device) != _HOST or copy is False:
            raise BufferError(f"an array on {array.device} cannot be shared with {dl_device}")
        return array.copy_to_host().__dlpack__(max_version=max_version)
    where = device_of(array)
    if copy:
        array = array.copy()
    backend, ours = array.device.backend, array.device.default_stream
    if backend.is_host and array.memory.views is not None:
        raise BufferError("this array's memory is only mapped for a while, so share a copy")
    _lend(array)
    if not backend.is_host and stream not in (None, -1, 0, ours.handle):
        assert stream is not None
        backend.adopt_queue(stream).wait(ours.queue.mark())
    capsule = host.exported(array).__dlpack__(max_version=max_version)
    _device_field(capsule)[:] = where
    return capsule


def cuda_array_interface(array: "Array") -> dict[str, Any]:
    if (array.device.backend.dlpack or _HOST)[0] != CUDA:
        raise AttributeError(f"an array on {array.device} has no __cuda_array_interface__")
    _lend(array)
    return {
        "version": 3,
        "shape": array.shape,
        "strides": None if array.is_c_contiguous() else array.strides,
        "typestr": array.dtype.str,
        "descr": array.dtype.descr,
        "data": (array.address if array.size else 0, not array.memory.writeable),
        "stream": array.device.default_stream.handle,
    }


def consume(producer: Any, stream: int | None) -> Foreign:
    """Take an array from its producer, which orders its own work before `stream`."""
    try:
        capsule = producer.__dlpack__(stream=stream, max_version=(1, 0))
    except TypeError:  # the protocol's way to say that a producer is older than version 1
        capsule = producer.__dlpack__(stream=stream)
    versioned = _capsule_name(capsule) != b"dltensor"
    field = _device_field(capsule)
    where = field[:]
    field[:] = _HOST
    try:
        owner = _Imported(capsule)
    finally:
        field[:] = where
    return owner.describe(versioned)


class _Imported:
    """Hides the NumPy array, which would crash a debugger that printed it."""

    def __init__(self, capsule: Any) -> None:
        self._capsule = capsule
        self._array = np.from_dlpack(self)

    def __dlpack__(self, *arguments: Any, **options: Any) -> Any:
        return self._capsule

    def describe(self, versioned: bool) -> Foreign:
        data = self._array
        writeable = data.flags.writeable or not versioned  # an old capsule cannot say
        return Foreign(host.address_of(data), data.shape, data.strides, data.dtype, writeable, self)


def _device_field(capsule: Any) -> Any:
    name = _capsule_name(capsule)
    return (ctypes.c_int32 * 2).from_address(_capsule_pointer(capsule, name) + _DEVICE_OFFSET[name])


def _lend(array: "Array") -> None:
    """The borrower's streams are unknown, so this memory must not be reused without a wait."""
    pool = array.memory.pool
    if pool is not None and not array.device.backend.is_host:
        pool.disown(array.memory)
