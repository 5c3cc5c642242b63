"""Error codes: each thread's last error, and the fault that sticks to the device."""

import functools
import threading
from collections.abc import Callable
from typing import Any, TypeVar

from lanewise.backends.cpu.entry import Trap
from lanewise.errors import KernelFault, OutOfBounds, OutOfMemory
from lanewise.programs import console, observer
from lanewise.programs.cuda.messages import MESSAGES
from lanewise.programs.declarations import C, CData, Function, ffi, is_null_access

F = TypeVar("F", bound=Function)


class CudaError(Exception):
    """Ends an API call with the code `cudaError<name>`."""

    def __init__(self, name: str = "InvalidValue") -> None:
        self.code: int = getattr(C, f"cudaError{name}")


def require(condition: object, otherwise: str = "InvalidValue") -> None:
    if not condition:
        raise CudaError(otherwise)


def refusal(what: str, why: str, name: str = "InvalidValue") -> CudaError:
    """The error for a mistake in a copy, a fill or a launch, which the user is also told of."""
    observer.current.refused(f"the {what} was refused: {why}")
    return CudaError(name)


class _Thread(threading.local):
    last_error = 0


_thread = _Thread()


class Fault:
    """A kernel's fault. As on a GPU, the launch succeeds, and the calls after it fail."""

    code = 0
    reported = False

    @classmethod
    def record(cls, fault: KernelFault) -> None:
        if isinstance(fault, OutOfBounds):
            cls.code = C.cudaErrorIllegalAddress
        elif isinstance(fault, Trap) and fault.assertion:
            cls.code = C.cudaErrorAssert
        else:
            cls.code = C.cudaErrorLaunchFailure
        observer.current.faulted(fault)

    @classmethod
    def report(cls) -> CudaError:
        cls.reported = True
        return CudaError(ffi.typeof("cudaError_t").elements[cls.code].removeprefix("cudaError"))

    @classmethod
    def clear(cls) -> None:
        cls.code, cls.reported, _thread.last_error = 0, False, 0


def despite_faults(function: F) -> F:
    """Marks a function that works after a kernel's fault."""
    vars(function)["despite_faults"] = True
    return function


def asynchronous(function: F) -> F:
    """Marks a function that only submits work, and so is too early to see a fault."""
    vars(function)["asynchronous"] = True
    return function


def guard(name: str, function: Function, signature: CData) -> Callable[..., Any]:
    """Wraps an implementation so that it returns an error code."""
    stops = "despite_faults" not in vars(function)
    early = "asynchronous" in vars(function)
    success = None if signature.result.kind == "void" else 0

    def call(*arguments: Any) -> Any:
        try:
            if Fault.code and stops:
                if early and not Fault.reported:
                    return 0
                console.release()
                raise Fault.report()
            return function(*arguments) or success
        except CudaError as error:
            code = error.code
        except OutOfMemory:
            code = C.cudaErrorMemoryAllocation
        except Exception as error:
            if not is_null_access(error):
                console.give_up(error)
            code = C.cudaErrorInvalidValue
        _thread.last_error = code
        return code

    return call


@despite_faults
def cudaPeekAtLastError() -> int:
    return _thread.last_error


@despite_faults
def cudaGetLastError() -> int:
    code, _thread.last_error = _thread.last_error, 0
    return code


@despite_faults
def cudaGetErrorName(error: int) -> CData:
    return _forever(ffi.typeof("cudaError_t").elements.get(error))


@despite_faults
def cudaGetErrorString(error: int) -> CData:
    name = ffi.typeof("cudaError_t").elements.get(error, "")
    return _forever(MESSAGES.get(name.removeprefix("cudaError")))


@functools.cache
def _forever(text: str | None) -> CData:
    return ffi.new("char[]", (text or "unrecognized error code").encode())
