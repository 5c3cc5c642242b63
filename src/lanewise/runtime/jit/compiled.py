"""Compiles a Python kernel for a device and a list of argument types."""

import ctypes
from collections.abc import Callable, Sequence
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import Any

import numpy as np

from lanewise.backends import interface
from lanewise.errors import ArgumentError
from lanewise.language import compiler, dialects, reporting, tree, types
from lanewise.language.compiler import Request, Translation
from lanewise.language.elements import Plan
from lanewise.language.function import DeviceFunction
from lanewise.language.parameters import ArrayArgument, NumberArgument, Parameter
from lanewise.language.premises import Sample
from lanewise.language.program import Capture, Launch, NotYet, Target
from lanewise.runtime import faults, feeds, interop
from lanewise.runtime.array import Array
from lanewise.runtime.compiler import load
from lanewise.runtime.creation import to_device
from lanewise.runtime.device import Device
from lanewise.runtime.jit import conditions
from lanewise.runtime.jit.argument_types import as_declared, describe, feed_for, narrowed_to
from lanewise.runtime.kernel import Types
from lanewise.runtime.launcher import Specialization, describe_argument


@dataclass(frozen=True)
class Compiled(Specialization):
    translation: Any = None
    kept: Any = None  # what must live as long as the kernel


def target_of(device: Device, language: str | None = None) -> Target:
    properties = device.properties
    language = language or properties.languages[0]
    features = properties.features if language == properties.languages[0] else {"float64"}
    return Target(
        f"{properties.name} ({device})",
        dialects.for_device(language, frozenset(features)),
        "gpu" in features,
    )


def _is_array(found: Any) -> bool:
    return isinstance(found, Array | np.ndarray | np.void) or interop.is_foreign(found)


