"""What checking and profiling share: taking over the cpu device's launches for a while."""

import functools
import linecache
import os
import re
import sys
import threading
from collections.abc import Callable, Mapping
from pathlib import Path
from types import FrameType
from typing import Any, Self

from lanewise import cache
from lanewise.backends.cpu.entry import Entry, Tool
from lanewise.backends.watching import Watcher, watchers
from lanewise.checker.origins import Site
from lanewise.errors import Index3
from lanewise.runtime.device import device
from lanewise.toolchain.source import clean
from lanewise.vectorizer import abi

Line = tuple[str, int]

_PACKAGE = str(Path(__file__).parents[1]) + os.sep


def make_tool(compiler: str, library: str, watch: int = 0) -> Tool:
    def compile_kernel(ir: str, request: abi.Request) -> tuple[bytes, abi.Description]:
        from lanewise.checker import compilers

        made: tuple[bytes, abi.Description] = getattr(compilers, compiler)(request).run(ir)
        return made

    return Tool(f"{compiler} {cache.fingerprint('checker')}", compile_kernel, library, watch)


def python_caller() -> Line | None:
    """The line of the user's Python that led here."""
    frame: FrameType | None = sys._getframe()
    while frame and (is_ours(frame.f_code.co_filename) or "/numpy/" in frame.f_code.co_filename):
        frame = frame.f_back
    return (frame.f_code.co_filename, frame.f_lineno) if frame else None


def is_ours(file: str) -> bool:
    return file.startswith(("<launch of", "<lanewise")) or (
        file.startswith(_PACKAGE) and not file.startswith(_PACKAGE + "bench")
    )


@functools.lru_cache(maxsize=64)
def _split(text: str | bytes, name: str) -> list[str]:
    return re.split(r"\r\n?|\n", clean(text, name).decode(errors="replace"))


def source_line(file: str, line: int, texts: Mapping[str, str]) -> str:
    if file in texts:
        lines = _split(texts[file], file)
    elif os.path.isfile(file) and not file.endswith(".py"):
        lines = _split(Path(file).read_bytes(), file)
    else:
        linecache.checkcache(file)
        lines = linecache.getlines(file)  # which also knows a notebook's cells
    return lines[line - 1].rstrip() if 0 < line <= len(lines) else ""


class Code:
    """An instrumented kernel's description of itself, and the shape of its current launch."""

    grid: Index3
    shared_size: int

    def __init__(self, entry: Entry) -> None:
        self.entry, self.notes = entry, entry.description.notes
        self.sites = [Site(*site) for site in self.notes["sites"]]
        python = entry.name.startswith("py_") and "fault" in self.notes["parameters"]
        python |= any(site.file.endswith(".py") for site in self.sites)
        self.language = "python" if python else "opencl" if self.notes["opencl"] else "cuda"
        self.name = entry.name.removeprefix("py_") if python else entry.name


class Session(Watcher):
    """Inside `with`, the current device is the cpu, and all its launches come here."""

    lock = threading.RLock()  # the native code serves one launch at a time

    def __init__(self) -> None:
        self.launches = 0
        self.caller: Callable[[], Line | None] = python_caller
        self.on_launch: Callable[[], None] = lambda: None
        self.on_news: Callable[[], None] = lambda: None  # such as a new finding
        self._codes: dict[Entry, Code] = {}

    def __enter__(self) -> Self:
        device("cpu").__enter__()
        watchers.append(self)
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        watchers.remove(self)
        device("cpu").__exit__()
        if watchers and isinstance(outer := watchers[-1], Session):
            outer.resume()

    def resume(self) -> None:
        """An inner session has ended, which saw what this one did not."""

    def launch(self, entry: Any, shape: tuple[Any, ...], arguments: bytes) -> None:
        with self.lock:
            if first := entry not in self._codes:
                self._codes[entry] = Code(entry.with_tool(self.tool()))
            code = self._codes[entry]
            code.grid, code.shared_size = shape[0], code.entry.description.dynamic_start + shape[1]
            self.launches += 1
            try:
                self.run(code, code.entry.configure(*shape), arguments)
            finally:
                self.on_news() if first else self.on_launch()

    @staticmethod
    def tool() -> Tool:
        raise NotImplementedError

    def run(self, code: Code, launch: Callable[[bytes], None], arguments: bytes) -> None:
        raise NotImplementedError
