"""Drawing with no screen, through EGL, and where the frames then go: files, or a notebook."""

import contextlib
import ctypes
import itertools
import sys
import time
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from lanewise.display.environment import DisplayError, need
from lanewise.display.picture import Pixels, for_notebook, write
from lanewise.display.surface import Moment, Size, Surface

Sink = AbstractContextManager[Callable[[int, Pixels], None]]  # takes each frame's index and picture

_MOST_GPUS = 16


class Offscreen(Surface):
    """Its clock advances by the same step at every frame, however long that took to draw."""

    def __init__(self, size: Size, fps: float, sink: Sink | None) -> None:
        self.size = size
        self._fps = fps
        self._sink = sink
        self.deactivate()
        self.gl = _create_context()
        self._release()
        self.activate()

    def moments(self) -> Generator[Moment, None, None]:
        centre = (self.size[0] / 2, self.size[1] / 2)
        with self._sink or contextlib.nullcontext() as keep:
            for index in itertools.count():
                self.activate()
                yield Moment(index, index / self._fps, 1 / self._fps if index else 0.0, centre)
                if keep:
                    keep(index, self.read())

    def close(self) -> None:
        self.activate()
        self.gl.finish()
        self.deactivate()
        self.gl.release()

    def _make_current(self) -> None:
        self.gl.__enter__()

    def _release(self) -> None:
        self.gl.__exit__(None, None, None)


def _create_context() -> Any:
    moderngl = need("moderngl")
    choices: Iterable[dict[str, Any]] = [{}]  # macOS and Windows make hidden contexts without EGL
    if sys.platform == "linux":
        _refuse_beside_glx()
        egl = {"backend": "egl", "libgl": "libGL.so.1", "libegl": "libEGL.so.1"}
        choices = (egl | {"device_index": index} for index in range(_MOST_GPUS))
    reasons = []
    for settings in choices:
        try:
            return moderngl.create_context(standalone=True, **settings)
        except Exception as error:  # moderngl raises nothing more specific
            reasons.append(str(error))
    raise DisplayError(
        f"cannot draw without a screen [{reasons[0]}]: install EGL and an OpenGL 3.3 driver "
        "(apt install libegl1 libgl1 libgl1-mesa-dri). lanewise.save_image needs neither"
    )


def _refuse_beside_glx() -> None:
    """EGL could not take over from such a context, and we would draw in the user's unawares."""
    with contextlib.suppress(OSError):
        if ctypes.CDLL("libGL.so.1").glXGetCurrentContext():
            raise DisplayError(
                "cannot draw without a screen while a window's OpenGL context is current on this "
                "thread: release it first, or draw in it with lanewise.GLBuffer"
            )


@contextlib.contextmanager
def to_files(path: Path, frames: int, fps: float) -> Iterator[Callable[[int, Pixels], None]]:
    """One animated GIF, one still picture, or numbered pictures; with a progress bar."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress, TextColumn

    name = TextColumn("{task.description}", markup=False)
    columns = (name, *Progress.get_default_columns()[1:], MofNCompleteColumn())
    with contextlib.ExitStack() as stack:
        bar = Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
        task = stack.enter_context(bar).add_task(path.name, total=frames)
        gif = stack.enter_context(_Gif(path, fps)) if path.suffix.lower() == ".gif" else None

        def keep(index: int, pixels: Pixels) -> None:
            if gif:
                gif.add(index, pixels)
            else:
                write(pixels, path.with_stem(f"{path.stem}-{index:04}") if frames > 1 else path)
            bar.advance(task)

        yield keep


class _Gif(contextlib.ExitStack):
    """Writes frames as they come. Pillow's `save_all` would hold them all in memory."""

    def __init__(self, path: Path, fps: float) -> None:
        super().__init__()
        self._path = path
        self._fps = fps

    def add(self, index: int, pixels: Pixels) -> None:
        pillow, plugin = need("PIL.Image"), need("PIL.GifImagePlugin")
        image = pillow.fromarray(pixels).quantize()
        if index == 0:
            self._file = self.enter_context(self._path.open("wb"))
            self.callback(self._file.write, b";")  # the trailer
            self._file.writelines(plugin.getheader(image, info={"loop": 0})[0])
        # A GIF counts hundredths of a second, so each frame makes up for the rounding so far.
        start, end = (round(100 * frame / self._fps) for frame in (index, index + 1))
        data = plugin.getdata(image, duration=10 * (end - start), include_color_table=True)
        self._file.writelines(data)


@contextlib.contextmanager
def to_notebook(fps: float) -> Iterator[Callable[[int, Pixels], None]]:
    """One picture under the cell, which each frame replaces at its time."""
    output, due = need("IPython.display").DisplayHandle(), 0.0

    def keep(index: int, pixels: Pixels) -> None:
        nonlocal due
        time.sleep(max(due - time.monotonic(), 0))
        due = time.monotonic() + 1 / fps
        (output.update if index else output.display)(for_notebook(pixels))

    yield keep
