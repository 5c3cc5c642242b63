"""Arrays to colours and files, which needs no OpenGL."""

import io
import subprocess
import sys
import types

import numpy as np
import pytest
from PIL import Image

import lanewise as lw

COLORS = np.random.default_rng(0).integers(0, 256, (5, 7, 4), np.uint8)


@pytest.fixture
def saved(tmp_path):
    def save(array, **options):
        lw.save_image(array, tmp_path / "a picture.png", **options)
        return np.asarray(Image.open(tmp_path / "a picture.png"))

    return save


def test_colours_are_saved_as_they_are(device, saved):
    pitched = lw.to_device(COLORS, pitched=True)
    assert np.array_equal(saved(pitched), COLORS)
    assert np.array_equal(saved(pitched[1:, :, :3]), COLORS[1:, :, :3])


def test_colours_may_be_floats_wide_integers_or_records(saved):
    records = COLORS.view([(name, "u1") for name in "xyzw"])[..., 0]
    for array in (COLORS / 255, COLORS.astype(int), records, COLORS.tolist()):
        assert np.array_equal(saved(array), COLORS)


@pytest.mark.parametrize(
    "field",
    [
        np.array([[-128, 0, 127]], np.int8),
        np.array([[0, 2**63, 2**64 - 1]], np.uint64),
        np.array([[-60000, 0, 60000]], np.float16),
        np.array([[-1.7e308, 0, 1.7e308]]),
        np.array([[[1e-30], [2e-30], [3e-30]]], np.float32),
    ],
)
def test_a_field_spans_the_colour_map(saved, field):
    assert np.allclose(saved(field, colormap="gray")[0, :, 0], [0, 128, 255], atol=1)
    assert saved(field)[0, ::2].tolist() == [[0x44, 0x01, 0x54], [0xFD, 0xE7, 0x25]]


def test_limits_and_values_that_are_not_finite(saved):
    field = np.array([[np.nan, -np.inf, 1, 2, 6, np.inf]])
    blues = [(0, 0, 0), (0, 0, 255)]
    assert saved(field, colormap=blues)[0, 0].tolist() == [255, 0, 255]
    assert saved(field, colormap=blues)[0, 1:, 2].tolist() == [0, 0, 51, 255, 255]
    assert saved(field, colormap=blues, limits=(2, 1))[0, 1:, 2].tolist() == [255, 255, 0, 0, 0]
    assert (saved(np.full((2, 2), 7.0), colormap="gray") == 0).all()


@pytest.mark.parametrize(
    ("array", "options", "message"),
    [
        (np.zeros(5), {}, r"shape \(5,\)"),
        (np.zeros((3, 8, 8)), {}, r"shape \(3, 8, 8\)"),
        (np.zeros((0, 4)), {}, "not empty"),
        (np.zeros((2, 2), complex), {}, "abs"),
        (np.full((2, 2, 3), 300), {}, "up to 255"),
        (np.zeros((2, 2)), {"colormap": "jet"}, "viridis"),
        (np.zeros((2, 2)), {"limits": (1, 1)}, "two different"),
    ],
)
def test_what_is_no_picture_is_refused(saved, array, options, message):
    with pytest.raises(lw.ArgumentError, match=message):
        saved(array, **options)


def test_the_suffix_names_the_format(tmp_path):
    lw.save_image(COLORS, tmp_path / "a.JPG")
    assert Image.open(tmp_path / "a.JPG").format == "JPEG"
    with pytest.raises(lw.ArgumentError, match="image format"):
        lw.save_image(COLORS, tmp_path / "a.txt")


def test_saving_needs_no_opengl_and_a_window_says_what_it_lacks(tmp_path):
    program = """
import sys, lanewise as lw
sys.modules.update(moderngl=None, glfw=None)
lw.save_image([[1, 2]], "a.png")
def complain(action):
    try:
        action()
    except lw.DisplayError as error:
        print(error)
complain(lambda: lw.show([[1, 2]]))
del sys.modules["moderngl"], sys.modules["glfw"]
complain(lambda: lw.show([[1, 2]]))
complain(lambda: lw.Canvas(device="cpu"))
"""
    if sys.platform != "linux":
        pytest.skip("only on Linux can the screen be taken away")
    command = ["env", "-u", "DISPLAY", "-u", "WAYLAND_DISPLAY", sys.executable, "-c", program]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    library, still, live = done.stdout.splitlines()
    assert (tmp_path / "a.png").exists()
    assert "pip install moderngl" in library
    assert "no display" in still and "save_image" in still
    assert "no display" in live and "output=" in live


@pytest.fixture
def notebook(monkeypatch):
    """The pictures that a front end is sent."""
    shell = pytest.importorskip("IPython.core.interactiveshell").InteractiveShell.instance()
    sent = []
    monkeypatch.setattr(shell, "kernel", types.SimpleNamespace(), raising=False)
    monkeypatch.setattr(shell.display_formatter, "active_types", ["image/png"])
    monkeypatch.setattr(shell.display_pub, "publish", lambda data, **_: sent.append(data))
    yield lambda: [np.asarray(Image.open(io.BytesIO(decode(d["image/png"])))) for d in sent]
    shell.clear_instance()


def decode(png):
    import base64

    return base64.b64decode(png) if isinstance(png, str) else png


def test_a_notebook_gets_the_picture_inline(notebook):
    lw.show(COLORS)
    (picture,) = notebook()
    step = picture.shape[0] // len(COLORS)
    assert step > 1
    assert np.array_equal(picture[::step, ::step], COLORS[..., :3])


def test_a_notebook_gets_each_frame_of_a_canvas(egl, cpu, notebook):
    for frame in lw.Canvas(4, 4, frames=3, fps=1000):
        frame.pixels.fill(frame.index)
    assert [picture.max() for picture in notebook()] == [0, 1, 2]
