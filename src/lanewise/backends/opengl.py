"""The OpenGL calls that reach buffers and textures, on whatever context the thread has current."""

import contextlib
import ctypes
import functools
import sys
from collections.abc import Iterator
from ctypes import POINTER, c_char_p, c_int, c_ubyte, c_uint, c_void_p
from typing import Any

from lanewise.errors import ArgumentError, DeviceError

READ_ONLY, WRITE_ONLY, READ_WRITE = 0x88B8, 0x88B9, 0x88BA
_ARRAY_BUFFER, _ARRAY_BUFFER_BINDING, _BUFFER_SIZE, _VERSION = 0x8892, 0x8894, 0x8764, 0x1F02

_SIGNATURES: dict[str, tuple[Any, ...]] = {
    "glBindBuffer": (None, c_uint, c_uint),
    "glGetBufferParameteriv": (None, c_uint, c_uint, POINTER(c_int)),
    "glGetIntegerv": (None, c_uint, POINTER(c_int)),
    "glGetString": (c_char_p, c_uint),
    "glIsBuffer": (c_ubyte, c_uint),
    "glMapBuffer": (c_void_p, c_uint, c_uint),
    "glUnmapBuffer": (c_ubyte, c_uint),
    "glBindTexture": (None, c_uint, c_uint),
    "glGetTexImage": (None, *[c_int] * 4, c_void_p),
    "glGetTexLevelParameteriv": (None, *[c_int] * 3, POINTER(c_int)),
    "glIsTexture": (c_ubyte, c_uint),
    "glPixelStorei": (None, c_uint, c_int),
    "glTexSubImage2D": (None, *[c_int] * 8, c_void_p),
    "glTexSubImage3D": (None, *[c_int] * 10, c_void_p),
}
_LIBRARIES = {
    "darwin": ["/System/Library/Frameworks/OpenGL.framework/OpenGL"],
    "win32": ["opengl32"],
    "linux": ["libGL.so.1", "libOpenGL.so.0"],
}


def require_context() -> None:
    if not function("glGetString")(_VERSION):
        raise DeviceError("no OpenGL context is current on this thread")


def buffer_size(name: int) -> int:
    """The size in bytes of a buffer object, which must have storage."""
    require_context()
    if not 0 < name < 2**32 or not function("glIsBuffer")(name):
        raise ArgumentError(f"{name} is not a buffer of the current OpenGL context")
    size = c_int()
    with _bound(name):
        function("glGetBufferParameteriv")(_ARRAY_BUFFER, _BUFFER_SIZE, size)
    if size.value <= 0:
        raise ArgumentError(f"OpenGL buffer {name} is empty: give it storage with glBufferData")
    return size.value


def map_buffer(name: int, access: int) -> int:
    """The address at which the host can reach the buffer until `unmap_buffer`."""
    with _bound(name):
        address: int | None = function("glMapBuffer")(_ARRAY_BUFFER, access)
    if not address:
        raise DeviceError(f"OpenGL cannot map buffer {name}: is it mapped already, or immutable?")
    return address


def unmap_buffer(name: int) -> None:
    # Binding the name of a buffer that was deleted meanwhile would make a new one.
    if function("glIsBuffer")(name):
        with _bound(name):
            function("glUnmapBuffer")(_ARRAY_BUFFER)


def get_integer(setting: int) -> int:
    value = c_int()
    function("glGetIntegerv")(setting, value)
    return value.value


@contextlib.contextmanager
def bound(bind: str, target: int, binding: int, name: int) -> Iterator[None]:
    """Bind an object with the function `bind`, and afterwards what the user had there."""
    previous = get_integer(binding)
    function(bind)(target, name)
    try:
        yield
    finally:
        function(bind)(target, previous)


def _bound(name: int) -> contextlib.AbstractContextManager[None]:
    """Every version has this binding point, and vertex arrays do not depend on it."""
    return bound("glBindBuffer", _ARRAY_BUFFER, _ARRAY_BUFFER_BINDING, name)


@functools.cache
def function(name: str) -> Any:
    library, prototype = _library(), ctypes.CFUNCTYPE(*_SIGNATURES[name])
    if hasattr(library, name):
        return prototype((name, library))
    look_up = ctypes.CFUNCTYPE(c_void_p, c_char_p)(("wglGetProcAddress", library))
    return prototype(look_up(name.encode()))


@functools.cache
def _library() -> ctypes.CDLL:
    for name in _LIBRARIES.get(sys.platform, _LIBRARIES["linux"]):
        with contextlib.suppress(OSError):
            return ctypes.CDLL(name)
    raise DeviceError("OpenGL is not installed: apt install libgl1 libgl1-mesa-dri")
