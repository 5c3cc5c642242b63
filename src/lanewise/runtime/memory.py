"""Memory that arrays share, and the pools that recycle it."""

import functools
import gc
import sys
import weakref
from collections.abc import Callable
from typing import Any

from lanewise.backends.interface import Buffer
from lanewise.errors import Error, OutOfMemory


class Memory:
    """A buffer, for as long as any array views it."""

    __slots__ = (
        *("__weakref__", "_buffer", "_revoked"),
        *("foreign", "pitch", "pool", "views", "writeable"),
    )

    def __init__(
        self,
        buffer: Buffer,
        pool: "Pool | None" = None,
        *,
        writeable: bool = True,
        revocable: bool = False,
        foreign: bool = False,
    ) -> None:
        self._buffer = buffer
        self._revoked = ""
        self.pool = pool
        self.pitch = 0  # of the rows, if it was allocated pitched
        self.writeable = writeable
        self.foreign = foreign  # whether another library owns it
        self.views: weakref.WeakValueDictionary[int, Any] | None = (
            weakref.WeakValueDictionary() if revocable else None
        )

    @property
    def buffer(self) -> Buffer:
        if self._revoked:
            raise Error(f"this array's memory {self._revoked}")
        return self._buffer

    def revoke(self, reason: str) -> None:
        """Make any later use of revocable memory an error that ends in `reason`."""
        assert self.views is not None
        self._revoked = reason
        del self._buffer
        for array in self.views.values():
            array.forget()

    def __del__(self, exiting: Callable[[], bool] = sys.is_finalizing) -> None:
        if self.pool is not None and not exiting():
            self.pool.give_back(self._buffer)


class Pool:
    """Keeps freed buffers for reuse, up to `idle_limit` bytes of them.

    A buffer may be reused at once: work on the default stream is ordered with all other work,
    and other streams hold their arrays until they have finished. There is no lock, because
    `give_back` runs from finalizers; each change to a list is atomic.
    """

    def __init__(self, allocate: Callable[[int], Buffer], idle_limit: int) -> None:
        self._allocate = allocate
        self._idle: dict[int, list[Buffer]] = {}
        # Otherwise the collector would finalize a buffer along with a cycle that held its array,
        # and the pool would take back memory that was freed.
        self._lent: set[Buffer] = set()
        self._idle_limit = idle_limit
        self.idle_bytes = 0
        self.lent_bytes = 0
        self.relieve: Callable[[], None] = self.release  # tried before giving up

    def take(self, nbytes: int) -> Memory:
        buffer = self._reuse(size := size_class(nbytes))
        if buffer is None:
            try:
                buffer = self._allocate(size)
            except OutOfMemory:
                buffer = None
            if buffer is None:
                gc.collect()
                self.relieve()
                buffer = self._allocate(max(nbytes, 1))
        buffer.use(nbytes)
        self._lent.add(buffer)
        self.lent_bytes += buffer.nbytes
        return Memory(buffer, self)

    def has_idle(self, nbytes: int) -> bool:
        return bool(self._idle.get(size_class(nbytes)))

    def give_back(self, buffer: Buffer) -> None:
        buffer.use(None)
        size = buffer.nbytes
        self._lent.discard(buffer)
        self.lent_bytes -= size
        if size <= self._idle_limit:
            if self.idle_bytes + size > self._idle_limit:
                self.release(keep=self._idle_limit - size)
            self._idle.setdefault(size, []).append(buffer)
            self.idle_bytes += size
        else:
            self.freed(size)

    def freed(self, size: int) -> None:
        """A buffer has left the pool for good."""

    def disown(self, memory: Memory) -> None:
        """Have this memory freed, not reused, when its last array goes."""
        memory.pool = None
        self._lent.discard(memory.buffer)
        self.lent_bytes -= memory.buffer.nbytes

    def release(self, keep: int = 0) -> None:
        """Free idle buffers, the longest known sizes first, until `keep` bytes are left."""
        for size in list(self._idle):
            while self.idle_bytes > keep and self._reuse(size) is not None:
                self.freed(size)

    def _reuse(self, size: int) -> Buffer | None:
        try:
            buffer = self._idle[size].pop()
        except (KeyError, IndexError):
            return None
        self.idle_bytes -= size
        return buffer


@functools.lru_cache(maxsize=1024)
def size_class(nbytes: int) -> int:
    """Round up by at most an eighth, so that near sizes share buffers."""
    step = 512 if nbytes <= 4096 else 1 << (nbytes.bit_length() - 4)
    return (nbytes + step - 1) // step * step or step
