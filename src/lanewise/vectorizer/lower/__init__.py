"""Rewrites LLVM's instructions as the scalar operations of `ops.py`.

Requires a specialized module. Guarantees that vectors, aggregates and pointers are gone, that each
access carries the bounds of the allocation that its pointer came from, and that every call is
direct.
"""

from __future__ import annotations

from lanewise.ir.model import Function, Module
from lanewise.vectorizer import ops
from lanewise.vectorizer.lower.function import FunctionLowering


def lower(module: Module, kernel: str) -> list[Function]:
    """The kernel, followed by every function that it can call."""
    done: dict[str, Function] = {}
    wanted = [kernel]
    while wanted:
        name = wanted.pop()
        if name not in done:
            lowering = FunctionLowering(module, module.functions[name])
            done[name] = function = lowering.run(is_kernel=name == kernel)
            ops.tidy(function)
            wanted += [inst.name for inst in function.instructions() if "device" in inst.flags]
    return list(done.values())
