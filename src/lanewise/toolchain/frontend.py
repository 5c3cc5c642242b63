"""From CUDA C++ or OpenCL C to unoptimized LLVM IR for nvptx64."""

import functools
import os
import re
import tempfile
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from lanewise import cache
from lanewise.errors import CompileError
from lanewise.toolchain import clang, flags
from lanewise.toolchain.options import translate
from lanewise.toolchain.source import clean, line_directive

_PRELUDES = {"cuda": "lanewise/cuda/module.h", "opencl": "lanewise/opencl/prelude.h"}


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
    if language not in _PRELUDES:
        raise CompileError(f"unknown language {language!r}: choose 'cuda' or 'opencl'")
    chosen = translate([*options, *(f"-I{os.fspath(folder)}" for folder in include_dirs)])
    text = line_directive(name) + clean(source, name)
    if chosen.everything_on_device:
        text = b"#pragma clang force_cuda_host_device begin\n" + text
    dialect = (*_language_flags(language), *chosen.dialect)
    home = Path(name).absolute().parent
    home = home if os.path.isdir(home) else Path.cwd()

    with tempfile.TemporaryDirectory(prefix="lanewise-") as scratch:
        prelude, listing = Path(scratch, "prelude.pch"), Path(scratch, "includes")
        prelude.write_bytes(_precompiled(_PRELUDES[language], dialect))
        arguments = [
            *dialect,
            *("-include-pch", str(prelude), "-Xclang", "-fno-validate-pch"),
            *chosen.preprocessor,
            *("-Xclang", "-header-include-file", "-Xclang", str(listing)),
            *("-fdebug-compilation-dir=.", "-ferror-limit=5", "-S", "-emit-llvm", "-o-", "-"),
        ]
        ir, warnings = clang.invoke(arguments, text, home)
        return Translation(ir.decode(errors="replace"), _user_files(listing, home), warnings)


def _language_flags(language: str) -> list[str]:
    ours = [*flags.DEVICE_IR, f"-isystem{flags.INCLUDE}"]
    if language == "opencl":
        return [*flags.OPENCL, *ours]
    ours.append(f"-isystem{flags.FREESTANDING}")
    # Kernels see the same types and headers on every host.
    return [*flags.CUDA, "--cuda-device-only", *ours, *flags.standard_library()]


@functools.lru_cache(maxsize=8)
def _precompiled(header: str, dialect: Sequence[str]) -> bytes:
    """Our declarations, parsed once. clang reads from them only what a kernel names."""
    arguments = [*dialect, "-S", "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"]
    arguments += ["-o-", str(flags.INCLUDE / header)]
    return cache.fetch(["prelude", fingerprint(), *arguments], lambda: clang.run(arguments))


def _user_files(listing: Path, home: Path) -> tuple[Path, ...]:
    lines = listing.read_bytes().splitlines() if listing.exists() else []
    files = (home / os.fsdecode(re.sub(rb"\\(.)", rb"\1", line)) for line in lines)
    return tuple(dict.fromkeys(file for file in files if file.is_file()))
