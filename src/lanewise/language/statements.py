"""Lowers Python statements to the typed tree."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from typing import NamedTuple

from lanewise.language import (
    access,
    bounding,
    builtins,
    guessing,
    memory,
    merge,
    numbers,
    sequences,
    sums,
    tree,
)
from lanewise.language.arithmetic import ONE, ZERO, binary, compare, retyped
from lanewise.language.builder import BOUND, Path, Unreachable
from lanewise.language.expressions import Expressions
from lanewise.language.function import Options
from lanewise.language.liveness import live_at_loops, names_in
from lanewise.language.numbers import INT, cast, constant
from lanewise.language.program import Program
from lanewise.language.source import Definition
from lanewise.language.tree import BOOL, I32, I64, operation
from lanewise.language.values import (
    NONE,
    Array,
    Number,
    Range,
    Refusal,
    Static,
    Tuple,
    Value,
)

Loop = ast.While | ast.For


_WORTH_UNROLLING = 3000  # syntax nodes


class _BetterUnrolled(Exception):
    """A loop's counter picks the elements of a short row; see `rows`."""


@dataclass
class Jumps:
    """The paths that leave the body of a loop early."""

    breaks: list[Path] = field(default_factory=list)
    continues: list[Path] = field(default_factory=list)


class Statements(Expressions):
    def __init__(self, program: Program, definition: Definition, options: Options) -> None:
        super().__init__(program, definition, options)
        self.returns: list[tuple[tree.Return, Value]] = []
        self.is_kernel = False
        self._copies = 1  # of the code at hand, that the enclosing unrolled loops make
        self._jumps = Jumps()
        self._loops: tuple[sums.Trips, ...] = ()  # that enclose the code at hand
        self._steps: list[sums.Step] = []
        self._spans: dict[str, sums.Span] = {}  # of the sums in those loops
        self._live = live_at_loops(definition.body)

    def run(self, body: Sequence[ast.stmt]) -> None:
        """Raises `Unreachable` if no path comes out at the end."""
        for node in body:
            with self.at(node):
                self._execute(node)

    def _execute(self, node: ast.stmt) -> None:
        match node:
            case ast.Assign():
                value = self.evaluate(node.value)
                if len(node.targets) > 1 or _may_act(node.targets[0]):
                    value = self.frozen(value)
                for target in node.targets:
                    self.assign(target, value)
            case ast.AnnAssign(value=ast.expr() as source):
                self.assign(node.target, self.frozen(self.evaluate(source)))
            case ast.AugAssign():
                self._update(node)
            case ast.Expr():
                self.evaluate(node.value)
            case ast.If():
                self._if(node)
            case ast.While() | ast.For():
                self._loop(node)
            case ast.Break() | ast.Continue():
                jumps = self._jumps.breaks if isinstance(node, ast.Break) else self._jumps.continues
                jumps.append(self.path)
                raise Unreachable
            case ast.Return():
                value = self.evaluate(node.value) if node.value else NONE
                if self.is_kernel and value != NONE:
                    raise Refusal("a kernel cannot return a value; write it to an array argument")
                self.give(value)
                raise Unreachable
            case ast.Assert():
                self._assert(node)
            case ast.Raise(exc=ast.expr() as exception):
                self._raise(exception)
            case ast.FunctionDef():
                if node.decorator_list:
                    raise Refusal("a function inside a kernel needs no decorator; remove it")
                self.bind(node.name, self.closure(node))
            case ast.Pass() | ast.AnnAssign():
                pass
            case ast.Global() if not self.definition.locals.intersection(node.names):
                pass
            case _:
                raise self.unsupported(node)

    def give(self, value: Value) -> None:
        """Returns from the function. The operands are filled in once its type is known."""
        self.emit(statement := tree.Return(self.location))
        self.returns.append((statement, value))

    # Assignment

    def assign(self, target: ast.expr, value: Value) -> None:
        with self.at(target):
            if isinstance(target, ast.Name):
                self.bind(target.id, value)
                if isinstance(view := self.path.names[target.id], Array):
                    memory.mark_row(self, view)
            elif isinstance(target, ast.Tuple | ast.List):
                self._unpack(target.elts, value)
            else:
                access.store(self, self._reference(target), value)

    def _unpack(self, targets: list[ast.expr], value: Value) -> None:
        star = next((k for k, t in enumerate(targets) if isinstance(t, ast.Starred)), None)
        values = list(sequences.members(self, value, len(targets) if star is None else None))
        if star is not None:
            if (end := len(values) - (len(targets) - star - 1)) < star:
                raise Refusal(f"{len(values)} values are too few to unpack here")
            values[star:end] = [Tuple(tuple(values[star:end]))]
        for target, member in zip(targets, self.frozen(Tuple(tuple(values))).parts, strict=True):
            self.assign(target.value if isinstance(target, ast.Starred) else target, member)

    def _reference(self, target: ast.expr) -> Array:
        """The memory that a subscript or an attribute names."""
        if isinstance(target, ast.Subscript):
            owner, index = self.evaluate_all([target.value, target.slice])
            if isinstance(owner, Array):
                return memory.subscript(self, owner, index, ast.unparse(target.value))
        else:
            assert isinstance(target, ast.Attribute)
            if isinstance(owner := self.evaluate(target.value), Array):
                return memory.field(owner, target.attr)
        if isinstance(owner, Tuple):
            raise Refusal(
                "lists and tuples cannot change in a kernel; use lw.local.array(n, dtype)"
            )
        raise Refusal(f"a kernel can assign to arrays and records, not to a part of {owner}")

    def _update(self, node: ast.AugAssign) -> None:
        operand = partial(self.evaluate, node.value)
        if isinstance(node.target, ast.Name):
            old, change = self.in_order([partial(self.evaluate, node.target), operand])
            name, result = node.target.id, self.operate(node.op, old, change)
            sign = -1 if isinstance(node.op, ast.Sub) else 1
            self._steps.append(sums.Step(name, change, sign, self._loops))
            return self.bind(name, self._within_span(name, result))
        with self.at(node.target):
            place = self._reference(node.target)
        place = self.frozen(place) if _may_act(node.value, ast.NamedExpr) else self.reusable(place)
        old, change = self.in_order([partial(access.load, self, place), operand])
        access.store(self, place, self.operate(node.op, old, change))

    def _within_span(self, name: str, value: Value) -> Value:
        if name not in self._spans or not isinstance(value, Number) or value.is_float:
            return value
        low, high = self._spans[name]
        low, high = max(low, value.low), min(high, value.high)
        return replace(value, low=low, high=high) if low < high else value

    # Failing

    def _assert(self, node: ast.Assert) -> None:
        def fail() -> None:
            said = self.evaluate(node.msg) if node.msg else Static(ast.unparse(node.test))
            message, values = builtins.message(self, said)
            self.fail(AssertionError, f"assertion failed: {message}", *values)
            raise Unreachable

        self._either(numbers.logical_not(self.test(node.test)), fail, lambda: None)

    def _raise(self, node: ast.expr) -> None:
        kind = self.evaluate(node.func if isinstance(node, ast.Call) else node)
        if not (isinstance(kind, Static) and isinstance(kind.object, type)):
            raise Refusal(f"`raise` takes an exception class, not {kind}")
        if not issubclass(kind.object, BaseException):
            raise Refusal(f"{kind} is not an exception")
        said = self.evaluate_all(node.args) if isinstance(node, ast.Call) else []
        message, values = builtins.message(self, *said or [Static(kind.object.__name__)])
        self.fail(kind.object, message, *values)
        raise Unreachable

    # Branches and loops

    def _if(self, node: ast.If) -> None:
        self._either(
            self.test(node.test), partial(self.run, node.body), partial(self.run, node.orelse)
        )

    def _either(self, test: Number, yes: Callable[[], None], no: Callable[[], None]) -> None:
        if test.constant is not None:
            return yes() if test.constant else no()
        block = self.path.block
        self.meet([path for path, _ in self.branch(test, yes, no)], block)

    def _loop(self, node: Loop) -> None:
        """Any loop: a region that `break` leaves, holding the iterations and then the `else`."""
        iterable, origin = self._iterable(node.iter) if isinstance(node, ast.For) else (NONE, ZERO)
        self.emit(region := tree.Region(self.location, blocks=[[]]))
        block, outer, ends = self.path.block, self._jumps, []
        self.path = self.path.fork(region.blocks[0])
        self._jumps = jumps = Jumps()
        try:
            try:
                if isinstance(node, ast.For):
                    self._for(node, iterable, origin)
                else:
                    loop = tree.While(self.location, [tree.TRUE])
                    self._repeat(node, loop, partial(self._test, node), sums.Trips())
            finally:
                self._jumps = outer
            self.run(node.orelse)
            ends.append(self.path)
        except Unreachable:
            pass
        self.meet(ends + jumps.breaks, block)
        for path in jumps.breaks:
            path.block.append(tree.Leave(self.location, region=region))

    def _test(self, node: ast.While, exits: list[Path]) -> None:
        def leave() -> None:
            self.emit(tree.Break(self.location))
            exits.append(self.path)
            raise Unreachable

        self._either(numbers.logical_not(self.test(node.test)), leave, lambda: None)

    def _iterable(self, node: ast.expr) -> tuple[Value, Number]:
        """What to loop over, and what to add to each number if that is a range.

        `range(x - r, x + r)` is x plus `range(-r, r)`, which is the same loop for every thread.
        """
        if (window := _as_window(node)) and self.evaluate(window.call.func) == Static(range):
            origin = self.evaluate(window.origin)
            if isinstance(origin, Number) and origin.dtype.kind == "i" and _fits_int(origin):
                offsets = self.frozen(self.evaluate(window.call))
                assert isinstance(offsets, Range)
                if all(_fits_int(x) and bounding.size_of(x) for x in offsets.parts):
                    return offsets, self.frozen(numbers.to_integer(origin, INT))
        return self.frozen(self.evaluate(node)), ZERO

    def _for(self, node: ast.For, iterable: Value, origin: Number) -> None:
        item: Callable[[Number], Value] = partial(binary, self, "+", origin)
        if not isinstance(iterable, Range):
            length, item, unroll = sequences.sequence(self, iterable)
            assert length is not None
            if unroll:
                return self._unroll(node, self.frozen(length), item)
            iterable = Range((ZERO, self.frozen(length), ONE))
        span = Range(tuple(map(self.path.facts.refine, iterable.parts)))
        counter = self._counter(*span.parts)
        if counter.type.bits > 32:
            span = Range(tuple(guessing.ordinary(self, bound) for bound in span.parts))
            counter = self._counter(*span.parts)
        start, stop, step = span.parts
        up, down = (operation(s, BOOL, counter.expr, cast(stop.expr, counter.type)) for s in "<>")
        test = self.select(compare(self, ">=", step, ZERO), *map(numbers.boolean, (up, down)))
        limits = [cast(start.expr, counter.type), test.expr, cast(step.expr, counter.type)]

        def begin(exits: list[Path]) -> None:
            exits.append(self.path.fork([]))
            if step.low >= 0 or step.high <= 0:
                self.assume(("<" if step.low >= 0 else ">", counter, stop))
            self.assign(node.target, item(self.path.facts.refine(counter)))

        known = [bound.constant for bound in span.parts]
        counts = range(*known) if None not in known and step.constant else range(_WORTH_UNROLLING)
        size = len(counts[:_WORTH_UNROLLING]) * self._copies * len(list(ast.walk(node)))
        try:
            loop = tree.For(self.location, limits, results=tree.reads(counter.expr))
            self._repeat(
                node, loop, begin, sums.trips_of(*span.parts), 0 < size <= _WORTH_UNROLLING
            )
        except _BetterUnrolled:
            length, self.program.unrolled_rows = constant(len(counts)), True
            self._unroll(node, length, lambda k: item(constant(counts[k.low])), same_arrays=True)

    def _counter(self, start: Number, stop: Number, step: Number) -> Number:
        """With its range inside the body, in a type that also holds its first and last values."""
        upwards, downwards = [start.low, stop.high - 1], [stop.low + 1, start.high]
        reach = upwards if step.low >= 0 else downwards if step.high <= 0 else upwards + downwards
        low, high = min(reach), max(reach)
        ends = [low + min(step.low, 0), high + max(step.high, 0)]
        ends += [end for bound in (start, stop, step) for end in (bound.low, bound.high)]
        variable = self.temporary(numbers.room_for(min(ends), max(ends)) or I64)
        bounds = bounding.of_counter(start, step)
        return Number(tree.read(variable), *INT, low, high, bounds)

    def _repeat(
        self,
        node: Loop,
        loop: tree.Statement,
        begin: Callable[[list[Path]], None],
        trips: sums.Trips,
        may_unroll: bool = False,
    ) -> None:
        """Lowers the body again and again, until its variables have types that it preserves."""
        entry, version, live = self.path, object(), self._live[node]
        loops, spans = self._loops, self._spans
        returns, steps = len(self.returns), len(self._steps)

        def carried(path: Path) -> Path:
            names = {n: v for n, v in path.names.items() if n.removesuffix(BOUND) in live}
            return replace(path, names=names)

        def changing(name: str) -> Value:
            """A number that changes in the loop needs its variable: this saves finding that out."""
            if not isinstance(value := entry.facts.refine(entry.names[name]), Number):
                return value
            values = [value]
            if name in self._spans and not value.is_float:
                kind = INT if value.is_bool else numbers.kind_of(value)
                values = [retyped(constant(end), kind) for end in self._spans[name]]
            return merge.join(
                values,
                name,
                lambda name, type: tree.read(self.variable(name, type), version),
                copy=True,
            )

        def forget() -> None:
            self._jumps.breaks.clear()
            del self.returns[returns:], self._steps[steps:]

        def span_of(name: str) -> sums.Span | None:
            taken = [step for step in self._steps[steps:] if step.name == name]
            first = entry.facts.refine(entry.names[name])
            return sums.span_of(self.program.premises, first, taken, len(loops))

        top = carried(entry).names
        top |= {name: changing(name) for name in names_in(node, context=ast.Store) & top.keys()}
        untried = sorted(sums.summed_in(node) & top.keys() - spans.keys())
        own: dict[str, sums.Span] = {}
        try:
            self._loops = (*loops, trips)
            while True:
                forget()
                loop.blocks, exits = [[]], list[Path]()
                self.path = Path(loop.blocks[0], dict(top), entry.facts)
                ends = self._iteration(node, partial(begin, exits))
                if may_unroll and not self.row_indices.isdisjoint(loop.results):
                    self.path = entry
                    forget()
                    raise _BetterUnrolled
                # A sum's span is found on the first pass, and dropped if a later one differs.
                found = {name: span for name in (*untried, *own) if (span := span_of(name))}
                kept = {name: span for name, span in found.items() if own.get(name, span) == span}
                is_settled, untried, own, self._spans = kept == own, [], kept, spans | kept
                if not is_settled:
                    top |= {name: changing(name) for name in kept}
                    continue
                paths = [Path([], top, entry.facts), *map(carried, ends)]
                if (wider := self.joined(paths, version, widen=True)) == top:
                    break
                top = wider
        finally:
            self._loops, self._spans = loops, spans
        self.arrive(entry, top)
        entry.block.append(loop)
        for path in ends:
            self.arrive(path, top)
            if path in self._jumps.continues:
                path.block.append(tree.Continue(self.location))
        if not exits:
            raise Unreachable
        self.path = exits[0].fork(entry.block)

    def _iteration(self, node: Loop, begin: Callable[[], None]) -> list[Path]:
        """The paths that go on to the next iteration."""
        self._jumps.continues = []
        try:
            begin()
            self.run(node.body)
        except Unreachable:
            return [*self._jumps.continues]
        return [*self._jumps.continues, self.path]

    def _unroll(
        self,
        node: ast.For,
        length: Number,
        item: Callable[[Number], Value],
        same_arrays: bool = False,
    ) -> None:
        """Unless ``same_arrays``, each copy of the body makes its own local and shared arrays."""

        def begin(position: Number) -> None:
            def skip() -> None:
                self._jumps.continues.append(self.path)
                raise Unreachable

            self._either(compare(self, ">=", position, length), skip, lambda: None)
            self.assign(node.target, item(position))

        outer, copies = self.unrolled, self._copies
        self._copies *= length.high
        try:
            for position in range(length.high):
                self.unrolled = outer if same_arrays else (*outer, position)
                self.emit(region := tree.Region(self.location, blocks=[[]]))
                block, self.path = self.path.block, self.path.fork(region.blocks[0])
                self.meet(self._iteration(node, partial(begin, constant(position))), block)
                for path in self._jumps.continues:
                    path.block.append(tree.Leave(self.location, region=region))
        finally:
            self.unrolled, self._copies = outer, copies


