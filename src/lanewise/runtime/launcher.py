"""Writes the Python function that launches one specialization of a kernel.

A warm launch is one straight-line function: it confirms that the arguments have the types that
were checked when it was written, packs them, and calls the back end. Anything else is a miss,
which takes the general path in `kernel`.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from lanewise.backends.interface import Function
from lanewise.errors import ArgumentError
from lanewise.runtime import feeds, recording
from lanewise.runtime.array import Array, ArrayType
from lanewise.runtime.device import Device, current_device
from lanewise.runtime.feeds import Feed


class GuardedType(ABC):
    """A kernel's own kind of argument type. It must be hashable."""

    @abstractmethod
    def guard(self, argument: str, share: Callable[[object], str]) -> str:
        """A Python test that `argument` has this type. `share` gives an object a name."""


ArgumentType = ArrayType | GuardedType | np.dtype[Any] | type | tuple[Any, ...]


class Premise(NamedTuple):
    """Something that the code relies on, and that each launch must meet."""

    test: Callable[..., bool]
    operands: str = ""  # in Python, of the arguments a0, a1, ... and of `extents`: grid + block


@dataclass(frozen=True)
class Specialization:
    """A kernel made ready for one device and one list of argument types."""

    function: Function
    feeds: Sequence[Feed]  # one for each of the function's parameters
    written: frozenset[int] = frozenset()  # the arguments that it may store through
    still_valid: Callable[[], bool] | None = None  # asked before every launch
    names: Sequence[str] = ()  # of the arguments, for messages
    premises: Sequence[Premise] = ()
    otherwise: Hashable = None  # the variant for launches that fail one of them
    missed: object = False  # true once the code has abandoned a launch, which then fails a premise


def argument_at(path: Sequence[int]) -> str:
    """How the generated code names an argument, or a member of one that is a tuple."""
    return f"a{path[0]}" + "".join(f"[{step}]" for step in path[1:])


def describe_argument(kernel: str, index: int, names: Sequence[str]) -> str:
    name = f" ({names[index]})" if 0 <= index < len(names) and names[index] else ""
    return f"argument {index + 1}{name} of {kernel}"


def keywords_refused(kernel: str, named: Iterable[str]) -> ArgumentError:
    given = ", ".join(f"`{name}=`" for name in named)
    return ArgumentError(f"a launch of {kernel} takes its arguments by position, not as {given}")


_TEMPLATE = """
def pack(shared_bytes, {parameters}):
    return ({feeds})

def local_bytes({parameters}):
    return {local_bytes}

def holds(extents, {parameters}):
    return {premises}

def make(run, after, extents, shared_bytes, room, miss):
    def launch(*arguments, **named):
        if named:
            return miss(*arguments, **named)
        try:
            [{parameters}] = arguments
            hit = {guards}
            if hit:
                {packing}
        except MISFITS:
            hit = False
        if not hit:
            return miss(*arguments)
        run({packed})
        if after:
            after(arguments)
    return launch
"""


class Launcher:
    """The generated code for one specialization."""

    make: Callable[..., Callable[..., None]]
    holds: Callable[..., bool]
    local_bytes: Callable[..., int]

    def __init__(
        self,
        name: str,
        device: Device,
        types: Sequence[ArgumentType],
        specialization: Specialization,
    ) -> None:
        self.specialization = specialization
        self.reports_faults = any(feed.code == "mailbox" for feed in specialization.feeds)
        self._name = name
        self._scope: dict[str, Any] = {
            "Array": Array,
            "MISFITS": feeds.MISFITS,
            "current_device": current_device,
            "mailbox": device.mailbox.pointer if self.reports_faults else None,
            "recording": recording.active,
        }
        exec(compile(self._source(device, types), f"<launch of {name}>", "exec"), self._scope)
        self.make, self.local_bytes = self._scope["make"], self._scope["local_bytes"]
        self.holds = self._scope["holds"]

    def pack(self, shared_bytes: int, arguments: Sequence[Any]) -> tuple[Any, ...]:
        """What the back end's launch takes."""
        try:
            packed: tuple[Any, ...] = self._scope["pack"](shared_bytes, *arguments)
        except feeds.MISFITS:
            for feed in self.specialization.feeds:
                if feed.wanted:
                    self._check_fit(feed, arguments)
            raise
        return packed

    def _check_fit(self, feed: Feed, arguments: Any) -> None:
        path = _steps(feed.path)
        for step in path:
            arguments = arguments[step]
        try:
            feed.helper(arguments)
        except feeds.MISFITS:
            which = describe_argument(self._name, path[0], self.specialization.names)
            raise ArgumentError(
                f"{which} is {arguments!r:.80}, which does not fit in {feed.wanted}"
            ) from None

    def _source(self, device: Device, types: Sequence[ArgumentType]) -> str:
        given = self.specialization.feeds
        codes = [self._code(feed) for feed in given]
        local_bytes = " + ".join(c for c, feed in zip(codes, given, strict=True) if feed.local)

        guards = ["not recording"]
        for i, kind in enumerate(types):
            guards += self._guards(f"a{i}", kind)
        premises = [f"{self._share(test)}({of})" for test, of in self.specialization.premises]
        guards += premises
        if not any(isinstance(kind, ArrayType) for kind in types):
            guards.append(f"current_device() is {self._share(device)}")
        if self.specialization.still_valid:
            guards.append(f"{self._share(self.specialization.still_valid)}()")
        if local_bytes:
            guards.append(f"{local_bytes} <= room")

        # Only what can fail is packed inside the `try`; the rest goes straight into the call.
        risky = [i for i, feed in enumerate(given) if feed.wanted]
        return _TEMPLATE.format(
            parameters=", ".join(f"a{i}" for i in range(len(types))),
            feeds="".join(f"{code}, " for code in codes),
            premises=" and ".join(premises) or "True",
            local_bytes=local_bytes or 0,
            guards=" and ".join(guards),
            packing="; ".join(f"v{i} = {codes[i]}" for i in risky) or "pass",
            packed=", ".join(f"v{i}" if i in risky else code for i, code in enumerate(codes)),
        )

    def _guards(self, name: str, kind: ArgumentType) -> Iterator[str]:
        if isinstance(kind, ArrayType):
            yield f"type({name}) is Array and ({name}._type or {name}.type) is {self._share(kind)}"
        elif isinstance(kind, GuardedType):
            yield f"({kind.guard(name, self._share)})"
        elif isinstance(kind, np.dtype):
            yield f"type({name}) is {self._share(kind.type)}"
            if kind.kind not in "biufc":
                yield f"{name}.dtype == {self._share(kind)}"
        elif isinstance(kind, tuple):
            yield f"isinstance({name}, tuple) and len({name}) == {len(kind)}"
            for i, part in enumerate(kind):
                yield from self._guards(f"{name}[{i}]", part)
        else:
            yield f"type({name}) is {self._share(kind)}"

    def _code(self, feed: Feed) -> str:
        path = _steps(feed.path)
        return feed.code.format(a=argument_at(path) if path else "", h=self._share(feed.helper))

    def _share(self, thing: object) -> str:
        name = f"_{len(self._scope)}"
        self._scope[name] = thing
        return name


def _steps(path: feeds.Path) -> tuple[int, ...]:
    return (path,) if isinstance(path, int) else path
