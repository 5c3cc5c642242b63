"""A Python function marked as kernel code, with the options it was given."""

from __future__ import annotations

import pickle
import sys
from contextvars import ContextVar
from functools import update_wrapper
from types import FunctionType
from typing import Any, NamedTuple

from lanewise.errors import ArgumentError
from lanewise.language.source import lines_of
from lanewise.language.types import Signature

_pickling = ContextVar("pickling", default=False)


class Options(NamedTuple):
    boundscheck: bool = True
    fastmath: bool = False
    caller: Any = None  # the Location to which a function of ours attributes its statements


class DeviceFunction:
    """A function that kernels call. Options that it does not set are its caller's."""

    def __init__(
        self, function: Any, signatures: tuple[Signature, ...] = (), **options: bool
    ) -> None:
        wrapped: Any = function if isinstance(function, DeviceFunction) else None
        function = wrapped.py_func if wrapped else function
        if not isinstance(function, FunctionType):
            raise ArgumentError(f"expected a Python function, not {type(function).__name__}")
        update_wrapper(self, function, updated=())
        self.py_func: Any = function
        self.name = function.__name__
        self.declared = signatures
        self.options = options
        # Read now: by the first launch the file may have been edited.
        self.lines: list[str] = wrapped.lines if wrapped else lines_of(function)

    def __call__(self, *arguments: Any, **named: Any) -> Any:
        """Runs the function as ordinary Python."""
        return self.py_func(*arguments, **named)

    def __getitem__(self, configuration: Any) -> Any:
        raise ArgumentError(f"{self.name} is a device function; to launch it, drop `device=True`")

    def __reduce__(self) -> Any:
        """By name where another process can import it; otherwise with its code and its source."""
        module = sys.modules.get(self.py_func.__module__)
        if getattr(module, self.name, None) is self and self.py_func.__module__ != "__main__":
            return self.name
        if _pickling.get():  # the state comes second, since the function's globals may name us
            return (
                object.__new__,
                (type(self),),
                (self.py_func, self.declared, self.options, self.lines),
            )
        from lanewise.language import pickling

        token = _pickling.set(True)
        try:
            return pickle.loads, (pickling.dumps(self),)
        finally:
            _pickling.reset(token)

    def __setstate__(self, state: Any) -> None:
        function, declared, options, lines = state
        type(self).__init__(self, function, declared, **options)
        self.lines = lines

    def __repr__(self) -> str:
        return f"<device function {self.name}>"
