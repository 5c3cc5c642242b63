"""What the cpu device says about itself, as `cudaDeviceProp` and as attributes."""

from typing import Any

from lanewise.programs.cuda.errors import require
from lanewise.programs.memory import cpu
from lanewise.toolchain.flags import COMPUTE_CAPABILITY

PITCH_ALIGNMENT = 512
DEFAULT_SHARED_BYTES = 48 << 10  # a kernel must ask for more

_device = cpu.properties

# Fields that are left out are 0. Where a CPU has no such limit, the value is a GPU's, since
# programs size their work by it.
PROPERTIES: dict[str, Any] = {
    "name": f"Lanewise on {_device.name}".encode()[:255],
    "major": COMPUTE_CAPABILITY[0],
    "minor": COMPUTE_CAPABILITY[1],
    "multiProcessorCount": _device.compute_units,
    "warpSize": _device.warp_size,
    "clockRate": 1_000_000,  # in kHz: clock() counts nanoseconds
    "totalGlobalMem": _device.memory_bytes,
    "totalConstMem": 64 << 10,
    "memPitch": 2**31 - 1,
    "sharedMemPerBlock": DEFAULT_SHARED_BYTES,
    "sharedMemPerBlockOptin": _device.max_shared_bytes,
    "sharedMemPerMultiprocessor": _device.max_shared_bytes,
    "memoryClockRate": 1_600_000,
    "memoryBusWidth": 128,
    "l2CacheSize": 4 << 20,
    "persistingL2CacheMaxSize": 2 << 20,
    "accessPolicyMaxWindowSize": 128 << 20,
    "maxThreadsPerBlock": _device.max_threads_per_block,
    "maxThreadsDim": _device.max_block,
    "maxGridSize": _device.max_grid,
    "maxThreadsPerMultiProcessor": 2048,
    "maxBlocksPerMultiProcessor": 32,
    "regsPerBlock": 65536,
    "regsPerMultiprocessor": 65536,
    "textureAlignment": 512,
    "texturePitchAlignment": 32,
    "surfaceAlignment": 512,
    "maxTexture1D": 131072,
    "maxTexture1DLinear": 1 << 28,
    "maxTexture1DLayered": (32768, 2048),
    "maxTexture2D": (131072, 65536),
    "maxTexture2DLinear": (131072, 65000, 2097120),
    "maxTexture2DGather": (32768, 32768),
    "maxTexture2DLayered": (32768, 32768, 2048),
    "maxTexture3D": (16384, 16384, 16384),
    "maxTexture3DAlt": (8192, 8192, 32768),
    "maxTextureCubemap": 32768,
    "maxTextureCubemapLayered": (32768, 2046),
    "maxSurface1D": 32768,
    "maxSurface2D": (131072, 65536),
    "maxSurface3D": (16384, 16384, 16384),
    "maxSurface1DLayered": (32768, 2048),
    "maxSurface2DLayered": (32768, 32768, 2048),
    "maxSurfaceCubemap": 32768,
    "maxSurfaceCubemapLayered": (32768, 2046),
    "asyncEngineCount": 2,
    "singleToDoublePrecisionPerfRatio": 2,
} | dict.fromkeys(
    (
        *("globalL1CacheSupported", "localL1CacheSupported", "deviceOverlap", "concurrentKernels"),
        *("streamPrioritiesSupported", "computePreemptionSupported", "cooperativeLaunch"),
        *("canMapHostMemory", "unifiedAddressing", "managedMemory", "concurrentManagedAccess"),
        *("directManagedMemAccessFromHost", "hostNativeAtomicSupported", "memoryPoolsSupported"),
        *("hostRegisterSupported", "canUseHostPointerForRegisteredMem"),
    ),
    1,
)

# The attributes that are not named as their fields are.
_FIELDS = {
    "MaxSharedMemoryPerBlock": "sharedMemPerBlock",
    "MaxSharedMemoryPerBlockOptin": "sharedMemPerBlockOptin",
    "MaxSharedMemoryPerMultiprocessor": "sharedMemPerMultiprocessor",
    "TotalConstantMemory": "totalConstMem",
    "MaxPitch": "memPitch",
    "MaxRegistersPerBlock": "regsPerBlock",
    "MaxRegistersPerMultiprocessor": "regsPerMultiprocessor",
    "GpuOverlap": "deviceOverlap",
    "GlobalMemoryBusWidth": "memoryBusWidth",
    "ComputeCapabilityMajor": "major",
    "ComputeCapabilityMinor": "minor",
    "MaxPersistingL2CacheSize": "persistingL2CacheMaxSize",
    "MaxAccessPolicyWindowSize": "accessPolicyMaxWindowSize",
    "MaxTexture1DWidth": "maxTexture1D",
}
_AXES = {
    "MaxBlockDim": ("maxThreadsDim", ("X", "Y", "Z")),
    "MaxGridDim": ("maxGridSize", ("X", "Y", "Z")),
    "MaxTexture2D": ("maxTexture2D", ("Width", "Height")),
    "MaxTexture3D": ("maxTexture3D", ("Width", "Height", "Depth")),
}


def attribute(name: str) -> int:
    """The value of the attribute with this enumerator."""
    name = name.removeprefix("cudaDevAttr")
    for prefix, (field, axes) in _AXES.items():
        if name.startswith(prefix):
            return int(PROPERTIES[field][axes.index(name.removeprefix(prefix))])
    field = _FIELDS.get(name, name).lower()
    return next((value for key, value in PROPERTIES.items() if key.lower() == field), 0)


def require_device(*ordinals: int) -> None:
    require(not any(ordinals), "InvalidDevice")
