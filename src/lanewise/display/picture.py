"""Arrays as pictures: which shapes are taken, and how numbers become colours. Needs no OpenGL."""

import io
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lanewise.display.environment import need
from lanewise.errors import ArgumentError
from lanewise.runtime.interop import as_array_or_host

Pixels = NDArray[np.uint8]  # rows from the top, columns, and 3 or 4 channels

# Evenly spaced samples of the maps that Matplotlib made known. Colours between are interpolated.
COLORMAPS = {
    "viridis": "440154 472d7b 3b528b 2c728e 21918c 28ae80 5ec962 addc30 fde725",
    "magma": "000004 1c1044 4f127b 812581 b5367a e55064 fb8761 fec287 fcfdbf",
    "coolwarm": "3b4cc0 6282ea 8db0fe b8d0f9 dddddd f5c4ad f49a7b de604d b40426",
    "gray": "000000 ffffff",
}
_NOT_A_NUMBER = (255, 0, 255)


class Picture:
    """A host copy of an array, with the rule that colours it."""

    def __init__(
        self,
        array: Any,
        colormap: str | ArrayLike = "viridis",
        limits: tuple[float, float] | None = None,
    ) -> None:
        self.values = _checked(_on_host(array))
        self.height, self.width = self.values.shape[:2]
        self._table = _table(colormap)
        if limits is None:
            limits = _finite_range(self.values) if self.values.ndim == 2 else None
        elif np.shape(limits) != (2,) or not np.isfinite(limits).all() or limits[0] == limits[1]:
            raise ArgumentError(f"limits must be two different finite numbers, not {limits!r}")
        self.limits = limits

    def colors(self, values: NDArray[Any] | None = None) -> Pixels:
        """The colours of the picture, or of a selection of its rows and columns."""
        values = self.values if values is None else values
        if values.ndim == 3:
            as_is = values.dtype == np.uint8 and self.limits is None
            return values if as_is else self._levels(values)
        colors: Pixels = self._table.take(self._levels(values), axis=0)
        if values.dtype.kind == "f":
            colors[np.isnan(values)] = _NOT_A_NUMBER
        return colors

    def _levels(self, values: NDArray[Any]) -> Pixels:
        low, high = map(float, self.limits or (0, 1))
        with np.errstate(all="ignore"):
            # Halves, so that a range as wide as float64's own does not overflow.
            levels = np.multiply(values, 0.5, dtype=np.float64) - low / 2
            levels /= (high / 2 - low / 2) or 1
            levels = np.fmin(np.fmax(levels * 255 + 0.5, 0), 255)
        return np.asarray(levels, np.uint8)

    def describe(self, x: int, y: int) -> str:
        """The element at a pixel, as one would index it."""
        value = self.values[y, x]
        return f"[{y}, {x}] = " + (f"({', '.join(map(str, value))})" if value.ndim else str(value))


def save_image(
    array: Any,
    path: str | os.PathLike[str],
    *,
    colormap: str | ArrayLike = "viridis",
    limits: tuple[float, float] | None = None,
) -> None:
    """Write an array as `show` would colour it, in the format that the file's suffix names."""
    write(Picture(array, colormap, limits).colors(), Path(path))


def write(pixels: Pixels, path: Path) -> None:
    kind = image_format(path)
    image = need("PIL.Image").fromarray(pixels)
    (image.convert("RGB") if kind == "JPEG" else image).save(path, kind)


def image_format(path: Path) -> str:
    """Pillow's name for the format of a file that is about to be written."""
    pillow = need("PIL.Image")
    kind: str | None = pillow.registered_extensions().get(path.suffix.lower())
    if kind is None or kind not in pillow.SAVE:
        raise ArgumentError(f"cannot tell an image format from the name {str(path)!r}: use .png")
    if not path.parent.is_dir():
        raise ArgumentError(f"cannot write {str(path)!r}: its folder does not exist")
    return kind


def for_notebook(pixels: Pixels) -> Any:
    """Like a window, this ignores alpha, which many kernels leave at 0."""
    png = io.BytesIO()
    need("PIL.Image").fromarray(pixels[..., :3]).save(png, "PNG", compress_level=1)
    return need("IPython.display").Image(png.getvalue())


def _on_host(array: Any) -> NDArray[Any]:
    values = np.asarray(as_array_or_host(array))
    if values.dtype.names:  # such as uchar4's x, y, z and w
        values = np.stack([values[name] for name in values.dtype.names], axis=-1)
    return values


def _checked(values: NDArray[Any]) -> NDArray[Any]:
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    channels = values.ndim == 3 and values.shape[2] in (3, 4)
    if not (values.ndim == 2 or channels) or not values.size:
        raise ArgumentError(
            "a picture has the shape (height, width), (height, width, 3) or (height, width, 4), "
            f"and is not empty; this array has the shape {values.shape}"
        )
    if values.dtype.kind not in "biuf":
        advice = ": show its abs() or its real part" if values.dtype.kind == "c" else ""
        raise ArgumentError(f"an array of {values.dtype} has no colours{advice}")
    if channels and values.dtype.kind in "iu":
        if values.dtype != np.uint8 and not 0 <= values.min() <= values.max() <= 255:
            raise ArgumentError("colour channels are integers up to 255, or floats from 0 to 1")
        return values.astype(np.uint8, copy=False)
    return values


def _finite_range(values: NDArray[Any]) -> tuple[float, float]:
    finite = values[np.isfinite(values)] if values.dtype.kind == "f" else values
    return (float(finite.min()), float(finite.max())) if finite.size else (0, 1)


def _table(colormap: str | ArrayLike) -> Pixels:
    """256 colours."""
    if isinstance(colormap, str):
        if colormap not in COLORMAPS:
            raise ArgumentError(f"no colour map is called {colormap!r}: use {', '.join(COLORMAPS)}")
        stops = np.frombuffer(bytes.fromhex(COLORMAPS[colormap]), np.uint8).reshape(-1, 3)
    else:
        stops = np.asarray(colormap)
        if stops.ndim != 2 or stops.shape[1] not in (3, 4) or len(stops) < 2:
            raise ArgumentError("a colour map is a name, or a list of two or more RGB colours")
    scale = 255 if stops.dtype.kind == "f" else 1
    places = np.linspace(0, 255, len(stops))
    channels = [np.interp(np.arange(256), places, stops[:, c] * scale) for c in range(3)]
    return np.asarray(np.stack(channels, axis=1).round().clip(0, 255), np.uint8)
