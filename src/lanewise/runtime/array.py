"""Arrays in a device's memory."""

import functools
import math
import struct
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import ArrayLike, DTypeLike, NDArray

from lanewise.backends import watching
from lanewise.backends.interface import Buffer
from lanewise.errors import ArgumentError, DeviceError
from lanewise.runtime import arithmetic, dlpack, host, layout, transfers
from lanewise.runtime.device import Device, current_device
from lanewise.runtime.layout import Shape
from lanewise.runtime.memory import Memory
from lanewise.runtime.stream import Stream, refuse_while_recording

StreamLike = Stream | int | None


@dataclass(frozen=True, eq=False, slots=True)
class ArrayType:
    """All that a kernel may be specialized on. Equal types are one object."""

    device: Device
    dtype: np.dtype[Any]
    ndim: int
    layout: Literal["C", "rows", "F", "A"]  # "rows": only the last axis is dense; "A": any
    pitched: bool  # dense but for the padding of a pitched allocation's rows
    alignment: int  # a power of two, at most 16, that divides the address and outer strides
    start_alignment: int  # likewise, for the address alone
    small: bool  # no size, and no offset in its buffer, is over 2**30 elements
    width: int | None  # the last size, if it is at most 4 in a dense array of several axes
    writeable: bool
    foreign: bool


_array_type = functools.cache(ArrayType)


class _Dense:
    """What all new dense arrays of one shape and type have in common."""

    def __init__(self, device: Device, shape: Shape, dtype: np.dtype[Any]) -> None:
        if dtype.hasobject or dtype.kind in "SUT" or not dtype.itemsize:
            raise ArgumentError(f"a device array holds numbers or records, not {dtype}")
        self.nbytes = math.prod(shape) * dtype.itemsize
        self.strides = layout.dense_strides(shape, dtype.itemsize)
        self.type: ArrayType | None = None


_dense = functools.lru_cache(maxsize=1024)(_Dense)


