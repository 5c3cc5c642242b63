"""`reduce`: combines the elements of an array, in an order that suits the device."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import lru_cache, update_wrapper
from types import FunctionType
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lanewise.arrays import hosts, kernels, tiling
from lanewise.arrays.elementwise import Elementwise
from lanewise.errors import ArgumentError
from lanewise.language.elements import PACKET
from lanewise.language.function import DeviceFunction
from lanewise.runtime.arguments import choose_device
from lanewise.runtime.array import Array, ArrayType, StreamLike
from lanewise.runtime.device import Device
from lanewise.runtime.jit import compiled
from lanewise.runtime.jit.forall import moves_packets
from lanewise.runtime.jit.kernel import PythonKernel
from lanewise.runtime.layout import Shape, dense_strides

# No thread combines more than this many values in a row, which bounds the rounding error of a sum.
_RUN = 128
_BATCH = 4  # loads that a thread has in flight
_SHORT = 64  # an axis up to this long is not worth a block
_CPU_THREADS = 64  # one vector, so that a block reads straight through memory
_BLOCKS_PER_UNIT = 32


class _Layout(NamedTuple):
    shape: Shape
    strides: Shape


class _Pass(NamedTuple):
    """One launch, which reduces pieces of the last axis to (all other axes, pieces)."""

    source: _Layout
    result: _Layout
    kernel: PythonKernel
    blocks: int
    threads: int
    piece: int


def reduced(
    combine: Any, array: Array, axes: tuple[int, ...], dtype: np.dtype[Any], stream: StreamLike
) -> Array:
    """The array without those axes; it is not empty."""
    passes, result = _plan(combine, array.type, _Layout(array.shape, array.strides), axes, dtype)
    for source, layout, kernel, blocks, threads, piece in passes:
        if (array.shape, array.strides) != source:
            array = array.view_as(*source, array.offset)
        out = Array.empty(array.device, layout.shape, dtype)
        if out.strides != layout.strides:
            out = out.view_as(*layout, 0)
        kernel[blocks, threads, stream](out, array, piece)
        array = out
    return array.view_as(*result, 0)


@lru_cache(maxsize=256)
def _plan(
    combine: Any, kind: ArrayType, given: _Layout, axes: tuple[int, ...], dtype: np.dtype[Any]
) -> tuple[list[_Pass], _Layout]:
    """The launches, and the layout of what the last one leaves."""
    kept = [k for k in range(kind.ndim) if k not in axes]
    order = sorted(kept, key=lambda k: -abs(given.strides[k]))
    shape, strides = (tuple(each[k] for k in order) for each in given)
    sizes, [steps] = tiling.merged(
        tuple(given.shape[k] for k in axes), [tuple(given.strides[k] for k in axes)]
    )
    source = _Layout((*shape, *(sizes or (1,))), (*strides, *(steps or (kind.dtype.itemsize,))))
    lines, passes = math.prod(shape), list[_Pass]()
    while not passes or math.prod(source.shape) > lines:
        element, start = (dtype, PACKET) if passes else (kind.dtype, kind.start_alignment)
        passes.append(_pass(combine, kind.device, source, element, start, dtype, len(sizes) > 1))
        source = passes[-1].result
        if len(sizes) > 1:  # the partial results of all the reduced axes now lie in one
            length, sizes = math.prod(source.shape) // lines, ()
            source = _Layout((lines, length), (length * dtype.itemsize, dtype.itemsize))
    placed = dict(zip(order, dense_strides(shape, dtype.itemsize), strict=True))
    return passes, _Layout(tuple(given.shape[k] for k in kept), tuple(placed[k] for k in kept))


def _pass(
    combine: Any,
    device: Device,
    source: _Layout,
    element: np.dtype[Any],
    start_alignment: int,
    dtype: np.dtype[Any],
    in_c_order: bool,
) -> _Pass:
    size, length, step = math.prod(source.shape), source.shape[-1], source.strides[-1]
    lines, threads = size // length, tiling.threads_for(device)
    finer = any(abs(stride) < abs(step) and n > 1 for n, stride in zip(*source, strict=True))
    if (finer and lines >= _SHORT) or (length <= _SHORT and lines > 1):
        shape = lines, -(-length // _RUN)
        strides = (
            dense_strides(shape, dtype.itemsize)
            if in_c_order
            else (dtype.itemsize, lines * dtype.itemsize)
        )
        blocks = shape[1] * -(-lines // threads)
        return _Pass(
            source, _Layout(shape, strides), kernels.across(combine), blocks, threads, _RUN
        )

    outer = (stride for n, stride in zip(source.shape[:-1], source.strides, strict=False) if n > 1)
    packed = step == element.itemsize and math.gcd(start_alignment, *outer) == PACKET
    width = PACKET // element.itemsize if packed and moves_packets(device) else 1
    threads = threads if moves_packets(device) else min(threads, _CPU_THREADS)
    least = threads * width * _BATCH
    turns = -(-size // (least * device.properties.compute_units * _BLOCKS_PER_UNIT))
    piece = least * min(max(turns, 4), _RUN)
    shape = lines, -(-length // piece)
    result = _Layout(shape, dense_strides(shape, dtype.itemsize))
    return _Pass(
        source, result, kernels.along(combine, width, _BATCH), math.prod(shape), threads, piece
    )


@lru_cache(maxsize=64)
def _elementwise(combine: Any) -> Elementwise:
    return Elementwise(combine)


def reduce_array(
    combine: Any,
    array: Array,
    axis: Any,
    dtype: np.dtype[Any],
    *,
    initial: Any = None,
    identity: Any = None,
    out: Array | None = None,
    keepdims: bool = False,
    stream: StreamLike = 0,
) -> Any:
    """As NumPy's `ufunc.reduce`. Without `out`, a result of no axes is a NumPy scalar."""
    axes = tuple(range(array.ndim)) if axis is None else normalize_axis_tuple(axis, array.ndim)
    if array.size:
        wide = np.dtype(np.float32) if dtype == np.float16 else dtype
        result = reduced(combine, array, axes, wide, stream)
        if initial is not None:
            _elementwise(combine).run(result, [wide.type(initial), result], stream)
    elif initial is None and identity is None and not all(array.shape[k] for k in axes):
        raise ArgumentError("an empty array cannot be reduced without an initial value")
    else:
        shape = tuple(size for k, size in enumerate(array.shape) if k not in axes)
        result = Array.empty(array.device, shape, dtype)
        result.fill(
            np.asarray((identity or 0) if initial is None else initial).astype(dtype), stream
        )
    if keepdims:
        result = result[*(None if k in axes else slice(None) for k in range(array.ndim)), ...]
    if out is not None:
        if not isinstance(out, Array) or out.shape != result.shape:
            raise ArgumentError(f"`out` must be a device array of shape {result.shape}")
        out.copy_to_device(
            result if result.dtype == out.dtype else result.astype(out.dtype, stream), stream
        )
        return out
    if not result.ndim:
        return result.copy_to_host(stream=stream).astype(dtype, copy=False)[()]
    return result if result.dtype == dtype else result.astype(dtype, stream)


