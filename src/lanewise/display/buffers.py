"""OpenGL buffer objects as device arrays, for programs that do their own drawing."""

import contextlib
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Literal, Self

import numpy as np
from numpy.typing import DTypeLike

from lanewise.backends import gl_interface, opengl
from lanewise.backends.gl_interface import Sharing
from lanewise.errors import ArgumentError, Error
from lanewise.runtime import layout
from lanewise.runtime.array import Array
from lanewise.runtime.device import Device
from lanewise.runtime.device import device as find_device
from lanewise.runtime.memory import Memory

Access = Literal["read_write", "read", "write"]


class GLBuffer:
    """An OpenGL buffer, registered by its id so that kernels can use it.

    Its context must be current whenever it is made, mapped, unmapped or closed.
    """

    def __init__(self, buffer_id: int, device: str | Device | None = None) -> None:
        self.device = find_device(device)
        try:
            self.id = operator.index(buffer_id)
        except TypeError:
            kind = type(buffer_id).__name__
            raise ArgumentError(f"expected a buffer's id (moderngl's .glo), not a {kind}") from None
        self._shared = gl_interface.share(self.device.backend, self.id)
        self._memory: Memory | None = None
        self._closed = False

    @property
    def sharing(self) -> Sharing:
        """How kernels reach it: "shared" on a GPU, "mapped" on the cpu, or else "copied"."""
        return self._shared.sharing

    @property
    def nbytes(self) -> int:
        return self._shared.nbytes

    @contextlib.contextmanager
    def map(
        self,
        shape: int | Sequence[int] = -1,
        dtype: DTypeLike = np.uint8,
        access: Access = "read_write",
    ) -> Iterator[Array]:
        """The start of the buffer as an array, which is valid until the `with` block ends.

        One size in `shape` may be -1, for as much as fits. `access="write"` promises that only
        kernels change the buffer, and `"read"` gives a read-only array. Each saves a copy.
        """
        if self._closed or self._memory is not None:
            state = "has been closed" if self._closed else "is mapped already"
            raise Error(f"OpenGL buffer {self.id} {state}")
        if access not in ("read_write", "read", "write"):
            raise ArgumentError(f"access is 'read_write', 'read' or 'write', not {access!r}")
        if opengl.buffer_size(self.id) != self.nbytes:  # it was given new storage
            self._shared.close()
            self._shared = gl_interface.share(self.device.backend, self.id)
        element = np.dtype(dtype)
        sizes = self._fit(shape, element)
        strides = layout.dense_strides(sizes, element.itemsize)
        buffer = self._shared.map(self.device.default_stream.queue, changed=access != "write")
        self._memory = Memory(buffer, writeable=access != "read", revocable=True)
        try:
            yield Array(self.device, self._memory, sizes, strides, element)
        finally:
            self._unmap()
        self.device.raise_faults()

    def close(self) -> None:
        """Unregister the buffer, which stays OpenGL's. Do this before deleting it."""
        if not self._closed:
            self._closed = True
            self._unmap()
            self._shared.close()

    def _unmap(self) -> None:
        memory, self._memory = self._memory, None
        if memory is not None:
            memory.revoke(f"was OpenGL buffer {self.id}, which has been unmapped")
            # The default stream follows all others, whichever of them the kernels ran on.
            self._shared.unmap(self.device.default_stream.queue, written=memory.writeable)

    def _fit(self, shape: int | Sequence[int], element: np.dtype[np.generic]) -> tuple[int, ...]:
        if element.hasobject or not element.itemsize or not element.isnative or element.shape:
            raise ArgumentError(f"a buffer holds numbers or records, not {element}")
        sizes = [operator.index(n) for n in (shape if isinstance(shape, Sequence) else [shape])]
        known = math.prod(size for size in sizes if size != -1) * element.itemsize
        if min(sizes, default=0) < -1 or sizes.count(-1) > 1 or known > self.nbytes:
            raise ArgumentError(
                f"{element} in the shape {shape} does not fit "
                f"the {self.nbytes:,} bytes of OpenGL buffer {self.id}"
            )
        return tuple(self.nbytes // (known or 1) if size == -1 else size for size in sizes)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
