"""Calls. A device function is compiled once for each form of arguments that it is called with."""

from __future__ import annotations

import inspect
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from types import FunctionType
from typing import Any

from lanewise.errors import CompileError
from lanewise.language import builtins, memory, merge, numbers, sizes, source, tree, types
from lanewise.language.arithmetic import ONE, binary, compare
from lanewise.language.builder import Unreachable
from lanewise.language.function import DeviceFunction, Options
from lanewise.language.program import Program
from lanewise.language.source import Definition
from lanewise.language.statements import Statements
from lanewise.language.tree import Literal, Type, Variable
from lanewise.language.values import (
    NONE,
    Aggregate,
    Array,
    Closure,
    Complex,
    Leaf,
    Method,
    Number,
    Pointer,
    Refusal,
    Static,
    Tuple,
    Value,
)

Arguments = dict[str, Value]

MAX_DEPTH = 1000  # of recursive calls


@dataclass
class Instance:
    function: tree.Function
    result: Value | None = None  # None if it never returns, or is not yet known to
    finished: bool = False
    recursive: bool = False


def definition_of(program: Program, function: FunctionType, lines: list[str] | None) -> Definition:
    if function not in program.definitions:
        program.definitions[function] = source.find(function, lines or source.lines_of(function))
    found: Definition = program.definitions[function]
    return found


def bind_arguments(
    program: Program, function: FunctionType, positional: Sequence[Any], named: dict[str, Any]
) -> Arguments:
    signature = inspect.signature(function, follow_wrapped=False)
    return _bind(program, function.__name__, signature, positional, named)


def _bind(
    program: Program,
    name: str,
    signature: inspect.Signature,
    positional: Sequence[Any],
    named: dict[str, Any],
) -> Arguments:
    try:
        bound = signature.bind(*positional, **named)
    except TypeError as error:
        raise Refusal(f"{name}(): {error}") from None
    bound.apply_defaults()
    arguments: Arguments = {}
    for key, value in bound.arguments.items():
        kind = signature.parameters[key].kind
        if kind == inspect.Parameter.VAR_KEYWORD:
            raise Refusal(f"kernel code cannot take `**{key}`; name each parameter")
        if kind == inspect.Parameter.VAR_POSITIONAL:
            value = Tuple(value)
        arguments[key] = value if isinstance(value, Value) else program.value_of(value)
    return arguments


def is_named_tuple(kind: Any) -> bool:
    return isinstance(kind, type) and issubclass(kind, tuple) and hasattr(kind, "_fields")


def _signature(closure: Closure) -> inspect.Signature:
    given, make = closure.definition.node.args, inspect.Parameter
    defaults = list(closure.parts[len(closure.names) :])
    parameters = [make(a.arg, make.POSITIONAL_OR_KEYWORD) for a in given.posonlyargs + given.args]
    for position in range(len(parameters) - len(given.defaults), len(parameters)):
        parameters[position] = parameters[position].replace(default=defaults.pop(0))
    if given.vararg:
        parameters.append(make(given.vararg.arg, make.VAR_POSITIONAL))
    for argument, default in zip(given.kwonlyargs, given.kw_defaults, strict=True):
        value = defaults.pop(0) if default else make.empty
        parameters.append(make(argument.arg, make.KEYWORD_ONLY, default=value))
    return inspect.Signature(parameters)


