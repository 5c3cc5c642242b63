"""From a Python function and the types of its arguments to the source of a C kernel."""

from __future__ import annotations

import math
import sys
import threading
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, ParamSpec, TypeVar

import numpy as np

from lanewise.errors import ArgumentError, CompileError
from lanewise.language import (
    calls,
    elements,
    flow,
    guessing,
    library,
    numbers,
    reporting,
    rows,
    tree,
    types,
)
from lanewise.language.arithmetic import ONE, ZERO
from lanewise.language.builder import Unreachable
from lanewise.language.elements import Plan, Survey
from lanewise.language.expressions import MAX_STEPS
from lanewise.language.function import DeviceFunction, Options
from lanewise.language.lockstep import keep_together
from lanewise.language.narrowing import narrow_variables
from lanewise.language.parameters import ArrayArgument, Parameter, Parameters, Path
from lanewise.language.premises import Premises, Sample
from lanewise.language.printer import Printer
from lanewise.language.program import Capture, Launch, Program, Target
from lanewise.language.simplify import simplify
from lanewise.language.sizes import LAUNCH, Bounds, Measure
from lanewise.language.tree import Function
from lanewise.language.values import NONE, Array, Complex, DType, Number, Refusal, Value, as_integer

P = ParamSpec("P")
R = TypeVar("R")

_RECURSION = 10_000  # Python frames: a sum of a thousand terms is a syntax tree that deep
_lock = threading.RLock()


@dataclass(frozen=True)
class Request:
    function: DeviceFunction
    arguments: tuple[Any, ...]  # as `parameters` describes them; under a plan the shape comes first
    target: Target
    launch: Launch = Launch()  # noqa: RUF009
    plan: Plan | None = None  # for `forall`
    signature: types.Signature | None = None
    sample: Sample | None = None
    is_early: bool = False  # a check as the function is defined
    apart: bool = False  # the host can test that the arrays it writes overlap no others
    may_guess: bool = False  # and can repeat a launch; see `guessing`


@dataclass(frozen=True)
class Translation:
    source: str
    symbol: str
    parameters: Sequence[Parameter]
    written: frozenset[Path]  # the arguments that it may store to
    captures: Sequence[Capture]  # the values that it was compiled for
    tag: int  # with which it signs a fault record
    sites: Sequence[tree.Site]
    survey: Survey | None
    premises: Premises
    needs_apart: bool
    guesses: bool


def _guarded(compile: Callable[P, R]) -> Callable[P, R]:
    """Gives the compiler room to recurse, and keeps its frames out of users' tracebacks."""

    @wraps(compile)
    def guarded(*arguments: P.args, **named: P.kwargs) -> R:
        with _lock:
            before = sys.getrecursionlimit()
            sys.setrecursionlimit(max(before, _RECURSION))
            try:
                return compile(*arguments, **named)
            except RecursionError:
                error = CompileError(
                    "the kernel nests expressions or calls too deeply; split it up"
                )
            except (Refusal, CompileError) as refusal:
                error = CompileError(str(refusal))
            finally:
                sys.setrecursionlimit(before)
        raise error

    return guarded


