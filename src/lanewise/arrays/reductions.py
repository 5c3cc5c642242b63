"""`reduce`: combines the elements of an array, in an order that suits the device."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, update_wrapper
from types import FunctionType
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from lanewise.arrays import hosts, kernels, tiling
from lanewise.arrays.elementwise import Elementwise
from lanewise.errors import ArgumentError
from lanewise.language.function import DeviceFunction
from lanewise.runtime import layout
from lanewise.runtime.arguments import choose_device
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.jit import compiled
from lanewise.runtime.jit.forall import moves_packets

# No thread combines more than this many values in a row, which bounds the rounding error of a sum.
_RUN = 128
_BATCH = 4  # loads that a thread has in flight
_SHORT = 64  # an axis up to this long is not worth a block
_CPU_THREADS = 64  # one vector, so that a block reads straight through memory
_BLOCKS_PER_UNIT = 16


def reduced(
    combine: Any, array: Array, axes: Sequence[int], dtype: np.dtype[Any], stream: StreamLike
) -> Array:
    """The array without those axes, none of which is empty."""
    kept = sorted(set(range(array.ndim)) - set(axes), key=lambda k: -abs(array.strides[k]))
    shape = tuple(array.shape[k] for k in kept)
    sizes, [steps] = tiling.merged(
        tuple(array.shape[k] for k in axes), [tuple(array.strides[k] for k in axes)]
    )
    strides = (*(array.strides[k] for k in kept), *(steps or (array.itemsize,)))
    if (array.shape, array.strides) != (whole := ((*shape, *(sizes or (1,))), strides)):
        array = array.view_as(*whole, array.offset)
    while math.prod(shape):
        array = _pieces(combine, array, dtype, stream)
        if array.size == math.prod(shape):
            break
        if len(sizes) > 1:  # the partial results of all the axes can now be one
            array, sizes = (array if array.is_c_contiguous() else array.copy(stream)), ()
            array = array.reshape(math.prod(shape), -1)
    else:
        array = Array.empty(array.device, shape, dtype)
    result = array.view_as(shape, layout.dense_strides(shape, dtype.itemsize), array.offset)
    return result.transpose(*np.argsort(kept).tolist()) if len(kept) > 1 else result


def _pieces(combine: Any, array: Array, dtype: np.dtype[Any], stream: StreamLike) -> Array:
    """Reduces pieces of the last axis, giving (all other axes, pieces)."""
    device, length, step = array.device, array.shape[-1], abs(array.strides[-1])
    lines, threads = array.size // length, tiling.threads_for(device)
    is_outer = lines >= _SHORT and any(
        abs(stride) < step and size > 1
        for size, stride in zip(array.shape, array.strides, strict=True)
    )
    if is_outer or (length <= _SHORT and lines > 1):
        count = -(-length // _RUN)
        out = Array.empty(device, (count, lines), dtype).T
        kernels.across(combine)[count * -(-lines // threads), threads, stream](out, array, _RUN)
        return out
    width = tiling.packet_width(device, [array])
    if array.strides[-1] != array.itemsize or not tiling.is_aligned(
        array, array.strides[:-1], width
    ):
        width = 1
    threads = threads if moves_packets(device) else min(threads, _CPU_THREADS)
    least = threads * width * _BATCH
    wanted = device.properties.compute_units * _BLOCKS_PER_UNIT
    piece = least * min(max(array.size // (least * wanted), 4 if array.size > least else 1), _RUN)
    out = Array.empty(device, (lines, -(-length // piece)), dtype)
    kernels.along(combine, width, _BATCH)[out.size, threads, stream](out, array, piece)
    return out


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
    axes = range(array.ndim) if axis is None else normalize_axis_tuple(axis, array.ndim)
    if all(array.shape[k] for k in axes):
        wide = np.dtype(np.float32) if dtype == np.float16 else dtype
        result = reduced(combine, array, axes, wide, stream)
        if initial is not None:
            _elementwise(combine).run(result, [wide.type(initial), result], stream)
    elif initial is None and identity is None:
        raise ArgumentError("an empty array cannot be reduced without an initial value")
    else:
        shape = tuple(size for k, size in enumerate(array.shape) if k not in axes)
        result = Array.empty(array.device, shape, dtype)
        result.fill(identity if initial is None else initial, stream)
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
