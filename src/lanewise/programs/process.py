"""Turns this process into the program.

Its standard streams, signals and exit status are then the program's own, with nothing to forward.
"""

import ctypes
import os
import signal
import sys
from collections.abc import Sequence
from functools import partial
from typing import NoReturn

from lanewise.backends.cpu import printing
from lanewise.errors import CompileError
from lanewise.programs import bridge, console, observer
from lanewise.programs.build import Executable
from lanewise.programs.console import libc

_LC_ALL = 6
_NO_MAIN = "the program has no main function; lanewise.Module runs a file of kernels from Python"
_NEVER_WAITED = (
    "what the last kernels printed is lost, as on a GPU: "
    "call cudaDeviceSynchronize() before the program ends"
)


def become(executable: Executable, argv: Sequence[str]) -> NoReturn:
    """Runs the program's constructors, `main` and destructors, and exits."""
    sys.stdout.flush()
    sys.stderr.flush()
    if any(executable.device_code):
        from lanewise.programs.cuda import units

        units.prepare(executable.device_code)

    printing.sink = console.hold
    files = [_memory_file(code) for code in (executable.bridge, executable.code)]
    native = ctypes.CDLL(f"/proc/self/fd/{files[0]}", os.RTLD_GLOBAL)
    resolve = ctypes.CFUNCTYPE(ctypes.c_size_t, ctypes.c_char_p)(_resolve)
    slot = ctypes.c_void_p.in_dll(native, "lanewise_resolve")
    slot.value = ctypes.cast(resolve, ctypes.c_void_p).value
    # Handlers run last to first, so this one follows all of the program's.
    finish = ctypes.CFUNCTYPE(None, ctypes.c_int, ctypes.c_void_p)(
        partial(_finish, any(executable.device_code))
    )
    libc.on_exit(finish, None)
    observer.current.starting()
    _undo_python_start()
    native.lanewise_report_crashes()

    try:
        main = ctypes.CDLL(f"/proc/self/fd/{files[1]}").main
    except AttributeError:
        console.give_up(CompileError(_NO_MAIN))
    except OSError as error:
        console.give_up(CompileError(f"the program does not load: {error}"))
    finally:
        for file in files:
            os.close(file)
    words = [ctypes.create_string_buffer(os.fsencode(word)) for word in argv]
    pointers = (ctypes.c_void_p * (len(words) + 1))(*map(ctypes.addressof, words))
    libc.exit(main(len(words), pointers, ctypes.c_void_p.in_dll(libc, "environ")))
    raise AssertionError("exit returned")


def _memory_file(code: bytes) -> int:
    """A file that can be loaded even where the disk is full or forbids execution."""
    file: int = libc.memfd_create(b"lanewise program", 0)  # conda's Python lacks os.memfd_create
    with open(file, "wb", closefd=False) as stream:
        stream.write(code)
    return file


def _undo_python_start() -> None:
    if signal.getsignal(signal.SIGINT) is not signal.SIG_IGN:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    libc.setlocale(_LC_ALL, b"C")


def _resolve(name: bytes) -> int:
    try:
        return bridge.resolve(name)
    except Exception as error:
        console.give_up(error)


def _finish(is_cuda: bool, status: int, _: object) -> None:
    try:
        if console.held and is_cuda:
            console.complain(_NEVER_WAITED)
        else:
            console.release()
        libc.fflush(None)
        verdict = observer.current.exiting(status)
        sys.stdout.flush()
        sys.stderr.flush()
    except Exception as error:
        console.give_up(error)
    if verdict != status:
        os._exit(verdict)
