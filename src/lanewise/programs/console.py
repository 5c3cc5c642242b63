"""What the runtime writes to a program's standard streams."""

import contextlib
import ctypes
import os
import sys
import traceback
from typing import NoReturn

from lanewise.errors import Error

libc = ctypes.CDLL(None)

_HELD_LIMIT = 1 << 16  # pieces

# A GPU keeps what its kernels print until the host next waits for it.
held: list[bytes] = []
_complained_of: set[object] = set()


def hold(text: bytes) -> None:
    """Takes a kernel's output."""
    held.append(text)
    if len(held) > _HELD_LIMIT:
        release()


def release() -> None:
    """Passes the kernels' output on to C's `stdout`."""
    if count := len(held):
        text = b"".join(held[:count])
        del held[:count]
        stdout = ctypes.c_void_p.in_dll(libc, "stdout")
        libc.fwrite(text, ctypes.c_size_t(1), ctypes.c_size_t(len(text)), stdout)


def complain(message: str) -> None:
    """Writes a line of ours to standard error."""
    with contextlib.suppress(OSError):
        os.write(2, os.fsencode(f"lanewise: {message}\n"))


def place() -> tuple[str, int] | None:
    """The user's file and line of the API call that is running on this thread."""
    find = libc.lanewise_get_place
    find.restype = ctypes.c_char_p
    return split_place(find() or b"")


def split_place(text: bytes) -> tuple[str, int] | None:
    file, _, line = os.fsdecode(text).rpartition(":")
    return (file, int(line or 0)) if file else None


def complain_of_call(message: str) -> None:
    """The same about the API call that is running: at its line, and only once for that line."""
    if (where := place()) not in _complained_of:
        _complained_of.add(where)
        complain(f"{where[0]}:{where[1]}: {message}" if where else message)


def give_up(error: BaseException) -> NoReturn:
    """Ends the program over a failure of ours. Most would ignore an error code."""
    release()
    libc.fflush(None)
    if not isinstance(error, Error):
        traceback.print_exception(error)
        sys.stderr.flush()
    complain(f"cannot go on: {error}")
    os._exit(1)