class Reduce:
    """Makes a reduction of a function of two numbers, which must be associative and commutative."""

    def __init__(self, function: Callable[..., Any]) -> None:
        function = getattr(function, "scalar_function", function)
        if isinstance(function, FunctionType):
            function = DeviceFunction(function, boundscheck=True)
            update_wrapper(self, function.py_func, updated=())
        self.function = function
        self._dtypes: dict[Any, tuple[np.dtype[Any], Callable[[], bool] | None]] = {}

    def __call__(
        self,
        arr: Any,
        size: int | None = None,
        res: Array | None = None,
        init: Any = None,
        stream: StreamLike = 0,
        *,
        axis: Any = None,
        dtype: Any = None,
    ) -> Any:
        """Reduces the whole array, or the axes named, starting from `init` if there is one.

        `size` limits it to the first elements. With `res`, the result goes to `res[0]` and nothing
        waits for it. `dtype` is that of the running totals; the default is what the function gives.
        """
        given = hosts.operand(arr)
        device = choose_device("reduce", [given, res], stream)
        array = hosts.placed(
            given if isinstance(given, Array) else np.asarray(given), device, stream
        )
        if size is not None:
            array = array[:size]
        found = self._dtypes.get((device, array.dtype))
        if found is None or (found[1] and not found[1]()):
            found = compiled.result_dtype(self.function, device, (array.dtype, array.dtype))
            self._dtypes[device, array.dtype] = found
        result = reduce_array(
            self.function,
            array,
            axis,
            found[0] if dtype is None else np.dtype(dtype),
            initial=init,
            identity=0,
            out=None if res is None else res[0, ...],
            stream=stream,
        )
        if res is not None:
            return None
        on_host = isinstance(result, Array) and not isinstance(given, Array)
        return result.copy_to_host(stream=stream) if on_host else result

    def __reduce__(self) -> tuple[Any, ...]:
        return Reduce, (self.function,)


reduce = Reduce
