"""Runs the clang that the `ziglang` wheel ships, and turns its failures into errors."""

import contextlib
import functools
import importlib.util
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from lanewise.errors import CompileError, OverLimit

TIME_LIMIT_SECONDS = 120
MEMORY_LIMIT = 4 << 30  # a few lines of macros or templates can ask for any amount


@functools.cache
def zig_folder() -> Path:
    """The folder of the `ziglang` wheel: the `zig` program and, under lib/, its headers."""
    spec = importlib.util.find_spec("ziglang")
    if spec is None or spec.origin is None:
        raise CompileError("compiling for the CPU needs clang: pip install ziglang")
    return Path(spec.origin).parent


def invoke(
    arguments: Sequence[str],
    stdin: bytes = b"",
    folder: Path | None = None,
    memory: int = MEMORY_LIMIT,
) -> tuple[bytes, str]:
    """Runs clang in `folder` and returns its output and its warnings."""
    command = [str(zig_folder() / "zig"), "clang", *arguments]
    # With $PWD, clang would spell paths through symbolic links, unlike Python.
    environment = {name: value for name, value in os.environ.items() if name != "PWD"}
    pipe = subprocess.PIPE
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=pipe, cwd=folder, env=environment
    ) as process:
        try:
            limit_memory(process.pid, memory)
            output, errors = process.communicate(stdin, TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            raise out_of_time() from None
        finally:
            process.kill()
    log = errors.decode(errors="replace").strip()
    if process.returncode == 0:
        return output, log
    if lacked_memory(log):
        raise OverLimit(
            f"compiling passed the limit of {memory / 2**30:.1f} GiB of memory; "
            "a macro, a template or an #include may be expanding without end"
        )
    if process.returncode < 0 or not log:
        cause = "clang crashed; an expression may be too long or nested too deeply"
        raise CompileError(f"{cause}\n{log[:2000]}".strip())
    raise CompileError(log)


def out_of_time() -> OverLimit:
    return OverLimit(f"compiling passed the limit of {TIME_LIMIT_SECONDS} s")


def lacked_memory(log: str) -> bool:
    return "LLVM ERROR: out of memory" in log or "std::bad_alloc" in log


def limit_memory(pid: int, nbytes: int) -> None:
    if sys.platform == "linux":
        import resource

        with contextlib.suppress(OSError):  # it has ended already, or has a lower limit
            resource.prlimit(pid, resource.RLIMIT_DATA, (nbytes, nbytes))


def run(arguments: Sequence[str], stdin: bytes = b"") -> bytes:
    """Runs clang and returns its output."""
    return invoke(arguments, stdin)[0]
