"""A live picture whose pixels kernels write."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from lanewise.display.animation import Animation, Options
from lanewise.display.surface import Moment, Size
from lanewise.runtime.array import Array


@dataclass(frozen=True, kw_only=True)
class Frame(Moment):
    """One frame of a `Canvas`. Its array is valid for one pass of the loop."""

    pixels: Array  # uint8 (height, width, 4): RGBA from the top row, as the last frame left them
    width: int
    height: int


class Canvas(Animation[Frame]):
    """A window on an OpenGL pixel buffer: `for frame in Canvas(800, 600): ...`.

    When the window is resized the picture is scaled to fit, or with `fill=True` it takes the
    window's size.
    """

    def __init__(
        self, width: int = 800, height: int = 600, *, fill: bool = False, **options: Unpack[Options]
    ) -> None:
        self._fill = fill
        super().__init__(width, height, **options)

    def _set_up(self, size: Size) -> None:
        self._size = size
        self._pixels = self._new_buffer(np.zeros(size[0] * size[1], np.uint32))

    @contextlib.contextmanager
    def _lend(self, moment: Moment) -> Iterator[Frame]:
        if self._fill and self._surface.size != self._size:
            self._delete_buffer(self._pixels)
            self._set_up(self._surface.size)
        width, height = self._size
        with self._pixels.map((height, width, 4), np.uint8, "write") as pixels:
            yield Frame(**vars(moment), pixels=pixels, width=width, height=height)

    def _draw(self, moment: Moment) -> None:
        if not self._surface.paused:
            self._surface.resize_picture(self._size)
            self._surface.picture.color_attachments[0].write(self._buffers[self._pixels])