def _fits_int(x: Number) -> bool:
    return I32.holds(x.low, x.high)


class _Window(NamedTuple):
    origin: ast.Name
    call: ast.Call  # with 0 in its place


def _as_window(node: ast.expr) -> _Window | None:
    """If it is a call whose first two arguments add to one variable, or take from it."""

    def split(bound: ast.expr) -> tuple[ast.expr, ast.expr]:
        if not (isinstance(bound, ast.BinOp) and isinstance(bound.op, ast.Add | ast.Sub)):
            return bound, ast.copy_location(ast.Constant(0), bound)
        first, rest = split(bound.left)
        return first, ast.copy_location(ast.BinOp(rest, bound.op, bound.right), bound)

    match node:
        case ast.Call(func=ast.Name(), args=[start, stop, *step], keywords=[]):
            (origin, before), (other, after) = split(start), split(stop)
            plain = not any(map(_may_act, node.args))  # it may be evaluated twice
            if isinstance(origin, ast.Name) and ast.dump(origin) == ast.dump(other) and plain:
                call = ast.Call(node.func, [before, after, *step], [])
                return _Window(origin, ast.copy_location(call, node))
    return None


def _may_act(node: ast.expr, kinds: type | tuple[type, ...] = (ast.Call, ast.NamedExpr)) -> bool:
    return any(isinstance(part, kinds) for part in ast.walk(node))
