"""The typed tree: a structured program over machine types, one step away from C.

Expressions have no effects and compare by structure. Whatever acts or can fail is a statement.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple


class Scalar(NamedTuple):
    kind: str  # NumPy's letters: b, i, u or f
    bits: int

    @property
    def size(self) -> int:
        return self.bits // 8

    @property
    def limits(self) -> tuple[int, int]:
        if self.kind == "i":
            return -(1 << self.bits - 1), (1 << self.bits - 1) - 1
        return 0, 1 if self.kind == "b" else (1 << self.bits) - 1

    def holds(self, low: int, high: int) -> bool:
        least, most = self.limits
        return least <= low and high <= most

    def wrap(self, value: int) -> int:
        least = self.limits[0]
        return (value - least) % (1 << self.bits) + least

    def __str__(self) -> str:
        return f"{self.kind}{self.bits}"


class Address(NamedTuple):
    element: Scalar
    space: str  # global, shared or local


class Words(NamedTuple):
    """A struct of 64-bit integers, in which a kernel receives an array's layout."""

    length: int


Type = Scalar | Address | Words

BOOL = Scalar("b", 8)
I32, I64 = Scalar("i", 32), Scalar("i", 64)
U8, U16, U32, U64 = (Scalar("u", bits) for bits in (8, 16, 32, 64))
F32, F64 = Scalar("f", 32), Scalar("f", 64)


class Location(NamedTuple):
    file: str
    line: int


@dataclass(eq=False)
class Variable:
    """A C variable. The printer makes the names unique; a temporary has none."""

    name: str
    type: Type
    fixed: bool = False  # assigned in one place only, so its reads never go stale
    count: int = 0  # for an array, its elements; 0 for the dynamic shared memory
    alignment: int = 16
    location: Location | None = None  # where an array was made
    restrict: bool = False  # a kernel's pointer, to memory that it reaches in no other way


@dataclass(frozen=True)
class Expr:
    type: Type
    operands: tuple[Expr, ...]

    def walk(self) -> Iterator[Expr]:
        pending = [self]
        while pending:
            yield (expr := pending.pop())
            pending += expr.operands


@dataclass(frozen=True)
class Literal(Expr):
    value: float
    text: str  # tells 0.0 from -0.0, and makes a NaN equal to itself


@dataclass(frozen=True)
class Read(Expr):
    variable: Variable
    version: object  # differs between assignments: equal reads have equal values


@dataclass(frozen=True)
class Operation(Expr):
    name: str  # a C operator, "cast", "select", or a key of the dialects' tables


@dataclass(frozen=True)
class Load(Expr):
    """``operands[0][operands[1]]``."""

    version: object


def literal(type: Scalar, value: float) -> Literal:
    return Literal(type, (), value, repr(value))


def read(variable: Variable, version: object = None) -> Read:
    return Read(variable.type, (), variable, version)


def operation(name: str, type: Type, *operands: Expr) -> Operation:
    return Operation(type, operands, name)


def negation(test: Expr) -> Expr:
    if isinstance(test, Literal):
        return literal(BOOL, not test.value)
    if isinstance(test, Operation):
        if test.name == "!":
            return test.operands[0]
        exact = test.name in ("==", "!=") or all(x.type not in (F32, F64) for x in test.operands)
        if test.name in OPPOSITES and exact:
            return operation(OPPOSITES[test.name], BOOL, *test.operands)
    return operation("!", BOOL, test)


OPPOSITES = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "==": "!=", "!=": "=="}
TRUE, FALSE = literal(BOOL, True), literal(BOOL, False)


@dataclass(frozen=True)
class Site:
    """A place where a kernel can fail. ``message`` is formatted with the values it reports."""

    location: Location
    kind: type[BaseException]
    message: str


@dataclass(eq=False)
class Statement:
    location: Location
    operands: list[Expr] = field(default_factory=list)
    results: list[Variable] = field(default_factory=list, kw_only=True)
    blocks: list[Block] = field(default_factory=list, kw_only=True)


Block = list[Statement]


class Assign(Statement):
    """``results[0] = operands[0]``."""


class Store(Statement):
    """``operands[0][operands[1]] = operands[2]``."""


class If(Statement):
    """Runs ``blocks[0]`` if ``operands[0]``, else ``blocks[1]``."""


class While(Statement):
    """Repeats ``blocks[0]`` while ``operands[0]``."""


class For(Statement):
    """Runs ``blocks[0]`` with the counter ``results[0]``; the operands are start, test, step."""


class Break(Statement):
    pass


class Continue(Statement):
    pass


class Return(Statement):
    pass


class Region(Statement):
    """Runs ``blocks[0]``, which a `Leave` can cut short."""


@dataclass(eq=False, kw_only=True)
class Leave(Statement):
    region: Region


JUMPS = Break | Continue | Leave | Return


@dataclass(eq=False, kw_only=True)
class Effect(Statement):
    """A built-in that acts, such as a barrier or an atomic; a key of the dialects' tables."""

    name: str
    is_pure: bool = False  # it may be left out if its result is not used


@dataclass(eq=False, kw_only=True)
class Print(Statement):
    format: str


@dataclass(eq=False, kw_only=True)
class Fail(Statement):
    """Reports ``operands[1:]`` to the fault record ``operands[0]`` and stops the thread."""

    site: Site


@dataclass(eq=False, kw_only=True)
class Call(Statement):
    function: Function


@dataclass(eq=False)
class Function:
    name: str
    location: Location
    parameters: list[Variable]
    returns: list[Type] = field(default_factory=list)
    arrays: list[Variable] = field(default_factory=list)
    body: Block = field(default_factory=list)


def walk(block: Block) -> Iterator[Statement]:
    for statement in block:
        yield statement
        for inner in statement.blocks:
            yield from walk(inner)


def reads(*exprs: Expr) -> list[Variable]:
    return [node.variable for expr in exprs for node in expr.walk() if isinstance(node, Read)]


def loads(*exprs: Expr) -> bool:
    return any(isinstance(node, Load) for expr in exprs for node in expr.walk())


def callees_first(root: Function) -> list[Function]:
    """Every function that ``root`` reaches, ending with itself."""
    seen, order = set(), []

    def visit(function: Function) -> None:
        seen.add(function)
        for statement in walk(function.body):
            if isinstance(statement, Call) and statement.function not in seen:
                visit(statement.function)
        order.append(function)

    visit(root)
    return order
