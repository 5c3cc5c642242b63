"""Streams order a device's work, and events mark and time it."""

from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Self

from lanewise.backends.interface import Marker, Queue
from lanewise.errors import ArgumentError, Error
from lanewise.runtime import recording

if TYPE_CHECKING:
    from lanewise.runtime.device import Device

_BATCH = 32  # how many held objects share one marker


class Stream:
    """Work that runs in order, and may overlap with work on other streams.

    The default stream waits for the device's other streams, and they wait for it.
    """

    def __init__(self, device: "Device", queue: Queue, *, external: bool = False) -> None:
        self.device = device
        self.external = external  # another library's, which may not wait for the default stream
        self.queue = queue
        self._held: list[object] = []
        self._batches: deque[tuple[Marker, list[object]]] = deque()

    @property
    def handle(self) -> int | None:
        """The driver's name for this stream, for other libraries."""
        return self.queue.handle

    def __cuda_stream__(self) -> tuple[int, int]:
        if self.handle is None:
            raise ArgumentError(f"a stream on {self.device} is not a CUDA stream")
        return 0, self.handle

    def synchronize(self) -> None:
        """Wait for the work queued so far, and raise any fault that it reported."""
        refuse_while_recording("waiting for a stream")
        held = self.take_held()
        self.queue.synchronize()
        del held
        self.device.raise_faults()

    def query(self) -> bool:
        """Whether the work queued so far has finished."""
        return self.queue.mark().done()

    @contextmanager
    def auto_synchronize(self) -> Iterator[Self]:
        """Wait for the stream at the end of a `with` block."""
        yield self
        self.synchronize()

    def follow_default(self) -> None:
        """The pool relies on this order, so an external stream is given it before each use."""
        self.queue.wait(self.device.default_stream.queue.mark())

    def hold(self, thing: object) -> None:
        """Keep `thing` alive until the work queued so far has finished."""
        if self.device.backend.is_host:
            return
        with self.device.lock:
            self._held.append(thing)
            self.device.holding.add(self)
            if len(self._held) >= _BATCH:
                self.retire()

    def retire(self) -> None:
        """Let go of what finished work was holding, without waiting."""
        with self.device.lock:
            if self._held:
                self._batches.append((self.queue.mark(), self._held))
                self._held = []
            while self._batches and self._batches[0][0].done():
                self._batches.popleft()
            if not self._batches:
                self.device.holding.discard(self)

    def take_held(self) -> object:
        """Hand all that is held to a caller that is about to wait for the stream."""
        if self not in self.device.holding:
            return None
        with self.device.lock:
            taken = self._held, self._batches
            self._held, self._batches = [], deque()
            self.device.holding.discard(self)
        return taken

    def __repr__(self) -> str:
        default = "default " if self is self.device.default_stream else ""
        return f"<lanewise {default}stream on {self.device}>"


class Event:
    """A point in a stream, to wait for or to time."""

    def __init__(self, device: "Device", timing: bool = True) -> None:
        self.device = device
        self._timing = timing
        self._marker: Marker | None = None

    def record(self, stream: Stream | int | None = None) -> None:
        """Move the event to the end of the work queued so far."""
        refuse_while_recording("recording an event")
        if isinstance(stream, Stream):
            self.device = stream.device
        self._marker = self.device.resolve(stream).queue.mark(self._timing)

    def query(self) -> bool:
        """Whether the work before the event has finished."""
        return self._marker is None or self._marker.done()

    def synchronize(self) -> None:
        """Wait for the work before the event, and raise any fault that it reported."""
        if self._marker is not None:
            self._marker.synchronize()
        self.device.raise_faults()

    def wait(self, stream: Stream | int | None = None) -> None:
        """Make later work on `stream` wait for the event."""
        if isinstance(stream, Stream) and stream.device is not self.device:
            self.synchronize()
        elif self._marker is not None:
            self.device.resolve(stream).queue.wait(self._marker)

    def elapsed_time(self, end: "Event") -> float:
        """Milliseconds from this event to `end`. Waits for both."""
        if self._marker is None or end._marker is None:
            raise ArgumentError("both events must be recorded before they can be timed")
        if not (self._timing and end._timing):
            raise ArgumentError("an event made with timing=False cannot be timed")
        if self.device is not end.device:
            raise ArgumentError(f"the events are on two devices, {self.device} and {end.device}")
        self.synchronize()
        end.synchronize()
        return end._marker.milliseconds_since(self._marker)


def refuse_while_recording(action: str) -> None:
    if recording.active and recording.current.get():
        raise Error(f"{action} cannot be part of a graph; do it after the `with` block")
