"""`%%cuda` and `%%opencl`: a cell defines kernels, or is a whole program."""

import contextlib
import functools
import keyword
import os
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from lanewise.backends.interface import Language
from lanewise.errors import ArgumentError, Error
from lanewise.runtime.device import current_device, device
from lanewise.runtime.module import Module
from lanewise.toolchain.source import code_only

_MAIN = re.compile(rb"\bmain\s*\(")
_CPP = re.compile(rb"\b(std|cl)::|\bnamespace\b|\btemplate\s*<|#\s*include\s*<(\w+|.*\.hpp)>")
_TOOLS = ("--check", "--profile")
_HELP = """Define the cell's kernels as variables or, if it has `main`, run it as a program.

    %%{0} [--name VARIABLE] [COMPILER OPTION...]
    %%{0} [--check | --profile] [OPTION OF `lanewise run`...] [-- ARGUMENT...]

`--name` keeps the module too, for its templates and variables.
"""


class ProgramFailed(Error):
    """A cell's program did not build, or ended with a status other than 0."""


def register(shell: Any) -> None:
    """Give an IPython shell the two magics."""

    def add(language: Language) -> None:
        def magic(line: str, cell: str) -> None:
            _run_cell(language, line, cell, shell)

        magic.__doc__ = _HELP.format(language)
        shell.register_magic_function(magic, "cell", language)

    add("cuda")
    add("opencl")


def _run_cell(language: Language, line: str, cell: str, shell: Any) -> None:
    try:
        words = shlex.split(line)
    except ValueError as error:
        raise ArgumentError(f"cannot read the options after %%{language}: {error}") from None
    source = "\n" + cell  # the magic is the cell's first line
    code = code_only(source.encode())
    if not _MAIN.search(code):
        _define(language, source, words, shell.user_ns)
    elif language == "cuda":
        _run_program("cell.cu", source, words)
    else:
        _run_program("cell.cpp" if _CPP.search(code) else "cell.c", source, words)


def _define(language: Language, source: str, words: list[str], variables: dict[str, Any]) -> None:
    import argparse

    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--name", nargs="?", const="")
    chosen, options = parser.parse_known_args(words)
    if chosen.name is not None and not _is_variable(chosen.name):
        raise ArgumentError(f"--name takes the name of a Python variable, not {chosen.name!r}")
    for tool in set(_TOOLS) & set(options):
        raise ArgumentError(
            f"{tool} is for a cell with `main`. For these kernels, launch them inside "
            f"`with lanewise.{tool[2:]}():`"
        )
    here = current_device()
    with here if language in here.properties.languages else device("cpu"):
        filename = "cell.cu" if language == "cuda" else "cell.cl"
        module = Module(source, language, options=options, filename=filename)
        defined: dict[str, Any] = {
            name: module[name] for name in module.kernel_names() if _is_variable(name)
        }
    if chosen.name:
        defined[chosen.name] = module
    variables.update(defined)
    if defined:
        print(f"Defined {', '.join(defined)}.")
    else:
        print(f'No plain kernel here. `%%{language} --name m` gives m["name<float>"] and the like.')


def _is_variable(name: str) -> bool:
    return name.isidentifier() and not keyword.iskeyword(name)


@functools.cache
def _folder() -> tempfile.TemporaryDirectory[str]:
    """One for the life of the process, so that an unchanged cell is found in the cache."""
    return tempfile.TemporaryDirectory(prefix="lanewise-")


def _run_program(name: str, source: str, words: list[str]) -> None:
    """In a process of its own, so that a crash or `exit` spares the notebook."""
    own = words[: words.index("--")] if "--" in words else words
    tools = [word for word in own if word in _TOOLS]
    if len(tools) > 1:
        raise ArgumentError("give either --check or --profile")
    options = [word for word in own if word not in _TOOLS] + words[len(own) :]
    path = Path(_folder().name, name)
    path.write_text(source, encoding="utf-8")
    command = tools[0][2:] if tools else "run"
    program = [sys.executable, "-P", "-m", "lanewise", command, str(path), "-I.", *options]
    status = _relay(program, hidden=f"{path.parent}{os.sep}")
    if status:
        cause = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
        raise ProgramFailed(f"`lanewise {command}` {cause}")


def _relay(command: list[str], hidden: str) -> int:
    """Show a command's output as it comes. On a terminal, C flushes each line that it prints."""
    if sys.platform != "linux":
        raise ProgramFailed("whole programs run on Linux only: use WSL or a container")
    ours, theirs = os.openpty()
    with open(ours, encoding="utf-8", errors="replace") as output:
        with open(theirs, "wb") as terminal:
            streams: dict[str, Any] = {"stdout": terminal, "stderr": terminal}
            process = subprocess.Popen(command, stdin=subprocess.DEVNULL, **streams)
        try:
            with contextlib.suppress(OSError):  # how a terminal says that its writers are gone
                for line in output:
                    print(line.replace(hidden, ""), end="")
            return process.wait()
        finally:
            process.kill()
            process.wait()
