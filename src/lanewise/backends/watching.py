"""Lets a tool, such as the checker, see what is done with a device whose memory is the host's."""

from typing import Any
from weakref import WeakKeyDictionary

from numpy.typing import NDArray

from lanewise.backends.interface import Buffer


class Watcher:
    """While it is the last of `watchers`, it is told all this, from any thread."""

    def launch(self, entry: Any, shape: tuple[Any, ...], arguments: bytes) -> None:
        """Run a kernel in the cpu device's stead. `shape` is what `entry.configure` was given."""
        raise NotImplementedError

    def allocated(self, memory: Any, nbytes: int) -> None:
        """The runtime has taken new `Memory` from its pool."""

    def wrote(self, target: NDArray[Any], source: NDArray[Any] | None = None) -> None:
        """The host has filled `target`, or copied to it, or may write to it from now on."""

    def faulted(self, error: BaseException) -> None:
        """A Python kernel has left an error, which is about to be raised."""


watchers: list[Watcher] = []

rows: WeakKeyDictionary[Any, tuple[Buffer, int, int]] = WeakKeyDictionary()
"""For each pitched `Memory`: its buffer, the bytes of a row that are not padding, and the pitch."""
