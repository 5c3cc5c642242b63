"""Translates the options that users give NVRTC or an OpenCL driver into clang's."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from lanewise.errors import CompileError

# Options that may have their value in the next word, by each of their spellings.
_VALUED = {
    "-D": "-D",
    "--define-macro": "-D",
    "-U": "-U",
    "--undefine-macro": "-U",
    "-I": "-I",
    "--include-path": "-I",
    "-include": "-include",
    "--pre-include": "-include",
    "-std": "-std",
    "--std": "-std",
    "-arch": "",
    "--gpu-architecture": "",
    "-maxrregcount": "",
    "--maxrregcount": "",
    "-Xptxas": "",
    "--ptxas-options": "",
    "-diag-suppress": "",
    "--diag-suppress": "",
}

# These tune a GPU's code, or allow an accuracy lower than the one we give anyway.
_WITHOUT_EFFECT = re.compile(
    r"""--?( O\d | G | g | device-debug | lineinfo | generate-line-info | dopt=.* | restrict
           | use_fast_math | (ftz|prec-div|prec-sqrt|rdc|relocatable-device-code)=(true|false)
           | fmad=true | dc | device-c | extra-device-vectorization | device-int128 | minimal
           | expt-relaxed-constexpr | (expt-)?extended-lambda | m64 | Wall | Wextra
           | cl-(mad-enable|no-signed-zeros|unsafe-math-optimizations|finite-math-only
                |denorms-are-zero|opt-disable|strict-aliasing|kernel-arg-info|nv-.*
                |fp32-correctly-rounded-divide-sqrt|uniform-work-group-size) )""",
    re.VERBOSE,
)


@dataclass
class Options:
    """clang's arguments, split by whether a precompiled header depends on them.

    Macros become `directives`, which stand after our own code and so cannot change it.
    """

    dialect: list[str] = field(default_factory=list)
    arguments: list[str] = field(default_factory=list)
    directives: list[str] = field(default_factory=list)


def translate(options: Iterable[str]) -> Options:
    """Sorts `options` into clang's arguments. An unknown one is an error."""
    result = Options()
    words = (option.strip() for option in options if option.strip())
    for word in words:
        flag, value = _split(word)
        if flag in _VALUED:
            value = value or next(words, "")
            if not value:
                raise CompileError(f"the option {word} needs a value")
            _add_valued(result, _VALUED[flag], value)
        elif word.startswith("-cl-std="):
            result.dialect.append(word)
        elif word in ("--fmad=false", "-fmad=false"):
            result.dialect.append("-ffp-contract=off")
        elif word in ("-default-device", "--device-as-default-execution-space"):
            result.directives.append("#pragma clang force_cuda_host_device begin")
        elif word == "-cl-fast-relaxed-math":
            result.directives.append("#define __FAST_RELAXED_MATH__ 1")
        elif word in ("-w", "--disable-warnings"):
            result.arguments.append("-w")
        elif word in ("-Werror", "-cl-single-precision-constant"):
            result.arguments.append(word)
        elif not _WITHOUT_EFFECT.fullmatch(word):
            raise CompileError(f"the option {word} is not supported on the cpu device")
    return result


def _split(word: str) -> tuple[str, str]:
    if word[:2] in ("-D", "-U", "-I"):
        return word[:2], word[2:].lstrip("= ")
    flag, *value = re.split("[= ]", word, maxsplit=1)
    return flag, "".join(value)


def _add_valued(result: Options, flag: str, value: str) -> None:
    if re.search(r"[\r\n]", value):
        raise CompileError(f"the value of the option {flag} has a line break in it: {value!r}")
    if flag == "-std":
        # Our headers are C++17, which takes the programs of the older standards.
        older = value in ("c++03", "c++11", "c++14")
        result.dialect.append("-std=c++17" if older else f"-std={value}")
    elif flag == "-I":
        result.arguments.append(f"-I{Path(value).absolute()}")
    elif flag == "-include":
        file = Path(value).absolute() if Path(value).is_file() else value
        result.directives.append(f'#include "{file}"')
    elif flag:
        name, equals, body = value.partition("=")
        define = f"#define {name} {body if equals else 1}"
        result.directives.append(define if flag == "-D" else f"#undef {name}")
