"""Loads compiled modules and launches their kernels."""

import json
import re
import threading
from collections.abc import Callable, Sequence
from typing import Any

from cuda.bindings import driver as cu

from lanewise.backends.cuda.context import Context, failure
from lanewise.backends.cuda.launch import runner
from lanewise.backends.cuda.memory import Addressed
from lanewise.backends.cuda.nvrtc import Compiled
from lanewise.backends.cuda.queue import LEGACY, CudaStream, OwnStream
from lanewise.backends.interface import (
    Buffer,
    Dim3,
    Extent,
    Function,
    Launch,
    Parameter,
    Place,
    Program,
)
from lanewise.errors import UnknownName

_ATTRIBUTE = cu.CUfunction_attribute
_VARIABLE = re.compile(r"^(?:\.\w+ )?\.(global|const) [^=;\n]*? (\w+)(?:\[\d*\])*\s*[=;]", re.M)
_ENTRY = re.compile(r"^(?:\.\w+ )?\.entry ([\w$]+)\([^;{]*\{.*?^\}$", re.M | re.S)


def serialize(compiled: Compiled) -> bytes:
    """The image, after a line with its symbols and the variables that each kernel may touch."""
    spaces = {name: space for space, name in _VARIABLE.findall(compiled.ptx)}
    spaces = {name: space for name, space in spaces.items() if "__lw_type" not in name}
    elsewhere = set(re.findall(r"\w+", _VARIABLE.sub("", _ENTRY.sub("", compiled.ptx))))
    bodies = {entry[1]: entry[0] for entry in _ENTRY.finditer(compiled.ptx)}
    kernels = {}
    for kernel in re.findall(r"^(?:\.\w+ )?\.entry ([\w$]+)", compiled.ptx, re.M):
        used = spaces.keys() & (elsewhere | set(re.findall(r"\w+", bodies.get(kernel, ""))))
        kernels[kernel] = {name: spaces[name] for name in sorted(used)}
    return json.dumps([compiled.symbols, kernels]).encode() + b"\n" + compiled.image


class _Module:
    def __init__(self, context: Context, image: bytes) -> None:
        self._context = context
        self.handle = context(cu.cuModuleLoadData, image)

    def variable(self, symbol: str) -> Buffer | None:
        status, address, nbytes = self._context.unchecked(
            cu.cuModuleGetGlobal, self.handle, symbol.encode()
        )
        if status == cu.CUresult.CUDA_ERROR_NOT_FOUND:
            return None
        if status:
            raise failure(int(status))
        return Addressed(int(address), nbytes, self)

    def __del__(self) -> None:
        if hasattr(self, "handle"):
            self._context.release("cuModuleUnload", self.handle, wait=True)


class CudaProgram(Program):
    """Two CUDA modules cannot share a variable. So the first that has one is its home, and the
    kernels of later ones get its value before each launch and return it afterwards.
    """

    def __init__(self, context: Context, binary: bytes, sibling: "CudaProgram | None") -> None:
        header, _, image = binary.partition(b"\n")
        self._context = context
        self.symbols, self._kernels = json.loads(header)
        self._module = _Module(context, image)
        self._family: list[_Module] = sibling._family if sibling else []
        self._family.append(self._module)

    def kernels(self) -> Sequence[str]:
        return list(self._kernels)

    def variable(self, symbol: str) -> Buffer:
        for module in self._family:
            if (found := module.variable(symbol)) is not None:
                return found
        raise UnknownName("only __device__ and __constant__ variables can be reached")

    def function(self, symbol: str, parameters: Sequence[Parameter]) -> Function:
        kernel = CudaFunction(self._context, self._module, symbol)
        if self._module is not self._family[0]:
            for name, space in self._kernels[symbol].items():
                own = self._module.variable(name)
                if own is not None and (home := self.variable(name)).address != own.address:
                    kernel.borrowed.append((Place(own), Place(home), Extent(own.nbytes), space))
        return kernel


class CudaFunction(Function):
    def __init__(self, context: Context, module: _Module, symbol: str) -> None:
        self._context = context
        self._module = module
        self._handle = context(cu.cuModuleGetFunction, module.handle, symbol.encode())
        self.borrowed: list[tuple[Place, Place, Extent, str]] = []
        self._limits = (
            self._get(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
            self._get(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES),
        )
        self._shared_allowed = self._get(_ATTRIBUTE.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)

    def limits(self, block: Dim3) -> tuple[int, int]:
        return self._limits

    def best_block_size(self, shared_bytes: int = 0) -> int:
        self._allow_shared(shared_bytes)
        query = cu.cuOccupancyMaxPotentialBlockSize
        return int(self._context(query, self._handle, 0, shared_bytes, 0)[1]) or 32

    def configure(self, grid: Dim3, block: Dim3, shared_bytes: int, queue: CudaStream) -> Launch:
        self._allow_shared(shared_bytes)
        if not self.borrowed:
            return Launch(self._runner((grid, block, shared_bytes), queue))
        if not (isinstance(queue, OwnStream) and queue.for_capture):
            queue = CudaStream(self._context, LEGACY)  # no other stream may see the stale home
        launch = self._runner((grid, block, shared_bytes), queue)

        def run(*arguments: bytes) -> None:
            with _borrowing:
                for own, home, extent, _ in self.borrowed:
                    queue.copy(own, home, extent)
                launch(*arguments)
                for own, home, extent, space in self.borrowed:
                    if space == "global":
                        queue.copy(home, own, extent)

        return Launch(run)

    def _runner(self, shape: tuple[Dim3, Dim3, int], queue: CudaStream) -> Callable[..., None]:
        return runner(self._context, int(self._handle), shape, queue.handle, (self, queue))

    def _allow_shared(self, nbytes: int) -> None:
        if nbytes > self._shared_allowed:
            attribute = _ATTRIBUTE.CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
            self._context(cu.cuFuncSetAttribute, self._handle, attribute, nbytes)
            self._shared_allowed = nbytes

    def _get(self, attribute: Any) -> int:
        return int(self._context(cu.cuFuncGetAttribute, attribute, self._handle))


_borrowing = threading.Lock()
