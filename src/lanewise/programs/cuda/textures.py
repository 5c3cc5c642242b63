"""Texture and surface objects. Each is a record in device memory, for textures.h to read."""

from lanewise.backends.interface import Extent
from lanewise.programs import memory, observer
from lanewise.programs.cuda import units
from lanewise.programs.cuda.arrays import Format, arrays
from lanewise.programs.cuda.errors import CudaError, require
from lanewise.programs.cuda.memory import allocate, release
from lanewise.programs.declarations import C, CData, address, copy_of, ffi
from lanewise.programs.handles import Handles
from lanewise.programs.observer import Box

_resources: Handles[CData] = Handles(CudaError)  # by the address of the record


def reset() -> None:
    _resources.clear()
    arrays.clear()


def _texels(resource: CData) -> tuple[Box, tuple[int, int, int], Format]:
    if resource.resType == C.cudaResourceTypeArray:
        array = arrays[resource.res.array.array]
        return array.box, array.size, array.format
    linear = resource.resType == C.cudaResourceTypeLinear
    require(linear or resource.resType == C.cudaResourceTypePitch2D)
    where = resource.res.linear if linear else resource.res.pitch2D
    texel, room = Format.of(where.desc), memory.room(where.devPtr) or 0
    if linear:
        box, size = Box(where.devPtr), (min(where.sizeInBytes, room) // texel.nbytes, 1, 1)
    else:
        box, size = Box(where.devPtr, where.pitchInBytes), (where.width, where.height, 1)
        require(where.pitchInBytes >= where.width * texel.nbytes)
    require(all(size) and memory.span(box, Extent(size[0] * texel.nbytes, size[1])) <= room)
    return box, size, texel


def _create(resource: CData, sampler: CData) -> int:
    box, size, texel = _texels(resource[0])
    integers = texel.kind != C.cudaChannelFormatKindFloat
    normalized = integers and sampler[0].readMode == C.cudaReadModeNormalizedFloat
    require(not normalized or texel.channel_bytes < 4, "InvalidNormSetting")
    filters = sampler.filterMode and resource.resType != C.cudaResourceTypeLinear
    require(not filters or normalized or not integers, "InvalidFilterSetting")

    nbytes = ffi.sizeof("__lw_image")
    record = allocate(nbytes, "internal")
    ffi.cast("__lw_image *", record)[0] = *box, size, *texel, sampler[0]
    observer.current.written(Box(record), Extent(nbytes))
    _resources[record] = copy_of(resource)
    return record


def cudaCreateTextureObject(result: CData, resource: CData, sampler: CData, view: int) -> None:
    require(not view, "NotSupported")
    result[0] = _create(resource, sampler)


def cudaCreateSurfaceObject(result: CData, resource: CData) -> None:
    require(resource[0].resType == C.cudaResourceTypeArray)
    result[0] = _create(resource, ffi.new("cudaTextureDesc *"))


def cudaDestroyTextureObject(record: int) -> None:
    if record:
        _resources.remove(record)
        release(record, "internal")


cudaDestroySurfaceObject = cudaDestroyTextureObject


def cudaGetTextureObjectResourceDesc(resource: CData, record: int) -> None:
    resource[0] = _resources[record][0]


def cudaGetTextureObjectTextureDesc(sampler: CData, record: int) -> None:
    require(record in _resources)
    sampler[0] = ffi.cast("__lw_image *", record).sampler


def _rebind(reference: CData, record: int) -> None:
    require(address(reference) in units.variables, "InvalidTexture")
    twin = ffi.cast("uintptr_t *", units.variable(address(reference))[0])
    if twin[0] in _resources:
        cudaDestroyTextureObject(twin[0])
    twin[0] = record


def _follow(reference: CData, sampler: CData) -> None:
    sampler.addressMode = reference.addressMode
    sampler.filterMode = reference.filterMode
    sampler.normalizedCoords = reference.normalized


def __lw_bind_texture(reference: CData, resource: CData, read_mode: int) -> None:
    sampler = ffi.new("cudaTextureDesc *", {"readMode": read_mode})
    _follow(reference, sampler)
    record = _create(resource, sampler)
    _rebind(reference, record)
    # A reference's settings count as they are at each launch, even if set after binding.
    bound = ffi.cast("__lw_image *", record).sampler
    units.before_launch[address(reference)] = lambda: _follow(reference, bound)


def cudaUnbindTexture(reference: CData) -> None:
    units.before_launch.pop(address(reference), None)
    _rebind(reference, 0)
