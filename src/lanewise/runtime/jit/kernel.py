"""The `jit` decorator and the kernels that it makes."""

from __future__ import annotations

import ctypes
import re
from collections.abc import Callable, Sequence
from typing import Any, Literal, overload

import numpy as np

from lanewise.backends.interface import Dim3, Language
from lanewise.errors import ArgumentError, CompileError
from lanewise.language import types
from lanewise.language.elements import Plan, Survey
from lanewise.language.function import DeviceFunction
from lanewise.language.premises import Sample
from lanewise.language.program import Launch
from lanewise.runtime.arguments import HostArrays, choose_device, import_foreign
from lanewise.runtime.array import StreamLike
from lanewise.runtime.device import Device
from lanewise.runtime.jit import argument_types, compiled, forall
from lanewise.runtime.kernel import Kernel, Types, as_dim3
from lanewise.runtime.launcher import ArgumentType

# Numba's options that change nothing here: kernels are always optimized, cached and given lines.
_IGNORED = frozenset(
    "cache debug forceinline inline launch_bounds lineinfo lto max_registers nopython opt".split()
)
_TRIES = 3  # compiles on premises, before one without


class PythonKernel(Kernel, DeviceFunction):
    """A kernel written in Python. Other kernels may also call it as a device function."""

    takes_strides = True

    def __init__(
        self,
        function: Any,
        signatures: tuple[types.Signature, ...] = (),
        plan: Plan | None = None,
        **options: bool,
    ) -> None:
        Kernel.__init__(self)
        DeviceFunction.__init__(self, function, signatures, **options)
        if any(signature.result for signature in signatures):
            raise ArgumentError(
                f"a kernel must have void return type; for {self.name} to return a value, "
                "make it a device function with jit(device=True)"
            )
        self.plan = plan
        self.planned: dict[Plan, PythonKernel] = {}  # its forms under `forall`
        self._foralls: dict[Any, Callable[..., None]] = {}
        self._surveys: dict[Any, tuple[Survey, Callable[[], bool] | None]] = {}
        self.missed = ctypes.c_int32()  # its code sets this, for good, if a guess is wrong
        self._latest = ""

    def type_of(self, argument: Any) -> ArgumentType:
        return argument_types.type_of(argument)

    def variant(self, grid: Dim3, block: Dim3, shared_bytes: int) -> Launch:
        usual = Launch(block=block, tries=_TRIES)
        return usual if max(grid) <= usual.max_blocks else usual._replace(max_blocks=2**31 - 1)

    def prepare(self, device: Device, arguments: list[Any]) -> None:
        for position, argument in enumerate(arguments):
            if isinstance(argument, np.void):  # a record is a view, so stores to it must land
                arguments[position] = np.asarray(argument)

    def specialize(
        self, device: Device, types: Types, variant: Any, sample: Sample | None
    ) -> compiled.Compiled:
        try:
            result = compiled.specialize(
                self, device, types, variant, self.plan, sample, self.missed
            )
        except CompileError as error:
            raise error.with_traceback(None) from None  # its message has the user's line
        self._latest = result.translation.source
        return result

    def with_plan(self, plan: Plan) -> PythonKernel:
        if plan not in self.planned:
            self.planned[plan] = PythonKernel(self, self.declared, plan, **self.options)
        return self.planned[plan]

    def forall(
        self, shape: int | Sequence[int], tpb: int = 0, stream: StreamLike = 0, sharedmem: int = 0
    ) -> Callable[..., None]:
        """The launch that runs once for each element of a size or a shape of up to three axes.

        `grid` gives the element and `gridsize` the shape. `tpb` fixes the threads in a block.
        """
        key = (tuple(shape) if isinstance(shape, list) else shape), tpb, stream, sharedmem
        try:
            return self._foralls[key]
        except KeyError:
            if len(self._foralls) > forall.REMEMBERED:
                self._foralls.clear()
            return self._foralls.setdefault(key, forall.ForAll(self, *key).launch)

    def inspect_source(
        self,
        *arguments: Any,
        block: Any = None,
        language: Language | None = None,
        lines: bool = False,
    ) -> str:
        """The generated C for these arguments; with none, that of the latest compile.

        `block` is the launch's, if it matters. `language` overrides the device's own, and `lines`
        keeps the `#line` directives.
        """
        latest = [kernel._latest for kernel in (self, *self.planned.values()) if kernel._latest]
        if latest and not (arguments or language):
            source = latest[-1]
        else:
            device, staged = self.staged(arguments)
            kinds = tuple(map(self.type_of, staged))
            target, captured = compiled.target_of(device, language), compiled.CapturedArrays(device)
            launch = Launch(block=None if block is None else as_dim3("block", block, least=1))
            source = compiled.translate(
                self, kinds, target, captured, launch, sample=Sample(staged)
            ).source
        return source if lines else re.sub(r"(?m)^#line .*\n", "", source)

    def survey(
        self, device: Device, kinds: Types, shape: tuple[int, ...]
    ) -> tuple[Survey, Callable[[], bool] | None]:
        """What the body allows `forall` to do, and the test of whether that is still so."""
        kinds = (*map(self.type_of, shape), *kinds)
        found = self._surveys.get((device, kinds, len(shape)))
        if found is None or (found[1] and not found[1]()):
            target, captured = compiled.target_of(device), compiled.CapturedArrays(device)
            plan = Plan(tuple(range(len(shape))))
            translation = compiled.translate(self, kinds, target, captured, forall.TYPICAL, plan)
            assert translation.survey
            found = translation.survey, compiled.watcher(translation.captures)
            self._surveys[device, kinds, len(shape)] = found
        return found

    def staged(self, given: Sequence[Any], stream: StreamLike = 0) -> tuple[Device, list[Any]]:
        """The device and the arguments that a launch would have, without copying anything."""
        arguments, _ = import_foreign(given)
        device = choose_device(self.name, arguments, stream)
        self.prepare(device, arguments)
        HostArrays(arguments, device.resolve(stream), takes_strides=True)
        return device, arguments

    def __repr__(self) -> str:
        return f"<kernel {self.name}>"


