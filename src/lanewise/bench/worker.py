"""A child process for each contender, so that none sees another's threads, caches or crashes."""

import multiprocessing
import os
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, TypeVar

T = TypeVar("T")

_CACHE_VARIABLES = (
    "LANEWISE_CACHE_DIR",
    "POCL_CACHE_DIR",
    "CUPY_CACHE_DIR",
    "CUDA_CACHE_PATH",
    "WARP_CACHE_PATH",
)


class WorkerError(Exception):
    """What was called in the child raised, or the child died."""


class Worker:
    """Runs functions in one child process, whose compile caches start empty."""

    def __init__(self, environment: dict[str, str]) -> None:
        self._caches = TemporaryDirectory(prefix="lanewise-bench-")
        caches = {name: str(Path(self._caches.name, name)) for name in _CACHE_VARIABLES}
        self._environment = {"PYOPENCL_NO_CACHE": "1", **caches, **environment}
        self._pool = self._start()

    def call(self, function: Callable[..., T], *args: Any) -> T:
        try:
            return self._pool.submit(_guarded, function, *args).result()
        except BrokenProcessPool:
            self._pool = self._start()
            raise WorkerError("the process crashed") from None

    def close(self) -> None:
        self._pool.shutdown()
        self._caches.cleanup()

    def _start(self) -> ProcessPoolExecutor:
        spawn = multiprocessing.get_context("spawn")
        return ProcessPoolExecutor(1, spawn, initializer=_set_up, initargs=(self._environment,))


def _set_up(environment: dict[str, str]) -> None:
    os.environ.update(environment)
    warnings.simplefilter("ignore")  # PyOpenCL turns every line of a build log into a warning


def _guarded(function: Callable[..., T], *args: Any) -> T:
    try:
        return function(*args)
    except Exception as error:  # the peers' exceptions do not all pickle
        raise WorkerError(f"{type(error).__name__}: {error}") from None
