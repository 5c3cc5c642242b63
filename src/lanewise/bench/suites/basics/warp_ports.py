# mypy: ignore-errors
"""The kernels that need no shared memory, for Warp. Each takes the C kernel's arguments.

Warp launches by size, so each name is a pair: the kernel, and its size given the arguments.
"""

import warp as wp

floats, ints = wp.array(dtype=float), wp.array2d(dtype=int)
image = wp.array2d(dtype=float)


def sized(size):
    return lambda function: (wp.kernel(function, enable_backward=False, module="unique"), size)


@sized(lambda a, *_: a.shape)
def vector_add(a: floats, b: floats, c: floats, n: int):
    i = wp.tid()
    c[i] = a[i] + b[i]


@sized(lambda a, *_: a.shape)
def matrix_add(a: ints, b: ints, c: ints, rows: int, cols: int):
    row, col = wp.tid()
    c[row, col] = a[row, col] + b[row, col]


@sized(lambda src, dst, pitch, width, height: (height, width))
def pitched_stencil(src: image, dst: image, pitch: wp.uint64, width: int, height: int):
    y, x = wp.tid()
    around = src[y, wp.max(x - 1, 0)] + src[y, wp.min(x + 1, width - 1)]
    around += src[wp.max(y - 1, 0), x] + src[wp.min(y + 1, height - 1), x]
    dst[y, x] = 0.5 * src[y, x] + 0.125 * around


@sized(lambda pixels, *_: pixels.shape[:2])
def plasma(pixels: wp.array3d(dtype=wp.uint8), width: int, height: int, time: float):
    y, x = wp.tid()
    u, v = 12.0 * float(x) / float(width), 12.0 * float(y) / float(height)
    phase = wp.sin(u + time) + wp.cos(v - time) + wp.sin(0.5 * (u + v) + time)
    pixels[y, x, 0] = wp.uint8(127.5 + 127.0 * wp.sin(phase))
    pixels[y, x, 1] = wp.uint8(127.5 + 127.0 * wp.cos(phase))
    pixels[y, x, 2] = wp.uint8(127.5 + 127.0 * wp.sin(phase + 2.0))
    pixels[y, x, 3] = wp.uint8(255)


@sized(lambda counts, *_: counts.shape)
def mandelbrot(
    counts: ints, width: int, height: int, left: float, top: float, pixel: float, max_iter: int
):
    y, x = wp.tid()
    cr, ci = left + float(x) * pixel, top + float(y) * pixel
    zr = wp.float32(0)
    zi = wp.float32(0)
    count = wp.int32(0)
    while count < max_iter and zr * zr + zi * zi <= 4.0:
        following = zr * zr - zi * zi + cr
        zi = 2.0 * zr * zi + ci
        zr = following
        count += 1
    counts[y, x] = count


@wp.func
def _normal_cdf(x: float):
    t = 1.0 / (1.0 + 0.2316419 * wp.abs(x))
    series = 1.781477937 + t * (-1.821255978 + t * 1.330274429)
    series = t * (0.31938153 + t * (-0.356563782 + t * series))
    tail = 0.39894228 * wp.exp(-0.5 * x * x) * series
    return wp.where(x > 0.0, 1.0 - tail, tail)


@sized(lambda spot, *_: spot.shape)
def black_scholes(
    spot: floats, strike: floats, years: floats, call: floats, put: floats,
    rate: float, vol: float, n: int,
):  # fmt: skip
    i = wp.tid()
    s, k, t = spot[i], strike[i], years[i]
    spread = vol * wp.sqrt(t)
    d1 = (wp.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
    n1, n2 = _normal_cdf(d1), _normal_cdf(d1 - spread)
    discounted = k * wp.exp(-rate * t)
    call[i] = s * n1 - discounted * n2
    put[i] = discounted * (1.0 - n2) - s * (1.0 - n1)
