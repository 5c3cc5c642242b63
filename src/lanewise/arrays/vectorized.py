"""`vectorize`: a function of numbers, made into a function of arrays."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import update_wrapper
from typing import Any, NamedTuple, overload

import numpy as np

from lanewise.arrays import hosts, reductions
from lanewise.arrays.elementwise import Elementwise, broadcast_shape, check_output, result_like
from lanewise.errors import ArgumentError
from lanewise.language import types
from lanewise.language.function import DeviceFunction
from lanewise.runtime import host
from lanewise.runtime.arguments import choose_device
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.device import Device
from lanewise.runtime.jit import compiled
from lanewise.runtime.jit.kernel import chosen_options


class _Loop(NamedTuple):
    """The function for operands of given types."""

    work: Elementwise
    dtype: np.dtype[Any]
    still_valid: Callable[[], bool] | None


def kind_of(x: Any) -> Any:
    """An operand's dtype, or the class of a Python number."""
    if isinstance(x, Array | np.ndarray | np.generic):
        return host.native(x.dtype)
    return next(
        np.dtype(k) if k is bool else k for k in (bool, int, float, complex) if isinstance(x, k)
    )


class Vectorized:
    """Broadcasts its arguments, and computes each element of the result in one kernel.

    The result is a device array if an argument is one, and otherwise a NumPy array.
    """

    def __init__(self, function: Any, signatures: Any = None, **options: bool) -> None:
        options.setdefault("boundscheck", True)
        self.scalar_function = DeviceFunction(function, types.signatures(signatures), **options)
        update_wrapper(self, self.scalar_function.py_func, updated=())
        self._loops: dict[Any, _Loop] = {}

    def __call__(self, *arguments: Any, out: Any = None, stream: StreamLike = 0) -> Any:
        operands = [hosts.operand(argument) for argument in arguments]
        target = None if out is None else hosts.operand(out)
        device = choose_device(self.scalar_function.name, [*operands, target], stream)
        work, dtype, _ = self._loop(device, tuple(map(kind_of, operands)))
        result = compute(work, dtype, device, operands, target, stream)
        return result if out is None else out

    def reduce(self, array: Any, axis: Any = 0, **options: Any) -> Any:
        """As `lanewise.reduce` of the same function, along the first axis unless told."""
        return reductions.Reduce(self.scalar_function)(array, axis=axis, **options)

    def _loop(self, device: Device, kinds: tuple[Any, ...]) -> _Loop:
        # A dtype equals the Python class that it stands for, so the key says which each is.
        key = (device, *kinds, *map(type, kinds))
        loop = self._loops.get(key)
        if loop is None or (loop.still_valid and not loop.still_valid()):
            function = self.scalar_function
            if function.declared:
                chosen = self._signature(kinds)
                function = DeviceFunction(function, (chosen,), **function.options)
            dtype, still_valid = compiled.result_dtype(function, device, kinds)
            loop = self._loops[key] = _Loop(Elementwise(function), dtype, still_valid)
        return loop

    def _signature(self, kinds: Sequence[Any]) -> types.Signature:
        """The one that matches, or else the first to which the operands cast safely."""

        def promoted(signature: types.Signature) -> list[Any]:
            pairs = zip(kinds, signature.parameters, strict=False)
            return [np.result_type(k() if isinstance(k, type) else k, p.dtype) for k, p in pairs]

        declared = self.scalar_function.declared
        fitting = [
            signature
            for signature in declared
            if len(signature.parameters) == len(kinds)
            and promoted(signature) == [parameter.dtype for parameter in signature.parameters]
        ]
        if not fitting:
            given = ", ".join(getattr(kind, "__name__", str(kind)) for kind in kinds)
            choices = " or ".join(map(repr, declared))
            name = self.scalar_function.name
            raise ArgumentError(f"{name} was given ({given}), and is declared as {choices}")
        exact = (s for s in fitting if [p.dtype for p in s.parameters] == list(kinds))
        return next(exact, fitting[0])

    def __reduce__(self) -> tuple[Any, ...]:
        function = self.scalar_function
        return _rebuild, (function,)

    def __repr__(self) -> str:
        return f"<vectorized {self.scalar_function.name}>"


def _rebuild(function: DeviceFunction) -> Vectorized:
    return Vectorized(function, list(function.declared), **function.options)


def compute(
    work: Elementwise,
    dtype: np.dtype[Any],
    device: Device,
    operands: Sequence[Any],
    out: Any,
    stream: StreamLike = 0,
) -> Any:
    """Runs over operands and an `out` of any kind; without one, makes the result."""
    shape = broadcast_shape(operands) if operands else ()
    if out is not None:
        check_output(out, shape, dtype)
    if isinstance(out, Array) or (out is None and any(isinstance(x, Array) for x in operands)):
        operands = [hosts.placed(x, device, stream) for x in operands]
        result = result_like(device, shape, dtype, operands) if out is None else out
        work.run(result, operands, stream, fresh=out is None)
        return result
    data = host.result(device, shape, dtype) if out is None else out
    hosts.run(work, device, data, operands, stream)
    return data if shape else data[()]


@overload
def vectorize(function: Callable[..., Any], /, **options: Any) -> Vectorized: ...
@overload
def vectorize(
    signatures: str | list[Any] | None = None, /, **options: Any
) -> Callable[[Callable[..., Any]], Vectorized]: ...
def vectorize(subject: Any = None, /, *, target: Any = None, **options: Any) -> Any:
    """Makes a function of arrays from a function of numbers.

    It is compiled for the types that it is called with, unless a list of signatures such as
    `["float32(float32, float32)"]` restricts them. It runs where its arrays are, whatever Numba's
    `target` says. The other options are those of `jit`.
    """
    chosen = chosen_options(options)
    if callable(subject):
        return Vectorized(subject, **chosen)
    return lambda function: Vectorized(function, subject, **chosen)
