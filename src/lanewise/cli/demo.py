"""`lanewise demo`."""

import time
from collections.abc import Callable
from typing import Annotated, Any, NamedTuple

import numpy as np
import typer
from numpy.typing import NDArray

import lanewise as lw


@lw.jit
def vector_add(a: Any, b: Any, c: Any) -> None:
    i = lw.grid(1)
    if i < c.size:
        c[i] = a[i] + b[i]


@lw.jit
def matrix_add(a: Any, b: Any, c: Any) -> None:
    column, row = lw.grid(2)
    if row < c.shape[0] and column < c.shape[1]:
        c[row, column] = a[row, column] + b[row, column]


@lw.jit
def fade(image: Any) -> None:
    x, y = lw.grid(2)
    if y < image.shape[0] and x < image.shape[1]:
        image[y, x] = image[y, x] * 0.5 + 1


class _Job(NamedTuple):
    title: str
    launch: Callable[..., None]
    arrays: list[Any]  # the last is the result
    expected: NDArray[Any]
    bytes_moved: int


def demo(
    device: Annotated[str | None, typer.Option(help="Run here, not on the default device.")] = None,
) -> None:
    """Run, verify and time a vector add, a matrix add and a pitched 2-D update."""
    with lw.device(device) as where:
        print(f"On {where} ({where.properties.name}):")
        right = [_report(job()) for job in (_vector_add, _matrix_add, _pitched_update)]
    if not all(right):
        raise typer.Exit(1)


def _vector_add() -> _Job:
    size = 4_000_000
    a, b = np.random.default_rng(1).random((2, size), np.float32)
    arrays = [lw.to_device(a), lw.to_device(b), lw.device_array_like(a)]
    launch = vector_add[-(-size // 256), 256]
    return _Job(f"vector add, {size:,} floats", launch, arrays, a + b, 3 * a.nbytes)


def _matrix_add() -> _Job:
    rows, columns = 2000, 2000
    a, b = np.random.default_rng(2).integers(0, 1000, (2, rows, columns), np.int32)
    arrays = [lw.to_device(a), lw.to_device(b), lw.device_array_like(a)]
    launch = matrix_add[(-(-columns // 64), -(-rows // 4)), (64, 4)]
    return _Job(f"matrix add, {rows} x {columns} integers", launch, arrays, a + b, 3 * a.nbytes)


def _pitched_update() -> _Job:
    height, width = 1080, 1930
    pixels = np.random.default_rng(3).random((height, width), np.float32)
    image = lw.to_device(pixels, pitched=True)
    launch = fade[(-(-width // 64), -(-height // 4)), (64, 4)]
    title = f"pitched update, {width} x {height}, pitch {image.pitch}"
    return _Job(title, launch, [image], pixels * 0.5 + 1, 2 * pixels.nbytes)


def _report(job: _Job) -> bool:
    first = _seconds(job)
    right = np.array_equal(job.arrays[-1].copy_to_host(), job.expected)
    best = min(_seconds(job) for _ in range(10))
    print(
        f"  {job.title:42}{'ok' if right else 'WRONG':6}{best * 1e3:7.3f} ms"
        f"{job.bytes_moved / best / 1e9:7.0f} GB/s   first call {first * 1e3:.0f} ms"
    )
    return right


def _seconds(job: _Job) -> float:
    lw.synchronize()
    start = time.perf_counter()
    job.launch(*job.arrays)
    lw.synchronize()
    return time.perf_counter() - start
