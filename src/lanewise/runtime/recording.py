"""Lets a graph take the launches and copies of a `with` block in place of the device."""

from collections.abc import Callable, Iterable
from contextvars import ContextVar
from typing import Any, Protocol

from lanewise.backends.interface import Queue
from lanewise.errors import ArgumentError


class Recorder(Protocol):
    def add(self, device: Any, prepare: Callable[[Queue], Callable[[], None]], keep: Any) -> None:
        """Record work that only the device does. `prepare(queue)()` queues it."""

    def add_host_step(self, device: Any, step: Callable[[Any], None]) -> None:
        """Record work in which the host takes part. `step(stream)` does it."""


# Empty unless some thread records, which is quicker to test than the context variable.
active: list[Recorder] = []
current: ContextVar[Recorder | None] = ContextVar("recorder", default=None)


def refuse_revocable(arguments: Iterable[Any]) -> None:
    """A graph keeps addresses, so it cannot take memory that may go away."""
    for argument in arguments:
        if getattr(getattr(argument, "memory", None), "views", None) is not None:
            raise ArgumentError("a graph cannot use an array that is only mapped for a while")
