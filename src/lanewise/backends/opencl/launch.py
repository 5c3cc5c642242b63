"""Launches: the limits of a kernel, and the short path from arguments to the queue."""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import pyopencl as cl

from lanewise.backends.interface import Dim3, Function, Launch, Parameter
from lanewise.backends.opencl.driver import Driver, translating
from lanewise.backends.opencl.memory import DeviceMailbox, Interior
from lanewise.backends.opencl.queue import CommandQueue
from lanewise.errors import ArgumentError, DeviceError, Error

_TOO_LARGE = (cl.status_code.INVALID_WORK_GROUP_SIZE, cl.status_code.OUT_OF_RESOURCES)


class KernelFunction(Function):
    def __init__(
        self,
        driver: Driver,
        mailbox: DeviceMailbox,
        variant: Callable[[bool, bool], Any],
        parameters: Sequence[Parameter],
    ) -> None:
        """`variant(shifted, optimized)` gives the kernel, or its wrapper that takes offsets."""
        self.driver = driver
        self._mailbox = mailbox
        self._variant = variant
        self._kernel = kernel = variant(False, True)
        self._parameters = parameters
        # Asked now, because later the answer would count the last launch's __local arguments.
        ask, info = kernel.get_work_group_info, cl.kernel_work_group_info
        self._static_bytes: int = ask(info.LOCAL_MEM_SIZE, driver.device)
        self._threads: int = ask(info.WORK_GROUP_SIZE, driver.device)
        x, y, z = ask(info.COMPILE_WORK_GROUP_SIZE, driver.device)
        self.required_block = (x, y, z) if x else None

    def limits(self, block: Dim3) -> tuple[int, int]:
        device = self.driver.device
        if "cl_nv_device_attribute_query" in device.extensions:
            # NVIDIA's driver says 256 of every kernel, yet runs larger groups, so the launch has
            # to tell. It also counts up to a word of local memory that the kernel does not use.
            return device.max_work_group_size, max(self._static_bytes - 4, 0)
        return self._threads, self._static_bytes

    def best_block_size(self, shared_bytes: int = 0) -> int:
        return min(super().best_block_size(), self._threads)

    @translating
    def configure(self, grid: Dim3, block: Dim3, shared_bytes: int, queue: CommandQueue) -> Launch:
        size = tuple(map(operator.mul, grid, block))
        rank = 3 if size[2] > 1 else 2 if size[1] > 1 else 1
        shape = size[:rank], block[:rank]
        kinds = [parameter.kind for parameter in self._parameters]
        pointers = [index for index, kind in enumerate(kinds) if kind == "pointer"]
        optimized = block[0] > 1 or self.driver.optimizes_narrow_groups
        shifted = None

        def run_shifted(arguments: Sequence[Any]) -> None:
            nonlocal shifted
            if shifted is None:
                extended = kinds + ["value"] * len(pointers)
                wrapper = self._variant(True, optimized)
                shifted = self._runner(wrapper, extended, shape, queue, run_shifted)
            extra = [*arguments]
            for index in pointers:
                pointer = extra[index]
                extra[index], offset = pointer if type(pointer) is Interior else (pointer, 0)
                extra.append(offset.to_bytes(8, "little", signed=True))
            shifted(*extra)

        kernel = self._variant(False, optimized)
        return Launch(self._runner(kernel, kinds, shape, queue, run_shifted))

    def _runner(
        self,
        kernel: Any,
        kinds: Sequence[str],
        shape: tuple[Sequence[int], Sequence[int]],
        queue: CommandQueue,
        on_interior: Callable[[Sequence[Any]], None],
    ) -> Callable[..., None]:
        pointers, values, local = (
            [index for index, kind in enumerate(kinds) if kind == wanted]
            for wanted in ("pointer", "value", "local")
        )
        driver, mailbox = self.driver, self._mailbox
        lock, report = driver.lock, mailbox.pointer
        queues, (size, block) = queue.queues, shape
        # set_arg takes 6 µs to find out that it was given bytes.
        set_memory, set_bytes = kernel.set_arg, kernel._set_arg_buf
        enqueue: Any = cl.enqueue_nd_range_kernel

        def run(*arguments: Any) -> None:
            if driver.forked:
                driver.refuse_if_forked()
            try:
                with lock:
                    for index in pointers:
                        pointer = arguments[index]
                        if type(pointer) is Interior:
                            break
                        if pointer is report:
                            mailbox.in_use = True
                        set_memory(index, pointer)
                    else:
                        for index in values:
                            set_bytes(index, arguments[index])
                        for index in local:
                            set_memory(index, cl.LocalMemory(arguments[index] or 1))
                        if queues.current is not queue:
                            queues.turn_to(queue)
                        queue.last = enqueue(queue.commands, kernel, size, block)
                        return
                on_interior(arguments)
            except cl.Error as error:
                raise self._explain(error, math.prod(block)) from None

        return run

    def _explain(self, error: Any, threads: int) -> Error:
        if error.code in _TOO_LARGE and threads > self._threads:
            return ArgumentError(
                f"a block of {threads} threads is too large for {self._kernel.function_name} on "
                f"{self.driver.name}: the limit is {self._threads}"
            )
        if error.code == cl.status_code.OUT_OF_RESOURCES:
            return DeviceError(
                f"{self.driver.name} cannot launch {self._kernel.function_name} ({error}): it "
                "needs more local or private memory than there is, or an earlier kernel crashed"
            )
        return self.driver.explain(error)
