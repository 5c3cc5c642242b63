"""Links the system's OpenGL libraries into the programs that use them, and names missing ones."""

import re
from collections.abc import Callable
from typing import NamedTuple

from lanewise.errors import CompileError
from lanewise.toolchain import linker


class _Library(NamedTuple):
    name: str  # as after -l
    package: str  # Debian's and Ubuntu's
    symbols: str  # a pattern for the start of its functions' names
    headers: tuple[str, ...]
    aliases: tuple[str, ...] = ()  # what -l calls it on Windows

    @property
    def advice(self) -> str:
        return f"install lib{self.name} and its headers (sudo apt install {self.package})"


_LIBRARIES = (
    _Library("GL", "libgl-dev", "gl[A-Z]", ("GL/gl.h", "GL/glext.h", "GL/glx.h"), ("opengl32",)),
    _Library("GLU", "libglu1-mesa-dev", "glu[A-Z]", ("GL/glu.h",), ("glu32",)),
    _Library(
        "glut",
        "freeglut3-dev",
        "glut[A-Z]",
        ("GL/glut.h", "GL/freeglut.h", "GL/freeglut_std.h", "GL/freeglut_ext.h"),
        ("glut32", "glut64", "freeglut"),
    ),
    _Library(
        "GLEW",
        "libglew-dev",
        "(__)?(glx?ew[A-Z]|GLX?EW_)",
        ("GL/glew.h", "GL/glxew.h"),
        ("glew", "glew32", "glew64"),
    ),
    _Library("glfw", "libglfw3-dev", "glfw[A-Z]", ("GLFW/glfw3.h",), ("glfw3",)),
    _Library("EGL", "libegl-dev", "egl[A-Z]", ("EGL/egl.h", "EGL/eglext.h")),
)
_WGL = (
    "belongs to Windows: include <GL/glew.h> before other OpenGL headers, and call glewInit() "
    "once the window is open, in place of loading functions yourself"
)


def find(name: str) -> str | None:
    """The file for `-l name`, if that is one of these libraries by any of its names."""
    library = next((each for each in _LIBRARIES if name in (each.name, *each.aliases)), None)
    return library and _path(library, f"-l{name}")


def linking(link: Callable[[list[str]], bytes], paths: list[str]) -> bytes:
    """Calls `link` with these libraries, and then with those that turn out to be needed too."""
    while True:  # the linker lists only its first few complaints
        try:
            return link(paths)
        except linker.UndefinedSymbols as error:
            more = [
                _path(library, used)
                for library in _LIBRARIES
                for used in [name for name in error.names if re.match(library.symbols, name)][:1]
            ]
            if set(more) <= set(paths):
                for name in filter(_is_wgl, error.names):
                    raise CompileError(f"error: {name} {_WGL}") from None
                raise
            paths = paths + more


def advise(message: str) -> str | None:
    """What to do about one of clang's errors, if it is about these libraries."""
    if undeclared := re.search(r"undeclared \w+ '(\w+)'", message):
        return f"{undeclared[1]} {_WGL}" if _is_wgl(undeclared[1]) else None
    if not (missing := re.match(r"'(.+)' file not found", message)):
        return None
    file = re.split(r"[/\\]", missing[1])[-1].lower()
    if file in ("wglew.h", "wglext.h"):
        return f"{missing[1]} {_WGL}"
    for library in _LIBRARIES:
        for header in library.headers:
            if header == missing[1]:
                return f"{header} is not installed: {library.advice}"
            if header.endswith(f"/{file}") and not missing[1].startswith("glad"):
                return f"{missing[1]} is not found: on Linux, write #include <{header}>"
    return None


def _is_wgl(name: str) -> bool:
    return bool(re.match("wgl[A-Z]", name))


def _path(library: _Library, used: str) -> str:
    if path := linker.find_library(library.name):
        return path
    raise CompileError(f"error: the program uses {used}: {library.advice}")
