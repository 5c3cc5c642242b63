"""CUDA arrays: dense blocks of texels, which only copies, textures and surfaces reach."""

from functools import partial
from typing import NamedTuple

from lanewise.programs.cuda import memory
from lanewise.programs.cuda.errors import CudaError, require
from lanewise.programs.declarations import C, CData, copy_of, give
from lanewise.programs.handles import Handles
from lanewise.programs.observer import Box


class Format(NamedTuple):
    """What a texel holds."""

    channels: int
    channel_bytes: int
    kind: int

    @classmethod
    def of(cls, description: CData) -> "Format":
        bits = [description.x, description.y, description.z, description.w]
        channels = 4 - bits.count(0)
        sizes = (16, 32) if description.f == C.cudaChannelFormatKindFloat else (8, 16, 32)
        even = channels in (1, 2, 4) and bits[:channels] == bits[:1] * channels
        known = bits[0] in sizes and description.f < C.cudaChannelFormatKindNone
        require(even and known, "InvalidChannelDescriptor")
        return cls(channels, bits[0] // 8, description.f)

    @property
    def nbytes(self) -> int:
        return self.channels * self.channel_bytes


class CudaArray(NamedTuple):
    box: Box
    size: tuple[int, int, int]  # in texels, and at least 1
    format: Format
    asked: tuple[CData, tuple[int, int, int], int]  # the description, extent and flags, as given

    def at(self, x: int, y: int, z: int, width: int, height: int, depth: int = 1) -> Box:
        """A part of the array. `x` and `width` count bytes."""
        inside = x + width <= self.box.row_pitch and y + height <= self.size[1]
        require(inside and z + depth <= self.size[2])
        offset = x + y * self.box.row_pitch + z * self.box.slice_pitch
        return self.box._replace(address=self.box.address + offset)


arrays: Handles[CudaArray] = Handles(partial(CudaError, "InvalidResourceHandle"))


def _create(description: CData, extent: tuple[int, int, int], flags: int) -> int:
    texel = Format.of(description[0])
    width, height, depth = extent
    require(width and (height or not depth or flags & C.cudaArrayLayered))
    require(not flags & C.cudaArrayCubemap or (width == height and depth and depth % 6 == 0))
    size = width, height or 1, depth or 1
    row = width * texel.nbytes
    box = Box(memory.allocate(row * size[1] * size[2], "array"), row, row * size[1])
    return arrays.add(CudaArray(box, size, texel, (copy_of(description), extent, flags)))


def cudaMallocArray(array: CData, description: CData, width: int, height: int, flags: int) -> None:
    array[0] = _create(description, (width, height, 0), flags)


def cudaMalloc3DArray(array: CData, description: CData, extent: CData, flags: int) -> None:
    array[0] = _create(description, (extent.width, extent.height, extent.depth), flags)


def cudaFreeArray(array: int) -> None:
    if array:
        memory.release(arrays.remove(array).box.address, "array")


def cudaArrayGetInfo(description: CData, extent: CData, flags: CData, array: int) -> None:
    asked = arrays[array].asked
    give(description, asked[0][0])
    give(extent, asked[1])
    give(flags, asked[2])


def cudaGetChannelDesc(description: CData, array: int) -> None:
    description[0] = arrays[array].asked[0][0]
