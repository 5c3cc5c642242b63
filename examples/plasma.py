"""A plasma, drawn by a kernel straight into the window's pixel buffer.

To edit it while it runs: lanewise show examples/plasma.py
"""

import math

import lanewise as lw


@lw.jit(device=True)
def shade(phase):
    return int(127.5 + 127 * math.sin(phase))


@lw.jit
def plasma(pixels, time):
    x, y = lw.grid(2)
    t, scale = lw.float32(time), lw.float32(9 / pixels.shape[0])
    u, v = lw.float32(x) * scale, lw.float32(y) * scale
    # Bend the plane with two slow waves, and lay rings and stripes on it.
    u, v = u + 1.5 * math.sin(0.6 * v + t), v + 1.5 * math.cos(0.5 * u - t)
    rings = math.sin(math.sqrt((u - 8) ** 2 + (v - 4.5) ** 2) - 2 * t)
    phase = 1.3 * (rings + math.sin(0.4 * (u + v))) + t
    pixels[y, x] = shade(phase), shade(phase + 1.2), shade(phase + 2.6), 255


if __name__ == "__main__":
    for frame in lw.Canvas(960, 540, title="Plasma", fill=True):
        plasma.forall((frame.width, frame.height))(frame.pixels, frame.time)
