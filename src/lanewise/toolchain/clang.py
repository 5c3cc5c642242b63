"""Runs the clang that the `ziglang` wheel ships, and turns its failures into errors."""

import functools
import importlib.util
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lanewise.errors import CompileError

TIME_LIMIT_SECONDS = 300


@functools.cache
def zig_folder() -> Path:
    """The folder of the `ziglang` wheel: the `zig` program and, under lib/, its headers."""
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise CompileError("compiling for the CPU needs clang: pip install ziglang")
    return Path(spec.origin).parent


def invoke(
    arguments: Sequence[str], stdin: bytes = b"", folder: Path | None = None
) -> tuple[bytes, str]:
    """Runs clang in `folder` and returns its output and its warnings."""
    command = [str(zig_folder() / "zig"), "clang", *arguments]
    try:
        done = subprocess.run(
            command, input=stdin, capture_output=True, cwd=folder, timeout=TIME_LIMIT_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise CompileError(f"clang passed the limit of {TIME_LIMIT_SECONDS} s a file") from None
    log = done.stderr.decode(errors="replace").strip()
    if done.returncode != 0:
        raise CompileError(log or f"clang ended with status {done.returncode}")
    return done.stdout, log


def run(arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """Runs clang and returns its output."""
    return invoke(arguments, stdin)[0]
