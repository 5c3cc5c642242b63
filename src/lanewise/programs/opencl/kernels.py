"""Kernels: their arguments and launches."""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

from lanewise.backends.cpu.memory import pack_locals
from lanewise.backends.interface import Dim3
from lanewise.programs import clock
from lanewise.programs.declarations import C, CData, ffi, give, read
from lanewise.programs.opencl.buffers import Buffer, holding
from lanewise.programs.opencl.errors import refusal, require
from lanewise.programs.opencl.objects import Object, answer, text, uint, words
from lanewise.programs.opencl.platform import DEVICE, LIMITS
from lanewise.programs.opencl.programs import Program
from lanewise.programs.opencl.queues import Queue, enqueue

_USUAL_GROUP = 256
_MAX_SHAPES = 512  # remembered for each kernel


class Kernel(Object, invalid="KERNEL"):
    def __init__(self, program: Program, name: str) -> None:
        super().__init__(program)
        program.kernels += 1
        self.program, self.name = program, name
        self.signature = program.signatures[name]
        self.slots = program.built().symbols.kernels[name]
        self.packed: list[bytes | None] = [None] * len(self.slots)
        self.buffers: dict[int, Buffer] = {}
        self.locals: dict[int, int] = {}  # the sizes of the __local arguments
        self.local_bytes = 0
        self.runs: dict[object, Callable[[bytes], None]] = {}

    def destroy(self) -> None:
        self.program.kernels -= 1

    def set_local(self, index: int, size: int) -> None:
        self.locals[index] = size
        self.local_bytes = pack_locals(self.locals, self.packed)

    def configure(
        self, offset: Dim3, size: Dim3, given: Dim3 | None, dimensions: int
    ) -> Callable[[bytes], None]:
        required = self.signature.required_block
        require(0 not in size, "INVALID_GLOBAL_WORK_SIZE")
        require(
            all(a + b < 1 << 64 for a, b in zip(offset, size, strict=True)), "INVALID_GLOBAL_OFFSET"
        )
        require(not required or given in (None, required), "INVALID_WORK_GROUP_SIZE")
        x, y, z = group = given or required or _choose_group(size)
        if not 0 < math.prod(group) <= (most := LIMITS.max_threads_per_block):
            why = f"its local size {group} must have 1 to {most} work-items"
            raise refusal("launch", why, "INVALID_WORK_GROUP_SIZE")
        require(all(map(operator.le, group, LIMITS.max_block)), "INVALID_WORK_ITEM_SIZE")
        if any(map(operator.mod, size, group)):
            why = f"its global size {size} is no multiple of its local size {group}"
            raise refusal("launch", why, "INVALID_WORK_GROUP_SIZE")
        grid = size[0] // x, size[1] // y, size[2] // z
        require(max(grid) <= LIMITS.max_grid[0], "INVALID_GLOBAL_WORK_SIZE")
        with clock.stopped():
            entry = self.program.built().entry(self.name, (x, y, z))
            require(
                entry.shared_bytes + self.local_bytes <= LIMITS.max_shared_bytes, "OUT_OF_RESOURCES"
            )
            return entry.configure(grid, self.local_bytes, (*offset, dimensions))


