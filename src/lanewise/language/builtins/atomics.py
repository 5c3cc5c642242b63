"""The atomic operations. One that a device has no instruction for becomes a loop over `cas`."""

import operator
from functools import partial
from typing import Any

from lanewise.language import access, api, arithmetic, library, memory, numbers
from lanewise.language.arithmetic import ZERO
from lanewise.language.builder import Builder
from lanewise.language.builtins.maths import bits_of
from lanewise.language.builtins.table import Section
from lanewise.language.tree import Scalar
from lanewise.language.values import Array, Number, Refusal, Static, Tuple, Value, as_array

atomics = Section(5, "Atomics", "On 32- and 64-bit integers and floats. Each gives the old value.")

_COMBINE: dict[str, Any] = {
    "add": operator.add,
    "and": operator.and_,
    "or": operator.or_,
    "xor": operator.xor,
    "min": min,
    "max": max,
    "nanmin": library.nan_minimum,
    "nanmax": library.nan_maximum,
    "inc": library.increment,
    "dec": library.decrement,
}
_ANY_SIGN = ("add", "and", "or", "xor")


def _cell(b: Builder, array: Value, index: Value) -> Array:
    array = access.writable(as_array(array, "the first argument of an atomic operation"))
    cell = memory.subscript(b, array, index, b.argument_text(0))
    if cell.ndim:
        raise Refusal(f"an atomic operation on a {array} needs {array.ndim} indices, as a tuple")
    if cell.dtype.kind not in "iuf" or cell.dtype.itemsize < 4:
        raise Refusal(
            f"atomic operations take 32- and 64-bit integers and floats, not {cell.dtype}"
        )
    if cell.alignment < cell.dtype.itemsize:
        raise Refusal("atomic operations need aligned memory; make the dtype with align=True")
    if cell.pointer.type.space == "local":
        raise Refusal("no other thread can see a local array; update it without `atomic`")
    b.require("memory", memory.storage_type(cell.dtype), what=f"an array of {cell.dtype}")
    b.require("atomic_cas", _unsigned(cell), what=f"an atomic operation on {cell.dtype}")
    return cell


def _unsigned(cell: Array) -> Scalar:
    return Scalar("u", 8 * cell.dtype.itemsize)


def _on_bits(b: Builder, name: str, cell: Array, *values: Value) -> Number:
    raw = (bits_of(b, numbers.to_real(value, (cell.dtype, False))).expr for value in values)
    old = b.effect(name, _unsigned(cell), memory.address(cell, _unsigned(cell)), *raw)
    return numbers.of_type(access.reinterpret(old, memory.storage_type(cell.dtype)), cell.dtype)


def _update(name: str, b: Builder, array: Value, index: Value, value: Value) -> Value:
    cell = _cell(b, array, index)
    type, dialect = memory.storage_type(cell.dtype), b.program.target.dialect
    if type.kind == "f" and name in ("and", "or", "xor", "inc", "dec"):
        raise Refusal(f"atomic `{name}` takes an array of integers, not of {cell.dtype}")
    if name == "sub":
        name, value = "add", arithmetic.unary(b, "-", numbers.to_real(value, (cell.dtype, False)))
    if type.kind != "f":
        name = name.removeprefix("nan")
    value = numbers.to_real(value, (cell.dtype, False))
    for instruction in (f"atomic_{name}", f"{cell.pointer.type.space}_atomic_{name}"):
        if dialect.has(instruction, type):
            old = b.effect(instruction, type, memory.address(cell), access.to_storage(value))
            return numbers.of_type(old, cell.dtype)
    on_bits = name == "exch" or (name in _ANY_SIGN and type.kind == "i")
    if on_bits and dialect.has(f"atomic_{name}", _unsigned(cell)):
        return _on_bits(b, f"atomic_{name}", cell, value)
    return b.call(library.atomic_update, cell, Static(_COMBINE[name]), value)


for _name in "add sub and_ or_ xor min max nanmin nanmax inc dec exch".split():
    atomics.add(getattr(api.atomic, _name), partial(_update, _name.rstrip("_")))


@atomics(api.atomic.cas)
def _cas(b: Builder, array: Value, index: Value, old: Value, value: Value) -> Value:
    return _on_bits(b, "atomic_cas", _cell(b, array, index), old, value)


@atomics(api.atomic.compare_and_swap)
def _compare_and_swap(b: Builder, array: Value, old: Value, value: Value) -> Value:
    return _cas(b, array, Tuple((ZERO,) * as_array(array).ndim), old, value)
