"""`forall`: runs a kernel once for each element of a shape, in whatever way suits the device.

This applies to a kernel that knows its place only through `grid` and `gridsize`. Its body becomes
a function of the element, and the kernel a driver that calls it.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from lanewise.language import access, arithmetic, flow, memory, numbers, tree
from lanewise.language.arithmetic import binary, compare
from lanewise.language.builder import Builder
from lanewise.language.builtins.arrays import copy_packet
from lanewise.language.builtins.threads import grid_size, position
from lanewise.language.numbers import cast, constant
from lanewise.language.parameters import Parameters, Path
from lanewise.language.simplify import tidy
from lanewise.language.tree import BOOL, I32, Address, Block, Expr, Function, Variable, read
from lanewise.language.values import Array, Number, Pointer

PACKET = 16  # bytes: the widest access that a GPU's thread makes
_MOST_BYTES = 64  # that a thread moves of one array
_MOST_STATEMENTS = 60  # in a body that is worth repeating


class Plan(NamedTuple):
    """How elements are dealt to threads."""

    axes: tuple[int, ...]  # the shape's axis for each of the launch's x, y and z
    sweeps: bool = False  # the grid is too short along y or z, so threads step through those
    share: int = 1  # the adjacent elements that a thread takes, and moves in packets


class Survey(NamedTuple):
    """What a body allows."""

    independent: bool  # it does not depend on the launch's shape
    fastest: int = 0  # the axis along which it most often moves through adjacent elements
    share: int = 1  # the elements of a thread under a packed plan
    written: frozenset[Path] = frozenset()  # under that plan, they may overlap no other argument


def survey(body: Function, parameters: Parameters) -> Survey:
    everything = list(flow.statements(body))
    exprs = [part for s in everything for operand in s.operands for part in operand.walk()]
    program = parameters.b.program
    if program.sees_launch or program.shared or any(map(flow.is_collective, everything)):
        return Survey(independent=False)
    indices = [s.operands[1] for s in everything if isinstance(s, tree.Store)]
    indices += [expr.operands[1] for expr in exprs if isinstance(expr, tree.Load)]
    given, votes = flow.sources(body), Counter[Variable]()
    for index in indices:
        votes.update(flow.origins([index], given, _unscaled))
    elements = body.parameters
    fastest = max(reversed(range(len(elements))), key=lambda axis: votes[elements[axis]])
    packed, stored = _packable(body, parameters), flow.written(body)
    writes = frozenset(
        path for path, (_, array) in parameters.arrays.items() if _variable(array) in stored
    )
    return Survey(True, fastest, _count(packed.values()), writes)


def _unscaled(expr: Expr) -> Sequence[Expr]:
    """The operands that move an index by about as much as they move."""
    if not isinstance(expr, tree.Operation):
        return ()
    if expr.name == "*":
        factor = expr.operands[1]
        return expr.operands[:1] if isinstance(factor, tree.Literal) and factor.value <= 4 else ()
    return expr.operands[1:] if expr.name == "select" else expr.operands


def _variable(array: Array) -> Variable:
    return tree.reads(array.pointer.expr)[0]


def _is_own(index: Expr, body: Function) -> bool:
    return numbers.unwidened(index) == read(body.parameters[0])


def _packable(body: Function, parameters: Parameters) -> dict[Path, Array]:
    """The dense, aligned vectors of which each element's code touches that element only."""
    everything = list(flow.statements(body))
    has_loop = any(isinstance(s, tree.While | tree.For) for s in everything)
    if len(body.parameters) > 1 or has_loop or len(everything) > _MOST_STATEMENTS:
        return {}
    if any(not isinstance(p.source, tuple | np.ndarray) for p in parameters.declared):
        return {}  # a captured device array might overlap an argument
    uses = Counter(v for s in everything for v in tree.reads(*s.operands))
    own = Counter[Variable]()
    for statement in tree.walk(body.body):
        parts = [part for operand in statement.operands for part in operand.walk()]
        for use in (statement, *parts):
            if isinstance(use, tree.Store | tree.Load) and _is_own(use.operands[1], body):
                pointer = use.operands[0]
                own.update([pointer.variable] if isinstance(pointer, tree.Read) else [])
    return {
        path: array
        for path, (argument, array) in parameters.arrays.items()
        if (argument.ndim, argument.layout) == (1, "C")
        and argument.alignment >= PACKET
        and array.unit == array.dtype.itemsize
        and 0 < own[_variable(array)] == uses[_variable(array)]
    }


