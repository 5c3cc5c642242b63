"""OpenGL buffers that the driver lends to CUDA, so that their contents stay on the GPU."""

from cuda.bindings import driver as cu

from lanewise.backends.cuda.backend import CudaBackend
from lanewise.backends.gl_interface import SharedBuffer, Sharing
from lanewise.backends.interface import Buffer, Queue
from lanewise.errors import DeviceError

_MOST_GPUS = 16


class RegisteredBuffer(SharedBuffer):
    sharing: Sharing = "shared"

    def __init__(self, backend: CudaBackend, name: int) -> None:
        super().__init__(backend, name)
        self._context = backend.context
        self._resource = self._context(cu.cuGraphicsGLRegisterBuffer, name, 0)

    def map(self, queue: Queue, changed: bool = True) -> Buffer:
        self._context(cu.cuGraphicsMapResources, 1, self._resource, queue.handle)
        address, _ = self._context(cu.cuGraphicsResourceGetMappedPointer, self._resource)
        return self.backend.adopt(int(address), self.nbytes, self)

    def unmap(self, queue: Queue, written: bool = True) -> None:
        self._context(cu.cuGraphicsUnmapResources, 1, self._resource, queue.handle)

    def close(self) -> None:
        self._context.release("cuGraphicsUnregisterResource", self._resource)


def share(backend: CudaBackend, name: int) -> SharedBuffer | None:
    """None if OpenGL runs on another GPU, or another vendor's driver."""
    everywhere = cu.CUGLDeviceList.CU_GL_DEVICE_LIST_ALL
    failed, _, gpus = backend.context.unchecked(cu.cuGLGetDevices, _MOST_GPUS, everywhere)
    if not failed and backend.dlpack and backend.dlpack[1] not in map(int, gpus):
        return None
    try:
        return RegisteredBuffer(backend, name)
    except DeviceError:
        return None
