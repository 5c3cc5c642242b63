"""Shared, local and constant arrays, and the attributes and methods of values."""

import operator
from dataclasses import replace
from functools import partial
from math import prod
from typing import Any

import numpy as np

from lanewise.language import access, api, library, memory, numbers, tree
from lanewise.language.arithmetic import ONE, ZERO, binary, compare
from lanewise.language.builder import Builder
from lanewise.language.builtins.maths import bits_of, conjugate, unsigned
from lanewise.language.builtins.python import as_dtype
from lanewise.language.builtins.table import INTERNAL, TABLE, Section, call, written_in_python
from lanewise.language.numbers import INT, constant
from lanewise.language.tree import U8, Address, Variable, operation
from lanewise.language.values import (
    NONE,
    Array,
    Complex,
    DType,
    Method,
    Number,
    Pointer,
    Refusal,
    Static,
    Tuple,
    Value,
    as_array,
    as_constant,
    as_parts,
)

MAX_LOCAL_BYTES = 512 * 1024  # CUDA's limit for one thread
_MAX_SHARED_BYTES = 2**30  # a device's own limit is checked at the launch

spaces = Section(2, "Memory")


def _allocate(space: str, b: Builder, shape: Value, dtype: Value, alignment: Value = NONE) -> Array:
    extents = [as_constant(n, f"the shape of a {space} array") for n in as_parts(shape)]
    element = as_dtype(dtype)
    aligned = 16 if alignment == NONE else as_constant(alignment, "the alignment")
    if aligned < 1 or aligned.bit_count() != 1:
        raise Refusal(f"the alignment must be a power of 2, not {aligned}")
    if min(extents, default=0) < 0:
        raise Refusal(f"a shape cannot be negative: {tuple(extents)}")
    if space == "shared" and extents == [0]:
        return _dynamic(b, element, aligned)
    limit = MAX_LOCAL_BYTES if space == "local" else _MAX_SHARED_BYTES
    if (nbytes := prod(extents) * element.itemsize) > limit:
        raise Refusal(f"this {space} array has {nbytes:,} bytes, and the limit is {limit:,}")
    return reserve(b, space, element, extents, max(aligned, 16))


