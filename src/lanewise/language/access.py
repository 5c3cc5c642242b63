"""Loads and stores of each dtype, aligned or not, and assignment to whole views."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import reduce

import numpy as np

from lanewise.language import numbers, tree
from lanewise.language.arithmetic import ONE, ZERO, binary, compare
from lanewise.language.builder import Builder
from lanewise.language.memory import (
    address,
    axes_of,
    component,
    field,
    inside,
    row,
    storage_type,
    view,
)
from lanewise.language.numbers import INT, cast, constant
from lanewise.language.tree import (
    F32,
    F64,
    I32,
    I64,
    U8,
    U16,
    Expr,
    Scalar,
    operation,
)
from lanewise.language.values import (
    Array,
    Complex,
    DType,
    Number,
    Refusal,
    Static,
    Tuple,
    Value,
    as_number,
)


def _slot(array: Array, type: Scalar, position: int = 0) -> list[Expr]:
    """The pointer and index of the ``position``-th item of ``type`` in an element."""
    if type == array.pointer.type.element:
        index = inside(array.large, "+", array.offset, constant(position))
        return [array.pointer.expr, index.expr]
    return [address(array, type), tree.literal(I32, position)]


def _pieces(array: Array, type: Scalar) -> tuple[Scalar, Scalar, range]:
    """For a misaligned value: the type of its bits, that of an aligned piece, and the pieces."""
    piece = Scalar("u", 8 * array.alignment)
    return Scalar("u", max(type.bits, 32)), piece, range(type.size // piece.size)


def reinterpret(expr: Expr, type: Scalar) -> Expr:
    """The same bits as another type of the same size."""
    if F32 in (type, expr.type) or F64 in (type, expr.type):
        if type.kind != "f":
            return cast(operation("to_bits", Scalar("u", type.bits), expr), type)
        if expr.type != type:
            return operation("from_bits", type, cast(expr, Scalar("u", type.bits)))
        return expr
    return cast(expr, type)


def to_storage(value: Number) -> Expr:
    """The bits that memory holds for a number."""
    if value.dtype != numbers.FLOAT16:
        return value.expr if value.is_float else cast(value.expr, storage_type(value.dtype))
    if isinstance(value.expr, tree.Operation) and value.expr.name == "from_half":
        return value.expr.operands[0]
    return operation("to_half", U16, value.expr)


def from_storage(bits: Expr, dtype: DType) -> Number:
    if dtype.kind == "b":
        return numbers.truth(numbers.of_type(bits, np.dtype(np.uint8)))
    if dtype == numbers.FLOAT16:
        bits = operation("from_half", F32, bits)
    return numbers.of_type(bits, dtype)


def load(b: Builder, array: Array) -> Value:
    """The element of a view of no dimensions. Other views, and records, stay references."""
    if array.ndim or array.dtype.names:
        return array
    if array.dtype.kind == "c":
        array = b.reusable(array)
        real, imag = (as_number(load(b, component(array, part))) for part in (False, True))
        return Complex((real, imag))
    type = _accessible(b, array)
    if array.alignment >= type.size:
        number = from_storage(tree.Load(type, tuple(_slot(array, type)), object()), array.dtype)
        return (
            numbers.integer(number.expr, *array.limits, (array.dtype, False))
            if array.limits
            else number
        )
    array = b.reusable(array)
    whole, piece, positions = _pieces(array, type)
    shifted = [
        operation(
            "<<",
            whole,
            cast(tree.Load(piece, tuple(_slot(array, piece, k)), object()), whole),
            tree.literal(I32, k * piece.bits),
        )
        for k in positions
    ]
    bits = reduce(lambda x, y: operation("|", whole, x, y), shifted)
    return from_storage(reinterpret(bits, type), array.dtype)


def _accessible(b: Builder, array: Array) -> Scalar:
    if not numbers.is_numeric(array.dtype):
        raise Refusal(f"kernels cannot compute with {array.dtype}; view the array as uint8")
    type = storage_type(array.dtype)
    b.require("memory", type, what=f"an array of {array.dtype}")
    return type


def writable(array: Array) -> Array:
    if not array.writable:
        raise Refusal("a captured NumPy array is a constant; to write it, pass it as an argument")
    return array


def store(b: Builder, array: Array, value: Value) -> None:
    """``array[...] = value``."""
    writable(array)
    if array.ndim:
        _store_many(b, array, value)
    elif array.dtype.names:
        _store_record(b, b.reusable(array), value)
    elif array.dtype.kind in "SU" and isinstance(value, Static):
        text = np.array(value.object, array.dtype).reshape(1).view(np.uint8)
        for position, byte in enumerate(text.tolist()):
            b.emit(tree.Store(b.location, [*_slot(array, U8, position), tree.literal(U8, byte)]))
    elif isinstance(value, Array) and not value.ndim and not value.dtype.names:
        store(b, array, load(b, value))
    elif array.dtype.kind == "c":
        array, parts = b.reusable(array), b.frozen(numbers.to_complex(value, (array.dtype, False)))
        for imaginary, part in enumerate(parts.parts):
            store(b, component(b.frozen(array), bool(imaginary)), part)
    else:
        _store_number(b, array, value)


def _store_number(b: Builder, array: Array, value: Value) -> None:
    type = _accessible(b, array)
    number = numbers.to_real(value, (array.dtype, False))
    if array.alignment >= type.size:
        b.emit(tree.Store(b.location, [*_slot(array, type), to_storage(number)]))
        return
    array = b.frozen(array)
    whole, piece, positions = _pieces(array, type)
    bits = cast(reinterpret(to_storage(b.frozen(number)), Scalar("u", type.bits)), whole)
    for k in positions:
        part = cast(operation(">>", whole, bits, tree.literal(I32, k * piece.bits)), piece)
        b.emit(tree.Store(b.location, [*_slot(array, piece, k), part]))


def _store_record(b: Builder, record: Array, value: Value) -> None:
    names = record.dtype.names or ()
    if isinstance(value, Array) and not value.ndim and len(value.dtype.names or ()) == len(names):
        source = b.frozen(value)
        members: Sequence[Value] = [field(source, name) for name in value.dtype.names or ()]
    elif isinstance(value, Tuple) and len(value.parts) == len(names):
        members = b.frozen(value).parts
    else:
        raise Refusal(f"a record takes a record or a tuple of {len(names)} fields, not {value}")
    record = b.frozen(record)
    for name, member in zip(names, members, strict=True):
        target = field(record, name)
        if target.dtype.kind in "SU" and isinstance(member, Array):
            target, member = _as_bytes(target), _as_bytes(member)
        store(b, target, member)


def _as_bytes(array: Array) -> Array:
    axes = [*axes_of(array), (constant(array.dtype.itemsize), ONE)]
    return view(array, array.offset, axes, dtype=np.dtype(np.uint8))


def _store_many(b: Builder, array: Array, value: Value) -> None:
    array, value = b.frozen(array), b.frozen(value)
    if isinstance(value, Tuple) and not array.dtype.names:
        _same_length(b, array, constant(len(value.parts)))
        for position, part in enumerate(value.parts):
            store(b, row(array, constant(position)), part)
    elif isinstance(value, Array) and value.ndim > array.ndim:
        raise Refusal(f"a {value} does not fit in a {array}")
    elif isinstance(value, Array) and value.ndim == array.ndim:
        _same_length(b, array, value.shape[0])
        backwards = _may_overtake(b, array, value)
        last = binary(b, "-", array.shape[0], ONE)

        def copy(count: Number) -> None:
            position = b.reusable(b.select(backwards, binary(b, "-", last, count), count))
            store(b, row(array, position), row(value, position))

        repeat(b, array.shape[0], copy)
    else:
        repeat(b, array.shape[0], lambda position: store(b, row(array, position), value))


def _same_length(b: Builder, array: Array, length: Number) -> None:
    same = compare(b, "==", array.shape[0], length)
    b.check(same, ValueError, "{} values cannot be assigned to {}", length, array.shape[0])


def _may_overtake(b: Builder, target: Array, source: Array) -> Number:
    """Whether copying forwards could overwrite what is yet to be read, as in `a[1:] = a[:-1]`."""
    if target.pointer.type != source.pointer.type:
        return constant(False)
    ends = (address(view, U8) for view in (target, source))
    ahead = numbers.boolean(operation(">", tree.BOOL, *ends))
    return b.frozen(as_number(binary(b, "^", ahead, compare(b, "<", target.strides[0], ZERO))))


def repeat(b: Builder, count: Number, body: Callable[[Number], None]) -> None:
    """Emits a loop over ``range(count)`` whose body assigns no Python variable."""
    type = I32 if I32.holds(0, count.high) else I64
    counter = b.temporary(type, "k")
    position = Number(tree.read(counter), *INT, 0, max(count.high - 1, 0))
    test = operation("<", tree.BOOL, position.expr, cast(count.expr, type))
    limits = [tree.literal(type, 0), test, tree.literal(type, 1)]
    b.emit(loop := tree.For(b.location, limits, results=[counter], blocks=[[]]))
    with b.on(b.path.fork(loop.blocks[0])):
        body(position)
