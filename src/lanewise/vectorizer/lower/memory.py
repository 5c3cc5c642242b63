"""Pointers with their bounds, and the loads, stores and copies that go through them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple, TypeAlias

from lanewise.ir import types
from lanewise.ir.model import Instruction, Value, integer, known
from lanewise.ir.types import Struct, Type
from lanewise.vectorizer.ops import Builder

_UNROLLED_COPY = 32  # elements; longer copies become loops
ZERO = integer("i64", 0)


class Pointer(NamedTuple):
    start: Value
    size: Value
    offset: Value


Part: TypeAlias = Value | Pointer
"""One scalar member of a value of any LLVM type."""


def flat_types(kind: Type) -> list[str]:
    return [t for _, leaf in types.leaves(kind) for t in (["i64"] * 3 if leaf == "ptr" else [leaf])]


def flatten(parts: Sequence[Part]) -> list[Value]:
    return [value for part in parts for value in (part if isinstance(part, Pointer) else [part])]


def gather(kind: Type, values: Sequence[Value]) -> list[Part]:
    """The inverse of `flatten`."""
    rest = iter(values)
    return [
        Pointer(next(rest), next(rest), next(rest)) if leaf == "ptr" else next(rest)
        for _, leaf in types.leaves(kind)
    ]


class MemoryBuilder(Builder):
    def number(self, part: Part) -> Value:
        """A pointer's address; any other value as it is."""
        return self.binary("add", part.start, part.offset) if isinstance(part, Pointer) else part

    def pointer(self, address: Value) -> Pointer:
        """A pointer of unknown origin, whose allocation is found at run time."""
        address = self.resize(address, "i64")
        if known(address) is not None:
            return Pointer(ZERO, ZERO, address)
        start, size = self.parts(self.add("lookup", Struct(("i64", "i64")), address))
        return Pointer(start, size, self.binary("sub", address, start))

    def advance(self, pointer: Pointer, distance: Value | int) -> Pointer:
        return pointer._replace(offset=self.binary("add", pointer.offset, distance))

    def local(self, size: int) -> Pointer:
        return Pointer(self.add("local", "i64", numbers=(size,)), integer("i64", size), ZERO)

    def access(
        self, op: str, kind: str, at: Pointer, *values: Value, align: int, flags: frozenset[str]
    ) -> Instruction:
        inst = self.add(op, kind, *at, *values, flags=flags)
        inst.align = align
        return inst

    def load(
        self, kind: Type, pointer: Pointer, align: int, flags: frozenset[str] = frozenset()
    ) -> list[Part]:
        parts: list[Part] = []
        for offset, leaf in types.leaves(kind):
            pieces = [
                self.access("load", piece, at, align=aligned, flags=flags)
                for piece, at, aligned in self._pieces(leaf, pointer, offset, align)
            ]
            value = self.join(pieces, "i64" if leaf == "ptr" else leaf)
            parts.append(self.pointer(value) if leaf == "ptr" else value)
        return parts

    def store(
        self,
        kind: Type,
        parts: Sequence[Part],
        pointer: Pointer,
        align: int,
        flags: frozenset[str] = frozenset(),
    ) -> None:
        for (offset, leaf), part in zip(types.leaves(kind), parts, strict=True):
            places = list(self._pieces(leaf, pointer, offset, align))
            values = self.split(self.number(part), places[0][0], len(places))
            for (_, at, aligned), value in zip(places, values, strict=True):
                self.access("store", "void", at, value, align=aligned, flags=flags)

    def _pieces(
        self, leaf: str, pointer: Pointer, offset: int, align: int
    ) -> Iterator[tuple[str, Pointer, int]]:
        """Accesses are 1, 2, 4 or 8 bytes wide; an integer of another width takes several."""
        size = -(-types.bits(leaf) // 8)
        step = min(size & -size, 8)
        for at in range(offset, offset + size, step):
            piece = leaf if leaf in types.FLOAT_BITS else f"i{8 * step}"
            yield piece, self.advance(pointer, at), min(align, at & -at or align)

    def copy(
        self,
        to: Pointer,
        source: Pointer | Value,
        length: Value,
        align: int,
        overlaps: bool = False,
    ) -> None:
        """memcpy and memmove, or memset when `source` is a byte."""
        total = known(length)
        step = min(align, 4, total & -total or 1) if total is not None else 1
        kind = f"i{8 * step}"
        fill = None
        if not isinstance(source, Pointer):
            fill = self.binary("mul", self.resize(source, kind), 0x01010101)

        def read(at: Value | int) -> list[Part]:
            if isinstance(source, Pointer):
                return self.load(kind, self.advance(source, at), step)
            return [fill] if fill else []

        if total is not None and total <= step * _UNROLLED_COPY:
            for at, value in [(at, read(at)) for at in range(0, total, step)]:
                self.store(kind, value, self.advance(to, at), step)
            return
        count = self.resize(length, "i64") if total is None else integer("i64", total // step)
        with self.repeat(count) as index:
            if overlaps and isinstance(source, Pointer):
                forwards = self.compare("ule", self.number(to), self.number(source))
                mirrored = self.binary("sub", self.binary("sub", count, 1), index)
                index = self.select(forwards, index, mirrored)
            offset = self.binary("mul", index, step)
            self.store(kind, read(offset), self.advance(to, offset), step)
