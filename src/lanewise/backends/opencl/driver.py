"""A context on one device, and the translation of its driver's failures into our errors."""

import functools
import os
import threading
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar

import pyopencl as cl

from lanewise.errors import DeviceError, Error, KernelFault, OutOfMemory

_NO_MEMORY = (cl.status_code.MEM_OBJECT_ALLOCATION_FAILURE, cl.status_code.OUT_OF_HOST_MEMORY)
# OpenCL has no code for a kernel that crashed. These are what drivers answer afterwards.
_CRASHED = (
    cl.status_code.EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST,
    cl.status_code.INVALID_COMMAND_QUEUE,
    cl.status_code.OUT_OF_RESOURCES,
    -9999,
)


class Driver:
    """What the buffers, queues and programs of one device share."""

    forked = False  # from a process that had started OpenCL, whose threads are gone

    def __init__(self, device: Any) -> None:
        self.refuse_if_forked()
        self.device = device
        self.name: str = device.name.strip()
        # Optimizing for groups one item wide, PoCL 7.1 may run the first item twice.
        pocl = device.platform.name == "Portable Computing Language"
        self.optimizes_narrow_groups: bool = not (pocl and device.type & cl.device_type.CPU)
        # Held while queueing: a kernel's arguments are state, and so is the order between queues.
        self.lock = threading.RLock()
        try:
            self.context: Any = cl.Context([device])
            # For our own small jobs, which must not wait for the user's work.
            self.side_queue: Any = cl.CommandQueue(self.context)
        except cl.Error as error:
            raise DeviceError(f"the OpenCL driver of {self.name} does not start: {error}") from None

    def refuse_if_forked(self) -> None:
        if self.forked:
            raise DeviceError(
                "OpenCL was started before this process was forked, and would hang here; "
                "start processes with multiprocessing's 'spawn' method, or use the cpu device"
            )

    def explain(self, error: Any) -> Error:
        if error.code in _NO_MEMORY:
            return OutOfMemory(f"{self.name} is out of memory ({error})")
        if error.code in _CRASHED:
            return self.crash(str(error))
        return DeviceError(f"the OpenCL driver of {self.name} failed: {error}")

    def crash(self, detail: str) -> KernelFault:
        return KernelFault(
            f"work on {self.name} failed ({detail}). If a kernel reached outside its memory, "
            "running it on the cpu device will show the line"
        )


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: setattr(Driver, "forked", True))


class _HasDriver(Protocol):
    @property
    def driver(self) -> Driver: ...


Owner = TypeVar("Owner", bound=_HasDriver)
Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def translating(
    method: Callable[Concatenate[Owner, Arguments], Result],
) -> Callable[Concatenate[Owner, Arguments], Result]:
    """Makes a method raise our errors in place of PyOpenCL's."""

    @functools.wraps(method)
    def translated(self: Owner, /, *args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        self.driver.refuse_if_forked()
        try:
            return method(self, *args, **kwargs)
        except cl.Error as error:
            raise self.driver.explain(error) from None

    return translated
