"""Keeps a short row of an array, such as a pixel or a record, in variables while it is in use.

C programmers load a `float4` whole, work on it, and store it whole; in Python each element is an
access of its own. A CPU makes wide accesses of those only if they stand together.

Requires that arrays which are written overlap no others. Removes every `Row`. Guarantees the same
results, and no store to an element that the code did not store to.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import NamedTuple

from lanewise.language import bounding, flow, numbers, tree
from lanewise.language.premises import Premises
from lanewise.language.simplify import tidy
from lanewise.language.tree import Address, Block, Expr, Function, Literal, Scalar, Statement
from lanewise.language.values import Number

LONGEST = 8  # elements


@dataclass(eq=False, kw_only=True)
class Row(Statement):
    """From here on, ``length`` items at ``operands[0] + operands[1]`` are inside their array."""

    length: Number
    itemsize: int


class _Slot(NamedTuple):
    start: int  # in bytes from that of the row
    type: Scalar


def hold_rows(kernel: Function, premises: Premises) -> bool:
    """Returns whether it changed any access."""
    holder = _Holder(kernel, premises)
    for function in tree.callees_first(kernel):
        function.body = holder.block(tidy(function.body))
    return holder.changed


def _accesses(statement: Statement) -> Iterator[tree.Store | tree.Load]:
    for inner in tree.walk([statement]):
        parts = (part for operand in inner.operands for part in operand.walk())
        yield from (x for x in (inner, *parts) if isinstance(x, tree.Store | tree.Load))


def _distance(expr: Expr, base: Expr) -> int | None:
    """How far the expression is past the base, if that is a constant."""
    if (expr := numbers.unwidened(expr)) == base:
        return 0
    match expr:
        case tree.Operation(name="+", operands=(left, Literal(value=step))):
            return None if (rest := _distance(left, base)) is None else rest + int(step)
    return None


def _element(pointer: Expr) -> Scalar:
    assert isinstance(pointer.type, Address)
    return pointer.type.element


class _Holder:
    def __init__(self, kernel: Function, premises: Premises) -> None:
        self.premises, self.changed = premises, False
        self.sources, self.written = flow.sources(kernel), flow.written(kernel)
        self.impure = flow.functions_that(lambda s: flow.acts(s) or any(_accesses(s)), kernel)
        self.waiting = flow.functions_that(flow.is_collective, kernel)

    def block(self, block: Block) -> Block:
        done, pending = list[Statement](), list(block)
        while pending:
            if isinstance(statement := pending.pop(0), Row):
                pending = self._hold(statement, pending)
            else:
                statement.blocks = [self.block(inner) for inner in statement.blocks]
                done.append(statement)
        return done

    def _slot(self, row: Row, access: tree.Store | tree.Load) -> _Slot | None:
        (array, base), (pointer, index) = row.operands, access.operands[:2]
        type, within = _element(pointer), 0
        match pointer, index:
            case tree.Operation(name="cast", operands=(tree.Operation(name="+") as at,)), Literal():
                assert isinstance(index, Literal)
                within, (pointer, index) = int(index.value) * type.size, at.operands
        distance = _distance(index, numbers.unwidened(base)) if pointer == array else None
        if distance is None or distance < 0:
            return None
        start = distance * _element(array).size + within
        last = numbers.constant((start + type.size - 1) // row.itemsize)
        return _Slot(start, type) if bounding.is_below(self.premises, last, row.length) else None

    def _hold(self, row: Row, later: Block) -> Block:
        """The statements after the row, with its elements in variables for as long as is safe."""
        arrays = flow.pointers(row.operands[:1], self.sources)
        is_written = not arrays.isdisjoint(self.written)
        fixed = set(tree.reads(*row.operands))

        def is_harmless(statement: Statement) -> bool:
            if flow.involves([statement], flow.is_collective, self.waiting):
                return False
            if not is_written:
                return True
            strays = (x.operands[0] for x in _accesses(statement) if not self._slot(row, x))
            return arrays.isdisjoint(flow.pointers(strays, self.sources)) and not flow.involves(
                [statement],
                lambda s: _interrupts(s) or not fixed.isdisjoint(s.results),
                self.impure,
            )

        span = list(takewhile(is_harmless, later))
        used = [(slot, x) for s in span for x in _accesses(s) if (slot := self._slot(row, x))]
        places = {slot: access.operands[:2] for slot, access in used}
        slots = sorted(places)
        if len(slots) < 2 or any(a.start + a.type.size > b.start for a, b in pairwise(slots)):
            return later
        self.changed = True
        cells = {slot: tree.Variable("held", slot.type) for slot in slots}
        certain = {self._slot(row, s): s for s in span if isinstance(s, tree.Store)}
        certain.pop(None, None)

        def change(expr: Expr) -> Expr:
            if isinstance(expr, tree.Load) and (slot := self._slot(row, expr)):
                return tree.read(cells[slot], expr.version)
            return replace(expr, operands=tuple(map(change, expr.operands)))

        def store(slot: _Slot, at: tree.Location) -> Statement:
            return tree.Store(at, [*places[slot], tree.read(cells[slot])])

        def rewrite(block: Block) -> Iterator[Statement]:
            for s in block:
                slot = self._slot(row, s) if isinstance(s, tree.Store) else None
                s.operands = list(map(change, s.operands))
                s.blocks = [list(rewrite(inner)) for inner in s.blocks]
                if slot:
                    yield tree.Assign(s.location, s.operands[2:], results=[cells[slot]])
                    yield from [] if slot in certain else [store(slot, s.location)]
                elif not (isinstance(s, Row) and s.operands == row.operands):
                    yield s

        loads = [
            tree.Assign(row.location, [tree.Load(s.type, (*places[s],), s)], results=[cells[s]])
            for s in sorted({slot for slot, access in used if isinstance(access, tree.Load)})
        ]
        stores = [store(slot, certain[slot].location) for slot in slots if slot in certain]
        return [*loads, *rewrite(span), *stores, *later[len(span) :]]


def _interrupts(statement: Statement) -> bool:
    """Whether stores that have been put off would be missed here."""
    if isinstance(statement, tree.Effect):
        return statement.name != "give_up"  # after which the launch is repeated
    return isinstance(statement, tree.Fail | tree.JUMPS)
