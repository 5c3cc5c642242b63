"""A kernel that draws a picture, loaded from a file. Its parameters' names say what they get."""

import inspect
import linecache
import runpy
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from lanewise import settings
from lanewise.backends.interface import Parameter
from lanewise.display.canvas import Frame
from lanewise.display.picture import Picture
from lanewise.errors import ArgumentError
from lanewise.runtime.array import Array
from lanewise.runtime.device import Device, current_device
from lanewise.runtime.device import device as find_device
from lanewise.runtime.kernel import Kernel
from lanewise.runtime.module import Module, ModuleKernel

_BUTTONS = ("mouse_left", "mouse_right", "mouse_middle")
_KEYS = ("left", "right", "up", "down", "w", "a", "s", "d")


def _bits(names: Sequence[str], down: frozenset[str]) -> int:
    return sum(1 << bit for bit, name in enumerate(names) if name in down)


# Each takes the frame, the array that the kernel draws in, and the wheel's notches so far.
_INPUTS: dict[str, Callable[[Frame, Array, float], Any]] = {
    "width": lambda frame, image, wheel: frame.width,
    "height": lambda frame, image, wheel: frame.height,
    "pitch": lambda frame, image, wheel: image.strides[0],
    "time": lambda frame, image, wheel: frame.time,
    "delta": lambda frame, image, wheel: frame.delta,
    "frame": lambda frame, image, wheel: frame.index,
    "mouse": lambda frame, image, wheel: frame.mouse,
    "mouse_x": lambda frame, image, wheel: int(frame.mouse[0]),
    "mouse_y": lambda frame, image, wheel: int(frame.mouse[1]),
    "wheel": lambda frame, image, wheel: wheel,
    "buttons": lambda frame, image, wheel: _bits(_BUTTONS, frame.buttons),
    "keys": lambda frame, image, wheel: _bits(_KEYS, frame.keys),
}
_ALIASES = {"w": "width", "h": "height", "t": "time", "dt": "delta"}
_ALIASES |= {name.replace("_", ""): name for name in _INPUTS}


class ImageKernel:
    """The first parameter is the picture. `constants` go to others, by name."""

    def __init__(self, path: Path, name: str | None, constants: Mapping[str, Any]) -> None:
        load = _from_python if path.suffix.lower() == ".py" else _from_c
        self._kernel = load(path, name)
        self._element: Parameter | None = None
        self._scratch: Array | None = None
        self._rows_first: bool | None = None
        self._constants = dict(constants)
        if isinstance(self._kernel, ModuleKernel):
            parameters = self._kernel.parameters
            names = [parameter.name for parameter in parameters]
            self._element = parameters[0] if parameters else None
            self._whole = [p.dtype is not None and p.dtype.kind in "iu" for p in parameters[1:]]
        else:
            declared = inspect.signature(self._kernel.py_func).parameters
            names, self._whole = list(declared), [False] * (len(declared) - 1)
            defaults = {n: p.default for n, p in declared.items() if p.default is not p.empty}
            self._constants = {n: v for n, v in defaults.items() if not _input(n)} | dict(constants)
        if not names or (self._element and self._element.kind != "pointer"):
            raise ArgumentError(f"the first parameter of {self._kernel.name} must be the picture")
        self._names = names[1:]
        for unused in constants.keys() - self._names:
            raise ArgumentError(f"{self._kernel.name} has no parameter {unused} to --set")
        if unknown := [n for n in self._names if n not in self._constants and not _input(n)]:
            raise ArgumentError(
                f"{self._kernel.name} takes {', '.join(n or '(no name)' for n in unknown)}: "
                f"give each with --set NAME=VALUE, or name it one of {', '.join(_INPUTS)}"
            )

    def draw(self, frame: Frame, wheel: float) -> None:
        """Returns when the frame is finished, so that a fault is raised here."""
        image = self._image(frame)
        arguments = []
        for name, whole in zip(self._names, self._whole, strict=True):
            if name in self._constants:
                arguments.append(self._constants[name])
                continue
            value = _INPUTS[_input(name)](frame, image, wheel)
            if whole:
                value = tuple(map(int, value)) if isinstance(value, tuple) else int(value)
            arguments.append(value)
        size = (frame.width, frame.height)
        if self._rows_first is None:
            self._rows_first = _rows_first(self._kernel, size, (image, *arguments))
        self._kernel.forall(size[::-1] if self._rows_first else size)(image, *arguments)
        if image is self._scratch:
            values = image.copy_to_host()[..., : self._element.lanes if self._element else None]
            colors = np.full(frame.pixels.shape, 255, np.uint8)
            colors[..., :3] = Picture(values).colors()[..., :3]
            frame.pixels.copy_to_device(colors)
        image.device.synchronize()

    def _image(self, frame: Frame) -> Array:
        """The pixel buffer itself if the kernel writes RGBA bytes, or else an array to colour."""
        element, size = self._element, (frame.height, frame.width)
        if element is None or element.dtype is None:
            if element and element.size not in (0, 4):
                raise ArgumentError(
                    f"a pixel that is a struct must have 4 bytes, not {element.size}"
                )
            return frame.pixels
        if element.dtype == np.uint8 and element.size in (1, 4):
            return frame.pixels
        if element.dtype == np.uint32 and element.lanes == 1:
            return frame.pixels.view(np.uint32)
        if self._scratch is None or self._scratch.shape[:2] != size:
            shape = (*size, element.size // element.dtype.itemsize)
            self._scratch = Array.empty(frame.pixels.device, shape, element.dtype)
            self._scratch.fill(0)
        return self._scratch


def default_device(path: Path) -> Device:
    """The current one, unless nobody chose it and it cannot run the file's language."""
    device = current_device()
    unfit = path.suffix.lower() == ".cl" and "opencl" not in device.properties.languages
    return find_device("cpu") if unfit and not settings.default_device() else device


def _rows_first(kernel: Any, size: tuple[int, int], arguments: Sequence[Any]) -> bool:
    """Whether a Python kernel says `y, x = grid(2)`: its second index then runs along rows."""
    if isinstance(kernel, ModuleKernel):
        return False
    survey, _ = kernel.survey(arguments[0].device, tuple(map(kernel.type_of, arguments)), size)
    return bool(survey.independent and survey.fastest == 1)


def _input(name: str) -> str:
    """What a parameter of that name gets, if anything; mouseX is mouse_x."""
    return _ALIASES.get(name.lower().replace("_", ""), "")


def _from_c(path: Path, name: str | None) -> Any:
    module = Module.from_file(path)
    return module[name or _choose(path, module.kernel_names(), None)]


def _from_python(path: Path, name: str | None) -> Any:
    """The file runs as a module would, so that its `if __name__ == "__main__"` part does not."""
    linecache.checkcache(str(path))
    if (folder := str(path.absolute().parent)) not in sys.path:
        sys.path.insert(0, folder)
    found = runpy.run_path(str(path), run_name="__lanewise_show__")
    kernels = {n: k for n, k in found.items() if isinstance(k, Kernel)}
    return kernels[_choose(path, list(kernels), name)]


def _choose(path: Path, names: Sequence[str], name: str | None) -> str:
    """The one asked for, the only one, or the one named after the file."""
    if name is None and len(names) == 1:
        return names[0]
    if (name or path.stem) in names:
        return name or path.stem
    if not names:
        raise ArgumentError(f"{path} has no kernel")
    raise ArgumentError(f"{path} has the kernels {', '.join(names)}: choose one with --kernel")
