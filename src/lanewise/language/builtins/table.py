"""The table of built-ins."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from types import FunctionType
from typing import Any, TypeVar

import numpy as np

from lanewise.language.api import Intrinsic
from lanewise.language.builder import Builder
from lanewise.language.types import ScalarType
from lanewise.language.values import NONE, Refusal, Static, Value

Lower = Callable[..., Any]  # takes the builder and the arguments; gives a value or None
L = TypeVar("L", bound=Lower)


@dataclass(frozen=True, eq=False)
class Builtin:
    section: Section
    name: str
    lower: Lower
    doc: str
    is_call: bool = True  # otherwise naming it is enough, as with `threadIdx`

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.lower)


TABLE: dict[Any, Builtin] = {}


def _key(target: Any) -> Any:
    return target.__name__ if isinstance(target, Intrinsic) else target


def name_of(target: Any) -> str:
    if isinstance(target, str):
        return target
    if isinstance(target, Intrinsic):
        return f"lw.{target.__name__}"
    module = "numpy" if isinstance(target, np.ufunc) else target.__module__
    prefixes = {
        "builtins": "",
        "numpy": "np.",
        "lanewise.language.api": "lw.",
        "_operator": "operator.",
    }
    return prefixes.get(module, f"{module}.") + str(
        getattr(target, "__qualname__", target.__name__)
    )


class Section:
    """A heading of the reference page, through which its built-ins are entered in the table."""

    def __init__(self, rank: int, title: str, note: str = "") -> None:
        self.rank, self.title, self.note = rank, title, note

    def add(self, target: Any, lower: Lower, doc: str = "", *, is_call: bool = True) -> None:
        """A string names an attribute or method, as "array.shape" does."""
        ours = getattr(target, "__module__", "") == "lanewise.language.api"
        doc = doc or (target.__doc__ if ours else "")
        TABLE[_key(target)] = Builtin(self, name_of(target), lower, doc, is_call)

    def __call__(self, *targets: Any, is_call: bool = True) -> Callable[[L], L]:
        """Enters the decorated function, whose docstring is for the reference page."""

        def enter(lower: L) -> L:
            for target in targets:
                self.add(target, lower, lower.__doc__ or "", is_call=is_call)
            return lower

        return enter


INTERNAL = Section(0, "")  # not listed


def written_in_python(function: Callable[..., Any]) -> Lower:
    """The lowering of a built-in that the library defines."""

    def lower(b: Builder, *arguments: Value, **named: Value) -> Value:
        return b.invoke(Static(function), arguments, named)

    return lower


def find(target: Any) -> Builtin | None:
    if isinstance(target, ScalarType):
        target = target.dtype.type
    if isinstance(target, str) or not getattr(target, "__hash__", None):
        return None
    return TABLE.get(_key(target))


def call(b: Builder, builtin: Builtin, given: Sequence[Value], named: dict[str, Value]) -> Value:
    try:
        builtin.signature.bind(b, *given, **named)
    except TypeError as error:
        raise Refusal(f"{builtin.name}(): {error}") from None
    result: Value | None = builtin.lower(b, *given, **named)
    return NONE if result is None else result


def resolve(b: Builder, value: Static) -> Value:
    builtin = find(value.object) if isinstance(value.object, Intrinsic) else None
    return call(b, builtin, (), {}) if builtin and not builtin.is_call else value


def is_host_only(function: FunctionType) -> bool:
    """Whether it belongs to a library whose functions are not kernel code."""
    package, _, rest = (function.__module__ or "").partition(".")
    if package == "lanewise":
        return "__kernel_library__" not in function.__globals__ and rest.startswith("runtime")
    return package in ("numpy", "scipy", "torch", "cupy", "random", "copy", "functools")


_ALLOCATORS = "array asarray zeros ones empty full arange zeros_like empty_like list bytearray"


def advice(callee: Static) -> str:
    """Why something cannot be called, and what to write instead."""
    name = getattr(callee.object, "__name__", "")
    owner = getattr(callee.object, "__self__", None)
    homes = f"{getattr(callee.object, '__module__', '')} {type(owner).__module__}"
    if name in _ALLOCATORS.split():
        instead = "use lw.local.array(shape, dtype), or pass an array in"
    elif "random" in homes:
        instead = "use the generators in lanewise.random"
    else:
        instead = "write it as a Python function of numbers, or call it before the launch"
    return f"a kernel cannot call {callee}; {instead}"
