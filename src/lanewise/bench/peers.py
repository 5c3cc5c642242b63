"""Find the contenders that can run on this machine."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from importlib.util import find_spec
from pathlib import Path

from lanewise.bench.contenders import Contender, CuPy, Lanewise, OpenCL, Taichi, Warp
from lanewise.bench.worker import Worker, WorkerError

_SHORT_NAMES = {"Portable Computing Language": "PoCL", "Intel(R) OpenCL": "Intel"}
# Taichi would otherwise print a banner, and ask its makers' server for a newer version.
_QUIET_TAICHI = {"ENABLE_TAICHI_HEADER_PRINT": "0", "TI_SKIP_VERSION_CHECK": "ON"}


def lanewise_on(device: str) -> list[Contender]:
    """Lanewise in each language that the device takes."""
    kind = device.partition(":")[0]
    languages = {"CUDA C++": ".cu", "OpenCL C": ".cl", "Python": ".py"}
    refused = {"cuda": ".cl", "opencl": ".cu"}.get(kind)
    return [
        Lanewise(name, device, suffix) for name, suffix in languages.items() if suffix != refused
    ]


def peers_of(device: str, drivers: Sequence[Path] = ()) -> list[Contender]:
    """The installed peers of a device. `drivers` are further values for OCL_ICD_VENDORS."""
    kind, _, ordinal = device.partition(":")
    if kind == "cuda":
        return [CuPy("CuPy", int(ordinal or 0))] if find_spec("cupy") else []
    return list(_opencl_runtimes(drivers)) if kind == "cpu" else []


def python_peers_of(device: str) -> list[Contender]:
    """The installed libraries that also run kernels written in Python on the CPU."""
    peers = [Warp("Warp"), Taichi("Taichi", environment=_QUIET_TAICHI)]
    return [peer for peer in peers if device == "cpu" and find_spec(peer.name.lower())]


def _opencl_runtimes(drivers: Sequence[Path]) -> Iterator[Contender]:
    """One runtime of each name: from `drivers`, where pip and conda put them, or the system."""
    usual = [Path(sys.prefix, "lib/libintelocl.so"), Path(sys.prefix, "etc/OpenCL/vendors")]
    paths = [*drivers, *filter(os.path.exists, usual)]
    seen = set()
    for environment in [*({"OCL_ICD_VENDORS": str(path)} for path in paths), {}]:
        platforms = {}
        with closing(Worker(environment)) as worker, suppress(WorkerError):
            platforms = worker.call(_cpu_platforms)
        if not platforms and Path(environment.get("OCL_ICD_VENDORS", "")) in drivers:
            raise LookupError(f"PyOpenCL finds no CPU runtime at {environment['OCL_ICD_VENDORS']}")
        for name, platform in platforms.items():
            if name not in seen:
                seen.add(name)
                yield OpenCL(_SHORT_NAMES.get(name, name), platform, environment=environment)


def _cpu_platforms() -> dict[str, int]:
    import pyopencl as cl

    return {
        platform.name: number
        for number, platform in enumerate(cl.get_platforms())
        if any(device.type & cl.device_type.CPU for device in platform.get_devices())
    }
