"""What a Python expression stands for while a kernel is being compiled.

A value is a number, a pointer, an object known at compile time, or an aggregate of values.
Aggregates exist only here: in C, each of their leaves is a variable of its own.
"""

from __future__ import annotations

import enum
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Self, TypeVar

import numpy as np

from lanewise.language.sizes import UNBOUNDED, Bounds
from lanewise.language.tree import Address, Expr, Literal, Scalar

DType = np.dtype[Any]

MAX_WEIGHT = 20_000


class Refusal(Exception):
    """Why the code at hand cannot be compiled. The caller knows the line."""


@dataclass(frozen=True)
class Value:
    def leaves(self) -> Iterator[Leaf]:
        return iter(())

    def map(self, change: Callable[[Any, str], Value], name: str = "") -> Value:
        """A copy with ``change(leaf, name of the leaf)`` in place of each leaf."""
        return self


V = TypeVar("V", bound=Value)


@dataclass(frozen=True)
class Leaf(Value):
    expr: Expr

    def leaves(self) -> Iterator[Leaf]:
        yield self

    def map(self, change: Callable[[Any, str], Value], name: str = "") -> Value:
        return change(self, name)


@dataclass(frozen=True)
class Number(Leaf):
    """A boolean, integer or float.

    ``dtype`` is the type that NumPy would give it, and decides promotion; ``weak`` marks Python's
    own numbers. An integer is held exactly, in any machine type that has room for ``low..high``.
    A float16 is held in a float32.
    """

    dtype: DType
    weak: bool = False
    low: int = 0
    high: int = 0
    bounds: Bounds = UNBOUNDED
    if_true: tuple[Relation, ...] = field(default=(), compare=False)
    if_false: tuple[Relation, ...] = field(default=(), compare=False)

    @property
    def type(self) -> Scalar:
        assert isinstance(self.expr.type, Scalar)
        return self.expr.type

    @property
    def is_float(self) -> bool:
        return self.dtype.kind == "f"

    @property
    def is_bool(self) -> bool:
        return self.dtype.kind == "b"

    @property
    def constant(self) -> Any:
        """The value if it is known at compile time, else None."""
        if not isinstance(self.expr, Literal):
            return None
        return self.expr.value if self.is_float or self.is_bool else self.low

    def __str__(self) -> str:
        if self.weak:
            return "float" if self.is_float else "int"
        return self.dtype.name


Relation = tuple[str, Number, Number]  # a comparison of two integers


@dataclass(frozen=True)
class Pointer(Leaf):
    @property
    def type(self) -> Address:
        assert isinstance(self.expr.type, Address)
        return self.expr.type


@dataclass(frozen=True, eq=False)
class Static(Value):
    """A module, function, dtype, string or other object that only the compiler sees."""

    object: Any

    def _key(self) -> Any:
        by_value = isinstance(self.object, str | np.dtype)
        return (type(self.object), self.object) if by_value else id(self.object)

    def __eq__(self, other: Any) -> bool:
        return isinstance(other, Static) and self._key() == other._key()

    def __hash__(self) -> int:
        return hash(self._key())

    def __str__(self) -> str:
        if self.object is None or isinstance(self.object, enum.Enum):
            return str(self.object)
        name = getattr(self.object, "__name__", None)
        return f"`{name}`" if isinstance(name, str) else type(self.object).__name__


NONE = Static(None)


@dataclass(frozen=True)
class Conflict(Value):
    """A variable that paths left with values that have no common type. Only its use is an error."""

    kinds: str = field(compare=False)


@dataclass(frozen=True)
class Aggregate(Value):
    parts: tuple[Any, ...]
    weight: int = field(init=False, compare=False, repr=False)  # it and all inside it

    def __post_init__(self) -> None:
        weight = 1 + sum(getattr(part, "weight", 1) for part in self.parts)
        if weight > MAX_WEIGHT:
            raise Refusal(f"nested tuples may hold {MAX_WEIGHT:,} values in all; use an array")
        object.__setattr__(self, "weight", weight)

    def labels(self) -> list[str]:
        return [f".{position}" for position in range(len(self.parts))]

    def leaves(self) -> Iterator[Leaf]:
        for part in self.parts:
            yield from part.leaves()

    def map(self, change: Callable[[Any, str], Value], name: str = "") -> Self:
        labelled = zip(self.parts, self.labels(), strict=True)
        return replace(self, parts=tuple(p.map(change, name and name + s) for p, s in labelled))

    def common_form(self, other: Self) -> Self | None:
        """What both are instances of, their parts aside."""
        return self if replace(other, parts=self.parts) == self else None

    def __str__(self) -> str:
        return type(self).__name__.lower()


