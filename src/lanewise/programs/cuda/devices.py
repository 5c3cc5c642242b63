"""The one device: its properties, limits and settings."""

import contextlib
from typing import Any

from lanewise.programs.cuda import backlog, memory, streams, textures, units
from lanewise.programs.cuda.errors import CudaError, Fault, despite_faults, require
from lanewise.programs.cuda.properties import PROPERTIES, attribute, require_device
from lanewise.programs.declarations import C, CData, clear, ffi

_DEFAULTS: dict[Any, int] = {
    "flags": C.cudaDeviceMapHost,
    "cache": C.cudaFuncCachePreferNone,
    "banks": C.cudaSharedMemBankSizeFourByte,
    C.cudaLimitStackSize: 1024,
    C.cudaLimitPrintfFifoSize: 1 << 20,
    C.cudaLimitMallocHeapSize: 8 << 20,
    C.cudaLimitDevRuntimeSyncDepth: 2,
    C.cudaLimitDevRuntimePendingLaunchCount: 2048,
    C.cudaLimitMaxL2FetchGranularity: 64,
    C.cudaLimitPersistingL2CacheSize: 0,
}

# These size or tune parts of a GPU. Programs get back what they set, to no other effect.
_settings = dict(_DEFAULTS)


@despite_faults
def cudaGetDeviceCount(count: CData) -> None:
    count[0] = 1


@despite_faults
def cudaGetDevice(device: CData) -> None:
    device[0] = 0


@despite_faults
def cudaSetDevice(device: int) -> None:
    require_device(device)


def cudaInitDevice(device: int, device_flags: int, flags: int) -> None:
    require_device(device)


def cudaChooseDevice(device: CData, wanted: CData) -> None:
    require(wanted)
    device[0] = 0


def cudaSetValidDevices(devices: CData, count: int) -> None:
    require_device(*(devices[i] for i in range(count)))


@despite_faults
def cudaGetDeviceProperties(properties: CData, device: int) -> None:
    require(properties)
    require_device(device)
    clear(properties)
    properties[0] = PROPERTIES


@despite_faults
def cudaDeviceGetAttribute(value: CData, which: int, device: int) -> None:
    require_device(device)
    name = ffi.typeof("cudaDeviceAttr").elements.get(which)
    require(name)
    value[0] = attribute(name)


def cudaDeviceGetPCIBusId(text: CData, length: int, device: int) -> None:
    require_device(device)
    require(text and length > 0)
    answer = b"0000:00:00.0"[: length - 1] + b"\0"
    ffi.memmove(text, answer, len(answer))


def cudaSetDeviceFlags(flags: int) -> None:
    require(flags <= C.cudaDeviceMask)
    _settings["flags"] = flags | C.cudaDeviceMapHost


def cudaGetDeviceFlags(flags: CData) -> None:
    flags[0] = _settings["flags"]


def cudaDeviceSetLimit(limit: int, value: int) -> None:
    require(limit in _settings, "UnsupportedLimit")
    _settings[limit] = value


def cudaDeviceGetLimit(value: CData, limit: int) -> None:
    require(limit in _settings, "UnsupportedLimit")
    value[0] = _settings[limit]


def cudaDeviceSetCacheConfig(config: int) -> None:
    _settings["cache"] = config


def cudaDeviceGetCacheConfig(config: CData) -> None:
    config[0] = _settings["cache"]


def cudaDeviceSetSharedMemConfig(config: int) -> None:
    _settings["banks"] = config or _DEFAULTS["banks"]


def cudaDeviceGetSharedMemConfig(config: CData) -> None:
    config[0] = _settings["banks"]


def cudaDeviceSynchronize() -> None:
    backlog.wait()


@despite_faults
def cudaDeviceReset() -> None:
    with contextlib.suppress(CudaError):
        backlog.wait()
    for module in (textures, streams, memory, units):
        module.reset()
    _settings.update(_DEFAULTS)
    Fault.clear()


@despite_faults
def cudaRuntimeGetVersion(version: CData) -> None:
    version[0] = C.CUDART_VERSION


cudaDriverGetVersion = cudaRuntimeGetVersion


def cudaDeviceCanAccessPeer(can: CData, device: int, peer: int) -> None:
    require_device(device, peer)
    can[0] = 0


def cudaDeviceGetP2PAttribute(value: CData, attribute: int, source: int, target: int) -> None:
    raise CudaError("InvalidDevice")  # it takes two different ones


def cudaDeviceEnablePeerAccess(peer: int, flags: int) -> None:
    raise CudaError("InvalidDevice" if peer else "PeerAccessUnsupported")


def cudaDeviceDisablePeerAccess(peer: int) -> None:
    raise CudaError("InvalidDevice" if peer else "PeerAccessNotEnabled")


def _for_a_gpu_only() -> None:
    """There is no such cache or profiler to tell."""


cudaCtxResetPersistingL2Cache = cudaProfilerStart = cudaProfilerStop = _for_a_gpu_only
