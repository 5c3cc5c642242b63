"""Runs the driver's compiler: hands it options and text it can take, and tidies its complaints."""

import linecache
import os
import re
import shlex
import uuid
from collections.abc import Iterator
from typing import Any

import pyopencl as cl
from pyopencl import _cl

from lanewise.backends.interface import Source
from lanewise.backends.opencl.driver import Driver
from lanewise.errors import CompileError, DeviceError
from lanewise.toolchain.source import clean, line_directive

_EXACT_DIVISION = "-cl-fp32-correctly-rounded-divide-sqrt"
_MOST_ERRORS = 5
# Drivers put the word "error" before the place or after it.
_DIAGNOSTIC = re.compile(
    r"^(?:(?:fatal )?error: (?=.+?:\d+:\d+)|(?=.+?:\d+:\d+: (?:fatal )?error: ))"
    r"(?P<file>.+?):(?P<line>\d+):(?P<column>\d+)(?: <Spelling=.*?>)?: "
    r"(?:(?:fatal )?error: )?(?P<cause>.*)",
    re.MULTILINE,
)
_INCLUDE = re.compile(r"^[^#\n]*#.*include", re.MULTILINE)
_LINE_DIRECTIVE = re.compile(rb'\s*#\s*line\s+(?P<line>\d+)\s*(?:"(?P<file>.*)")?')


def has_includes(source: Source) -> bool:
    forced = any("-include" in option for option in source.options)
    return forced or bool(_INCLUDE.search(source.text))


def with_options(source: Source, *options: str) -> Source:
    return source._replace(options=(*source.options, *options))


def from_source(driver: Driver, source: Source, appendix: str = "") -> Any:
    """Build the user's text, followed by code of ours."""
    directives, flags = _split_options(driver, source)
    text = directives + line_directive(source.filename) + clean(source.text, source.filename)
    if appendix:
        text += b"\n\n" + line_directive("<lanewise>") + appendix.encode()
    if has_includes(source):
        # Some drivers have a cache of their own that does not notice an edited header.
        text += f"\n\n// {uuid.uuid4()}".encode()
    program = _cl._Program(driver.context, text + b"\n")
    try:
        program._build(flags)
    except cl.Error as error:
        raise _explain(driver, source, text, program, error) from None
    return program


def from_binary(driver: Driver, source: Source, binary: bytes, appendix: str = "") -> Any:
    """Load what `binary_of` returned. Not every driver takes back what it gave."""
    try:
        program = _cl._Program(driver.context, [driver.device], [binary])
        program._build(_split_options(driver, source)[1])
    except cl.Error:
        return from_source(driver, source, appendix)
    return program


def binary_of(program: Any) -> bytes:
    return bytes(program.get_info(cl.program_info.BINARIES)[0])


def _split_options(driver: Driver, source: Source) -> tuple[bytes, bytes]:
    """Lines to put first, and flags. Macros become lines, since drivers differ over quoting."""
    lines, flags, folders = [], [], list(source.include_dirs)
    for flag, value in _options(source):
        if flag == "-D":
            name, equals, body = value.partition("=")
            lines.append(f"#define {name} {body if equals else 1}\n")
        elif flag == "-U":
            lines.append(f"#undef {value}\n")
        elif flag == "-include":
            lines.append(f'#include "{value}"\n')
        elif flag == "-I":
            folders.append(value)
        elif flag.lstrip("-") == "use_fast_math":  # as the other devices spell it
            flags.append("-cl-fast-relaxed-math")
        elif flag == _EXACT_DIVISION:
            exact = cl.device_fp_config.CORRECTLY_ROUNDED_DIVIDE_SQRT
            flags += [flag] if driver.device.single_fp_config & exact else []
        elif not re.fullmatch(r"-O\d", flag):  # drivers always optimize, and have no such flag
            flags.append(flag)
    if has_includes(source):
        folders.append(".")
        flags += [f'-I "{f}"' if shlex.quote(f) != f else f"-I {f}" for f in folders]
    return "".join(lines).encode(), " ".join(flags).encode(errors="surrogateescape")


def _options(source: Source) -> Iterator[tuple[str, str]]:
    words = (option.strip() for option in source.options if option.strip())
    for word in words:
        if not (valued := re.fullmatch(r"(-[DUI]|-include)\s*(.*)", word, re.DOTALL)):
            yield word, ""
            continue
        value = valued[2] or next(words, "")
        if not value or "\n" in value:
            raise CompileError(f"the option {valued[1]} needs a value of one line")
        yield valued[1], value


def _explain(driver: Driver, source: Source, text: bytes, program: Any, error: Any) -> Exception:
    log = program.get_build_info(driver.device, cl.program_build_info.LOG)
    log = re.sub(r".*<unknown>:0:0:.*\n", "", log).strip()  # the optimizer's chatter
    if error.code == cl.status_code.INVALID_BUILD_OPTIONS:
        options = " ".join(source.options)
        return CompileError(f"{driver.name} does not take the options {options}\n{log}".strip())
    if found := list(_DIAGNOSTIC.finditer(log)):
        shown = [_show(source, text, diagnostic) for diagnostic in found[:_MOST_ERRORS]]
        return CompileError("\n".join([*shown, f"(compiling for {driver.name})"]))
    try:
        _cl._Program(driver.context, b"__kernel void k(__global int *p) { *p = 0; }")._build(b"")
    except cl.Error:
        return DeviceError(
            f"the OpenCL driver of {driver.name} ({driver.device.platform.version.strip()}) cannot "
            f"compile any kernel, and may be too old for this machine:\n{log or error}"
        )
    return CompileError(f"{source.filename} does not build for {driver.name}:\n{log or error}")


def _follow_line_directives(text: bytes, line: int) -> tuple[str, int]:
    """The file and line that a line of the text stands for."""
    file, shift = b"", 0
    for number, words in enumerate(text.splitlines()[: line - 1], 1):
        if directive := _LINE_DIRECTIVE.match(words):
            file, shift = directive["file"] or file, int(directive["line"]) - number - 1
    return _unescaped(file), line + shift


def _unescaped(name: bytes) -> str:
    return os.fsdecode(name.decode("unicode_escape").encode("latin-1"))


def _show(source: Source, built: bytes, diagnostic: re.Match[str]) -> str:
    file, line, column = diagnostic["file"], int(diagnostic["line"]), int(diagnostic["column"])
    if file == "<kernel>":  # NVIDIA's driver counts the lines that it was given
        file, line = _follow_line_directives(built, line)
    elif f'"{file}"'.encode() in built:  # Intel's leaves the escapes in a name
        file = _unescaped(file.encode())
    heading = f"{file}:{line}:{column}: error: {diagnostic['cause']}"
    own = file == source.filename
    linecache.checkcache(file)
    lines = source.text.split("\n") if own else linecache.getlines(file)
    if not 0 < line <= len(lines):
        return heading
    text = lines[line - 1].rstrip()
    shown = f"{heading}\n{line:5} | {text}"
    # In a file that `#line` named, the column is one of the generated code.
    caret = re.sub(r"\S", " ", text[: column - 1]) + "^"
    return f"{shown}\n      | {caret}" if own else shown
