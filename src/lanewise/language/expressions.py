"""Lowers Python expressions to values."""

from __future__ import annotations

import ast
import enum
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from lanewise.errors import CompileError
from lanewise.language import access, arithmetic, builtins, memory, merge, numbers, sequences
from lanewise.language.builder import BOUND, Builder, Unreachable
from lanewise.language.function import Options
from lanewise.language.liveness import names_in
from lanewise.language.numbers import constant
from lanewise.language.program import Program
from lanewise.language.source import Definition
from lanewise.language.tree import Location
from lanewise.language.values import (
    NONE,
    Array,
    Closure,
    Complex,
    Number,
    Range,
    Refusal,
    Slice,
    Static,
    Tuple,
    Value,
    as_constant,
    as_number,
)

MAX_STEPS = 250_000  # syntax nodes visited for one kernel, counting unrolled and repeated ones
_MAX_DEPTH = 24  # of one C expression

SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.MatMult: "@",
    ast.BitAnd: "&",
    ast.BitOr: "|",
    ast.BitXor: "^",
    ast.UAdd: "+",
    ast.USub: "-",
    ast.Invert: "~",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.In: "in",
    ast.NotIn: "not in",
}

_INSTEAD: dict[type[ast.AST], tuple[str, str]] = {
    ast.Dict: ("a dict", "use a tuple, or a local array indexed by number"),
    ast.DictComp: ("a dict", "use a tuple, or a local array indexed by number"),
    ast.Set: ("a set", "use a tuple"),
    ast.SetComp: ("a set", "use a tuple"),
    ast.Yield: ("`yield`", "write the results to an array"),
    ast.YieldFrom: ("`yield`", "write the results to an array"),
    ast.Try: ("`try`", "test the condition with `if` first"),
    ast.TryStar: ("`try`", "test the condition with `if` first"),
    ast.With: ("`with`", "put it round the launch"),
    ast.Global: ("`global`", "globals are constants here; write to an array argument"),
    ast.Nonlocal: ("`nonlocal`", "return the new value"),
    ast.ClassDef: ("`class`", "use a named tuple or a record dtype defined outside"),
    ast.Import: ("`import`", "move it outside the kernel"),
    ast.ImportFrom: ("`import`", "move it outside the kernel"),
    ast.Match: ("`match`", "use `if` and `elif`"),
    ast.Delete: ("`del`", "remove it; variables cost nothing once unused"),
    ast.Starred: ("`*` here", "use it in a call, a tuple or an assignment"),
}


