"""Large copies of ordinary host memory.

A GPU copies at the bus's speed only from pinned memory, and one core cannot fill that as fast.
So several threads each move a piece through a slot of a bounded pinned ring, while the GPU
copies the others. The threads also share the page faults of a new array.
"""

import functools
import itertools
import math
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lanewise import settings
from lanewise.backends.interface import Buffer, Marker, Queue
from lanewise.runtime.device import Device
from lanewise.runtime.layout import Shape
from lanewise.runtime.stream import Stream
from lanewise.runtime.workers import spread

if TYPE_CHECKING:
    from lanewise.runtime.array import Array

Key = tuple[int | slice, ...]
Move = Callable[["Array", Buffer, Queue], None]  # between a piece and the slot that holds it

_WORTHWHILE = 1 << 20  # below this the driver's own staging is as quick
_SMALLEST_PIECE = 1 << 20
_SLOT_BYTES = 4 << 20
_MOST_THREADS = 12


def pays(stream: Stream, data: NDArray[Any]) -> bool:
    return data.nbytes >= _WORTHWHILE > data.itemsize and stream.device.backend.pins_memory


def upload(target: "Array", data: NDArray[Any], stream: Stream, move: Move) -> None:
    """Returns when `data` has been read. The last pieces may still be on their way."""
    ring, queue = _ring(stream.device), stream.queue
    target, data = _flattened(target, data)

    def send(key: Key) -> None:
        piece, slot, done = target[key], ring.take(), None
        try:
            np.copyto(np.ndarray(piece.shape, piece.dtype, slot.host), data[key])
            move(piece, slot, queue)
            done = queue.mark()
        finally:
            ring.put(slot, done)

    spread(send, _pieces(data.shape, data.itemsize), _threads())


def download(data: NDArray[Any], source: "Array", stream: Stream, move: Move) -> None:
    ring, queue = _ring(stream.device), stream.queue
    source, data = _flattened(source, data)

    def fetch(key: Key) -> None:
        piece, slot, done = source[key], ring.take(), None
        try:
            move(piece, slot, queue)
            done = queue.mark()
            done.synchronize()
            np.copyto(data[key], np.ndarray(piece.shape, piece.dtype, slot.host))
        finally:
            ring.put(slot, done)

    spread(fetch, _pieces(data.shape, data.itemsize), _threads())


def copy_on_host(target: NDArray[Any], source: NDArray[Any]) -> None:
    if target.nbytes < _SLOT_BYTES or not target.ndim or np.may_share_memory(target, source):
        np.copyto(target, source)
    else:
        pieces = _pieces(target.shape, target.itemsize)
        spread(lambda key: np.copyto(target[key], source[key]), pieces, _threads())


class _Ring:
    """Slots, each with the marker after which it is free, oldest first."""

    def __init__(self, device: Device) -> None:
        self._allocate = device.backend.allocate_pinned
        self._slots: deque[tuple[Buffer, Marker | None]] = deque()
        self._unmade = max(1, min(2 * _threads(), settings.pinned_bytes() // 4 // _SLOT_BYTES))
        self._changed = threading.Condition(threading.Lock())

    def take(self) -> Buffer:
        with self._changed:
            while not self._slots and not self._unmade:
                self._changed.wait()
            slot, free = self._slots[0] if self._slots else (None, None)
            if slot is None or (self._unmade and free and not free.done()):
                slot = self._allocate(_SLOT_BYTES)
                self._unmade -= 1
                return slot
            self._slots.popleft()
        try:
            if free:
                free.synchronize()
        except BaseException:
            self.put(slot, free)
            raise
        return slot

    def put(self, slot: Buffer, free: Marker | None) -> None:
        with self._changed:
            self._slots.append((slot, free))
            self._changed.notify()


_ring = functools.cache(_Ring)


@functools.cache
def _threads() -> int:
    return min(settings.cpu_threads(), _MOST_THREADS)


def _flattened(array: "Array", data: NDArray[Any]) -> tuple["Array", NDArray[Any]]:
    if data.flags.c_contiguous and array.is_c_contiguous():
        return array.view_as((data.size,), (data.itemsize,), array.offset), data.reshape(-1)
    return array, data


def _pieces(shape: Shape, itemsize: int) -> Iterator[Key]:
    """Cuts an array into even pieces: one for each thread, within the limits on their size."""
    share = math.prod(shape) * itemsize // _threads()
    limit = max(1, min(max(share, _SMALLEST_PIECE), _SLOT_BYTES) // itemsize)
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= limit)
    count = -(-shape[axis] // (limit // math.prod(shape[axis + 1 :])))
    step = -(-shape[axis] // count)
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], step):
            yield (*outer, slice(start, start + step))
