"""`lanewise run`: build a whole CUDA or OpenCL program, and run it.

It reads its own command line, which is nvcc's, and so starts without loading Typer.
"""

import signal
import sys
from typing import NoReturn

from lanewise.errors import ArgumentError, CompileError, DeviceError, Error

USAGE = """\
Usage: lanewise run FILE... [OPTION...] [-- ARGUMENT...]

Build a CUDA or OpenCL program from .cu, .cpp and .c files, and run it on the CPU.

  -I FOLDER        Look here for headers.
  -D NAME[=VALUE]  Define a macro.
  -l NAME          Link a library.
  -L FOLDER        Look here for libraries.
  -O LEVEL         Optimize host code at this level (default: 2).
  -std=STANDARD    Such as c++20 (default: c++17).
  --device cuda    Build with nvcc, and run on an NVIDIA GPU.

nvcc's other usual options are accepted. The program runs with your rights, like any other.
"""


def main(arguments: list[str]) -> NoReturn:
    """Ends the process with the program's status, or with 1 or 2 if it could not start."""
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    if "--help" in own or "-h" in own:
        print(USAGE, end="")
        sys.exit(0)
    try:
        _run(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except (Error, OSError) as error:
        print(error if isinstance(error, CompileError) else f"lanewise: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, ArgumentError) else 1)


def _run(arguments: list[str]) -> NoReturn:
    if sys.platform != "linux":
        raise DeviceError("whole programs run on Linux only: use WSL or a container")
    from lanewise.programs.command_line import parse

    request = parse(arguments)
    if request.device.partition(":")[0] == "cuda":
        from lanewise.programs import nvcc

        nvcc.become(request)
    if request.device != "cpu":
        raise ArgumentError(f"whole programs run on cpu or cuda, not on {request.device}")
    from lanewise.programs import build, process

    process.become(build.build(request), [request.name, *request.arguments])
