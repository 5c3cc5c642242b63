"""Streams, events and graphs."""

import sys
from collections.abc import Callable
from typing import Any

import numpy as np
from cuda.bindings import driver as cu
from numpy.typing import NDArray

from lanewise.backends.cuda.context import Context, check, failure
from lanewise.backends.cuda.memory import allocate_pinned
from lanewise.backends.interface import Buffer, Extent, Marker, Place, Queue, address_of

LEGACY = 1  # CU_STREAM_LEGACY

_TINY = 64 << 10
_FILLS = {1: cu.cuMemsetD8Async, 2: cu.cuMemsetD16Async, 4: cu.cuMemsetD32Async}
_UNTIMED = int(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING)
_MEMORY_TYPE = cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_MEMORY_TYPE


class CudaEvent(Marker):
    def __init__(self, context: Context, timed: bool) -> None:
        self._context = context
        self._spares = context.spare_events[timed]
        try:
            self.event = self._spares.pop()
        except IndexError:
            self.event = context(cu.cuEventCreate, 0 if timed else _UNTIMED)

    def done(self) -> bool:
        result = self._context.unchecked(cu.cuEventQuery, self.event)
        if result[0] == cu.CUresult.CUDA_ERROR_NOT_READY:
            return False
        check(result)
        return True

    def synchronize(self) -> None:
        self._context(cu.cuEventSynchronize, self.event)

    def milliseconds_since(self, earlier: "CudaEvent") -> float:
        return float(self._context(cu.cuEventElapsedTime, earlier.event, self.event))

    def __del__(self) -> None:
        if hasattr(self, "event"):  # waits already queued keep the state that they saw
            self._spares.append(self.event)


class CudaStream(Queue):
    handle: int

    def __init__(self, context: Context, handle: int) -> None:
        self.context = context
        self.handle = handle
        self.stream = cu.CUstream(handle)
        self._landings: list[Buffer] = []

    def copy(self, target: Place, source: Place, extent: Extent) -> None:
        to, start = _address(target), _address(source)
        call, pageable_source = self.context, not isinstance(source.memory, Buffer)
        if extent.height == extent.depth == 1:
            call(cu.cuMemcpyAsync, to, start, extent.width, self.stream)
        else:
            call(cu.cuMemcpy3DAsync, _box(target, source, extent), self.stream)
        # The driver has read ordinary memory by now, but not what another library has pinned.
        if not isinstance(target.memory, Buffer) or (pageable_source and _is_pinned(start)):
            self.synchronize()

    def write(self, buffer: Any, offset: int, data: NDArray[Any]) -> None:
        call, to, nbytes = self.context, buffer.address + offset, data.nbytes
        if nbytes <= _TINY:  # a copy of it is surely not pinned, so the driver takes it at once
            status = call.unchecked(call.queue_write, to, data.tobytes(), nbytes, self.handle)
        elif self.handle == LEGACY:
            status = call.unchecked(call.write, to, address_of(data), nbytes)
        else:
            return super().write(buffer, offset, data)
        if status:
            raise failure(status)

    def read(self, data: NDArray[Any], buffer: Any, offset: int) -> None:
        call, start, nbytes = self.context, buffer.address + offset, data.nbytes
        if self.handle != LEGACY:
            return super().read(data, buffer, offset)
        if nbytes > _TINY:
            status = call.unchecked(call.read, address_of(data), start, nbytes)
        else:  # a pinned landing place is quicker than the driver's own
            landing = self._landings.pop() if self._landings else allocate_pinned(call, _TINY)
            status = call.unchecked(call.read, landing.address, start, nbytes)
            data[...] = np.ndarray(data.shape, data.dtype, landing.host)
            self._landings.append(landing)
        if status:
            raise failure(status)

    def fill(self, buffer: Buffer, offset: int, nbytes: int, pattern: bytes) -> None:
        word, count = int.from_bytes(pattern, sys.byteorder), nbytes // len(pattern)
        address = _address(Place(buffer, offset))
        self.context(_FILLS[len(pattern)], address, word, count, self.stream)

    def mark(self, timed: bool = False) -> Marker:
        marker = CudaEvent(self.context, timed)
        self.context(cu.cuEventRecord, marker.event, self.stream)
        return marker

    def wait(self, marker: CudaEvent) -> None:
        self.context(cu.cuStreamWaitEvent, self.stream, marker.event, 0)

    def synchronize(self) -> None:
        self.context(cu.cuStreamSynchronize, self.stream)


class OwnStream(CudaStream):
    def __init__(self, context: Context, *, for_capture: bool = False) -> None:
        # Flag 1 frees a stream from the default one, whose use would spoil a capture.
        super().__init__(context, int(context(cu.cuStreamCreate, int(for_capture))))
        self.for_capture = for_capture

    def __del__(self) -> None:
        if hasattr(self, "stream"):
            self.context.release("cuStreamDestroy", self.stream)


class CudaGraph:
    """What `work` queues, as one launch."""

    def __init__(self, context: Context, work: Callable[[Queue], None]) -> None:
        self._context = context
        queue = OwnStream(context, for_capture=True)
        relaxed = cu.CUstreamCaptureMode.CU_STREAM_CAPTURE_MODE_RELAXED
        with context.capturing():
            context(cu.cuStreamBeginCapture, queue.stream, relaxed)
            try:
                work(queue)
            finally:
                ended = context.unchecked(cu.cuStreamEndCapture, queue.stream)
        graph = check(ended)
        try:
            self._ready = context(cu.cuGraphInstantiate, graph, 0)
        finally:
            context(cu.cuGraphDestroy, graph)

    def __call__(self, queue: CudaStream) -> None:
        self._context(cu.cuGraphLaunch, self._ready, queue.stream)

    def __del__(self) -> None:
        if hasattr(self, "_ready"):
            self._context.release("cuGraphExecDestroy", self._ready)


def _address(place: Place) -> int:
    memory = place.memory
    start = memory.address if isinstance(memory, Buffer) else address_of(memory)
    return (start or 0) + place.offset


def _is_pinned(address: int) -> bool:
    return bool(int(check(cu.cuPointerGetAttributes(1, [_MEMORY_TYPE], address))[0]))


def _box(target: Place, source: Place, extent: Extent) -> Any:
    box = cu.CUDA_MEMCPY3D()
    box.WidthInBytes, box.Height, box.Depth = extent
    for side, place in (("dst", target), ("src", source)):
        on_device = isinstance(place.memory, Buffer) and place.memory.host is None
        kind = "Device" if on_device else "Host"
        pitch = max(place.row_pitch, extent.width)
        setattr(box, side + "MemoryType", getattr(cu.CUmemorytype, f"CU_MEMORYTYPE_{kind.upper()}"))
        setattr(box, side + kind, _address(place))
        setattr(box, side + "Pitch", pitch)
        setattr(box, side + "Height", max(place.slice_pitch // pitch, extent.height))
    return box
