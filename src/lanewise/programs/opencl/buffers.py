"""Buffers: making, copying, filling and mapping them."""

import struct
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from typing import Any

from lanewise.backends.cpu.memory import pack_pointer
from lanewise.backends.interface import Extent
from lanewise.programs import memory, observer
from lanewise.programs.declarations import C, CData, read
from lanewise.programs.observer import Allocation, Box
from lanewise.programs.opencl.errors import refusal, require
from lanewise.programs.opencl.objects import Object, answer, uint, words
from lanewise.programs.opencl.platform import ALIGNMENT, LIMITS, Context
from lanewise.programs.opencl.queues import Events, Queue, enqueue

_KERNEL_ACCESS = C.CL_MEM_READ_WRITE | C.CL_MEM_WRITE_ONLY | C.CL_MEM_READ_ONLY
_HOST_ACCESS = C.CL_MEM_HOST_WRITE_ONLY | C.CL_MEM_HOST_READ_ONLY | C.CL_MEM_HOST_NO_ACCESS
_FROM_HOST = C.CL_MEM_USE_HOST_PTR | C.CL_MEM_COPY_HOST_PTR
_STORAGE = _FROM_HOST | C.CL_MEM_ALLOC_HOST_PTR


class Buffer(Object, invalid="MEM_OBJECT"):
    """All of an allocation, or for a sub-buffer a part of it."""

    def __init__(
        self, parent: "Context | Buffer", flags: int, allocation: Allocation, offset: int, size: int
    ) -> None:
        super().__init__(parent)
        self.context: Context = parent if isinstance(parent, Context) else parent.context
        self.flags, self.allocation, self.offset, self.size = flags, allocation, offset, size
        self.address = allocation.address + offset
        self.argument = pack_pointer(self.address, self.address, size)
        self.mapped: list[int] = []
        self.destructors: list[Callable[[], None]] = []

    def destroy(self) -> None:
        if self.parent is self.context:
            observer.current.freed(self.allocation)
        for notify in reversed(self.destructors):
            notify()

    def at(self, box: Box, extent: Extent) -> Box:
        """The place of a box whose address is an offset in this buffer."""
        require(0 not in extent)
        if (end := box.address + memory.span(box, extent)) > self.size:
            raise refusal("command", f"it ends at byte {end:,} of a buffer of {self.size:,}")
        return box._replace(address=self.address + box.address)

    def let_host(self, read: object, write: object) -> None:
        forbidding = C.CL_MEM_HOST_NO_ACCESS
        forbidding |= C.CL_MEM_HOST_WRITE_ONLY * bool(read) | C.CL_MEM_HOST_READ_ONLY * bool(write)
        require(not self.flags & forbidding, "INVALID_OPERATION")


def _check_flags(flags: int, allowed: int) -> None:
    require(not flags & ~allowed)
    require((flags & _KERNEL_ACCESS).bit_count() <= 1 and (flags & _HOST_ACCESS).bit_count() <= 1)
    require(not flags & C.CL_MEM_USE_HOST_PTR or flags & _STORAGE == C.CL_MEM_USE_HOST_PTR)


def clCreateBuffer(handle: int, flags: int, size: int, host: int) -> int:
    context = Context.get(handle)
    _check_flags(flags, _KERNEL_ACCESS | _HOST_ACCESS | _STORAGE)
    require(0 < size <= LIMITS.memory_bytes, "INVALID_BUFFER_SIZE")
    require(bool(host) == bool(flags & _FROM_HOST), "INVALID_HOST_PTR")
    if flags & C.CL_MEM_USE_HOST_PTR:
        allocation = memory.adopt(host, size)
    else:
        allocation = memory.allocate(size, "buffer")
        if host:
            memory.copy(Box(allocation.address), Box(host), Extent(size))
    return Buffer(context, flags or C.CL_MEM_READ_WRITE, allocation, 0, size).handle


