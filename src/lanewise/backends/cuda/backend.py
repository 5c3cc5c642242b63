"""One NVIDIA GPU behind the back-end interface."""

import ctypes
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from cuda.bindings import driver as cu

from lanewise.backends.cuda import memory, nvrtc, program
from lanewise.backends.cuda.context import Context, check
from lanewise.backends.cuda.queue import LEGACY, CudaGraph, CudaStream, OwnStream
from lanewise.backends.interface import (
    Backend,
    Buffer,
    Bytes,
    Dim3,
    HostMailbox,
    Language,
    Mailbox,
    Program,
    Properties,
    Queue,
    Source,
)
from lanewise.errors import DeviceError


def open_all(library: ctypes.CDLL) -> list[Backend]:
    check(cu.cuInit(0))
    driver, bindings = check(cu.cuDriverGetVersion()) // 1000, cu.CUDA_VERSION // 1000
    if driver < bindings:
        raise DeviceError(
            f"the NVIDIA driver supports CUDA {driver}, but the installed packages are for "
            f"CUDA {bindings}; update the driver"
        )
    return [CudaBackend(index, library) for index in range(check(cu.cuDeviceGetCount()))]


class CudaBackend(Backend):
    null = memory.pack_pointer(0)
    pins_memory = pins_existing = True

    def __init__(self, index: int, library: ctypes.CDLL) -> None:
        self._device = check(cu.cuDeviceGet(index))
        self._library = library
        self.dlpack = 2, index
        self._capability = (
            self._get("COMPUTE_CAPABILITY_MAJOR"),
            self._get("COMPUTE_CAPABILITY_MINOR"),
        )
        self.properties = Properties(
            name=check(cu.cuDeviceGetName(256, self._device)).partition(b"\0")[0].decode(),
            memory_bytes=check(cu.cuDeviceTotalMem(self._device)),
            compute_units=self._get("MULTIPROCESSOR_COUNT"),
            warp_size=self._get("WARP_SIZE"),
            max_threads_per_block=self._get("MAX_THREADS_PER_BLOCK"),
            max_block=self._get3("MAX_BLOCK_DIM"),
            max_grid=self._get3("MAX_GRID_DIM"),
            max_shared_bytes=self._get("MAX_SHARED_MEMORY_PER_BLOCK_OPTIN"),
            languages=("cuda",),
            features=frozenset({"float16", "float64", "gpu"}),
            compute_capability=self._capability,
        )

    @cached_property
    def context(self) -> Context:
        return Context(self._device, self._library)

    @cached_property
    def default_queue(self) -> Queue:
        return CudaStream(self.context, LEGACY)

    @cached_property
    def mailbox(self) -> Mailbox:
        return HostMailbox(self.allocate_pinned(Mailbox.SIZE))

    def create_queue(self) -> Queue:
        return OwnStream(self.context)

    def adopt_queue(self, handle: int) -> Queue:
        return CudaStream(self.context, handle)

    def synchronize(self) -> None:
        self.context.synchronize()

    def allocate(self, nbytes: int) -> Buffer:
        return memory.allocate(self.context, nbytes)

    def allocate_pinned(self, nbytes: int) -> Buffer:
        return memory.allocate_pinned(self.context, nbytes)

    def pin(self, host: Bytes) -> Buffer:
        return memory.pin(self.context, host)

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        return memory.Addressed(address, nbytes, owner)

    def locate(self, address: int) -> int:
        ordinal = cu.CUpointer_attribute.CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL
        return int(self.context(cu.cuPointerGetAttribute, ordinal, address))

    def free_bytes(self) -> int:
        return int(self.context(cu.cuMemGetInfo)[0])

    def compiler_key(self, language: Language) -> Sequence[str]:
        return ["cuda", repr(self._capability), nvrtc.fingerprint()]

    def compile(self, source: Source) -> bytes:
        return program.serialize(nvrtc.compile_source(source, self._capability))

    def load(self, source: Source, binary: bytes, sibling: Any = None) -> Program:
        return program.CudaProgram(self.context, binary, sibling)

    def stages(self, source: Source, symbol: str, block: Dim3) -> Mapping[str, str]:
        return {"ptx": nvrtc.compile_source(source, self._capability).ptx}

    def capture(self, work: Callable[[Queue], None]) -> Callable[[Any], None]:
        return CudaGraph(self.context, work)

    def _get(self, name: str) -> int:
        attribute = getattr(cu.CUdevice_attribute, f"CU_DEVICE_ATTRIBUTE_{name}")
        return int(check(cu.cuDeviceGetAttribute(attribute, self._device)))

    def _get3(self, name: str) -> Dim3:
        return self._get(f"{name}_X"), self._get(f"{name}_Y"), self._get(f"{name}_Z")
