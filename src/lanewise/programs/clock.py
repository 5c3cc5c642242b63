"""The device's clock, for events. It stands still while a kernel is being compiled."""

import contextlib
import time
from collections.abc import Iterator

_stopped_for = 0


def now() -> int:
    """Nanoseconds."""
    return time.perf_counter_ns() - _stopped_for


@contextlib.contextmanager
def stopped() -> Iterator[None]:
    global _stopped_for
    start = now()
    try:
        yield
    finally:
        _stopped_for = max(_stopped_for, time.perf_counter_ns() - start)