def clCreateSubBuffer(handle: int, flags: int, kind: int, region: int) -> int:
    whole = Buffer.get(handle)
    require(whole.parent is whole.context, "INVALID_MEM_OBJECT")
    _check_flags(flags, _KERNEL_ACCESS | _HOST_ACCESS)
    narrow = whole.flags & (C.CL_MEM_READ_ONLY | C.CL_MEM_WRITE_ONLY)
    require(not narrow or flags & _KERNEL_ACCESS in (0, narrow))
    require(kind == C.CL_BUFFER_CREATE_TYPE_REGION and region)
    origin, size = struct.unpack("QQ", read(region, 16))
    require(size, "INVALID_BUFFER_SIZE")
    require(origin + size <= whole.size)
    require(origin % ALIGNMENT == 0, "MISALIGNED_SUB_BUFFER_OFFSET")
    for group in (_KERNEL_ACCESS, _HOST_ACCESS, _STORAGE):
        flags |= 0 if flags & group else whole.flags & group
    return Buffer(whole, flags, whole.allocation, origin, size).handle


clRetainMemObject = Buffer.retain


def clReleaseMemObject(handle: int) -> None:
    if handle and handle not in Buffer.live:
        observer.current.bad_free(handle)
    Buffer.release(handle)


def clGetMemObjectInfo(handle: int, name: int, *out: Any) -> None:
    buffer = Buffer.get(handle)
    known = {
        "TYPE": uint(C.CL_MEM_OBJECT_BUFFER),
        "FLAGS": words(buffer.flags),
        "SIZE": words(buffer.size),
        "HOST_PTR": words(buffer.address if buffer.flags & C.CL_MEM_USE_HOST_PTR else 0),
        "MAP_COUNT": uint(len(buffer.mapped)),
        "REFERENCE_COUNT": uint(buffer.references),
        "CONTEXT": words(buffer.context.handle),
        "ASSOCIATED_MEMOBJECT": words(
            buffer.parent.handle if isinstance(buffer.parent, Buffer) else 0
        ),
        "OFFSET": words(buffer.offset),
    }
    answer("MEM_", known, name, *out)


def clSetMemObjectDestructorCallback(handle: int, notify: CData, data: int) -> None:
    buffer = Buffer.get(handle)
    require(notify)
    buffer.destructors.append(partial(notify, handle, data))


def _find(queue_handle: int, *handles: int) -> tuple[Queue, list[Buffer]]:
    queue, buffers = Queue.get(queue_handle), [Buffer.get(handle) for handle in handles]
    require(all(buffer.context is queue.context for buffer in buffers), "INVALID_CONTEXT")
    return queue, buffers


def holding(buffers: list[Buffer], work: Callable[..., None], *arguments: object) -> None:
    """Does the work. Being passed the buffers keeps their memory until then."""
    work(*arguments)


def _rectangle(origin: CData, region: CData, row_pitch: int, slice_pitch: int) -> Box:
    row_pitch = row_pitch or region[0]
    slice_pitch = slice_pitch or region[1] * row_pitch
    require(0 < region[0] <= row_pitch and slice_pitch >= region[1] * row_pitch)
    require(slice_pitch % row_pitch == 0)
    offset = origin[0] + origin[1] * row_pitch + origin[2] * slice_pitch
    return Box(offset, row_pitch, slice_pitch)


def _transfer(
    kind: str,
    handles: tuple[int, int],
    blocking: int,
    inner: Box,
    host: Box,
    extent: Extent,
    events: Events,
) -> None:
    queue, buffers = _find(*handles)
    sides = buffers[0].at(inner, extent), host
    reading = kind.startswith("READ")
    buffers[0].let_host(read=reading, write=not reading)
    work = partial(holding, buffers, memory.copy, *(sides[::-1] if reading else sides), extent)
    enqueue(queue, kind, work, events, blocking)


def _transfer_run(
    kind: str,
    queue: int,
    buffer: int,
    blocking: int,
    offset: int,
    size: int,
    host: int,
    *events: Any,
) -> None:
    require(host)
    _transfer(kind, (queue, buffer), blocking, Box(offset), Box(host), Extent(size), events)


def _transfer_rectangle(kind: str, queue: int, buffer: int, blocking: int, *rest: Any) -> None:
    origin, host_origin, region, row_pitch, slice_pitch, host_row, host_slice, host = rest[:-3]
    require(host)
    inner = _rectangle(origin, region, row_pitch, slice_pitch)
    outer = _rectangle(host_origin, region, host_row, host_slice)
    outer = outer._replace(address=host + outer.address)
    _transfer(kind, (queue, buffer), blocking, inner, outer, Extent(*region[0:3]), rest[-3:])


