"""Reads a command line in nvcc's spelling."""

import os
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from lanewise.errors import ArgumentError
from lanewise.toolchain.host import Language, Settings

_LANGUAGES: dict[str, Language] = {".cu": "cuda", ".c": "c"}
_LANGUAGES |= dict.fromkeys((".cpp", ".cc", ".cxx", ".c++"), "c++")
_LINKED = re.compile(r".*\.(o|a|so(\.\d+)*)")

# Options that take a value, by their long names.
_LONG = {
    "--include-path": "-I",
    "--system-include": "-isystem",
    "--pre-include": "-include",
    "--define-macro": "-D",
    "--undefine-macro": "-U",
    "--library": "-l",
    "--library-path": "-L",
    "--optimize": "-O",
    "--std": "-std",
    "--x": "-x",
    "--compiler-options": "-Xcompiler",
    "--fmad": "-fmad",
    "--run-args": "-run-args",
    "--device": "--device",
}

# These choose a GPU, a compiler, an output file or messages, so they mean nothing here.
_IGNORED_WITH_VALUE = re.compile(
    r"""--?( o | output-file | arch | gpu-architecture | code | gpu-code | gencode | generate-code
           | ccbin | compiler-bindir | maxrregcount | Xptxas | ptxas-options | Xlinker
           | linker-options | Xcudafe | Xnvlink | Xfatbin | rdc | relocatable-device-code
           | default-stream | cudart | cudadevrt | t | threads | m | machine | ftz | prec-div
           | prec-sqrt | dopt | diag-(suppress|warn|error) | Werror | keep-dir | framework )""",
    re.VERBOSE,
)
_IGNORED = re.compile(
    r"""--?( g\d? | G | debug | device-debug | lineinfo | generate-line-info | m64 | run | w | W.*
           | disable-warnings | use_fast_math | (expt-)?extended-lambda | expt-relaxed-constexpr
           | restrict | res-usage | resource-usage | keep | v | verbose | pthread | pedantic | pg
           | fPI[CE] | fpi[ce] | dlto | src-in-ptx | allow-unsupported-compiler
           | forward-unknown-to-host-(compiler|linker) | extra-device-vectorization )""",
    re.VERBOSE,
)
# What clang takes of the options for a host compiler.
_FOR_HOST = re.compile(
    r"-(m(arch|tune|cpu)=.*|m(sse|avx|fma|f16c|bmi|popcnt).*|f(fast-math|unroll-loops))"
)


@dataclass
class Request:
    """What to build and how to run it."""

    sources: list[tuple[str, Language]] = field(default_factory=list)
    linked: list[str] = field(default_factory=list)  # objects and libraries, by path
    libraries: list[str] = field(default_factory=list)  # by name
    library_dirs: list[str] = field(default_factory=list)
    preprocessor: list[str] = field(default_factory=list)
    host_flags: list[str] = field(default_factory=list)
    device_flags: list[str] = field(default_factory=list)
    standard: str | None = None
    openmp: bool = False
    device: str = "cpu"
    words: list[str] = field(default_factory=list)  # for nvcc: all but our own and the arguments
    arguments: list[str] = field(default_factory=list)
    language: Language | None = None

    @property
    def name(self) -> str:
        """The program's argv[0]."""
        return os.path.splitext(self.sources[0][0])[0]

    def settings(self, language: Language) -> Settings:
        """How to compile the sources of one language."""
        standard = self.standard
        if standard and ("++" in standard) == (language == "c"):
            standard = None
        elif standard and language == "cuda" and re.search("98|03|0x|11|14", standard):
            standard = None  # our device headers are C++17, which takes older programs
        flags = self.preprocessor, self.host_flags, self.device_flags
        preprocessor, host, device = map(tuple, flags)
        return Settings(preprocessor, standard, host, device)


