"""The Mandelbrot set. The wheel zooms at the cursor, dragging pans, and R starts over."""

import math

import lanewise as lw

WHOLE_SET = complex(-0.7, 0), 2.6  # the centre of the view, and its height


@lw.jit
def mandelbrot(pixels, corner, step, limit):
    x, y = lw.grid(2)
    c = corner + complex(x, -y) * step
    z, count = c, 0
    while count < limit and z.real * z.real + z.imag * z.imag < 256:
        z = z * z + c
        count += 1
    if count == limit:
        pixels[y, x] = 0, 0, 0, 255
        return
    # How far z got says how early in the last step it escaped, which removes the bands.
    escape = lw.float32(count) + 4 - math.log2(math.log2(lw.float32(z.real**2 + z.imag**2)))
    phase = 0.75 * math.sqrt(escape)
    for channel in range(3):
        pixels[y, x, channel] = int(127.5 - 127 * math.cos(phase - 0.6 + 0.45 * channel))
    pixels[y, x, 3] = 255


if __name__ == "__main__":
    centre, height = WHOLE_SET
    for frame in lw.Canvas(960, 640, title="Mandelbrot", fill=True):
        if "r" in frame.pressed:
            centre, height = WHOLE_SET
        middle = complex(frame.width, -frame.height) / 2
        cursor = complex(frame.mouse[0], -frame.mouse[1]) - middle
        held = centre + (cursor - complex(frame.drag[0], -frame.drag[1])) * height / frame.height
        height = min(max(height * 0.8**frame.wheel, 1e-12), 8)
        step = height / frame.height
        centre = held - cursor * step  # what was under the cursor stays there
        limit = round(200 + 50 * math.log2(max(1 / height, 1)))
        launch = mandelbrot.forall((frame.width, frame.height))
        launch(frame.pixels, centre - middle * step, step, limit)
