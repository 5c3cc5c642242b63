"""Launches, the attributes of kernels, and occupancy."""

import math
import operator
import struct
from collections.abc import Callable
from functools import partial

from lanewise.backends.cpu import allocations
from lanewise.backends.cpu.entry import Entry
from lanewise.backends.interface import Dim3, Extent
from lanewise.errors import KernelFault, OutOfBounds
from lanewise.programs import clock, memory
from lanewise.programs.cuda import backlog, units
from lanewise.programs.cuda.errors import CudaError, Fault, asynchronous, refusal, require
from lanewise.programs.cuda.memory import type_of
from lanewise.programs.cuda.properties import DEFAULT_SHARED_BYTES, PROPERTIES
from lanewise.programs.cuda.streams import streams, submit
from lanewise.programs.cuda.work import Work
from lanewise.programs.declarations import C, CData, clear, ffi
from lanewise.programs.observer import Box
from lanewise.vectorizer import abi

MAX_COOPERATIVE_BLOCKS = max(1024, PROPERTIES["multiProcessorCount"] * 32)  # a thread each
_MAX_SHAPES = 512  # remembered for each kernel
_ORDINARY_BLOCK = (256, 1, 1)
_BYTES, _WORDS = ffi.typeof("char **"), ffi.typeof("uintptr_t **")

Run = Callable[[bytes], None]


class Kernel:
    """A `__global__` function."""

    def __init__(self, unit: units.Unit, symbol: str) -> None:
        self.library, self.symbol = unit.library(), symbol
        slots = self.library.symbols.kernels[symbol]
        self.sizes = [0 if slot.kind == "pointer" else slot.size for slot in slots]
        self.may_poll = unit.may_poll
        self.dynamic_limit: int | None = None  # if the program has set one
        self.runs: dict[tuple[int, ...], Run] = {}
        self._entries: dict[Dim3, Entry] = {}
        self.last_block: Dim3 = _ORDINARY_BLOCK

    def pack(self, arguments: CData) -> bytes:
        packed, pointers = b"", memory.pointer_arguments()
        as_bytes, as_words = ffi.cast(_BYTES, arguments), ffi.cast(_WORDS, arguments)
        for i, size in enumerate(self.sizes):
            if size:
                packed += ffi.unpack(as_bytes[i], size) + bytes(-size % 8)
            else:
                packed += pointers[as_words[i][0]]
        return packed

    def strays(self, packed: bytes) -> list[int]:
        """The arguments, counted from 1, that point into no allocation. Null is not counted."""
        offsets = abi.offsets(self.library.symbols.kernels[self.symbol])
        found = []
        for number, (size, offset) in enumerate(zip(self.sizes, offsets, strict=False), 1):
            address, start, nbytes = (0, 0, 0) if size else struct.unpack_from("3Q", packed, offset)
            if address and not (start and -allocations.ONE_BASED <= address - start <= nbytes):
                found.append(number)
        return found

    def polls(self, arguments: CData) -> bool:
        """Whether it may wait for a flag in host memory."""
        words = ffi.cast(_WORDS, arguments)
        pointers = (words[i][0] for i, size in enumerate(self.sizes) if not size)
        return self.may_poll and C.cudaMemoryTypeHost in map(type_of, pointers)

    def entry(self, block: Dim3) -> Entry:
        if block not in self._entries:
            with clock.stopped():
                self._entries[block] = self.library.entry(self.symbol, block)
        return self._entries[block]

    def static_bytes(self, block: Dim3) -> int:
        return self.entry(block).shared_bytes

    def dynamic_room(self, block: Dim3) -> int:
        if self.dynamic_limit is not None:
            return self.dynamic_limit
        return DEFAULT_SHARED_BYTES - self.static_bytes(block)

    def configure(self, grid: Dim3, block: Dim3, shared_bytes: int, cooperative: bool) -> Run:
        _check_shape("grid", grid, PROPERTIES["maxGridSize"])
        _check_shape("block", block, PROPERTIES["maxThreadsDim"])
        if math.prod(block) > (most := PROPERTIES["maxThreadsPerBlock"]):
            raise _refusal(f"its block {block} has more than {most} threads")
        if (static := self.static_bytes(block)) > DEFAULT_SHARED_BYTES:
            why = (
                f"its kernel declares {static} bytes of shared memory, over {DEFAULT_SHARED_BYTES}"
            )
            raise _refusal(why, "LaunchOutOfResources")
        if shared_bytes > (room := self.dynamic_room(block)):
            why = f"it asks for {shared_bytes} bytes of dynamic shared memory, and {room} are left"
            raise _refusal(why, "InvalidValue")
        self.last_block = block
        entry = self.entry(block)
        if not cooperative:
            with clock.stopped():  # a very large or small grid may need other code
                return entry.configure(grid, shared_bytes)
        require(math.prod(grid) <= MAX_COOPERATIVE_BLOCKS, "CooperativeLaunchTooLarge")

        def run_with_counter(packed: bytes) -> None:
            counter = memory.allocate(8, "internal")  # where cooperative_groups.h meets
            memory.fill(Box(counter.address), Extent(8), b"\0")
            entry.configure(grid, shared_bytes, (counter.address, 0, 0, 0))(packed)

        return run_with_counter


