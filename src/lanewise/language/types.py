"""The names of types, for casts such as `float32(x)` and signatures such as `void(int32[:])`."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from lanewise.errors import ArgumentError


@dataclass(frozen=True)
class ArrayOf:
    dtype: np.dtype[Any]
    ndim: int
    layout: str  # "C", "F", or "A" for any

    def __repr__(self) -> str:
        axes = [":"] * self.ndim
        if self.layout != "A" and axes:
            axes[-1 if self.layout == "C" else 0] = "::1"
        return f"{self.dtype}[{', '.join(axes)}]"


@dataclass(frozen=True)
class Signature:
    result: ScalarType | ArrayOf | None
    parameters: tuple[ScalarType | ArrayOf, ...]

    def __repr__(self) -> str:
        return f"{self.result or 'void'}({', '.join(map(repr, self.parameters))})"


class ScalarType:
    """A dtype that also casts a number, and spells array types and signatures."""

    def __init__(self, dtype: DTypeLike) -> None:
        self.dtype: np.dtype[Any] = np.dtype(dtype)
        self.name = self.dtype.name

    def __call__(self, *arguments: Any) -> Any:
        if all(isinstance(argument, ScalarType | ArrayOf) for argument in arguments):
            return Signature(self, arguments)
        return np.asarray(*arguments).astype(self.dtype)[()]

    def __getitem__(self, axes: slice | tuple[slice, ...]) -> ArrayOf:
        axes = axes if isinstance(axes, tuple) else (axes,)
        if not all(isinstance(axis, slice) for axis in axes):
            raise ArgumentError(f"write an array type as {self}[:], {self}[:, ::1] and so on")
        layout = "C" if axes[-1].step == 1 else "F" if axes[0].step == 1 else "A"
        return ArrayOf(self.dtype, len(axes), layout)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ScalarType) and self.dtype == other.dtype

    def __hash__(self) -> int:
        return hash(self.dtype)

    def __repr__(self) -> str:
        return str(self.dtype)


def void(*parameters: ScalarType | ArrayOf) -> Signature:
    """The signature of a kernel, or of a function that returns nothing."""
    return Signature(None, parameters)


from_dtype = ScalarType
boolean = bool_ = b1 = ScalarType(np.bool_)
int8 = i1 = ScalarType(np.int8)
int16 = i2 = ScalarType(np.int16)
int32 = i4 = intc = ScalarType(np.int32)
int64 = i8 = intp = int_ = ScalarType(np.int64)
uint8 = u1 = ScalarType(np.uint8)
uint16 = u2 = ScalarType(np.uint16)
uint32 = u4 = uintc = ScalarType(np.uint32)
uint64 = u8 = uintp = ScalarType(np.uint64)
float16 = f2 = ScalarType(np.float16)
float32 = f4 = ScalarType(np.float32)
float64 = f8 = double = ScalarType(np.float64)
complex64 = c8 = ScalarType(np.complex64)
complex128 = c16 = ScalarType(np.complex128)

_NAMED = {name: value for name, value in globals().items() if isinstance(value, ScalarType)}


def signatures(given: Any) -> tuple[Signature, ...]:
    """One signature or a list of them, each as an object, a string or a tuple of types."""
    if given is None:
        return ()
    return tuple(map(_signature, given if isinstance(given, list) else [given]))


def _signature(given: Any) -> Signature:
    try:
        found = (
            _parse(ast.parse(given.strip(), mode="eval").body) if isinstance(given, str) else given
        )
    except (SyntaxError, KeyError):
        found = None
    if isinstance(found, ScalarType | ArrayOf):
        found = (found,)
    if isinstance(found, tuple):
        found = Signature(None, found)
    if isinstance(found, Signature) and all(
        isinstance(parameter, ScalarType | ArrayOf) for parameter in found.parameters
    ):
        return found
    raise ArgumentError(f'{given!r} is not a signature, such as "void(float32[:, :], int32)"')


def _parse(node: ast.expr | None) -> Any:
    match node:
        case ast.Name():
            return None if node.id in ("void", "none") else _NAMED[node.id]
        case ast.Tuple():
            return tuple(map(_parse, node.elts))
        case ast.Slice():
            return slice(None, None, getattr(node.step, "value", None))
        case ast.Subscript(value=ast.Name() as element):
            return _NAMED[element.id][_parse(node.slice)]
        case ast.Call():
            return Signature(_parse(node.func), tuple(map(_parse, node.args)))
    raise SyntaxError


def best(choices: Sequence[Signature], given: Sequence[Any]) -> Signature | None:
    """The first signature that takes the arguments with the least conversion.

    An argument is given as an `ArrayOf`, a dtype, or the class of a Python number.
    """
    costs: dict[Signature, list[int]] = {}
    for choice in choices:
        if len(choice.parameters) == len(given):
            each = list(map(_cost, choice.parameters, given))
            if _NEVER not in each:
                costs[choice] = sorted(each, reverse=True)
    return min(costs, key=costs.__getitem__, default=None)


_NEVER = 9


def _cost(wanted: ScalarType | ArrayOf, given: Any) -> int:
    if isinstance(wanted, ArrayOf) or isinstance(given, ArrayOf):
        if not (isinstance(wanted, ArrayOf) and isinstance(given, ArrayOf)):
            return _NEVER
        same = (wanted.dtype, wanted.ndim) == (given.dtype, given.ndim)
        return 0 if same and wanted.layout in ("A", given.layout) else _NEVER
    if given is None:
        return _NEVER
    dtype = np.dtype(given)
    rules: Any = ("no", "safe", "same_kind")
    for cost, rule in enumerate(rules):
        if np.can_cast(dtype, wanted.dtype, rule):
            return cost
    real = dtype.kind in "biuf" and wanted.dtype.kind in "biuf"
    return len(rules) if real else _NEVER
