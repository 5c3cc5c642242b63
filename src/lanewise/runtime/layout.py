"""The geometry of strided arrays. Strides and offsets are in bytes."""

import itertools
import math
import operator
from collections.abc import Iterator
from typing import Any, NamedTuple

from lanewise.backends.interface import Extent
from lanewise.errors import ArgumentError

Shape = tuple[int, ...]

PITCH_ALIGNMENT = 512
_MAX_PITCH = 2**31 - 1  # drivers hold a pitch in an int


def as_shape(shape: Any) -> Shape:
    try:
        sizes = tuple(map(operator.index, shape if hasattr(shape, "__len__") else (shape,)))
    except TypeError:
        raise ArgumentError(f"a shape is an integer or a tuple of them, not {shape!r}") from None
    if sizes and min(sizes) < 0:
        raise ArgumentError(f"the shape {sizes} has a negative size")
    return sizes


def dense_strides(shape: Shape, itemsize: int) -> Shape:
    """The strides of an array in C order."""
    strides = []
    for size in reversed(shape):
        strides.append(itemsize)
        itemsize *= size or 1
    return tuple(reversed(strides))


def is_dense(shape: Shape, strides: Shape, itemsize: int, pitch: int = 0) -> bool:
    """Whether an array is in C order with no gaps, but for rows that are `pitch` apart."""
    expected = itemsize
    for axis in reversed(range(len(shape))):
        if shape[axis] != 1 and strides[axis] != expected:
            if strides[axis] != pitch or expected > pitch or axis == len(shape) - 1:
                return 0 in shape
            expected = pitch
        expected *= shape[axis]
    return True


def span(shape: Shape, strides: Shape, itemsize: int) -> tuple[int, int]:
    """The offsets from the first element at which an array's bytes start and end."""
    if 0 in shape:
        return 0, 0
    low = high = 0
    for size, stride in zip(shape, strides, strict=True):
        if stride < 0:
            low += (size - 1) * stride
        else:
            high += (size - 1) * stride
    return low, high + itemsize


def index(shape: Shape, strides: Shape, key: Any) -> tuple[Shape, Shape, int]:
    """The shape, strides and offset of `array[key]`, by NumPy's basic indexing."""
    keys = list(key) if isinstance(key, tuple) else [key]
    ellipses = [i for i, part in enumerate(keys) if part is Ellipsis]
    used = sum(part is not None for part in keys) - len(ellipses)
    if used > len(shape) or len(ellipses) > 1:
        raise IndexError(f"too many indices for an array of shape {shape}")
    at = ellipses[0] if ellipses else len(keys)
    keys[at : at + 1] = [slice(None)] * (len(shape) - used)

    new_shape, new_strides, offset, axis = [], [], 0, 0
    for part in keys:
        if part is None:
            new_shape.append(1)
            new_strides.append(0)
            continue
        size, stride = shape[axis], strides[axis]
        if isinstance(part, slice):
            chosen = range(size)[part]
            new_shape.append(len(chosen))
            new_strides.append(stride * chosen.step if len(chosen) > 1 else stride)
            offset += stride * chosen.start if chosen else 0
        else:
            offset += stride * _position(part, axis, size)
        axis += 1
    return tuple(new_shape), tuple(new_strides), offset


def _position(part: Any, axis: int, size: int) -> int:
    if isinstance(part, bool) or not hasattr(part, "__index__") or getattr(part, "shape", None):
        kind = type(part).__name__
        raise IndexError(f"a device array takes integers, slices, ... and None, not a {kind}")
    position = operator.index(part)
    if not -size <= position < size:
        raise IndexError(f"index {position} is out of bounds for axis {axis} with size {size}")
    return position % size


def memory_order(strides: Shape) -> list[int]:
    """The axes from the one with the longest stride to the one with the shortest."""
    return sorted(range(len(strides)), key=lambda axis: -abs(strides[axis]))


class Axis(NamedTuple):
    size: int
    target: int  # the stride on each side of a copy
    source: int


class Boxes(NamedTuple):
    """A strided copy as one box, repeated along the `outer` axes."""

    extent: Extent
    row: Axis
    slice: Axis
    outer: list[Axis]

    @property
    def repeats(self) -> int:
        return math.prod(axis.size for axis in self.outer)

    def offsets(self) -> Iterator[tuple[int, int]]:
        """Where each box starts in the target and in the source."""
        for position in itertools.product(*(range(axis.size) for axis in self.outer)):
            steps = list(zip(position, self.outer, strict=True))
            yield sum(i * axis.target for i, axis in steps), sum(i * a.source for i, a in steps)


def boxes(shape: Shape, itemsize: int, target: Shape, source: Shape) -> Boxes:
    """Split a copy between two sets of strides into as few boxes as we can."""
    axes = [Axis(itemsize, 1, 1)]  # innermost first
    for i in reversed(memory_order(target)):
        inner = axes[-1]
        if (target[i], source[i]) == (inner.size * inner.target, inner.size * inner.source):
            axes[-1] = inner._replace(size=inner.size * shape[i])
        elif shape[i] != 1:
            axes.append(Axis(shape[i], target[i], source[i]))
    width = axes.pop(0).size

    def take(fits: list[Axis]) -> Axis:
        if not fits:
            return Axis(1, 0, 0)
        axes.remove(fits[0])
        return fits[0]

    def stacks(stride: int, pitch: int) -> bool:
        return stride >= row.size * pitch and stride % pitch == 0

    row = take([a for a in axes if all(width <= pitch <= _MAX_PITCH for pitch in a[1:])])
    slices = [a for a in axes if row.size > 1 and all(map(stacks, a[1:], row[1:]))]
    depth = take(slices)
    return Boxes(Extent(width, row.size, depth.size), row, depth, axes)
