"""Canvases, scenes and users' own buffers with no screen, on every device."""

import math

import numpy as np
import pytest
from PIL import Image, ImageSequence

import lanewise as lw

pytestmark = pytest.mark.usefixtures("egl")


@lw.jit
def gradient(pixels, blue):
    x, y = lw.grid(2)
    if y < pixels.shape[0] and x < pixels.shape[1]:
        pixels[y, x, 0] = x
        pixels[y, x, 1] = y
        pixels[y, x, 2] = blue


@lw.jit
def increment(values):
    values[lw.grid(1)] += 1


def test_a_kernel_draws_numbered_pictures(device, tmp_path):
    canvas = lw.Canvas(45, 30, output=tmp_path / "f {}%d.png", frames=3, fps=10)
    for frame in canvas:
        gradient[(3, 2), (16, 16)](frame.pixels, round(frame.time * 100))
    y, x = np.indices((30, 45))
    for index in range(3):
        picture = Image.open(tmp_path / f"f {{}}%d-000{index}.png")
        assert np.array_equal(picture, np.dstack([x, y, x * 0 + 10 * index]))
    paths = {"cpu": ["mapped"], "opencl": ["copied"], "cuda": ["shared", "copied"]}
    assert canvas.sharing in paths[device.kind]


def test_a_gif_has_every_frame_and_keeps_time(cpu, tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("LANEWISE_OUTPUT", str(tmp_path / "a.gif"))
    monkeypatch.setenv("LANEWISE_FRAMES", "6")
    for frame in lw.Canvas(9, 4, fps=30):
        frame.pixels[0, frame.index, 0] = 255  # earlier frames' pixels stay
    frames = [
        (np.asarray(frame.convert("RGB"))[0, :, 0].sum() // 255, frame.info["duration"])
        for frame in ImageSequence.Iterator(Image.open(tmp_path / "a.gif"))
    ]
    assert [lit for lit, _ in frames] == [1, 2, 3, 4, 5, 6]
    assert sum(duration for _, duration in frames) == 200
    assert "6/6" in capsys.readouterr().err


def test_leaving_the_loop_finishes_the_file_and_closes(cpu, tmp_path):
    canvas = lw.Canvas(4, 4, output=tmp_path / "a.gif")
    for frame in canvas:
        frame.pixels.fill(frame.index * 50)
        if frame.index == 2:
            break
    assert Image.open(tmp_path / "a.gif").n_frames == 2
    for use in (canvas.screenshot, lambda: list(canvas), frame.pixels.copy_to_host):
        with pytest.raises(lw.Error, match=r"closed|unmapped"):
            use()


def test_two_canvases_take_turns(device):
    with lw.Canvas(4, 2, headless=True, frames=3) as one, lw.Canvas(2, 4, headless=True) as two:
        for first, second in zip(one, two, strict=False):
            first.pixels.fill(10 + first.index)
            second.pixels.fill(20 + second.index)
        assert np.array_equal(one.screenshot(), np.full((2, 4, 3), 12))
        assert np.array_equal(two.screenshot(), np.full((4, 2, 3), 21))


def test_a_fault_is_raised_by_the_end_of_the_loop(device):
    with pytest.raises(IndexError):
        for frame in lw.Canvas(2, 2, headless=True, frames=1):
            increment[1, 32](frame.pixels.reshape(-1))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"width": 0}, "width must be a positive"),
        ({"height": 1.5}, "height must be a positive"),
        ({"width": 10**6}, "over OpenGL's limit"),
        ({"output": "movie.mp4"}, "image format"),
        ({"output": "no/such/folder.png"}, "folder does not exist"),
        ({"output": "a.gif", "fps": 60}, "at most 50"),
    ],
)
def test_bad_options_are_refused_before_the_first_frame(cpu, options, message):
    with pytest.raises(lw.ArgumentError, match=message):
        lw.Canvas(**options, headless=True)


def draw(positions, colors, mode="points", **options):
    camera = lw.Camera(**{"distance": 2, "elevation": 0} | options.pop("camera", {}))
    size = {"width": 200, "height": 100, "point_size": 4}
    with lw.Scene(
        len(positions), mode, camera=camera, headless=True, frames=2, **size, **options
    ) as scene:
        for frame in scene:
            if frame.index == 0:  # and the second frame still has them
                frame.positions[:, :3] = positions
                frame.colors[:, :3] = colors
        return scene.screenshot()


