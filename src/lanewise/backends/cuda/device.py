"""Finds NVIDIA GPUs."""

import ctypes
import importlib.util
import sys
import threading

from lanewise.backends.cuda import INSTALL_HINT
from lanewise.backends.interface import Backend
from lanewise.errors import DeviceError

_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE

_starting: list[threading.Thread] = []


def start(index: int) -> None:
    """The driver starts slowly but without the GIL, so the bindings can load meanwhile."""
    library = _library()

    def work() -> None:
        if not library.cuInit(0):
            library.cuDevicePrimaryCtxRetain(ctypes.byref(ctypes.c_void_p()), index)

    if importlib.util.find_spec("cuda"):
        _starting.append(threading.Thread(target=work))
        _starting[-1].start()


def discover() -> list[Backend]:
    library = _library()
    try:
        from lanewise.backends.cuda import backend
    except ImportError as error:
        raise DeviceError(f"{error}; {INSTALL_HINT}") from None
    finally:
        while _starting:
            _starting.pop().join()
    if library.cuInit(0) == _NO_DEVICE:
        raise DeviceError("the NVIDIA driver sees no GPU; is CUDA_VISIBLE_DEVICES set?")
    return backend.open_all(library)


def _library() -> ctypes.CDLL:
    try:
        return ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise DeviceError(
            f"no NVIDIA driver was found; get an NVIDIA GPU and its driver, and {INSTALL_HINT}"
        ) from None