class Lowering(Statements):
    """Lowers one function."""

    def invoke(self, callee: Value, positional: Sequence[Value], named: Arguments) -> Value:
        if isinstance(callee, Method):
            return builtins.call(self, callee.function, [*callee.parts, *positional], named)
        if isinstance(callee, Closure):
            definition = callee.definition
            arguments: Arguments = dict(zip(callee.names, callee.parts, strict=False))
            if definition.name in definition.free and definition.name not in arguments:
                arguments[definition.name] = callee
            arguments |= _bind(self.program, definition.name, _signature(callee), positional, named)
            return self._enter(definition, self.options, arguments, None)
        if not isinstance(callee, Static):
            raise Refusal(f"{callee} cannot be called")
        if builtin := builtins.find(callee.object):
            return builtins.call(self, builtin, positional, named)
        if is_named_tuple(callee.object):
            bound = bind_arguments(self.program, callee.object.__new__, [NONE, *positional], named)
            return Tuple(tuple(bound.values())[1:], callee.object._fields)
        function = getattr(callee.object, "scalar_function", callee.object)  # from `vectorize`
        if isinstance(function, FunctionType) and not builtins.is_host_only(function):
            if "__kernel_library__" not in function.__globals__:  # reloading may swap its code
                self.program.watch(
                    (id(function), "__code__"), partial(getattr, function, "__code__")
                )
            function = DeviceFunction(function)
        if not isinstance(function, DeviceFunction):
            raise Refusal(builtins.advice(callee))
        definition = definition_of(self.program, function.py_func, function.lines)
        arguments = bind_arguments(self.program, function.py_func, positional, named)
        returned = None
        if function.declared:
            signature = types.best(function.declared, list(map(described, arguments.values())))
            if signature is None:
                given = ", ".join(map(str, arguments.values()))
                raise Refusal(f"{function.name}({given}) fits none of {list(function.declared)}")
            arguments, returned = declared(arguments, signature), signature.result
        options = self.options._replace(**function.options)
        return self._enter(definition, options, arguments, returned)

    def _enter(
        self, definition: Definition, options: Options, arguments: Arguments, returned: Any
    ) -> Value:
        given = Tuple(tuple(arguments.values()), tuple(arguments))
        # A bad access in a function of ours is reported at the line that called it.
        accesses = definition.is_ours and any(isinstance(x, Pointer) for x in given.leaves())
        options = options._replace(caller=self.location if accesses else None)
        broad = (definition, options, returned, _form(_general(given)))
        if broad in self.program.active:
            self.require("recursion", what="a recursive function")
        form = broad[-1] if broad in self.program.active else _form(given)
        key = (*broad[:-1], form)
        if (instance := self.program.instances.get(key)) is None:
            self.program.active.append(broad)
            try:
                instance = _instantiate(self.program, *key)
            except CompileError as error:
                if self.definition.is_ours:
                    raise
                place = f"{self.location.file}:{self.location.line}"
                raise CompileError(
                    f"{error}\n  called from {self.definition.name}, {place}"
                ) from None
            finally:
                self.program.active.pop()
        instance.recursive |= not instance.finished
        call = tree.Call(self.location, _passed(given, form), function=instance.function)
        if instance.recursive:
            depth = Number(tree.read(self.program.depth), *numbers.INT, 0, MAX_DEPTH)
            message = f"calls are nested over {MAX_DEPTH:,} deep"
            self.check(
                compare(self, "<", depth, numbers.constant(MAX_DEPTH)), RecursionError, message
            )
            call.operands.append(binary(self, "+", depth, ONE).expr)
        self.emit(call)
        if instance.result is None:
            raise Unreachable

        def receive(leaf: Leaf, _: str) -> Leaf:
            if isinstance(leaf.expr, Literal):
                return leaf
            call.results.append(self.temporary(leaf.expr.type))
            return replace(leaf, expr=tree.read(call.results[-1]))

        return instance.result.map(receive)

    def lower_body(self) -> None:
        with suppress(Unreachable):
            self.run(self.definition.body)
            self.give(NONE)

    def result(self, returned: Any) -> Value | None:
        """The one value that stands for all that the function returns."""
        with self.at(self.definition.node):
            if isinstance(returned, types.ScalarType):
                self.returns = [(s, numbers.convert(v, returned.dtype)) for s, v in self.returns]
            if not self.returns:
                return None
            joined = merge.join([value for _, value in self.returns], "", _anywhere, copy=True)
            result = merge.agreed(joined, "the result")
            spaces = {leaf.type.space for leaf in result.leaves() if isinstance(leaf, Pointer)}
            if "local" in spaces and self.arrays:
                raise Refusal("a local array ends with its function; have the caller pass it in")
            return result