def _choose_group(size: Dim3) -> tuple[int, ...]:
    """A shape that divides the global size, with as long rows as it allows."""
    group: list[int] = []
    for extent, limit in zip(size, LIMITS.max_block, strict=True):
        room = min(_USUAL_GROUP // math.prod(group), limit)
        group.append(next(n for n in range(room, 0, -1) if extent % n == 0))
    return tuple(group)


def clCreateKernel(handle: int, name: CData) -> int:
    program = Program.get(handle)
    program.built()
    require(name)
    symbol = ffi.string(name).decode(errors="replace")
    if symbol not in program.signatures:
        why = f"the program has no `{symbol}`, but {', '.join(program.signatures) or 'no kernels'}"
        raise refusal("kernel's name", why, "INVALID_KERNEL_NAME")
    return Kernel(program, symbol).handle


def clCreateKernelsInProgram(handle: int, room: int, kernels: CData, count: CData) -> None:
    program = Program.get(handle)
    program.built()
    if kernels:
        require(room >= len(program.signatures))
        for i, name in enumerate(program.signatures):
            kernels[i] = Kernel(program, name).handle
    give(count, len(program.signatures))


clRetainKernel, clReleaseKernel = Kernel.retain, Kernel.release


def clSetKernelArg(handle: int, index: int, size: int, value: int) -> None:
    kernel = Kernel.get(handle)
    require(index < len(kernel.slots), "INVALID_ARG_INDEX")
    slot = kernel.slots[index]
    if slot.kind != "local" and size != (wanted := slot.size if slot.kind == "value" else 8):
        parameter = kernel.signature.parameters[index]
        why = f"`{parameter.type} {parameter.name}` takes {wanted} bytes, not {size}"
        raise refusal("argument", why, "INVALID_ARG_SIZE")
    if slot.kind == "local":
        require(not value, "INVALID_ARG_VALUE")
        require(size, "INVALID_ARG_SIZE")
        kernel.set_local(index, size)
    elif slot.kind == "value":
        require(value, "INVALID_ARG_VALUE")
        kernel.packed[index] = read(value, size) + bytes(-size % 8)
    else:
        if buffer := value and ffi.cast("cl_mem *", value)[0]:
            kernel.buffers[index] = Buffer.get(buffer)
        kernel.packed[index] = kernel.buffers[index].argument if buffer else bytes(24)


def clGetKernelInfo(handle: int, name: int, *out: Any) -> None:
    kernel = Kernel.get(handle)
    required = ",".join(map(str, kernel.signature.required_block or ()))
    known = {
        "FUNCTION_NAME": text(kernel.name),
        "NUM_ARGS": uint(len(kernel.slots)),
        "REFERENCE_COUNT": uint(kernel.references),
        "CONTEXT": words(kernel.program.context.handle),
        "PROGRAM": words(kernel.program.handle),
        "ATTRIBUTES": text(required and f"reqd_work_group_size({required})"),
    }
    answer("KERNEL_", known, name, *out)


def clGetKernelArgInfo(handle: int, index: int, name: int, *out: Any) -> None:
    parameters = Kernel.get(handle).signature.parameters
    require(index < len(parameters), "INVALID_ARG_INDEX")
    parameter = parameters[index]
    qualifiers = (
        getattr(C, f"CL_KERNEL_ARG_TYPE_{q.upper()}") for q in parameter.qualifiers.split()
    )
    known = {
        "ADDRESS_QUALIFIER": uint(getattr(C, f"CL_KERNEL_ARG_ADDRESS_{parameter.space.upper()}")),
        "ACCESS_QUALIFIER": uint(C.CL_KERNEL_ARG_ACCESS_NONE),
        "TYPE_NAME": text(parameter.type),
        "TYPE_QUALIFIER": words(sum(qualifiers)),
        "NAME": text(parameter.name),
    }
    answer("KERNEL_ARG_", known, name, *out)


def clGetKernelWorkGroupInfo(handle: int, device: int, name: int, *out: Any) -> None:
    kernel = Kernel.get(handle)
    require(device in (0, DEVICE), "INVALID_DEVICE")
    required = kernel.signature.required_block
    known = {
        "WORK_GROUP_SIZE": words(math.prod(required) if required else LIMITS.max_threads_per_block),
        "COMPILE_WORK_GROUP_SIZE": words(*required or (0, 0, 0)),
        "PREFERRED_WORK_GROUP_SIZE_MULTIPLE": words(LIMITS.warp_size),
        "PRIVATE_MEM_SIZE": words(0),
    }
    if name == C.CL_KERNEL_LOCAL_MEM_SIZE:
        x, y, z = required or (_USUAL_GROUP, 1, 1)
        static_bytes = kernel.program.built().entry(kernel.name, (x, y, z)).shared_bytes
        known["LOCAL_MEM_SIZE"] = words(static_bytes + kernel.local_bytes)
    answer("KERNEL_", known, name, *out)


def _three(values: CData, dimensions: int, filler: int) -> Dim3:
    x, y, z = ffi.unpack(values, dimensions) + [filler] * (3 - dimensions)
    return x, y, z


def _launch(
    kind: str,
    queue_handle: int,
    handle: int,
    dimensions: int,
    offset: CData,
    size: CData,
    group: CData,
    *events: Any,
) -> None:
    queue, kernel = Queue.get(queue_handle), Kernel.get(handle)
    require(kernel.program.context is queue.context, "INVALID_CONTEXT")
    if None in kernel.packed:
        unset = kernel.signature.parameters[kernel.packed.index(None)].name
        raise refusal("launch", f"its argument `{unset}` was never set", "INVALID_KERNEL_ARGS")
    require(1 <= dimensions <= 3, "INVALID_WORK_DIMENSION")
    require(size, "INVALID_GLOBAL_WORK_SIZE")
    shape = (
        _three(offset, dimensions, 0) if offset else (0, 0, 0),
        _three(size, dimensions, 1),
        _three(group, dimensions, 1) if group else None,
        dimensions,
    )
    run = kernel.runs.get(key := (shape, kernel.local_bytes))
    if run is None:
        if len(kernel.runs) >= _MAX_SHAPES:
            kernel.runs.clear()
        run = kernel.runs[key] = kernel.configure(*shape)
    packed = b"".join(filter(None, kernel.packed))
    enqueue(queue, kind, partial(holding, [*kernel.buffers.values()], run, packed), events)


clEnqueueNDRangeKernel = partial(_launch, "NDRANGE_KERNEL")


def clEnqueueTask(queue: int, kernel: int, *events: Any) -> None:
    one = ffi.new("size_t *", 1)
    _launch("TASK", queue, kernel, 1, ffi.NULL, one, one, *events)
