"""The cpu device behind the back-end interface."""

import os
import platform
import re
from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path

from lanewise import cache, settings
from lanewise.backends.cpu import allocations
from lanewise.backends.cpu.memory import HostBuffer, ImmediateQueue, pack_pointer
from lanewise.backends.interface import (
    Backend,
    Buffer,
    Dim3,
    HostMailbox,
    Language,
    Mailbox,
    Program,
    Properties,
    Queue,
    Source,
)
from lanewise.toolchain.flags import COMPUTE_CAPABILITY


def discover() -> list[Backend]:
    return [CpuBackend()]


class CpuBackend(Backend):
    """It has a GPU's limits, so that what runs here runs there."""

    null = pack_pointer(0, 0, 0)
    is_host = True
    dlpack = (1, 0)

    def __init__(self) -> None:
        self.properties = Properties(
            name=_processor_name(),
            memory_bytes=_memory_bytes("SC_PHYS_PAGES"),
            compute_units=settings.cpu_threads(),
            warp_size=32,
            max_threads_per_block=1024,
            max_block=(1024, 1024, 64),
            max_grid=(2**31 - 1, 65535, 65535),
            max_shared_bytes=227 * 1024,
            languages=("cuda", "opencl"),
            features=frozenset({"float16", "float64"}),
            compute_capability=COMPUTE_CAPABILITY,
        )

    @cached_property
    def default_queue(self) -> Queue:
        return ImmediateQueue()

    @cached_property
    def mailbox(self) -> Mailbox:
        return HostMailbox(self.allocate(Mailbox.SIZE))

    def create_queue(self) -> Queue:
        return self.default_queue

    def synchronize(self) -> None:
        pass

    def allocate(self, nbytes: int) -> Buffer:
        return HostBuffer.allocate(nbytes)

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        buffer = HostBuffer(address, nbytes, owner)
        # Kernels look up the pointers that they load from memory, unless those are arguments.
        if owner is not None and allocations.find(address) is None:
            buffer.use(nbytes)
        return buffer

    def free_bytes(self) -> int:
        return _memory_bytes("SC_AVPHYS_PAGES")

    def compiler_key(self, language: Language) -> Sequence[str]:
        from lanewise.toolchain.frontend import fingerprint

        return ["cpu", fingerprint(), cache.fingerprint("backends/cpu")]

    # These import LLVM, which a process that only moves arrays can do without.

    def compile(self, source: Source) -> bytes:
        from lanewise.backends.cpu import program

        return program.translate(source).encode()

    def load(self, source: Source, binary: bytes, sibling: Program | None = None) -> Program:
        from lanewise.backends.cpu import program

        assert sibling is None or isinstance(sibling, program.CpuProgram)
        return program.CpuProgram(source, binary.decode(), sibling)

    def stages(self, source: Source, symbol: str, block: Dim3) -> Mapping[str, str]:
        from lanewise.backends.cpu import program

        return program.CpuProgram(source, program.translate(source)).library.stages(symbol, block)


def _processor_name() -> str:
    try:
        with Path("/proc/cpuinfo").open() as listing:
            found = re.search(r"model name\s*: (.*)", listing.read(1024))
    except OSError:
        found = None
    return found[1].strip() if found else platform.machine()


def _memory_bytes(pages: str) -> int:
    """Where the system does not say, a figure that refuses nothing."""
    if pages not in getattr(os, "sysconf_names", ()):
        return 1 << 40
    return os.sysconf(pages) * os.sysconf("SC_PAGE_SIZE")
