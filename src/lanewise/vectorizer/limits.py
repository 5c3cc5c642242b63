"""Refuses kernels that are too large to compile, without waiting for the limit on time."""

from __future__ import annotations

from lanewise.errors import OverLimit
from lanewise.ir import types
from lanewise.ir.model import Module

INLINED_LIMIT = 1_000_000  # instructions, before they are optimized
OPTIMIZED_LIMIT = 200_000  # and after, with each element of a vector counted


def check_inlined(size: int) -> None:
    """Forty functions that each call the next twice are 2**40 once inlined."""
    _check(size, INLINED_LIMIT, "once its __forceinline__ calls are inlined")


def check_optimized(module: Module) -> None:
    kinds = (i.type for function in module.functions.values() for i in function.instructions())
    size = sum(kind.count if isinstance(kind, types.Vector) else 1 for kind in kinds)
    _check(size, OPTIMIZED_LIMIT, "once it is inlined, unrolled and optimized")


def _check(size: int, limit: int, when: str) -> None:
    if size > limit:
        raise OverLimit(f"the kernel is over the cpu device's limit of {limit:,} operations {when}")
