"""The entry point, which imports only the subcommand that was asked for."""

import importlib
import sys

from lanewise import __version__
from lanewise.errors import Error

# Each is the Typer function of that name in the module of that name.
COMMANDS = ["demo", "devices", "dump", "show", "bench"]

# These pass their arguments on to a program, so each module's `main` reads them itself.
RAW_COMMANDS = {
    "run": "Build and run a whole CUDA or OpenCL program, with no GPU and no toolkit.",
    "check": "Run a program or a Python script, and report its kernels' races and memory errors.",
    "profile": "Run a program or a Python script, and show what each line would cost a GPU.",
}


def main() -> None:
    command, *arguments = sys.argv[1:] or [""]
    try:
        if command in RAW_COMMANDS:
            importlib.import_module(f"lanewise.cli.{command}").main(arguments)
        elif command == "--version":
            print(f"lanewise {__version__}")
        else:
            _run_typer(command)
    except Error as error:
        sys.exit(f"lanewise: {error}")
    except OSError as error:
        if error.filename is None:
            raise
        sys.exit(f"lanewise: {error.filename}: {error.strerror}")


def _run_typer(command: str) -> None:
    import typer

    app = typer.Typer(no_args_is_help=True, add_completion=False, pretty_exceptions_enable=False)
    app.callback(help="GPU kernels in Python, CUDA C++ or OpenCL C, on a GPU or the CPU.")(_nothing)
    for name, summary in RAW_COMMANDS.items():
        app.command(name, help=summary)(_nothing)
    for name in [command] if command in COMMANDS else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"lanewise.cli.{name}"), name))
    app(prog_name="lanewise")


def _nothing() -> None:
    pass
