"""Compiles one source file of a whole program: host code to an object, device code to IR."""

import marshal
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from lanewise import cache
from lanewise.toolchain import clang, dependencies, flags, guards, mending, places
from lanewise.toolchain.frontend import fingerprint, precompiled
from lanewise.toolchain.source import clean

HOST_INCLUDE = flags.INCLUDE / "host"
MACHINE = os.uname().machine

Language = Literal["c", "c++", "cuda"]

_TO_IR = (
    *("-gline-tables-only", "-fdebug-compilation-dir=.", "-Xclang", "-disable-llvm-passes"),
    *("-S", "-emit-llvm"),
)

# nvcc leaves host code unoptimized unless asked, so programs get away with much that is undefined.
_FORGIVING = (
    *("-fwrapv", "-fno-strict-aliasing", "-fno-delete-null-pointer-checks", "-fno-finite-loops"),
    *("-fno-strict-return", "-ffp-contract=off"),
)
_GCC_ACCEPTS = (
    *("implicit-function-declaration", "implicit-int", "int-conversion", "return-mismatch"),
    *("incompatible-pointer-types", "incompatible-function-pointer-types", "non-pod-varargs"),
    *("c++11-narrowing", "register", "reserved-user-defined-literal"),
    *("missing-template-arg-list-after-template-kw", "dynamic-exception-spec"),
)
_LIBSTDCXX_KEEPS = ("AUTO_PTR", "BINDERS", "RANDOM_SHUFFLE", "UNARY_BINARY_FUNCTION")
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
    guarded: bool = False  # whether host code has the checker's `guards`

    @property
    def folders(self) -> list[Path]:
        return [Path(flag[2:]) for flag in self.preprocessor if flag.startswith("-I")]


class Unit(NamedTuple):
    """A compiled source file."""

    object: bytes
    ir: bytes  # empty unless it is CUDA


def compile_unit(path: str, language: Language, settings: Settings, label: str = "") -> Unit:
    """Compiles a file, or finds it in the cache.

    A CUDA file's object passes `label` to the runtime, in place of GPU code, when it is loaded.
    """

    def build() -> tuple[bytes, list[Path]]:
        with cache.scratch() as scratch:
            unit, headers = _compile(path, language, settings, label, scratch)
        absent = dependencies.searched({Path(path), *headers}, settings.folders)
        return marshal.dumps(tuple(unit)), [*headers, *sorted(absent)]

    key = ["unit", fingerprint(), os.getcwd(), path, language, repr(settings), label]
    return Unit(*marshal.loads(dependencies.fetch([*key, Path(path).read_bytes()], build)))


def _compile(
    path: str, language: Language, settings: Settings, label: str, scratch: Path
) -> tuple[Unit, list[Path]]:
    from concurrent.futures import ThreadPoolExecutor

    dialect = _dialect(language, settings)
    # Only -O3 moves the guards' branches out of loops.
    machine_code = ["-O3" if settings.guarded else "-O2", "-fPIC", *settings.host]
    host = [*dialect, *_FORGIVING, *machine_code]

    def host_side(*action: str) -> tuple[bytes, list[Path]]:
        ir, headers = _run_pass(path, host, action, settings, scratch / "host")
        lines = places.Places(ir)
        ir = places.mark_calls(_register_as_nvcc_does(ir), lines)
        ir = (guards.add(ir, lines) if settings.guarded else ir) + lines.definitions()
        arguments = ["-x", "ir", f"--target={MACHINE}-linux-gnu", "-w", *machine_code]
        return clang.run([*arguments, "-c", "-o-", "-"], ir), headers

    if language != "cuda":
        code, headers = host_side()
        return Unit(code, b""), headers

    host.append("--cuda-host-only")
    device = [*dialect, "--cuda-device-only", *flags.DEVICE_IR]
    device += settings.device
    (scratch / "label").write_bytes(label.encode() + b"\0")
    with ThreadPoolExecutor(1) as helper:
        pending = helper.submit(_run_pass, path, device, (), settings, scratch / "device")
        code, headers = host_side(
            "-Xclang", "-fcuda-include-gpubinary", "-Xclang", f"{scratch}/label"
        )
        ir, more = pending.result()
    return Unit(code, ir), [*headers, *more]


