"""Says in one line what a program lacks or must do without, in place of the tools' errors."""

import re
from collections.abc import Sequence
from pathlib import Path

from lanewise.errors import CompileError
from lanewise.programs import gl_libraries
from lanewise.toolchain import refusals
from lanewise.toolchain.linker import UndefinedSymbols
from lanewise.toolchain.places import Places
from lanewise.toolchain.refusals import Unsupported

# Headers that programs take for granted, and what to do without them.
_ELSEWHERE = {
    **dict.fromkeys(
        ("CL/opencl.hpp", "CL/cl2.hpp", "CL/cl.hpp"),
        "is not installed: Debian's opencl-clhpp-headers has the C++ bindings, as CL/opencl.hpp",
    ),
    **dict.fromkeys(
        ("helper_cuda.h", "helper_functions.h", "helper_math.h", "helper_timer.h"),
        "is not part of CUDA: pass the Common folder of NVIDIA's cuda-samples with -I",
    ),
    **dict.fromkeys(
        ("windows.h", "Windows.h", "conio.h", "tchar.h"),
        "belongs to Windows, and the program is built for Linux: remove it and what uses it",
    ),
}

_WHERE = "by `lanewise run`"
_SHOWN = 5  # errors
_ASSEMBLY = re.compile(
    rb'^ +(?:%\S+ = )?(?:tail )?call [^"@]* asm [^"]*"[^"]+".*!dbg (!\d+)', re.MULTILINE
)


def explain(error: CompileError) -> CompileError:
    """The refusal behind clang's errors, if there is one, or else those errors."""
    log = str(error)
    return refusals.find(log, _WHERE, _advise) or _shortened(log)


def _advise(message: str) -> str | None:
    missing = re.match(r"'(.+)' file not found", message)
    if missing and missing[1] in _ELSEWHERE:
        return f"{missing[1]} {_ELSEWHERE[missing[1]]}"
    return gl_libraries.advise(message)


def _shortened(log: str) -> CompileError:
    starts = [found.start() for found in refusals.ERROR.finditer(log)]
    log = log[: starts[_SHOWN]] if len(starts) > _SHOWN else log
    return CompileError(re.sub(r"\n\d+ errors? generated.*", "", log).rstrip())


def explain_undefined(error: UndefinedSymbols, sources: Sequence[str]) -> CompileError:
    """The same for the linker's errors: C lets a program call what nothing declares."""
    for name in error.names:
        for path in sources if (feature := refusals.feature_of(name)) else ():
            before, found, _ = Path(path).read_bytes().partition(name.encode())
            if found and feature:
                return Unsupported(path, str(before.count(b"\n") + 1), feature, _WHERE)
    return error


def check_device_code(ir: bytes) -> None:
    """Refuses what clang compiles but no CPU can run."""
    if b" asm " in ir and (found := _ASSEMBLY.search(ir)):
        file, line = Places(ir).locate(found[1]).rsplit(":", 1)
        raise Unsupported(file, line, "inline PTX", _WHERE)
