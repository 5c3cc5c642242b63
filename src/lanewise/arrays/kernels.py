"""The kernels behind array arithmetic, written in the kernel language.

On a GPU a thread takes a small tile, and moves each row of it as one wide packet. An operand that
is transposed arrives in packets too, as the tile's columns. On a CPU a tile is one element.
"""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from lanewise.language import api as lw
from lanewise.language.library import copy_packet
from lanewise.runtime.jit.kernel import PythonKernel, jit

__kernel_library__ = True

# How an operand's tile is read: in packets along rows or columns, as one value for each row, or
# element by element. A scalar is not read at all.
Access = Literal["rows", "columns", "repeated", "elements", "scalar"]


class Tiling(NamedTuple):
    accesses: tuple[Access, ...]
    height: int = 1
    width: int = 1


def _ceiling(count: Any, size: Any) -> Any:
    return (count + size - 1) // size


def _unravel(position: Any, shape: Any) -> Any:
    if len(shape) < 2:
        return (position,)[: len(shape)]
    rest, last = divmod(position, max(shape[-1], 1))
    return (*_unravel(rest, shape[:-1]), last)


def _fetch(tile: Any, array: Any, access: Any, row: Any, column: Any) -> None:
    height, width = tile.shape
    for r in range(height):
        if access == "rows":
            copy_packet(tile[r], array[row + r], 0, column, width)
        elif access == "columns":  # so the tile is stored transposed
            copy_packet(tile[r], array.T[column + r], 0, row, width)
        else:
            for c in range(width):
                tile[r, c] = array[row + r, 0 if access == "repeated" else column + c]


def _apply(function: Any, tiling: Any, row: Any, column: Any, out: Any, operands: Any) -> None:
    """Computes the tile of a 2-D array that starts at a row and a column."""
    accesses, height, width = tiling
    rows, columns = out.shape
    if height * width == 1:
        if row < rows and column < columns:
            out[row, column] = function(*_elements(operands, accesses, row, column))
    elif row + height <= rows and column + width <= columns:
        tiles = [
            x
            if access == "scalar"
            else lw.local.array(
                (width, height) if access == "columns" else (height, width), x.dtype
            )
            for x, access in zip(operands, accesses, strict=True)
        ]
        for tile, x, access in zip(tiles, operands, accesses, strict=True):
            if access != "scalar":
                _fetch(tile, x, access, row, column)
        upright = [t.T if how == "columns" else t for t, how in zip(tiles, accesses, strict=True)]
        packet = lw.local.array(width, out.dtype)
        for r in range(height):
            for c in range(width):
                packet[c] = function(*_elements(upright, accesses, r, c))
            if width > 1:
                copy_packet(out[row + r], packet, column, 0, width)
            else:
                out[row + r, column] = packet[0]
    else:
        for r in range(row, min(row + height, rows)):
            for c in range(column, min(column + width, columns)):
                out[r, c] = function(*_elements(operands, accesses, r, c))


def _elements(operands: Any, accesses: Any, row: Any, column: Any) -> Any:
    return [
        x if access == "scalar" else x[row, 0 if access == "repeated" else column]
        for x, access in zip(operands, accesses, strict=True)
    ]


def flat(function: Any, tiling: Tiling) -> PythonKernel:
    """For arrays of one shape, all in C order."""

    @jit(boundscheck=False)
    def elementwise(out: Any, *operands: Any) -> None:
        pairs = zip(operands, tiling.accesses, strict=True)
        rows = [x if access == "scalar" else x.ravel()[None] for x, access in pairs]
        _apply(function, tiling, 0, lw.grid(1) * tiling.width, out.ravel()[None], rows)

    return elementwise


def tiled(function: Any, tiling: Tiling) -> PythonKernel:
    """For arrays of one shape with two or more axes. Blocks are numbered along x alone."""

    @jit(boundscheck=False)
    def elementwise(out: Any, *operands: Any) -> None:
        across, down = lw.blockDim.x, lw.blockDim.y
        *outer, rows, columns = out.shape
        blocks = _ceiling(rows, down * tiling.height), _ceiling(columns, across * tiling.width)
        *plane, y, x = _unravel(lw.blockIdx.x, (*outer, *blocks))
        row = (y * down + lw.threadIdx.y) * tiling.height
        column = (x * across + lw.threadIdx.x) * tiling.width
        pairs = zip(operands, tiling.accesses, strict=True)
        planes = [x if access == "scalar" else x[tuple(plane)] for x, access in pairs]
        _apply(function, tiling, row, column, out[tuple(plane)], planes)

    return elementwise


