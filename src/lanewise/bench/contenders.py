"""The ways to run a benchmark kernel: Lanewise in each language, and its peers.

A contender is a small record that is sent to a process of its own, and imports its library there.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Any

import numpy as np

import lanewise as lw
from lanewise.bench.case import Case
from lanewise.bench.suites import Benchmark


@dataclass(frozen=True)
class Job:
    """A case whose arguments are on the device."""

    args: Sequence[Any]
    build: Callable[[], Callable[[], object]]  # compiles, and returns what starts one launch
    wait: Callable[[], object]
    read: Callable[[Any], Any]  # one of the arrays, as a NumPy array
    write: Callable[[Any, Any], object]  # into one of the arrays, from a NumPy array


@dataclass(frozen=True)
class Contender(ABC):
    name: str
    environment: dict[str, str] = field(default_factory=dict, kw_only=True)

    @abstractmethod
    def describe(self) -> str:
        """The version and device; raises if this contender cannot run here."""

    @abstractmethod
    def jobs(self, benchmark: Benchmark, case: Case) -> Iterator[Job]:
        """One job for each variant of the kernel, of which the fastest counts; or none."""


def upload(case: Case, to_device: Callable[[Any], Any]) -> list[Any]:
    return [to_device(arg) if isinstance(arg, np.ndarray) else arg for arg in case.args]


@dataclass(frozen=True)
class Lanewise(Contender):
    device: str
    suffix: str  # of the source: ".cu", ".cl" or ".py"

    def describe(self) -> str:
        return f"Lanewise {lw.__version__} on {self.device}"

    def jobs(self, benchmark: Benchmark, case: Case) -> Iterator[Job]:
        if self.suffix == ".py" and benchmark.lookup("ports") is None:
            return

        def build() -> Callable[[], object]:
            if self.suffix == ".py":
                kernel = benchmark.lookup("ports")
            else:
                kernel = lw.Module.from_file(benchmark.path(self.suffix))[benchmark.name]
            return lambda: kernel[case.grid, case.block](*args)

        with lw.device(self.device):
            args = upload(case, lw.to_device)
            yield Job(args, build, lw.synchronize, lw.Array.copy_to_host, lw.Array.copy_to_device)


@dataclass(frozen=True)
class OpenCL(Contender):
    """A CPU runtime through PyOpenCL, given both `int` and `long` indices."""

    platform: int

    def describe(self) -> str:
        [device] = _opencl_context(self.platform).devices
        return f"{device.platform.name} {device.driver_version}"

    def jobs(self, benchmark: Benchmark, case: Case) -> Iterator[Job]:
        import pyopencl as cl
        import pyopencl.array

        queue = cl.CommandQueue(_opencl_context(self.platform))
        size = tuple(g * b for g, b in zip(case.grid, case.block, strict=True))

        def build(source: str, args: list[Any]) -> Callable[[], object]:
            kernel = cl.Kernel(cl.Program(queue.context, source).build(), benchmark.name)
            values: list[Any] = [arg.data if arg.ndim else arg for arg in args]
            kernel.set_args(*values)
            return partial(cl.enqueue_nd_range_kernel, queue, kernel, size, case.block)

        def job(source: str) -> Job:
            args = upload(case, partial(cl.array.to_device, queue))
            array = cl.array.Array
            return Job(args, partial(build, source, args), queue.finish, array.get, array.set)

        source = benchmark.path(".cl").read_text(encoding="utf-8")
        yield from map(job, (source, with_long_indices(source)))


def with_long_indices(source: str) -> str:
    """The OpenCL C source with every initialized `int` variable made `long`."""
    source = re.sub(r"\bint(?= \w+ = )", "long", source)
    # The built-ins have no overloads for a mix of int and long.
    return (
        "#define any_min(a, b) ((a) < (b) ? (a) : (b))\n"
        "#define any_max(a, b) ((a) > (b) ? (a) : (b))\n"
    ) + re.sub(r"\b(min|max)\(", r"any_\1(", source)


@cache
def _opencl_context(platform: int) -> Any:
    import pyopencl as cl

    device = cl.get_platforms()[platform].get_devices(cl.device_type.CPU)[0]
    return cl.Context([device])


@dataclass(frozen=True)
class CuPy(Contender):
    """The CUDA C++ source as a RawKernel."""

    ordinal: int

    def describe(self) -> str:
        import cupy

        gpu = cupy.cuda.runtime.getDeviceProperties(self.ordinal)["name"].decode()
        return f"CuPy {cupy.__version__} on {gpu}"

    def jobs(self, benchmark: Benchmark, case: Case) -> Iterator[Job]:
        import cupy

        def build() -> Callable[[], object]:
            source = benchmark.path(".cu").read_text(encoding="utf-8")
            return partial(cupy.RawKernel(source, benchmark.name), case.grid, case.block, args)

        with cupy.cuda.Device(self.ordinal) as device:
            args = tuple(upload(case, cupy.asarray))
            yield Job(args, build, device.synchronize, cupy.asnumpy, cupy.ndarray.set)


@dataclass(frozen=True)
class Warp(Contender):
    """Warp's CPU mode, for the kernels in a suite's `warp_ports.py`."""

    def describe(self) -> str:
        return f"Warp {_warp().__version__}"

    def jobs(self, benchmark: Benchmark, case: Case) -> Iterator[Job]:
        wp = _warp()
        if port := benchmark.lookup("warp_ports"):
            kernel, size = port
            args = upload(case, partial(wp.array, device="cpu"))
            launch = partial(wp.launch, kernel, size(*case.args), args, device="cpu")
            yield Job(args, lambda: launch, wp.synchronize, wp.array.numpy, wp.array.assign)


@cache
def _warp() -> Any:
    import warp

    warp.config.log_level = warp.LOG_ERROR
    return warp


@dataclass(frozen=True)
class Taichi(Contender):
    """Taichi's CPU mode, for the kernels in a suite's `taichi_ports.py`."""

    def describe(self) -> str:
        return "Taichi {}.{}.{}".format(*_taichi().__version__)

    def jobs(self, benchmark: Benchmark, case: Case) -> Iterator[Job]:
        ti = _taichi()
        if kernel := benchmark.lookup("taichi_ports"):
            args = upload(case, np.copy)  # Taichi works on NumPy's memory
            yield Job(args, lambda: partial(kernel, *args), ti.sync, np.asarray, np.copyto)


@cache
def _taichi() -> Any:
    import taichi

    with redirect_stdout(None):
        taichi.init(arch=taichi.cpu, offline_cache=False)
    return taichi
