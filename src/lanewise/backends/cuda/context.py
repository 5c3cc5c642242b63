"""Calls the driver in a GPU's primary context, which PyTorch and CuPy use too."""

import ctypes
import os
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from cuda.bindings import driver as cu

from lanewise.errors import DeviceError, Error, KernelFault, OutOfBounds, OutOfMemory

_FAULTS = {
    700: (OutOfBounds, "accessed an illegal address"),
    702: (KernelFault, "ran past the driver's time limit"),
    710: (KernelFault, "failed an assertion"),
    714: (KernelFault, "overflowed its stack"),
    715: (KernelFault, "ran an illegal instruction"),
    716: (KernelFault, "accessed a misaligned address"),
    717: (KernelFault, "used an address in the wrong memory space"),
    718: (KernelFault, "jumped to an illegal address"),
    719: (KernelFault, "trapped"),
}
_FORKED = (
    "CUDA was started before this process was forked, so it cannot be used here; "
    "start processes with multiprocessing's 'spawn' method, or use the cpu device"
)


def check(result: tuple[Any, ...]) -> Any:
    """The value, or values, in what a binding returned."""
    if result[0]:
        raise failure(int(result[0]))
    return result[1] if len(result) == 2 else result[1:]


def failure(status: int) -> Error:
    if status == cu.CUresult.CUDA_ERROR_OUT_OF_MEMORY:
        return OutOfMemory("the GPU's driver is out of memory")
    if status in _FAULTS:
        kind, what = _FAULTS[status]
        return kind(
            f"a kernel {what} on the GPU, which this process cannot use again; "
            "run it with LANEWISE_DEVICE=cpu to learn the line and the thread"
        )
    code = cu.CUresult(status)
    text = f"CUDA failed with {code.name}: {(cu.cuGetErrorString(code)[1] or b'').decode()}"
    hint = ". In a forked process, use the 'spawn' method instead" * (status == 3)
    return DeviceError(text + hint)


class Context:
    """Calling it calls a driver function with the context current, and checks the result."""

    _exiting = staticmethod(sys.is_finalizing)  # by then a module's globals may be gone

    def __init__(self, device: Any, library: ctypes.CDLL) -> None:
        self.library = library
        # For small copies, which the bindings' conversions would slow.
        size, pointer = ctypes.c_size_t, ctypes.c_void_p
        self.queue_write = library.cuMemcpyHtoDAsync_v2
        self.queue_write.argtypes = size, ctypes.c_char_p, size, pointer
        self.write, self.read = library.cuMemcpyHtoD_v2, library.cuMemcpyDtoH_v2
        self.write.argtypes = self.read.argtypes = size, size, size
        self.spare_events: dict[bool, list[Any]] = {False: [], True: []}  # by whether timed
        self._handle = check(cu.cuDevicePrimaryCtxRetain(device))
        self._address = int(self._handle)
        self._capture_lock = threading.RLock()
        self._postponed: list[Callable[[], None]] | None = None
        self.forked = False
        if hasattr(os, "register_at_fork"):
            os.register_at_fork(after_in_child=self._after_fork)

    def __call__(self, function: Callable[..., Any], *arguments: Any) -> Any:
        return check(self.unchecked(function, *arguments))

    def unchecked(self, function: Callable[..., Any], *arguments: Any) -> Any:
        if self.forked:
            raise DeviceError(_FORKED)
        current = int(cu.cuCtxGetCurrent()[1] or 0)
        if not current:
            cu.cuCtxSetCurrent(self._handle)
        elif current != self._address:  # another library's choice, which must stand afterwards
            cu.cuCtxPushCurrent(self._handle)
            try:
                return function(*arguments)
            finally:
                cu.cuCtxPopCurrent()
        return function(*arguments)

    def synchronize(self) -> None:
        with self._capture_lock:
            self(cu.cuCtxSynchronize)

    def release(self, function: str, handle: Any, wait: bool = False, keep: object = None) -> None:
        """Free something from a finalizer, where there is nobody to tell of a failure."""
        if self.forked or self._exiting():
            return
        if wait and (postponed := self._postponed) is not None:
            postponed.append(lambda: self.release(function, handle, wait, keep))
            return
        try:
            if wait:
                self(cu.cuCtxSynchronize)
            self(getattr(cu, function), handle)
        except Error:
            pass

    @contextmanager
    def capturing(self) -> Iterator[None]:
        """Waiting for the whole context would spoil a capture, so it is put off."""
        with self._capture_lock:
            postponed = self._postponed = []
            try:
                yield
            finally:
                self._postponed = None
                for release in postponed:
                    release()

    def _after_fork(self) -> None:
        self.forked = True
        self._capture_lock = threading.RLock()
