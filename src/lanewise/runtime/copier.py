"""Copies rows of host memory on several cores, within microseconds of being asked.

Python threads cannot: handing the GIL round costs more than copying a megabyte does. So the
helpers live in a native loop, `copier.ll`.
"""

import contextlib
import ctypes
import functools
import os
import struct
import threading
from pathlib import Path

from lanewise import settings
from lanewise.backends import machine_code

_MOST_THREADS = 12  # these outrun a GPU's bus
_DESCRIPTION = struct.Struct("=2Q6q")  # fields 3 to 10


@functools.cache
def threads() -> int:
    return min(settings.cpu_threads(), _MOST_THREADS)


def available() -> bool:
    return _copier() is not None


def copy(
    target: int,
    source: int,
    width: int,
    rows: int,
    target_pitch: int,
    source_pitch: int,
    unit: int,
    streaming: bool = False,
) -> None:
    """Copy between addresses, in units of that many bytes. Nothing may overlap or be empty.

    `streaming` writes past the caches, which is quicker if no core is about to read the target.
    """
    copier = _copier()
    assert copier is not None
    total = width * rows
    with copier.lock:
        description = target, source, width, total, target_pitch, source_pitch, unit, streaming
        _DESCRIPTION.pack_into(copier.shared, 3 * 8, *description)
        copier.run(copier.shared, -(-total // unit))


class _Copier:
    def __init__(self, code: int) -> None:
        libc = ctypes.CDLL(None)
        semaphore = (ctypes.c_uint64 * 8)()
        libc.sem_init(semaphore, 0, 0)
        needs = libc.memcpy, libc.sched_yield, libc.sem_wait, libc.sem_post, semaphore
        self.shared = (ctypes.c_void_p * 16)()
        self.shared[11:] = [ctypes.cast(need, ctypes.c_void_p) for need in needs]
        self.lock = threading.Lock()
        self.run = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(code)
        machine_code.keep_forever((self, semaphore))
        with contextlib.suppress(RuntimeError):  # without helpers, the caller does it all
            for _ in range(threads() - 1):
                arguments = self.shared, 0
                threading.Thread(None, self.run, "lanewise copier", arguments, daemon=True).start()


@functools.cache
def _copier() -> _Copier | None:
    code = machine_code.load(Path(__file__).with_suffix(".ll"))
    return None if code is None else _Copier(code)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_copier.cache_clear)
