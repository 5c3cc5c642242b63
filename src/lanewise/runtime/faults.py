"""Turns what a kernel left in a device's mailbox into an exception."""

import sys
import weakref
from collections.abc import Callable

from lanewise.errors import KernelFault

Explain = Callable[[bytes], BaseException]

_explainers: weakref.WeakValueDictionary[int, Explain] = weakref.WeakValueDictionary()


def register(tag: int, explain: Explain) -> None:
    """While `explain` is alive, it reads the records whose first 32-bit word is `tag`."""
    _explainers[tag] = explain


def explain(record: bytes) -> BaseException:
    explainer = _explainers.get(int.from_bytes(record[:4], sys.byteorder))
    if explainer is None:
        return KernelFault("a kernel that has since been dropped reported a fault")
    return explainer(record)
