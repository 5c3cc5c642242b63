"""Launches and copies that are recorded once and replayed at little cost."""

from collections.abc import Callable
from functools import lru_cache, partial
from typing import Any, Self

from lanewise.backends.interface import Queue
from lanewise.errors import ArgumentError, Error
from lanewise.runtime import recording
from lanewise.runtime.array import StreamLike
from lanewise.runtime.device import Device
from lanewise.runtime.stream import Stream

Prepare = Callable[[Queue], Callable[[], None]]
Step = Callable[[Stream], None]


class Graph:
    """Inside `with`, this thread's launches, copies and fills are recorded and do not run.

    `launch` runs them in order, on the same arrays and with the same scalars. Host arrays are
    read and written at each replay.
    """

    def __init__(self) -> None:
        self.device: Device | None = None
        self._steps: list[Step] = []
        self._pending: list[Prepare] = []  # device work since the last step
        self._kept: list[Any] = []
        self._state = "new"

    def __enter__(self) -> Self:
        if self._state != "new":
            raise Error("a graph is recorded only once; make another with lanewise.graph()")
        if recording.current.get():
            raise Error("a graph cannot be recorded inside another, but it can be launched there")
        self._state = "recording"
        recording.active.append(self)
        self._token = recording.current.set(self)
        return self

    def __exit__(self, failure: type[BaseException] | None, *details: object) -> None:
        recording.current.reset(self._token)
        recording.active.remove(self)
        self._state = "failed"
        if failure is None:
            self._close_run()
            self._state = "ready"

    def launch(self, stream: StreamLike = None) -> None:
        """Run what was recorded."""
        if self._state != "ready":
            raise Error("a graph can be launched only after its `with` block has ended well")
        if self.device is None:
            return
        if recording.active and (outer := recording.current.get()):
            outer.add_host_step(self.device, self.launch)
            return
        on = self.device.resolve(stream)
        for step in self._steps:
            step(on)
        on.hold(self)
        if self.device.backend.is_host:
            self.device.raise_faults()

    def add(self, device: Device, prepare: Prepare, keep: Any) -> None:
        self._use(device)
        self._pending.append(prepare)
        self._kept.append(keep)

    def add_host_step(self, device: Device, step: Step) -> None:
        self._use(device)
        self._close_run()
        self._steps.append(step)

    def _use(self, device: Device) -> None:
        if self.device not in (None, device):
            raise ArgumentError(f"a graph runs on one device, not on {self.device} and {device}")
        self.device = device

    def _close_run(self) -> None:
        """Turn the pending device work into one step."""
        if self.device is None or not self._pending:
            return
        pending, self._pending = self._pending, []

        @lru_cache(maxsize=4)
        def prepared(queue: Queue) -> list[Callable[[], None]]:
            return [prepare(queue) for prepare in pending]

        def work(queue: Queue) -> None:
            for call in prepared(queue):
                call()

        self._steps.append(partial(_on_queue, self.device.backend.capture(work)))


def _on_queue(replay: Callable[[Queue], None], stream: Stream) -> None:
    replay(stream.queue)


def graph() -> Graph:
    """A graph to record into: `with lanewise.graph() as g: ...`, and then `g.launch()`."""
    return Graph()
