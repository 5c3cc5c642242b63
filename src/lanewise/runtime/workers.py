"""Spreads work that releases the GIL over threads, with less delay than an executor has."""

import os
import queue
import threading
from collections.abc import Callable, Iterable
from typing import Any, Generic, TypeVar

T = TypeVar("T")


class _Batch(Generic[T]):
    def __init__(self, task: Callable[[T], None], items: Iterable[T]) -> None:
        self.task: Callable[[T], None] | None = task
        self.pending = list(items)[::-1]
        self.busy: list[threading.Lock] = []  # one for each thread that has joined in
        self.failure: BaseException | None = None

    def work(self) -> None:
        try:
            while True:
                try:
                    item = self.pending.pop()
                except IndexError:
                    return
                assert self.task is not None
                self.task(item)
        except BaseException as failure:
            self.pending.clear()
            self.failure = failure


_batches: queue.SimpleQueue[_Batch[Any]] = queue.SimpleQueue()
_helpers: list[threading.Thread] = []


def spread(task: Callable[[T], None], items: Iterable[T], threads: int) -> None:
    """Call `task` on each item. The caller works too, and waits for no thread that is late."""
    batch = _Batch(task, items)
    helpers = min(threads, len(batch.pending)) - 1
    while len(_helpers) < helpers and threading.main_thread().is_alive():
        _helpers.append(threading.Thread(target=_help, name="lanewise copies", daemon=True))
        _helpers[-1].start()
    for _ in range(min(helpers, len(_helpers))):
        _batches.put(batch)
    batch.work()
    for lock in batch.busy:
        lock.acquire()
    batch.task = None
    if batch.failure is not None:
        raise batch.failure


def _help() -> None:
    while True:
        batch = _batches.get()
        lock = threading.Lock()
        with lock:
            batch.busy.append(lock)
            batch.work()
        del batch


def _after_fork() -> None:
    global _batches
    _batches = queue.SimpleQueue()
    _helpers.clear()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