@_guarded
def translate(request: Request, describe: Callable[[Any], ArrayArgument | None]) -> Translation:
    """``describe`` tells whether a captured object is an array, and of what type."""
    name, dialect = request.function.name, request.target.dialect
    unit = _Unit(request, describe)
    try:
        kernel = unit.lower()
    except CompileError:
        if not unit.program.unrolled_rows:
            raise
        # A constant counter can change a type: `2 ** (k - 1)` is a float in the copy for 0.
        return translate(replace(request, apart=False, may_guess=False), describe)
    guesses = guessing.has_guesses(kernel)
    if request.apart and unit.has_hidden_arrays:
        return translate(replace(request, apart=False, may_guess=False), describe)
    if guesses and not guessing.is_repeatable(kernel):
        return translate(replace(request, may_guess=False), describe)
    restricts = request.apart and flow.gains_from_restrict(kernel)
    if flow.inlined_size(kernel) > MAX_STEPS:
        raise Refusal(
            f"`{name}` has over {MAX_STEPS:,} operations once its calls are inlined; use loops"
        )
    if not dialect.can_stop:
        keep_together(kernel, dialect, math.prod(request.launch.block or (1024,)))
        simplify(kernel)
    parameters = unit.finish(kernel)
    stored = flow.written(kernel)
    written = [p for p in parameters if p.variable in stored and type(p.source) is tuple]
    for parameter in written:
        parameter.variable.restrict = restricts
    printer = Printer(dialect, kernel, unrolls=request.target.is_gpu)
    source = printer.source()
    if premises := unit.program.premises.text(unit.name_of):
        source = f"// Before the launch the host checks that {premises}.\n{source}"
    unit.program.premises.sample = None  # which holds the arguments
    sites = list(printer.sites)
    tag = zlib.crc32(repr((name, source, sites)).encode(errors="replace")) or 1
    return Translation(
        source.replace(f"] = {reporting.TAG};", f"] = 0x{tag:08X}u;"),
        printer.symbols[kernel],
        parameters,
        frozenset(parameter.source for parameter in written),
        list(unit.program.captures.values()),
        tag,
        sites,
        unit.survey,
        unit.program.premises,
        guesses or restricts or unit.holds_rows,
        guesses,
    )


@_guarded
def result_dtype(
    function: Any, arguments: Sequence[Any], target: Target, describe: Callable[[Any], Any]
) -> tuple[DType, list[Capture]]:
    """The type of the number that a function returns, and the values that this depends on."""
    name = getattr(function, "__name__", "the function")
    unit = _Unit(Request(DeviceFunction(library.call), (), target), describe)
    values = [unit.parameters.add(argument, "", (k,)) for k, argument in enumerate(arguments)]
    if isinstance(function, DeviceFunction):
        _bound(unit.program, function, values)
    result: Value = NONE
    with suppress(Unreachable):
        result = unit.b.call(function, *values)
    if not isinstance(result, Number | Complex):
        raise CompileError(f"`{name}` must return a number, not {result}")
    return result.dtype, list(unit.program.captures.values())


def _bound(program: Program, function: DeviceFunction, values: Sequence[Value]) -> dict[str, Value]:
    try:
        return calls.bind_arguments(program, function.py_func, values, {})
    except Refusal as refusal:
        raise ArgumentError(str(refusal)) from None


