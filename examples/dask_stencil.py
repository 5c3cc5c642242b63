"""A stencil kernel over a Dask array. Each worker compiles it for its own default device."""

import dask.array as da
import numpy as np
from distributed import Client

import lanewise as lw


@lw.jit
def blur(image, out):
    y, x = lw.grid(2)
    if 0 < y < image.shape[0] - 1 and 0 < x < image.shape[1] - 1:
        out[y, x] = (image[y - 1, x] + image[y + 1, x] + image[y, x - 1] + image[y, x + 1]) / 4


def blur_chunk(chunk):
    out = np.zeros_like(chunk)
    blur.forall(chunk.shape)(chunk, out)
    return out


def blurred(image, steps):
    """A lazy result. Dask gives each chunk a border from its neighbours, and trims it after."""
    result = da.from_array(image, chunks=256)
    for _ in range(steps):
        result = result.map_overlap(blur_chunk, depth=1, boundary="nearest", meta=image[:0, :0])
    return result


def reference(image, steps):
    for _ in range(steps):
        padded = np.pad(image, 1, mode="edge")
        image = (padded[:-2, 1:-1] + padded[2:, 1:-1] + padded[1:-1, :-2] + padded[1:-1, 2:]) / 4
    return image


def main():
    image = np.random.default_rng(1).random((1000, 1000), np.float32)
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        np.testing.assert_allclose(blurred(image, 3).compute(), reference(image, 3), rtol=1e-6)
    print("the blur is right")


if __name__ == "__main__":
    main()
