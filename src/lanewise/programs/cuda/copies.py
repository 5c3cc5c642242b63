"""Copies and fills, in one, two and three dimensions, of memory, variables and CUDA arrays."""

from collections.abc import Callable
from functools import partial
from typing import Any

from lanewise.backends.interface import Extent
from lanewise.programs import console, memory
from lanewise.programs.cuda import backlog, units
from lanewise.programs.cuda.arrays import arrays
from lanewise.programs.cuda.errors import asynchronous, refusal, require
from lanewise.programs.cuda.properties import require_device
from lanewise.programs.cuda.streams import cudaStreamSynchronize, submit
from lanewise.programs.cuda.work import Work, nothing
from lanewise.programs.declarations import C, CData, Function
from lanewise.programs.observer import Box

_TO_DEVICE = (C.cudaMemcpyHostToDevice, C.cudaMemcpyDeviceToDevice)
_FROM_DEVICE = (C.cudaMemcpyDeviceToHost, C.cudaMemcpyDeviceToDevice)


def _both_ways(prepare: Callable[..., Work]) -> tuple[Function, Function]:
    """The function that waits for some work, and the one that takes a stream for it."""

    def now(*arguments: Any) -> None:
        work = prepare(*arguments)
        if (console.held or backlog.latest) and work.type == C.cudaGraphNodeTypeMemcpy:
            cudaStreamSynchronize(0)
        submit(0, work)  # a fill does not wait

    @asynchronous
    def on_stream(*arguments: Any) -> None:
        submit(arguments[-1], prepare(*arguments[:-1]))

    return now, on_stream


def _check(what: str, side: str, box: Box, extent: Extent, on_device: bool) -> bool:
    """Returns whether the box is in ordinary host memory."""
    room = memory.room(box.address)
    if not box.address:
        raise refusal(what, f"its {side} is a null pointer")
    if on_device and not room:
        hint = "; the target comes first, and the direction must match" * (what == "copy")
        raise refusal(what, f"its {side} is not in an allocation of the device{hint}")
    if room and room < (span := memory.span(box, extent)):
        raise refusal(what, f"it spans {span:,} bytes, and its {side} has room for {room:,}")
    return not room


def _copy(target: Box, source: Box, extent: Extent, kind: int) -> Work:
    require(kind <= C.cudaMemcpyDefault, "InvalidMemcpyDirection")
    if 0 in extent:
        return Work(C.cudaGraphNodeTypeMemcpy, nothing)
    pageable = _check("copy", "target", target, extent, kind in _TO_DEVICE)
    pageable |= _check("copy", "source", source, extent, kind in _FROM_DEVICE)
    run = partial(memory.copy, target, source, extent)
    return Work(C.cudaGraphNodeTypeMemcpy, run, pageable=pageable)


def fill(target: Box, extent: Extent, value: int, size: int = 1) -> Work:
    """Sets elements of `size` bytes to the low bytes of a value."""
    if 0 in extent:
        return Work(C.cudaGraphNodeTypeMemset, nothing)
    require(extent.height == 1 or extent.width <= target.row_pitch)
    _check("fill", "target", target, extent, on_device=True)
    pattern = (value & 0xFFFFFFFF).to_bytes(4, "little")[:size]
    return Work(C.cudaGraphNodeTypeMemset, partial(memory.fill, target, extent, pattern))


def _rows(address: int, pitch: int, width: int, height: int) -> Box:
    if width > pitch and height != 1:
        why = f"its width of {width:,} bytes is over a pitch of {pitch:,}"
        raise refusal("copy", why, "InvalidPitchValue")
    return Box(address, pitch)


def copy_1d(dst: int, src: int, size: int, kind: int) -> Work:
    return _copy(Box(dst), Box(src), Extent(size), kind)


def _copy_peer(dst: int, dst_device: int, src: int, src_device: int, size: int) -> Work:
    require_device(dst_device, src_device)
    return copy_1d(dst, src, size, C.cudaMemcpyDeviceToDevice)


def _copy_2d(
    dst: int, dst_pitch: int, src: int, src_pitch: int, width: int, height: int, kind: int
) -> Work:
    target, source = _rows(dst, dst_pitch, width, height), _rows(src, src_pitch, width, height)
    return _copy(target, source, Extent(width, height), kind)


def copy_3d(parameters: CData) -> Work:
    copy = parameters[0]
    # With an array on either side, widths count its texels.
    texels = {arrays[array].format.nbytes for array in (copy.dstArray, copy.srcArray) if array}
    require(len(texels) <= 1)
    texel = max(texels, default=1)
    extent = Extent(copy.extent.width * texel, copy.extent.height, copy.extent.depth)

    def side(array: int, pitched: CData, at: CData) -> Box:
        require(bool(array) != bool(pitched.ptr))
        if array:
            return arrays[array].at(at.x * texel, at.y, at.z, *extent)
        pitch, slice_pitch = pitched.pitch, pitched.pitch * pitched.ysize
        require(at.x + extent.width <= pitch or extent[1:] == (1, 1), "InvalidPitchValue")
        require(extent.depth == 1 or at.y + extent.height <= pitched.ysize)
        return Box(pitched.ptr + at.x + at.y * pitch + at.z * slice_pitch, pitch, slice_pitch)

    target = side(copy.dstArray, copy.dstPtr, copy.dstPos)
    return _copy(target, side(copy.srcArray, copy.srcPtr, copy.srcPos), extent, copy.kind)


