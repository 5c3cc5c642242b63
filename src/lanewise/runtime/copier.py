"""Copies rows of host memory on several cores, within microseconds of being asked.

Python threads cannot: handing the GIL round costs more than copying a megabyte does. So the
helpers live in a native loop, `copier.ll`. It is LLVM IR, not C, so that a GPU needs no clang, and
its machine code is cached, so that a warm process needs no LLVM.
"""

import ctypes
import functools
import mmap
import os
import platform
import struct
import sys
import threading
from pathlib import Path

from lanewise import cache, settings

_MOST_THREADS = 8  # these saturate a socket's share of the memory bus
_DESCRIPTION = struct.Struct("=2Q5q")  # fields 3 to 9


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
) -> None:
    """Copy between addresses, in units of that many bytes. Nothing may overlap or be empty."""
    copier = _copier()
    assert copier is not None
    total = width * rows
    with copier.lock:
        description = target, source, width, total, target_pitch, source_pitch, unit
        _DESCRIPTION.pack_into(copier.shared, 3 * 8, *description)
        copier.run(copier.shared, -(-total // unit))


class _Copier:
    def __init__(self, code: mmap.mmap) -> None:
        libc = ctypes.CDLL(None)
        semaphore = (ctypes.c_uint64 * 8)()
        libc.sem_init(semaphore, 0, 0)
        needs = libc.memcpy, libc.sched_yield, libc.sem_wait, libc.sem_post, semaphore
        self.shared = (ctypes.c_void_p * 15)()
        self.shared[10:] = [ctypes.cast(need, ctypes.c_void_p) for need in needs]
        self.lock = threading.Lock()
        start = ctypes.addressof(ctypes.c_char.from_buffer(code))
        if libc.mprotect(ctypes.c_void_p(start), len(code), mmap.PROT_READ | mmap.PROT_EXEC):
            raise OSError("this system does not allow generated code")
        self.run = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_int64)(start)
        # The helpers outlive the interpreter's clean-up, so what they use must too.
        ctypes.pythonapi.Py_IncRef(ctypes.py_object((self, code, semaphore)))
        for _ in range(threads() - 1):
            arguments = self.shared, 0
            threading.Thread(None, self.run, "lanewise copier", arguments, daemon=True).start()


@functools.cache
def _copier() -> _Copier | None:
    if sys.platform != "linux":
        return None
    text = Path(__file__).with_suffix(".ll").read_text()
    try:
        binary = cache.fetch(["copier", platform.machine(), text], lambda: _assemble(text))
        code = mmap.mmap(-1, len(binary), mmap.MAP_PRIVATE)
        code.write(binary)
        return _Copier(code)
    except (OSError, RuntimeError):  # the latter when no thread can be started
        return None


def _assemble(text: str) -> bytes:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    machine = llvm.Target.from_default_triple().create_target_machine(
        reloc="pic", codemodel="small"
    )
    with llvm.create_context() as context, llvm.parse_assembly(text, context) as module:
        passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(1))
        passes.getModulePassManager().run(module, passes)
        binary = llvm.ObjectFileRef.from_data(machine.emit_object(module))
    return next(bytes(section.data()) for section in binary.sections() if section.is_text())


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_copier.cache_clear)
