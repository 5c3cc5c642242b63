"""The one platform, its one device, and contexts."""

from typing import Any

from lanewise import __version__
from lanewise.programs.declarations import C, CData
from lanewise.programs.memory import cpu
from lanewise.programs.opencl.errors import ClError, require
from lanewise.programs.opencl.objects import (
    Object,
    answer,
    give_list,
    text,
    uint,
    words,
    zero_terminated,
)

PLATFORM, DEVICE = 0x100, 0x200  # their handles
ALIGNMENT = 128  # of buffers, in bytes
LIMITS = cpu.properties

_VERSION = text(f"OpenCL 1.2 Lanewise {__version__}")
_EXTENSIONS = (
    *("fp64", "byte_addressable_store", "int64_base_atomics", "int64_extended_atomics"),
    *("global_int32_base_atomics", "global_int32_extended_atomics"),
    *("local_int32_base_atomics", "local_int32_extended_atomics"),
)
_IEEE = C.CL_FP_DENORM | C.CL_FP_INF_NAN | C.CL_FP_ROUND_TO_NEAREST | C.CL_FP_FMA
_COMMON = {"PROFILE": text("FULL_PROFILE"), "VERSION": _VERSION, "VENDOR": text("Lanewise")}

_DEVICE = _COMMON | {
    "TYPE": words(C.CL_DEVICE_TYPE_GPU),
    "NAME": text(f"Lanewise on {LIMITS.name}"),
    "PLATFORM": words(PLATFORM),
    "OPENCL_C_VERSION": text("OpenCL C 1.2 "),
    "EXTENSIONS": text(" ".join(f"cl_khr_{name}" for name in _EXTENSIONS)),
    "BUILT_IN_KERNELS": text(""),
    "MAX_COMPUTE_UNITS": uint(LIMITS.compute_units),
    "MAX_CLOCK_FREQUENCY": uint(1000),
    "MAX_WORK_ITEM_DIMENSIONS": uint(3),
    "MAX_WORK_ITEM_SIZES": words(*LIMITS.max_block),
    "MAX_WORK_GROUP_SIZE": words(LIMITS.max_threads_per_block),
    "ADDRESS_BITS": uint(64),
    "GLOBAL_MEM_SIZE": words(LIMITS.memory_bytes),
    "MAX_MEM_ALLOC_SIZE": words(LIMITS.memory_bytes),
    "GLOBAL_MEM_CACHE_TYPE": uint(C.CL_READ_WRITE_CACHE),
    "GLOBAL_MEM_CACHELINE_SIZE": uint(64),
    "GLOBAL_MEM_CACHE_SIZE": words(4 << 20),
    "LOCAL_MEM_TYPE": uint(C.CL_LOCAL),
    "LOCAL_MEM_SIZE": words(LIMITS.max_shared_bytes),
    "MAX_CONSTANT_BUFFER_SIZE": words(64 << 10),
    "MAX_CONSTANT_ARGS": uint(8),
    "MAX_PARAMETER_SIZE": words(4096),
    "MEM_BASE_ADDR_ALIGN": uint(8 * ALIGNMENT),
    "MIN_DATA_TYPE_ALIGN_SIZE": uint(ALIGNMENT),
    "SINGLE_FP_CONFIG": words(_IEEE | C.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT),
    "DOUBLE_FP_CONFIG": words(_IEEE | C.CL_FP_ROUND_TO_ZERO | C.CL_FP_ROUND_TO_INF),
    "PROFILING_TIMER_RESOLUTION": words(1),
    "EXECUTION_CAPABILITIES": words(C.CL_EXEC_KERNEL),
    "QUEUE_PROPERTIES": words(
        C.CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE | C.CL_QUEUE_PROFILING_ENABLE
    ),
    "PRINTF_BUFFER_SIZE": words(1 << 20),
    "PARTITION_TYPE": b"",
}
_DEVICE |= {
    f"{kind}_VECTOR_WIDTH_{name}": uint(name != "HALF")  # work-items fill the CPU's vectors
    for kind in ("PREFERRED", "NATIVE")
    for name in ("CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "HALF")
}
for _value, _names in {
    uint(1): "AVAILABLE COMPILER_AVAILABLE LINKER_AVAILABLE ENDIAN_LITTLE HOST_UNIFIED_MEMORY "
    "REFERENCE_COUNT PREFERRED_INTEROP_USER_SYNC",
    uint(0): "VENDOR_ID ERROR_CORRECTION_SUPPORT PARTITION_MAX_SUB_DEVICES IMAGE_SUPPORT "
    "MAX_READ_IMAGE_ARGS MAX_WRITE_IMAGE_ARGS MAX_SAMPLERS",
    words(0): "HALF_FP_CONFIG PARENT_DEVICE PARTITION_PROPERTIES PARTITION_AFFINITY_DOMAIN "
    "IMAGE2D_MAX_WIDTH IMAGE2D_MAX_HEIGHT IMAGE3D_MAX_WIDTH IMAGE3D_MAX_HEIGHT IMAGE3D_MAX_DEPTH "
    "IMAGE_MAX_BUFFER_SIZE IMAGE_MAX_ARRAY_SIZE",
}.items():
    _DEVICE |= dict.fromkeys(_names.split(), _value)


class Context(Object, invalid="CONTEXT"):
    def __init__(self, properties: CData) -> None:
        pairs = zero_terminated(properties)
        for name, value in pairs:
            known = name in (C.CL_CONTEXT_PLATFORM, C.CL_CONTEXT_INTEROP_USER_SYNC)
            require(known and len(dict(pairs)) == len(pairs), "INVALID_PROPERTY")
            require(name != C.CL_CONTEXT_PLATFORM or value == PLATFORM, "INVALID_PLATFORM")
        self.properties = words(*sum(pairs, ()), 0) if properties else b""
        super().__init__()


def require_device(device: int) -> None:
    require(device == DEVICE, "INVALID_DEVICE")


def require_devices(count: int, devices: CData) -> None:
    """Checks a list of devices, which may be left out."""
    require(bool(count) == bool(devices))
    for i in range(count):
        require_device(devices[i])


def _require_platform(platform: int) -> None:
    require(platform in (0, PLATFORM), "INVALID_PLATFORM")


def _match(kind: int) -> None:
    """The device calls itself a GPU, as most programs want, and serves those that want a CPU."""
    require(
        kind == C.CL_DEVICE_TYPE_ALL or 0 < kind < 2 * C.CL_DEVICE_TYPE_CUSTOM,
        "INVALID_DEVICE_TYPE",
    )
    ours = C.CL_DEVICE_TYPE_GPU | C.CL_DEVICE_TYPE_CPU | C.CL_DEVICE_TYPE_DEFAULT
    require(kind & ours, "DEVICE_NOT_FOUND")


def clGetPlatformIDs(room: int, platforms: CData, count: CData) -> None:
    give_list([PLATFORM], room, platforms, count)


def clGetPlatformInfo(platform: int, name: int, *out: Any) -> None:
    _require_platform(platform)
    answer("PLATFORM_", _COMMON | {"NAME": text("Lanewise"), "EXTENSIONS": text("")}, name, *out)


def clGetDeviceIDs(platform: int, kind: int, room: int, devices: CData, count: CData) -> None:
    _require_platform(platform)
    if count:
        count[0] = 0
    _match(kind)
    give_list([DEVICE], room, devices, count)


def clGetDeviceInfo(device: int, name: int, *out: Any) -> None:
    require_device(device)
    if name == C.CL_DRIVER_VERSION:
        answer("DRIVER_", {"VERSION": text(__version__)}, name, *out)
    else:
        answer("DEVICE_", _DEVICE, name, *out)


def clCreateSubDevices(device: int, *rest: object) -> None:
    require_device(device)
    raise ClError  # the device lists no way to be partitioned


clRetainDevice = clReleaseDevice = require_device
clUnloadPlatformCompiler = _require_platform


def clUnloadCompiler() -> None:
    """The compiler is another process, which has ended."""


def clGetExtensionFunctionAddress(*platform_and_name: object) -> int:
    return 0  # no extension of ours has functions


clGetExtensionFunctionAddressForPlatform = clGetExtensionFunctionAddress


def clCreateContext(properties: CData, count: int, devices: CData, notify: CData, data: int) -> int:
    require(count and (notify or not data))
    require_devices(count, devices)
    return Context(properties).handle


def clCreateContextFromType(properties: CData, kind: int, notify: CData, data: int) -> int:
    require(notify or not data)
    _match(kind)
    return Context(properties).handle


clRetainContext, clReleaseContext = Context.retain, Context.release


def clGetContextInfo(handle: int, name: int, *out: Any) -> None:
    context = Context.get(handle)
    known = {
        "REFERENCE_COUNT": uint(context.references),
        "NUM_DEVICES": uint(1),
        "DEVICES": words(DEVICE),
        "PROPERTIES": context.properties,
    }
    answer("CONTEXT_", known, name, *out)
