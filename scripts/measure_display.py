"""Time the plasma example's frames with no window, and watch the memory that they use.

Usage: python scripts/measure_display.py [DEVICE [WIDTH HEIGHT [FRAMES]]]
"""

import runpy
import sys
from pathlib import Path
from time import perf_counter

import numpy as np

import lanewise as lw

plasma = runpy.run_path(str(Path(__file__).parents[1] / "examples/plasma.py"))["plasma"]
WARM_UP = 20


def memory(device):
    """MiB that the process holds, and that are in use on the device."""
    resident = int(Path("/proc/self/statm").read_text().split()[1]) * 4096
    free, total = device.memory_info()
    return np.array([resident, total - free]) / 2**20


def live(device, width, height, frames):
    """From the kernel's launch until OpenGL has the frame in a texture."""
    with lw.Canvas(width, height, headless=True, frames=WARM_UP + frames) as canvas:
        for frame in canvas:
            if frame.index == WARM_UP:
                canvas._surface.gl.finish()
                before, start = memory(device), perf_counter()
            plasma.forall((width, height))(frame.pixels, frame.time)
        canvas._surface.gl.finish()
        report(f"{canvas.sharing} pixel buffer", start, frames)
        host, gpu = memory(device) - before
        print(f"growth over {frames:,} frames: {host:.1f} MiB on the host, {gpu:.1f} on the device")


def by_hand(device, width, height, frames):
    """The kernel alone, and the usual way to a texture: download, then upload."""
    pixels = lw.device_array((height, width, 4), np.uint8)
    copy = pixels.copy_to_host()
    with lw.Canvas(width, height, headless=True) as canvas:
        gl, texture = canvas._surface.gl, canvas._surface.picture.color_attachments[0]
        for label, through_host in [("kernel alone", False), ("through the host", True)]:
            for index in range(-WARM_UP, frames):
                if index == 0:
                    start = perf_counter()
                plasma.forall((width, height))(pixels, index / 25)
                device.synchronize()
                if through_host:
                    texture.write(pixels.copy_to_host(copy))
                    gl.finish()
            report(label, start, frames)


def report(label, start, frames):
    seconds = (perf_counter() - start) / frames
    print(f"{label}: {seconds * 1e3:.2f} ms, {1 / seconds:.0f} frames a second")


def main(name=None, width=1920, height=1080, frames=1000):
    with lw.device(name) as device:
        print(f"{device.properties.name}, {width} x {height}")
        live(device, int(width), int(height), int(frames))
        by_hand(device, int(width), int(height), min(int(frames), 100))


if __name__ == "__main__":
    main(*sys.argv[1:])
