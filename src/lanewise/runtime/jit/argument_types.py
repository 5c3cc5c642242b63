"""What a Python kernel is specialized on, and how the compiler's parameters are fed."""

import enum
import struct
from collections.abc import Callable
from dataclasses import dataclass
from types import BuiltinFunctionType, FunctionType
from typing import Any

import numpy as np

from lanewise.errors import ArgumentError
from lanewise.language import numbers, types
from lanewise.language.function import DeviceFunction
from lanewise.language.parameters import ArrayArgument, NumberArgument, Parameter, TupleArgument
from lanewise.language.sizes import SMALL
from lanewise.runtime import feeds
from lanewise.runtime.array import Array, ArrayType
from lanewise.runtime.feeds import Feed
from lanewise.runtime.launcher import ArgumentType, GuardedType

Share = Callable[[object], str]

# Knowing that an integer is small keeps the arithmetic on it in 32 bits.
_RANGES = ((0, SMALL), (-SMALL, SMALL), (-(2**63), 2**63 - 1), (0, 2**64 - 1))
_CONSTANTS = (str, type, np.dtype, np.ufunc, enum.Enum, types.ScalarType, DeviceFunction)


@dataclass(frozen=True)
class Integer(GuardedType):
    kind: type
    low: int
    high: int

    def guard(self, argument: str, share: Share) -> str:
        return f"type({argument}) is {share(self.kind)} and {self.low} <= {argument} <= {self.high}"


@dataclass(frozen=True)
class Constant(GuardedType):
    """An argument that is compiled in, such as a function, a dtype or None."""

    kind: type  # tells apart objects that compare equal, such as a dtype and its name
    value: Any

    def guard(self, argument: str, share: Share) -> str:
        return f"type({argument}) is {share(self.kind)} and {argument} == {share(self.value)}"


@dataclass(frozen=True)
class Named(GuardedType):
    """A named tuple. It always takes the general path, which finds the types of its members."""

    fields: tuple[str, ...]
    parts: tuple[ArgumentType, ...]

    def guard(self, argument: str, share: Share) -> str:
        return f"{share(type_of)}({argument}) == {share(self)}"


def type_of(argument: Any) -> ArgumentType:
    if isinstance(argument, Array):
        return argument.type
    if isinstance(argument, int | np.integer) and not isinstance(argument, bool | np.timedelta64):
        fits = (limits for limits in _RANGES if limits[0] <= argument <= limits[1])
        if (limits := next(fits, None)) is None:
            raise ArgumentError(f"the argument {argument!r:.80} does not fit in 64 bits")
        return Integer(type(argument), *limits)
    if isinstance(argument, tuple):
        parts = tuple(map(type_of, argument))
        return Named(argument._fields, parts) if hasattr(argument, "_fields") else parts
    if argument is None or isinstance(argument, (*_CONSTANTS, FunctionType, BuiltinFunctionType)):
        return Constant(type(argument), argument)
    return argument.dtype if isinstance(argument, np.generic) else type(argument)


def describe(kind: ArgumentType, which: str) -> Any:
    """The type as the compiler takes it."""
    match kind:
        case ArrayType():
            details = kind.layout, kind.alignment, kind.small, kind.width
            return ArrayArgument(kind.dtype, kind.ndim, *details)
        case Integer():
            weak = issubclass(kind.kind, int)
            dtype = numbers.INT64 if weak else np.dtype(kind.kind)
            return NumberArgument(dtype, weak, (kind.low, kind.high))
        case Constant():
            return kind.value
        case Named():
            return TupleArgument(tuple(describe(part, which) for part in kind.parts), kind.fields)
        case tuple():
            return TupleArgument(tuple(describe(part, which) for part in kind))
        case np.dtype() if numbers.is_numeric(kind):
            return NumberArgument(kind)
        case type() if issubclass(kind, bool | float | complex):
            base = next(base for base in (bool, float, complex) if issubclass(kind, base))
            return NumberArgument(np.dtype(base), weak=base is not bool)
    advice = "pass an array, a number, or a tuple of these"
    if kind is list:
        advice = "make it an array with np.array(), or a tuple"
    raise ArgumentError(f"{which} is of type {getattr(kind, '__name__', kind)}; {advice}")


def as_declared(argument: Any) -> Any:
    """A described argument as `types.best` takes it."""
    if isinstance(argument, ArrayArgument):
        if argument.dtype.names and not argument.ndim:
            return argument.dtype
        layout = argument.layout if argument.layout in ("C", "F") else "A"
        return types.ArrayOf(argument.dtype, argument.ndim, layout)
    return argument.dtype if isinstance(argument, NumberArgument) else None


def narrowed_to(argument: Any, wanted: Any) -> Any:
    """An integer is passed in its declared type, so that one that does not fit is refused."""
    if isinstance(argument, NumberArgument) and argument.limits and wanted.dtype.kind in "iu":
        return NumberArgument(wanted.dtype, limits=argument.limits)
    return argument


def feed_for(parameter: Parameter, captured: Callable[[Any], Array]) -> Feed:
    _, role, source, dtype = parameter
    if role in ("pointer", "base", "layout") and type(source) is not tuple:
        array = captured(source)
        if role == "layout":
            return feeds.constant(array.packed_layout())
        return feeds.constant(array.buffer.pointer(array.offset if role == "pointer" else 0))
    match role:
        case "pointer":
            return feeds.pointer(source)
        case "base":
            return feeds.base(source)
        case "layout":
            return feeds.layout(source)
        case "number":
            return feeds.value(source, dtype)
        case "real" | "imag":
            return Feed(f"{{h}}({{a}}.{role})", source, struct.Struct(dtype.char).pack)
        case "shared":
            return feeds.dynamic_local()
        case "shared_bytes":
            return Feed("{h}(shared_bytes)", helper=struct.Struct("i").pack)
    return feeds.mailbox()
