"""Lending an OpenGL buffer to kernels: an optional part of a back end.

Every device can do it by copying, and the host by mapping. A back end that can do better has a
module `gl` whose `share(backend, name)` returns a `SharedBuffer`, or None where its driver cannot
reach that OpenGL context. Every call here needs the buffer's context to be current.
"""

import contextlib
import importlib
import importlib.util
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal

import numpy as np

from lanewise.backends import opengl
from lanewise.backends.interface import Backend, Buffer, Extent, Place, Queue, Window

Sharing = Literal["shared", "mapped", "copied"]


class SharedBuffer(ABC):
    """A buffer object that belongs to kernels while it is mapped, and to OpenGL otherwise."""

    sharing: Sharing

    def __init__(self, backend: Backend, name: int) -> None:
        self.backend = backend
        self.name = name
        self.nbytes = opengl.buffer_size(name)

    @abstractmethod
    def map(self, queue: Queue, changed: bool = True) -> Buffer:
        """The buffer's contents. `changed` is whether OpenGL wrote to it since it was unmapped."""

    @abstractmethod
    def unmap(self, queue: Queue, written: bool = True) -> None:
        """Give it back. OpenGL sees what the work that `queue` follows has written."""

    def close(self) -> None:  # noqa: B027
        """Let go of the buffer, which is not mapped."""


class MappedBuffer(SharedBuffer):
    """Kernels that run on the host write straight into OpenGL's mapping."""

    sharing: Sharing = "mapped"

    def map(self, queue: Queue, changed: bool = True) -> Buffer:
        address = opengl.map_buffer(self.name, opengl.READ_WRITE)
        return self.backend.adopt(address, self.nbytes, self)

    def unmap(self, queue: Queue, written: bool = True) -> None:
        opengl.unmap_buffer(self.name)


class CopiedBuffer(SharedBuffer):
    """Kernels work on a twin, which the device copies straight into OpenGL's mapping."""

    sharing: Sharing = "copied"
    _twin: Buffer | None = None

    def map(self, queue: Queue, changed: bool = True) -> Buffer:
        twin = self._twin or self.backend.allocate(self.nbytes)
        if changed or self._twin is None:
            with self._mapping(opengl.READ_ONLY) as mapping:
                queue.copy(Place(twin), mapping, Extent(self.nbytes))
        self._twin = twin
        return twin

    def unmap(self, queue: Queue, written: bool = True) -> None:
        if written and self._twin and opengl.buffer_size(self.name) == self.nbytes:
            with self._mapping(opengl.WRITE_ONLY) as mapping:
                queue.copy(mapping, Place(self._twin), Extent(self.nbytes))

    def close(self) -> None:
        self._twin = None

    @contextlib.contextmanager
    def _mapping(self, access: int) -> Iterator[Place]:
        address = opengl.map_buffer(self.name, access)
        try:
            yield Place(np.asarray(Window(self, address, self.nbytes)))
        finally:
            opengl.unmap_buffer(self.name)


def share(backend: Backend, name: int) -> SharedBuffer:
    """The quickest way that this device has to the buffer."""
    if backend.is_host:
        return MappedBuffer(backend, name)
    module = type(backend).__module__.rpartition(".")[0] + ".gl"
    if importlib.util.find_spec(module):
        shared: SharedBuffer | None = importlib.import_module(module).share(backend, name)
        if shared is not None:
            return shared
    return CopiedBuffer(backend, name)
