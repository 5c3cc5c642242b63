"""From CUDA C++ or OpenCL C to unoptimized LLVM IR for nvptx64."""

import functools
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lanewise import cache
from lanewise.errors import CompileError, OverLimit
from lanewise.toolchain import clang, flags, mending, opencl, refusals
from lanewise.toolchain.options import Options, translate
from lanewise.toolchain.source import clean, line_directive

LANGUAGES = ("cuda", "opencl")

# Less than a whole program may take, so that a macro which explodes is stopped in a second or two.
_MEMORY, _MEMORY_PER_BYTE = 1 << 30, 128

_OPENCL_PRELUDE = "lanewise/opencl/prelude.h"
_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*[<"]([\w./]+)[>"]', re.MULTILINE)
_HOST_CODE = re.compile(rb"<<<|\bmain\s*\(|\bstd::|\bcuda[A-Z]")
# Including any of these asks for all that nvcc gives a file, which is parsed only once.
_HOSTED = (
    *("cuda_runtime.h", "cuda.h", "math.h", "stdio.h", "stdlib.h", "string.h", "cmath", "cstdio"),
    *("cstdlib", "cstring", "limits", "type_traits", "utility"),
)
_QUICK = ("cassert", "cfloat", "climits", "cstddef", "cstdint")

# Notes about our own declarations, such as the 60 overloads of `max`, and the closing count.
_NOISE = re.compile(
    rf"^(?:(?:{re.escape(str(flags.INCLUDE))}.*|.*<stdin>|<scratch space>):\d+:\d+: note: .*"
    r"(?:\n +\d* \|.*)*|note: \(skipping .*|\d+ (?:error|warning).* generated.*)\n?",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Translation:
    """What clang made of one source."""

    ir: str
    includes: tuple[Path, ...]  # the user's files; `fingerprint` covers ours
    warnings: str


@functools.cache
def fingerprint() -> str:
    """Changes with clang, this package's code or its headers. Starts no process."""
    zig = (clang.zig_folder() / "zig").stat()
    return cache.digest([f"{zig.st_size} {zig.st_mtime_ns}", cache.fingerprint("toolchain")])


def compile_to_ir(
    source: str | bytes,
    name: str = "kernel.cu",
    language: str = "cuda",
    options: Iterable[str] = (),
    include_dirs: Iterable[str | os.PathLike[str]] = (),
) -> Translation:
    """Compiles `source`, which errors and line tables call `name`.

    `options` are NVRTC's or OpenCL's. `#include "..."` looks beside `name` first.
    """
    if language not in LANGUAGES:
        raise CompileError(f"unknown language {language!r}: choose 'cuda' or 'opencl'")
    chosen = translate([*options, *(f"-I{os.fspath(folder)}" for folder in include_dirs)])
    text, home = clean(source, name), Path(name).absolute().parent
    home = home.resolve() if os.path.isdir(home) else Path.cwd()
    with cache.scratch() as scratch:
        attempt = functools.partial(_compile, name, language, chosen, home, scratch)
        try:
            (ir, warnings), includes = mending.persist(attempt, name, text, home, scratch)
        except OverLimit:
            raise
        except CompileError as error:
            refusal = refusals.find(str(error), "on the cpu device")
            raise refusal or CompileError(_NOISE.sub("", str(error)).strip()) from None
    return Translation(opencl.collectives.link(ir.decode(errors="replace")), includes, warnings)


def _compile(
    name: str,
    language: str,
    chosen: Options,
    home: Path,
    scratch: Path,
    more: list[str],
    source: bytes,
) -> tuple[bytes, str]:
    directives = "".join(f"{directive}\n\n" for directive in chosen.directives)
    text = line_directive("<options>") + os.fsencode(directives) + line_directive(name) + source
    dialect = (*_language_flags(language), *chosen.dialect)
    arguments = [
        *(*dialect, *chosen.arguments, *more),
        *("-ferror-limit=5", "-fshow-overloads=best", "-fmacro-backtrace-limit=2"),
        *("-fdebug-compilation-dir=.", "-o-", "-"),
    ]

    def invoke(text: bytes, *action: str) -> tuple[bytes, str]:
        memory = _MEMORY + _MEMORY_PER_BYTE * len(source)
        return clang.invoke([*arguments, *action], text, home, memory)

    prelude = scratch / "prelude.pch"
    prelude.write_bytes(precompiled(_prelude(language, text), dialect))
    if language == "opencl":
        # Only the preprocessor can tell the names that a header or `##` brings in.
        hides = re.search(rb"#\s*include|##", text)
        used = invoke(text, "-imacros", _OPENCL_PRELUDE, "-E", "-P")[0] if hides else text
        text = opencl.definitions(used.decode("latin-1")).encode() + text
    return invoke(
        text, "-include-pch", str(prelude), "-Xclang", "-fno-validate-pch", "-S", "-emit-llvm"
    )


def _language_flags(language: str) -> list[str]:
    ours = [*flags.DEVICE_IR, f"-isystem{flags.INCLUDE}"]
    if language == "opencl":
        return [*flags.OPENCL, *ours]
    ours.append(f"-isystem{flags.INCLUDE / 'host'}")
    # Kernels see the same types and headers on every host.
    return [*flags.CUDA, "--cuda-device-only", *ours, *flags.standard_library()]


def _prelude(language: str, text: bytes) -> str:
    """The code to precompile: our declarations, and the slow headers that `text` includes."""
    if language == "opencl":
        return f"#include <{_OPENCL_PRELUDE}>\n" + opencl.common_definitions()
    included = {name.decode() for name in _INCLUDE.findall(text)}
    slow = sorted(name for name in included if _is_slow_standard_header(name))
    hosted = slow or included.intersection(_HOSTED) or _HOST_CODE.search(text)
    names = [*_HOSTED, *_QUICK, *slow] if hosted else []
    names += sorted(included & {"cuda_fp16.h", "cuda_bf16.h"})
    return "".join(f"#include <{name}>\n" for name in [*names, "lanewise/cuda/module.h"])


def _is_slow_standard_header(name: str) -> bool:
    if "." in name or name in _HOSTED or name in _QUICK:
        return False
    folder = flags.INCLUDE if "/" in name else clang.zig_folder() / "lib/libcxx/include"
    return (folder / name).is_file()


@functools.lru_cache(maxsize=4)
def precompiled(prelude: str, dialect: Sequence[str]) -> bytes:
    """The prelude, parsed once. clang reads from the result only what a kernel names."""
    arguments = [*dialect, "-S", "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"]
    arguments += ["-fpch-instantiate-templates", "-o-", "-"]
    key = ["prelude", fingerprint(), prelude, *arguments]
    return cache.fetch(key, lambda: clang.run(arguments, prelude.encode()))
