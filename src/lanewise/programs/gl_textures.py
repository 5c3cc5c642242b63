"""Copies a program's OpenGL texture to and from dense memory, and leaves its state as it was."""

import contextlib
from collections.abc import Iterator
from ctypes import c_int

from lanewise.backends import opengl
from lanewise.backends.opengl import function
from lanewise.errors import ArgumentError

_2D, _RECTANGLE, _3D = 0x0DE1, 0x84F5, 0x806F
BINDINGS = {_2D: 0x8069, _RECTANGLE: 0x84F6, _3D: 0x806A}  # by target

_WIDTH, _HEIGHT, _DEPTH, _RED_TYPE = 0x1000, 0x1001, 0x8071, 0x8C10
_RED_SIZE, _GREEN_SIZE, _BLUE_SIZE = 0x805C, 0x805D, 0x805E
_FLOAT, _INT, _UNSIGNED_INT, _SIGNED_NORMALIZED = 0x1406, 0x1404, 0x1405, 0x8F9C
_KINDS = {_FLOAT: "Float", _INT: "Signed", _SIGNED_NORMALIZED: "Signed"}
# By the number of channels: GL_RED, GL_RG and GL_RGBA, and the same for integer textures.
_FORMATS = {1: (0x1903, 0x8D94), 2: (0x8227, 0x8228), 4: (0x1908, 0x8D99)}
_TYPES = {
    "Signed": {8: 0x1400, 16: 0x1402, 32: _INT},
    "Unsigned": {8: 0x1401, 16: 0x1403, 32: _UNSIGNED_INT},
    "Float": {16: 0x140B, 32: _FLOAT},
}

# For reading and for writing: the pixel buffer's target and binding, then the settings for
# alignment, byte swapping, row length, skipped rows and pixels, skipped images and image height.
_PACK = (0x88EB, 0x88ED, (0x0D05, 0x0D00, 0x0D02, 0x0D03, 0x0D04, 0x806B, 0x806C))
_UNPACK = (0x88EC, 0x88EF, (0x0CF5, 0x0CF0, 0x0CF2, 0x0CF3, 0x0CF4, 0x806D, 0x806E))
_DENSE = (1, 0, 0, 0, 0, 0, 0)


class Texture:
    """The first level of a texture. RGB counts as four channels, as it does on a GPU."""

    def __init__(self, name: int, target: int) -> None:
        opengl.require_context()
        if not function("glIsTexture")(name):
            raise ArgumentError(f"{name} is not a texture")
        self._name, self._target = name, target
        with self._bound():
            self.extent = self._extent()
            self.bits, stored = self._get(_RED_SIZE), self._get(_RED_TYPE)
            self.channels = 4 if self._get(_BLUE_SIZE) else 2 if self._get(_GREEN_SIZE) else 1
        self.kind = _KINDS.get(stored, "Unsigned")
        if self.bits not in _TYPES[self.kind]:
            raise ArgumentError(f"texture {name} has no format that kernels can use")
        integer = stored in (_INT, _UNSIGNED_INT)
        self._layout = _FORMATS[self.channels][integer], _TYPES[self.kind][self.bits]

    def read(self, address: int) -> None:
        with self._transferring(*_PACK):
            function("glGetTexImage")(self._target, 0, *self._layout, address)

    def write(self, address: int) -> None:
        size = self.extent if self._target == _3D else self.extent[:2]
        with self._transferring(*_UNPACK):
            store = function(f"glTexSubImage{len(size)}D")
            store(self._target, 0, *[0] * len(size), *size, *self._layout, address)

    def _bound(self) -> contextlib.AbstractContextManager[None]:
        return opengl.bound("glBindTexture", self._target, BINDINGS[self._target], self._name)

    def _extent(self) -> tuple[int, int, int]:
        return self._get(_WIDTH), self._get(_HEIGHT), self._get(_DEPTH) * (self._target == _3D)

    def _get(self, fact: int) -> int:
        value = c_int()
        function("glGetTexLevelParameteriv")(self._target, 0, fact, value)
        return value.value

    @contextlib.contextmanager
    def _transferring(self, target: int, binding: int, settings: tuple[int, ...]) -> Iterator[None]:
        with self._bound(), opengl.bound("glBindBuffer", target, binding, 0):
            if self._extent() != self.extent:
                raise ArgumentError(f"texture {self._name} changed size after it was registered")
            before = [opengl.get_integer(setting) for setting in settings]
            for setting, value in zip(settings, _DENSE, strict=True):
                function("glPixelStorei")(setting, value)
            yield
            for setting, value in zip(settings, before, strict=True):
                function("glPixelStorei")(setting, value)