def parse(command: Sequence[str]) -> Request:
    """Reads `FILE... [OPTION...] [-- ARGUMENT...]`."""
    request, words = Request(), iter(command)
    for word in words:
        if word == "--":
            request.arguments += words
        elif word.startswith("-"):
            _option(request, word, words)
        elif request.words[-1:] == ["-Werror"] and "." not in word:  # nvcc's takes a value
            request.words.append(word)
        elif not os.path.isfile(word):
            hint = "; a program's own arguments go after --" if request.sources else ""
            raise ArgumentError(f"there is no file {word}{hint}")
        else:
            request.words.append(word)
            _file(request, word)
    if not request.sources:
        raise ArgumentError("name the program's source files: lanewise run prog.cu")
    if request.language:
        request.sources = [(path, request.language) for path, _ in request.sources]
    return request


def _file(request: Request, path: str) -> None:
    suffix = os.path.splitext(path)[1].lower()
    language = _LANGUAGES.get(suffix, request.language)
    if _LINKED.fullmatch(path):
        request.linked.append(os.path.abspath(path))
    elif language:
        request.sources.append((f"./{path}" if path.startswith("@") else path, language))
    elif suffix == ".py":
        raise ArgumentError(f"a Python script needs no command of ours: python {path}")
    elif suffix not in (".h", ".hpp", ".cuh", ".cl"):  # `lanewise run *` names these too
        raise ArgumentError(f"{path} is not a .cu, .cpp or .c file; -x cu reads it as CUDA")


def _option(request: Request, word: str, rest: Iterator[str]) -> None:
    flag, _, value = word.partition("=")
    if flag in _LONG or flag in _LONG.values() or _IGNORED_WITH_VALUE.fullmatch(flag):
        if not value and flag != "-Werror":
            value = next(rest, "")
            if not value:
                raise ArgumentError(f"the option {word} needs a value")
    elif _IGNORED.fullmatch(word) or _host_option(request, word):
        request.words.append(word)
        return
    elif word[:2] in _LONG.values():
        flag, value = word[:2], word[2:]
    else:
        raise ArgumentError(f"unknown option {word}; a program's own arguments go after --")
    if flag not in ("--device", "-o", "--output-file", "-run-args", "--run-args"):
        request.words += [flag, value] if value else [flag]
    _apply(request, _LONG.get(flag, flag), value)


def _apply(request: Request, flag: str, value: str) -> None:
    match flag:
        case "-D" | "-U":
            request.preprocessor.append(flag + value)
        case "-I" | "-isystem":
            folders = [value] if os.path.isdir(value) else value.split(",")
            # A toolkit's headers would take the place of ours.
            ours = [f for f in folders if not _is_toolkit(f)]
            request.preprocessor += [f"-I{folder}" for folder in ours]
        case "-include":
            request.preprocessor += [flag, value]
        case "-l":
            request.libraries += value.split(",")
        case "-L":
            request.library_dirs += [value] if os.path.isdir(value) else value.split(",")
        case "-O":
            request.host_flags.append(f"-O{value}")
        case "-std":
            request.standard = value
        case "-x":
            request.language = _LANGUAGES.get(f".{value}")
            if not request.language:
                raise ArgumentError(f"-x takes cu, c++ or c, not {value}")
        case "-fmad" if value == "false":
            request.device_flags.append("-ffp-contract=off")
        case "-Xcompiler":
            for word in shlex.split(value.replace(",", " ")):
                if not _host_option(request, word) and word[:2] in _LONG.values():
                    _apply(request, word[:2], word[2:])
        case "-run-args":
            request.arguments += value.split(",")
        case "--device":
            request.device = value


def _is_toolkit(folder: str) -> bool:
    return os.path.isfile(os.path.join(folder, "cuda_runtime_api.h"))


def _host_option(request: Request, word: str) -> bool:
    if word in ("-fopenmp", "-openmp", "/openmp"):
        request.openmp = True
    elif _FOR_HOST.fullmatch(word):
        request.host_flags.append(word)
    else:
        return False
    return True