def _register_as_nvcc_does(ir: bytes) -> bytes:
    """Kernels are known before the constructors of globals run, and variables to other files."""
    ir = ir.replace(b"i32 65535, ptr @__cuda_module_ctor", b"i32 1, ptr @__cuda_module_ctor")
    # Each file that defines a device variable keeps its own; `extern` finds one of them.
    for name in re.findall(rb"@__cudaRegisterVar\(ptr %\w+, ptr @(?!_ZL)(\w+),", ir):
        if re.search(rb"^@%b = internal (?!.*, comdat)" % name, ir, re.MULTILINE):
            ir = re.sub(rb"@%b(?![\w.$])" % name, rb"\g<0>.own", ir)
            ir += b"@%b = weak alias i8, ptr @%b.own\n" % (name, name)
    return ir


def _dialect(language: Language, settings: Settings) -> list[str]:
    """The flags that a precompiled header must share with the files that use it."""
    standard = settings.standard
    if language == "c":
        chosen = ["-x", "c", "-fcommon", f"-std={standard or 'gnu17'}"]
    else:
        chosen = [*(flags.CUDA if language == "cuda" else ("-x", "c++"))]
        chosen += [f"-D_LIBCPP_ENABLE_CXX17_REMOVED_{name}" for name in _LIBSTDCXX_KEEPS]
        chosen.append(f"-std={standard or 'gnu++17'}")
    system = ("/usr/local/include", f"/usr/include/{MACHINE}-linux-gnu", "/usr/include")
    return [
        *chosen,
        *("-D__LANEWISE_PROGRAM__", f"-isystem{HOST_INCLUDE}", f"-isystem{flags.INCLUDE}"),
        *(f for f in flags.standard_library(MACHINE) if language != "c" or "libcxx" not in f),
        *(f"-idirafter{folder}" for folder in system),
        *("-w", "-ferror-limit=100", *(f"-Wno-{name}" for name in _GCC_ACCEPTS)),
        # The other macros cannot change what the standard headers declare.
        *(flag for flag in settings.preprocessor if re.match("-[DU](_|NDEBUG)", flag)),
    ]


def _run_pass(
    path: str, dialect: list[str], action: Sequence[str], settings: Settings, scratch: Path
) -> tuple[bytes, list[Path]]:
    """Turns a file into IR. Returns that, and the user's headers that it read."""
    scratch.mkdir()
    arguments = [*dialect, *settings.preprocessor, *_TO_IR, *action, "-o-", path]
    if prelude := _prelude(path, dialect, settings):
        (scratch / "prelude.pch").write_bytes(precompiled(prelude, tuple(dialect)))
        arguments += ["-include-pch", str(scratch / "prelude.pch"), "-Xclang", "-fno-validate-pch"]

    source = clean(Path(path).read_bytes(), path)
    output, headers = mending.persist(
        lambda more, _: clang.run([*arguments, *more]), path, source, Path.cwd(), scratch
    )
    return output, list(headers)


def _prelude(path: str, dialect: list[str], settings: Settings) -> str:
    """The includes to parse ahead of the file, and only once: most of a build goes on them."""
    if "c" in dialect:
        return ""
    included = set(_system_headers(Path(path), settings.folders, set()))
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
    words = [word for word, _ in directives]
    has_include_guard = bool(seen) and words[:1] == [b"if"] and words[-1:] == [b"endif"]
    seen.add(file.resolve())
    depth = -1 if has_include_guard else 0
    for word, name in directives:
        depth += {b"if": 1, b"endif": -1}.get(word, 0)
        if word != b"include" or depth > 0 or not name:
            continue
        own = next((f / name for f in [file.parent, *folders] if os.path.isfile(f / name)), None)
        if own and own.resolve() not in seen:
            yield from _system_headers(own, folders, seen)
        elif not own:
            yield name
