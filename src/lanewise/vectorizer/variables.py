"""Lays out a module's variables: images of those in global memory, offsets for shared ones."""

from __future__ import annotations

import struct

from lanewise.errors import CompileError
from lanewise.ir import types
from lanewise.ir.model import Constant, Global, Instruction, Module, Symbol, Value
from lanewise.ir.parser import parse
from lanewise.ir.types import Type
from lanewise.vectorizer import abi
from lanewise.vectorizer.abi import Image

SHARED_SPACE = 3


def survey(ir: str) -> tuple[dict[str, tuple[abi.Slot, ...]], dict[str, Image], dict[str, str]]:
    """A module's kernels, its variables, and the symbol that each pointer variable starts with."""
    module = parse(ir, bodies=False)
    kernels = {
        name: abi.slots(function)
        for name, function in module.functions.items()
        if {"ptx_kernel", "defined"} <= function.flags
    }
    aliases = {
        name: _address(variable.initializer, variable)[0]
        for name, variable in module.globals.items()
        if isinstance(variable.initializer, Symbol | Instruction)
    }
    return kernels, images(module), aliases


def images(module: Module) -> dict[str, Image]:
    return {
        name: _image(module, variable)
        for name, variable in module.globals.items()
        if variable.space != SHARED_SPACE and variable.initializer
    }


def shared_offsets(module: Module) -> tuple[dict[str, int], int]:
    """Where each shared array starts, and where dynamic shared memory does."""
    offsets, end = {}, 0
    for name, variable in module.globals.items():
        if variable.space == SHARED_SPACE and variable.initializer:
            offsets[name] = types.round_up(end, 64)  # a cache line, so that rows do not straddle
            end = offsets[name] + types.size(variable.type)
    return offsets, types.round_up(end, 128)


def static_shared_bytes(module: Module) -> int:
    arrays = (module.globals[name] for name in shared_offsets(module)[0])
    return sum(types.size(array.type) for array in arrays)


def element_steps(inst: Instruction) -> list[tuple[Value, int] | int]:
    """What a getelementptr adds: constants, and indices with their scales."""
    kind: Type = inst.element
    steps: list[tuple[Value, int] | int] = [(i, types.size(kind)) for i in inst.operands[1:2]]
    for index in inst.operands[2:]:
        if isinstance(kind, types.Struct):
            assert isinstance(index, Constant) and isinstance(index.value, int)
            steps.append(types.field_offsets(kind)[index.value])
            kind = kind.fields[index.value]
        else:
            kind = types.member(kind, 0)
            steps.append((index, types.size(kind)))
    return steps


def _image(module: Module, variable: Global) -> Image:
    data = bytearray()
    pointers: list[tuple[int, str, int]] = []

    def write(at: int, piece: bytes) -> None:
        data.extend(bytes(at - len(data)) + piece)

    def place(at: int, value: Value) -> None:
        if not isinstance(value, Constant):
            name, extra = _address(value, variable)
            if name in module.globals:
                pointers.append((at, name, extra))
            else:
                write(at, (abi.function_id(name) if name else extra % 2**64).to_bytes(8, "little"))
        elif isinstance(value.value, tuple):
            for (offset, _), part in zip(types.members(value.type), value.value, strict=True):
                place(at + offset, part)
        elif value.value:
            write(at, _scalar_bytes(value))

    assert variable.initializer is not None
    place(0, variable.initializer)
    public = not variable.flags & {"constant"} or "externally_initialized" in variable.flags
    return Image(types.size(variable.type), data.hex(), pointers, public)


def _address(value: Value, variable: Global) -> tuple[str, int]:
    """A constant address, as a symbol (if any) plus a number."""
    if isinstance(value, Symbol):
        return value.name, 0
    if isinstance(value, Constant):
        return "", int(str(value.value))
    if value.op not in ("addrspacecast", "bitcast", "ptrtoint", "inttoptr", "getelementptr"):
        raise CompileError(f"the cpu device cannot compute the initial value of {variable.name}")
    name, extra = _address(value.operands[0], variable)
    for step in element_steps(value):
        extra += step if isinstance(step, int) else _address(step[0], variable)[1] * step[1]
    return name, extra


def _scalar_bytes(constant: Constant) -> bytes:
    value, size = constant.value, types.size(constant.type)
    if isinstance(value, bytes):
        return value
    if isinstance(value, int):
        return (value % (1 << 8 * size)).to_bytes(size, "little")
    assert isinstance(value, str)
    if value[:3] in ("0xH", "0xR"):
        return bytes.fromhex(value[3:])[::-1]
    if not value.startswith("0x"):
        return struct.pack("<f" if size == 4 else "<d", float(value))
    double = int(value, 16).to_bytes(8, "little")  # LLVM spells a float as the equal double
    return struct.pack("<f", *struct.unpack("<d", double)) if size == 4 else double
