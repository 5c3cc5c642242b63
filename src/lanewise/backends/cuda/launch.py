"""The call into the driver that launches a kernel.

Through ctypes or the bindings, converting the arguments takes a third as long as the launch
itself. So it is a built-in function, `launch.ll`, wherever that can be loaded.
"""

import ctypes
import functools
import struct
from collections.abc import Callable
from pathlib import Path

from lanewise.backends import machine_code
from lanewise.backends.cuda.context import Context, failure
from lanewise.backends.interface import Dim3

_METH_FASTCALL = 0x80
_BYTES_OFFSET = 32  # of the contents of a bytes object
_PLAN = struct.Struct("8P")


class _Configuration(ctypes.Structure):
    """CUlaunchConfig."""

    _fields_ = (
        ("grid", ctypes.c_uint * 3),
        ("block", ctypes.c_uint * 3),
        ("shared_bytes", ctypes.c_uint),
        ("stream", ctypes.c_void_p),
        ("attributes", ctypes.c_void_p),
        ("attribute_count", ctypes.c_uint),
    )


class _Method(ctypes.Structure):
    """PyMethodDef."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("function", ctypes.c_void_p),
        ("flags", ctypes.c_int),
        ("doc", ctypes.c_char_p),
    )


class _Plan(bytes):
    keep: object


def runner(
    context: Context, kernel: int, shape: tuple[Dim3, Dim3, int], stream: int, keep: object
) -> Callable[..., None]:
    """A function of the parameters' bytes that launches the kernel. It keeps `keep` alive."""
    configuration, launch = _Configuration(*shape, stream), context.library.cuLaunchKernelEx

    def careful(*arguments: bytes, keep: object = keep) -> None:
        """Makes the context current first, for lack of which a thread's first launch fails."""
        table = (ctypes.c_char_p * len(arguments))(*arguments)
        fixed = ctypes.byref(configuration), ctypes.c_void_p(kernel)
        if status := context.unchecked(launch, *fixed, table, None):
            raise failure(status)

    native = _native()
    if native is None:
        return careful
    make, python = native
    plan = _Plan(
        _PLAN.pack(_address(launch), ctypes.addressof(configuration), kernel, *python, id(careful))
    )
    plan.keep = careful
    return make(plan)


@functools.cache
def _native() -> tuple[Callable[[bytes], Callable[..., None]], list[int]] | None:
    """What makes a built-in function of a plan, and the functions of Python's that it calls."""
    sample = b"sample"
    if _address(ctypes.c_char_p(sample)) != id(sample) + _BYTES_OFFSET:
        return None
    code = machine_code.load(Path(__file__).with_suffix(".ll"))
    if code is None:
        return None
    method, api = _Method(b"launch", code, _METH_FASTCALL), ctypes.pythonapi
    machine_code.keep_forever(method)
    prototype = ctypes.PYFUNCTYPE(
        ctypes.py_object, ctypes.c_void_p, ctypes.py_object, ctypes.c_void_p
    )
    new = prototype(("PyCFunction_NewEx", api))
    needs = "PyEval_SaveThread", "PyEval_RestoreThread", "PyLong_FromLong", "PyObject_Vectorcall"
    return lambda plan: new(ctypes.addressof(method), plan, None), [_address(api[n]) for n in needs]


def _address(pointer: object) -> int:
    return ctypes.cast(pointer, ctypes.c_void_p).value or 0  # type: ignore[arg-type]
