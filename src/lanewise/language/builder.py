"""Emits the statements of one function, and tracks what its variables hold along each path."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from typing import Any, cast

from lanewise.language import facts, merge, numbers, tree
from lanewise.language.facts import Facts
from lanewise.language.program import Program
from lanewise.language.tree import BOOL, I64, Block, Expr, Literal, Location, Read, Type, Variable
from lanewise.language.values import Leaf, Number, Refusal, Relation, Static, V, Value

BOUND = ".bound?"  # ends the name of the flag that tells whether a variable has been assigned
_SHORT = 5  # the nodes of an expression that is clearer repeated than kept in a temporary


class Unreachable(Exception):
    """The path ends in the middle of a statement."""


@dataclass(eq=False)
class Path:
    """The end of one path through the function: where it adds statements, and what it knows."""

    block: Block
    names: dict[str, Value]
    facts: Facts

    def fork(self, block: Block, relations: Sequence[Relation] = ()) -> Path:
        known = self.facts.assuming(relations) if relations else self.facts
        return Path(block, dict(self.names), known)


class Builder(ABC):
    def __init__(self, program: Program, location: Location, options: Any) -> None:
        self.program = program
        self.location = location
        self.boundscheck: bool = options.boundscheck
        self.fastmath: bool = options.fastmath
        program.holds_rows &= self.boundscheck  # or a view need not be inside its array
        self.path = Path([], {}, Facts())
        self._variables: dict[tuple[str, Type], Variable] = {}
        self.arrays: dict[object, Variable] = {}  # its local arrays
        self.row_indices: set[Variable] = set()  # what picks elements of short rows; see `rows`

    @abstractmethod
    def invoke(self, callee: Value, positional: Sequence[Value], named: dict[str, Value]) -> Value:
        """Compiles a call."""

    def call(self, function: Any, *arguments: Value) -> Value:
        """Calls a value, a built-in, or a Python function written in the kernel language."""
        callee = function if isinstance(function, Value) else Static(function)
        return self.invoke(callee, arguments, {})

    @abstractmethod
    def here(self) -> object:
        """Identifies the call being compiled; the same on every pass over a loop."""

    @abstractmethod
    def argument_text(self, position: int) -> str:
        """How an argument of that call is written."""

    def emit(self, statement: tree.Statement) -> None:
        self.path.block.append(statement)

    def require(self, name: str, type: Type | None = None, *, what: str) -> None:
        """Refuses an operation that the device does not have."""
        if feature := self.program.target.dialect.lacks(name, type):
            raise Refusal(f"{what} needs {feature}, which {self.program.target.name} lacks")

    # Variables

    def temporary(self, type: Type, name: str = "") -> Variable:
        return Variable(name, type, fixed=True)

    def variable(self, name: str, type: Type) -> Variable:
        """The C variable in which the Python one keeps values of this type."""
        if (name, type) not in self._variables:
            self._variables[name, type] = Variable(name.removesuffix("?"), type)
        return self._variables[name, type]

    def effect(self, name: str, type: Type | None, *operands: Expr, is_pure: bool = False) -> Expr:
        results = [self.temporary(type)] if type else []
        self.emit(
            tree.Effect(self.location, [*operands], name=name, results=results, is_pure=is_pure)
        )
        return tree.read(results[0]) if results else tree.FALSE

    def reusable(self, value: V) -> V:
        """The value in a form that may be written several times in a row."""
        return self._keep(value, self.path.block, _is_short)

    def frozen(self, value: V, block: Block | None = None) -> V:
        """The value in a form that no later statement can change."""
        return self._keep(value, self.path.block if block is None else block, _is_fixed)

    def _keep(self, value: V, block: Block, stays: Callable[[Expr], bool]) -> V:
        def keep(leaf: Leaf, _: str) -> Leaf:
            if stays(leaf.expr):
                return leaf
            leaf = numbers.narrowed(leaf) if isinstance(leaf, Number) else leaf
            kept = self.temporary(leaf.expr.type)
            block.append(tree.Assign(self.location, [leaf.expr], results=[kept]))
            return replace(leaf, expr=tree.read(kept))

        return cast(V, value.map(keep))

    def in_order(self, steps: Iterable[Callable[[], Value]]) -> list[Value]:
        """Evaluates operands from left to right, so that none sees the effects of a later one."""
        values: list[Value] = []
        ends: list[int] = []
        for step in steps:
            values.append(step())
            ends.append(len(self.path.block))
        block, disturbed = self.path.block, False
        for position in reversed(range(len(values) - 1)):
            later = tree.walk(block[ends[position] : ends[position + 1]])
            disturbed = disturbed or any(map(_disturbs, later))
            if disturbed:
                saved: Block = []
                values[position] = self.frozen(values[position], saved)
                block[ends[position] : ends[position]] = saved
        return values

    def bind(self, name: str, value: Value) -> None:
        """Assigns a Python variable."""
        if len(leaves := list(value.leaves())) > 1:  # one leaf may be made from another's old value
            sources = tree.reads(*(leaf.expr for leaf in leaves))
            if any(not v.fixed and f"{v.name}.".startswith(f"{name}.") for v in sources):
                value = self.frozen(value)
        self.path.names[name] = value.map(self._assign, name)
        self.path.names.pop(name + BOUND, None)

    def _assign(self, leaf: Leaf, name: str) -> Leaf:
        if _is_fixed(leaf.expr):
            if isinstance(leaf.expr, Read) and not leaf.expr.variable.name:
                leaf.expr.variable.name = name
            return leaf
        leaf = numbers.narrowed(leaf) if isinstance(leaf, Number) else leaf
        variable = self.variable(name, leaf.expr.type)
        self.emit(tree.Assign(self.location, [leaf.expr], results=[variable]))
        return replace(leaf, expr=tree.read(variable, object()))

    # Paths

    @contextmanager
    def on(self, path: Path) -> Iterator[None]:
        """Builds on another path for a while."""
        resumed, self.path = self.path, path
        try:
            yield
        finally:
            path.block, path.names, path.facts = self.path.block, self.path.names, self.path.facts
            self.path = resumed

    def joined(
        self, paths: Sequence[Path], version: object, widen: bool = False
    ) -> dict[str, Value]:
        """What each variable holds where the paths meet."""

        def place(name: str, type: Type) -> Expr:
            return tree.read(self.variable(name, type), version)

        names: dict[str, Value] = {}
        for name in {name: None for path in paths for name in path.names}:
            values = [path.names[name] for path in paths if name in path.names]
            partial = len(values) < len(paths)
            if not name.endswith(BOUND):
                names[name] = values[0]
                if partial or any(value != values[0] for value in values):
                    values = [p.facts.refine(p.names[name]) for p in paths if name in p.names]
                    names[name] = merge.join(values, name, place, widen=widen, copy=partial)
                if partial or any(name + BOUND in path.names for path in paths):
                    flags = [_flag(path, name + BOUND) for path in paths]
                    names[name + BOUND] = merge.join(flags, name + BOUND, place)
        return names

    def arrive(self, path: Path, names: dict[str, Value]) -> None:
        """Ends the path by moving its values to where ``names``, a join, expects them."""
        for name, target in names.items():
            value = _flag(path, name) if name.endswith(BOUND) else path.names.get(name)
            if value is not None and value is not target:
                self.move(path.block, value, target)

    def move(self, block: Block, value: Value, target: Value) -> None:
        location = block[-1].location if block else self.location
        for leaf, expr in merge.conform(value, target):
            goal = leaf.expr
            in_place = isinstance(expr, Read) and expr.variable in tree.reads(goal)
            if isinstance(goal, Read) and not goal.variable.fixed and not in_place:
                block.append(tree.Assign(location, [expr], results=[goal.variable]))

    def meet(self, paths: Sequence[Path], block: Block) -> None:
        """Goes on in ``block`` from the ends of all the paths."""
        if not paths:
            raise Unreachable
        names = self.joined(paths, object())
        for path in paths:
            self.arrive(path, names)
        self.path = Path(block, names, facts.shared_by([path.facts for path in paths]))

    def branch(self, test: Number, *arms: Callable[[], Any]) -> list[tuple[Path, Any]]:
        """Emits an ``if``; gives the path and the result of each arm that comes to an end."""
        statement = tree.If(self.location, [test.expr], blocks=[[], []])
        self.emit(statement)
        start, ends = self.path, []
        facts_of_arms = (test.if_true, test.if_false)
        for arm, block, relations in zip(arms, statement.blocks, facts_of_arms, strict=True):
            self.path = start.fork(block, relations)
            try:
                result = arm()
            except Unreachable:
                continue
            ends.append((self.path, result))
        self.path = start
        return ends

    def choose(self, test: Number, yes: Callable[[], Value], no: Callable[[], Value]) -> Value:
        """``yes() if test else no()``."""
        if test.constant is not None:
            return yes() if test.constant else no()
        block, before = self.path.block, self.path.names
        ends = self.branch(test, yes, no)
        if not ends:
            raise Unreachable
        values = [value for _, value in ends]
        result = merge.join(values, "", lambda _, type: tree.read(Variable("", type)), copy=True)
        merge.agreed(result, "this expression")
        if len(ends) == 2 and not any(path.block or path.names != before for path, _ in ends):
            block.pop()
            arms = zip(*(merge.conform(value, result) for value in values), strict=True)
            picks = iter([_select(test.expr, a, b) for (_, a), (_, b) in arms])
            return result.map(lambda leaf, _: replace(leaf, expr=next(picks)))
        for path, value in ends:
            self.move(path.block, value, result)
        self.meet([path for path, _ in ends], block)
        for variable in tree.reads(*(leaf.expr for leaf in result.leaves())):
            variable.fixed = True
        return result

    def select(self, test: Number, yes: Value, no: Value) -> Any:
        return self.choose(test, lambda: yes, lambda: no)

    # Failures

    def fail(self, kind: type[BaseException], message: str, *values: Number) -> None:
        """Stops the thread and has the host raise; ``message`` has a ``{}`` for each value."""
        reported = [tree.read(self.program.fault), *(numbers.cast(x.expr, I64) for x in values)]
        site = tree.Site(self.location, kind, message)
        self.emit(tree.Fail(self.location, reported, site=site))

    def check(self, test: Number, kind: type[BaseException], message: str, *values: Number) -> None:
        if not test.constant:
            failure: Block = []
            with self.on(self.path.fork(failure)):
                self.fail(kind, message, *values)
            self.unless(test, failure)

    def unless(self, test: Number, ending: Block) -> None:
        """Runs statements that end the thread if the test is false, and goes on knowing it true."""
        if not test.constant:
            self.emit(tree.If(self.location, [tree.negation(test.expr)], blocks=[ending, []]))
            self.assume(*test.if_true)

    def assume(self, *relations: Relation) -> None:
        if relations:
            self.path.facts = self.path.facts.assuming(relations)


def _flag(path: Path, flag: str) -> Value:
    return path.names.get(flag) or numbers.constant(flag.removesuffix(BOUND) in path.names)


def _is_fixed(expr: Expr) -> bool:
    return isinstance(expr, Literal) or (isinstance(expr, Read) and expr.variable.fixed)


def _is_short(expr: Expr) -> bool:
    return all(n < _SHORT and not isinstance(x, tree.Load) for n, x in enumerate(expr.walk()))


def _disturbs(statement: tree.Statement) -> bool:
    if isinstance(statement, tree.Assign):
        return not statement.results[0].fixed
    return isinstance(statement, tree.Store | tree.Effect | tree.Call)


def _select(test: Expr, yes: Expr, no: Expr) -> Expr:
    if yes == no:
        return yes
    if yes.type == BOOL:
        if no in (test, tree.FALSE):
            return test if yes == tree.TRUE else tree.operation("&&", BOOL, test, yes)
        if yes in (test, tree.TRUE):
            return tree.operation("||", BOOL, test, no)
    return tree.operation("select", yes.type, test, yes, no)
