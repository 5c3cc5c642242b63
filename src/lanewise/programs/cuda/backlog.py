"""The work of a stream that is held up by a kernel which waits for the host.

Such a kernel cannot run in the call that launches it. It gets a thread, and the work that must
follow it queues there. At all other times no stream has a backlog, and none of this costs anything.
"""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

from lanewise.programs import console
from lanewise.programs.cuda.errors import CudaError, Fault
from lanewise.programs.declarations import C

if TYPE_CHECKING:
    from concurrent.futures import Future, ThreadPoolExecutor


class Backlog:
    """`blocking` streams are ordered with the default stream, as in CUDA."""

    def __init__(self, default: bool, blocking: bool) -> None:
        self.default, self.blocking = default, blocking
        self._thread: ThreadPoolExecutor | None = None

    def ahead(self) -> list["Future[None]"]:
        """The unfinished work that new work on this stream must follow."""
        return [
            last
            for other, last in _unfinished()
            if other is self
            or (self.default and other.blocking)
            or (other.default and self.blocking)
        ]

    def add(
        self, run: Callable[[], object], after: Iterable["Future[None]"] = ()
    ) -> "Future[None]":
        from concurrent.futures import ThreadPoolExecutor

        self._thread = self._thread or ThreadPoolExecutor(1)
        latest[self] = self._thread.submit(_run, run, [*self.ahead(), *after])
        return latest[self]


latest: dict[Backlog, "Future[None]"] = {}


def _unfinished() -> list[tuple[Backlog, "Future[None]"]]:
    for backlog, last in list(latest.items()):
        if last.done() and latest.get(backlog) is last:
            latest.pop(backlog, None)
    return list(latest.items())


def _run(run: Callable[[], object], after: list["Future[None]"]) -> None:
    for earlier in after:
        earlier.result()
    try:
        if not Fault.code:
            run()
    except CudaError as error:
        Fault.code = error.code
    except Exception as error:
        console.give_up(error)


def wait(work: Iterable["Future[None]"] | None = None) -> None:
    """The host waits, by default for everything. Kernels' output and faults then show."""
    for last in list(latest.values()) if work is None else work:
        last.result()
    console.release()
    if Fault.code:
        raise Fault.report()


def poll(work: list["Future[None]"]) -> int | None:
    """What a query returns. Not being ready is an answer, and never the last error."""
    if not all(last.done() for last in work):
        return int(C.cudaErrorNotReady)
    wait(work)
    return None