class _Unit:
    """One kernel on its way to a typed tree."""

    def __init__(self, request: Request, describe: Callable[[Any], ArrayArgument | None]) -> None:
        self.request, self.describe = request, describe
        self.program = Program(
            request.target,
            request.launch,
            self._capture,
            Premises(request.sample),
            request.is_early,
            request.apart,
            request.may_guess,
        )
        function = request.function
        self.definition = calls.definition_of(self.program, function.py_func, function.lines)
        self.options = Options()._replace(**function.options)
        self.b = calls.Lowering(self.program, self.definition, self.options)
        self.parameters = Parameters(self.b)
        self.prologue = self.b.path
        self.b.emit(tree.Assign(self.b.location, [ZERO.expr], results=[self.program.depth]))
        self.captured: dict[int, Array] = {}
        self.survey: Survey | None = None
        self.holds_rows = False

    @property
    def has_hidden_arrays(self) -> bool:
        """Whether it has captured a device array, which the host does not test for overlap."""
        return any(array.writable for array in self.captured.values())

    def _capture(self, found: Any) -> Array | None:
        if id(found) not in self.captured and (argument := self.describe(found)):
            with self.b.on(self.prologue):
                array = self.parameters.array(argument, "captured", found)
            shape = map(numbers.constant, found.shape)
            parts = (*array.parts[:2], *shape, *array.strides)
            writable = not isinstance(found, np.ndarray | np.void)
            is_table = not writable and found.dtype.kind in "iu" and found.size
            limits = (int(found.min()), int(found.max())) if is_table else None
            self.captured[id(found)] = replace(array, parts=parts, writable=writable, limits=limits)
        return self.captured.get(id(found))

    def lower(self) -> Function:
        request, b, definition = self.request, self.b, self.definition
        rank = len(request.plan.axes) if request.plan else 0
        with b.at(definition.node):
            extents = [
                as_integer(self.parameters.add(argument, f"extent{k}", (k,)))
                for k, argument in enumerate(request.arguments[:rank])
            ]
            names = self._arguments(rank)
        body = Function(definition.name, b.location, [])
        if request.plan:
            self._enter_element(body, extents)
        lowering = calls.Lowering(self.program, definition, self.options)
        lowering.path.names, body.body = names, lowering.path.block
        lowering.is_kernel = True
        lowering.lower_body()
        body.arrays = list(lowering.arrays.values())
        if request.apart:
            whole = Function(body.name, body.location, [], body=self.prologue.block + body.body)
            self.holds_rows = rows.hold_rows(whole, self.program.premises)
            body.body = whole.body[len(self.prologue.block) :]
        if request.plan:
            simplify(body)
            self.survey = elements.survey(body, self.parameters)
            elements.drive(b, body, extents, request.plan, self.parameters)
            body = Function(
                f"{body.name}_forall", body.location, [], arrays=list(b.arrays.values())
            )
        self._fix_widths()
        body.body = self.prologue.block + body.body
        body.arrays += self.program.shared.values()
        simplify(body)
        narrow_variables(body)
        simplify(body)
        return body

    def _fix_widths(self) -> None:
        for (path, axis), width in self.program.premises.widths.items():
            extent = self.parameters.arrays[path][1].shape[axis]
            for statement in self.prologue.block:
                if statement.results == tree.reads(extent.expr):
                    statement.operands = [tree.literal(extent.type, width)]

    def name_of(self, measure: Measure) -> str:
        if measure.path == LAUNCH:
            return f"{'blockDim' if measure.axis > 2 else 'gridDim'}.{'xyz'[measure.axis % 3]}"
        name = ascii(self.parameters.names[measure.path])[1:-1]
        return name if measure.axis < 0 else f"{name}.shape[{measure.axis}]"

    def _arguments(self, start: int) -> dict[str, Value]:
        function, given = self.request.function, self.request.arguments[start:]
        code = function.py_func.__code__
        labels = [*code.co_varnames[: code.co_argcount], *["argument"] * len(given)]
        values = [self.parameters.add(a, labels[k], (start + k,)) for k, a in enumerate(given)]
        names = _bound(self.program, function, values)
        if self.request.signature:
            names = calls.declared(names, self.request.signature)
        return {name: self.b.frozen(value) for name, value in names.items()}

    def _enter_element(self, body: Function, extents: Sequence[Number]) -> None:
        coordinates = []
        for axis, extent in enumerate(extents):
            type = numbers.room_for(0, extent.high) or tree.I64
            body.parameters.append(tree.Variable("ijk"[axis], type, fixed=True))
            coordinates.append(
                Number(
                    tree.read(body.parameters[-1]),
                    *numbers.INT,
                    0,
                    extent.high - 1,
                    Bounds(ceilings=extent.bounds.ceilings).shifted(-1),
                )
            )
        self.program.element = (*coordinates, ZERO, ZERO)[:3]
        self.program.elements = (*extents, ONE, ONE)[:3]

    def finish(self, kernel: Function) -> list[Parameter]:
        """Gives the kernel the parameters that it turned out to use."""
        program = self.program
        offered = [
            *self.parameters.declared,
            Parameter(program.fault, "fault"),
            Parameter(program.missed, "missed"),
            Parameter(program.shared_bytes, "shared_bytes"),
        ]
        dynamic = program.shared.get("dynamic")
        if dynamic in kernel.arrays and not program.target.dialect.dynamic_array:
            kernel.arrays.remove(dynamic)
            offered.append(Parameter(dynamic, "shared"))
        used = set(flow.implicit_parameters(kernel)[kernel])
        parameters = [parameter for parameter in offered if parameter.variable in used]
        kernel.parameters = [parameter.variable for parameter in parameters]
        return parameters
