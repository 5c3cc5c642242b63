"""The live loop that `Canvas` and `Scene` share: lend the buffers, draw, present."""

import contextlib
import math
import operator
import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Generic, Self, TypedDict, TypeVar

from lanewise import settings
from lanewise.backends.gl_interface import Sharing
from lanewise.display import offscreen
from lanewise.display.buffers import GLBuffer
from lanewise.display.environment import in_notebook
from lanewise.display.picture import Pixels, image_format, write
from lanewise.display.surface import Moment, Size, Surface
from lanewise.display.window import Window
from lanewise.errors import ArgumentError, Error
from lanewise.runtime.device import Device
from lanewise.runtime.device import device as find_device

FrameType = TypeVar("FrameType", bound=Moment)

_CLIP_FRAMES = 100  # in a GIF or a notebook, unless the user says
_FASTEST_GIF = 50  # frames a second; viewers play faster ones slowly
_WITHOUT_SCREEN = (
    'pass output="movie.gif" or "frame.png" (--output on the command line), '
    "or set LANEWISE_OUTPUT to such a name"
)


class Options(TypedDict, total=False):
    """Where the frames go."""

    title: str
    output: str | os.PathLike[str] | None  # a GIF or still pictures, in place of a window
    frames: int | None  # how many, after which the loop ends
    fps: float  # of the clock, where there is no window
    headless: bool  # neither a window nor, unless `output` is given, a file
    device: str | Device | None


class Animation(ABC, Generic[FrameType]):
    """Iterating gives a frame to fill; asking for the next presents it.

    The end of the loop closes it, unless that is left to a `with` block round the loop.
    """

    def __init__(
        self,
        width: int,
        height: int,
        *,
        title: str = "Lanewise",
        output: str | os.PathLike[str] | None = None,
        frames: int | None = None,
        fps: float = 25,
        headless: bool = False,
        device: str | Device | None = None,
    ) -> None:
        size = positive("width", width), positive("height", height)
        frames = settings.display_frames() if frames is None else positive("frames", frames)
        if not 0 < fps < math.inf:
            raise ArgumentError(f"fps must be positive, not {fps!r}")
        output = output or (None if headless else settings.display_output())
        self.device = find_device(device)
        self._surface: Surface
        if output:
            path = Path(output)
            gif = image_format(path) == "GIF"
            if gif and fps > _FASTEST_GIF:
                raise ArgumentError(f"a GIF plays at most {_FASTEST_GIF} frames a second")
            frames = frames or (_CLIP_FRAMES if gif else 1)
            self._surface = offscreen.Offscreen(size, fps, offscreen.to_files(path, frames, fps))
        elif headless:
            self._surface = offscreen.Offscreen(size, fps, None)
        elif in_notebook():
            frames = frames or _CLIP_FRAMES
            self._surface = offscreen.Offscreen(size, fps, offscreen.to_notebook(fps))
        else:
            self._surface = Window(size, title, _WITHOUT_SCREEN)
        self._frames = frames
        self._buffers: dict[GLBuffer, Any] = {}  # with moderngl's object for each
        self._moments = self._surface.moments()
        self._managed = self._closed = False
        try:
            if max(size) > (limit := self._surface.gl.info["GL_MAX_TEXTURE_SIZE"]):
                raise ArgumentError(f"the size {size} is over OpenGL's limit of {limit} a side")
            self._surface.resize_picture(size)
            self._set_up(size)
        except BaseException:
            self.close()
            raise

    @abstractmethod
    def _set_up(self, size: Size) -> None:
        """Make the buffers and whatever draws them."""

    @abstractmethod
    def _lend(self, moment: Moment) -> AbstractContextManager[FrameType]:
        """Map the buffers."""

    @abstractmethod
    def _draw(self, moment: Moment) -> None:
        """Bring the surface's picture up to date. This goes on during a pause."""

    @property
    def sharing(self) -> Sharing:
        """How kernels reach OpenGL's memory: see `GLBuffer.sharing`."""
        return self._sharing

    @property
    def interactive(self) -> bool:
        """Whether the frames go to a window."""
        return isinstance(self._surface, Window)

    def __iter__(self) -> Iterator[FrameType]:
        self._activate()
        try:
            for moment in self._moments:
                if self._frames is not None and moment.index >= self._frames:
                    break
                if not self._surface.paused:
                    with self._lend(moment) as frame:
                        try:
                            yield frame
                        finally:
                            if not self._closed:
                                self._surface.activate()
                    if self._closed:
                        return
                self._draw(moment)
            self.device.synchronize()  # a GPU may not have reported the last frames' faults yet
        finally:
            if not self._managed:
                self.close()

    def screenshot(self, path: str | os.PathLike[str] | None = None) -> Pixels:
        """The RGB bytes of the last finished frame, top row first; also saved, given a path."""
        self._activate()
        pixels = self._surface.read()
        self.device.raise_faults()
        if path is not None:
            write(pixels, Path(path))
        return pixels

    def close(self) -> None:
        """End the loop, finish any file and close any window."""
        if self._closed:
            return
        self._activate()
        self._closed = True
        with contextlib.ExitStack() as steps:
            steps.callback(self._surface.close)
            steps.callback(self._moments.close)
            for buffer in self._buffers:
                steps.callback(buffer.close)

    def _activate(self) -> None:
        if self._closed:
            raise Error(
                f"this {type(self).__name__} is closed; "
                "to use it after its loop, make it in a `with` statement"
            )
        self._surface.activate()

    def _new_buffer(self, contents: Any) -> GLBuffer:
        storage = self._surface.gl.buffer(contents, dynamic=True)
        buffer = GLBuffer(storage.glo, self.device)
        self._buffers[buffer], self._sharing = storage, buffer.sharing
        return buffer

    def _delete_buffer(self, buffer: GLBuffer) -> None:
        buffer.close()
        self._buffers.pop(buffer).release()

    def __enter__(self) -> Self:
        self._managed = True
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def positive(name: str, value: int) -> int:
    with contextlib.suppress(TypeError):
        if operator.index(value) > 0:
            return operator.index(value)
    raise ArgumentError(f"{name} must be a positive whole number, not {value!r}")