def _instantiate(
    program: Program, definition: Definition, options: Options, returned: Any, form: Tuple
) -> Instance:
    location = tree.Location(definition.file, definition.node.lineno)
    instance = Instance(function := tree.Function(definition.name, location, []))
    program.instances[definition, options, returned, form] = instance

    def parameter(leaf: Leaf, name: str) -> Leaf:
        if isinstance(leaf.expr, Literal):
            return leaf
        function.parameters.append(Variable(name, leaf.expr.type, fixed=True))
        return replace(leaf, expr=tree.read(function.parameters[-1]))

    names = {
        name: part.map(parameter, name) for name, part in zip(form.fields, form.parts, strict=True)
    }
    while True:  # a recursive function is lowered until it returns what its calls assumed
        earlier = dict(program.instances)
        lowering = Lowering(program, definition, options)
        lowering.path.names, function.body = dict(names), lowering.path.block
        lowering.lower_body()
        assumed, result = instance.result, lowering.result(returned)
        if result is not None and instance.recursive:
            both = [_general(result), assumed] if assumed else [_general(result)]
            result = merge.agreed(merge.join(both, "", _anywhere), "the result")
        instance.result = result
        if not instance.recursive or result == assumed:
            break
        program.instances = earlier
    function.parameters += [program.depth] * instance.recursive
    instance.finished, function.arrays = True, list(lowering.arrays.values())
    if result is not None:
        function.returns = [x.expr.type for x in result.leaves() if not isinstance(x.expr, Literal)]
        for statement, value in lowering.returns:
            statement.operands = _passed(value, result)
    return instance


def _passed(value: Value, form: Value) -> list[tree.Expr]:
    return [expr for leaf, expr in merge.conform(value, form) if not isinstance(leaf.expr, Literal)]


@cache
def _placeholder(type: Type) -> tree.Expr:
    return tree.read(Variable("", type))


def _anywhere(_: str, type: Type) -> tree.Expr:
    return _placeholder(type)


def _form(value: Tuple) -> Tuple:
    """What the callee is compiled for: constants, types and ranges."""

    def anonymous(leaf: Leaf, _: str) -> Leaf:
        if isinstance(leaf.expr, Literal):
            return leaf
        if isinstance(leaf, Number):
            leaf = replace(numbers.narrowed(leaf), if_true=(), if_false=())
        return replace(leaf, expr=_placeholder(leaf.expr.type))

    return value.map(anonymous)


def _general(value: Any, low: int | None = None, high: int | None = None) -> Any:
    """The value without the constants and ranges that would differ at each level of a recursion."""
    if isinstance(value, Array):
        limit = memory.LARGE if value.large else sizes.SMALL
        lows = [0, -limit, *[0] * value.ndim, *[-limit] * value.ndim]
        parts = (_general(part, low, limit) for part, low in zip(value.parts, lows, strict=True))
        return replace(value, parts=tuple(parts))
    if isinstance(value, Aggregate):
        return replace(value, parts=tuple(map(_general, value.parts)))
    if not isinstance(value, Number):
        return value
    if value.is_float or value.is_bool:
        return numbers.of_type(_placeholder(value.type), value.dtype, value.weak)
    if low is None or high is None:
        low, high = (tree.U64 if value.dtype == numbers.UINT64 else tree.I64).limits
    type = numbers.room_for(low, high) or tree.I64
    return Number(_placeholder(type), value.dtype, value.weak, low, high)


def described(value: Value) -> Any:
    """The value as `types.best` takes it."""
    if isinstance(value, Array):
        if value.dtype.names and not value.ndim:
            return value.dtype
        return types.ArrayOf(value.dtype, value.ndim, "C" if value.contiguous else "A")
    if isinstance(value, Number | Complex):
        return type(value.dtype.type(0).item()) if value.weak else value.dtype
    return None


def declared(arguments: Arguments, signature: types.Signature) -> Arguments:
    """The arguments, with numbers converted to the types that a signature gives them."""
    pairs = zip(arguments.items(), signature.parameters, strict=False)  # the rest have defaults
    return arguments | {
        name: numbers.convert(value, wanted.dtype)
        for (name, value), wanted in pairs
        if isinstance(value, Number | Complex)
    }
