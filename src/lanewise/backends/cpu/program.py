"""Source text as a program on the cpu device: clang's IR, loaded as a `Library`."""

import contextlib
import re
import struct
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from lanewise.backends.cpu.library import Library
from lanewise.backends.cpu.memory import HostBuffer, pack_locals
from lanewise.backends.interface import (
    OPENCL_TYPES,
    Buffer,
    Dim3,
    Function,
    Launch,
    Parameter,
    Program,
    Source,
)
from lanewise.errors import CompileError, UnknownName
from lanewise.toolchain import frontend, signatures
from lanewise.vectorizer import llvm


def translate(source: Source) -> str:
    """The IR, with a pointer variable for each expression, whose initializer is its symbol."""
    llvm.prepare()  # it starts while clang runs
    aliases = "".join(
        f'\nextern "C" {{ __device__ void *__lw_name_{i} = (void *)&{expression}; }}'
        for i, expression in enumerate(source.expressions)
    )
    settings = source.filename, source.language, source.options, source.include_dirs
    ir = frontend.compile_to_ir(source.text + aliases, *settings).ir
    if source.language == "opencl" and (structs := _pointees(signatures.opencl_signatures(ir))):
        sizes = "".join(
            f"\n__constant ulong __lw_size_{i} = sizeof({name});" for i, name in enumerate(structs)
        )
        with contextlib.suppress(CompileError):  # one is declared and never defined
            ir = frontend.compile_to_ir(source.text + sizes, *settings).ir
    return ir


def _pointees(kernels: Mapping[str, signatures.Signature]) -> list[str]:
    """The user's types that OpenCL kernels take pointers to. The IR does not have their sizes."""
    spelled = {p.base_type for kernel in kernels.values() for p in kernel.parameters}
    pointees = {name.removesuffix("*") for name in spelled if name.endswith("*")}
    return sorted(pointees - {"void", *OPENCL_TYPES})


class CpuProgram(Program):
    def __init__(self, source: Source, ir: str, sibling: "CpuProgram | None" = None) -> None:
        self.library: Library = Library(
            ir, boundscheck=source.boundscheck, variables_from=sibling.library if sibling else None
        )
        self.library.texts[source.filename] = source.text
        aliases = self.library.symbols.aliases
        self.symbols = {
            expression: aliases.get(f"__lw_name_{i}", "")
            for i, expression in enumerate(source.expressions)
        }
        self._signatures = signatures.opencl_signatures(ir) if source.language == "opencl" else {}
        sizes = dict(re.findall(r"^@__lw_size_(\d+) = .*? i64 (\d+)", ir, re.MULTILINE))
        self._sizes = {
            name: int(sizes.get(str(i), 0)) for i, name in enumerate(_pointees(self._signatures))
        }

    def kernels(self) -> Sequence[str]:
        return list(self.library.symbols.kernels)

    def function(self, symbol: str, parameters: Sequence[Parameter]) -> Function:
        signature = self._signatures.get(symbol)
        return CpuFunction(self.library, symbol, signature.required_block if signature else None)

    def parameters(self, symbol: str) -> Sequence[Parameter]:
        result = []
        slots = self.library.symbols.kernels[symbol]
        for declared, slot in zip(self._signatures[symbol].parameters, slots, strict=True):
            element = declared.base_type.removesuffix("*")
            dtype, lanes = OPENCL_TYPES.get(element, (None, 1))
            natural = 0 if dtype is None else dtype.itemsize * (4 if lanes == 3 else lanes)
            size = slot.size if slot.kind == "value" else self._sizes.get(element, natural)
            kind: Any = slot.kind
            const = declared.space == "constant" or "const" in declared.qualifiers.split()
            result.append(Parameter(kind, dtype, lanes, size, natural or 1, const, declared.name))
        return result

    def variable(self, symbol: str) -> Buffer:
        try:
            return HostBuffer(*self.library.variable(symbol), self.library)
        except KeyError:
            raise UnknownName("only __device__ and __constant__ variables can be reached") from None


class CpuFunction(Function):
    def __init__(self, library: Library, symbol: str, required: Sequence[int] | None) -> None:
        self._library = library
        self._symbol = symbol
        self.required_block = (required[0], required[1], required[2]) if required else None
        self._slots = library.symbols.kernels[symbol]

    @cached_property
    def _pack(self) -> Callable[..., bytes]:
        sizes = (
            {"pointer": 24, "local": 16}.get(s.kind, s.size + -s.size % 8) for s in self._slots
        )
        return struct.Struct("".join(f"{size}s" for size in sizes)).pack

    def limits(self, block: Dim3) -> tuple[int, int]:
        return 1024, self._library.entry(self._symbol, block).shared_bytes

    def configure(self, grid: Dim3, block: Dim3, shared_bytes: int, queue: Any) -> Launch:
        entry, pack = self._library.entry(self._symbol, block), self._pack
        values = 0, 0, 0, max([1, *(axis + 1 for axis in range(3) if grid[axis] * block[axis] > 1)])
        local = [i for i, slot in enumerate(self._slots) if slot.kind == "local"]
        if not local:
            call = entry.configure(grid, shared_bytes, values)
            return Launch(lambda *arguments: call(pack(*arguments)), entry.written)

        def run_with_locals(*given: Any) -> None:
            arguments = list(given)
            total = pack_locals({i: given[i] for i in local}, arguments)
            entry.configure(grid, total, values)(pack(*arguments))

        return Launch(run_with_locals, entry.written)