class Array(NDArrayOperatorsMixin):
    """An N-dimensional array on a device. Slices and transposes share its memory."""

    # A launch reads `_type`, and then `_pointer` or `_layout`, which are set along with it.
    __slots__ = (
        *("__weakref__", "_layout", "_pointer", "_type"),
        *("device", "dtype", "memory", "offset", "shape", "strides"),
    )

    def __init__(
        self,
        device: Device,
        memory: Memory,
        shape: Shape,
        strides: Shape,
        dtype: np.dtype[Any],
        offset: int = 0,
    ) -> None:
        self.device = device
        self.memory = memory
        self.shape = shape
        self.strides = strides
        self.dtype = dtype
        self.offset = offset
        self._type: ArrayType | None = None
        self._layout: bytes | None = None
        if memory.views is not None:
            memory.views[id(self)] = self

    @classmethod
    def empty(
        cls, device: Device, shape: Shape, dtype: np.dtype[Any], row_axes: int = 0
    ) -> "Array":
        """A new array in C order. If `row_axes` is not 0, that many form a padded row."""
        dense = _dense(device, shape, dtype)
        if not row_axes or len(shape) <= row_axes:
            memory = device.allocate(dense.nbytes)
            array = cls(device, memory, shape, dense.strides, dtype)
            if dense.type is None:
                dense.type = array.type
            else:
                array._pointer, array._type = memory.buffer.pointer(0), dense.type
            return array
        outer, row = shape[:-row_axes], shape[-row_axes:]
        step = layout.PITCH_ALIGNMENT
        pitch = -(-math.prod(row) * dtype.itemsize // step) * step
        memory = device.allocate(math.prod(outer) * pitch)
        memory.pitch = pitch
        if device.backend.is_host:
            watching.rows[memory] = memory.buffer, math.prod(row) * dtype.itemsize, pitch
        strides = layout.dense_strides(outer, pitch) + layout.dense_strides(row, dtype.itemsize)
        return cls(device, memory, shape, strides, dtype)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        """The bytes in the elements, without any padding."""
        return math.prod(self.shape) * self.dtype.itemsize

    @property
    def pitch(self) -> int:
        """The bytes from one row to the next."""
        if self.row_axes:
            return self.memory.pitch
        return self.strides[-2] if self.ndim > 1 else self.nbytes

    @property
    def row_axes(self) -> int:
        """How many axes make up a padded row; 0 unless the array is pitched."""
        pitch = self.memory.pitch
        return self.strides[-2::-1].index(pitch) + 1 if pitch and pitch in self.strides[:-1] else 0

    @property
    def buffer(self) -> Buffer:
        return self.memory.buffer

    @property
    def address(self) -> int:
        """The first element's address on the device, as for a pointer inside a struct."""
        if self.buffer.address is None:
            raise DeviceError(f"memory on {self.device} has no addresses")
        return self.buffer.address + self.offset

    @property
    def flags(self) -> dict[str, bool]:
        return {"C_CONTIGUOUS": self.is_c_contiguous(), "F_CONTIGUOUS": self.is_f_contiguous()}

    def is_c_contiguous(self) -> bool:
        if self._type is not None:
            return self._type.layout == "C"
        return layout.is_dense(self.shape, self.strides, self.dtype.itemsize)

    def is_f_contiguous(self) -> bool:
        return layout.is_dense(self.shape[::-1], self.strides[::-1], self.dtype.itemsize)

    @property
    def type(self) -> ArrayType:
        if self._type is None:
            shape, strides, itemsize = self.shape, self.strides, self.dtype.itemsize
            buffer, pitch = self.buffer, self.memory.pitch
            if self.is_c_contiguous():
                order, outer = "C", strides[:-1]
            elif strides[-1] == itemsize:
                order, outer = "rows", strides[:-1]
            elif self.is_f_contiguous():
                order, outer = "F", strides[1:]
            else:
                order, outer = "A", strides
            start = (buffer.address or 0) + self.offset
            self._pointer = buffer.pointer(self.offset)
            self._type = _array_type(
                self.device,
                self.dtype,
                len(shape),
                order,
                bool(pitch) and layout.is_dense(shape, strides, itemsize, pitch),
                math.gcd(16, start, *outer),
                math.gcd(16, start),
                max(buffer.nbytes // itemsize, self.size, *shape) <= 2**30,
                shape[-1] if order == "C" and len(shape) > 1 and shape[-1] <= 4 else None,
                self.memory.writeable,
                self.memory.foreign,
            )
        return self._type

    def packed_layout(self) -> bytes:
        """The offset, the shape and the strides as 64-bit integers."""
        self._layout = struct.pack(f"{1 + 2 * self.ndim}q", self.offset, *self.shape, *self.strides)
        return self._layout

    def forget(self) -> None:
        """Make the next launch look at the memory again."""
        self._type = self._pointer = self._layout = None

    # Views

    def view_as(
        self, shape: Shape, strides: Shape, offset: int, dtype: np.dtype[Any] | None = None
    ) -> "Array":
        """Any view of the same memory, unchecked. `offset` counts from the buffer's start."""
        dtype = self.dtype if dtype is None else dtype
        return Array(self.device, self.memory, shape, strides, dtype, offset)

    def _view(self, key: Any) -> "Array":
        if isinstance(key, str) and self.dtype.fields and key in self.dtype.fields:
            field, start = self.dtype.fields[key][:2]
            strides = self.strides + layout.dense_strides(field.shape, field.base.itemsize)
            return self.view_as(self.shape + field.shape, strides, self.offset + start, field.base)
        shape, strides, offset = layout.index(self.shape, self.strides, key)
        return self.view_as(shape, strides, self.offset + offset)

    def __getitem__(self, key: Any) -> Any:
        """A view, or the value of a single element."""
        view = self._view(key)
        parts = key if isinstance(key, tuple) else (key,)
        return view if view.shape or Ellipsis in parts else view._read()[()]

    def __setitem__(self, key: Any, value: Any) -> None:
        self._view(key)._assign(value)

    def transpose(self, *axes: Any) -> "Array":
        if len(axes) == 1 and not isinstance(axes[0], int):
            axes = tuple(axes[0] or ())
        order = [axis + self.ndim * (axis < 0) for axis in axes] or [*range(self.ndim)][::-1]
        if sorted(order) != [*range(self.ndim)]:
            raise ArgumentError(f"{axes} is not an order of {self.ndim} axes")
        shape = tuple(self.shape[axis] for axis in order)
        return self.view_as(shape, tuple(self.strides[axis] for axis in order), self.offset)

    @property
    def T(self) -> "Array":
        return self.transpose()

    def reshape(self, *shape: Any) -> "Array":
        """A view with another shape. One size may be -1."""
        wanted = shape[0] if len(shape) == 1 else shape
        try:
            shape, strides = host.geometry(self, lambda a: np.reshape(a, wanted, copy=False))
        except ValueError as error:
            raise ArgumentError(f"cannot view {self!r} in the shape {wanted}: {error}") from None
        return self.view_as(shape, strides, self.offset)

    def ravel(self) -> "Array":
        """The elements in one axis: a view if they are dense, and otherwise a copy."""
        return (self if self.is_c_contiguous() else self.copy()).reshape(-1)

    def view(self, dtype: DTypeLike) -> "Array":
        """The same bytes as another type."""
        new = np.dtype(dtype)
        if not new.isnative:
            raise ArgumentError(f"a device array cannot have the byte order of {new}")
        shape, strides = host.geometry(self, lambda a: a.view(new))
        return self.view_as(shape, strides, self.offset, new.base)

    # Copies

    def copy_to_host(self, ary: NDArray[Any] | None = None, stream: StreamLike = None) -> Any:
        """Copy into `ary`, or into a new NumPy array, and return that.

        The copy has finished on return, unless `ary` is pinned and a stream is given.
        """
        if ary is None:
            ary = data = host.result_for(self)
            source, wait = self, True
        else:
            if not isinstance(ary, np.ndarray) or not ary.flags.writeable:
                raise ArgumentError("copy_to_host needs a NumPy array that can be written")
            data, source, wait = host.plain(ary), self._matched(ary), not stream
        transfers.download(data, source, self.device.resolve(stream), wait)
        return ary

    def copy_to_device(self, ary: "Array | ArrayLike", stream: StreamLike = None) -> None:
        """Copy from a host array, or a device array, of the same shape and type.

        A host array may be changed on return, unless it is pinned and a stream is given.
        """
        source = ary if isinstance(ary, Array) else host.plain(ary)
        self._matched(source)._assign(source, stream)

    def fill(self, value: Any, stream: StreamLike = None) -> None:
        """Set every element to one value."""
        if np.ndim(value) and not self.dtype.names:
            raise ArgumentError("fill takes one value; assign to array[...] to copy an array")
        self._assign(value, stream)

    def copy(self, stream: StreamLike = None) -> "Array":
        """A dense copy on the same device."""
        return self.astype(self.dtype, stream)

    def astype(self, dtype: DTypeLike, stream: StreamLike = None) -> "Array":
        """A dense copy with another element type."""
        result = Array.empty(self.device, self.shape, host.native(np.dtype(dtype)))
        result._assign(self, stream)
        return result

    def _assign(self, value: Any, stream: StreamLike = None) -> None:
        if not self.memory.writeable:
            raise ArgumentError("the array is read-only")
        on = self.device.resolve(stream)
        if isinstance(value, Array) and value.device is self.device:
            if (value.shape, value.dtype) == (self.shape, self.dtype):
                transfers.copy(self, value, on)
            else:
                arithmetic.operators().assign(self, value, on)
            return
        data = np.asarray(value, self.dtype)
        if data.ndim == 0:
            transfers.fill(self, data.copy(), on)
            return
        try:
            data = data if data.shape == self.shape else np.broadcast_to(data, self.shape)
        except ValueError:
            raise ArgumentError(f"cannot copy the shape {data.shape} into {self.shape}") from None
        transfers.upload(self, data, on, wait=not stream)

    def _matched(self, other: "Array | NDArray[Any]") -> "Array":
        """This array in the other's shape, which may differ only in axes of size 1."""
        if host.native(other.dtype) == self.dtype:
            if other.shape == self.shape:
                return self
            if [n for n in other.shape if n != 1] == [n for n in self.shape if n != 1]:
                return self.reshape(other.shape)
        raise ArgumentError(
            f"cannot copy between {self.dtype} of shape {self.shape} "
            f"and {other.dtype} of shape {other.shape}"
        )

    def _read(self) -> Any:
        refuse_while_recording("reading an array's values")
        return self.copy_to_host()

    # NumPy's and Python's protocols

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            if not self.device.backend.is_host or self.memory.views is not None:
                raise ValueError(f"an array on {self.device} cannot reach NumPy without a copy")
            return np.asarray(host.exported(self), dtype, copy=False)
        return np.asarray(self._read(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
        return arithmetic.operators().apply(ufunc, method, *inputs, **options)

    def __add__(self, other: Any) -> Any:
        return self._binary(np.add, other)

    def __sub__(self, other: Any) -> Any:
        return self._binary(np.subtract, other)

    def __mul__(self, other: Any) -> Any:
        return self._binary(np.multiply, other)

    def _binary(self, ufunc: np.ufunc, other: Any) -> Any:
        """Spares the commonest operators NumPy's dispatch, which is slower than a launch."""
        if type(other) in (Array, int, float):
            return arithmetic.operators().apply(ufunc, "__call__", self, other)
        return (
            NotImplemented if getattr(other, "__array_ufunc__", 1) is None else ufunc(self, other)
        )

    def sum(self, axis: Any = None, **options: Any) -> Any:
        return self._reduce(np.add, axis, options)

    def min(self, axis: Any = None, **options: Any) -> Any:
        return self._reduce(np.minimum, axis, options)

    def max(self, axis: Any = None, **options: Any) -> Any:
        return self._reduce(np.maximum, axis, options)

    def _reduce(self, ufunc: np.ufunc, axis: Any, options: dict[str, Any]) -> Any:
        given = {name: value for name, value in options.items() if value is not None}
        return self.__array_ufunc__(ufunc, "reduce", self, axis=axis, **given)

    def item(self) -> Any:
        """The only element, as a Python number."""
        if self.size != 1:
            raise ArgumentError(f"an array of shape {self.shape} is not a single value")
        return self._read().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("an array with no axes has no length")
        return self.shape[0]

    def __iter__(self) -> Any:
        return iter(self._read()) if self.ndim == 1 else (self[i] for i in range(len(self)))

    def __repr__(self) -> str:
        return f"<lanewise array of {self.dtype}, shape {self.shape}, on {self.device}>"

    def __copy__(self) -> "Array":
        return self.copy()

    def __deepcopy__(self, memo: Any) -> "Array":
        return self.copy()

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (self._read(), self.row_axes)

    def __dlpack_device__(self) -> tuple[int, int]:
        return dlpack.device_of(self)

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        return dlpack.export(self, stream, **options)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return dlpack.cuda_array_interface(self)

    if TYPE_CHECKING:
        _pointer: Any


def _unpickle(data: NDArray[Any], row_axes: int) -> Array:
    array = Array.empty(current_device(), data.shape, data.dtype, row_axes)
    array.copy_to_device(data)
    return array