def staged(function: Any, tiling: Tiling) -> PythonKernel:
    """Like `tiled`, but a whole block takes one square tile, and turns transposed operands round in
    shared memory. This needs no alignment, and suits a CPU."""

    @jit(boundscheck=False)
    def elementwise(out: Any, *operands: Any) -> None:
        accesses, side, _ = tiling
        *outer, rows, columns = out.shape
        *plane, y, x = _unravel(
            lw.blockIdx.x, (*outer, _ceiling(rows, side), _ceiling(columns, side))
        )
        top, left = y * side, x * side
        own = [
            (j + lw.threadIdx.y, i + lw.threadIdx.x)
            for j in range(0, side, lw.blockDim.y)
            for i in range(0, side, lw.blockDim.x)
        ]
        pairs = zip(operands, accesses, strict=True)
        planes = [x if access == "scalar" else x[tuple(plane)] for x, access in pairs]
        # The padding puts the elements of a column in different banks.
        tiles = [
            lw.shared.array((side, side + max(4 // x.itemsize, 1)), x.dtype)
            if access == "columns"
            else None
            for x, access in zip(planes, accesses, strict=True)
        ]
        for tile, x in zip(tiles, planes, strict=True):
            if tile is not None:
                for c, r in own:
                    if top + r < rows and left + c < columns:
                        tile[c, r] = x[top + r, left + c]
        lw.syncthreads()

        results = lw.local.array(len(own), out.dtype)  # stored last, so that no load waits for one
        for k, (r, c) in enumerate(own):
            if top + r < rows and left + c < columns:
                direct = _elements(planes, accesses, top + r, left + c)
                results[k] = function(
                    *[x if t is None else t[c, r] for x, t in zip(direct, tiles, strict=True)]
                )
        for k, (r, c) in enumerate(own):
            if top + r < rows and left + c < columns:
                out[tuple(plane)][top + r, left + c] = results[k]

    return elementwise


@lru_cache(maxsize=256)
def along(combine: Callable[..., Any], width: int, batch: int) -> PythonKernel:
    """Reduces pieces of the last axis, a block to each. ``out`` is (all other axes, pieces).

    A thread has ``batch`` packets of ``width`` elements in flight at once.
    """

    @jit(boundscheck=False)
    def reduce_along(out: Any, array: Any, length: Any) -> None:
        totals = lw.shared.array(lw.blockDim.x, out.dtype)
        packets = lw.local.array((batch, width), array.dtype)
        line, piece = divmod(lw.blockIdx.x, max(out.shape[1], 1))
        values = array[_unravel(line, array.shape[:-1])]
        start = piece * length
        end = min(start + length, len(values))
        thread, threads = lw.threadIdx.x, lw.blockDim.x
        step = threads * width
        rounds = max(end - start, 0) // (step * batch)

        # Starting from an element, not an identity, suits any function.
        total = out.dtype.type(values[min(start + thread, end - 1)])
        for turn in range(rounds):
            for k in range(batch):
                at = start + (turn * batch + k) * step + thread * width
                if width > 1:
                    copy_packet(packets[k], values, 0, at, width)
                else:
                    packets[k, 0] = values[at]
            part = _tree(combine, [out.dtype.type(x) for x in packets.ravel()])
            total = out.dtype.type(combine(total, part) if turn else part)
        rest = start + rounds * step * batch + thread + (0 if rounds else threads)
        for at in range(rest, end, threads):
            total = out.dtype.type(combine(total, out.dtype.type(values[at])))
        totals[thread] = total

        for half in [threads >> k for k in range(1, 11) if threads >> k]:
            lw.syncthreads()
            if thread < half and thread + half < end - start:
                totals[thread] = combine(totals[thread], totals[thread + half])
        if thread == 0:
            out[line, piece] = totals[0]

    return reduce_along


def _tree(combine: Any, items: Any) -> Any:
    if len(items) == 1:
        return items[0]
    half = len(items) // 2
    return combine(_tree(combine, items[:half]), _tree(combine, items[half:]))


@lru_cache(maxsize=256)
def across(combine: Callable[..., Any]) -> PythonKernel:
    """Like `along`, with a thread to each piece: for a last axis that is short or not dense."""

    @jit(boundscheck=False)
    def reduce_across(out: Any, array: Any, length: Any) -> None:
        piece, group = divmod(lw.blockIdx.x, max(_ceiling(len(out), lw.blockDim.x), 1))
        line = group * lw.blockDim.x + lw.threadIdx.x
        if line < len(out):
            values = array[_unravel(line, array.shape[:-1])]
            total = out.dtype.type(values[piece * length])
            for at in range(piece * length + 1, min((piece + 1) * length, len(values))):
                total = out.dtype.type(combine(total, out.dtype.type(values[at])))
            out[line, piece] = total

    return reduce_across