def place(picture, color):
    rows, columns = np.nonzero((picture == color).all(axis=2))
    return pytest.approx((columns.mean(), rows.mean()), abs=1.5)


RED, GREEN, BLUE = np.eye(3, dtype=int) * 255
HALF = math.tan(math.radians(22.5))  # 25 pixels, from a distance of 2


def test_points_have_x_to_the_right_y_up_and_the_nearest_in_front(device):
    points = [(HALF, 0, 0), (0, HALF, 0), (0, 0, 1), (0, 0, -1)]
    picture = draw(points, [RED, GREEN, BLUE, RED], camera={"spin": 0})
    assert place(picture, RED) == (125, 50)
    assert place(picture, GREEN) == (100, 25)
    assert place(picture, BLUE) == (100, 50)


def test_the_camera_orbits_and_glow_adds_up(cpu):
    quarter_turn_a_frame = {"spin": 25 * math.pi / 2}
    picture = draw([(0, 0, HALF)] * 2, [RED, BLUE], glow=True, camera=quarter_turn_a_frame)
    assert place(picture, RED + BLUE) == (75, 50)


def test_lines_join_pairs_and_a_strip_joins_all(cpu):
    corners = [(-HALF, HALF, 0), (HALF, HALF, 0), (HALF, -HALF, 0), (-HALF, -HALF, 0)]
    lit = [draw(corners, GREEN, mode).any(axis=2).sum() for mode in ("lines", "line_strip")]
    assert lit == pytest.approx([100, 150], abs=4)


@pytest.fixture
def gl():
    """A user's own context."""
    with lw.Canvas(1, 1, headless=True) as canvas:
        yield canvas._surface.gl


def test_a_users_buffer_goes_to_a_kernel_and_back(device, gl):
    storage = gl.buffer(np.arange(8, dtype=np.float32))
    with lw.GLBuffer(storage.glo) as buffer:
        for start in (0, 10):
            storage.write(np.float32([start]))
            with buffer.map(dtype=np.float32) as values:
                increment[1, 8, lw.stream()](values)
            assert np.frombuffer(storage.read(), np.float32)[0] == start + 1
        assert np.frombuffer(storage.read(), np.float32)[1:].tolist() == [*range(3, 10)]

        storage.orphan(64)
        storage.write(np.arange(16, dtype=np.int32))
        with buffer.map((-1, 4), np.int32, access="read") as values:
            assert np.array_equal(values.copy_to_host(), np.arange(16).reshape(4, 4))
            with pytest.raises(lw.ArgumentError, match="read-only"):
                values.fill(0)


def test_use_after_unmapping_is_an_error(device, gl):
    with lw.GLBuffer(gl.buffer(reserve=32).glo) as buffer:
        with buffer.map(dtype=np.float32) as values:
            view = values[2:]
            increment[1, 2](values)
            increment[1, 2](values)
        uses = [
            lambda: increment[1, 2](values),
            lambda: increment[1, 2](view),
            lambda: np.asarray(view),
            lambda: values[1:].fill(0),
            lambda: values + 1,
        ]
        for use in uses:
            with pytest.raises(lw.Error, match="has been unmapped"):
                use()


def test_no_view_of_a_host_mapping_can_outlive_it(cpu, gl):
    with lw.GLBuffer(gl.buffer(reserve=32).glo) as buffer, buffer.map() as values:
        for view in (np.from_dlpack, lambda array: np.asarray(array, copy=False)):
            with pytest.raises((BufferError, ValueError)):
                view(values)


def test_misuse_of_a_buffer_is_named(cpu, gl):
    storage = gl.buffer(reserve=32)
    for wrong, message in [(12345, "not a buffer"), (storage, r"\.glo")]:
        with pytest.raises(lw.ArgumentError, match=message):
            lw.GLBuffer(wrong)
    buffer = lw.GLBuffer(storage.glo)
    with pytest.raises(lw.ArgumentError, match="32 bytes"), buffer.map((3, 3), np.float32):
        pass
    with buffer.map(), pytest.raises(lw.Error, match="mapped already"), buffer.map():
        pass
    storage.release()
    with pytest.raises(lw.ArgumentError, match="not a buffer"), buffer.map():
        pass


def test_a_buffer_needs_a_context(cpu):
    with pytest.raises(lw.DeviceError, match="no OpenGL context"):
        lw.GLBuffer(1)