def reserve(b: Builder, space: str, dtype: DType, extents: list[int], alignment: int = 16) -> Array:
    type = b.program.target.dialect.actual(memory.storage_type(dtype))
    b.require("memory", memory.storage_type(dtype), what=f"an array of {dtype}")
    count = max(prod(extents) * dtype.itemsize // type.size, 1)
    owned = b.arrays if space == "local" else b.program.shared
    new = Variable("", Address(type, space), True, count, alignment, b.location)
    variable = owned.setdefault((b.here(), dtype, *extents), new)
    return memory.dense(Pointer(tree.read(variable)), dtype, extents, alignment)


def _dynamic(b: Builder, dtype: DType, alignment: int) -> Array:
    new = Variable("dynamic", Address(U8, "shared"), fixed=True)
    variable = b.program.shared.setdefault("dynamic", new)
    variable.alignment = max(variable.alignment, alignment)
    nbytes = Number(tree.read(b.program.shared_bytes), *INT, 0, _MAX_SHARED_BYTES)
    parts = (Pointer(tree.read(variable)), ZERO, nbytes, ONE)
    return memory.reinterpreted(b, Array(parts, np.dtype(np.uint8), 16, contiguous=True), dtype)


spaces.add(api.shared.array, partial(_allocate, "shared"))
spaces.add(api.local.array, partial(_allocate, "local"))


@spaces(api.const.array_like)
def _array_like(b: Builder, array: Value) -> Value:
    return replace(as_array(array, "the argument"), writable=False)


@INTERNAL(library.copy_packet)
def _copy_elements(
    b: Builder, target: Array, source: Array, to: Number, of: Number, count: Value
) -> None:
    nbytes = as_constant(count, "a packet's size") * target.dtype.itemsize
    copy_packet(b, memory.row(target, to), memory.row(source, of), nbytes)


def copy_packet(b: Builder, target: Array, source: Array, total: int) -> None:
    """Moves bytes to or from a local array in pieces of up to 16, to which both are aligned."""
    size = min(total & -total, 16)
    target, source = b.reusable(target), b.reusable(source)
    ends = [memory.address(array, U8) for array in (target, source)]
    for start in range(0, total, size):
        step = tree.literal(tree.I32, start)
        to, of = (operation("+", end.type, end, step) if start else end for end in ends)
        b.effect(
            f"{'fetch' if target.pointer.type.space == 'local' else 'put'}{size}", None, to, of
        )


def attribute(b: Builder, owner: Value, name: str) -> Value:
    if isinstance(owner, Static):
        return b.program.attribute(owner.object, name)
    if isinstance(owner, Tuple) and name in owner.fields:
        part: Value = owner.parts[owner.fields.index(name)]
        return part
    is_field = isinstance(owner, Array) and name in (owner.dtype.names or ())
    if is_field and isinstance(owner, Array) and (not owner.ndim or f"array.{name}" not in TABLE):
        return access.load(b, memory.field(owner, name))
    kind = (
        "array" if isinstance(owner, Array) else "x" if isinstance(owner, Number | Complex) else ""
    )
    if builtin := TABLE.get(f"{kind}.{name}"):
        return Method((owner,), builtin) if builtin.is_call else call(b, builtin, [owner], {})
    if isinstance(owner, Tuple) and not owner.fields:
        raise Refusal("lists and tuples cannot change in a kernel; use lw.local.array(n, dtype)")
    raise Refusal(f"in a kernel, {owner} has no attribute `{name}`")


@INTERNAL(getattr)
def _getattr(b: Builder, owner: Value, name: Static, default: Value | None = None, /) -> Value:
    if not isinstance(getattr(name, "object", None), str):
        raise Refusal("the name of an attribute must be a string known at compile time")
    try:
        return attribute(b, owner, name.object)
    except Refusal:
        if default is None:
            raise
        return default


def _strides(b: Builder, array: Array) -> Value:
    return Tuple(tuple(binary(b, "*", stride, constant(array.unit)) for stride in array.strides))


def _part(imaginary: bool, b: Builder, x: Value) -> Value:
    if isinstance(x, Complex):
        return x.parts[imaginary]
    if isinstance(x, Array) and x.dtype.kind == "c":
        return memory.component(x, imaginary)
    if imaginary and isinstance(x, Array):
        raise Refusal("only an array of complex numbers has `.imag` in a kernel")
    return b.call(library.like, x, ZERO) if imaginary else x


members = Section(8, "Attributes and methods")
_ATTRIBUTES: dict[str, Any] = {
    "array.shape": lambda b, a: Tuple(a.shape),
    "array.ndim": lambda b, a: constant(a.ndim),
    "array.size": lambda b, a: memory.size(a),
    "array.strides": _strides,
    "array.dtype": lambda b, a: Static(a.dtype),
    "array.itemsize": lambda b, a: constant(a.dtype.itemsize),
    "array.nbytes": lambda b, a: binary(b, "*", memory.size(a), constant(a.dtype.itemsize)),
    "array.T": lambda b, a: memory.transposed(a),
    "array.real": partial(_part, False),
    "array.imag": partial(_part, True),
    "array.ctypes": lambda b, a: Tuple((memory.numeric_address(a),), ("data",)),
    "x.real": partial(_part, False),
    "x.imag": partial(_part, True),
    "x.dtype": lambda b, x: Static(x.dtype),
    "x.value": lambda b, x: x,  # of an IntEnum's member
}
for _name, _lower in _ATTRIBUTES.items():
    (INTERNAL if _name == "x.value" else members).add(_name, _lower, is_call=False)


@members("array.reshape")
def _reshape(b: Builder, array: Array, /, *shape: Value) -> Value:
    """A view; the array must be C-contiguous."""
    return memory.reshaped(b, b.reusable(array), as_parts(shape[0]) if len(shape) == 1 else shape)


@members("array.flat", is_call=False)
@members("array.ravel")
def _ravel(b: Builder, array: Array, /) -> Value:
    if array.ndim == 1:
        return array
    if not array.contiguous:
        raise Refusal("only a C-contiguous array can be flattened; pass a contiguous copy")
    step = constant(array.dtype.itemsize // array.unit)
    return replace(array, parts=(array.pointer, array.offset, memory.size(array), step))


@members("array.view")
def _view_array(b: Builder, array: Array, dtype: Value) -> Value:
    """The memory of a contiguous 1-D array as another dtype."""
    return memory.reinterpreted(b, b.reusable(array), as_dtype(dtype))


@members("array.fill")
def _fill(b: Builder, array: Array, value: Value, /) -> None:
    access.store(b, array, value)


def _reduce(name: str, b: Builder, array: Value, /) -> Value:
    array = b.frozen(as_array(array, f"the argument of {name}"))
    combine, identity = _REDUCTIONS[name]
    if identity is None:
        b.check(
            compare(b, ">", memory.size(array), ZERO), ValueError, f"{name}() of an empty array"
        )
        first = access.load(b, replace(array, parts=array.parts[:2]))
    else:
        first = constant(identity)
    return b.call(library.fold, Static(combine), first, array, constant(array.ndim))


_REDUCTIONS: dict[str, tuple[Any, Any]] = {
    "sum": (operator.add, 0),
    "prod": (operator.mul, 1),
    "min": (np.minimum, None),
    "max": (np.maximum, None),
    "all": (np.logical_and, True),
    "any": (np.logical_or, False),
    "nanmin": (np.fmin, None),
    "nanmax": (np.fmax, None),
}
for _name in _REDUCTIONS:
    if hasattr(np.ndarray, _name):
        members.add(f"array.{_name}", partial(_reduce, _name), "One thread's loop over the array.")
    INTERNAL.add(getattr(np, _name), partial(_reduce, _name))

for _name in ("mean", "var", "std", "count_nonzero", "nansum", "nanprod", "nanmean"):
    _lower = written_in_python(getattr(library, f"array_{_name}"))
    if hasattr(np.ndarray, _name):
        members.add(f"array.{_name}", _lower, "One thread's loop over the array.")
    INTERNAL.add(getattr(np, _name), _lower)

members.add("x.conjugate", conjugate)


@members("x.view")
def _view_number(b: Builder, x: Value, dtype: Value) -> Value:
    """The bits of a number as another type of the same size."""
    wanted = as_dtype(dtype)
    if not isinstance(x, Number) or wanted.kind not in "iuf" or wanted.itemsize != x.dtype.itemsize:
        raise Refusal(f"{x} cannot be viewed as {wanted}; both must be real and of the same size")
    for type in (x.type, memory.storage_type(wanted)):
        b.require("memory", type, what="viewing a float64")
    raw = bits_of(b, x).expr
    return access.from_storage(access.reinterpret(raw, memory.storage_type(wanted)), wanted)


@members("x.bit_count")
def _bit_count(b: Builder, x: Value, /) -> Value:
    return b.call(api.popc, numbers.to_real(b.call(abs, x), INT))


@members("x.bit_length")
def _bit_length(b: Builder, x: Value, /) -> Any:
    magnitude = unsigned(numbers.to_real(b.call(abs, x), INT))
    return binary(b, "-", constant(64), b.call(api.clz, magnitude))
