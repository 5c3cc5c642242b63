"""The operations of a lowered function, and a builder for them.

Every value is a scalar number. A pointer has become three i64 values: the start of its allocation,
the allocation's size, and an offset. Arithmetic is LLVM's without poison: it means what it does on
a GPU for any operand, so idle lanes may compute garbage freely. Besides arithmetic, `phi`, `br`,
`ret` and `unreachable`, there are (`#` marks an immediate):

    thread #axis, block #axis, context name     ids; a word of the launch (see abi.py)
    argument #offset                            a piece of the kernel's packed arguments
    variable name, shared #offset, local #size  addresses of allocations, plus any operand
    lookup address                              (start, size) of the allocation that holds it
    part value, #index                          one of several results
    load start, size, offset                    one number, or several adjacent ones
    store start, size, offset, values...
    atomic name start, size, offset, operands...
    call name operands...                       flagged device, host or pure (the C library)
    barrier, count predicate                    `count` is a barrier that counts true predicates
    syncwarp, active, shuffle, ballot, match    warp collectives; the member mask comes first
    fence, yield, poll, fail message, stop
    provided condition                          for the next access; see predication.py
    allow condition, #n; rewind #n; advance #n          see batching.py
    spill value, #slot; reload #slot; suspend #cut      see regions.py
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from lanewise.ir import ssa
from lanewise.ir.model import (
    Block,
    Function,
    Instruction,
    Location,
    Value,
    defined_by,
    integer,
    jump,
    known,
    width,
)
from lanewise.ir.parser import BINARY
from lanewise.ir.types import Struct, Type, bits, size

EXTREMES = frozenset({"smin", "smax", "umin", "umax"})
DIVISIONS = frozenset({"udiv", "sdiv", "urem", "srem"})
CONVERSIONS = frozenset(
    """
    trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp bitcast
    """.split()
)
ARITHMETIC = BINARY | EXTREMES | CONVERSIONS | {"icmp", "fcmp", "select", "fneg", "intrinsic"}
SOURCES = frozenset({"thread", "block", "context", "argument", "variable", "shared", "local"})
ACCESSES = frozenset({"load", "store", "atomic"})
BARRIERS = frozenset({"barrier", "count"})
COLLECTIVES = frozenset({"syncwarp", "active", "shuffle", "ballot", "match"})
_REMOVABLE = ARITHMETIC | SOURCES | {"phi", "part", "lookup", "reload", "parameter"}
_FOLDS: dict[str, Callable[[int, int], int]] = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
}


def has_effect(inst: Instruction) -> bool:
    if inst.op == "load":
        return "volatile" in inst.flags
    return inst.op not in _REMOVABLE and "pure" not in inst.flags


def needs_its_warp(inst: Instruction) -> bool:
    """Whether it counts on a warp's lock step, as old code does through `volatile`."""
    return inst.op in COLLECTIVES or "volatile" in inst.flags


def tidy(function: Function) -> None:
    ssa.tidy(function, has_effect)


def results(inst: Instruction) -> tuple[str, ...]:
    """The type of each of an instruction's results."""
    if isinstance(inst.type, Struct):
        return tuple(map(str, inst.type.fields))
    return () if inst.type == "void" else (str(inst.type),)


def accessed(access: Instruction) -> tuple[str, int]:
    """The type and number of the adjacent elements that an access touches."""
    if access.op == "store":
        return str(access.operands[3].type), len(access.operands) - 3
    return results(access)[0], len(results(access))


def extent(access: Instruction) -> int:
    """How many bytes one thread's access touches."""
    element, count = accessed(access)
    return size(element) * count


class Linear(NamedTuple):
    """An integer as a constant plus multiples of other values, modulo its width."""

    terms: dict[Value, int]
    constant: int


def linear(value: Value, budget: int = 48) -> Linear:
    """Take `value` apart through at most `budget` additions and constant factors."""
    terms: dict[Value, int] = {}
    constant, work = 0, [(value, 1)]
    while work:
        value, factor = work.pop()
        inst = defined_by(value, "add", "sub", "mul", "shl") if (budget := budget - 1) > 0 else None
        if (number := known(value)) is not None:
            constant += factor * number
        elif inst and inst.op in ("add", "sub"):
            work.append((inst.operands[1], factor if inst.op == "add" else -factor))
            work.append((inst.operands[0], factor))
        elif inst and (scale := constant_factor(inst)) is not None:
            work.append((inst.operands[0], factor * scale))
        else:
            terms[value] = terms.get(value, 0) + factor
    return Linear({term: factor for term, factor in terms.items() if factor}, constant)


class Indexing(NamedTuple):
    """An offset as `wide * scale + extra`, where `wide` extends the 32-bit index `narrow`."""

    narrow: Value
    wide: Instruction
    scale: int
    extra: int


def indexing(offset: Value) -> Indexing | None:
    terms, extra = linear(offset)
    for term, scale in terms.items() if len(terms) == 1 and extra >= 0 else ():
        wide = defined_by(term, "sext", "zext")
        if wide and width(wide.operands[0]) == 32 and 0 < scale < 1 << 30:
            return Indexing(wide.operands[0], wide, scale, extra)
    return None


