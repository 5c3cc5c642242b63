"""Says in one line which left-out feature a program uses, in place of the compiler's errors."""

import re
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

from lanewise.errors import CompileError
from lanewise.programs import gl_libraries
from lanewise.toolchain.flags import INCLUDE
from lanewise.toolchain.linker import UndefinedSymbols
from lanewise.toolchain.places import locate, unescape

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

# Headers that programs take for granted, and what to do without them.
_ELSEWHERE = {
    **dict.fromkeys(
        ("CL/opencl.hpp", "CL/cl2.hpp", "CL/cl.hpp"),
        "is not installed: Debian's opencl-clhpp-headers has the C++ bindings, as CL/opencl.hpp",
    ),
    **dict.fromkeys(
        ("helper_cuda.h", "helper_functions.h", "helper_math.h", "helper_timer.h"),
        "is not part of CUDA: pass the Common folder of NVIDIA's cuda-samples with -I",
    ),
    **dict.fromkeys(
        ("windows.h", "Windows.h", "conio.h", "tchar.h"),
        "belongs to Windows, and the program is built for Linux: remove it and what uses it",
    ),
}

_SHOWN = 5  # errors
_ERROR = re.compile(r"^(.+?):(\d+):\d+: (?:fatal )?error: (.*)", re.MULTILINE)
_INCLUDED_FROM = re.compile(r"^In file included from (.+):(\d+):$", re.MULTILINE)
_UNKNOWN_NAME = re.compile(r"(?:undeclared \w+|unknown type name|no \w+ named) '(\w+)'")
_DEVICE_LAUNCH = re.compile(
    r"reference to __global__ function .* in __(global|device)__|kernel launch from"
)
_ASSEMBLY = re.compile(
    rb'^ +(?:%\S+ = )?(?:tail )?call [^"@]* asm [^"]*"[^"]+".*!dbg (!\d+)', re.MULTILINE
)


class Unsupported(CompileError):
    """A program uses a feature that is left out."""

    def __init__(self, file: str, line: str, feature: str) -> None:
        super().__init__(f"{file}:{line}: error: {feature} is not supported by `lanewise run`")


def explain(error: CompileError) -> CompileError:
    """The refusal behind clang's errors, if there is one, or else those errors."""
    log = str(error)
    # A toolkit that is installed with the system's headers is found, and then fails to parse.
    places = _INCLUDED_FROM.findall(log) + [found[:2] for found in _ERROR.findall(log)]
    for (file, line), (inner, _) in pairwise(places):
        if inner.startswith("/usr/include/") and (feature := _feature(_HEADERS, inner[13:])):
            return Unsupported(file, line, feature)

    for file, line, message in _ERROR.findall(log):
        if file.startswith(str(INCLUDE)):  # name the user's line that included it
            file, line = next(
                (p for p in places if not p[0].startswith(str(INCLUDE))), (file, line)
            )
        if advice := gl_libraries.advise(message):
            return CompileError(f"{file}:{line}: error: {advice}")
        feature = None
        if missing := re.match(r"'(.+)' file not found", message):
            feature = _feature(_HEADERS, missing[1])
            if advice := _ELSEWHERE.get(missing[1]):
                return CompileError(f"{file}:{line}: error: {missing[1]} {advice}")
        elif unknown := _UNKNOWN_NAME.search(message):
            feature = _feature(_NAMES, unknown[1])
        elif _DEVICE_LAUNCH.search(message):
            feature = "launching a kernel from device code"
        elif re.search("constraint '.*' in asm", message):
            feature = "inline PTX"
        if feature:
            return Unsupported(file, line, feature)
    starts = [found.start() for found in _ERROR.finditer(log)]
    log = log[: starts[_SHOWN]] if len(starts) > _SHOWN else log
    return CompileError(re.sub(r"\n\d+ errors? generated.*", "", log).rstrip())


def explain_undefined(error: UndefinedSymbols, sources: Sequence[str]) -> CompileError:
    """The same for the linker's errors: C lets a program call what nothing declares."""
    for name in error.names:
        for path in sources if (feature := _feature(_NAMES, name)) else ():
            before, found, _ = Path(path).read_bytes().partition(name.encode())
            if found and feature:
                return Unsupported(path, str(before.count(b"\n") + 1), feature)
    return error


def check_device_code(ir: bytes) -> None:
    """Refuses what clang compiles but no CPU can run."""
    if b" asm " in ir and (found := _ASSEMBLY.search(ir)):
        file, line = unescape(locate(ir, found[1])).rsplit(":", 1)
        raise Unsupported(file, line, "inline PTX")


def _feature(table: dict[str, str], name: str) -> str | None:
    found = (feature for pattern, feature in table.items() if re.fullmatch(pattern, name))
    return next((f"{feature} ({name})" for feature in found), None)