class Expressions(Builder):
    def __init__(self, program: Program, definition: Definition, options: Options) -> None:
        start = options.caller or Location(definition.file, definition.node.lineno)
        super().__init__(program, start, options)
        self.definition = definition
        self.options = options
        self.node: ast.expr | ast.stmt = definition.node
        self.unrolled: tuple[int, ...] = ()  # the iterations of the enclosing unrolled loops
        self._inner: dict[ast.AST, Definition] = {}
        self._depth = 0

    @abstractmethod
    def assign(self, target: ast.expr, value: Value) -> None: ...

    def here(self) -> object:
        return self.node, self.unrolled

    def argument_text(self, position: int) -> str:
        arguments = getattr(self.node, "args", ())
        return ast.unparse(arguments[position]) if position < len(arguments) else "array"

    @contextmanager
    def at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Attributes statements and refusals to the node."""
        outer = self.node, self.location
        self.node = node
        self.location = self.options.caller or Location(self.definition.file, node.lineno)
        self.program.steps += 1
        try:
            if self.program.steps > MAX_STEPS:
                raise Refusal(f"the kernel unrolls to over {MAX_STEPS:,} operations; use loops")
            yield
        except Refusal as refusal:
            if self.definition.is_ours:  # the user's call is the place to show
                raise
            place = f"{self.location.file}:{node.lineno}: in {self.definition.name}"
            raise CompileError(f"{place}: {refusal}\n{self.definition.excerpt(node)}") from None
        finally:
            self.node, self.location = outer

    def unsupported(self, node: ast.AST) -> Refusal:
        what, advice = _INSTEAD.get(type(node), ("this syntax", "see the kernel reference"))
        return Refusal(f"a kernel cannot use {what}; {advice}")

    def evaluate(self, node: ast.expr) -> Value:
        self._depth += 1
        try:
            with self.at(node):
                value = self.path.facts.refine(self._evaluate(node))
                if isinstance(value, Static):
                    return builtins.resolve(self, value)
                return value if self._depth % _MAX_DEPTH else self.frozen(value)
        finally:
            self._depth -= 1

    def _evaluate(self, node: ast.expr) -> Value:
        match node:
            case ast.Constant():
                return self.program.value_of(node.value)
            case ast.Name():
                return self.lookup(node.id)
            case ast.Attribute():
                return builtins.attribute(self, self.evaluate(node.value), node.attr)
            case ast.Subscript():
                owner, index = self.evaluate_all([node.value, node.slice])
                return self._subscript(owner, index, node.value)
            case ast.Slice():
                bounds = (node.lower, node.upper, node.step)
                return Slice(tuple(self.in_order(partial(self._optional, x) for x in bounds)))
            case ast.Tuple() | ast.List():
                return Tuple(tuple(self.evaluate_all(node.elts)))
            case ast.BinOp():
                return self.operate(node.op, *self.evaluate_all([node.left, node.right]))
            case ast.UnaryOp(op=ast.Not()):
                return numbers.logical_not(self.test(node.operand))
            case ast.UnaryOp():
                result: Value = arithmetic.unary(
                    self, SYMBOLS[type(node.op)], self.evaluate(node.operand)
                )
                return result
            case ast.BoolOp():
                steps = [partial(self.evaluate, value) for value in node.values]
                return self._short_circuit(isinstance(node.op, ast.And), steps)
            case ast.Compare():
                return self._chain(node)
            case ast.IfExp():
                arms = (partial(self.evaluate, arm) for arm in (node.body, node.orelse))
                return self.choose(self.test(node.test), *arms)
            case ast.Call():
                return self._call(node)
            case ast.NamedExpr():
                self.assign(node.target, self.evaluate(node.value))
                return self.lookup(node.target.id)
            case ast.Lambda():
                return self._with_variables(self.closure(node))
            case ast.GeneratorExp() | ast.ListComp():
                return self._comprehension(node)
            case ast.JoinedStr():
                return builtins.Text(tuple(self.evaluate_all(node.values)))
            case ast.FormattedValue():
                spec = ast.unparse(node.format_spec)[2:-1] if node.format_spec else ""
                return builtins.Formatted((self.evaluate(node.value),), spec)
        raise self.unsupported(node)

    def _optional(self, node: ast.expr | None) -> Value:
        return self.evaluate(node) if node else NONE

    def evaluate_all(self, nodes: Sequence[ast.expr]) -> list[Value]:
        """The values of operands, with starred ones spread out."""

        def spread(node: ast.expr) -> Value:
            if not isinstance(node, ast.Starred):
                return Tuple((self.evaluate(node),))
            return Tuple(tuple(sequences.members(self, self.evaluate(node.value))))

        groups: list[Any] = self.in_order(partial(spread, node) for node in nodes)
        return [value for group in groups for value in group.parts]

    def lookup(self, name: str) -> Value:
        if name not in self.path.names:
            if name in self.definition.locals:
                # Not an error yet: the code may never run, or a loop may come round with a value.
                self.fail(UnboundLocalError, f"`{name}` has not been assigned")
                raise Unreachable
            return self.program.lookup(self.definition.host, name)
        value = merge.agreed(self.path.names[name], f"`{name}`")
        if (flag := self.path.names.get(name + BOUND)) and self.boundscheck:
            self.check(as_number(flag), UnboundLocalError, f"`{name}` has not been assigned")
        return self._with_variables(value) if isinstance(value, Closure) else value

    def closure(self, node: ast.FunctionDef | ast.Lambda) -> Closure:
        if node not in self._inner:
            self._inner[node] = replace(self.definition, node=node)
        defaults = [*node.args.defaults, *filter(None, node.args.kw_defaults)]
        return Closure(tuple(self.evaluate_all(defaults)), self._inner[node], ())

    def _with_variables(self, closure: Closure, outer: tuple[Definition, ...] = ()) -> Closure:
        """A function defined here, with the values that its variables have now."""
        definition = closure.definition
        if definition not in self._inner.values():
            return closure
        outer, variables = (*outer, definition), dict[str, Value]()
        for name in definition.free:
            value = self.path.names.get(name)
            if isinstance(value, Closure):
                if value.definition not in outer:
                    variables[name] = self._with_variables(value, outer)
            elif value is not None:
                variables[name] = self.path.facts.refine(self.lookup(name))
        parts = (*variables.values(), *closure.parts[len(closure.names) :])
        return Closure(parts, definition, tuple(variables))

    def _subscript(self, owner: Value, index: Value, source: ast.expr) -> Value:
        if isinstance(owner, Array):
            return access.load(self, memory.subscript(self, owner, index, ast.unparse(source)))
        if isinstance(owner, Tuple):
            return sequences.subscript(self, owner, index)
        if isinstance(owner, Static) and isinstance(owner.object, dict | enum.EnumType):
            key: Any = index.object if isinstance(index, Static) else as_constant(index, "a key")
            if key not in getattr(owner.object, "__members__", owner.object):
                raise Refusal(f"there is no key {key!r}")
            return self.program.value_of(owner.object[key])
        raise Refusal(f"{owner} cannot be indexed")

    def operate(self, op: ast.operator, x: Value, y: Value) -> Value:
        symbol = SYMBOLS[type(op)]
        if isinstance(x, Tuple) and isinstance(y, Tuple) and symbol == "+":
            return Tuple(x.parts + y.parts)
        x, y = (access.load(self, v) if isinstance(v, Array) else v for v in (x, y))  # of no axes
        if symbol == "@" or isinstance(x, Array) or isinstance(y, Array):
            raise Refusal(f"a kernel cannot apply `{symbol}` to whole arrays; index the elements")
        if isinstance(x, Tuple) and symbol == "*":
            raise Refusal("a kernel cannot repeat a list or tuple; use lw.local.array(n, dtype)")
        result: Value = arithmetic.binary(self, symbol, x, y)
        return result

    # Tests

    def test(self, node: ast.expr) -> Number:
        """The truth of an expression."""
        with self.at(node):
            if isinstance(node, ast.BoolOp):
                steps = [partial(self.test, value) for value in node.values]
                return as_number(self._short_circuit(isinstance(node.op, ast.And), steps))
            return builtins.truth(self.evaluate(node))

    def _short_circuit(self, conjunction: bool, steps: Sequence[Callable[[], Value]]) -> Value:
        first = steps[0]()
        if len(steps) == 1:
            return first
        is_test = isinstance(first, Number) and first.is_bool
        first = first if is_test else self.reusable(first)
        test, later = builtins.truth(first), []

        def go_on() -> Value:
            later.append(self._short_circuit(conjunction, steps[1:]))
            return later[0]

        def stop() -> Value:
            return constant(not conjunction) if is_test else first

        result = self.choose(test, *((go_on, stop) if conjunction else (stop, go_on)))
        if later and isinstance(later[0], Number) and isinstance(result, Number) and result.is_bool:
            if conjunction:
                return replace(result, if_true=test.if_true + later[0].if_true)
            return replace(result, if_false=test.if_false + later[0].if_false)
        return result

    def _chain(self, node: ast.Compare) -> Value:
        operands = self.evaluate_all([node.left, node.comparators[0]])

        def link(position: int) -> Value:
            if position:
                operands.append(self.evaluate(node.comparators[position]))
            if position < len(node.ops) - 1:
                operands[-1] = self.reusable(operands[-1])
            x, y = map(self.path.facts.refine, operands[-2:])
            return self.compare(SYMBOLS[type(node.ops[position])], x, y)

        return self._short_circuit(True, [partial(link, k) for k in range(len(node.ops))])

    def compare(self, symbol: str, x: Value, y: Value) -> Number:
        numeric = isinstance(x, Number | Complex) and isinstance(y, Number | Complex)
        if numeric and symbol in arithmetic.COMPARISONS:
            return arithmetic.compare(self, symbol, x, y)
        if opposite := {"!=": "==", "is not": "is", "not in": "in"}.get(symbol):
            return numbers.logical_not(self.compare(opposite, x, y))
        if symbol == "in":
            return self._contains(y, self.reusable(x))
        if symbol in ("==", "is") and (isinstance(x, Static) or isinstance(y, Static)):
            both = isinstance(x, Static) and isinstance(y, Static)
            return constant(x == y or (both and symbol == "==" and builtins.equal(x, y)))
        if symbol == "is" and numeric:
            return arithmetic.compare(self, "==", x, y)
        if symbol == "==" and isinstance(x, Tuple) and isinstance(y, Tuple):
            if len(x.parts) != len(y.parts):
                return constant(False)
            return arithmetic.every(*map(partial(self.compare, "=="), x.parts, y.parts))
        raise Refusal(f"`{symbol}` cannot compare {x} with {y}")

    def _contains(self, container: Value, item: Value) -> Number:
        if isinstance(container, Range) and container.parts[2].constant == 1:
            start, stop, _ = container.parts
            if isinstance(item, Number) and not item.is_float:
                return arithmetic.every(
                    self.compare(">=", item, start), self.compare("<", item, stop)
                )
        members = sequences.members(self, container)
        return arithmetic.some(*(self.compare("==", item, member) for member in members))

    # Calls and comprehensions

    def _call(self, node: ast.Call) -> Value:
        names = [keyword.arg for keyword in node.keywords if keyword.arg]
        if len(names) < len(node.keywords):
            raise Refusal("a kernel cannot use `**` in a call; name each argument")
        callee, *values = self.evaluate_all(
            [node.func, *node.args, *(keyword.value for keyword in node.keywords)]
        )
        count = len(values) - len(names)
        return self.invoke(callee, values[:count], dict(zip(names, values[count:], strict=True)))

    def _comprehension(self, node: ast.GeneratorExp | ast.ListComp) -> Value:
        """The tuple of its items, of which there must be a number known at compile time."""
        own = names_in(*(clause.target for clause in node.generators), context=ast.Store)
        hidden = {n: self.frozen(v) for n, v in self.path.names.items() if n.split(".")[0] in own}
        items: list[Value] = []

        def expand(clauses: Sequence[ast.comprehension]) -> None:
            if not clauses:
                return items.append(self.frozen(self.evaluate(node.elt)))
            outer = self.unrolled
            members = sequences.members(self, self.frozen(self.evaluate(clauses[0].iter)))
            for position, member in enumerate(members):
                self.unrolled = (*outer, position)
                self.assign(clauses[0].target, member)
                if all(as_constant(self.test(test), "this filter") for test in clauses[0].ifs):
                    expand(clauses[1:])
            self.unrolled = outer

        expand(node.generators)
        self.path.names = {n: v for n, v in self.path.names.items() if n not in own} | hidden
        return Tuple(tuple(items))
