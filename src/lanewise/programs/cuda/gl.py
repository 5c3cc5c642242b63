"""Sharing with OpenGL. Kernels write straight into a buffer's mapping; a texture is copied."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import partial

from lanewise.backends import opengl
from lanewise.backends.interface import Extent
from lanewise.errors import ArgumentError, DeviceError
from lanewise.programs import gl_textures, memory, observer
from lanewise.programs.cuda import arrays
from lanewise.programs.cuda.errors import CudaError, require
from lanewise.programs.cuda.properties import require_device
from lanewise.programs.cuda.streams import streams
from lanewise.programs.declarations import C, CData, ffi, give
from lanewise.programs.handles import Handles
from lanewise.programs.observer import Allocation


@contextlib.contextmanager
def _calling_opengl() -> Iterator[None]:
    try:
        yield
    except ArgumentError:
        raise CudaError from None
    except DeviceError:
        raise CudaError("InvalidGraphicsContext") from None


class _Resource(ABC):
    mapped = False

    def __init__(self, flags: int) -> None:
        self.flags = flags

    @abstractmethod
    def map(self) -> None: ...

    @abstractmethod
    def unmap(self) -> None: ...

    def close(self) -> None:
        if self.mapped:
            _set_mapped([self], False)


class _Buffer(_Resource):
    allocation: Allocation

    def __init__(self, name: int, flags: int) -> None:
        super().__init__(flags)
        self.name = name
        opengl.buffer_size(name)

    def map(self) -> None:
        nbytes = opengl.buffer_size(self.name)
        self.allocation = memory.adopt(opengl.map_buffer(self.name, opengl.READ_WRITE), nbytes)

    def unmap(self) -> None:
        # From here on, a kernel that is given the pointer faults, as for freed memory.
        observer.current.freed(self.allocation)
        del self.allocation
        opengl.unmap_buffer(self.name)


class _Texture(_Resource):
    def __init__(self, name: int, target: int, flags: int) -> None:
        super().__init__(flags)
        self.texture = texture = gl_textures.Texture(name, target)
        bits = [texture.bits if channel < texture.channels else 0 for channel in range(4)]
        kind = getattr(C, f"cudaChannelFormatKind{texture.kind}")
        description = ffi.new("struct cudaChannelFormatDesc *", [*bits, kind])
        handle, extent = ffi.new("cudaArray_t *"), ffi.new("struct cudaExtent *", texture.extent)
        arrays.cudaMalloc3DArray(handle, description, extent, C.cudaArraySurfaceLoadStore)
        self.array: int = handle[0]

    def map(self) -> None:
        array = arrays.arrays[self.array]
        if not self.flags & C.cudaGraphicsMapFlagsWriteDiscard:
            self.texture.read(array.box.address)
            observer.current.written(array.box, Extent(array.box.row_pitch, *array.size[1:]))

    def unmap(self) -> None:
        if not self.flags & C.cudaGraphicsMapFlagsReadOnly:
            self.texture.write(arrays.arrays[self.array].box.address)

    def close(self) -> None:
        super().close()
        arrays.cudaFreeArray(self.array)


_invalid_handle = partial(CudaError, "InvalidResourceHandle")
_resources: Handles[_Resource] = Handles(_invalid_handle)
_by_name: Handles[_Buffer] = Handles(_invalid_handle)


@_calling_opengl()
def _set_mapped(resources: list[_Resource], mapped: bool, stream: int = 0) -> None:
    streams.check(stream)
    wrong = len(set(resources)) < len(resources) or any(r.mapped == mapped for r in resources)
    require(not wrong, "AlreadyMapped" if mapped else "NotMapped")
    for resource in resources:
        (resource.map if mapped else resource.unmap)()
        resource.mapped = mapped


def cudaGLSetGLDevice(device: int) -> None:
    require_device(device)


def cudaGLGetDevices(count: CData, devices: CData, room: int, which: int) -> None:
    count[0] = 1
    if room:
        devices[0] = 0


@_calling_opengl()
def cudaGraphicsGLRegisterBuffer(resource: CData, buffer: int, flags: int) -> None:
    resource[0] = _resources.add(_Buffer(buffer, flags))


@_calling_opengl()
def cudaGraphicsGLRegisterImage(resource: CData, image: int, target: int, flags: int) -> None:
    require(target in gl_textures.BINDINGS, "NotSupported")
    resource[0] = _resources.add(_Texture(image, target, flags))


def cudaGraphicsUnregisterResource(resource: int) -> None:
    _resources.remove(resource).close()


def cudaGraphicsResourceSetMapFlags(resource: int, flags: int) -> None:
    require(not _resources[resource].mapped, "AlreadyMapped")
    require(flags <= C.cudaGraphicsMapFlagsWriteDiscard)
    _resources[resource].flags = flags


def cudaGraphicsMapResources(count: int, resources: CData, stream: int) -> None:
    _set_mapped([_resources[resources[i]] for i in range(count)], True, stream)


def cudaGraphicsUnmapResources(count: int, resources: CData, stream: int) -> None:
    _set_mapped([_resources[resources[i]] for i in range(count)], False, stream)


def cudaGraphicsResourceGetMappedPointer(pointer: CData, size: CData, resource: int) -> None:
    buffer = _resources[resource]
    require(buffer.mapped, "NotMapped")
    if not isinstance(buffer, _Buffer):
        raise CudaError("NotMappedAsPointer")
    give(pointer, buffer.allocation.address)
    give(size, buffer.allocation.nbytes)


def cudaGraphicsSubResourceGetMappedArray(
    array: CData, resource: int, layer: int, level: int
) -> None:
    texture = _resources[resource]
    require(texture.mapped, "NotMapped")
    if not isinstance(texture, _Texture):
        raise CudaError("NotMappedAsArray")
    require(layer == level == 0, "NotSupported")
    array[0] = texture.array


@_calling_opengl()
def cudaGLRegisterBufferObject(buffer: int) -> None:
    _by_name.setdefault(buffer, _Buffer(buffer, 0))


def cudaGLUnregisterBufferObject(buffer: int) -> None:
    _by_name.remove(buffer).close()


def cudaGLSetBufferObjectMapFlags(buffer: int, flags: int) -> None:
    _by_name[buffer].flags = flags


def cudaGLMapBufferObjectAsync(pointer: CData, buffer: int, stream: int = 0) -> None:
    require(pointer)
    _set_mapped([_by_name[buffer]], True, stream)
    pointer[0] = _by_name[buffer].allocation.address


def cudaGLUnmapBufferObjectAsync(buffer: int, stream: int = 0) -> None:
    _set_mapped([_by_name[buffer]], False, stream)


cudaGLMapBufferObject = cudaGLMapBufferObjectAsync
cudaGLUnmapBufferObject = cudaGLUnmapBufferObjectAsync