class _Kernels(dict[int, Kernel]):
    def __missing__(self, stub: int) -> Kernel:
        require(stub in units.kernels, "InvalidDeviceFunction")
        return self.setdefault(stub, Kernel(*units.kernels[stub]))


_kernels = _Kernels()
units.on_reset.append(_kernels.clear)


def _refusal(why: str, name: str = "InvalidConfiguration") -> CudaError:
    return refusal("launch", why, name)


def _check_shape(what: str, shape: Dim3, limit: Dim3) -> None:
    if 0 in shape:
        raise _refusal(f"its {what} {shape} is empty")
    if any(map(operator.gt, shape, limit)):
        raise _refusal(f"its {what} {shape} is over the limit of {limit}")


def _prepare(
    stub: int, grid: CData, block: CData, arguments: CData, shared_bytes: int, cooperative: bool
) -> tuple[Kernel, Run, bytes]:
    kernel = _kernels[stub]
    shape = grid.x, grid.y, grid.z, block.x, block.y, block.z, shared_bytes, cooperative
    run = kernel.runs.get(shape)
    if run is None:
        if len(kernel.runs) >= _MAX_SHAPES:
            kernel.runs.clear()
        run = kernel.runs[shape] = kernel.configure(
            shape[:3], shape[3:6], shared_bytes, cooperative
        )
    return kernel, run, kernel.pack(arguments)


def _execute(kernel: Kernel, run: Run, packed: bytes) -> None:
    if units.before_launch:
        for update in list(units.before_launch.values()):
            update()
    try:
        run(packed)
    except KernelFault as fault:
        for number in kernel.strays(packed) if isinstance(fault, OutOfBounds) else ():
            fault.message += f"; argument {number} is freed, or is the host's memory"
        Fault.record(fault)


def launch_work(
    stub: int, grid: CData, block: CData, arguments: CData, shared: int, cooperative: bool = False
) -> Work:
    ready = _prepare(stub, grid, block, arguments, shared, cooperative)
    return Work(
        C.cudaGraphNodeTypeKernel, partial(_execute, *ready), _kernels[stub].polls(arguments)
    )


@asynchronous
def cudaLaunchKernel(
    stub: int, grid: CData, block: CData, arguments: CData, shared_bytes: int, stream: int
) -> None:
    kernel = _kernels[stub]
    held_up = backlog.latest or (kernel.may_poll and kernel.polls(arguments))
    if streams[stream].graph is None and not held_up:
        _execute(*_prepare(stub, grid, block, arguments, shared_bytes, False))
    else:
        submit(stream, launch_work(stub, grid, block, arguments, shared_bytes))