@dataclass(frozen=True)
class Tuple(Aggregate):
    fields: tuple[str, ...] = ()  # of a named tuple

    def labels(self) -> list[str]:
        return [f".{name}" for name in self.fields] or super().labels()

    def __str__(self) -> str:
        return f"({', '.join(map(str, self.parts))})"


@dataclass(frozen=True)
class Complex(Aggregate):
    parts: tuple[Number, Number]

    @property
    def dtype(self) -> DType:
        return np.result_type(self.parts[0].dtype, np.complex64)

    @property
    def weak(self) -> bool:
        return self.parts[0].weak

    def labels(self) -> list[str]:
        return [".real", ".imag"]

    def __str__(self) -> str:
        return "complex" if self.weak else self.dtype.name


@dataclass(frozen=True)
class Array(Aggregate):
    """A view of memory; a record is one of no dimensions.

    The parts are a pointer, an offset, the shape and the strides. Offset and strides count the
    pointer's elements, which are bytes if the array's own do not tile its memory.
    """

    dtype: DType
    alignment: int  # of every element, in bytes
    contiguous: bool
    large: bool = False  # offsets need 64 bits
    writable: bool = True
    limits: tuple[int, int] | None = None  # of its elements, if they are integer constants

    @property
    def pointer(self) -> Pointer:
        pointer: Pointer = self.parts[0]
        return pointer

    @property
    def offset(self) -> Number:
        offset: Number = self.parts[1]
        return offset

    @property
    def ndim(self) -> int:
        return len(self.parts) // 2 - 1

    @property
    def shape(self) -> tuple[Number, ...]:
        return self.parts[2 : 2 + self.ndim]

    @property
    def strides(self) -> tuple[Number, ...]:
        return self.parts[2 + self.ndim :]

    @property
    def unit(self) -> int:
        return self.pointer.type.element.size

    def labels(self) -> list[str]:
        axes = range(self.ndim)
        return ["", ".offset", *(f".shape{k}" for k in axes), *(f".stride{k}" for k in axes)]

    def common_form(self, other: Self) -> Self | None:
        if self.dtype != other.dtype:
            return None
        return replace(
            self,
            alignment=min(self.alignment, other.alignment),
            contiguous=self.contiguous and other.contiguous,
            large=self.large or other.large,
            writable=self.writable and other.writable,
            limits=self.limits if self.limits == other.limits else None,
        )

    def __str__(self) -> str:
        if self.dtype.names and not self.ndim:
            return "record"
        space = "" if self.pointer.type.space == "global" else f"{self.pointer.type.space} "
        return f"{self.ndim}-D {space}array of {'records' if self.dtype.names else self.dtype}"


class Slice(Aggregate):
    """Start, stop and step, each a number or NONE."""


class Range(Aggregate):
    """Start, stop and step."""


class Zip(Aggregate):
    """The iterables that advance together."""


class Count(Aggregate):
    """The endless half of ``enumerate``; its one part is the first number."""


@dataclass(frozen=True)
class Method(Aggregate):
    """A built-in bound to its first argument."""

    function: Any


@dataclass(frozen=True)
class Closure(Aggregate):
    """A function defined inside a kernel. The parts are the variables it uses, then defaults."""

    definition: Any
    names: tuple[str, ...]

    def labels(self) -> list[str]:
        return [f".{name}" for name in self.names] + super().labels()[len(self.names) :]

    def __str__(self) -> str:
        return "function"


def as_number(value: Value, what: str = "this") -> Number:
    if not isinstance(value, Number):
        raise Refusal(f"{what} must be a real number, not {value}")
    return value


def as_integer(value: Value, what: str = "this") -> Number:
    if not isinstance(value, Number) or value.is_float:
        hint = "; use // to divide, or convert with int()" if isinstance(value, Number) else ""
        raise Refusal(f"{what} must be an integer, not {value}{hint}")
    return value


def as_constant(value: Value, what: str) -> int:
    known: int | None = as_integer(value, what).constant
    if known is None:
        raise Refusal(
            f"{what} must be known at compile time; use a literal, a global or a closure variable"
        )
    return known


def as_array(value: Value, what: str = "this") -> Array:
    if not isinstance(value, Array):
        raise Refusal(f"{what} must be an array, not {value}")
    return value


def as_parts(value: Value) -> tuple[Value, ...]:
    """The members of a tuple, or the value alone."""
    return value.parts if isinstance(value, Tuple) else (value,)
