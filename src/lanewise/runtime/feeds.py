"""Feeds say how to get each C parameter from a launch's Python arguments.

A feed is a Python expression, from which `launcher` writes the code of a launch. An argument
is named by its position, or by a path of positions into tuples.
"""

import operator
import struct
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from lanewise.errors import ArgumentError

Path = int | tuple[int, ...]


class LocalMemory:
    """The argument for an OpenCL `__local` pointer: how many bytes each block gets."""

    def __init__(self, nbytes: int) -> None:
        self.nbytes = operator.index(nbytes)
        if self.nbytes <= 0:
            raise ArgumentError(f"local memory must have a positive size, not {nbytes}")


class Feed(NamedTuple):
    """In `code`, {a} stands for the argument and {h} for `helper`."""

    code: str
    path: Path = ()
    helper: Any = None
    wanted: str = ""  # the type that the argument must fit, if it may not
    local: bool = False


_FORMATS = {"b1": "?", "f2": "e", "f4": "f", "f8": "d"}
_FORMATS |= {f"i{size}": code for size, code in zip((1, 2, 4, 8), "bhiq", strict=True)}
_FORMATS |= {f"u{size}": code for size, code in zip((1, 2, 4, 8), "BHIQ", strict=True)}


def pointer(path: Path) -> Feed:
    """A pointer to an array's first element."""
    return Feed("{a}._pointer", path)


def base(path: Path) -> Feed:
    """A pointer to the start of an array's buffer."""
    return Feed("{a}.buffer.pointer(0)", path)


def layout(path: Path) -> Feed:
    """A struct of int64s: the offset, the shape and the strides."""
    return Feed("({a}._layout or {a}.packed_layout())", path)


def value(path: Path, dtype: np.dtype[Any]) -> Feed:
    """A number or a record. One that does not fit is an error."""
    if code := _FORMATS.get(dtype.str[1:]):
        return converted(path, struct.Struct("=" + code).pack, str(dtype))
    return converted(path, lambda argument: np.asarray(argument, dtype).tobytes(), str(dtype))


def converted(path: Path, convert: Callable[[Any], bytes], wanted: str) -> Feed:
    """The bytes that `convert` makes. It raises one of `MISFITS` for a wrong argument."""
    return Feed("{h}({a})", path, convert, wanted)


def constant(argument: Any) -> Feed:
    """Always the same: C bytes, or a buffer's pointer."""
    return Feed("{h}", helper=argument)


def mailbox() -> Feed:
    """A pointer to where a kernel reports a fault; see `faults`."""
    return Feed("mailbox")


def local(path: Path) -> Feed:
    """Local memory of the size that a `LocalMemory` argument gives."""
    return Feed("{a}.nbytes", path, local=True)


def dynamic_local() -> Feed:
    """Local memory of the size in the launch's brackets."""
    return Feed("(shared_bytes or 16)")


MISFITS = (struct.error, OverflowError, TypeError, ValueError)