@asynchronous
def cudaLaunchCooperativeKernel(
    stub: int, grid: CData, block: CData, arguments: CData, shared_bytes: int, stream: int
) -> None:
    submit(stream, launch_work(stub, grid, block, arguments, shared_bytes, cooperative=True))


@asynchronous
def cudaLaunchKernelExC(config: CData, stub: int, arguments: CData) -> None:
    given = (config[0].attrs[i] for i in range(config[0].numAttrs))
    together = any(a.id == C.cudaLaunchAttributeCooperative and a.val.cooperative for a in given)
    launch = cudaLaunchCooperativeKernel if together else cudaLaunchKernel
    launch(stub, config.gridDim, config.blockDim, arguments, config.dynamicSmemBytes, config.stream)


def cudaFuncGetAttributes(attributes: CData, stub: int) -> None:
    kernel = _kernels[stub]
    require(attributes)
    clear(attributes)
    attributes.sharedSizeBytes = kernel.static_bytes(kernel.last_block)
    attributes.maxDynamicSharedSizeBytes = kernel.dynamic_room(kernel.last_block)
    attributes.maxThreadsPerBlock = PROPERTIES["maxThreadsPerBlock"]
    attributes.numRegs = (
        PROPERTIES["regsPerMultiprocessor"] // PROPERTIES["maxThreadsPerMultiProcessor"]
    )
    attributes.ptxVersion = attributes.binaryVersion = (
        10 * PROPERTIES["major"] + PROPERTIES["minor"]
    )
    attributes.preferredShmemCarveout = C.cudaSharedmemCarveoutDefault


def cudaFuncSetAttribute(stub: int, attribute: int, value: int) -> None:
    kernel = _kernels[stub]
    if attribute == C.cudaFuncAttributeMaxDynamicSharedMemorySize:
        room = PROPERTIES["sharedMemPerBlockOptin"] - kernel.static_bytes(kernel.last_block)
        require(0 <= value <= room)
        kernel.dynamic_limit = value
        kernel.runs.clear()
    else:
        require(attribute == C.cudaFuncAttributePreferredSharedMemoryCarveout)


def cudaFuncSetCacheConfig(stub: int, config: int) -> None:
    """A CPU's caches cannot be configured."""
    require(stub in units.kernels, "InvalidDeviceFunction")


cudaFuncSetSharedMemConfig = cudaFuncSetCacheConfig


def cudaOccupancyMaxActiveBlocksPerMultiprocessor(
    blocks: CData, stub: int, block_size: int, dynamic_bytes: int
) -> None:
    kernel, warp = _kernels[stub], PROPERTIES["warpSize"]
    require(block_size > 0)
    blocks[0] = 0
    fits = dynamic_bytes <= kernel.dynamic_room(kernel.last_block)
    if fits and block_size <= PROPERTIES["maxThreadsPerBlock"]:
        shared_bytes = kernel.static_bytes(kernel.last_block) + dynamic_bytes
        blocks[0] = min(
            PROPERTIES["maxBlocksPerMultiProcessor"],
            PROPERTIES["maxThreadsPerMultiProcessor"] // (-(-block_size // warp) * warp),
            PROPERTIES["sharedMemPerMultiprocessor"] // max(shared_bytes, 1),
        )


def cudaOccupancyAvailableDynamicSMemPerBlock(
    dynamic_bytes: CData, stub: int, blocks: int, block_size: int
) -> None:
    kernel = _kernels[stub]
    require(blocks > 0 and block_size > 0)
    share = PROPERTIES["sharedMemPerMultiprocessor"] // blocks - kernel.static_bytes(
        kernel.last_block
    )
    dynamic_bytes[0] = max(0, min(share, kernel.dynamic_room(kernel.last_block)))
