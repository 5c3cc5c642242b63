"""`show`: one array in a window, to zoom into and read values from."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lanewise.display.environment import in_notebook, need
from lanewise.display.picture import Picture, Pixels, for_notebook
from lanewise.display.surface import Moment, Size
from lanewise.display.window import Window

_SMALLEST_SIDE = 400  # a picture with no side this long is enlarged by a whole factor
_ZOOM_PER_NOTCH = 1.25


def show(
    array: Any,
    *,
    title: str = "Lanewise",
    colormap: str | ArrayLike = "viridis",
    limits: tuple[float, float] | None = None,
) -> None:
    """Show an array in a window until the user closes it, or inline in a notebook.

    The array holds RGB or RGBA colours, as bytes or as floats from 0 to 1, or it is a 2-D field
    of numbers, which go through `colormap` from `limits[0]` to `limits[1]` (by default, the
    least and the greatest). The wheel zooms, dragging pans, R resets the view and Esc closes.
    """
    picture = Picture(array, colormap, limits)
    factor = math.ceil(_SMALLEST_SIDE / max(picture.width, picture.height))
    if in_notebook():
        pixels = picture.colors().repeat(factor, axis=0).repeat(factor, axis=1)
        need("IPython.display").display(for_notebook(pixels))
        return
    width, height = picture.width * factor, picture.height * factor
    size = (max(width, height // 3), max(height, width // 3))  # never a sliver
    instead = 'use lanewise.save_image(array, "picture.png")'
    with contextlib.closing(Window(size, title, instead)) as window:
        _browse(window, picture)


@dataclass(frozen=True)
class View:
    """Which part of a picture fills a window."""

    size: Size
    scale: float  # window pixels to one of the picture's
    left: float  # the picture's coordinates at the window's corner
    top: float

    @classmethod
    def whole(cls, picture: Picture, size: Size) -> "View":
        scale = min(size[0] / picture.width, size[1] / picture.height)
        left, top = picture.width - size[0] / scale, picture.height - size[1] / scale
        return cls(size, scale, left / 2, top / 2)

    def after(self, moment: Moment, least_scale: float) -> "View":
        """Zooming keeps the point under the cursor in its place."""
        scale = min(max(self.scale * _ZOOM_PER_NOTCH**moment.wheel, least_scale), max(self.size))
        x, y = (math.floor(place) + 0.5 for place in moment.mouse)
        right, down = moment.drag
        left = self.left + (x - right) / self.scale - x / scale
        top = self.top + (y - down) / self.scale - y / scale
        return View(self.size, scale, left, top)

    def element(self, x: Any, y: Any) -> tuple[Any, Any]:
        """The column and row drawn at window pixels, which may lie outside the picture."""
        column, row = self.left + (x + 0.5) / self.scale, self.top + (y + 0.5) / self.scale
        return np.floor(column).astype(int), np.floor(row).astype(int)

    def render(self, picture: Picture) -> Pixels:
        """Only what is seen is coloured, so a picture may be larger than any texture."""
        columns, rows = self.element(*map(np.arange, self.size))
        across = slice(*columns.searchsorted([0, picture.width]))
        down = slice(*rows.searchsorted([0, picture.height]))
        pixels = np.zeros((self.size[1], self.size[0], 4), np.uint8)
        seen = picture.values[rows[down, None], columns[across]]
        pixels[down, across, :3] = picture.colors(seen)[..., :3]
        return pixels


def _browse(window: Window, picture: Picture) -> None:
    view = drawn = None
    # A timeout lets Ctrl-C through.
    while window.wait(0.2 if drawn else 0):
        window.resize_picture(window.size)
        moment, whole = window.take_input(), View.whole(picture, window.size)
        if view is None or view.size != window.size or "r" in moment.pressed:
            view = whole
        if moment.wheel or any(moment.drag):
            view = view.after(moment, whole.scale / 4)
        if view != drawn:
            window.picture.color_attachments[0].write(view.render(picture))
            drawn = view
        x, y = view.element(*np.floor(moment.mouse))
        inside = window.hovered and 0 <= x < picture.width and 0 <= y < picture.height
        window.set_status(picture.describe(x, y) if inside else "")
        window.present()
