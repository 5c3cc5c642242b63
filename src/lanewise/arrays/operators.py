"""The arrays' operators, casts and reductions: NumPy's ufuncs, with NumPy's result types."""

import warnings
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from lanewise.arrays import hosts, reductions
from lanewise.arrays.elementwise import Elementwise, broadcast_shape
from lanewise.arrays.vectorized import compute, kind_of
from lanewise.errors import ArgumentError
from lanewise.language import builtins
from lanewise.runtime.arguments import choose_device
from lanewise.runtime.array import Array, StreamLike

__kernel_library__ = True

_POWERS = {2: np.square, 0.5: np.sqrt, -1: np.reciprocal}  # as NumPy does for these exponents
_COMPARISONS = (np.less, np.less_equal, np.greater, np.greater_equal, np.equal, np.not_equal)
_REDUCIBLE = (
    *(np.add, np.multiply, np.minimum, np.maximum, np.fmin, np.fmax),
    *(np.logical_and, np.logical_or, np.bitwise_and, np.bitwise_or, np.bitwise_xor),
)


class _Loop(NamedTuple):
    work: Elementwise
    inputs: tuple[np.dtype[Any], ...]
    output: np.dtype[Any]


@cache
def _elementwise(ufunc: np.ufunc, wrap: Any = None) -> Elementwise:
    """With ``wrap``, integers are wrapped to that type before they are stored in a wider one."""
    if builtins.find(ufunc) is None:
        raise ArgumentError(
            f"device arrays have no np.{ufunc.__name__}; write it with lw.vectorize or as a kernel"
        )
    return Elementwise(ufunc if wrap is None else lambda *operands: wrap.type(ufunc(*operands)))


@lru_cache(maxsize=1024, typed=True)
def _loop(ufunc: np.ufunc, *kinds: Any) -> _Loop:
    work = _elementwise(ufunc)
    *inputs, output = ufunc.resolve_dtypes((*kinds, None))
    return _Loop(work, tuple(inputs), output)


def apply(ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    """NumPy's `__array_ufunc__`."""
    # Most calls have dense arrays of one shape, and on small ones their time is all overhead.
    if method == "__call__" and len(inputs) == 2 and not options and ufunc.nout == 1:
        a, b = inputs
        if type(a) is Array and a.type.layout == "C":
            if type(b) is Array and a.shape == b.shape and b.type.layout == "C":
                return _quickly(_loop(ufunc, a.dtype, b.dtype), a, b)
            if type(b) in (int, float) and ufunc is not np.power and ufunc not in _COMPARISONS:
                loop = _loop(ufunc, a.dtype, kind_of(b))
                return _quickly(loop, a, loop.inputs[1].type(b))
    [out] = options.pop("out", [None]) if ufunc.nout == 1 and method == "__call__" else [None]
    if method == "reduce":
        return _reduce(ufunc, *inputs, **options)
    if method != "__call__" or options:
        what = f"the option `{next(iter(options))}`" if method == "__call__" else f"`{method}`"
        raise ArgumentError(f"np.{ufunc.__name__} on device arrays does not have {what}")
    if ufunc is np.divmod:
        return tuple(apply(part, method, *inputs) for part in (np.floor_divide, np.remainder))
    try:
        operands = [hosts.operand(x) for x in inputs]
    except ArgumentError:
        if ufunc in (np.equal, np.not_equal):  # as with `a == None`
            return ufunc is np.not_equal
        raise
    return _call(ufunc, operands, out)


def _quickly(loop: _Loop, a: Array, b: Any) -> Array:
    loop.work.run(result := Array.empty(a.device, a.shape, loop.output), (a, b), fresh=True)
    return result


def _call(ufunc: np.ufunc, operands: list[Any], out: Any) -> Any:
    work, wanted, dtype = _loop(ufunc, *map(kind_of, operands))
    base, exponent = operands[0], operands[-1]
    is_special = ufunc is np.power and type(exponent) in (int, float) and exponent in _POWERS
    if is_special and base.dtype == dtype and (dtype.kind in "fc" or exponent == 2):
        return _call(_POWERS[exponent], [base], out)
    # A Python number takes the loop's type, and as in NumPy must fit it, except in a comparison.
    for k, x in enumerate(operands):
        if not hasattr(x, "dtype") and not (ufunc in _COMPARISONS and wanted[k].kind in "iuO"):
            operands[k] = wanted[k].type(x)
    if out is not None and out.dtype != dtype and dtype.kind in "iu":
        work = _elementwise(ufunc, dtype)
    device = choose_device(f"np.{ufunc.__name__}", [*operands, out], None)
    return compute(work, dtype, device, operands, out)


def _reduce(
    ufunc: np.ufunc,
    array: Any,
    axis: Any = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: Any = None,
    stream: StreamLike = 0,
    **others: Any,
) -> Any:
    if others or ufunc not in _REDUCIBLE or not isinstance(array, Array):
        what = f"the option `{next(iter(others))}`" if others else f"np.{ufunc.__name__}.reduce"
        raise ArgumentError(f"device arrays do not have {what}; see lw.reduce")
    return reductions.reduce_array(
        ufunc,
        array,
        axis,
        _reduced_type(ufunc, array.dtype, dtype),
        initial=initial,
        identity=ufunc.identity,
        out=out[0] if isinstance(out, tuple) else out,
        keepdims=keepdims,
        stream=stream,
    )


@lru_cache(maxsize=256)
def _reduced_type(ufunc: np.ufunc, element: np.dtype[Any], asked: Any) -> np.dtype[Any]:
    found: np.dtype[Any] = ufunc.reduce(np.zeros(1, element), dtype=asked).dtype
    return found


_COPY = Elementwise(lambda x: x)
_COPY_REAL = Elementwise(lambda x: x.real)


def assign(target: Array, source: Any, stream: StreamLike = None) -> None:
    """Copies an array or a number into an array, broadcasting and casting."""
    while isinstance(source, Array) and source.ndim > target.ndim and source.shape[0] == 1:
        source = source[0, ...]
    if broadcast_shape([target, source]) != target.shape:
        raise ArgumentError(f"cannot copy the shape {source.shape} into {target.shape}")
    loses_part = np.dtype(kind_of(source)).kind == "c" and target.dtype.kind not in "cb"
    if loses_part:
        warnings.warn(
            "casting complex values to real discards the imaginary part",
            np.exceptions.ComplexWarning,
            4,
        )
    (_COPY_REAL if loses_part else _COPY).run(target, [source], stream or 0)
