"""Checks a launch's arguments against a C kernel's parameters, and says how to pass each."""

import ctypes
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from lanewise.backends.interface import Parameter
from lanewise.errors import ArgumentError
from lanewise.runtime import feeds
from lanewise.runtime.array import ArrayType
from lanewise.runtime.device import Device
from lanewise.runtime.feeds import Feed, LocalMemory
from lanewise.runtime.launcher import ArgumentType, describe_argument

# The kinds of NumPy scalar that each kind of C number takes, as a C call would without loss.
_TAKES = {"b": "biu", "i": "biu", "u": "biu", "f": "biuf"}
_PYTHON_KINDS = {bool: "b", int: "i", float: "f", complex: "c"}


def bind(
    kernel: str, parameters: Sequence[Parameter], types: Sequence[ArgumentType], device: Device
) -> list[Feed]:
    """A feed for each parameter. A lone `__local` one may be left to the launch's brackets."""
    given = explicit(parameters, len(types))
    if len(given) != len(types):
        listed = ", ".join(f"{spell(p)} {p.name}".strip() for p in parameters)
        raise ArgumentError(
            f"{kernel}({listed}) takes {len(parameters)} argument{'s' * (len(parameters) != 1)}, "
            f"but {len(types)} {'was' if len(types) == 1 else 'were'} given"
        )
    result = []
    for i, (parameter, kind) in enumerate(zip(given, types, strict=True)):
        try:
            result.append(_BINDERS[parameter.kind](i, parameter, kind, device))
        except _Mismatch as mismatch:
            which = describe_argument(kernel, i, [parameter.name for parameter in given])
            raise ArgumentError(f"{which} must be {spell(parameter)}, but {mismatch}") from None
    if len(given) < len(parameters):
        result.insert([p.kind for p in parameters].index("local"), feeds.dynamic_local())
    return result


def explicit(parameters: Sequence[Parameter], count: int) -> Sequence[Parameter]:
    """The parameters that `count` arguments stand for."""
    others = [parameter for parameter in parameters if parameter.kind != "local"]
    return others if len(others) == count == len(parameters) - 1 else parameters


def spell(parameter: Parameter) -> str:
    """The type, in NumPy's names."""
    if parameter.dtype is not None:
        element = f"{parameter.dtype}" + f"x{parameter.lanes}" * (parameter.lanes > 1)
    elif parameter.kind == "value" or parameter.size > 1:
        element = f"struct[{parameter.size} bytes]"
    else:
        element = "void"
    return {"value": "{}", "pointer": "{}*", "local": "__local {}*"}[parameter.kind].format(element)


class _Mismatch(Exception):
    """Ends the sentence "the argument must be of that type, but ..."."""


def _is(kind: ArgumentType) -> str:
    if isinstance(kind, ArrayType):
        return f"it is an array of {kind.dtype}"
    name = "tuple" if isinstance(kind, tuple) else getattr(kind, "__name__", kind)
    return f"it is of type {name}"


def _pointer(i: int, parameter: Parameter, kind: ArgumentType, device: Device) -> Feed:
    if kind is type(None):
        return feeds.constant(device.backend.null)
    if not isinstance(kind, ArrayType):
        raise _Mismatch(f"{_is(kind)}; pass an array, or None for a null pointer")
    if not _holds(kind.dtype, parameter):
        cure = f"; convert it with astype(np.{parameter.dtype})" * (parameter.dtype is not None)
        raise _Mismatch(_is(kind) + cure)
    if kind.layout != "C" and not kind.pitched:
        raise _Mismatch(
            "it is a strided view, and a raw pointer needs contiguous memory; pass view.copy()"
        )
    if kind.start_alignment < min(parameter.alignment, 16):
        raise _Mismatch(f"it starts at an address that is not aligned to {parameter.alignment}")
    return feeds.pointer(i)


def _holds(dtype: np.dtype[Any], parameter: Parameter) -> bool:
    wanted = parameter.dtype
    if parameter.size <= 1 and (wanted is None or wanted == np.int8):  # void and char: any memory
        return True
    if wanted is None:  # a struct, which an array of its fields' type may stand for
        if dtype.kind == "V":
            return dtype.itemsize == parameter.size
        return parameter.size % dtype.itemsize == 0
    if dtype.names and parameter.lanes > 1:
        same = all(dtype[name].base == wanted for name in dtype.names)
        return same and dtype.itemsize == parameter.size
    if dtype.kind == "c":
        return parameter.lanes % 2 == 0 and wanted == np.finfo(dtype).dtype
    return dtype == wanted or (dtype.kind == "b" and wanted.itemsize == 1)


def _value(i: int, parameter: Parameter, kind: ArgumentType, device: Device) -> Feed:
    wanted = parameter.dtype
    if isinstance(kind, ArrayType):
        raise _Mismatch(_is(kind))
    if wanted is None or parameter.lanes > 1:
        if _number_kind(kind) in ("b", "i", "u", "f"):
            raise _Mismatch(_is(kind))
        cure = "; pass a NumPy record (align=True) or a ctypes.Structure" * (wanted is None)
        return feeds.converted(i, partial(_aggregate, parameter), spell(parameter) + cure)
    if _number_kind(kind) not in _TAKES[wanted.kind]:
        raise _Mismatch(_is(kind))
    feed = feeds.value(i, wanted)
    return feed._replace(code="{h}(bool({a}))") if _number_kind(kind) == "b" else feed


def _number_kind(kind: ArgumentType) -> str:
    if isinstance(kind, np.dtype):
        return kind.kind
    if isinstance(kind, type):
        return next((code for cls, code in _PYTHON_KINDS.items() if issubclass(kind, cls)), "O")
    return "O"


def _aggregate(parameter: Parameter, argument: Any) -> bytes:
    """The bytes of a vector or a struct."""
    wanted = parameter.dtype
    if isinstance(argument, np.void):
        data = np.asarray(argument, argument.dtype.newbyteorder("=")).tobytes()
    elif isinstance(argument, bytes | ctypes.Structure | ctypes.Union | ctypes.Array):
        data = bytes(argument)
    elif wanted is None:
        raise TypeError
    else:
        if isinstance(argument, complex | np.complexfloating):
            argument = argument.real, argument.imag
        if len(argument) != parameter.lanes:
            raise ValueError
        data = b"".join(map(feeds.value(0, wanted).helper, argument)).ljust(parameter.size, b"\0")
    if len(data) != parameter.size:
        raise ValueError
    return data


def _local(i: int, parameter: Parameter, kind: ArgumentType, device: Device) -> Feed:
    if kind is not LocalMemory:
        raise _Mismatch(f"{_is(kind)}; pass lanewise.LocalMemory(nbytes)")
    return feeds.local(i)


_BINDERS = {"pointer": _pointer, "value": _value, "local": _local}
