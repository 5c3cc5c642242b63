"""Copies and fills of strided arrays, in terms of the boxes that a back end copies.

Callers have checked that shapes agree, and that types do but for a host array's byte order.
"""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lanewise.backends.interface import Buffer, Bytes, Extent, Place, Queue, as_bytes
from lanewise.backends.watching import watchers
from lanewise.runtime import arithmetic, host, host_copy, layout, recording, staging
from lanewise.runtime.layout import Boxes
from lanewise.runtime.stream import Stream

if TYPE_CHECKING:
    from lanewise.runtime.array import Array

Side = tuple[Buffer | Bytes, int]  # memory, and the first element's offset in it

_REORDER_FROM = 4 << 20  # from here on, a GPU transposes far quicker than the host


def upload(target: "Array", data: NDArray[Any], stream: Stream, wait: bool = True) -> None:
    """Copy to the device. Only without `wait`, and from pinned memory, may it still be running."""
    if _is_simple(target, data, stream, wait):
        stream.queue.write(target.buffer, target.offset, data)
        return
    if not data.size or _copied_pinned(target, data, stream, wait, up=True):
        return
    if _recorded(stream, lambda on: upload(target, data, on)):
        return
    if stream.device.backend.is_host:
        copy_on_host(host.view(target), data)
        return
    if not (target.is_c_contiguous() and data.flags.c_contiguous):
        target, data = _in_memory_order(target, data)
        if _is_scattered(_dense_boxes(target, up=True)):
            dense = target.empty(target.device, target.shape, target.dtype)
            upload(dense, data, stream)
            copy(target, dense, stream)
            return
    if staging.pays(stream, data):
        staging.upload(target, data, stream, partial(_copy_dense, up=True))
    else:
        dense_data = as_bytes(np.ascontiguousarray(data, target.dtype))
        _copy_dense(target, dense_data, stream.queue, up=True)
    _hold(stream, target)


def download(data: NDArray[Any], source: "Array", stream: Stream, wait: bool = True) -> None:
    """Copy to the host. Only without `wait`, and to pinned memory, may it still be running."""
    if _is_simple(source, data, stream, wait):
        stream.queue.read(data, source.buffer, source.offset)
        stream.device.raise_faults()
        return
    if data.size and _copied_pinned(source, data, stream, wait, up=False):
        return
    if _recorded(stream, lambda on: download(data, source, on)):
        return
    if not data.size:
        stream.synchronize()
    elif stream.device.backend.is_host:
        copy_on_host(data, host.view(source))
    else:
        if not (source.is_c_contiguous() and data.flags.c_contiguous):
            source, data = _in_memory_order(source, data)
            if _is_scattered(_dense_boxes(source, up=False)):
                source = source.copy(stream)
        if staging.pays(stream, data):
            staging.download(data, source, stream, partial(_copy_dense, up=False))
        elif data.flags.c_contiguous and data.dtype == source.dtype:
            _copy_dense(source, as_bytes(data), stream.queue, up=False)
        else:
            dense = np.empty(source.shape, source.dtype)
            _copy_dense(source, as_bytes(dense), stream.queue, up=False)
            data[...] = dense
    stream.device.raise_faults()


def copy(target: "Array", source: "Array", stream: Stream) -> None:
    """Copy within a device. The arrays may overlap."""
    if not target.size:
        return
    if stream.device.backend.is_host:
        if not _recorded(stream, lambda on: copy(target, source, on)):
            copy_on_host(host.view(target), host.view(source))
        return
    if overlap(target, source):
        source = source.copy(stream)
    boxes = layout.boxes(target.shape, target.itemsize, target.strides, source.strides)
    if _is_scattered(boxes):
        arithmetic.operators().assign(_as_words(target), _as_words(source), stream)
    else:
        sides = (target.buffer, target.offset), (source.buffer, source.offset)
        _submit(stream, partial(_copy_boxes, boxes, *sides), (target, source))


