"""Compiles one source file of a whole program: host code to an object, device code to IR."""

import json
import marshal
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from lanewise import cache
from lanewise.errors import CompileError
from lanewise.toolchain import clang, dependencies, flags
from lanewise.toolchain.frontend import fingerprint
from lanewise.toolchain.source import clean

HOST_INCLUDE = flags.INCLUDE / "host"
MACHINE = os.uname().machine

Language = Literal["c", "c++", "cuda"]

# nvcc leaves host code unoptimized unless asked, so programs get away with much that is undefined.
_FORGIVING = (
    *("-fwrapv", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks", "-fno-finite-loops"),
    *("-fno-strict-return", "-ffp-contract=off"),
)
_GCC_ACCEPTS = (
    *("implicit-function-declaration", "implicit-int", "int-conversion", "return-mismatch"),
    *("incompatible-pointer-types", "incompatible-function-pointer-types", "non-pod-varargs"),
    *("c++11-narrowing", "register", "reserved-user-defined-literal"),
    "missing-template-arg-list-after-template-kw",
)
# Each of these brings in most of the C++ library, so that any other header then costs little.
# A file has only the first precompiled, and so shares it with most other files.
_HEAVY = (
    *("bits/stdc++.h", "iostream", "fstream", "sstream", "iomanip", "complex", "random", "thread"),
    *("chrono", "vector", "map", "unordered_map", "functional", "string", "algorithm", "memory"),
)
_DIRECTIVE = re.compile(
    rb"""//[^\n]* | /\*.*?\*/ | ^[ \t]*\#[ \t]*(if|endif|include)(?:[ \t]*[<"]([^>"\n]+))?""",
    re.VERBOSE | re.DOTALL | re.MULTILINE,
)


class Settings(NamedTuple):
    """What the user chose, in clang's spelling."""

    preprocessor: tuple[str, ...] = ()  # -D, -U, -I, -include
    standard: str | None = None
    host: tuple[str, ...] = ()  # such as -O1 or -fopenmp
    device: tuple[str, ...] = ()


class Unit(NamedTuple):
    """A compiled source file."""

    object: bytes
    ir: str  # empty unless it is CUDA


def compile_unit(path: str, language: Language, settings: Settings, label: str = "") -> Unit:
    """Compiles a file, or finds it in the cache.

    A CUDA file's object passes `label` to the runtime, in place of GPU code, when it is loaded.
    """

    def build() -> tuple[bytes, list[Path]]:
        import tempfile

        with tempfile.TemporaryDirectory(prefix="lanewise-") as scratch:
            unit, headers = _compile(path, language, settings, label, Path(scratch))
        return marshal.dumps(tuple(unit)), headers

    key = ["unit", fingerprint(), os.getcwd(), path, language, repr(settings), label]
    return Unit(*marshal.loads(dependencies.fetch([*key, Path(path).read_bytes()], build)))


def _compile(
    path: str, language: Language, settings: Settings, label: str, scratch: Path
) -> tuple[Unit, list[Path]]:
    from concurrent.futures import ThreadPoolExecutor

    dialect = _dialect(language, settings)
    machine_code = ["-O2", "-fPIC", *settings.host]
    host = [*dialect, *_FORGIVING, *machine_code]
    if language != "cuda":
        code, headers = _run_pass(path, host, ["-c"], settings, scratch / "host")
        return Unit(code, ""), headers

    to_ir = ["-fdebug-compilation-dir=.", "-Xclang", "-disable-llvm-passes", "-S", "-emit-llvm"]
    device = [*dialect, "--cuda-device-only", *flags.DEVICE_IR, "-fno-strict-return"]
    device += settings.device
    with ThreadPoolExecutor(1) as helper:
        pending = helper.submit(_run_pass, path, device, to_ir, settings, scratch / "device")
        (scratch / "label").write_bytes(label.encode() + b"\0")
        labelled = [
            *to_ir,
            "-Xclang",
            "-fcuda-include-gpubinary",
            "-Xclang",
            str(scratch / "label"),
        ]
        host.append("--cuda-host-only")
        text, headers = _run_pass(path, host, labelled, settings, scratch / "host")
        # clang registers kernels after the constructors of globals, which may want to launch them.
        text = text.replace(
            b"i32 65535, ptr @__cuda_module_ctor", b"i32 1, ptr @__cuda_module_ctor"
        )
        target = f"--target={MACHINE}-linux-gnu"
        code = clang.run(["-x", "ir", target, "-w", *machine_code, "-c", "-o-", "-"], text)
        ir, more = pending.result()
    return Unit(code, ir.decode(errors="replace")), [*headers, *more]


def _dialect(language: Language, settings: Settings) -> list[str]:
    """The flags that a precompiled header must share with the files that use it."""
    standard = settings.standard
    if language == "c":
        chosen = ["-x", "c", "-fcommon", f"-std={standard or 'gnu17'}"]
    else:
        chosen = [*(flags.CUDA if language == "cuda" else ("-x", "c++"))]
        chosen.append(f"-std={standard or 'gnu++17'}")
    system = ("/usr/local/include", f"/usr/include/{MACHINE}-linux-gnu", "/usr/include")
    return [
        *chosen,
        *("-D__LANEWISE_PROGRAM__", f"-isystem{HOST_INCLUDE}", f"-isystem{flags.INCLUDE}"),
        *(f for f in flags.standard_library(MACHINE) if language != "c" or "libcxx" not in f),
        *(f"-idirafter{folder}" for folder in system),
        *("-w", "-ferror-limit=5", *(f"-Wno-{name}" for name in _GCC_ACCEPTS)),
        # The other macros cannot change what the standard headers declare.
        *(flag for flag in settings.preprocessor if re.match("-[DU](_|NDEBUG)", flag)),
    ]


def _run_pass(
    path: str, dialect: list[str], action: list[str], settings: Settings, scratch: Path
) -> tuple[bytes, list[Path]]:
    """Runs clang over a file. Returns its output and the user's headers that it read."""
    scratch.mkdir()
    listing, overlay = scratch / "includes", scratch / "overlay"
    arguments = [*dialect, *settings.preprocessor, *action, "-ivfsoverlay", str(overlay)]
    arguments += ["-Xclang", "-header-include-file", "-Xclang", str(listing), "-o-", path]
    if prelude := _prelude(path, dialect, settings):
        (scratch / "prelude.pch").write_bytes(_precompiled(prelude, dialect))
        arguments += ["-include-pch", str(scratch / "prelude.pch"), "-Xclang", "-fno-validate-pch"]

    # Which headers need mending shows only once clang has read them, and failed.
    mended = _mended([Path(path)])
    while True:
        _write_overlay(overlay, mended)
        try:
            output = clang.run(arguments)
        except CompileError:
            more = _mended(dependencies.user_files(listing, Path.cwd()))
            if more.keys() <= mended.keys():
                raise
            mended |= more
        else:
            return output, list(dependencies.user_files(listing, Path.cwd()))


def _mended(paths: Sequence[Path]) -> dict[str, bytes]:
    sources = {os.path.abspath(path): path.read_bytes() for path in paths}
    return {path: text for path, raw in sources.items() if (text := clean(raw, path)) != raw}


def _write_overlay(overlay: Path, files: dict[str, bytes]) -> None:
    """Makes clang read other contents for these files, under their own names."""
    roots = []
    for number, (path, text) in enumerate(files.items()):
        copy = overlay.with_suffix(f".{number}")
        copy.write_bytes(text)
        roots.append({"type": "file", "name": path, "external-contents": str(copy)})
    description = {"version": 0, "use-external-names": False, "roots": roots}
    overlay.write_bytes(os.fsencode(json.dumps(description, ensure_ascii=False)))


def _prelude(path: str, dialect: list[str], settings: Settings) -> str:
    """The includes to parse ahead of the file, and only once: most of a build goes on them."""
    if "c" in dialect:
        return ""
    folders = [Path(flag[2:]) for flag in settings.preprocessor if flag.startswith("-I")]
    included = set(_system_headers(Path(path), folders, set()))
    names = [name for name in _HEAVY if name in included][:1]
    first = ["cuda_runtime.h"] if "cuda" in dialect else []
    return "".join(f"#include <{name}>\n" for name in first + names)


def _system_headers(file: Path, folders: list[Path], seen: set[Path]) -> Iterator[str]:
    """The headers, other than the user's, that a file is sure to include."""
    directives = [
        (match[1], os.fsdecode(match[2] or b""))
        for match in _DIRECTIVE.finditer(clean(file.read_bytes(), str(file)))
        if match[1]
    ]
    guarded = bool(seen and directives) and (directives[0][0], directives[-1][0]) == (
        b"if",
        b"endif",
    )
    seen.add(file.resolve())
    depth = -guarded
    for word, name in directives:
        depth += {b"if": 1, b"endif": -1}.get(word, 0)
        if word != b"include" or depth > 0 or not name:
            continue
        own = next((f / name for f in [file.parent, *folders] if os.path.isfile(f / name)), None)
        if own and own.resolve() not in seen:
            yield from _system_headers(own, folders, seen)
        elif not own:
            yield name


def _precompiled(prelude: str, dialect: list[str]) -> bytes:
    arguments = [*dialect, "-S", "-Xclang", "-emit-pch", "-Xclang", "-fno-pch-timestamp"]
    arguments += ["-fpch-instantiate-templates", "-o-", "-"]
    key = ["program prelude", fingerprint(), prelude, *arguments]
    return cache.fetch(key, lambda: clang.run(arguments, prelude.encode()))
