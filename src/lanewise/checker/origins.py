"""Ties instrumented code to the user's source: lines, variables and numbered sites."""

from __future__ import annotations

import math
import re
from collections import Counter
from typing import NamedTuple

from lanewise.backends.cpu.entry import plain_name
from lanewise.checker.native import MAX_SITES
from lanewise.errors import CompileError
from lanewise.ir.model import (
    Instruction,
    Location,
    Module,
    Symbol,
    Value,
    defined_by,
    integer,
    known,
    width,
)
from lanewise.ir.types import Type
from lanewise.toolchain import clang, flags
from lanewise.vectorizer.layout import Dim3
from lanewise.vectorizer.ops import Builder

_SCOPE = re.compile(r"^(!\d+) = .*?\b(?:file: (!\d+)|filename: \"([^\"]*))", re.MULTILINE)
_INLINED = re.compile(r"(!DILocation\(line: )\d+(.*? scope: (!\d+), inlinedAt)")


class Origin(Location):
    """The place of one access in the source. Lowering hands it to each of the access's pieces."""

    source: Instruction

    @property
    def copies(self) -> bool:
        return self.source.op == "call"

    def variable(self, op: str) -> str:
        """The name that the pointer visibly comes from."""
        source = self.source
        return variable_of(
            source.operands[2] if self.copies and op == "load" else pointer_of(source)
        )


class Site(NamedTuple):
    """A place where something can be found."""

    file: str
    line: int
    action: str  # such as "read" or "barrier"
    size: int = 0
    alignment: int = 0
    variable: str = ""
    loaded: bool = False  # the pointer came from memory, so its allocation is only a guess
    serial: int = 0  # tells apart sites that must not be merged


def hide_library_lines(ir: str) -> str:
    """Blame code inlined from our headers or the C++ library on the line that called it."""
    ours = str(clang.zig_folder()), str(flags.INCLUDE.parent)
    nodes = _SCOPE.findall(ir)
    files = {node for node, _, name in nodes if name.startswith(ours)}
    scopes = {node for node, file, _ in nodes if file in files}
    return _INLINED.sub(lambda m: f"{m[1]}0{m[2]}" if m[3] in scopes else m[0], ir)


def callee(inst: Instruction) -> str:
    function = inst.operands[0] if inst.op == "call" else None
    return function.name if isinstance(function, Symbol) else ""


def pointer_of(inst: Instruction) -> Value | None:
    """What an access of LLVM's goes through; for a copy, its target."""
    if inst.op == "store" or callee(inst).startswith("llvm.mem"):
        return inst.operands[1]
    return inst.operands[0] if inst.op in ("load", "atomicrmw", "cmpxchg") else None


def variable_of(pointer: Value | None) -> str:
    while step := pointer and defined_by(pointer, "getelementptr", "addrspacecast"):
        pointer = step.operands[0]
    if isinstance(pointer, Symbol):
        return source_name(pointer.name)
    root = pointer and defined_by(pointer, "alloca", "parameter")
    return root.name.partition(".")[0] if root and ".tmp" not in root.name else ""


def source_name(symbol: str) -> str:
    """OpenCL's local arrays are `kernel.array`, and C++'s are mangled."""
    return plain_name(re.sub(r"(\.\d+)+$", "", symbol)).rpartition(".")[2]


def mark_origins(module: Module) -> None:
    for function in module.functions.values():
        place = Location("", 0)
        for block in function.blocks:
            place = next((inst.location for inst in block.body if inst.location), place)
            for inst in block.body:
                place = Location(*inst.location or place)
                inst.location = inst.location or place
                if pointer_of(inst) is not None:
                    origin = inst.location = Origin(*place)
                    origin.source = inst.copy()


class Alignments:
    """What each lowered access needs, asked in order. Lowering forgets this of a copy's pieces."""

    def __init__(self) -> None:
        self._copied: Counter[tuple[int, str]] = Counter()

    def of(self, access: Instruction) -> int:
        origin, key = access.location, (id(access.location), access.op)
        if not (isinstance(origin, Origin) and origin.copies):
            return min(access.align, 16)
        offset, length = self._copied[key], known(origin.source.operands[3]) or 0
        self._copied[key] += access.align
        if not 0 < length <= 32 * access.align:  # a loop round one piece
            return access.align
        return math.gcd(origin.source.align, offset, length, 16)


class Probes(Builder):
    """Builds calls to a tool's native code."""

    def __init__(self) -> None:
        self.location = None
        self.sites: dict[Site, int] = {Site("", 0, ""): 0}
        self.declarations: set[str] = set()

    def site(self, action: str, **details: int | str) -> int:
        """The number of a site on the current line."""
        site = Site(*self.location or ("", 0), action)._replace(**details)  # type: ignore[arg-type]
        if len(self.sites) == MAX_SITES and site not in self.sites:
            raise CompileError(
                f"cannot instrument a kernel with over {MAX_SITES} distinct accesses"
            )
        return self.sites.setdefault(site, len(self.sites))

    def access_site(self, access: Instruction, action: str, **details: int) -> int:
        origin = access.location
        variable = origin.variable(access.op) if isinstance(origin, Origin) else ""
        return self.site(action, variable=variable, **details)

    def probe(self, name: str, *operands: Value | int, result: Type = "void") -> list[Value]:
        values = [integer("i64", v) if isinstance(v, int) else self.word(v) for v in operands]
        returned = result if isinstance(result, str) else "{i64, i64}"
        self.declarations.add(f"declare {returned} @lw_{name}(ptr{', i64' * len(values)}) nounwind")
        return self.parts(self.add("call", result, *values, name=name, flags=frozenset({"host"})))

    def thread(self, block: Dim3) -> Value:
        """The running thread's number within its block."""
        number: Value = integer("i32", 0)
        for axis, scale in enumerate((1, block[0], block[0] * block[1])):
            if block[axis] > 1:
                along = self.add("thread", "i32", numbers=(axis,))
                number = self.binary("add", number, self.binary("mul", along, scale))
        return number

    def word(self, value: Value) -> Value:
        """A number's bits as an i64."""
        return self.resize(self.cast(value, f"i{width(value)}"), "i64")
