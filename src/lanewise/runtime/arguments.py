"""Gets a launch's arrays onto one device, and host arrays back from it."""

import functools
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.errors import ArgumentError
from lanewise.runtime import host, interop, layout, transfers
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.device import Device, current_device
from lanewise.runtime.launcher import describe_argument
from lanewise.runtime.layout import Shape
from lanewise.runtime.stream import Stream

_HOLDERS = (np.ndarray, tuple)
_PLAIN = (Array, np.ndarray, int, float, np.generic)


def import_foreign(given: Sequence[Any]) -> tuple[list[Any], list[Any]]:
    """The arguments with other libraries' arrays viewed as ours; and those that were on a GPU."""
    arguments, foreign = list(given), []
    for i, argument in enumerate(given):
        if not isinstance(argument, _PLAIN) and interop.is_foreign(argument):
            arguments[i] = interop.as_array_or_host(argument)
            if isinstance(arguments[i], Array):
                foreign.append(argument)
    return arguments, foreign


def choose_device(kernel: str, arguments: Sequence[Any], stream: StreamLike) -> Device:
    """Where the device arrays live; failing that the stream's device, or the current one."""
    found = None
    for array in _device_arrays(arguments):
        if found is not None and array.device is not found:
            raise ArgumentError(
                f"{kernel} was given arrays on two devices, {found} and {array.device}; "
                "move one with to_device(array, device=...)"
            )
        found = array.device
    return found or (stream.device if isinstance(stream, Stream) else current_device())


def _device_arrays(arguments: Sequence[Any]) -> Iterator[Array]:
    for argument in arguments:
        if isinstance(argument, Array):
            yield argument
        elif isinstance(argument, tuple):
            yield from _device_arrays(argument)


@functools.lru_cache(maxsize=256)
def _in_place(
    device: Device, address: int, shape: Shape, strides: Shape, dtype: Any, writeable: bool
) -> Array:
    """Host memory as an array that does not own it, since the launch ends before the call does."""
    return interop.from_address(device, address, shape, dtype, None, strides, writeable=writeable)


@functools.lru_cache(maxsize=256)
def _is_plain(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biufcmMV" and not dtype.hasobject and dtype == host.native(dtype)


class _Copied(NamedTuple):
    position: int
    data: NDArray[Any]
    array: Array


class HostArrays:
    """Puts a device array in the place of each NumPy array among the arguments."""

    def __init__(
        self,
        arguments: list[Any],
        stream: Stream,
        takes_strides: bool,
        alignments: Sequence[int] = (),
    ) -> None:
        self._alignments = alignments
        self._stream = stream
        self._takes_strides = takes_strides
        self._copied: list[_Copied] = []
        self._read_only: dict[int, NDArray[Any]] = {}
        self._any = False
        for position, argument in enumerate(arguments):
            if isinstance(argument, _HOLDERS):
                arguments[position] = self._replace(position, argument)
        if len(self._copied) > 1:
            self._keep_aliases()

    def __bool__(self) -> bool:
        return self._any

    def protect(self, arguments: list[Any], written: frozenset[int]) -> None:
        """Whether a raw pointer is really written shows only afterwards, so use copies for that."""
        for position, data in self._read_only.items():
            if position in written:
                arguments[position] = self._copy(position, data)

    def upload(self) -> None:
        for _, data, array in self._copied:
            transfers.upload(array, data, self._stream)

    def download(self, written: frozenset[int], kernel: str, names: Sequence[str]) -> None:
        """Copy back what the kernel may have written, unless it wrote a read-only array."""
        if not self._copied:
            return
        changed = [copied for copied in self._copied if copied.position in written]
        for position, data, array in changed:
            if data.flags.writeable:
                continue
            before = np.ascontiguousarray(data, array.dtype).tobytes()
            if array.copy_to_host(stream=self._stream).tobytes() != before:
                which = describe_argument(kernel, position, names)
                raise ArgumentError(f"{which} is read-only, but the kernel writes to it")
        for _, data, array in changed:
            if data.flags.writeable:
                transfers.download(data, array, self._stream)

    def _replace(self, position: int, argument: Any) -> Any:
        if isinstance(argument, tuple):
            make = getattr(argument, "_make", tuple)  # a named tuple keeps its class
            return make(self._replace(position, part) for part in argument)
        if not isinstance(argument, np.ndarray):
            return argument
        argument = host.plain(argument)
        self._any = True
        device, flags, dtype = self._stream.device, argument.flags, argument.dtype
        usable = (self._takes_strides or flags.c_contiguous) and flags.aligned and _is_plain(dtype)
        if not (device.backend.is_host and usable):
            return self._copy(position, argument)
        address, needs = host.address_of(argument), self._alignments[position : position + 1]
        if needs and address % needs[0]:
            return self._copy(position, argument)
        writeable = flags.writeable
        if not (writeable or self._takes_strides):
            self._read_only[position], writeable = argument, True  # until `protect` knows more
        return _in_place(device, address, argument.shape, argument.strides, dtype, writeable)

    def _copy(self, position: int, data: NDArray[Any]) -> Array:
        array = Array.empty(self._stream.device, data.shape, host.native(data.dtype))
        self._copied.append(_Copied(position, data, array))
        return array

    def _keep_aliases(self) -> None:
        """Make arrays that overlap on the host overlap in the same way on the device."""
        spans = []
        for _, data, array in self._copied:
            low, high = layout.span(data.shape, data.strides, data.itemsize)
            address = host.address_of(data)
            spans.append((address + low, address + high, address, data, array))
        groups: list[list[Any]] = []
        end = 0
        for span in sorted(spans, key=lambda span: span[0]):
            if span[0] >= end:
                groups.append([])
            groups[-1].append(span)
            end = max(end, span[1])
        for group in groups:
            if len(group) > 1:
                self._share_memory(group)

    def _share_memory(self, group: list[Any]) -> None:
        flags = [data.flags for *_, data, _ in group]
        if all(each.aligned and (self._takes_strides or each.c_contiguous) for each in flags):
            start = group[0][0] // 16 * 16
            memory = self._stream.device.allocate(max(span[1] for span in group) - start)
            for _, _, address, data, array in group:
                array.memory, array.strides, array.offset = memory, data.strides, address - start
                array.forget()
            return
        first: dict[Any, Array] = {}
        for _, _, address, data, array in group:
            same = first.setdefault((address, data.shape, data.strides, data.dtype), array)
            array.memory = same.memory
            array.forget()