class CapturedArrays:
    """The arrays that a kernel names without being passed them, on its device."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.arrays: dict[int, Array] = {}

    def describe(self, found: Any) -> ArrayArgument | None:
        if not _is_array(found):
            return None
        if isinstance(found, np.ndarray | np.void):  # a constant, whose contents are watched
            # In a context of its own, so that a graph being recorded does not take the copy.
            array = Context().run(to_device, np.asarray(found), device=self.device)
        else:
            array = found if isinstance(found, Array) else interop.from_dlpack(found)
        if array.device is not self.device:
            raise ArgumentError(f"a kernel on {self.device} uses a global array on {array.device}")
        self.arrays[id(found)] = array
        described: ArrayArgument = describe(array.type, "")
        return described


def parameter_names(function: DeviceFunction) -> tuple[str, ...]:
    code = function.py_func.__code__
    return tuple(code.co_varnames[: code.co_argcount])


def translate(
    function: DeviceFunction,
    kinds: Types,
    target: Target,
    captured: CapturedArrays,
    launch: Launch = Launch(),  # noqa: B008
    plan: Plan | None = None,
    **knowledge: Any,
) -> Translation:
    """`knowledge` is what else `Request` takes."""
    rank, names = len(plan.axes) if plan else 0, parameter_names(function)
    arguments = [describe(kind, "the shape") for kind in kinds[:rank]]
    for position, kind in enumerate(kinds[rank:]):
        arguments.append(describe(kind, describe_argument(function.name, position, names)))
    signature = None
    if function.declared:
        given = [as_declared(argument) for argument in arguments[rank:]]
        if (signature := types.best(function.declared, given)) is None:
            raise ArgumentError(
                f"{function.name} was given ({', '.join(map(str, given))}), and is declared as "
                + " or ".join(map(repr, function.declared))
            )
        arguments[rank:] = map(narrowed_to, arguments[rank:], signature.parameters)
    request = Request(function, tuple(arguments), target, launch, plan, signature, **knowledge)
    return compiler.translate(request, captured.describe)


def check_declared(kernel: DeviceFunction) -> None:
    """Raises now what a launch with each declared signature would. It needs no device."""

    def described(declared: Any) -> Any:
        if isinstance(declared, types.ArrayOf) or declared.dtype.names:
            layout = getattr(declared, "layout", "C").replace("A", "C")
            return ArrayArgument(declared.dtype, getattr(declared, "ndim", 0), layout)
        return NumberArgument(declared.dtype)

    def captured(found: Any) -> ArrayArgument | None:
        if _is_array(found):
            raise NotYet
        return None

    for signature in kernel.declared:
        arguments = tuple(map(described, signature.parameters))
        launch = Launch(block=(32, 1, 1))
        with suppress(NotYet):
            request = Request(kernel, arguments, Target("", dialects.CUDA), launch, is_early=True)
            compiler.translate(request, captured)


def specialize(
    function: DeviceFunction,
    device: Device,
    kinds: Types,
    launch: Launch,
    plan: Plan | None,
    sample: Sample | None,
    missed: ctypes.c_int32,
) -> Compiled:
    target, captured = target_of(device), CapturedArrays(device)
    sample = sample if launch.tries else None
    attempt = partial(translate, function, kinds, target, captured, launch, plan, sample=sample)
    if sample and device.backend.is_host and conditions.is_unwatched():
        translation = attempt(apart=True, may_guess=conditions.may_guess(missed))
        if translation.needs_apart and not conditions.has_arrays_apart(translation, sample):
            translation = attempt()
    else:
        translation = attempt()

    def feed(parameter: Parameter) -> feeds.Feed:
        if parameter.role != "missed":
            return feed_for(parameter, lambda found: captured.arrays[id(found)])
        flag = device.backend.adopt(ctypes.addressof(missed), ctypes.sizeof(missed), missed)
        return feeds.constant(flag.pointer(0))

    dialect, parameters = target.dialect, translation.parameters
    source = interface.Source(
        translation.source,
        device.properties.languages[0],
        f"<{function.name}>",
        dialect.options,
        boundscheck=False,  # an index that has passed its own check is inside the allocation
    )
    explain = faults.register(
        translation.tag, partial(reporting.explain, function.name, translation.sites)
    )
    return Compiled(
        _loaded(device, source, translation.symbol, tuple(map(_c_parameter, parameters))),
        list(map(feed, parameters)),
        frozenset(path[0] for path in translation.written),
        watcher(translation.captures),
        (*[""] * (len(plan.axes) if plan else 0), *parameter_names(function)),
        translation=translation,
        kept=(explain, captured),
        premises=conditions.premises_of(translation, missed),
        missed=missed if translation.guesses else False,
        otherwise=launch._replace(tries=launch.tries - 1),
    )


def result_dtype(
    function: Any, device: Device, kinds: Sequence[Any]
) -> tuple[np.dtype[Any], Callable[[], bool] | None]:
    """What a function returns for elements of these dtypes or Python numbers of these classes.

    The second result tells whether that is still so.
    """
    arguments = [
        ArrayArgument(kind, 0, alignment=kind.alignment)
        if getattr(kind, "names", None)
        else NumberArgument(np.dtype(kind), weak=isinstance(kind, type))
        for kind in kinds
    ]
    dtype, captures = compiler.result_dtype(
        function, arguments, target_of(device), CapturedArrays(device).describe
    )
    return dtype, watcher(captures)


@lru_cache(maxsize=64)  # argument types that differ often give the same source
def _loaded(
    device: Device,
    source: interface.Source,
    symbol: str,
    parameters: tuple[interface.Parameter, ...],
) -> interface.Function:
    return load(device, source).function(symbol, parameters)


def _c_parameter(parameter: Parameter) -> interface.Parameter:
    type = parameter.variable.type
    if isinstance(type, tree.Address):
        return interface.Parameter("local" if parameter.role == "shared" else "pointer")
    if isinstance(type, tree.Words):
        return interface.Parameter("value", size=8 * type.length, alignment=8)
    dtype = np.dtype(parameter.dtype or f"{type.kind}{type.size}")
    return interface.Parameter("value", dtype, size=dtype.itemsize, alignment=dtype.itemsize)


def watcher(captures: Sequence[Capture]) -> Callable[[], bool] | None:
    """Tells whether every captured value is still what the code was compiled for."""

    def still_valid() -> bool:
        try:
            for capture in captures:
                if capture[0]() is not capture[1] and not capture.holds():
                    return False
        except (AttributeError, ValueError):  # deleted since
            return False
        return True

    return still_valid if captures else None