def fill(target: "Array", value: NDArray[Any], stream: Stream) -> None:
    """Set every element to a value, which has no axes."""
    if not target.size:
        return
    element = value.tobytes()
    units = [n for n in (4, 2, 1) if element == element[:n] * (len(element) // n)]
    units = [n for n in units if target.offset % n == 0 and (target.buffer.address or 0) % n == 0]
    if units and (target.is_c_contiguous() or target.is_f_contiguous()):
        where = target.buffer, target.offset, target.nbytes
        _submit(stream, lambda queue: queue.fill(*where, element[: units[0]]), (target,))
    elif (
        stream.device.backend.is_host or target.nbytes < 1 << 20 or target.dtype.kind not in "biuf"
    ):
        upload(target, np.broadcast_to(value, target.shape), stream)
    else:
        arithmetic.operators().assign(target, value[()], stream)


def copy_on_host(target: NDArray[Any], source: NDArray[Any]) -> None:
    """Copy to or from the memory of a device that is the host."""
    host_copy.copy(target, source)
    if watchers:
        watchers[-1].wrote(target, source)


def _is_simple(array: "Array", data: NDArray[Any], stream: Stream, wait: bool) -> bool:
    """Whether one plain call does it. Most copies are so, and a small one is all overhead."""
    device = stream.device
    return (
        wait
        and stream is device.default_stream
        and not (recording.active or device.backend.is_host)
        and data.flags.c_contiguous
        and data.dtype == array.dtype
        and (array._type or array.type).layout == "C"
        and data.size > 0
        and (not staging.pays(stream, data) or host.pinned_place(device, data) is not None)
    )


def _copied_pinned(
    array: "Array", data: NDArray[Any], stream: Stream, wait: bool, up: bool
) -> bool:
    """Copy straight from or to pinned memory, if that is where the host array is."""
    if data.base is None or data.dtype != array.dtype:
        return False
    place = host.pinned_place(stream.device, data)
    if place is None:
        return False
    if place[0].pool is not stream.device.pinned_pool:
        # We pinned it unasked, so it must behave as ordinary memory does.
        wait = True
        if recording.current.get():
            return False
    sides = [(array.buffer, array.offset), (place[0].buffer, place[1])]
    strides = [array.strides, data.strides]
    if not up:
        sides, strides = sides[::-1], strides[::-1]
    boxes = layout.boxes(array.shape, array.itemsize, *strides)
    if _is_scattered(boxes):
        return False
    if _submit(stream, partial(_copy_boxes, boxes, sides[0], sides[1]), (array, data)):
        if wait:
            stream.synchronize()
        else:
            stream.hold(data)
    return True


def _copy_dense(array: "Array", memory: Buffer | Bytes, queue: Queue, up: bool) -> None:
    """Copy between an array and host memory that holds its elements in C order."""
    if array.is_c_contiguous():
        here, there = Place(array.buffer, array.offset), Place(memory)
        queue.copy(*((here, there) if up else (there, here)), Extent(array.nbytes))
    else:
        sides: list[Side] = [(array.buffer, array.offset), (memory, 0)]
        _copy_boxes(_dense_boxes(array, up), sides[not up], sides[up], queue)


def _dense_boxes(array: "Array", up: bool) -> Boxes:
    strides = array.strides, layout.dense_strides(array.shape, array.itemsize)
    return layout.boxes(array.shape, array.itemsize, strides[not up], strides[up])


def _copy_boxes(boxes: Boxes, target: Side, source: Side, queue: Queue) -> None:
    for to, start in boxes.offsets():
        queue.copy(
            Place(target[0], target[1] + to, boxes.row.target, boxes.slice.target),
            Place(source[0], source[1] + start, boxes.row.source, boxes.slice.source),
            boxes.extent,
        )


def _is_scattered(boxes: Boxes) -> bool:
    """Whether a kernel beats the copy engines, which pay for each box and each short row."""
    width, height, depth = boxes.extent
    return boxes.repeats > 64 or (width < 256 and height * depth * boxes.repeats > 16384)


def _in_memory_order(array: "Array", data: NDArray[Any]) -> tuple["Array", NDArray[Any]]:
    """Flip and transpose both alike, so that one side's strides are positive and descend.

    That side is the device, so that the host does any reordering, unless there is much of it.
    """
    if not data.ndim:
        return array, data
    on_gpu = "gpu" in array.device.properties.features
    by_host = on_gpu and data.nbytes >= _REORDER_FROM and 0 not in data.strides
    strides = data.strides if by_host else array.strides
    flips = tuple(slice(None, None, -1 if stride < 0 else 1) for stride in strides)
    order = layout.memory_order(strides)
    return array[flips].transpose(order), data[flips].transpose(order)


def _as_words(array: "Array") -> "Array":
    """The array as unsigned integers, so that a kernel copies any type bit for bit."""
    size = array.dtype.alignment if array.dtype.alignment <= 8 else 8
    word, count = np.dtype(f"u{size}"), array.itemsize // size
    if count == 1:
        return array.view_as(array.shape, array.strides, array.offset, word)
    return array.view_as((*array.shape, count), (*array.strides, size), array.offset, word)


def overlap(a: "Array", b: "Array") -> bool:
    """Whether two arrays on one device may share memory."""
    first, second = a.memory.buffer, b.memory.buffer
    if first is not second:
        both_ours = a.memory.pool is not None and b.memory.pool is not None
        if both_ours or first.address is None or second.address is None:
            return False
        if not -first.nbytes < first.address - second.address < second.nbytes:
            return False
    (a_low, a_high), (b_low, b_high) = (
        [
            (x.buffer.address or 0) + x.offset + n
            for n in layout.span(x.shape, x.strides, x.itemsize)
        ]
        for x in (a, b)
    )
    return a_low < b_high and b_low < a_high


def are_apart(count: int, *arrays: "Array") -> bool:
    """Whether each of the first `count` arrays overlaps none of the others."""
    if len({array.memory for array in arrays if array.memory.pool}) == len(arrays):
        return True
    return not any(overlap(a, b) for k, a in enumerate(arrays[:count]) for b in arrays[k + 1 :])


def _submit(stream: Stream, work: Callable[[Queue], None], keep: tuple[Any, ...]) -> bool:
    """Queue work that only the device does, or give it to a graph and return False."""
    if recording.active and (graph := recording.current.get()):
        recording.refuse_revocable(keep)
        graph.add(stream.device, lambda queue: partial(work, queue), keep)
        return False
    work(stream.queue)
    _hold(stream, keep)
    return True


def _recorded(stream: Stream, step: Callable[[Stream], None]) -> bool:
    if recording.active and (graph := recording.current.get()):
        graph.add_host_step(stream.device, step)
        return True
    return False


def _hold(stream: Stream, keep: object) -> None:
    if stream is not stream.device.default_stream:
        stream.hold(keep)
