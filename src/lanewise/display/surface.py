"""What a window and a recording have in common: an OpenGL context, a clock and input."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Generator
from dataclasses import dataclass
from typing import Any

import numpy as np

from lanewise.display.picture import Pixels

Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class Moment:
    """The time and the user's input at one frame. Positions count pixels from the top left."""

    index: int = 0
    time: float = 0.0  # seconds since the first frame, pauses left out
    delta: float = 0.0  # seconds since the previous one
    mouse: tuple[float, float] = (0.0, 0.0)
    drag: tuple[float, float] = (0.0, 0.0)  # since the previous frame, with a button down
    wheel: float = 0.0  # notches since the previous frame; up is positive
    buttons: frozenset[str] = frozenset()  # down now, or at any time since the previous frame
    keys: frozenset[str] = frozenset()  # likewise
    pressed: frozenset[str] = frozenset()  # keys and buttons that went down since then


class _Thread(threading.local):
    active: "Surface | None" = None  # whose context is current


_thread = _Thread()


class Surface(ABC):
    """Somewhere to present pictures. A picture is an RGBA texture whose first row is the top."""

    gl: Any  # a moderngl context
    size: Size
    paused = False
    picture: Any = None  # the framebuffer round that texture

    def activate(self) -> None:
        """Make the context current."""
        if _thread.active is not self:
            # A thread cannot go from a window's context to EGL's, or back, in one step.
            Surface.deactivate()
            self._make_current()
            _thread.active = self

    @staticmethod
    def deactivate() -> None:
        if _thread.active is not None:
            _thread.active._release()
            _thread.active = None

    def resize_picture(self, size: Size, depth: bool = False) -> None:
        if old := self.picture:
            if (old.size, old.depth_attachment is not None) == (size, depth):
                return
            for part in filter(None, (*old.color_attachments, old.depth_attachment, old)):
                part.release()
        depths = self.gl.depth_renderbuffer(size) if depth else None
        self.picture = self.gl.framebuffer(self.gl.texture(size, 4), depths)
        self.picture.clear(0, 0, 0, 1)

    def read(self) -> Pixels:
        """The picture's RGB bytes."""
        width, height = self.picture.size
        pixels = np.empty((height, width, 4), np.uint8)
        self.picture.color_attachments[0].read_into(pixels)
        return pixels[..., :3]

    @abstractmethod
    def moments(self) -> Generator[Moment, None, None]:
        """One for each frame. Asking for the next presents the picture."""

    @abstractmethod
    def close(self) -> None:
        """Destroy the context and all in it."""

    @abstractmethod
    def _make_current(self) -> None: ...

    @abstractmethod
    def _release(self) -> None: ...
