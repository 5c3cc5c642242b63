"""One OpenCL device behind the back-end interface."""

import functools
import threading
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import pyopencl as cl

from lanewise import cache
from lanewise.backends.interface import (
    Backend,
    Buffer,
    Dim3,
    Language,
    Mailbox,
    Program,
    Properties,
    Queue,
    Source,
)
from lanewise.backends.opencl.driver import Driver, translating
from lanewise.backends.opencl.memory import DeviceBuffer, DeviceMailbox, PinnedBuffer
from lanewise.backends.opencl.program import DriverProgram, compile_program
from lanewise.backends.opencl.queue import CommandQueue, Queues

_FEATURES = {"cl_khr_fp64": "float64", "cl_khr_fp16": "float16"}


class _Started(NamedTuple):
    driver: Driver
    queues: Queues
    mailbox: DeviceMailbox


class OpenCLBackend(Backend):
    null = None

    def __init__(self, device: Any) -> None:
        self._device = device
        self._starting = threading.Lock()
        self.properties = _properties(device)
        self.pins_memory = not device.host_unified_memory

    @functools.cached_property
    def _started(self) -> _Started:
        with self._starting:
            if "_started" not in vars(self):
                driver = Driver(self._device)
                queues = Queues(driver)
                vars(self)["_started"] = _Started(driver, queues, DeviceMailbox(driver, queues))
        return self._started

    @property
    def driver(self) -> Driver:
        return self._started.driver

    @property
    def default_queue(self) -> Queue:
        return self._started.queues.default

    @property
    def mailbox(self) -> Mailbox:
        return self._started.mailbox

    @translating
    def create_queue(self) -> Queue:
        return CommandQueue(self.driver, self._started.queues)

    def synchronize(self) -> None:
        self.default_queue.synchronize()

    @translating
    def allocate(self, nbytes: int) -> Buffer:
        return DeviceBuffer(self.driver, nbytes)

    @translating
    def allocate_pinned(self, nbytes: int) -> Buffer:
        return PinnedBuffer(self.driver, nbytes)

    def compiler_key(self, language: Language) -> Sequence[str]:
        device, platform = self._device, self._device.platform
        driver = [platform.name, platform.version, device.name, device.version]
        return [*driver, device.driver_version, cache.fingerprint("backends/opencl")]

    @translating
    def compile(self, source: Source) -> bytes:
        return compile_program(self.driver, source)

    @translating
    def load(self, source: Source, binary: bytes, sibling: Any = None) -> Program:
        return DriverProgram(self.driver, self._started.mailbox, source, binary)

    def stages(self, source: Source, symbol: str, block: Dim3) -> Mapping[str, str]:
        """What the driver made. Only some make text, such as NVIDIA's PTX."""
        binary = self.compile(source).partition(b"\n")[2].rstrip(b"\0")
        opaque = f"{len(binary):,} bytes in the driver's own format"
        return {"binary": opaque if b"\0" in binary else binary.decode(errors="replace")}


def _properties(device: Any) -> Properties:
    extensions = set(device.extensions.split())
    features = extensions | {_FEATURES[name] for name in extensions & _FEATURES.keys()}
    if device.type & cl.device_type.GPU:
        features.add("gpu")
    x, y, z = device.max_work_item_sizes[:3]
    return Properties(
        name=device.name.strip(),
        memory_bytes=device.global_mem_size,
        compute_units=device.max_compute_units,
        warp_size=_warp_size(device, features),
        max_threads_per_block=device.max_work_group_size,
        max_block=(x, y, z),
        max_grid=(2**31 - 1, 65535, 65535),  # OpenCL states none, and GPUs have these
        max_shared_bytes=device.local_mem_size,
        languages=("opencl",),
        features=frozenset(features),
    )


def _warp_size(device: Any, features: set[str]) -> int:
    """Only AMD's is not 32. Elsewhere OpenCL has no such figure, except kernel by kernel."""
    amd_gpu = features >= {"gpu", "cl_amd_device_attribute_query"}
    return int(device.wavefront_width_amd) if amd_gpu else 32