def constant_factor(inst: Instruction) -> int | None:
    """What a `mul` or `shl` multiplies its first operand by, if that is a constant."""
    number = known(inst.operands[1])
    if inst.op == "shl" and number is not None:
        return 1 << number if 0 <= number < width(inst) else 0
    return number


class Builder:
    """Appends instructions to a block, folding the arithmetic that addresses are full of."""

    def __init__(self, function: Function, block: Block) -> None:
        self.function, self.block = function, block
        self.location: Location | None = None

    @contextmanager
    def before(self, block: Block, index: int = -1) -> Iterator[None]:
        """Insert ahead of `block.body[index]`, by default the terminator."""
        saved, self.block = self.block, Block("")
        yield
        block.body[index:index] = self.block.body
        self.block = saved

    def add(
        self,
        op: str,
        kind: Type,
        *operands: Value,
        name: str = "",
        numbers: tuple[int, ...] = (),
        flags: frozenset[str] = frozenset(),
    ) -> Instruction:
        inst = Instruction(op, kind, list(operands), [], name, numbers, flags=flags)
        inst.location = self.location
        self.block.body.append(inst)
        return inst

    def binary(self, op: str, left: Value, right: Value | int) -> Value:
        right = integer(left.type, right) if isinstance(right, int) else right
        a, b = known(left), known(right)
        if a is not None and b is not None and op in _FOLDS:
            return integer(left.type, _FOLDS[op](a, b))
        if a is not None and b is None and op in ("add", "mul", "or"):
            return self.binary(op, right, left)
        if b == (1 if op == "mul" else 0) and op in ("add", "sub", "mul", "or", "shl", "lshr"):
            return left
        if op == "add" and (inner := defined_by(right, "sub")) and inner.operands[1] == left:
            return inner.operands[0]
        return self.add(op, left.type, left, right)

    def total(self, parts: Linear, kind: Type) -> Value:
        value: Value = integer(kind, 0)
        for term, factor in parts.terms.items():
            value = self.binary("add", value, self.binary("mul", term, factor))
        return self.binary("add", value, parts.constant)

    def compare(self, predicate: str, left: Value, right: Value | int) -> Value:
        right = integer(left.type, right) if isinstance(right, int) else right
        return self.add("icmp", "i1", left, right, name=predicate)

    def select(self, condition: Value, true: Value, false: Value) -> Value:
        return true if true == false else self.add("select", true.type, condition, true, false)

    def resize(self, value: Value, kind: str, extend: str = "zext") -> Value:
        """An integer at another width."""
        if value.type == kind:
            return value
        if (number := known(value)) is not None and value.type != "i1":
            return integer(kind, number if extend == "sext" else number % (1 << width(value)))
        return self.add(extend if width(value) < int(kind[1:]) else "trunc", kind, value)

    def cast(self, value: Value, kind: str) -> Value:
        return value if value.type == kind else self.add("bitcast", kind, value)

    def split(self, value: Value, piece: str, count: int) -> list[Value]:
        """A value's bits as `count` pieces, the lowest first."""
        if value.type == piece:
            return [value]
        whole = self.cast(value, f"i{width(value)}")
        shifted = (self.binary("lshr", whole, i * bits(piece)) for i in range(count))
        return [self.resize(each, piece) for each in shifted]

    def join(self, pieces: Sequence[Value], kind: str) -> Value:
        """The inverse of `split`."""
        if pieces[0].type == kind:
            return pieces[0]
        whole = f"i{bits(kind)}"
        total: Value = integer(whole, 0)
        for i, piece in enumerate(pieces):
            shifted = self.binary("shl", self.resize(piece, whole), i * width(piece))
            total = self.binary("or", total, shifted)
        return self.cast(total, kind)

    def parts(self, inst: Instruction) -> list[Value]:
        if not isinstance(inst.type, Struct):
            return [] if inst.type == "void" else [inst]
        return [self.add("part", kind, inst, numbers=(i,)) for i, kind in enumerate(results(inst))]

    def new_block(self) -> Block:
        self.function.blocks.append(Block(self.block.name))
        return self.function.blocks[-1]

    def branch(self, condition: Value, true: Block, false: Block) -> None:
        self.add("br", "void", condition).targets = [true, false]

    @contextmanager
    def repeat(self, count: Value) -> Iterator[Value]:
        """A loop that yields its index, from 0 up to `count`."""
        start, body, after = self.block, self.new_block(), self.new_block()
        self.branch(self.compare("ne", count, 0), body, after)
        index = Instruction("phi", count.type, [integer(count.type, 0)], [start])
        body.phis.append(index)
        self.block = body
        yield index
        index.operands.append(self.binary("add", index, 1))
        index.targets.append(self.block)
        self.branch(self.compare("ult", index.operands[1], count), body, after)
        self.block = after

    def jump(self, target: Block) -> None:
        self.block.body.append(jump(target))
