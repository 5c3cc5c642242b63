"""Page-locked host memory, which a GPU reads and writes at the bus's speed."""

import contextlib
import mmap
from collections import Counter

import numpy as np

from lanewise import settings
from lanewise.backends.interface import Backend, Buffer
from lanewise.errors import DeviceError
from lanewise.runtime import copier
from lanewise.runtime.memory import Memory, Pool, size_class

HUGE_PAGE = 2 << 20
_ALWAYS_FROM = 32 << 20  # from here on, pinning a new array costs no more than staging into it
_SPECULATIVE = 3  # how many smaller results of a size are pinned in the hope of reuse


def allocate(backend: Backend, nbytes: int) -> Buffer:
    """Locking huge pages that are already there is ten times as quick as the driver's own way."""
    if backend.pins_existing and nbytes >= HUGE_PAGE and copier.available():
        with contextlib.suppress(OSError, DeviceError):
            pages = mmap.mmap(-1, nbytes + HUGE_PAGE, mmap.MAP_PRIVATE)
            pages.madvise(mmap.MADV_HUGEPAGE)
            whole = np.frombuffer(pages, np.uint8)
            memory = whole[-whole.ctypes.data % HUGE_PAGE :][:nbytes]
            zero, page = np.zeros(1, np.uint8), mmap.PAGESIZE
            touches = -(-nbytes // page)
            copier.copy(
                memory.ctypes.data, zero.ctypes.data, 1, touches, page, 0, HUGE_PAGE // page
            )
            return backend.pin(memory)
    return backend.allocate_pinned(nbytes)


class ResultPool(Pool):
    """Pinned memory for the arrays that downloads return, within the cap on pinned memory.

    A loop drops each result soon, so it gets the same memory again: no page faults, and no
    second copy. A caller that keeps its results soon gets ordinary memory instead.
    """

    def __init__(self, backend: Backend) -> None:
        self._cap = settings.pinned_bytes() * 7 // 8  # the rest is for staging
        self._made: Counter[int] = Counter()
        super().__init__(lambda nbytes: allocate(backend, nbytes), self._cap)

    def offer(self, nbytes: int) -> Memory | None:
        if not self.has_idle(nbytes):
            size = size_class(nbytes)
            room = self._cap - self.lent_bytes - size
            if room < 0 or (size < _ALWAYS_FROM and self._made[size] >= _SPECULATIVE):
                return None
            self._made[size] += 1
            self.release(keep=room)
        try:
            return self.take(nbytes)
        except DeviceError:
            return None

    def freed(self, size: int) -> None:
        self._made[size] -= 1
