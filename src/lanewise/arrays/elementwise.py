"""Applies a scalar function to arrays on one device, in one kernel."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from lanewise.arrays import kernels, tiling
from lanewise.arrays.kernels import Tiling
from lanewise.errors import ArgumentError
from lanewise.language.elements import PACKET
from lanewise.runtime.array import Array, ArrayType, StreamLike
from lanewise.runtime.device import Device
from lanewise.runtime.jit.kernel import PythonKernel
from lanewise.runtime.layout import Shape
from lanewise.runtime.transfers import overlap

_REMEMBERED = 256  # layouts, for each function


def broadcast_shape(operands: Sequence[Any]) -> Shape:
    return _broadcast(*[getattr(x, "shape", ()) for x in operands])


@lru_cache(maxsize=_REMEMBERED)
def _broadcast(*shapes: Shape) -> Shape:
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        given = " and ".join(map(str, shapes))
        raise ArgumentError(f"the shapes {given} cannot be broadcast together") from None


def check_output(out: Any, shape: Shape, dtype: np.dtype[Any]) -> None:
    """As NumPy checks an `out` argument."""
    if not isinstance(out, Array | np.ndarray):
        raise ArgumentError(f"`out` must be an array, not {type(out).__name__}")
    if shape != out.shape and _broadcast(out.shape, shape) != out.shape:
        raise ArgumentError(f"a result of shape {shape} does not fit `out`, of shape {out.shape}")
    if dtype != out.dtype and not np.can_cast(dtype, out.dtype, "same_kind"):
        raise ArgumentError(f"a result of {dtype} cannot be cast to `out`, of {out.dtype}")


def result_like(
    device: Device, shape: Shape, dtype: np.dtype[Any], operands: Sequence[Any]
) -> Array:
    """A new array laid out as the operands are, so that all can be read along their rows."""
    whole = [x for x in operands if isinstance(x, Array) and x.shape == shape]
    if len(shape) > 1 and whole and all(0 < x.strides[0] < x.strides[-1] for x in whole):
        return Array.empty(device, shape[::-1], dtype, whole[0].T.row_axes).T
    return Array.empty(device, shape, dtype, max((x.row_axes for x in whole), default=0))


class _Flat(NamedTuple):
    """The launch over arrays of one shape, all in C order."""

    kernel: PythonKernel
    threads: int
    elements: int  # for each block


class Elementwise:
    """A function of numbers, as kernels over arrays."""

    def __init__(self, function: Any) -> None:
        self.function = function
        self._kernels: dict[tuple[Any, Tiling], PythonKernel] = {}
        self._flat: dict[Any, _Flat | None] = {}
        self._covers: dict[Any, tiling.Cover] = {}

    def run(
        self, out: Array, operands: Sequence[Any], stream: StreamLike = 0, *, fresh: bool = False
    ) -> None:
        """The operands are numbers, or arrays that broadcast to ``out``, which may overlap them."""
        if not (size := out.size):
            return
        if not fresh:
            operands = [self._detached(x, out, stream) for x in operands]
        shape = out.shape
        types: list[ArrayType | None] = [out.type]
        for x in operands:
            if type(x) is Array and x.shape != shape:
                return self._run_tiled(out, operands, stream)
            types.append(x.type if type(x) is Array else None)
        if (key := tuple(types)) not in self._flat:
            self._flat[key] = self._plan_flat(out, operands)
        if (flat := self._flat[key]) is None:
            return self._run_tiled(out, operands, stream)
        flat.kernel[-(-size // flat.elements), flat.threads, stream](out, *operands)

    @staticmethod
    def _detached(x: Any, out: Array, stream: StreamLike) -> Any:
        """A copy, if writing ``out`` could change the operand before it is read."""
        if type(x) is not Array or x is out or x.device is not out.device or not overlap(x, out):
            return x
        same = (x.buffer, x.offset, x.shape, x.strides, x.itemsize)
        in_step = same == (out.buffer, out.offset, out.shape, out.strides, out.itemsize)
        return x if in_step else x.copy(stream)

    def _kernel(self, make: Callable[..., PythonKernel], chosen: Tiling) -> PythonKernel:
        if (make, chosen) not in self._kernels:
            self._kernels[make, chosen] = make(self.function, chosen)
        return self._kernels[make, chosen]

    def _plan_flat(self, out: Array, operands: Sequence[Any]) -> _Flat | None:
        arrays = [out, *(x for x in operands if type(x) is Array)]
        width, threads = tiling.packet_width(out.device, arrays), tiling.threads_for(out.device)
        for x in arrays:
            if x.type.layout != "C" or (width > 1 and x.type.start_alignment < PACKET):
                return None
        accesses: Any = tuple("rows" if type(x) is Array else "scalar" for x in operands)
        kernel = self._kernel(kernels.flat, Tiling(accesses, 1, width))
        return _Flat(kernel, threads, threads * width)

    def _run_tiled(self, out: Array, operands: Sequence[Any], stream: StreamLike) -> None:
        key = tuple(
            (x.type, x.shape, x.strides) if type(x) is Array else None for x in (out, *operands)
        )
        if (cover := self._covers.get(key)) is None:
            if len(self._covers) >= _REMEMBERED:
                self._covers.clear()
            cover = self._covers[key] = tiling.cover(out, operands)
        layouts = iter(cover.strides)

        def viewed(x: Any) -> Any:
            if type(x) is not Array:
                return x
            strides = next(layouts)
            is_same = (x.shape, x.strides) == (cover.shape, strides)
            return x if is_same else x.view_as(cover.shape, strides, x.offset)

        kernel = self._kernel(cover.make, cover.tiling)
        kernel[cover.blocks, cover.block, stream](viewed(out), *map(viewed, operands))