def chosen_options(given: dict[str, Any]) -> dict[str, bool]:
    known = ("boundscheck", "fastmath")
    if unknown := given.keys() - _IGNORED - set(known):
        raise ArgumentError(f"there is no option {', '.join(map(repr, sorted(unknown)))}")
    return {name: bool(given[name]) for name in known if given.get(name) is not None}


Decorator = Callable[[Callable[..., Any]], PythonKernel]


@overload
def jit(
    signature: str | types.Signature | list[Any] | tuple[Any, ...] | None = None,
    /,
    *,
    device: Literal[False] = False,
    **options: Any,
) -> Decorator: ...
@overload
def jit(
    signature: str | types.Signature | list[Any] | tuple[Any, ...] | None = None,
    /,
    *,
    device: Literal[True],
    **options: Any,
) -> Callable[[Callable[..., Any]], DeviceFunction]: ...
@overload
def jit(
    function: Callable[..., Any], /, *, device: Literal[False] = False, **options: Any
) -> PythonKernel: ...
@overload
def jit(
    function: Callable[..., Any], /, *, device: Literal[True], **options: Any
) -> DeviceFunction: ...
def jit(subject: Any = None, /, *, device: bool = False, **options: Any) -> Any:
    """Makes a kernel of a function, or with `device=True` a function that kernels call.

    It is compiled at its first launch, for the types of the arguments, unless signatures restrict
    them. `boundscheck=False` drops the index checks; `fastmath=True` takes quicker, coarser float32
    math.
    """
    chosen = chosen_options(options)
    kind: Any = DeviceFunction if device else PythonKernel
    if callable(subject) and not isinstance(subject, types.ScalarType):
        return kind(subject, **chosen)
    signatures = types.signatures(subject)

    def decorate(function: Any) -> Any:
        made = kind(function, signatures, **chosen)
        if not device:
            compiled.check_declared(made)
        return made

    return decorate
