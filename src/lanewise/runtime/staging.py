"""Large copies between a GPU and ordinary host memory.

A GPU copies at the bus's speed only from pinned memory. So an array goes in pieces through a
small ring of pinned slots: several cores fill or empty one slot while the GPU copies another.
"""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lanewise import settings
from lanewise.backends.interface import Buffer, Marker, Queue
from lanewise.runtime import host_copy, pinning
from lanewise.runtime.device import Device
from lanewise.runtime.stream import Stream

if TYPE_CHECKING:
    from lanewise.runtime.array import Array

Move = Callable[["Array", Buffer, Queue], None]  # between a piece and the slot that holds it

_WORTHWHILE = 1 << 20  # below this the driver's own staging is as quick
_SMALLEST_PIECE = 4 << 20
_LARGEST_PIECE = 16 << 20
_SLOTS = 3  # in each direction


def pays(stream: Stream, data: NDArray[Any]) -> bool:
    large = data.nbytes >= _WORTHWHILE and data.itemsize <= _slot_bytes()
    return large and data.ndim > 0 and stream.device.backend.pins_memory


def upload(target: "Array", data: NDArray[Any], stream: Stream, move: Move) -> None:
    """Returns when `data` has been read. The last pieces may still be on their way."""
    ring = _ring(stream.device, "up")
    with ring.lock:
        for piece, part in _pieces(target, data):
            slot = ring.next()
            host_copy.copy(slot.as_array(piece), part, streaming=True)
            move(piece, slot.buffer, stream.queue)
            slot.busy = stream.queue.mark()


def download(data: NDArray[Any], source: "Array", stream: Stream, move: Move) -> None:
    ring = _ring(stream.device, "down")
    coming: deque[tuple[_Slot, Array, NDArray[Any]]] = deque()

    def receive() -> None:
        slot, piece, part = coming.popleft()
        slot.wait()
        host_copy.copy(part, slot.as_array(piece))

    stream.queue.synchronize()  # so that other threads do not wait for the ring meanwhile
    with ring.lock:
        for piece, part in _pieces(source, data):
            if len(coming) == _SLOTS:
                receive()
            slot = ring.next()
            move(piece, slot.buffer, stream.queue)
            slot.busy = stream.queue.mark()
            coming.append((slot, piece, part))
        while coming:
            receive()


class _Slot:
    def __init__(self, buffer: Buffer) -> None:
        self.buffer = buffer
        self.busy: Marker | None = None

    def wait(self) -> None:
        if self.busy:
            self.busy.synchronize()
            self.busy = None

    def as_array(self, like: "Array") -> NDArray[Any]:
        return np.ndarray(like.shape, like.dtype, self.buffer.host)


class _Ring:
    def __init__(self, device: Device) -> None:
        self.lock = threading.Lock()
        self._backend = device.backend
        self._slots: deque[_Slot] = deque()

    def next(self) -> _Slot:
        """The slot that was used longest ago, once the GPU has finished with it."""
        if len(self._slots) < _SLOTS:
            self._slots.append(_Slot(pinning.allocate(self._backend, _slot_bytes())))
        else:
            self._slots.rotate(-1)
        self._slots[-1].wait()
        return self._slots[-1]


@functools.cache
def _ring(device: Device, direction: str) -> _Ring:
    """Each direction has its own, so that an upload can run beside a download."""
    return _Ring(device)


@functools.cache
def _slot_bytes() -> int:
    return min(_LARGEST_PIECE, settings.pinned_bytes() // 8 // (2 * _SLOTS))


def _pieces(array: "Array", data: NDArray[Any]) -> Iterator[tuple["Array", NDArray[Any]]]:
    """Several, so that the two copies overlap, but each worth what it costs to queue."""
    most = min(max(data.nbytes // 4, _SMALLEST_PIECE), _slot_bytes())
    if data.nbytes <= most:
        yield array, data
        return
    if data.flags.c_contiguous and array.is_c_contiguous():
        array, data = array.view_as((data.size,), (data.itemsize,), array.offset), data.reshape(-1)
    for key in host_copy.pieces(data.shape, data.itemsize, most):
        yield array[key], data[key]
