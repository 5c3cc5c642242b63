"""Finds the devices of every OpenCL platform, and says what is wrong with those it leaves out."""

import ctypes
import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lanewise.backends.interface import Backend
from lanewise.errors import DeviceError

_HOW_TO_GET_ONE = (
    "install your GPU vendor's OpenCL driver, or PoCL for the CPU "
    "(`apt install pocl-opencl-icd` or `conda install -c conda-forge pocl`)"
)

problems: list[str] = []  # the drivers and devices that `discover` could not use, a line each


def discover() -> list[Backend]:
    """The usable devices, GPUs first."""
    devices, faults = _survey()
    problems[:] = [*faults, *_unloadable_drivers()]
    if not devices:
        reasons = "; ".join(problems) or "no OpenCL platform was found"
        raise DeviceError(f"{reasons}: {_HOW_TO_GET_ONE}")
    from lanewise.backends.opencl.backend import OpenCLBackend

    return [OpenCLBackend(device) for device in devices]


def _survey() -> tuple[list[Any], list[str]]:
    try:
        import pyopencl as cl
    except ImportError as error:
        raise DeviceError(f"PyOpenCL cannot be imported ({error}): pip install pyopencl") from None
    try:
        platforms = list(dict.fromkeys(cl.get_platforms()))  # a driver may be listed twice
    except cl.Error:  # how the loader says that there is none
        platforms = []
    devices, faults = [], []
    for platform in platforms:
        name = "unnamed"
        try:
            name = platform.name
            found = platform.get_devices()
            if not found:
                faults.append(f"the OpenCL platform {name!r} has no device")
            for device in found:
                if flaw := _flaw(device):
                    faults.append(f"the OpenCL device {device.name.strip()!r} {flaw}")
                else:
                    devices.append(device)
        except cl.Error as error:
            faults.append(f"the driver of the OpenCL platform {name!r} is broken ({error})")
    devices.sort(key=lambda device: not device.type & cl.device_type.GPU)
    return devices, faults


def _flaw(device: Any) -> str | None:
    if re.match(r"OpenCL 1\.[01]\b", device.version):
        return f"has {device.version.strip()}, and 1.2 is needed"
    if not device.available:
        return "is not available"
    if not device.compiler_available:
        return "has no compiler"
    if not device.endian_little:
        return "is big-endian"
    return None


def _unloadable_drivers() -> Iterator[str]:
    """The loader passes over these in silence."""
    vendors = Path(os.environ.get("OCL_ICD_VENDORS") or "/etc/OpenCL/vendors")
    for listing in [vendors] if vendors.suffix == ".icd" else sorted(vendors.glob("*.icd")):
        try:
            ctypes.CDLL(os.fsdecode(listing.read_bytes().strip()))
        except OSError as error:
            yield f"the OpenCL driver named in {listing} cannot be loaded ({error})"
