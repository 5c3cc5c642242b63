"""The optional parts of OpenCL that the device lacks. Using one is an error that names it."""

from functools import partial
from typing import NoReturn

from lanewise.programs import console
from lanewise.programs.declarations import CData, give
from lanewise.programs.opencl.errors import ClError
from lanewise.programs.opencl.platform import Context


def _lacking(feature: str, status: str, *arguments: object) -> NoReturn:
    console.complain_of_call(f"{feature} are not supported by `lanewise run`")
    raise ClError(status)


def _invalid(status: str, *arguments: object) -> NoReturn:
    """The handle cannot be right, since nothing makes an object of that kind."""
    raise ClError(status)


def clGetSupportedImageFormats(
    context: int, flags: int, kind: int, room: int, formats: CData, count: CData
) -> None:
    Context.get(context)
    give(count, 0)


clCreateImage = partial(_lacking, "OpenCL's images", "INVALID_OPERATION")
clCreateImage2D = clCreateImage3D = clCreateSampler = clCreateImage
clEnqueueNativeKernel = partial(_lacking, "native kernels", "INVALID_OPERATION")
clCreateProgramWithBuiltInKernels = partial(_lacking, "built-in kernels", "INVALID_VALUE")
clCreateFromGLBuffer = partial(_lacking, "OpenGL objects in OpenCL", "INVALID_CONTEXT")
clCreateFromGLRenderbuffer = clCreateFromGLTexture = clCreateFromGLBuffer

clGetImageInfo = partial(_invalid, "INVALID_MEM_OBJECT")
clEnqueueReadImage = clEnqueueWriteImage = clEnqueueFillImage = clEnqueueMapImage = clGetImageInfo
clEnqueueCopyImage = clEnqueueCopyImageToBuffer = clEnqueueCopyBufferToImage = clGetImageInfo
clRetainSampler = clReleaseSampler = clGetSamplerInfo = partial(_invalid, "INVALID_SAMPLER")
clGetGLObjectInfo = partial(_invalid, "INVALID_GL_OBJECT")
clEnqueueAcquireGLObjects = clEnqueueReleaseGLObjects = clGetGLObjectInfo
