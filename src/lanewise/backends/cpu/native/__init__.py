"""Builds and loads the C runtime in this folder, and links kernels against it."""

import ctypes
import functools
import itertools
import mmap
import os
import re
import signal
import threading
import time
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import llvmlite.binding as llvm

from lanewise import cache
from lanewise.errors import CompileError, DeviceError
from lanewise.toolchain import clang
from lanewise.vectorizer import abi

PLAN = """
    entry blocks0 blocks1 blocks2
    grid0 grid1 grid2 value0 value1 value2 value3 dynamic_size dynamic_start
    slack stack_size stack_reserve fibers axis workers nanoseconds argument_bytes
    pointer_count watch alone strained
    """.split()
"""The 64-bit words that describe a configured launch."""

MAX_WORKERS = 256
INTERRUPTED, OUT_OF_MEMORY, OVERLAP = -1, -2, -3
Service = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p, *[ctypes.c_uint64] * 4)

_SOURCES = ("stacks.c", "memory.c", "fibers.c", "pool.c", "half.c", "wide.c")
_EXPORTS = ("lw_launch", "lw_room", "lw_reset", "lw_service", "lw_epoch")
_CALLED = [*re.findall(r"@(\w+)", abi.RUNTIME), "__truncdfhf2", "__truncsfhf2", "__extendhfsf2"]
_CALLED += """
    __divti3 __udivti3 __modti3 __umodti3 __floattisf __floattidf __floatuntisf __floatuntidf
    __fixsfti __fixdfti __fixunssfti __fixunsdfti
    """.split()
_numbers = itertools.count()
_lock = threading.Lock()


class Runtime:
    def __init__(self) -> None:
        if os.name != "posix":
            raise DeviceError("the cpu device runs on Linux and macOS; on Windows, use WSL")
        llvm.initialize_native_target()
        llvm.initialize_native_asmprinter()
        self.jit = _linker()
        key = [
            "native",
            llvm.get_process_triple(),
            cache.fingerprint("backends/cpu/native"),
            *_macros(),
        ]
        builder = llvm.JITLibraryBuilder().add_object_img(
            cache.fetch(key, lambda: _build(_SOURCES))
        )
        for name in (*_EXPORTS, *_CALLED):
            builder.export_symbol(name)
        self.library = builder.add_current_process().link(self.jit, "runtime")
        signature = ctypes.CFUNCTYPE(ctypes.c_int64, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_int)
        self.launch = signature(self.library["lw_launch"])
        signature = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_void_p, ctypes.c_uint64)
        self.room = signature(self.library["lw_room"])
        reset = ctypes.CFUNCTYPE(None)(self.library["lw_reset"])
        reset()
        os.register_at_fork(after_in_child=reset)
        # Workers run this code until the process ends, so it must never be unloaded.
        self.library.detach()
        self.jit._owned = True

    def set_pointer(self, name: str, pointer: Any) -> None:
        ctypes.c_void_p.from_address(self.library[name]).value = ctypes.cast(
            pointer, ctypes.c_void_p
        ).value

    def extend(self, source: Path, macros: Mapping[str, object], exports: Iterable[str]) -> Any:
        """Load a tool's C file, which may include runtime.h, as a library named after the file."""
        flags = [f"-D{name}={value}" for name, value in macros.items()]
        folders = cache.fingerprint("backends/cpu/native", str(source.parent))
        key = [source.name, llvm.get_process_triple(), folders, *_macros(), *flags]
        code = cache.fetch(key, lambda: _build([source.name], *flags, "-I", str(source.parent)))
        builder = llvm.JITLibraryBuilder().add_object_img(code).add_jit_library("runtime")
        for name in exports:
            builder.export_symbol(name)
        with _lock:
            library = builder.add_current_process().link(self.jit, source.stem)
        library.detach()
        return library

    def link(
        self, code: bytes, addresses: Mapping[str, int], functions: Iterable[str], *libraries: str
    ) -> Any:
        """Load a kernel's object file. Its code lasts as long as the returned tracker."""
        builder = llvm.JITLibraryBuilder().add_object_img(code).export_symbol("lw_entry")
        for name, address in {**addresses, **{f: _c_function(f) for f in functions}}.items():
            builder.import_symbol(name, address)
        for name in _CALLED:
            builder.import_symbol(name, self.library[name])
        for name in libraries:
            builder.add_jit_library(name)
        # A linker keeps some memory of all it has loaded, so a kernel has its own if it can.
        linker = self.jit if libraries else _linker()
        with _lock:
            try:
                return builder.add_current_process().link(linker, f"kernel{next(_numbers)}")
            except RuntimeError as error:
                raise CompileError(
                    "the kernel needs a routine that the cpu device lacks, as do arithmetic on "
                    f"__bf16 and conversions between __int128 and half; go through float ({error})"
                ) from None


def _linker() -> Any:
    # LLVM's older linker may place code and data too far apart for Arm, and then aborts.
    return llvm.create_lljit_compiler(use_jit_link=True, suppress_errors=True)


@functools.cache
def _libm() -> ctypes.CDLL:
    return ctypes.CDLL(None)  # Python itself is linked against the math library


def _c_function(name: str) -> int:
    try:
        return ctypes.cast(getattr(_libm(), name), ctypes.c_void_p).value or 0
    except AttributeError:
        raise CompileError(f"the kernel calls {name}, which is declared but not defined") from None


def _macros() -> list[str]:
    macros = {
        "CONTEXT_WORDS": ",".join(abi.CONTEXT),
        "PLAN_WORDS": ",".join(PLAN),
        "SERVICES": ",".join(service.name for service in abi.Service),
        "COLLECTIVES": ",".join(kind.name for kind in abi.Collective),
        "EVENTS": ",".join(event.name for event in abi.Event),
        "MAX_WORKERS": MAX_WORKERS,
        "INTERRUPTED": INTERRUPTED,
        "OUT_OF_MEMORY": OUT_OF_MEMORY,
        "OVERLAP": OVERLAP,
        "CLOCK": time.CLOCK_MONOTONIC,
        "INTERRUPT": int(signal.SIGINT),
        "PROTECTION": mmap.PROT_READ | mmap.PROT_WRITE,
        "MAPPING": mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS,
    }
    return [f"-D{name}={value}" for name, value in macros.items()]


def _build(sources: Iterable[str], *more: str) -> bytes:
    source = "".join(f'#include "{name}"\n' for name in sources)
    flags = "-x c -O2 -fPIC -nostdinc -fno-stack-protector -fno-unwind-tables"
    flags += " -fno-asynchronous-unwind-tables -mno-outline-atomics -w -c - -o -"
    where = [f"--target={llvm.get_process_triple()}", "-I", str(Path(__file__).parent)]
    return clang.run([*where, *_macros(), *more, *flags.split()], source.encode())
