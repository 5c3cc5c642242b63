"""The host APIs' types, constants and functions, read from the headers that programs include.

Python sees `void *` and handles such as `cudaStream_t` as plain integers.
"""

import marshal
import re
from collections.abc import Callable
from typing import Any

from lanewise import cache
from lanewise.toolchain import clang
from lanewise.toolchain.frontend import fingerprint
from lanewise.toolchain.host import HOST_INCLUDE

CData = Any  # a pointer, struct or array of cffi's
Function = Callable[..., Any]

# Each header of declarations, and the package under `programs` whose modules implement it.
HEADERS = {
    "cuda_runtime_api.h": "cuda",
    "cuda_gl_interop.h": "cuda",
    "CL/cl.h": "opencl",
}

_MACRO = re.compile(r"^#(?:define|undef) .*\n", re.MULTILINE)
_INTEGER_MACRO = re.compile(r"^#define ((?:cuda|CUDA|CL_)\w+) \(?(-?\d\w*)\)?$", re.MULTILINE)
_PROTOTYPE = re.compile(r"^(?!typedef)(\w[\w ]*[ *])(\w+)\(([^;]*)\);", re.MULTILINE)
_CALLBACK = re.compile(r"\(\*(\w+)\)\([^()]*\)")


def _preprocess(headers: list[str]) -> str:
    arguments = ["-E", "-P", "-dD", "-x", "c", "-nostdinc", f"-I{HOST_INCLUDE}"]
    text = "".join(f"#include <{header}>\n" for header in headers)
    return clang.run([*arguments, "-D__LANEWISE_DECLARATIONS__", "-"], text.encode()).decode()


def _read() -> bytes:
    import contextlib
    import io

    import cffi

    text = _preprocess(list(HEADERS))
    macros = "".join(f"#define {name} {value}\n" for name, value in _INTEGER_MACRO.findall(text))
    text = _MACRO.sub("", text)
    opaque = set(re.findall(r"struct (\w+) \*", text)) - set(re.findall(r"struct (\w+) \{", text))
    untyped = "|".join(["void", *(f"struct {name}" for name in opaque)])
    text = re.sub(rf"(?:const )?(?:{untyped}) \*", "uintptr_t ", text)

    packages: dict[str, str] = {}
    for header, package in HEADERS.items():
        packages = {
            name: package for _, name, _ in _PROTOTYPE.findall(_preprocess([header]))
        } | packages
    functions, types = {}, []
    for result, name, parameters in _PROTOTYPE.findall(text):
        names = re.findall(r"(\w+)\s*(?:,|$)", _CALLBACK.sub(r"\1", parameters))
        functions[name] = packages[name], result, parameters, [] if names == ["void"] else names
        types.append(f"typedef {result} (*{name}_type)({parameters});\n")

    # cffi's parser takes a second. The module that it can write loads in a millisecond.
    builder, module = cffi.FFI(), io.StringIO()
    builder.cdef(macros + _PROTOTYPE.sub("", text) + "".join(types))
    builder.set_source("declarations", None)
    with contextlib.redirect_stdout(io.StringIO()):
        builder.emit_python_code(module)
    return marshal.dumps((text, functions, module.getvalue()))


def _load() -> tuple[str, dict[str, tuple[str, str, str, list[str]]], Any]:
    import _cffi_backend  # type: ignore[import-untyped]

    key = ["declarations", fingerprint(), cache.fingerprint("programs"), _cffi_backend.__version__]
    text, functions, module = marshal.loads(cache.fetch(key, _read))
    names: dict[str, Any] = {}
    exec(module, names)
    return text, functions, names["ffi"]


# The declarations as C, and for each function: its package, result, parameters and their names.
TEXT, FUNCTIONS, ffi = _load()
C: Any = ffi.dlopen(None)  # the constants, as attributes


def address(pointer: CData) -> int:
    """Where a typed pointer points."""
    return int(ffi.cast("uintptr_t", pointer))


def copy_of(pointer: CData) -> CData:
    """A pointer to a copy of a struct, which outlives the call that passed it."""
    return ffi.new(ffi.typeof(pointer), pointer[0])


def clear(pointer: CData) -> None:
    """Zeroes a struct."""
    ffi.buffer(pointer)[:] = bytes(ffi.sizeof(pointer[0]))


def give(pointer: CData, value: object) -> None:
    """Stores a result that the caller may have declined with a null pointer."""
    if pointer:
        pointer[0] = value


def read(at: int, nbytes: int) -> bytes:
    """The bytes at an address."""
    return bytes(ffi.unpack(ffi.cast("char *", at), nbytes))


def is_null_access(error: Exception) -> bool:
    """Whether this is cffi's refusal to follow a null pointer that the program passed."""
    return isinstance(error, RuntimeError) and "null pointer" in str(error)
