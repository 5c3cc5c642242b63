"""The shared library that programs link to. It passes each API call on to Python.

A function's implementation is the Python function of its name in any module of its package. The
package's `guard` turns that function's exceptions into the API's error codes.
"""

import functools
import importlib
import os
from pathlib import Path
from typing import Any

from lanewise import cache
from lanewise.programs.declarations import FUNCTIONS, TEXT, CData, Function, address, ffi
from lanewise.toolchain import clang, flags, linker
from lanewise.toolchain.frontend import fingerprint
from lanewise.toolchain.host import MACHINE

NAME = "liblanewise.so"

_ENTRY_POINT = """
{result} {name}({parameters}) {{
    static __typeof__({name}) *_Atomic __python;
    if (!__python) __python = lanewise_resolve("{name}");
    return __python({arguments});
}}"""

_callbacks: list[CData] = []  # C keeps their addresses for good


def library() -> bytes:
    """The bridge's machine code."""
    return cache.fetch(["bridge", fingerprint(), cache.fingerprint("programs")], _build)


def _build() -> bytes:
    source = "#include <stddef.h>\n#include <stdint.h>\n" + TEXT
    source += Path(__file__).with_name("bridge.c").read_text()
    for name, (_, result, parameters, names) in FUNCTIONS.items():
        source += _ENTRY_POINT.format(
            result=result, name=name, parameters=parameters, arguments=", ".join(names)
        )
    arguments = ["-x", "c", *flags.standard_library(MACHINE), "-w", "-fPIC", "-c", "-o-", "-"]
    code = clang.run(arguments, source.encode())
    return linker.link({"bridge.o": code}, options=[f"-Wl,-soname,{NAME}"])


def resolve(name: bytes) -> int:
    """The address of a C function that runs the implementation of the API function `name`."""
    text = name.decode()
    package = f"{__package__}.{FUNCTIONS[text][0]}"
    signature = ffi.typeof(f"{text}_type")
    guarded = importlib.import_module(package).guard(text, implementation(text), signature)
    _callbacks.append(ffi.callback(signature, guarded))
    return address(_callbacks[-1])


def implementation(name: str) -> Function:
    """The Python function behind an API function."""
    function: Function = _names(f"{__package__}.{FUNCTIONS[name][0]}")[name]
    return function


@functools.cache
def _names(package: str) -> dict[str, Any]:
    names: dict[str, Any] = {}
    for file in sorted(os.listdir(importlib.import_module(package).__path__[0])):
        if file.endswith(".py") and file != "__init__.py":
            names |= vars(importlib.import_module(f"{package}.{file.removesuffix('.py')}"))
    return names
