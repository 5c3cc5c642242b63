"""Finds NVIDIA GPUs."""

import ctypes
import sys
import threading

from lanewise.backends.cuda import INSTALL_HINT
from lanewise.backends.interface import Backend
from lanewise.errors import DeviceError

_NO_DEVICE = 100  # CUDA_ERROR_NO_DEVICE


def discover() -> list[Backend]:
    try:
        library = ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        raise DeviceError(
            f"no NVIDIA driver was found; get an NVIDIA GPU and its driver, and {INSTALL_HINT}"
        ) from None
    # The driver takes long to start, and does so without the GIL while the bindings load.
    starting = threading.Thread(target=library.cuInit, args=(0,))
    starting.start()
    try:
        from lanewise.backends.cuda import backend
    except ImportError as error:
        raise DeviceError(f"{error}; {INSTALL_HINT}") from None
    finally:
        starting.join()
    if library.cuInit(0) == _NO_DEVICE:
        raise DeviceError("the NVIDIA driver sees no GPU; is CUDA_VISIBLE_DEVICES set?")
    return backend.open_all(library)
