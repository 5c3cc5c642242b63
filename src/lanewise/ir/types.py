"""Types and their memory layout on a 64-bit GPU. A scalar type is its LLVM name."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypeAlias


@dataclass(frozen=True)
class Array:
    element: Type
    count: int


@dataclass(frozen=True)
class Vector:
    element: str
    count: int


@dataclass(frozen=True)
class Struct:
    fields: tuple[Type, ...]
    packed: bool = False


Type: TypeAlias = str | Array | Vector | Struct

FLOAT_BITS = {"half": 16, "bfloat": 16, "float": 32, "double": 64}


def is_integer(kind: Type) -> bool:
    return isinstance(kind, str) and kind[0] == "i"


@cache
def bits(kind: str) -> int:
    return 64 if kind == "ptr" else FLOAT_BITS.get(kind) or int(kind[1:])


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def power_of_two(number: int) -> int:
    """The least power of two that is not below `number`."""
    return 1 << max(number - 1, 0).bit_length()


def signed(number: int, width: int) -> int:
    """`number` wrapped to a two's complement integer of `width` bits."""
    half = 1 << (width - 1)
    return (number + half) % (2 * half) - half


def alignment(kind: Type) -> int:
    if isinstance(kind, Array):
        return alignment(kind.element)
    if isinstance(kind, Struct):
        return 1 if kind.packed else max(map(alignment, kind.fields), default=1)
    return size(kind)


@cache
def size(kind: Type) -> int:
    """The distance in bytes between two values of this type in an array."""
    if isinstance(kind, Array):
        return kind.count * size(kind.element)
    if isinstance(kind, Struct):
        return round_up(field_offsets(kind)[-1], alignment(kind))
    width = bits(kind.element) * kind.count if isinstance(kind, Vector) else bits(kind)
    return power_of_two(-(-width // 8))


@cache
def field_offsets(kind: Struct) -> tuple[int, ...]:
    """Where each field starts, followed by where the last one ends."""
    offsets, end = [], 0
    for field in kind.fields:
        offsets.append(end if kind.packed else round_up(end, alignment(field)))
        end = offsets[-1] + size(field)
    return (*offsets, end)


def members(kind: Type) -> Iterator[tuple[int, Type]]:
    """The offset and type of each direct member of an aggregate."""
    if isinstance(kind, Struct):
        yield from zip(field_offsets(kind), kind.fields, strict=False)
    elif not isinstance(kind, str):
        yield from ((i * size(kind.element), kind.element) for i in range(kind.count))


def member(kind: Type, index: int) -> Type:
    assert not isinstance(kind, str)
    return kind.fields[index] if isinstance(kind, Struct) else kind.element


@cache
def leaves(kind: Type) -> tuple[tuple[int, str], ...]:
    """The offset and type of every scalar inside a type, in order."""
    if isinstance(kind, str):
        return () if kind == "void" else ((0, kind),)
    return tuple((at + offset, leaf) for at, part in members(kind) for offset, leaf in leaves(part))
