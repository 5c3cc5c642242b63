"""From a command line's files to one shared library and the IR of its kernels."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import NamedTuple

from lanewise import cache, settings
from lanewise.errors import CompileError
from lanewise.programs import bridge, gl_libraries, observer, refusals
from lanewise.programs.command_line import Request
from lanewise.toolchain import linker
from lanewise.toolchain.frontend import fingerprint
from lanewise.toolchain.host import Settings, Unit, compile_unit

# The bridge and the wheel's libraries stand in for these. What is left out of NVIDIA's is refused
# where the program includes it.
_PROVIDED = {
    *("cuda", "cudart", "cudart_static", "cudadevrt", "nvToolsExt", "OpenCL"),
    *("c", "m", "dl", "rt", "pthread", "util", "stdc++", "c++", "stdc++fs", "gomp", "omp"),
    *("cublas", "cublasLt", "cufft", "curand", "cusparse", "cusolver", "cudnn", "nvrtc"),
}


class Executable(NamedTuple):
    """A program that is ready to load."""

    code: bytes
    bridge: bytes
    device_code: list[str]  # for each source file, its IR or nothing


def build(request: Request) -> Executable:
    """Compiles and links what has changed. Raises `CompileError`."""
    libraries = [*request.linked, *_libraries(request)]
    units = _compile_all(request)
    inputs = {
        f"{n}-{Path(path).stem[:40]}.o": unit.object
        for n, ((path, _), unit) in enumerate(zip(request.sources, units, strict=True))
    }
    inputs[bridge.NAME] = bridge.library()
    stamps = [f"{path} {os.stat(path).st_mtime_ns}" for path in libraries]
    key: list[str | bytes] = ["program", fingerprint(), *inputs.values(), *stamps]
    link = partial(_link, inputs, request)
    try:
        code = cache.fetch(key, lambda: gl_libraries.linking(link, libraries))
    except linker.UndefinedSymbols as error:
        raise refusals.explain_undefined(error, [path for path, _ in request.sources]) from None
    return Executable(
        code, inputs[bridge.NAME], [unit.ir.decode(errors="replace") for unit in units]
    )


def _compile_all(request: Request) -> list[Unit]:
    def compile_one(number: int) -> Unit:
        path, language = request.sources[number]
        chosen = request.settings(language)._replace(guarded=observer.current.guards_memory)
        try:
            unit = compile_unit(path, language, chosen, label=str(number))
        except CompileError as error:
            raise refusals.explain(error) from None
        refusals.check_device_code(unit.ir)
        return unit

    if len(request.sources) == 1:
        return [compile_one(0)]
    from concurrent.futures import ThreadPoolExecutor

    with ThreadPoolExecutor(settings.cpu_threads()) as pool:
        return list(pool.map(compile_one, range(len(request.sources))))


def _libraries(request: Request) -> list[str]:
    paths = []
    for name in request.libraries:
        if name not in _PROVIDED:
            path = linker.find_library(name, request.library_dirs) or gl_libraries.find(name)
            if not path:
                raise CompileError(f"error: cannot find the library -l{name}; -L names its folder")
            paths.append(path)
    if request.openmp:
        if runtime := linker.find_library(":libomp.so.5", request.library_dirs):
            request.host_flags.append("-fopenmp")
            paths.append(runtime)
        else:
            note = "OpenMP code runs on one thread, since LLVM's libomp is not installed"
            print(f"lanewise: {note}", file=sys.stderr)
    return paths


def _link(inputs: dict[str, bytes], request: Request, libraries: list[str]) -> bytes:
    if all(language == "c" for _, language in request.sources) and not request.linked:
        return linker.link(inputs, libraries)
    support = compile_unit(str(Path(__file__).with_name("support.cpp")), "c++", Settings())
    return linker.link(inputs, libraries, instead_of_libcxx=support.object)
