"""Runs an image kernel from a file on a canvas, and takes up each version that is saved."""

import contextlib
import sys
import time
import traceback
from collections.abc import Callable
from pathlib import Path

from lanewise.display.canvas import Canvas, Frame
from lanewise.display.image_kernel import ImageKernel
from lanewise.errors import Error

_HEADERS = (".h", ".hpp", ".cuh", ".clh", ".inc")
_POLL_SECONDS = 0.1


def play(path: Path, load: Callable[[], ImageKernel], canvas: Canvas) -> None:
    """In a window, errors are printed and the last good kernel goes on. Elsewhere they end it."""
    with canvas.device, canvas:
        if not canvas.interactive:
            kernel = load()
            for frame in canvas:
                kernel.draw(frame, 0)
            return
        saves, wheel = _Saves(path), 0.0
        kernels: list[ImageKernel] = []  # the running one last, after the one to fall back on
        for frame in canvas:
            wheel += frame.wheel
            if saves.happened():
                try:
                    fresh = load()
                    fresh.draw(frame, wheel)  # a Python kernel compiles only now
                except (Exception, SystemExit) as error:
                    _report(path, error, kernels)
                else:
                    kernels = [*kernels[-1:], fresh]
                    print(f"Running {path}", file=sys.stderr)
                    continue
            _draw(path, kernels, frame, wheel)


def _draw(path: Path, kernels: list[ImageKernel], frame: Frame, wheel: float) -> None:
    while kernels:
        try:
            return kernels[-1].draw(frame, wheel)
        except Error as error:  # a fault that only some times, sizes or inputs cause
            kernels.pop()
            _report(path, error, kernels)
    time.sleep(_POLL_SECONDS / 2)


def _report(path: Path, error: BaseException, kernels: list[ImageKernel]) -> None:
    if isinstance(error, Error | OSError):
        print(error, file=sys.stderr)
    else:  # the user's Python failed: show its frames and not ours
        trace = error.__traceback__
        while trace and trace.tb_frame.f_code.co_filename != str(path):
            trace = trace.tb_next
        if not (trace or isinstance(error, SyntaxError)):
            trace = error.__traceback__
        traceback.print_exception(type(error), error, trace)
    meanwhile = "The last good kernel keeps running" if kernels else "Nothing is drawn"
    print(f"{meanwhile} until {path} is saved again.", file=sys.stderr)


class _Saves:
    """Notices when a file, or a header beside it, has changed and come to rest."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._taken: object = None
        self._seen = self._stamps()
        self._next_look = 0.0

    def happened(self) -> bool:
        """True at the first call, too."""
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _POLL_SECONDS
        before, self._seen = self._seen, self._stamps()
        # An editor may empty or remove the file for an instant.
        if self._seen != before or self._seen == self._taken:
            return False
        self._taken = self._seen
        return True

    def _stamps(self) -> dict[Path, tuple[int, int, int]]:
        stamps = {}
        headers = (file for file in self._path.parent.glob("*.*") if file.suffix in _HEADERS)
        for file in (self._path, *headers):
            with contextlib.suppress(OSError):
                status = file.stat()
                stamps[file] = status.st_mtime_ns, status.st_size, status.st_ino
        return stamps
