"""What compiled kernels and the native runtime agree on. Its C is built from these lists."""

from __future__ import annotations

import zlib
from enum import IntEnum
from typing import Any, NamedTuple

from lanewise.ir import types
from lanewise.ir.model import Function
from lanewise.vectorizer.layout import Dim3, Layout
from lanewise.vectorizer.target import Target

CONTEXT = """
    block0 block1 block2 grid0 grid1 grid2 value0 value1 value2 value3 dynamic_size shared
    arguments stop_flag stack_limit
    """.split()
"""The 64-bit words that a worker's context starts with."""

RUNTIME = """
declare void @lw_fault(ptr, i64, i64, i64, i64) cold noreturn nounwind
declare void @lw_stop(ptr) cold noreturn nounwind
declare void @lw_load(ptr, ptr captures(none), i64, i64, i64, i64, i64) #1
declare void @lw_store(ptr, ptr captures(none), i64, i64, i64, i64, i64) #1
declare {i64, i64} @lw_lookup(ptr, i64) nounwind willreturn memory(none)
declare i32 @lw_barrier(ptr, i32) nounwind
declare i32 @lw_collective(ptr, i64, i64, i64, i64) nounwind
declare i32 @lw_lock(i64) nounwind
declare void @lw_unlock() nounwind
declare void @lw_yield(ptr) nounwind
declare i32 @lw_print(ptr, i64, i64) nounwind
declare i64 @lw_malloc(ptr, i64) nounwind
declare void @lw_free(ptr, i64) nounwind
declare i64 @lw_clock(ptr) nounwind
declare i32 @lw_space(ptr, i64) nounwind
attributes #1 = { nounwind "no_caller_saved_registers" }
"""
"""The native functions that kernels call. Those that keep all registers cause no spills."""

SLACK = 4096
"""Bytes after a variable that the load of a tile may run over."""

SHARED_SLACK = 1 << 16
"""Bytes before and after shared memory that idle lanes may touch."""

LONGEST_RECORD = 16
"""The most adjacent elements in one access."""

LOCAL_LIMIT = 512 << 10
"""Bytes of local arrays a thread may have, as on a GPU."""


class Service(IntEnum):
    """What native code can ask of Python."""

    FAULT = 0
    FIND = 1
    PRINT = 2
    MALLOC = 3
    FREE = 4
    CALL = 5  # a tool's own function, run on the thread's stack


class Event(IntEnum):
    """What the scheduler of fibers tells a tool."""

    BLOCK_STARTS = 0
    BLOCK_ENDS = 1
    BARRIER_OPENS = 2
    GROUP_MEETS = 3  # with the warp's first thread and the lanes of a collective
    BLOCK_STALLS = 4  # the tool answers whether other blocks may run
    BLOCK_RESUMES = 5


class Collective(IntEnum):
    SYNCWARP = 0
    ACTIVE = 1
    SHUFFLE = 2
    BALLOT = 3
    MATCH = 4


class Site(NamedTuple):
    """A place in a kernel that can fault."""

    kind: str  # an access, or fail, stack, split or unreachable
    file: str | None
    line: int | None
    size: int = 0  # bytes accessed
    memory: str = ""  # what the pointer points into, where the compiler knows


class Slot(NamedTuple):
    """One kernel parameter among the packed arguments.

    A pointer is its address, its allocation's start and that allocation's size. A `local`
    (OpenCL's __local pointer) is an offset into dynamic shared memory and a size.
    """

    kind: str
    size: int


class Image(NamedTuple):
    """A variable's first contents, in a form that JSON can hold."""

    size: int
    data: str  # hexadecimal; trailing zeros left out
    pointers: list[tuple[int, str, int]]  # at this offset, that variable's address plus a number
    public: bool  # other kernels and the host see the same object


Constants = tuple[tuple[int, int, int], ...]
"""Integers among the packed arguments: the offset, size and value of each."""


class Request(NamedTuple):
    kernel: str
    block: Dim3
    target: Target
    boundscheck: bool = True
    huge: bool = False  # the grid may have an offset, or thread indices that do not fit an int
    overlap: bool = False  # an array that is written may overlap another
    constants: Constants | None = None  # given, even if empty, for a hot kernel
    layout: Layout | None = None  # one of an earlier description's rivals


class Description(NamedTuple):
    """What is needed to load and launch an object file, in a form that JSON can hold."""

    layout: Layout  # its block may be wider than the launch's (see widening.py)
    fibers: str  # why each thread is a fiber; empty when threads run in lock step
    sites: list[Site]
    images: dict[str, Image]  # the variables that the code uses
    imports: list[str]  # functions of the C library
    written: list[int]
    apart: bool  # it is only right if no written array overlaps another
    shared_bytes: int
    dynamic_start: int
    stack_bytes: int
    prints: bool
    wishes: list[tuple[int, int]]  # see wishes.py
    improves: bool  # a hot kernel would be unrolled or optimized further
    promising: bool  # those two are likely to help
    rivals: list[tuple[Layout, bool]]  # other layouts to race, and whether each is likely to win
    counts: dict[str, int]
    notes: Any = None  # a tool's own


def slots(kernel: Function) -> tuple[Slot, ...]:
    found = []
    for parameter in kernel.parameters:
        if parameter.element != "void":
            found.append(Slot("value", types.size(parameter.element)))
        elif parameter.type != "ptr":
            found.append(Slot("value", types.size(parameter.type)))
        else:
            found.append(Slot("local", 16) if "space3" in parameter.flags else Slot("pointer", 24))
    return tuple(found)


def offsets(parameters: tuple[Slot, ...]) -> list[int]:
    """Where each parameter starts, followed by the total size."""
    found = [0]
    for slot in parameters:
        found.append(found[-1] + types.round_up(slot.size, 8))
    return found


def symbol(kind: str, name: str) -> str:
    """A name from the user's module, kept apart from the C library's and from ours."""
    return f"{kind}.{name.encode().hex()}"


def function_id(name: str) -> int:
    """A function pointer's value. It is no address, so it stays valid from kernel to kernel."""
    data = name.encode()
    return (zlib.adler32(data) & 0x3FFFFFFF | 1 << 30) << 32 | zlib.crc32(data) << 1 & 0xFFFFFFFE
