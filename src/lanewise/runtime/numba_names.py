"""The host functions that programs written for Numba-CUDA start with."""

from lanewise.errors import DeviceError
from lanewise.runtime.device import Device, current_device, device, set_default
from lanewise.runtime.interop import from_dlpack

as_cuda_array = from_dlpack
get_current_device = current_device


def is_available() -> bool:
    """Whether kernels can run. They can unless LANEWISE_DEVICE names a missing device."""
    try:
        current_device()
    except DeviceError:
        return False
    return True


def select_device(which: int | str | Device) -> Device:
    """Change the default device of the whole process. A number keeps the present kind."""
    chosen = device(f"{current_device().kind}:{which}" if isinstance(which, int) else which)
    set_default(chosen)
    return chosen