def _count(arrays: Iterable[Array]) -> int:
    sizes = [array.unit for array in arrays]
    return min(PACKET // min(sizes), _MOST_BYTES // max(sizes)) if sizes else 1


def drive(
    b: Builder, body: Function, extents: Sequence[Number], plan: Plan, parameters: Parameters
) -> None:
    """Emits the kernel that calls ``body``, whose parameters are the element's coordinates."""
    places = position(b)
    if plan.share > 1:
        arrays = list(_packable(body, parameters).values())
        return _drive_packed(b, body, extents[0], places[0], plan.share, arrays)

    def cover(level: int, element: dict[int, Number]) -> None:
        if level < 0:
            return _call(b, body, *(element[axis] for axis in sorted(element)))
        extent = extents[plan.axes[level]]

        def inner(coordinate: Number) -> None:
            here = b.frozen(coordinate)
            inside = compare(b, "<", here, extent)
            b.branch(
                inside, lambda: cover(level - 1, {**element, plan.axes[level]: here}), lambda: None
            )

        if not (plan.sweeps and level):
            return inner(places[level])
        step = b.frozen(grid_size(b)[level])
        sweeps = b.frozen(binary(b, "+", binary(b, "//", extent, step), constant(1)))
        access.repeat(
            b, sweeps, lambda k: inner(binary(b, "+", places[level], binary(b, "*", k, step)))
        )

    cover(len(extents) - 1, {})


def _call(b: Builder, function: Function, *arguments: Number) -> None:
    types = (parameter.type for parameter in function.parameters)
    operands = [
        cast(x.expr, t) for x, t in zip(arguments, types, strict=True) if isinstance(t, tree.Scalar)
    ]
    b.emit(tree.Call(b.location, operands, function=function))


def _drive_packed(
    b: Builder, body: Function, extent: Number, thread: Number, count: int, arrays: list[Array]
) -> None:
    """Where all of a thread's elements pass every test against a size, it runs a copy of the body
    without those tests, on packets in its registers."""
    packets = {
        _variable(array): Variable(
            f"{_variable(array).name}.packet",
            Address(array.pointer.type.element, "local"),
            True,
            count,
        )
        for array in arrays
    }
    b.arrays.update({packet: packet for packet in packets.values()})
    inner, limits = _on_packets(body, packets)
    first = b.frozen(binary(b, "*", thread, constant(count)))
    last = b.frozen(binary(b, "+", first, constant(count - 1)))
    limits |= dict.fromkeys(x.expr for x in (extent, *(array.shape[0] for array in arrays)))
    tests = [
        tree.operation("<", BOOL, cast(last.expr, tree.I64), cast(x, tree.I64)) for x in limits
    ]
    stored = flow.written(inner)

    def ends(array: Array) -> tuple[Array, Array, int]:
        packet = memory.dense(
            Pointer(read(packets[_variable(array)])), array.dtype, [count], PACKET
        )
        start = memory.row(array, replace(first, high=min(first.high, array.shape[0].high)))
        return packet, start, count * array.unit

    def whole() -> None:
        for array in arrays:
            if not _is_overwritten(packets[_variable(array)], inner):
                copy_packet(b, *ends(array))
        for k in range(count):
            _call(b, inner, binary(b, "+", first, constant(k)), constant(k))
        for array in arrays:
            if packets[_variable(array)] in stored:
                packet, start, nbytes = ends(array)
                copy_packet(b, start, packet, nbytes)

    def one(k: Number) -> None:
        element = b.frozen(binary(b, "+", first, k))
        b.branch(compare(b, "<", element, extent), lambda: _call(b, body, element), lambda: None)

    fits = arithmetic.every(*map(numbers.boolean, tests))
    b.branch(fits, whole, lambda: access.repeat(b, constant(count), one))


def _on_packets(
    body: Function, packets: dict[Variable, Variable]
) -> tuple[Function, dict[Expr, None]]:
    """A copy of the body that uses packets, and the sizes that it takes the element to be below."""
    slot, limits = Variable("slot", I32, fixed=True), dict[Expr, None]()
    own = {*body.parameters, *(v for s in tree.walk(body.body) for v in s.results)}

    def is_size(expr: Expr) -> bool:
        integral = (
            isinstance(expr.type, tree.Scalar) and expr.type.kind != "f" and expr.type != tree.U64
        )
        return integral and not tree.loads(expr) and own.isdisjoint(tree.reads(expr))

    def change(expr: Expr) -> Expr:
        operands = tuple(map(change, expr.operands))
        if isinstance(expr, tree.Load):
            operands = tuple(redirected(*operands))
        elif isinstance(expr, tree.Operation) and expr.name in ("<", ">="):
            if _is_own(operands[0], body) and is_size(operands[1]):
                limits[operands[1]] = None
                return tree.literal(BOOL, expr.name == "<")
        elif isinstance(expr, tree.Operation) and expr.name == "&&" and tree.TRUE in operands:
            return operands[operands[0] == tree.TRUE]
        return replace(expr, operands=operands)

    def redirected(pointer: Expr, index: Expr, *value: Expr) -> list[Expr]:
        packet = packets.get(pointer.variable) if isinstance(pointer, tree.Read) else None
        return [read(packet), read(slot), *value] if packet else [pointer, index, *value]

    regions: dict[tree.Statement, Any] = {}

    def copy(block: Block) -> Block:
        copies = []
        for statement in block:
            operands = [change(operand) for operand in statement.operands]
            operands = redirected(*operands) if isinstance(statement, tree.Store) else operands
            copies.append(twin := replace(statement, operands=operands))
            regions[statement] = twin
            twin.blocks = [copy(inner) for inner in statement.blocks]
            if isinstance(twin, tree.Leave):
                twin.region = regions[twin.region]
        return copies

    inner = replace(body, parameters=[*body.parameters, slot], body=tidy(copy(body.body)))
    return inner, limits


def _is_overwritten(packet: Variable, function: Function) -> bool:
    """Whether every run stores its element of the packet before anything could read it."""
    for statement in function.body:
        inside = list(tree.walk([statement]))
        reads = [v for s in inside for v in tree.reads(*s.operands)]
        if isinstance(statement, tree.Store) and statement.operands[0] == read(packet):
            return reads.count(packet) == 1
        if packet in reads or any(isinstance(s, tree.Return) for s in inside):
            return False
    return False
