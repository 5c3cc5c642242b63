"""Runs LLVM's optimizer and code generator in another process.

LLVM cannot be interrupted, keeps some memory of every module, and aborts when it meets a bug of its
own. At arm's length, Ctrl-C and the limits on time and memory work, and an abort is an error.
"""

from __future__ import annotations

import atexit
import contextlib
import os
import pickle
import signal
import subprocess
import sys
from pathlib import Path
from typing import Any

import llvmlite

from lanewise.errors import CompileError, OverLimit
from lanewise.toolchain import clang

_IDLE_SECONDS = 30


class Crash(CompileError):
    """LLVM gave up on valid input."""


class _Worker:
    def __init__(self) -> None:
        packages, script = Path(llvmlite.__file__).parents[1], Path(__file__).with_name("worker.py")
        command = [sys.executable, "-S", "-P", str(script), str(packages), str(_IDLE_SECONDS)]
        pipe = subprocess.PIPE
        self.process = subprocess.Popen(
            command, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
        )
        clang.limit_memory(self.process.pid, clang.MEMORY_LIMIT)

    def ask(self, *job: object) -> Any:
        """Raises EOFError if the process has gone."""
        assert self.process.stdin and self.process.stdout
        try:
            self.process.stdin.write(pickle.dumps((clang.TIME_LIMIT_SECONDS, *job)))
            self.process.stdin.flush()
            return pickle.load(self.process.stdout)
        except (BrokenPipeError, pickle.UnpicklingError):
            raise EOFError from None

    def close(self) -> None:
        self.process.kill()
        with contextlib.suppress(BrokenPipeError), self.process:
            pass

    def explain(self) -> None:
        """Raise the reason why the process ended, unless it had only been idle or busy for long."""
        assert self.process.stderr
        log = self.process.stderr.read().decode(errors="replace").strip()
        status = self.process.wait()
        if status == -signal.SIGALRM:
            raise clang.out_of_time()
        if clang.lacked_memory(log):
            raise OverLimit(f"compiling passed the limit of {clang.MEMORY_LIMIT >> 30} GiB")
        if status or log:
            raise Crash(f"LLVM failed with status {status}: {log[-2000:]}")


_idle: list[_Worker] = []


def prepare() -> None:
    """Start a worker now, so that it is ready by the time it is needed."""
    if not _idle:
        _idle.append(_Worker())


def call(function: str, *arguments: object) -> Any:
    """The result of one of `worker.py`'s functions. Each thread gets a process of its own."""
    while True:
        try:
            worker, fresh = _idle.pop(), False
        except IndexError:
            worker, fresh = _Worker(), True
        with contextlib.ExitStack() as cleanup:
            cleanup.callback(worker.close)
            if not fresh and worker.process.poll() is not None:
                continue  # this job is not why it ended
            try:
                result = worker.ask(function, arguments)
            except EOFError:
                worker.explain()
                if fresh:  # a program that ignores SIGCHLD sees status 0 for any end
                    raise Crash("LLVM ended without an answer") from None
                continue
            cleanup.pop_all()
        _idle.append(worker)
        if isinstance(result, RuntimeError):
            raise CompileError(f"the cpu device cannot read this IR: {result}")
        return result


@atexit.register
def _dismiss() -> None:
    """After a fork, this only closes the pipes: Popen sees that the process is not its child."""
    while _idle:
        _idle.pop().close()


os.register_at_fork(after_in_child=_dismiss)
