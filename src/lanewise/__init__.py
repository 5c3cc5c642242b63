"""GPU kernels in Python, CUDA C++ or OpenCL C, on a GPU or on the CPU at SIMD speed."""

import functools
import importlib.util
from typing import TYPE_CHECKING, Any

from lanewise.errors import (
    ArgumentError,
    CompileError,
    DeviceError,
    Error,
    KernelFault,
    OutOfBounds,
    OutOfMemory,
    UnknownName,
)
from lanewise.runtime import arithmetic as _arithmetic

__version__ = "0.1.0"

if TYPE_CHECKING:
    from lanewise import random
    from lanewise.arrays.reductions import Reduce, reduce
    from lanewise.arrays.vectorized import vectorize
    from lanewise.checker.check import CheckFailed, check
    from lanewise.checker.profile import profile
    from lanewise.display.buffers import GLBuffer
    from lanewise.display.canvas import Canvas
    from lanewise.display.environment import DisplayError
    from lanewise.display.picture import save_image
    from lanewise.display.scene import Camera, Scene
    from lanewise.display.viewer import show
    from lanewise.language.api import *  # noqa: F403
    from lanewise.runtime.array import Array
    from lanewise.runtime.creation import (
        device_array,
        device_array_like,
        pinned_array,
        pinned_array_like,
        to_device,
    )
    from lanewise.runtime.device import (
        Device,
        default_stream,
        device,
        devices,
        event,
        event_elapsed_time,
        external_stream,
        stream,
        synchronize,
    )
    from lanewise.runtime.feeds import LocalMemory
    from lanewise.runtime.graph import Graph, graph
    from lanewise.runtime.interop import from_dlpack
    from lanewise.runtime.jit.kernel import PythonKernel, jit
    from lanewise.runtime.kernel import Kernel
    from lanewise.runtime.module import Module
    from lanewise.runtime.numba_names import (
        as_cuda_array,
        get_current_device,
        is_available,
        select_device,
    )
    from lanewise.runtime.stream import Event, Stream

# A name's module is imported when the name is first used, which keeps start-up short.
_LAZY = {
    "arrays.reductions": "Reduce reduce",
    "arrays.vectorized": "vectorize",
    "checker.check": "CheckFailed check",
    "checker.profile": "profile",
    "display.buffers": "GLBuffer",
    "display.canvas": "Canvas",
    "display.environment": "DisplayError",
    "display.picture": "save_image",
    "display.scene": "Camera Scene",
    "display.viewer": "show",
    "runtime.array": "Array",
    "runtime.creation": "device_array device_array_like pinned_array pinned_array_like to_device",
    "runtime.device": "Device default_stream device devices event event_elapsed_time "
    "external_stream stream synchronize",
    "runtime.feeds": "LocalMemory",
    "runtime.graph": "Graph graph",
    "runtime.interop": "from_dlpack",
    "runtime.jit.kernel": "PythonKernel jit",
    "runtime.kernel": "Kernel",
    "runtime.module": "Module",
    "runtime.numba_names": "as_cuda_array get_current_device is_available select_device",
    "runtime.stream": "Event Stream",
}
_HOMES = {name: module for module, names in _LAZY.items() for name in names.split()}


def _load(module: str) -> Any:
    return importlib.import_module(f"{__name__}.{module}")


_arithmetic.operators = functools.cache(lambda: _load("arrays.operators"))


def load_ipython_extension(shell: Any) -> None:
    """`%load_ext lanewise` adds the `%%cuda` and `%%opencl` cells."""
    _load("notebook.magics").register(shell)


if not TYPE_CHECKING:
    Error._render_traceback_ = lambda error: _load("notebook.tracebacks").render(error)  # IPython's

    def __getattr__(name: str) -> Any:
        if name in _HOMES:
            globals()[name] = getattr(_load(_HOMES[name]), name)
        elif name == "random":
            return _load(name)
        elif name == "__all__":
            return [name for name in __dir__() if not name.startswith("_")]
        elif name.isidentifier() and importlib.util.find_spec(f"{__name__}.{name}"):
            return _load(name)
        elif not name.startswith("_") and name in _load("language.api").__all__:
            globals()[name] = getattr(_load("language.api"), name)
        else:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return globals()[name]

    def __dir__() -> list[str]:
        classes = ((name, thing) for name, thing in globals().items() if isinstance(thing, type))
        errors = [name for name, thing in classes if issubclass(thing, Error)]
        return sorted({"__version__", *errors, *_HOMES, *_load("language.api").__all__})
