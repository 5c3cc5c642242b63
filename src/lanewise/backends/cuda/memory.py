"""GPU memory, and page-locked host memory."""

import struct

import numpy as np
from cuda.bindings import driver as cu

from lanewise.backends.cuda.context import Context
from lanewise.backends.interface import Buffer, Bytes, OwnedBuffer, Window

pack_pointer = struct.Struct("Q").pack


class Addressed(OwnedBuffer):
    """Memory that the GPU can reach."""

    def pointer(self, offset: int) -> bytes:
        return pack_pointer(self.address + offset)


class _Allocation:
    def __init__(self, context: Context, address: int, free: str, keep: object = None) -> None:
        self._release = context.release
        self._arguments = free, address
        self._keep = keep

    def __del__(self) -> None:
        self._release(*self._arguments, wait=True, keep=self._keep)


def allocate(context: Context, nbytes: int) -> Buffer:
    address = int(context(cu.cuMemAlloc, nbytes))
    return Addressed(address, nbytes, _Allocation(context, address, "cuMemFree"))


def allocate_pinned(context: Context, nbytes: int) -> Buffer:
    """Kernels reach it too, by the same address."""
    flags = cu.CU_MEMHOSTALLOC_PORTABLE | cu.CU_MEMHOSTALLOC_DEVICEMAP
    address = int(context(cu.cuMemHostAlloc, nbytes, flags))
    owner = _Allocation(context, address, "cuMemFreeHost")
    buffer = Addressed(address, nbytes, owner)
    buffer.host = np.asarray(Window(owner, address, nbytes))
    return buffer


def pin(context: Context, host: Bytes) -> Buffer:
    address = host.ctypes.data
    context(cu.cuMemHostRegister, address, host.nbytes, cu.CU_MEMHOSTREGISTER_PORTABLE)
    owner = _Allocation(context, address, "cuMemHostUnregister", host)
    buffer = Addressed(address, host.nbytes, owner)
    buffer.host = host
    return buffer
