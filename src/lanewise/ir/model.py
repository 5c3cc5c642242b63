"""Values, instructions, blocks, functions and modules."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeAlias

from lanewise.ir import types
from lanewise.ir.types import Type


class Location(NamedTuple):
    file: str
    line: int


@dataclass(frozen=True, slots=True)
class Constant:
    """An integer, a float as LLVM spells it, a string, or an aggregate's members.

    Zero of any type is 0, which also stands for `undef` and `poison`.
    """

    type: Type
    value: int | str | bytes | tuple[Value, ...]


@dataclass(frozen=True, slots=True)
class Symbol:
    """The address of a variable or function."""

    name: str
    type: Type = "ptr"


@dataclass(eq=False, slots=True, repr=False)
class Instruction:
    """One operation, which is also its result. Parameters and constants are in no block."""

    op: str
    type: Type
    operands: list[Value] = field(default_factory=list)
    targets: list[Block] = field(default_factory=list)  # successors, or a phi's predecessors
    name: str = ""  # callee, predicate, kind of atomic, variable
    numbers: tuple[int, ...] = ()  # immediates: indices, an axis, an offset
    element: Type = "void"  # what a getelementptr steps over, an alloca holds, or byval copies
    align: int = 1
    flags: frozenset[str] = frozenset()
    location: Location | None = None
    range: tuple[int, int] | None = None  # signed bounds that hold in every lane, idle ones too

    def copy(self) -> Instruction:
        return replace(self, operands=list(self.operands), targets=list(self.targets))

    def incoming(self, block: Block) -> Value:
        """The value that this phi takes when control arrives from `block`."""
        return self.operands[self.targets.index(block)]


Value: TypeAlias = Constant | Symbol | Instruction


@dataclass(eq=False, slots=True, repr=False)
class Block:
    name: str
    phis: list[Instruction] = field(default_factory=list)
    body: list[Instruction] = field(default_factory=list)  # ends with the terminator

    @property
    def terminator(self) -> Instruction:
        return self.body[-1]

    @property
    def successors(self) -> list[Block]:
        return self.body[-1].targets

    @property
    def condition(self) -> Value | None:
        """What a two-way branch tests; the first successor is taken when it is true."""
        last = self.body[-1]
        return last.operands[0] if last.op == "br" and last.operands else None

    def __iter__(self) -> Iterator[Instruction]:
        yield from self.phis
        yield from self.body


@dataclass(eq=False, repr=False)
class Function:
    name: str
    result: Type = "void"
    parameters: list[Instruction] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)  # the entry first; none for a declaration
    flags: frozenset[str] = frozenset()

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.phis
            yield from block.body

    def substitute(self, values: Mapping[Instruction, Value]) -> None:
        """Replace every use of a key by its value, following chains."""
        if not values:
            return
        for instruction in self.instructions():
            operands = instruction.operands
            for i, operand in enumerate(operands):
                while isinstance(operand, Instruction) and operand in values:
                    operands[i] = operand = values[operand]


@dataclass
class Global:
    name: str
    type: Type
    space: int
    align: int
    initializer: Value | None  # None if it is only declared
    flags: frozenset[str]


@dataclass
class Module:
    globals: dict[str, Global] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)


def integer(kind: Type, number: int) -> Constant:
    """An integer constant, wrapped to its type. Booleans are 0 and 1; the rest are signed."""
    return Constant(kind, number & 1 if kind == "i1" else types.signed(number, types.bits(kind)))


def known(value: Value) -> int | None:
    """The number that an integer constant stands for."""
    if isinstance(value, Constant) and isinstance(value.value, int):
        return value.value
    return None


def scalar_type(value: Value) -> str:
    assert isinstance(value.type, str), value.type
    return value.type


def width(value: Value) -> int:
    return types.bits(value.type)


def defined_by(value: Value, *ops: str) -> Instruction | None:
    """`value`, if one of these operations computes it."""
    return value if isinstance(value, Instruction) and value.op in ops else None


def jump(target: Block) -> Instruction:
    return Instruction("br", "void", targets=[target])
