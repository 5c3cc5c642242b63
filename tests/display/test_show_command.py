"""`lanewise show`, and the examples that draw."""

import re
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image
from xscreen import eventually

import lanewise as lw
from lanewise.cli.show import show

EXAMPLES = Path(__file__).parents[2] / "examples"

SOURCES = {
    "x_first.py": """import lanewise as lw
@lw.jit
def draw(pixels, time, blue=0):
    x, y = lw.grid(2)
    pixels[y, x] = x, y, blue + time * 100, 255
if __name__ == "__main__":
    raise SystemExit("this part is not run")
""",
    "rows_first.py": """import lanewise as lw
@lw.jit
def other(pixels): pass
@lw.jit
def rows_first(pixels, frame, blue):
    row, column = lw.grid(2)
    pixels[row, column] = column, row, blue + frame * 4, 255
""",
    "bytes.cu": """__global__ void draw(uchar4 *out, int W, int H, float t, int blue) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < W && y < H) out[y * W + x] = make_uchar4(x, y, blue + t * 100 + 0.5f, 0);
}""",
    "floats.cl": """__kernel void draw(__global float4 *out, int width, float time, float blue) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * width + x] = (float4)(x, y, blue + time * 100, 255) / 255;
}""",
    "packed.cl": """kernel void draw(global uint *out, int pitch, int2 mouse, int blue, int frame) {
    int x = get_global_id(0), y = get_global_id(1);
    out[y * pitch / 4 + x] = x | y << 8 | (blue + frame * (mouse.x - mouse.y)) << 16;
}""",
}


@pytest.mark.parametrize("name", SOURCES)
def test_each_language_draws_the_same_picture(egl, device, tmp_path, name):
    language = {"cu": "cuda", "cl": "opencl"}.get(name[-2:], device.properties.languages[0])
    if language not in device.properties.languages:
        pytest.skip(f"{device} does not run {name}")
    (tmp_path / name).write_text(SOURCES[name])
    show(tmp_path / name, None, ["blue=7"], "38x30", device.name, tmp_path / "a.png", 2, 25)
    y, x = np.indices((30, 38))
    assert np.array_equal(Image.open(tmp_path / "a-0001.png"), np.dstack([x, y, x * 0 + 11]))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "has no kernel"),
        ("__global__ void a(int *p) {}\n__global__ void b(int *p) {}", "a, b: choose one"),
        ("__global__ void a(int width) {}", "must be the picture"),
        ("__global__ void a(int *p, float zoom) {}", "takes zoom: give each with --set"),
    ],
)
def test_a_file_that_is_no_image_kernel_is_explained(egl, tmp_path, text, message):
    (tmp_path / "k.cu").write_text(text)
    with pytest.raises(lw.ArgumentError, match=message):
        show(tmp_path / "k.cu", device="cpu", output=tmp_path / "a.png")
    assert not (tmp_path / "a.png").exists()


def test_saving_reloads_and_a_mistake_keeps_the_last_good_kernel(screen, tmp_path):
    file, log = tmp_path / "my kernel.py", tmp_path / "log"

    def save(red, first_line="import lanewise as lw"):
        body = f"x, y = lw.grid(2)\n    pixels[y, x] = {red}, keys, frame % 256, 255"
        file.write_text(f"{first_line}\n@lw.jit\ndef draw(pixels, keys, frame):\n    {body}\n")

    def runs(red, green=0):
        eventually(lambda: (window.pixels()[..., :2] == (red, green)).all())
        before = window.pixels()
        return eventually(lambda: (window.pixels() != before).any())

    save("missing")
    words = [sys.executable, "-m", "lanewise", "show", file, "--size", "40x30", "--device", "cpu"]
    with log.open("w") as errors, subprocess.Popen(words, stderr=errors) as process:
        try:
            window = screen.window("my kernel.py", unless=process.poll)
            eventually(lambda: "my kernel.py:5" in log.read_text())
            save(10)
            assert runs(10)
            save(20, "import lanewise as lw; 1 / 0")
            eventually(lambda: "ZeroDivisionError" in log.read_text())
            window.resize(64, 48)
            assert runs(10)
            save("30 + pixels[y + keys * 1000, x, 3] // 256")
            assert runs(30)
            window.do("keydown", "Right")
            assert runs(10, green=2)
            window.do("keyup", "Right", "key", "Escape")
            assert process.wait(30) == 0
        finally:
            process.kill()
            print(log.read_text())
    assert log.read_text().count("The last good kernel keeps running") == 2
    assert "lanewise/display" not in log.read_text()


@pytest.mark.parametrize("name", ["plasma", "mandelbrot", "nbody"])
def test_the_examples_draw_the_same_on_every_device(egl, tmp_path, monkeypatch, name):
    pictures = []
    for device in lw.devices():
        if "float64" in device.properties.features:
            monkeypatch.setenv("LANEWISE_OUTPUT", str(tmp_path / "a.png"))
            with device:
                runpy.run_path(str(EXAMPLES / f"{name}.py"), run_name="__main__")
            pictures.append(np.asarray(Image.open(tmp_path / "a.png"), int))
    assert len(np.unique(pictures[0] @ [1, 256, 65536])) > 5
    assert all(np.mean(abs(picture - pictures[0]) > 2) < 0.01 for picture in pictures)


def test_the_manuals_code_runs(egl, cpu, tmp_path, monkeypatch):
    page = (EXAMPLES.parent / "docs/display.md").read_text()
    monkeypatch.setenv("LANEWISE_OUTPUT", str(tmp_path / "a.png"))
    blocks = re.findall(r"^```(python|c)\n(.*?)^```", page, re.MULTILINE | re.DOTALL)
    assert len(blocks) == 3
    for number, (language, code) in enumerate(blocks):
        file = tmp_path / f"{number}.{'cu' if language == 'c' else 'py'}"
        file.write_text(code)
        show(file, constants=["frequency=12.5"]) if language == "c" else runpy.run_path(str(file))
        assert np.asarray(Image.open(tmp_path / "a.png")).std() > 1
        (tmp_path / "a.png").unlink()
