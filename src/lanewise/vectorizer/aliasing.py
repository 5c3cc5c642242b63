"""Lets LLVM assume that a kernel's arrays do not overlap, where that could spare it a load.

They seldom do, but few kernels say `restrict`. The runtime compares the arrays at each launch, and
has the kernel compiled without this if one that is written meets another.
"""

from __future__ import annotations

import re

from lanewise.ir.flow import Flow, closure
from lanewise.ir.model import Block, Function, Instruction, Module, Symbol, Value, defined_by
from lanewise.vectorizer.variables import SHARED_SPACE

_OTHER_SPACES = SHARED_SPACE, 4  # and constant memory
_LONGEST = 5000  # instructions that are worth optimizing a second time
_WAITS = re.compile(r"__lw_(?:barrier|syncwarp|shuffle|ballot|match)|vprintf")


def gains_from_apart(module: Module, kernel: Function) -> bool:
    """Takes an optimized module."""
    arrays = [p for p in kernel.parameters if p.type == "ptr" and p.element == "void"]
    plain = len(arrays) > 1 and not any("space3" in array.flags for array in arrays)
    plain = plain and sum(len(block.body) for block in kernel.blocks) <= _LONGEST
    return plain and _only_through_parameters(module, kernel) and _loads_after_storing(kernel)


def _only_through_parameters(module: Module, kernel: Function) -> bool:
    """To LLVM, `noalias` also rules out every other pointer, and other threads' stores."""
    values: list[Value] = list(kernel.instructions())
    for value in closure(values, lambda v: v.operands if isinstance(v, Instruction) else ()):
        variable = module.globals.get(value.name) if isinstance(value, Symbol) else None
        if variable and variable.space not in _OTHER_SPACES and "constant" not in variable.flags:
            return False
    if sum(bool(function.blocks) for function in module.functions.values()) > 1:
        return False
    for inst in kernel.instructions():
        callee = inst.operands[0] if inst.op == "call" else None
        if callee and (not isinstance(callee, Symbol) or _WAITS.match(callee.name)):
            return False
        finds = inst.op == "load" and "ptr" in str(inst.type)
        listens = any(defined_by(v, "atomicrmw", "cmpxchg") for v in inst.operands)  # as to a lock
        if (
            finds
            or listens
            or inst.op in ("inttoptr", "fence")
            or inst.flags & {"volatile", "atomic", "ordered"}
        ):
            return False
    return True


def _loads_after_storing(kernel: Function) -> bool:
    def is_global(pointer: Value) -> bool:
        while inner := defined_by(pointer, "getelementptr"):
            pointer = inner.operands[0]
        return defined_by(pointer, "parameter", "phi", "select") is not None

    def places(block: Block, op: str) -> list[int]:
        accesses: list[tuple[int, Instruction]] = list(enumerate(block.body))
        return [i for i, inst in accesses if inst.op == op and is_global(inst.operands[-1])]

    storing = [block for block in Flow(kernel).blocks if places(block, "store")]
    later = closure((s for block in storing for s in block.successors), lambda b: b.successors)
    return any(places(block, "load") for block in later) or any(
        places(block, "store")[0] < max(places(block, "load"), default=0) for block in storing
    )


def assume_apart(ir: str, kernel: str) -> str:
    def mark(head: re.Match[str]) -> str:
        return re.sub(
            r"\bptr (addrspace\(\d\) )?", r"\g<0>noalias ", head[0].replace(" noalias", "")
        )

    return re.sub(rf'^define .*@"?{re.escape(kernel)}"?\(.*', mark, ir, count=1, flags=re.MULTILINE)
