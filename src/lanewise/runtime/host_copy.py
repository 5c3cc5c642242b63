"""Copies between NumPy arrays on several cores."""

import itertools
import math
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.runtime import copier, host, layout
from lanewise.runtime.layout import Shape
from lanewise.runtime.pinning import HUGE_PAGE

Key = tuple[int | slice, ...]

_NATIVE_FROM = 256 << 10
_THREADED_FROM = 2 << 20
_SHORTEST_ROW = 64  # NumPy is quicker with shorter ones
_UNIT = 128 << 10


def copy(target: NDArray[Any], source: NDArray[Any], streaming: bool = False) -> None:
    """Like `np.copyto` for arrays of one shape. `streaming` is for a target that no core reads."""
    nbytes = target.nbytes
    if nbytes < _NATIVE_FROM or not target.ndim or np.may_share_memory(target, source):
        np.copyto(target, source)
    elif target.dtype != source.dtype or not _copied_natively(target, source, streaming):
        _copy_with_numpy(target, source)


def _copied_natively(target: NDArray[Any], source: NDArray[Any], streaming: bool) -> bool:
    if not (copier.available() and target.flags.writeable):
        return False
    if target.flags.c_contiguous and source.flags.c_contiguous:
        rows = target.nbytes, 1, 0, 0
    else:
        boxes = layout.boxes(target.shape, target.itemsize, target.strides, source.strides)
        width, height, depth = boxes.extent
        if boxes.outer or depth > 1 or width < _SHORTEST_ROW:
            return False
        rows = width, height, boxes.row.target, boxes.row.source
    # Threads that fault on the same new huge page would each clear one.
    unit = HUGE_PAGE if target.nbytes >= 2 * HUGE_PAGE * copier.threads() else _UNIT
    copier.copy(host.address_of(target), host.address_of(source), *rows, unit, streaming)
    return True


def _copy_with_numpy(target: NDArray[Any], source: NDArray[Any]) -> None:
    if target.nbytes < _THREADED_FROM or copier.threads() == 1:
        np.copyto(target, source)
        return
    from concurrent.futures import ThreadPoolExecutor

    keys = pieces(target.shape, target.itemsize, -(-target.nbytes // copier.threads()))
    with ThreadPoolExecutor(copier.threads()) as pool:
        list(pool.map(lambda key: np.copyto(target[key], source[key]), keys))


def pieces(shape: Shape, itemsize: int, most_bytes: int) -> Iterator[Key]:
    """Cuts an array into even pieces of at most that size, in C order."""
    limit = max(1, most_bytes // itemsize)
    axis = next(axis for axis in range(len(shape)) if math.prod(shape[axis + 1 :]) <= limit)
    count = -(-shape[axis] // (limit // math.prod(shape[axis + 1 :])))
    step = -(-shape[axis] // count)
    for outer in itertools.product(*map(range, shape[:axis])):
        for start in range(0, shape[axis], step):
            yield (*outer, slice(start, start + step))
