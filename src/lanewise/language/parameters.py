"""A kernel's Python arguments as C parameters, and the statements that unpack those."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from math import gcd
from typing import Any, Literal, NamedTuple

import numpy as np

from lanewise.language import access, memory, numbers, sizes, tree
from lanewise.language.arithmetic import ZERO
from lanewise.language.builder import Builder
from lanewise.language.numbers import INT, cast, constant
from lanewise.language.sizes import Measure
from lanewise.language.tree import I32, I64, U8, Address, Expr, Scalar, Variable, operation, read
from lanewise.language.values import Array, Complex, DType, Number, Pointer, Tuple, Value

Path = tuple[int, ...]  # the position of an argument, then positions inside tuples


@dataclass(frozen=True)
class ArrayArgument:
    dtype: DType
    ndim: int
    layout: str = "C"  # "C", "F", "rows" if only the last axis is dense, or "A"
    alignment: int = 16  # divides the address, and the strides that the layout leaves open
    small: bool = True  # no extent, size or offset is over `sizes.SMALL` elements
    width: int | None = None  # the last extent, where that is part of the type


@dataclass(frozen=True)
class NumberArgument:
    dtype: DType
    weak: bool = False
    limits: tuple[int, int] | None = None  # of an integer, if closer than its dtype's


@dataclass(frozen=True)
class TupleArgument:
    parts: tuple[Any, ...]
    fields: tuple[str, ...] = ()


class Parameter(NamedTuple):
    """What the launch must pass for one C parameter."""

    variable: Variable
    role: Literal[
        "pointer",
        "base",
        "layout",
        "number",
        "real",
        "imag",
        "fault",
        "missed",
        "shared",
        "shared_bytes",
    ]
    source: Any = None  # the path of an argument, or a captured array
    dtype: Any = None  # that a number is passed as


@dataclass
class Parameters:
    """Collects them. Anything that is not one of the argument classes is a constant."""

    b: Builder
    declared: list[Parameter] = field(default_factory=list)
    arrays: dict[Path, tuple[ArrayArgument, Array]] = field(default_factory=dict)
    names: dict[Path, str] = field(default_factory=dict)

    def add(self, argument: Any, name: str, source: Any) -> Value:
        self.names[source] = name
        match argument:
            case ArrayArgument():
                array = self.array(argument, name, source)
                self.arrays[source] = argument, array
                return array
            case NumberArgument(dtype=dtype) if dtype.kind == "c":
                half = NumberArgument(numbers.component(dtype), argument.weak)
                real, imag = (
                    self._number(half, f"{name}.{r}", source, r) for r in ("real", "imag")
                )
                return Complex((real, imag))
            case NumberArgument():
                return self._number(argument, name, source, "number")
            case TupleArgument():
                labels = argument.fields or range(len(argument.parts))
                parts = enumerate(zip(argument.parts, labels, strict=True))
                added = (
                    self.add(part, f"{name}.{label}", (*source, k)) for k, (part, label) in parts
                )
                return Tuple(tuple(added), argument.fields)
        return self.b.program.value_of(argument)

    def _declare(self, name: str, type: tree.Type, *details: Any) -> Expr:
        self.declared.append(Parameter(variable := Variable(name, type, fixed=True), *details))
        return read(variable)

    def _named(self, name: str, expr: Expr) -> Expr:
        variable = self.b.temporary(expr.type, name)
        self.b.emit(tree.Assign(self.b.location, [expr], results=[variable]))
        return read(variable)

    def _number(self, argument: NumberArgument, name: str, source: Any, role: str) -> Number:
        dtype, type = argument.dtype, memory.storage_type(argument.dtype)
        if dtype.kind in "iu":
            low, high = argument.limits or type.limits
            type = type if not argument.weak else numbers.room_for(low, high) or I64
            passed = self._declare(name, type, role, source, np.dtype(f"{type.kind}{type.size}"))
            low, high = max(low, type.limits[0]), min(high, type.limits[1])
            return _sized(Number(passed, dtype, argument.weak, low, high), Measure(source))
        actual = self.b.program.target.dialect.actual(type)
        passed = self._declare(
            name, type, role, source, dtype if actual == type else numbers.FLOAT32
        )
        number = access.from_storage(passed, dtype)
        return self.b.frozen(Number(number.expr, dtype, argument.weak, number.low, number.high))

    def array(self, argument: ArrayArgument, name: str, source: Any) -> Array:
        dtype, ndim = argument.dtype, argument.ndim
        element = memory.storage_type(dtype)
        self.b.require("memory", element, what=f"`{name}`, an array of {dtype},")
        element = element if argument.alignment >= element.size else U8
        step = dtype.itemsize // element.size
        large = not argument.small or step > 1  # offsets count the pointer's elements

        # Where a pointer cannot be made to the middle of a buffer, the kernel adds the offset.
        direct = self.b.program.target.dialect.language == "cuda"
        type = Address(element, "global")
        label, role = (name, "pointer") if direct else (f"{name}.base", "base")
        pointer = self._declare(label, type, role, source)
        layout = self._declare(f"{name}.layout", tree.Words(1 + 2 * ndim), "layout", source)

        def word(position: int) -> Expr:
            return operation("word", I64, layout, tree.literal(I32, position))

        def measure(label: str, expr: Expr, wide: bool, signed: bool) -> Number:
            type, limit = (I64, memory.LARGE) if wide else (I32, sizes.SMALL)
            return Number(
                self._named(f"{name}.{label}", cast(expr, type)), *INT, -limit * signed, limit
            )

        if not direct:
            start = operation("+", type, pointer, _in_elements(word(0), element))
            pointer = self._named(name, start)
        shape = [measure(f"shape{k}", word(1 + k), not argument.small, False) for k in range(ndim)]
        shape = [_sized(extent, Measure(source, axis)) for axis, extent in enumerate(shape)]
        if argument.width:
            shape[-1] = constant(argument.width)
            row = gcd(argument.alignment, argument.width * dtype.itemsize)
            pointer = self._named(name, operation("aligned", type, pointer, tree.literal(I32, row)))
        order = list(range(ndim))[:: 1 if argument.layout == "F" else -1]
        strides = {order[0]: constant(step)} if ndim and argument.layout != "A" else {}
        for inner, axis in zip([None, *order], order, strict=False):
            if inner is not None and argument.layout in ("C", "F"):
                strides[axis] = self.b.frozen(
                    memory.inside(large, "*", strides[inner], shape[inner])
                )
            elif axis not in strides:
                strides[axis] = measure(
                    f"stride{axis}", _in_elements(word(1 + ndim + axis), element), large, True
                )
        parts = (Pointer(pointer), ZERO, *shape, *(strides[axis] for axis in range(ndim)))
        alignment = gcd(argument.alignment, dtype.itemsize)
        return Array(parts, dtype, alignment, argument.layout == "C", large)


def _sized(number: Number, measure: Measure) -> Number:
    is_argument = type(measure.path) is tuple  # and not a captured array
    return replace(number, bounds=sizes.exact(sizes.single(measure))) if is_argument else number


def _in_elements(nbytes: Expr, element: Scalar) -> Expr:
    shift = element.size.bit_length() - 1
    return operation(">>", I64, nbytes, tree.literal(I32, shift)) if shift else nbytes
