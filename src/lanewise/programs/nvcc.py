"""Hands a CUDA program to NVIDIA's compiler, to run on a real GPU."""

import os
import shutil
import signal
import subprocess
from typing import NoReturn

from lanewise import cache
from lanewise.errors import CompileError, DeviceError
from lanewise.programs.command_line import Request
from lanewise.runtime.device import device

_TARGET_OPTIONS = {"arch", "gpu-architecture", "code", "gpu-code", "gencode", "generate-code"}


def become(request: Request) -> NoReturn:
    """Builds the program for the GPU that was asked for, and replaces this process with it."""
    nvcc = _find_nvcc()
    if not nvcc:
        raise DeviceError(
            "--device cuda needs nvcc, from NVIDIA's CUDA toolkit, on the PATH or in CUDA_HOME; "
            "without that option the program runs on the CPU"
        )
    environment = dict(os.environ)
    if index := request.device.partition(":")[2]:
        device(request.device)  # raises if there is no such GPU
        visible = environment.get("CUDA_VISIBLE_DEVICES")
        environment["CUDA_VISIBLE_DEVICES"] = visible.split(",")[int(index)] if visible else index

    with cache.scratch() as scratch:
        output = scratch / "program"
        targeted = not _TARGET_OPTIONS.isdisjoint(word.lstrip("-") for word in request.words)
        command = [nvcc, *request.words, *([] if targeted else ["-arch=native"]), "-o", str(output)]
        if status := subprocess.call(command, stdin=subprocess.DEVNULL, stdout=2):
            raise CompileError(f"nvcc ended with status {status}")
        program = os.open(output, os.O_RDONLY)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    os.execve(program, [request.name, *request.arguments], environment)


def _find_nvcc() -> str | None:
    homes = [os.environ.get("CUDA_HOME"), os.environ.get("CUDA_PATH"), "/usr/local/cuda"]
    folders = [*os.get_exec_path(), *(f"{home}/bin" for home in homes if home)]
    return shutil.which("nvcc", path=os.pathsep.join(folders))
