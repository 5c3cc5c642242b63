"""A window on the screen, through GLFW: it shows a picture and gathers the user's input."""

import itertools
import re
import sys
import time
import types
import warnings
from collections.abc import Generator
from pathlib import Path
from typing import Any

from lanewise.display.environment import DisplayError, need
from lanewise.display.picture import write
from lanewise.display.surface import Moment, Size, Surface

_VERTEX_SHADER = """#version 330
out vec2 place;
void main() {  // one triangle that covers the viewport
    place = vec2(gl_VertexID & 1, gl_VertexID >> 1) * 2.0;
    gl_Position = vec4(place.x * 2.0 - 1.0, 1.0 - place.y * 2.0, 0.0, 1.0);
}"""
_FRAGMENT_SHADER = """#version 330
uniform sampler2D picture;
in vec2 place;
out vec4 color;
void main() { color = vec4(texture(picture, place).rgb, 1.0); }"""

_BUTTONS = {0: "mouse_left", 1: "mouse_right", 2: "mouse_middle"}
_RATE_SECONDS = 0.5  # how long the frame rate is averaged


class Window(Surface):
    """Esc closes it, Space pauses, and F12 saves the picture."""

    def __init__(self, size: Size, title: str, instead: str) -> None:
        """`instead` tells the user what to do if there is no screen."""
        moderngl = need("moderngl")
        self._glfw = glfw = need("glfw")
        self._title, self._status = title, ""
        self._handle = _open(glfw, size, title, instead)
        self._previous = None
        self.activate()
        glfw.swap_interval(1)
        # moderngl's own search for the context knows nothing of Wayland.
        loader = types.SimpleNamespace(
            load_opengl_function=lambda name: glfw.get_proc_address(name) or 0,
            release=lambda: None,
        )
        self.gl = moderngl.create_context(context=loader)
        program = self.gl.program(vertex_shader=_VERTEX_SHADER, fragment_shader=_FRAGMENT_SHADER)
        self._triangle = self.gl.vertex_array(program, [])
        self.size = size
        self._measure()

        self._names = {code: n[4:].lower() for n, code in vars(glfw).items() if n[:4] == "KEY_"}
        self._names[glfw.KEY_MENU] = "menu"  # which KEY_LAST repeats
        self._down: set[str] = set()
        self._pressed: set[str] = set()
        self._cursor: tuple[float, float] = glfw.get_cursor_pos(self._handle)
        self._drag, self._wheel = (0.0, 0.0), 0.0
        glfw.set_key_callback(self._handle, self._on_key)
        glfw.set_mouse_button_callback(self._handle, self._on_button)
        glfw.set_cursor_pos_callback(self._handle, self._on_move)
        glfw.set_scroll_callback(self._handle, self._on_wheel)

    def moments(self) -> Generator[Moment, None, None]:
        index, clock, before = 0, 0.0, time.perf_counter()
        counted, counted_since, rate = 0, before, ""
        while True:
            was_paused = self.paused
            if not self.wait(0.05 if was_paused else 0):
                return
            now = time.perf_counter()
            # The first frame's time goes on compiling, and the animation should not jump by it.
            delta = 0.0 if was_paused or self.paused or index < 2 else now - before
            clock, before = clock + delta, now
            if was_paused or self.paused:
                counted, counted_since = 0, now
            elif now - counted_since >= _RATE_SECONDS:
                rate = f"{counted / (now - counted_since):.0f} fps"
                counted, counted_since = 0, now
            self.set_status("paused" if self.paused else rate)
            yield self.take_input(index, clock, delta)
            if not self.paused:
                index, counted = index + 1, counted + 1
            self.present()

    def wait(self, seconds: float) -> bool:
        """Handle events, waiting at most so long for one. False if the user closed the window."""
        if seconds:
            self._glfw.wait_events_timeout(seconds)
        else:
            self._glfw.poll_events()
        self.activate()
        self._measure()
        if "f12" in self._pressed and self.picture is not None:
            self._save_screenshot()
        return not self._glfw.window_should_close(self._handle)

    def take_input(self, index: int = 0, clock: float = 0.0, delta: float = 0.0) -> Moment:
        """What the user did since the last call, in the picture's pixels."""
        left, top, width, _ = self._viewport()
        # The cursor is measured in points, of which a dense screen has fewer than pixels.
        density = self.size[0] / (self._glfw.get_window_size(self._handle)[0] or 1)
        columns, rows = self.picture.size
        scale = columns / width
        x, y = (self._cursor[0] * density - left) * scale, (self._cursor[1] * density - top) * scale
        held = frozenset(self._down | self._pressed)
        buttons = held & frozenset(_BUTTONS.values())
        moment = Moment(
            index,
            clock,
            delta,
            mouse=(min(max(x, 0.0), columns - 1.0), min(max(y, 0.0), rows - 1.0)),
            drag=(self._drag[0] * density * scale, self._drag[1] * density * scale),
            wheel=self._wheel,
            buttons=buttons,
            keys=held - buttons,
            pressed=frozenset(self._pressed),
        )
        self._pressed.clear()
        self._drag, self._wheel = (0.0, 0.0), 0.0
        return moment

    def present(self) -> None:
        self.activate()
        left, top, width, height = self._viewport()
        screen, texture = self.gl.screen, self.picture.color_attachments[0]
        screen.scissor = (0, 0, *self.size)
        screen.use()
        if (width, height) != self.size:
            screen.clear(0, 0, 0, 1, viewport=(0, 0, *self.size))
        screen.viewport = (left, self.size[1] - top - height, width, height)
        # Enlarged pixels stay sharp squares, and a shrunk picture is smoothed.
        sampling = self.gl.NEAREST if width >= texture.width else self.gl.LINEAR
        texture.filter = (sampling, sampling)
        texture.use()
        self.gl.enable_only(self.gl.NOTHING)
        self._triangle.render(vertices=3)
        self._glfw.swap_buffers(self._handle)

    @property
    def hovered(self) -> bool:
        return bool(self._glfw.get_window_attrib(self._handle, self._glfw.HOVERED))

    def set_status(self, status: str) -> None:
        """Show it in the title."""
        if status != self._status:
            self._status = status
            title = f"{self._title} - {status}" if status else self._title
            self._glfw.set_window_title(self._handle, title)

    def close(self) -> None:
        self.activate()
        self.gl.release()
        self.deactivate()
        self._glfw.destroy_window(self._handle)
        self._glfw.poll_events()  # or the window lingers on some systems

    def _make_current(self) -> None:
        self._previous = self._glfw.get_current_context()
        self._glfw.make_context_current(self._handle)

    def _release(self) -> None:
        self._glfw.make_context_current(self._previous or None)

    def _measure(self) -> None:
        size = self._glfw.get_framebuffer_size(self._handle)
        if all(size):  # a minimized window has no size
            self.size = size

    def _viewport(self) -> tuple[int, int, int, int]:
        """Left, top, width and height of the largest centred area with the picture's shape."""
        wanted = self.picture.size
        scale = min(have / want for have, want in zip(self.size, wanted, strict=True))
        width, height = (max(round(want * scale), 1) for want in wanted)
        return (self.size[0] - width) // 2, (self.size[1] - height) // 2, width, height

    def _save_screenshot(self) -> None:
        paths = (Path(f"screenshot-{number}.png").absolute() for number in itertools.count(1))
        path = next(path for path in paths if not path.exists())
        try:
            write(self.read(), path)
            print(f"Saved {path}", file=sys.stderr)
        except OSError as error:
            print(f"Cannot save a screenshot: {error}", file=sys.stderr)

    def _on_key(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        # A letter is named as on the user's layout, where GLFW's codes follow the American one.
        letter = self._glfw.KEY_A <= key <= self._glfw.KEY_Z
        printed = self._glfw.get_key_name(key, scancode) if letter else None
        self._change(printed if printed and printed.isascii() else self._names.get(key), action)

    def _on_button(self, _: Any, button: int, action: int, modifiers: int) -> None:
        self._change(_BUTTONS.get(button), action)

    def _change(self, name: str | None, action: int) -> None:
        if name is None or action == self._glfw.REPEAT:
            return
        if action == self._glfw.RELEASE:
            self._down.discard(name)
        elif name == "escape":
            self._glfw.set_window_should_close(self._handle, True)
        elif name == "space":
            self.paused = not self.paused
        else:
            self._down.add(name)
            self._pressed.add(name)

    def _on_move(self, _: Any, x: float, y: float) -> None:
        if not self._down.isdisjoint(_BUTTONS.values()):
            self._drag = (self._drag[0] + x - self._cursor[0], self._drag[1] + y - self._cursor[1])
        self._cursor = (x, y)

    def _on_wheel(self, _: Any, sideways: float, notches: float) -> None:
        self._wheel += notches


def _open(glfw: Any, size: Size, title: str, instead: str) -> Any:
    with warnings.catch_warnings(record=True) as complaints:  # how the binding reports errors
        warnings.simplefilter("always")
        if not glfw.init():
            raise DisplayError(f"there is no display ({_reason(complaints)}): {instead}")
        glfw.default_window_hints()
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 3)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 3)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.OPENGL_FORWARD_COMPAT, True)
        Surface.deactivate()
        handle = glfw.create_window(*_on_screen(glfw, size), title, None, None)
        glfw.default_window_hints()
    if not handle:
        raise DisplayError(
            f"cannot open a window with OpenGL 3.3 ({_reason(complaints)}): install your GPU's "
            f"driver, or Mesa (apt install libgl1 libgl1-mesa-dri), or {instead}"
        )
    return handle


def _reason(complaints: list[warnings.WarningMessage]) -> str:
    """GLFW's words, out of the binding's `(65550) b'...'`."""
    return "; ".join(re.sub(r"^\(\d+\) b.(.*).$", r"\1", str(each.message)) for each in complaints)


def _on_screen(glfw: Any, size: Size) -> Size:
    """The size, shrunk if the screen is smaller."""
    monitor = glfw.get_primary_monitor()
    room = glfw.get_monitor_workarea(monitor)[2:] if monitor else size
    scale = min(1, *(have / want for have, want in zip(room, size, strict=True) if have))
    return max(int(size[0] * scale), 1), max(int(size[1] * scale), 1)
