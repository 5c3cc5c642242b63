"""Elementwise work on NumPy arrays: in place on the CPU, and through a pipeline elsewhere."""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lanewise.arrays.elementwise import Elementwise, result_like
from lanewise.errors import ArgumentError
from lanewise.runtime import host, interop, transfers
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.creation import to_device
from lanewise.runtime.device import Device
from lanewise.runtime.host_copy import pieces

CHUNK_BYTES = 32 << 20  # of the largest array, at a time
_IN_FLIGHT = 3  # chunks: one going up, one computed, one coming down


def operand(given: Any) -> Any:
    """A number, a device array or a NumPy array."""
    if isinstance(given, Array | int | float | complex | np.number | np.bool_):
        return given
    if isinstance(given, np.ma.MaskedArray):
        raise ArgumentError("a kernel cannot see a masked array's mask; pass array.filled()")
    found = interop.as_array_or_host(given)
    if isinstance(found, np.ndarray) and found.dtype.kind not in "biufcV":
        raise ArgumentError(
            f"expected numbers or an array of them, not {type(given).__name__} of {found.dtype}"
        )
    return found


def _is_viewable(device: Device, data: NDArray[Any]) -> bool:
    return device.backend.is_host and data.flags.aligned and data.dtype == host.native(data.dtype)


def placed(x: Any, device: Device, stream: StreamLike = 0) -> Any:
    """The operand where a kernel on the device can read it."""
    if not isinstance(x, np.ndarray):
        return x
    return (
        interop.from_host(device, x)
        if _is_viewable(device, x)
        else to_device(x, stream, device=device)
    )


def run(
    work: Elementwise,
    device: Device,
    out: NDArray[Any],
    operands: Sequence[Any],
    stream: StreamLike,
) -> None:
    """Computes into a NumPy array."""
    if not out.flags.writeable:
        raise ArgumentError("`out` is read-only")
    if _is_viewable(device, out):
        return work.run(placed(out, device), [placed(x, device, stream) for x in operands], stream)
    widest = max(x.itemsize for x in (out, *operands) if hasattr(x, "itemsize"))
    if out.size * widest <= CHUNK_BYTES or any(isinstance(x, Array) for x in operands):
        return _started(work, device, out, operands, stream)()

    from concurrent.futures import Future, ThreadPoolExecutor

    operands = [x.copy() if _is_overtaken(x, out) else x for x in operands]
    device.resolve(stream).synchronize()
    streams = [device.stream() for _ in range(_IN_FLIGHT)]
    # This thread uploads and launches; another fetches results, so the bus is busy both ways.
    with ThreadPoolExecutor(1) as downloader:
        coming: deque[Future[Any]] = deque()
        for chunk, own in zip(pieces(out.shape, widest, CHUNK_BYTES), cycle(streams)):
            if len(coming) == _IN_FLIGHT:
                coming.popleft().result()
            parts = [_part(x, chunk, out.ndim) for x in operands]
            coming.append(downloader.submit(_started(work, device, out[chunk], parts, own)))
        for download in coming:
            download.result()


def _started(
    work: Elementwise,
    device: Device,
    out: NDArray[Any],
    operands: Sequence[Any],
    stream: StreamLike,
) -> Callable[[], None]:
    """Uploads and launches. What it returns fetches the result."""
    operands = [placed(x, device, stream) for x in operands]
    result = result_like(device, out.shape, host.native(out.dtype), operands)
    work.run(result, operands, stream, fresh=True)
    return partial(transfers.download, out, result, device.resolve(stream))


def _is_overtaken(x: Any, out: NDArray[Any]) -> bool:
    """Whether storing one chunk could change what another is yet to read."""
    if not isinstance(x, np.ndarray) or not np.may_share_memory(x, out):
        return False
    return x.__array_interface__ != out.__array_interface__


def _part(x: Any, chunk: tuple[Any, ...], ndim: int) -> Any:
    """What broadcasts to that piece of an array of ``ndim`` axes."""
    if not isinstance(x, np.ndarray):
        return x
    x = x[(None,) * (ndim - x.ndim) + (...,)]
    pairs = zip(x.shape, chunk, strict=False)
    return x[*(part if size > 1 else 0 for size, part in pairs), ...]
