"""Chooses how threads cover the arrays of an elementwise operation."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from lanewise.arrays import kernels
from lanewise.arrays.kernels import Access, Tiling
from lanewise.backends.interface import Dim3
from lanewise.language.elements import PACKET
from lanewise.runtime.array import Array
from lanewise.runtime.device import Device
from lanewise.runtime.jit.forall import moves_packets
from lanewise.runtime.jit.kernel import PythonKernel
from lanewise.runtime.layout import Shape, memory_order

THREADS = 256
_ROW_BYTES = 64  # the most that a thread moves of one row of one array
_TILE_HEIGHT = 8  # more rows would not fit in registers
_TRANSPOSING_BLOCK = (8, 32, 1)  # a warp then reads whole sectors along both rows and columns
_STAGING_BLOCK = (32, 8, 1)
_STAGING_BYTES = 20 << 10  # of shared memory, so that several blocks fit beside each other


class Cover(NamedTuple):
    """The arrays' common shape and their strides, with the launch that covers them."""

    shape: Shape
    strides: list[Shape]
    make: Callable[..., PythonKernel]
    tiling: Tiling
    blocks: int
    block: Dim3


def threads_for(device: Device) -> int:
    return min(THREADS, 1 << device.properties.max_threads_per_block.bit_length() - 1)


def packet_width(device: Device, arrays: Sequence[Array]) -> int:
    """The elements of a row that one thread takes."""
    if not moves_packets(device) or any(array.dtype.kind not in "biufc" for array in arrays):
        return 1
    sizes = [array.itemsize for array in arrays]
    return min(PACKET // min(sizes), _ROW_BYTES // max(sizes))


def is_aligned(array: Array, strides: Sequence[int], elements: int) -> bool:
    """Whether packets of that many elements may start at every multiple of these strides."""
    return (
        math.gcd(array.type.start_alignment, *strides) % min(elements * array.itemsize, PACKET) == 0
    )


def merged(shape: Shape, strides: Sequence[Shape]) -> tuple[Shape, list[Shape]]:
    """The same elements in the fewest axes, in the order of the first array's memory."""
    axes: list[tuple[int, list[int]]] = []
    for axis in memory_order(strides[0]):
        size, steps = shape[axis], [each[axis] for each in strides]
        if axes and axes[-1][1] == [step * size for step in steps]:
            axes[-1] = (axes[-1][0] * size, steps)
        elif size != 1:
            axes.append((size, steps))
    return tuple(size for size, _ in axes), [
        tuple(s[k] for _, s in axes) for k in range(len(strides))
    ]


def broadcast_strides(array: Array, shape: Shape) -> Shape:
    own = (
        0 if size == 1 else stride for size, stride in zip(array.shape, array.strides, strict=True)
    )
    return (0,) * (len(shape) - array.ndim) + tuple(own)


def cover(out: Array, operands: Sequence[object]) -> Cover:
    arrays = [out, *(x for x in operands if isinstance(x, Array))]
    shape, strides = merged(out.shape, [broadcast_strides(array, out.shape) for array in arrays])
    missing = max(2 - len(shape), 0)
    shape, strides = (1,) * missing + shape, [(0,) * missing + each for each in strides]

    # If an operand is dense along some other axis than the last, that becomes the tiles' rows.
    crossing = [
        each.index(array.itemsize)
        for array, each in zip(arrays, strides, strict=True)
        if array.itemsize in each[:-1] and abs(each[-1]) > array.itemsize
    ]
    if crossing:
        order = [*(k for k in range(len(shape) - 1) if k != crossing[0]), crossing[0], -1]
        shape, strides = (
            tuple(shape[k] for k in order),
            [tuple(s[k] for k in order) for s in strides],
        )

    pairs = list(zip(arrays, strides, strict=True))
    device, (*outer, rows, columns) = out.device, shape
    threads = threads_for(device)
    turns = bool(crossing) and min(rows, columns) >= 16 and threads == THREADS

    def covered(make: Any, accesses: list[Access], tile: tuple[int, int], block: Dim3) -> Cover:
        given = iter(accesses[1:])
        tiling = Tiling(
            tuple(next(given) if isinstance(x, Array) else "scalar" for x in operands), *tile
        )
        down, across = tile if make is kernels.staged else (tile[0] * block[1], tile[1] * block[0])
        return Cover(
            shape,
            strides,
            make,
            tiling,
            math.prod(outer) * -(-rows // down) * -(-columns // across),
            block,
        )

    # The widest packets that the alignment allows.
    width = packet_width(device, arrays)
    while width > 1:
        height = min(width, _TILE_HEIGHT) if turns else 1
        accesses = [_access(*pair, height, width) for pair in pairs]
        if accesses[0] == "rows" and columns >= width and turns == ("columns" in accesses):
            block = _TRANSPOSING_BLOCK if turns else _block(threads, rows, -(-columns // width))
            return covered(kernels.tiled, accesses, (height, width), block)
        width = width // 2 if width * min(array.itemsize for array in arrays) > 8 else 1

    accesses = ["repeated" if each[-1] == 0 else "elements" for each in strides]
    turned = [k for k, (x, each) in enumerate(pairs) if each[-2] == x.itemsize < abs(each[-1])]
    plain = all(array.dtype.kind in "biufc" for array in arrays)
    for side in (64, 32) if moves_packets(device) else (32,):
        if (
            turns
            and plain
            and side * side * sum(arrays[k].itemsize for k in turned) <= _STAGING_BYTES
        ):
            accesses = ["columns" if k in turned else access for k, access in enumerate(accesses)]
            return covered(kernels.staged, accesses, (side, side), _STAGING_BLOCK)
    # On a GPU, several rows keep enough loads in flight.
    height = _TILE_HEIGHT if plain and moves_packets(device) and rows >= _TILE_HEIGHT else 1
    return covered(kernels.tiled, accesses, (height, 1), _block(threads, rows // height, columns))


def _access(array: Array, strides: Shape, height: int, width: int) -> Access:
    *outer, down, across = strides
    if across == array.itemsize and is_aligned(array, [*outer, down], width):
        return "rows"
    if across == 0:
        return "repeated"
    if height > 1 and down == array.itemsize and is_aligned(array, [*outer, across], height):
        return "columns"
    return "elements"


def _block(threads: int, down: int, across: int) -> Dim3:
    # Each shape is compiled anew, so there are few: as wide as a row, unless that idles many.
    for x in (threads, 64, 16, 4):
        if x <= threads and (down == 1 or -(-across // x) * x <= 1.25 * across):
            return x, threads // x, 1
    x = min(threads, 4 if across > 1 else 1)
    return x, threads // x, 1
