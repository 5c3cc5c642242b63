"""Compiles CUDA C++ with NVRTC, which is loaded only when the cache misses."""

import functools
import importlib.util
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from lanewise import cache
from lanewise.backends.cuda import INSTALL_HINT
from lanewise.backends.interface import Source
from lanewise.errors import CompileError, DeviceError
from lanewise.toolchain.source import line_directive

# NVRTC has no standard library. Our prelude, and NVIDIA's libcu++, stand in for its headers.
_PRELUDE = "stddef.h stdio.h stdlib.h string.h stdint.h limits.h float.h math.h assert.h"
_PRELUDE += " cstddef cstdio cstdlib cstring cstdint climits cfloat cmath cassert"
_PRELUDE += " cuda.h cuda_runtime.h cuda_runtime_api.h device_launch_parameters.h"
_FROM_LIBCUDACXX = "array complex functional limits tuple type_traits utility"


class Compiled(NamedTuple):
    image: bytes  # a cubin, or PTX for a GPU newer than the compiler
    ptx: str
    symbols: dict[str, str]


@functools.cache
def fingerprint() -> str:
    """Tells compilers apart; from the wheel's files where it can, since loading one is slow."""
    wheels = importlib.util.find_spec("nvidia")
    folders = wheels.submodule_search_locations or () if wheels else ()
    files = sorted(
        file for folder in folders for file in Path(folder).glob("cu*/[lb]i[bn]/*nvrtc*")
    )
    stamps = [f"{file} {file.stat().st_size} {file.stat().st_mtime_ns}" for file in files]
    return cache.digest([cache.fingerprint("backends/cuda"), *(stamps or [repr(_version())])])


def compile_source(source: Source, capability: tuple[int, int]) -> Compiled:
    _version()
    from cuda.bindings import nvrtc

    wanted = capability[0] * 10 + capability[1]
    known = [arch for arch in _check(nvrtc.nvrtcGetSupportedArchs()) if arch <= wanted]
    if not known:
        raise DeviceError(f"NVRTC {_version()[0]} is too new for a GPU of capability {capability}")
    target = f"sm_{wanted}" if wanted in known else f"compute_{max(known)}"

    text = line_directive(source.filename) + source.text.encode(errors="surrogateescape")
    if b"\0" in text:
        raise CompileError(f"{source.filename} has a NUL byte, so it is not source text")
    headers = _headers()
    name = os.fsencode(Path(source.filename).name) or b"source"
    program = _check(
        nvrtc.nvrtcCreateProgram(text, name, len(headers), [*headers.values()], [*headers])
    )
    try:
        expressions = {e: f"&{e}".encode() for e in source.expressions}
        for expression in expressions.values():
            _check(nvrtc.nvrtcAddNameExpression(program, expression))
        options = [os.fsencode(option) for option in _options(source, target)]
        if nvrtc.nvrtcCompileProgram(program, len(options), options)[0]:
            raise CompileError(_tidy(_read(nvrtc, "ProgramLog", program)))
        symbols = {
            expression: _check(nvrtc.nvrtcGetLoweredName(program, address)).decode()
            for expression, address in expressions.items()
        }
        ptx = _read(nvrtc, "PTX", program)
        image = _read(nvrtc, "CUBIN", program) or ptx
        return Compiled(image, ptx.rstrip(b"\0").decode(errors="replace"), symbols)
    finally:
        nvrtc.nvrtcDestroyProgram(program)


def _options(source: Source, target: str) -> Iterator[str]:
    if not any(re.match(r"-arch|--gpu-architecture", option) for option in source.options):
        yield f"--gpu-architecture={target}"
    yield "--no-cache"  # ours is keyed on every option, and NVRTC's own would only repeat it
    yield "--generate-line-info"  # for profilers and sanitizers; it does not change the code
    if not re.search(r"\bu?int\d+_t\s*[;=]", source.text):  # code for NVRTC may define its own
        yield "--pre-include=lanewise_prelude.h"
    for option in source.options:
        if not re.fullmatch(r"-O\d|--?no-cache|-lineinfo|--generate-line-info", option):
            yield re.sub(r"^(--?std=c\+\+)(03|11|14)$", r"\g<1>17", option)
    for folder in (*source.include_dirs, os.getcwd(), *_toolkit_folders()):
        yield f"--include-path={folder}"


@functools.cache
def _headers() -> dict[bytes, bytes]:
    headers = dict.fromkeys(_PRELUDE.split(), "#include <lanewise_prelude.h>")
    for name in _FROM_LIBCUDACXX.split():
        headers[name] = (
            f"#include <cuda/std/{name}>\nnamespace std {{ using namespace cuda::std; }}"
        )
    headers["lanewise_prelude.h"] = Path(__file__).with_name("prelude.h").read_text()
    return {name.encode(): text.encode() for name, text in headers.items()}


@functools.cache
def _toolkit_folders() -> list[str]:
    """Where `cuda_fp16.h`, `cooperative_groups.h` and the like are, if they are installed."""
    from cuda.pathfinder import find_nvidia_header_directory

    return [folder for part in ("cudart", "cccl") if (folder := find_nvidia_header_directory(part))]


@functools.cache
def _version() -> tuple[int, int]:
    try:
        from cuda.bindings import nvrtc

        major, minor = _check(nvrtc.nvrtcVersion())
    except (ImportError, RuntimeError, OSError) as error:
        raise DeviceError(f"NVRTC cannot be loaded ({error}); {INSTALL_HINT}") from None
    return major, minor


def _check(result: tuple[Any, ...]) -> Any:
    if result[0]:
        raise CompileError(f"NVRTC failed with {result[0].name}")
    return result[1] if len(result) == 2 else result[1:]


def _read(nvrtc: Any, what: str, program: Any) -> bytes:
    data = bytearray(_check(getattr(nvrtc, f"nvrtcGet{what}Size")(program)))
    if data:
        _check(getattr(nvrtc, f"nvrtcGet{what}")(program, data))
    return bytes(data)


def _tidy(log: bytes) -> str:
    """Writes places as `file:line:`, like the other devices' compilers."""
    text = log.rstrip(b"\0").decode(errors="replace").strip()
    return re.sub(r"^(\S.*?)\((\d+)\): ", r"\1:\2: ", text, flags=re.MULTILINE)
