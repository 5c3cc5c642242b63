"""Says in one line which left-out feature a source uses, in place of the compiler's errors."""

import re
from collections.abc import Callable
from itertools import pairwise

from lanewise.errors import CompileError
from lanewise.toolchain.flags import INCLUDE

_DRIVER = "the CUDA driver API"

# Features, by the headers that bring them in.
_HEADERS = {
    r"cublas\w*\.h": "cuBLAS",
    r"cufft\w*\.h": "cuFFT",
    r"curand\w*\.h": "cuRAND",
    r"cusparse\w*\.h": "cuSPARSE",
    r"cusolver\w*\.h": "cuSOLVER",
    r"cudnn\w*\.h": "cuDNN",
    r"npp\w*\.h": "NPP",
    r"nccl\.h": "NCCL",
    r"nvjpeg\w*\.h": "nvJPEG",
    r"nvml\.h": "NVML",
    r"nvrtc\.h": "NVRTC",
    r"thrust/.*": "Thrust",
    r"cub/.*": "CUB",
    r"(cutlass|cute)/.*": "CUTLASS",
    r"mma\.h": "the use of tensor cores",
    r"cuda_fp[468]\.h": "arithmetic on floats of 8 bits or fewer",
    r"cuda(GL|EGL|Typedefs|Profiler)\.h": _DRIVER,
    r"CL/cl_gl\w*\.h": "OpenCL's sharing with OpenGL",
    r"cuda/[\w/]*": "this part of libcu++",
}

# Features, by the names that programs use.
_NAMES = {
    r"CU(_\w+|DA_SUCCESS|DA_ERROR_\w+|(result|device|context|module|function|stream)\w*)": _DRIVER,
    r"cu(Init|(Device|Ctx|Module|Mem|Launch|Get|Stream|Event|Driver)[A-Zcs]\w+)": _DRIVER,
    r"surface|cudaBindSurfaceToArray": "the use of surface references",
    r"nvcuda|wmma": "the use of tensor cores",
    r"cl\w*SVM\w*|clCreatePipe|clCreateProgramWithIL": "OpenCL 2",
    r"cudaIpc\w+": "sharing memory between processes",
    r"cuda\w*Mipmap\w*|tex\w+(Lod|Grad)": "the use of mipmaps",
    r"cuda\w*External\w+": "sharing with Vulkan and Direct3D",
    r"__cluster_dims__|this_cluster|cluster_group": "the use of block clusters",
    r"cudaStream(TailLaunch|FireAndForget)": "launching a kernel from device code",
}

ERROR = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?error: (.*)", re.MULTILINE)
_INCLUDED_FROM = re.compile(r"^In file included from (.+):(\d+):$", re.MULTILINE)
_UNKNOWN_NAME = re.compile(r"(?:undeclared \w+|unknown type name|no \w+ named) '(\w+)'")
_DEVICE_LAUNCH = re.compile(
    r"reference to __global__ function .* in __(global|device)__|kernel launch from"
)


class Unsupported(CompileError):
    """A source uses a feature that is left out."""

    def __init__(self, file: str, line: str, feature: str, where: str) -> None:
        super().__init__(file, line, feature, where)  # all of them, so that it pickles

    def __str__(self) -> str:
        return "{}:{}: error: {} is not supported {}".format(*self.args)


def find(
    log: str, where: str, advise: Callable[[str], str | None] = lambda message: None
) -> CompileError | None:
    """The refusal behind clang's errors, if any. `advise` may explain one of them better."""
    # A toolkit that is installed with the system's headers is found, and then fails to parse.
    places = _INCLUDED_FROM.findall(log) + [found[:2] for found in ERROR.findall(log)]
    for (file, line), (inner, _) in pairwise(places):
        if inner.startswith("/usr/include/") and (feature := _feature(_HEADERS, inner[13:])):
            return Unsupported(file, line, feature, where)

    for file, line, message in ERROR.findall(log):
        if file.startswith(str(INCLUDE)):  # name the user's line that included it
            file, line = next(
                (p for p in places if not p[0].startswith(str(INCLUDE))), (file, line)
            )
        if advice := advise(message):
            return CompileError(f"{file}:{line}: error: {advice}")
        if feature := _feature_behind(message):
            return Unsupported(file, line, feature, where)
    return None


def feature_of(name: str) -> str | None:
    """The left-out feature that a function or a type belongs to."""
    return _feature(_NAMES, name)


def _feature_behind(message: str) -> str | None:
    if missing := re.match(r"'(.+)' file not found", message):
        return _feature(_HEADERS, missing[1])
    if unknown := _UNKNOWN_NAME.search(message):
        return feature_of(unknown[1])
    if _DEVICE_LAUNCH.search(message):
        return "launching a kernel from device code"
    return "inline PTX" if re.search("constraint '.*' in asm", message) else None


def _feature(table: dict[str, str], name: str) -> str | None:
    found = (feature for pattern, feature in table.items() if re.fullmatch(pattern, name))
    return next((f"{feature} ({name})" for feature in found), None)