clEnqueueReadBuffer = partial(_transfer_run, "READ_BUFFER")
clEnqueueWriteBuffer = partial(_transfer_run, "WRITE_BUFFER")
clEnqueueReadBufferRect = partial(_transfer_rectangle, "READ_BUFFER_RECT")
clEnqueueWriteBufferRect = partial(_transfer_rectangle, "WRITE_BUFFER_RECT")


def _overlap(a: Box, b: Box, extent: Extent) -> bool:
    if (
        a.address + memory.span(a, extent) <= b.address
        or b.address + memory.span(b, extent) <= a.address
    ):
        return False
    rows = sorted(
        box.address + y * box.row_pitch + z * box.slice_pitch
        for box in (a, b)
        for z in range(extent.depth)
        for y in range(extent.height)
    )
    return any(later - earlier < extent.width for earlier, later in pairwise(rows))


def _copy(
    kind: str,
    handles: tuple[int, int, int],
    source: Box,
    target: Box,
    extent: Extent,
    events: Events,
) -> None:
    queue, buffers = _find(*handles)
    source, target = buffers[0].at(source, extent), buffers[1].at(target, extent)
    require(not _overlap(source, target, extent), "MEM_COPY_OVERLAP")
    enqueue(queue, kind, partial(holding, buffers, memory.copy, target, source, extent), events)


def clEnqueueCopyBuffer(
    queue: int, src: int, dst: int, src_offset: int, dst_offset: int, size: int, *events: Any
) -> None:
    _copy("COPY_BUFFER", (queue, src, dst), Box(src_offset), Box(dst_offset), Extent(size), events)


def clEnqueueCopyBufferRect(
    queue: int, src: int, dst: int, src_origin: CData, dst_origin: CData, region: CData, *rest: Any
) -> None:
    source = _rectangle(src_origin, region, *rest[0:2])
    target = _rectangle(dst_origin, region, *rest[2:4])
    _copy("COPY_BUFFER_RECT", (queue, src, dst), source, target, Extent(*region[0:3]), rest[4:])


def clEnqueueFillBuffer(
    handle: int, buffer: int, pattern: int, pattern_size: int, offset: int, size: int, *events: Any
) -> None:
    queue, buffers = _find(handle, buffer)
    require(pattern and pattern_size <= 128 and pattern_size.bit_count() == 1)
    require(offset % pattern_size == size % pattern_size == 0)
    where = buffers[0].at(Box(offset), Extent(size)), Extent(size)
    work = partial(holding, buffers, memory.fill, *where, read(pattern, pattern_size))
    enqueue(queue, "FILL_BUFFER", work, events)


def clEnqueueMapBuffer(
    handle: int, which: int, blocking: int, flags: int, offset: int, size: int, *events: Any
) -> int:
    queue, [buffer] = _find(handle, which)
    require(flags <= C.CL_MAP_WRITE_INVALIDATE_REGION)
    box = buffer.at(Box(offset), Extent(size))
    writing = flags & ~C.CL_MAP_READ
    buffer.let_host(read=flags & C.CL_MAP_READ, write=writing)
    work = partial(observer.current.written, box, Extent(size)) if writing else None
    enqueue(queue, "MAP_BUFFER", work, events, blocking)
    buffer.mapped.append(box.address)
    return box.address


def clEnqueueUnmapMemObject(handle: int, which: int, mapped: int, *events: Any) -> None:
    queue, [buffer] = _find(handle, which)
    require(mapped in buffer.mapped)
    enqueue(queue, "UNMAP_MEM_OBJECT", None, events)
    buffer.mapped.remove(mapped)


def clEnqueueMigrateMemObjects(
    handle: int, count: int, which: CData, flags: int, *events: Any
) -> None:
    require(count and which and flags < 2 * C.CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED)
    enqueue(_find(handle, *which[0:count])[0], "MIGRATE_MEM_OBJECTS", None, events)
