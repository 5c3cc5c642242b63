"""Refuses kernels that are too large to compile, since LLVM cannot be stopped once it has begun."""

from __future__ import annotations

import re
from collections import Counter

from lanewise.errors import OverLimit
from lanewise.ir import types
from lanewise.ir.model import Module

INLINED_LIMIT = 1_000_000  # instructions, before they are optimized
OPTIMIZED_LIMIT = 200_000  # and after, with each element of a vector counted

_FUNCTION = re.compile(r'^define [^@]*@("[^"]*"|[-\w.$]+)(.*)((?:\n(?!\}).*)*)', re.MULTILINE)
_CALLEE = re.compile(r'@("[^"]*"|[-\w.$]+)\(')
_ALWAYS = re.compile(r"^attributes (#\d+) = .*\balwaysinline\b", re.MULTILINE)


def check_inlined(ir: str, kernel: str) -> None:
    """Takes clang's IR. Forty functions that each call the next twice are 2**40 once inlined."""
    groups = set(_ALWAYS.findall(ir))
    functions = {name: (head, body) for name, head, body in _FUNCTION.findall(ir)}
    sizes: dict[str, int] = {}
    path = [kernel] if kernel in functions else []
    while path:
        body = functions[name := path[-1]][1]
        sizes[name] = body.count("\n")  # also what a recursive call counts for
        calls = Counter(callee for callee in _CALLEE.findall(body) if callee in functions)
        if unseen := next((callee for callee in calls if callee not in sizes), None):
            path.append(unseen)
            continue
        for callee, count in calls.items():
            forced = not groups.isdisjoint(functions[callee][0].split())
            sizes[name] += sizes[callee] * count * forced
        _check(sizes[path.pop()], INLINED_LIMIT, "once its __forceinline__ calls are inlined")


def check_optimized(module: Module) -> None:
    kinds = (i.type for function in module.functions.values() for i in function.instructions())
    size = sum(kind.count if isinstance(kind, types.Vector) else 1 for kind in kinds)
    _check(size, OPTIMIZED_LIMIT, "once it is inlined, unrolled and optimized")


def _check(size: int, limit: int, when: str) -> None:
    if size > limit:
        raise OverLimit(f"the kernel is over the cpu device's limit of {limit:,} operations {when}")
