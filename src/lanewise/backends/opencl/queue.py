"""Command queues, the order between them, and the copies and fills that run on them."""

import weakref
from collections import deque
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import pyopencl as cl
from pyopencl import _cl

from lanewise.backends.interface import Buffer, Extent, Marker, Place, Queue
from lanewise.backends.opencl.driver import Driver, translating
from lanewise.backends.opencl.memory import DeviceBuffer

_COMPLETE = cl.command_execution_status.COMPLETE
_STATUS = cl.event_info.COMMAND_EXECUTION_STATUS
# Further into a buffer, NVIDIA's fills stop short or crash, so copies of a filled sample stand in.
_FILL_REACH = 1 << 31
_SAMPLE_BYTES = 32 << 20


def _done(event: Any) -> bool:
    """A status below COMPLETE is a failure, which waiting reports."""
    return bool(event.get_info(_STATUS) <= _COMPLETE)


class Queues:
    """All of a device's queues. OpenCL's are independent, so this orders them round the default.

    Nothing is spent on that while work keeps going to one queue. Hold the driver's lock.
    """

    def __init__(self, driver: Driver) -> None:
        self.default = CommandQueue(driver, self)
        self.current = self.default  # where the latest work went
        self._others: set[CommandQueue] = set()  # those with work that the default must follow
        self._following: weakref.WeakSet[CommandQueue] = weakref.WeakSet()  # the default's work

    def turn_to(self, queue: "CommandQueue") -> None:
        """Call before queueing work on any queue but `current`."""
        if queue is self.default:
            for other in self._others:
                queue.follow(other)
            self._others.clear()
            self._following.clear()
        else:
            if queue not in self._following:
                queue.follow(self.default)
                self._following.add(queue)
                self._others = {other for other in self._others if not other.idle()}
            self._others.add(queue)
        self.current = queue

    def idle(self) -> bool:
        return self.default.idle() and all(other.idle() for other in self._others)

    def finish(self) -> None:
        for queue in (self.default, *self._others):
            queue.commands.finish()


class CommandQueue(Queue):
    def __init__(self, driver: Driver, queues: Queues) -> None:
        self.driver = driver
        self.queues = queues
        self.commands: Any = cl.CommandQueue(driver.context)
        self._untimed: Any = None  # what `commands` was before the first timed marker
        self.last: Any = None  # the event of the latest command
        # Dropping the event of a copy from or to the host waits for it, so these are kept.
        self._transfers: deque[Any] = deque()

    def idle(self) -> bool:
        return self.last is None or _done(self.last)

    def follow(self, other: "CommandQueue") -> None:
        if not other.idle():
            other.commands.flush()
            self.last = _cl._enqueue_barrier_with_wait_list(self.commands, [other.last])

    def _enqueue(self, command: Any, *arguments: Any) -> Any:
        with self.driver.lock:
            if self.queues.current is not self:
                self.queues.turn_to(self)
            self.last = command(self.commands, *arguments)
            return self.last

    @translating
    def copy(self, target: Place, source: Place, extent: Extent) -> None:
        try:
            self._copy(target, source, extent)
        except cl.Error as error:
            # Some drivers refuse a box if the padding after its last row would leave the buffer.
            if error.code != cl.status_code.INVALID_VALUE or extent[1:] == (1, 1):
                raise
            for half in _halves(target, source, extent):
                self.copy(*half)

    def _copy(self, target: Place, source: Place, extent: Extent) -> None:
        to, of = _device_memory(target), _device_memory(source)
        if to is None and of is None:
            self.synchronize()
            _box(target, extent)[...] = _box(source, extent)
        elif to is None:
            self._transfer(of, source, target, extent, upload=False)
        elif of is None:
            self._transfer(to, target, source, extent, upload=True)
        elif extent[1:] == (1, 1):
            self._enqueue(_cl._enqueue_copy_buffer, of, to, extent[0], source.offset, target.offset)
        elif to is of:
            # Within one buffer, OpenCL refuses boxes whose pitches differ.
            width, height, depth = extent
            spare = DeviceBuffer(self.driver, width * height * depth)
            between = Place(spare, 0, width, width * height)
            self.copy(between, source, extent)
            self.copy(target, between, extent)
        else:
            self._enqueue(_cl._enqueue_copy_buffer_rect, of, to, *_rect(source, target, extent))

    def _transfer(self, memory: Any, place: Place, host: Place, box: Extent, upload: bool) -> None:
        data = _host_bytes(host)
        if box[1:] == (1, 1):
            linear = _cl._enqueue_write_buffer if upload else _cl._enqueue_read_buffer
            event = self._enqueue(linear, memory, data[: box.width], place.offset, None, False)
        else:
            rect = _cl._enqueue_write_buffer_rect if upload else _cl._enqueue_read_buffer_rect
            geometry = _rect(place, host._replace(offset=0), box)
            event = self._enqueue(rect, memory, data, *geometry, None, False)
        if not isinstance(host.memory, Buffer):
            event.wait()
            return
        self.commands.flush()
        with self.driver.lock:
            self._transfers.append(event)
            while self._transfers and _done(self._transfers[0]):
                self._transfers.popleft()

    @translating
    def fill(self, buffer: Buffer, offset: int, nbytes: int, pattern: bytes) -> None:
        assert isinstance(buffer, DeviceBuffer)
        end = offset + nbytes
        if end < _FILL_REACH:
            self._enqueue(_cl._enqueue_fill_buffer, buffer.memory, pattern, offset, nbytes)
            return
        sample = DeviceBuffer(self.driver, min(nbytes, _SAMPLE_BYTES))
        self._enqueue(_cl._enqueue_fill_buffer, sample.memory, pattern, 0, sample.nbytes)
        for start in range(offset, end, sample.nbytes):
            self.copy(Place(buffer, start), Place(sample), Extent(min(end - start, sample.nbytes)))

    @translating
    def mark(self, timed: bool = False) -> Marker:
        if timed and self._untimed is None:
            self._start_timing()
        event = self._enqueue(_cl._enqueue_marker_with_wait_list)
        self.commands.flush()
        return EventMarker(self.driver, event)

    def _start_timing(self) -> None:
        """A queue that can time its commands takes longer over each: 5 µs on NVIDIA's driver."""
        profiling = cl.command_queue_properties.PROFILING_ENABLE
        timed = cl.CommandQueue(self.driver.context, properties=profiling)
        with self.driver.lock:
            self.commands.flush()
            if self.last is not None:
                self.last = _cl._enqueue_barrier_with_wait_list(timed, [self.last])
            self._untimed, self.commands = self.commands, timed  # releasing a queue may wait for it

    @translating
    def wait(self, marker: Any) -> None:
        self._enqueue(_cl._enqueue_barrier_with_wait_list, [marker.event])

    @translating
    def synchronize(self) -> None:
        if self is self.queues.default and self.queues.current is not self:
            with self.driver.lock:
                self.queues.turn_to(self)
        last = self.last
        self.commands.finish()
        # clFinish says nothing of a command that failed.
        if last is not None and (status := last.get_info(_STATUS)) < _COMPLETE:
            self.last = None
            raise self.driver.crash(f"a command ended with status {status}")


