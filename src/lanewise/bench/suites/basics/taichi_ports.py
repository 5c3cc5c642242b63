# mypy: ignore-errors
"""The kernels that need no shared memory, for Taichi. Each takes the C kernel's arguments."""

import taichi as ti

array = ti.types.ndarray()


@ti.kernel
def vector_add(a: array, b: array, c: array, n: int):
    for i in range(n):
        c[i] = a[i] + b[i]


@ti.kernel
def matrix_add(a: array, b: array, c: array, rows: int, cols: int):
    for row in range(rows):
        for col in range(cols):
            c[row, col] = a[row, col] + b[row, col]


@ti.kernel
def pitched_stencil(src: array, dst: array, pitch: ti.u64, width: int, height: int):
    for y in range(height):
        for x in range(width):
            around = src[y, max(x - 1, 0)] + src[y, min(x + 1, width - 1)]
            around += src[max(y - 1, 0), x] + src[min(y + 1, height - 1), x]
            dst[y, x] = 0.5 * src[y, x] + 0.125 * around


@ti.kernel
def plasma(pixels: array, width: int, height: int, time: float):
    for y in range(height):
        for x in range(width):
            u, v = 12.0 * x / width, 12.0 * y / height
            phase = ti.sin(u + time) + ti.cos(v - time) + ti.sin(0.5 * (u + v) + time)
            pixels[y, x, 0] = ti.u8(127.5 + 127.0 * ti.sin(phase))
            pixels[y, x, 1] = ti.u8(127.5 + 127.0 * ti.cos(phase))
            pixels[y, x, 2] = ti.u8(127.5 + 127.0 * ti.sin(phase + 2.0))
            pixels[y, x, 3] = ti.u8(255)


@ti.kernel
def mandelbrot(
    counts: array, width: int, height: int, left: float, top: float, pixel: float, max_iter: int
):
    for y, x in ti.ndrange(height, width):
        cr, ci = left + x * pixel, top + y * pixel
        zr, zi, count = 0.0, 0.0, 0
        while count < max_iter and zr * zr + zi * zi <= 4.0:
            zr, zi = zr * zr - zi * zi + cr, 2.0 * zr * zi + ci
            count += 1
        counts[y, x] = count


@ti.func
def _normal_cdf(x):
    t = 1.0 / (1.0 + 0.2316419 * abs(x))
    series = 1.781477937 + t * (-1.821255978 + t * 1.330274429)
    series = t * (0.31938153 + t * (-0.356563782 + t * series))
    tail = 0.39894228 * ti.exp(-0.5 * x * x) * series
    return ti.select(x > 0.0, 1.0 - tail, tail)


@ti.kernel
def black_scholes(
    spot: array, strike: array, years: array, call: array, put: array,
    rate: float, vol: float, n: int,
):  # fmt: skip
    for i in range(n):
        s, k, t = spot[i], strike[i], years[i]
        spread = vol * ti.sqrt(t)
        d1 = (ti.log(s / k) + (rate + 0.5 * vol * vol) * t) / spread
        n1, n2 = _normal_cdf(d1), _normal_cdf(d1 - spread)
        discounted = k * ti.exp(-rate * t)
        call[i] = s * n1 - discounted * n2
        put[i] = discounted * (1.0 - n2) - s * (1.0 - n1)
