"""Real windows on a virtual screen, with real key presses."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from xscreen import eventually

import lanewise as lw

NOISE = np.random.default_rng(0).integers(0, 256, (60, 80, 4), np.uint8)


@pytest.fixture
def with_user(screen):
    """Runs `program` while `user`, on another thread, works its window and at last hits Esc."""

    def run(program, user):
        def visit():
            window = screen.window("Lanewise")
            try:
                user(window)
            finally:
                window.do("key", "Escape")

        with ThreadPoolExecutor(1) as pool:
            visiting = pool.submit(visit)
            program()
            visiting.result()

    return run


def sees(window, expected):
    return eventually(lambda: np.array_equal(window.pixels(), expected), 20)


def enlarged(picture, factor):
    return picture[..., :3].repeat(factor, axis=0).repeat(factor, axis=1)


def test_a_canvas_shows_its_pixels_upright_at_any_window_size(device, with_user):
    def program():
        for frame in lw.Canvas(80, 60):
            frame.pixels.copy_to_device(NOISE)

    def user(window):
        assert sees(window, NOISE[..., :3])
        window.resize(200, 120)
        assert sees(window, np.pad(enlarged(NOISE, 2), [(0, 0), (20, 20), (0, 0)]))

    with_user(program, user)


def test_a_users_own_window_keeps_its_context(cpu, screen):
    glfw, moderngl = pytest.importorskip("glfw"), pytest.importorskip("moderngl")
    glfw.init()
    glfw.make_context_current(own := glfw.create_window(8, 8, "own", None, None))
    try:
        storage = moderngl.create_context(libgl="libGL.so.1").buffer(reserve=4)
        assert len(list(lw.Canvas(8, 8, frames=2))) == 2
        with pytest.raises(lw.DisplayError, match="release it first"):
            lw.Canvas(8, 8, headless=True)
        with lw.GLBuffer(storage.glo) as buffer, buffer.map() as values:
            values.fill(7)
        assert storage.read() == bytes([7] * 4)
    finally:
        glfw.destroy_window(own)


def test_input_pause_resize_and_screenshot(cpu, with_user, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "screenshot-1.png").write_text("the user's own")
    frames = []

    def program():
        for frame in lw.Canvas(80, 60, fill=True):
            frame.pixels.fill(0)
            frame.pixels[:60, :80] = NOISE
            frames.append(frame)

    def user(window):
        eventually(lambda: re.fullmatch(r"Lanewise - \d+ fps", window.title))
        assert frames[-1].mouse == (79, 59)  # the cursor is far below and to the right
        window.point_at(30, 10)
        window.do("key", "a", "keydown", "Left", "click", 4, "mousedown", 1)
        window.point_at(35, 30)
        eventually(lambda: frames[-1].mouse == (35, 30))
        assert (frames[-1].keys, frames[-1].buttons) == ({"left"}, {"mouse_left"})
        window.do("keyup", "Left", "mouseup", 1)
        eventually(lambda: not frames[-1].keys and not frames[-1].buttons)
        assert sum("a" in frame.pressed for frame in frames) == 1
        assert sum(frame.wheel for frame in frames) == 1
        assert np.sum([frame.drag for frame in frames], axis=0).tolist() == [5, 20]

        window.resize(120, 90)
        padded = np.pad(NOISE[..., :3], [(0, 30), (0, 40), (0, 0)])
        assert sees(window, padded)

        window.do("key", "space")
        eventually(lambda: window.title == "Lanewise - paused")
        count = len(frames)
        window.do("key", "F12", "sleep", 0.5)
        eventually((tmp_path / "screenshot-2.png").exists)
        assert len(frames) == count
        window.do("key", "space")
        eventually(lambda: len(frames) > count)
        assert frames[count].time - frames[count - 1].time < 0.25
        assert np.array_equal(Image.open(tmp_path / "screenshot-2.png"), padded)

    with_user(program, user)
    assert [frame.index for frame in frames] == [*range(len(frames))]
    assert (tmp_path / "screenshot-1.png").read_text() == "the user's own"


def test_the_camera_follows_the_mouse_even_in_a_pause(cpu, with_user):
    camera = lw.Camera(distance=2, elevation=0, spin=0)

    def program():
        for frame in lw.Scene(1, width=200, height=100, point_size=4, camera=camera):
            frame.positions[0] = (0, 0, 0.5, 0)

    def column(window):
        lit = np.nonzero(window.pixels().any(axis=2))[1]
        return lit.mean() if len(lit) else -1

    def user(window):
        eventually(lambda: abs(column(window) - 100) < 2)
        window.point_at(50, 50)
        window.do("key", "space", "mousedown", 1)
        window.point_at(100, 50)
        window.do("mouseup", 1, "click", 4)
        eventually(lambda: abs(column(window) - 134) < 2)

    with_user(program, user)
    assert (camera.azimuth, camera.distance) == pytest.approx((-np.pi / 2, 2 / 1.15))


def test_show_zooms_round_the_cursor_and_names_the_value(cpu, with_user):
    field = NOISE[..., 0].astype(np.int16)
    whole = enlarged(NOISE[..., [0, 0, 0]], 5)

    def user(window):
        assert sees(window, whole)
        window.point_at(102, 52)
        eventually(lambda: window.title == f"Lanewise - [10, 20] = {field[10, 20]}")
        window.do("click", "--repeat", 12, "--delay", 1, 4)
        eventually(lambda: (window.pixels()[22:82, 72:132] == field[10, 20]).all())
        window.point_at(152, 52)
        eventually(lambda: window.title == f"Lanewise - [10, 21] = {field[10, 21]}")
        window.do("key", "r")
        assert sees(window, whole)

    with_user(lambda: lw.show(lw.to_device(field), colormap="gray", limits=(0, 255)), user)