class EventMarker(Marker):
    def __init__(self, driver: Driver, event: Any) -> None:
        self.driver = driver
        self.event = event

    @translating
    def done(self) -> bool:
        return _done(self.event)

    @translating
    def synchronize(self) -> None:
        self.event.wait()

    @translating
    def milliseconds_since(self, earlier: Any) -> float:
        return float(self.event.profile.end - earlier.event.profile.end) / 1e6


def _device_memory(place: Place) -> Any:
    return place.memory.memory if isinstance(place.memory, DeviceBuffer) else None


def _host_bytes(place: Place) -> Any:
    memory: Any = place.memory
    data: Any = memory.host if isinstance(memory, Buffer) else memory
    return data[place.offset :]


def _box(place: Place, extent: Extent) -> Any:
    strides = (place.slice_pitch, place.row_pitch, 1)
    return np.ndarray(extent[::-1], np.uint8, _host_bytes(place), 0, strides)


def _halves(target: Place, source: Place, extent: Extent) -> Iterator[tuple[Place, Place, Extent]]:
    axis, pitch = ("depth", "slice_pitch") if extent.depth > 1 else ("height", "row_pitch")
    count = getattr(extent, axis)
    for start, end in pairwise((0, count // 2, count)):
        to, of = (p._replace(offset=p.offset + start * getattr(p, pitch)) for p in (target, source))
        yield to, of, extent._replace(**{axis: end - start})


def _rect(first: Place, second: Place, extent: Extent) -> tuple[Any, ...]:
    """The origins, region and pitches of a rectangular copy, in OpenCL's order."""
    width, height, depth = extent
    if height == 1:  # then the row pitch means nothing, but drivers check it all the same
        first, second = (place._replace(row_pitch=place.slice_pitch) for place in (first, second))
        height, depth = depth, 1
    origins, pitches = [], []
    for place in (first, second):
        origins.append(divmod(place.offset, place.row_pitch)[::-1])
        pitches.append((place.row_pitch, place.slice_pitch if depth > 1 else 0))
    return (*origins, (width, height, depth), *pitches)
