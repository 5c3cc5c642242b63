"""Device buffers, pinned host memory and the fault mailbox."""

from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from lanewise.backends.interface import Buffer, Bytes, Mailbox
from lanewise.backends.opencl.driver import Driver, translating
from lanewise.errors import ArgumentError, OutOfMemory


class Interior(NamedTuple):
    """A pointer into the middle of a buffer, which OpenCL 1.2 cannot pass to a kernel."""

    memory: Any
    offset: int


class DeviceBuffer(Buffer):
    def __init__(self, driver: Driver, nbytes: int) -> None:
        self.nbytes = nbytes
        self.memory = _create(driver, cl.mem_flags.READ_WRITE, nbytes)
        if not driver.device.type & cl.device_type.CPU:
            # A GPU's driver allocates at first use, too late for the pool to make room.
            undefined = cl.mem_migration_flags.CONTENT_UNDEFINED
            cl.enqueue_migrate_mem_objects(driver.side_queue, [self.memory], undefined).wait()

    def pointer(self, offset: int) -> Any:
        return Interior(self.memory, offset) if offset else self.memory


class PinnedBuffer(Buffer):
    """Drivers copy at full speed from and to the mapping of a buffer that they made on the host."""

    host: Bytes

    def __init__(self, driver: Driver, nbytes: int) -> None:
        self.nbytes = nbytes
        memory = _create(driver, cl.mem_flags.READ_WRITE | cl.mem_flags.ALLOC_HOST_PTR, nbytes)
        access: Any = cl.map_flags.READ | cl.map_flags.WRITE
        mapping: Any = cl.enqueue_map_buffer(driver.side_queue, memory, access, 0, (nbytes,), "u1")
        self.host = mapping[0]

    def pointer(self, offset: int) -> Any:
        raise ArgumentError("a kernel on an OpenCL device cannot reach host memory")


def _create(driver: Driver, flags: int, nbytes: int) -> Any:
    device = driver.device
    # The stated limit for one buffer is not tested first: some drivers allow more.
    if nbytes <= device.global_mem_size:
        try:
            return cl.Buffer(driver.context, flags, nbytes)
        except cl.Error as error:
            if error.code != cl.status_code.INVALID_BUFFER_SIZE:
                raise
    raise OutOfMemory(
        f"cannot allocate {nbytes:,} bytes: {driver.name} has {device.global_mem_size:,}, "
        f"and allows {device.max_mem_alloc_size:,} in one piece"
    )


class DeviceMailbox(Mailbox):
    """Kernels cannot write to the host, so this is fetched, but only after one was handed it."""

    def __init__(self, driver: Driver, queues: Any) -> None:
        self.driver = driver
        self._queues = queues
        self._blank = np.zeros(self.SIZE, np.uint8)
        flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
        self.pointer = cl.Buffer(driver.context, flags, hostbuf=self._blank)
        self.in_use = False  # set by each launch that is given the pointer

    @translating
    def take(self) -> bytes | None:
        if not self.in_use:
            return None
        with self.driver.lock:
            self.in_use = not self._queues.idle()
            if not any(self._read()[:4]):
                return None
            # A kernel on another queue may still be writing its report.
            self._queues.finish()
            contents = self._read()
            cl._cl._enqueue_write_buffer(self.driver.side_queue, self.pointer, self._blank)
            return bytes(contents)

    def _read(self) -> bytearray:
        contents = bytearray(self.SIZE)
        cl._cl._enqueue_read_buffer(self.driver.side_queue, self.pointer, contents)
        return contents
