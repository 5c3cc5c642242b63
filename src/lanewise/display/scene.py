"""Live points or lines whose vertices kernels write, under a camera that orbits the origin."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Unpack

import numpy as np
from numpy.typing import NDArray

from lanewise.display.animation import Animation, Options, positive
from lanewise.display.surface import Moment, Size
from lanewise.errors import ArgumentError
from lanewise.runtime.array import Array

Mode = Literal["points", "lines", "line_strip"]

_VERTEX_SHADER = """#version 330
uniform mat4 camera;
in vec3 position;
in vec4 color;
out vec4 shade;
void main() {
    gl_Position = camera * vec4(position, 1.0);
    shade = color;
}"""
_FRAGMENT_SHADER = """#version 330
in vec4 shade;
out vec4 color;
void main() { color = shade; }"""

_FIELD_OF_VIEW = math.radians(45)  # from top to bottom
_ZOOM_PER_NOTCH = 1.15
_DEPTH_RANGE = 1000  # how much nearer and farther than the origin things are still drawn


@dataclass(frozen=True, kw_only=True)
class SceneFrame(Moment):
    """One frame of a `Scene`. Its arrays are valid for one pass, and keep their contents."""

    positions: Array  # float32 (count, 4): x, y (up), z, and a value that is not drawn
    colors: Array  # uint8 (count, 4): RGBA, at first white


@dataclass
class Camera:
    """It looks at the origin. With both angles 0 it is on the z axis, and x points right."""

    distance: float = 3.0
    azimuth: float = 0.0  # radians round the y axis
    elevation: float = 0.4  # radians above the x-z plane
    spin: float = 0.15  # radians of azimuth a second

    def move(self, moment: Moment, height: int) -> None:
        turn = math.pi / height  # for each pixel dragged
        self.azimuth += self.spin * moment.delta - moment.drag[0] * turn
        self.elevation = min(max(self.elevation + moment.drag[1] * turn, -math.pi / 2), math.pi / 2)
        self.distance /= _ZOOM_PER_NOTCH**moment.wheel

    def matrix(self, size: Size) -> NDArray[np.float32]:
        """From the scene's space to clip space, with y flipped: a picture starts at its top."""
        a, e = self.azimuth, self.elevation
        back = np.array([math.sin(a) * math.cos(e), math.sin(e), math.cos(a) * math.cos(e)])
        right = np.array([math.cos(a), 0, -math.sin(a)])
        focus = 1 / math.tan(_FIELD_OF_VIEW / 2)
        near, far = self.distance / _DEPTH_RANGE, self.distance * _DEPTH_RANGE
        depth = np.append(-back, self.distance)  # how far in front of the camera a point is
        rows = [
            np.append(right, 0) * focus * size[1] / size[0],
            np.append(np.cross(back, right), 0) * -focus,
            (depth * (far + near) - [0, 0, 0, 2 * far * near]) / (far - near),
            depth,
        ]
        return np.array(rows, np.float32)


class Scene(Animation[SceneFrame]):
    """A window on OpenGL vertex buffers: `for frame in Scene(count): ...`.

    "lines" joins the vertices in pairs, and "line_strip" each to the next. What is nearer hides
    what is behind; with `glow`, colours add up instead, each weighted by its alpha. Dragging
    turns the camera and the wheel moves it.
    """

    def __init__(
        self,
        count: int,
        mode: Mode = "points",
        *,
        width: int = 800,
        height: int = 600,
        point_size: float = 2,
        glow: bool = False,
        camera: Camera | None = None,
        **options: Unpack[Options],
    ) -> None:
        if mode not in ("points", "lines", "line_strip"):
            raise ArgumentError(f"mode is 'points', 'lines' or 'line_strip', not {mode!r}")
        self.camera = camera or Camera()
        self._count = positive("count", count)
        self._mode = mode
        self._point_size = point_size
        self._glow = glow
        super().__init__(width, height, **options)

    def _set_up(self, size: Size) -> None:
        gl = self._surface.gl
        self._positions = self._new_buffer(np.zeros((self._count, 4), np.float32))
        self._colors = self._new_buffer(np.full((self._count, 4), 255, np.uint8))
        self._program = gl.program(vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER)
        attributes = [
            (self._buffers[self._positions], "3f x4", "position"),
            (self._buffers[self._colors], "4f1", "color"),
        ]
        mode = getattr(gl, self._mode.upper())
        self._vertices = gl.vertex_array(self._program, attributes, mode=mode)
        gl.point_size = self._point_size
        gl.blend_func = gl.SRC_ALPHA, gl.ONE

    @contextlib.contextmanager
    def _lend(self, moment: Moment) -> Iterator[SceneFrame]:
        with (
            self._positions.map((-1, 4), np.float32, "write") as positions,
            self._colors.map((-1, 4), np.uint8, "write") as colors,
        ):
            yield SceneFrame(**vars(moment), positions=positions, colors=colors)

    def _draw(self, moment: Moment) -> None:
        gl, size = self._surface.gl, self._surface.size
        self._surface.resize_picture(size, depth=True)
        self.camera.move(moment, size[1])
        self._program["camera"].write(self.camera.matrix(size).T.tobytes())
        self._surface.picture.use()
        self._surface.picture.clear(0, 0, 0, 1)
        gl.enable_only(gl.BLEND if self._glow else gl.DEPTH_TEST)
        self._vertices.render(vertices=self._count)