def _fill_1d(dst: int, value: int, size: int) -> Work:
    return fill(Box(dst), Extent(size), value)


def _fill_2d(dst: int, pitch: int, value: int, width: int, height: int) -> Work:
    return fill(Box(dst, pitch), Extent(width, height), value)


def _fill_3d(dst: CData, value: int, extent: CData) -> Work:
    box = Box(dst.ptr, dst.pitch, dst.pitch * dst.ysize)
    return fill(box, Extent(extent.width, extent.height, extent.depth), value)


def _direction(kind: int, allowed: tuple[int, int]) -> int:
    require(kind in allowed or kind == C.cudaMemcpyDefault, "InvalidMemcpyDirection")
    return kind


def _in_variable(symbol: int, offset: int, size: int) -> int:
    if symbol not in units.variables:
        why = "its symbol must be a __device__ or __constant__ variable itself, with no & or quotes"
        raise refusal("copy", why, "InvalidSymbol")
    address, nbytes = units.variable(symbol)
    if offset + size > nbytes:
        raise refusal("copy", f"it ends at byte {offset + size:,} of a variable of {nbytes:,}")
    return address + offset


def _to_symbol(symbol: int, src: int, size: int, offset: int, kind: int) -> Work:
    return copy_1d(_in_variable(symbol, offset, size), src, size, _direction(kind, _TO_DEVICE))


def _from_symbol(dst: int, symbol: int, size: int, offset: int, kind: int) -> Work:
    return copy_1d(dst, _in_variable(symbol, offset, size), size, _direction(kind, _FROM_DEVICE))


def _to_array(dst: int, x: int, y: int, src: int, size: int, kind: int) -> Work:
    return copy_1d(arrays[dst].at(x, y, 0, 0, 1).address, src, size, _direction(kind, _TO_DEVICE))


def _from_array(dst: int, src: int, x: int, y: int, size: int, kind: int) -> Work:
    return copy_1d(dst, arrays[src].at(x, y, 0, 0, 1).address, size, _direction(kind, _FROM_DEVICE))


def _to_array_2d(
    dst: int, x: int, y: int, src: int, pitch: int, width: int, height: int, kind: int
) -> Work:
    target, source = arrays[dst].at(x, y, 0, width, height), _rows(src, pitch, width, height)
    return _copy(target, source, Extent(width, height), _direction(kind, _TO_DEVICE))


def _from_array_2d(
    dst: int, pitch: int, src: int, x: int, y: int, width: int, height: int, kind: int
) -> Work:
    target, source = _rows(dst, pitch, width, height), arrays[src].at(x, y, 0, width, height)
    return _copy(target, source, Extent(width, height), _direction(kind, _FROM_DEVICE))


def cudaMemcpy2DArrayToArray(
    dst: int, x: int, y: int, src: int, src_x: int, src_y: int, width: int, height: int, kind: int
) -> None:
    source = arrays[src].at(src_x, src_y, 0, width, height)
    cudaMemcpy2DToArray(dst, x, y, source.address, source.row_pitch, width, height, kind)


cudaMemcpy, cudaMemcpyAsync = _both_ways(copy_1d)
cudaMemcpyPeer, cudaMemcpyPeerAsync = _both_ways(_copy_peer)
cudaMemcpy2D, cudaMemcpy2DAsync = _both_ways(_copy_2d)
cudaMemcpy3D, cudaMemcpy3DAsync = _both_ways(copy_3d)
cudaMemset, cudaMemsetAsync = _both_ways(_fill_1d)
cudaMemset2D, cudaMemset2DAsync = _both_ways(_fill_2d)
cudaMemset3D, cudaMemset3DAsync = _both_ways(_fill_3d)
cudaMemcpyToSymbol, cudaMemcpyToSymbolAsync = _both_ways(_to_symbol)
cudaMemcpyFromSymbol, cudaMemcpyFromSymbolAsync = _both_ways(_from_symbol)
cudaMemcpyToArray, cudaMemcpyToArrayAsync = _both_ways(_to_array)
cudaMemcpyFromArray, cudaMemcpyFromArrayAsync = _both_ways(_from_array)
cudaMemcpy2DToArray, cudaMemcpy2DToArrayAsync = _both_ways(_to_array_2d)
cudaMemcpy2DFromArray, cudaMemcpy2DFromArrayAsync = _both_ways(_from_array_2d)
