"""What the functions of one kernel share while it is being compiled."""

from __future__ import annotations

import builtins
import copy
import enum
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.language import numbers
from lanewise.language.dialects import Dialect
from lanewise.language.premises import Premises
from lanewise.language.tree import I32, U32, Address, Variable
from lanewise.language.values import Array, Number, Refusal, Static, Tuple, Value

MAX_TUPLE = 4096  # members of a captured tuple or list


class NotYet(Exception):
    """An early check has met something that only a launch will tell."""


class Target(NamedTuple):
    """The device that code is for."""

    name: str
    dialect: Dialect
    is_gpu: bool = False


class Launch(NamedTuple):
    """What is known of the launches that the code will serve."""

    max_blocks: int = 2**20  # along any axis
    block: tuple[int, int, int] | None = None
    tries: int = 0  # the compiles that may yet take premises, each for launches that fail the last

    @property
    def max_threads(self) -> int:
        """In a block. Most devices allow 1,024, and code for that many serves any fewer."""
        return max(1024, math.prod(self.block or ()))


class Capture(NamedTuple):
    """A value that the code was compiled for, and how to look at it again."""

    fetch: Callable[[], Any]
    value: Any

    def holds(self) -> bool:
        try:
            return _same(self.fetch(), self.value)
        except (LookupError, AttributeError, ValueError):  # deleted since
            return False


def _same(now: Any, then: Any) -> bool:
    if now is then:
        return True
    if type(now) is not type(then):
        return False
    if isinstance(now, tuple | list):
        return len(now) == len(then) and all(map(_same, now, then))
    if isinstance(now, np.ndarray):
        return (now.dtype, now.shape, now.tobytes()) == (then.dtype, then.shape, then.tobytes())
    if isinstance(now, dict):
        return _same(list(now.items()), list(then.items()))
    return isinstance(now, int | float | complex | str | np.generic) and repr(now) == repr(then)


@dataclass(eq=False)
class Program:
    target: Target
    launch: Launch
    capture_array: Callable[[Any], Array | None]  # makes a hidden argument of an array
    premises: Premises
    is_early: bool = False  # before any launch, so that names may still come to be defined
    holds_rows: bool = False
    may_guess: bool = False
    unrolled_rows: bool = False  # a loop over a range has been unrolled for the sake of `rows`
    captures: dict[Any, Capture] = field(default_factory=dict)
    instances: dict[Any, Any] = field(default_factory=dict)  # the device functions so far
    active: list[Any] = field(default_factory=list)  # those that are being compiled
    definitions: dict[Any, Any] = field(default_factory=dict)
    shared: dict[Any, Variable] = field(default_factory=dict)  # the shared arrays
    # Under `forall`, what `grid` and `gridsize` give.
    element: tuple[Number, ...] = ()
    elements: tuple[Number, ...] = ()
    sees_launch: bool = False  # it names threadIdx or the like
    steps: int = 0

    def __post_init__(self) -> None:
        self.fault = Variable("fault", Address(U32, "global"), fixed=True)
        self.missed = Variable("missed", Address(I32, "global"), fixed=True)  # a guess was wrong
        self.shared_bytes = Variable("shared_bytes", I32, fixed=True)
        self.depth = Variable("depth", I32, fixed=True)  # each recursive function has its own
        self._tables: dict[Any, NDArray[Any]] = {}

    def lookup(self, host: FunctionType, name: str) -> Value:
        """A name that the function does not assign."""
        if name in host.__code__.co_freevars:
            assert host.__closure__ is not None
            cell = host.__closure__[host.__code__.co_freevars.index(name)]
            try:
                if "__kernel_library__" in host.__globals__:
                    return self.value_of(cell.cell_contents)
                return self.watch(id(cell), partial(getattr, cell, "cell_contents"))
            except ValueError:
                raise NotYet if self.is_early else Refusal(f"`{name}` has no value yet") from None
        if name in host.__globals__:
            if _is_library(host.__globals__.get("__name__", "")):
                return self.value_of(host.__globals__[name])
            return self.watch((id(host.__globals__), name), partial(host.__globals__.get, name))
        if hasattr(builtins, name):
            return self.value_of(getattr(builtins, name))
        raise NotYet if self.is_early else Refusal(f"the name `{name}` is not defined")

    def attribute(self, owner: Any, name: str) -> Value:
        if not hasattr(owner, name):
            raise Refusal(f"{Static(owner)} has no attribute `{name}`")
        home = owner.__name__ if isinstance(owner, ModuleType) else getattr(owner, "__module__", "")
        if _is_library(home) or isinstance(owner, np.dtype | enum.Enum | enum.EnumType):
            return self.value_of(getattr(owner, name))
        if getattr(getattr(owner, name), "__self__", None) is owner:
            raise Refusal(f"the method `{name}` cannot be called in a kernel; make it a function")
        return self.watch((id(owner), name), partial(getattr, owner, name))

    def watch(self, key: Any, fetch: Callable[[], Any]) -> Value:
        """The value that ``fetch`` gives. The kernel is compiled again if that changes."""
        found = fetch()
        self.captures.setdefault(key, Capture(fetch, found))
        return self.value_of(found)

    def table(self, constants: NDArray[Any]) -> Array:
        """Constants in memory."""
        key = constants.dtype, constants.tobytes()
        table = self.capture_array(self._tables.setdefault(key, constants))
        assert table is not None
        return table

    def value_of(self, found: Any) -> Value:
        if isinstance(found, list | dict | np.ndarray) and id(found) not in self.captures:
            self.captures[id(found)] = Capture(lambda: found, copy.copy(found))
        if isinstance(found, np.generic) and numbers.is_numeric(found.dtype):
            return numbers.scalar_constant(found)
        if isinstance(found, int | float | complex):
            return numbers.scalar_constant(found)
        if isinstance(found, tuple | list):
            if len(found) > MAX_TUPLE:
                raise Refusal(f"a tuple or list may have {MAX_TUPLE} members; use an array")
            return Tuple(tuple(map(self.value_of, found)), getattr(found, "_fields", ()))
        return self.capture_array(found) or Static(found)


def _is_library(module: str | None) -> bool:
    """Whether the module's names never change, and so need no watching at each launch."""
    return (module or "").partition(".")[0] in ("lanewise", "numpy", "math", "cmath", "operator")
