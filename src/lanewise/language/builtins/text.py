"""`print`, and the messages of `assert` and `raise`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from lanewise.language import arithmetic, numbers, sequences, tree
from lanewise.language.builder import Builder
from lanewise.language.builtins.maths import bits_of
from lanewise.language.builtins.python import python
from lanewise.language.numbers import cast, constant
from lanewise.language.tree import F32, I32, I64, U64, Expr, operation
from lanewise.language.values import (
    Aggregate,
    Array,
    Complex,
    Number,
    Refusal,
    Static,
    Tuple,
    Value,
)

MAX_REPORTED = 28  # numbers in a fault record
_MAX_PRINTED = 32  # arguments of one printf, in CUDA
_MAX_BRANCHES = 4  # in OpenCL, where %s takes only a literal, each choice doubles the printfs
_SPEC = re.compile(
    r"(?P<align>[<>]?)(?P<flags>[+ ]?#?0?\d{0,3}(?P<precision>\.\d{1,3})?)(?P<type>[deEfFgGoxX]?)"
)


class Text(Aggregate):
    """An f-string."""


@dataclass(frozen=True)
class Formatted(Aggregate):
    """A field of an f-string."""

    spec: str


def _pieces(b: Builder, value: Value, spec: str = "") -> Iterator[str | tuple[Number, str]]:
    """The text, and the numbers with their format specs, that make up ``str(value)``."""
    match value:
        case Number() if value.constant is not None and not spec:
            yield str(
                value.constant
                if value.weak or not value.is_float
                else value.dtype.type(value.constant)
            )
        case Number():
            yield value, spec
        case Static():
            try:
                yield format(value.object, spec)
            except (TypeError, ValueError) as error:
                raise Refusal(str(error)) from None
        case Formatted():
            yield from _pieces(b, value.parts[0], value.spec)
        case Text():
            for part in value.parts:
                yield from _pieces(b, part)
        case Complex():
            yield from (
                "(",
                (value.parts[0], spec or ".7g"),
                (value.parts[1], f"+{spec or '.7g'}"),
                "j)",
            )
        case Tuple():
            yield "("
            for position, part in enumerate(value.parts):
                yield ", " * bool(position)
                yield from _pieces(b, part)
            yield ",)" if len(value.parts) == 1 else ")"
        case Array() if not value.ndim or value.shape[0].constant is not None:
            yield from _pieces(b, Tuple(tuple(sequences.members(b, value))))
        case _:
            raise Refusal(f"a kernel cannot print a {value}; print its elements")


class _Field(NamedTuple):
    """Part of a printf."""

    format: str
    operands: tuple[Expr, ...] = ()


class _Either(NamedTuple):
    """One of two texts. ``plain`` serves where a dialect cannot afford the choice."""

    test: Number
    yes: str
    no: str
    plain: _Field


def _conversion(b: Builder, x: Number, spec: str) -> list[_Field | _Either]:
    if not (parts := _SPEC.fullmatch(spec)):
        raise Refusal(f"a kernel cannot use the format `{spec}`; give a width, precision and type")
    start, type = f"%{'-' * (parts['align'] == '<')}{parts['flags']}", parts["type"]
    if x.is_bool and not spec:
        return [_Either(x, "True", "False", _Field("%d", (cast(x.expr, I32),)))]
    if not x.is_float and type in ("", "d", "o", "x", "X"):
        signed = I64.holds(x.low, x.high)
        letter = type.strip("d") or ("d" if signed else "u")
        length = b.program.target.dialect.long_suffix.lower()
        return [_Field(start + length + letter, (cast(x.expr, I64 if signed else U64),))]
    if type in ("d", "o", "x", "X"):
        raise Refusal(f"the format `{spec}` takes an integer, not {x}")
    x = b.reusable(x if x.is_float else numbers.to_float(x, numbers.FLOAT))
    if type or parts["precision"]:
        return [_Field(start + (type or "g"), (x.expr,))]
    digits = 7 if b.program.target.dialect.actual(x.type) == F32 else 15
    integral = arithmetic.every(
        arithmetic.compare(b, "==", x, arithmetic.function(b, "rint", numbers.kind_of(x), x)),
        arithmetic.compare(b, "<", arithmetic.absolute(b, x), constant(10.0**digits)),
    )
    number = _Field(f"{start}.{digits}g", (x.expr,))
    return [number] if spec else [number, _Either(integral, ".0", "", _Field(""))]


def _printf(b: Builder, parts: list[_Field | _Either], branches: int = _MAX_BRANCHES) -> None:
    """Prints in as few calls as will do, so that threads do not split each other's lines."""
    statement = tree.Print(b.location, format="")
    for position, part in enumerate(parts):
        if isinstance(part, _Either):
            if b.program.target.dialect.has(name := f"{part.yes} or {part.no}"):
                part = _Field("%s", (operation(name, I64, part.test.expr),))
            elif branches:
                done, later = (
                    _Field(statement.format, tuple(statement.operands)),
                    parts[position + 1 :],
                )
                arms = (
                    partial(_printf, b, [done, _Field(text), *later], branches - 1)
                    for text in part[1:3]
                )
                b.branch(part.test, *arms)
                return
            else:
                part = part.plain
        if len(statement.operands) + len(part.operands) > _MAX_PRINTED:
            b.emit(statement)
            statement = tree.Print(b.location, format="")
        statement.format += part.format
        statement.operands += part.operands
    b.emit(statement)


@python(print)
def _print(b: Builder, *values: Value, sep: Value = Static(" "), end: Value = Static("\n")) -> None:  # noqa: B008
    """Numbers, strings, tuples and f-strings. The output appears by the next synchronization."""
    line = Text((*[part for value in values for part in (sep, value)][1:], end))
    parts: list[_Field | _Either] = []
    for piece in _pieces(b, line):
        parts += (
            [_Field(piece.replace("%", "%%"))] if isinstance(piece, str) else _conversion(b, *piece)
        )
    _printf(b, parts)


def message(b: Builder, *values: Value) -> tuple[str, list[Number]]:
    """An exception's message, with a field for each number that the kernel will report."""
    text, reported = "", list[Number]()
    for piece in _pieces(b, values[0] if len(values) == 1 else Tuple(values)):
        if isinstance(piece, str):
            text += piece.replace("{", "{{").replace("}", "}}")
            continue
        x, spec = piece
        _conversion(b, x, spec)  # refuses a format that does not suit it
        if x.is_float:
            x = bits_of(b, x)
            text += f"{{:f{x.dtype.itemsize}|{spec}}}"
        else:
            text += f"{{:{'?' if x.is_bool else 'i8' if x.high < 2**63 else 'u8'}|{spec}}}"
        reported.append(x)
    if len(reported) > MAX_REPORTED:
        raise Refusal(f"a message may have {MAX_REPORTED} numbers")
    return text, reported
