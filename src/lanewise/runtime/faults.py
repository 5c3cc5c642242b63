"""Turns what a kernel left in a device's mailbox into an exception."""

import sys
import weakref
from collections import deque
from collections.abc import Callable

from lanewise.errors import KernelFault

Explain = Callable[[bytes], BaseException]

_explainers: weakref.WeakValueDictionary[int, Explain] = weakref.WeakValueDictionary()
# A kernel may be dropped while its launch is in flight; its fault should still be explained.
_recent: deque[Explain] = deque(maxlen=256)


def register(tag: int, explain: Explain) -> Explain:
    """Gives what reads the records whose first 32-bit word is `tag`, for as long as it is kept."""
    kept = _explainers.setdefault(tag, explain)
    _recent.append(kept)
    return kept


def explain(record: bytes) -> BaseException:
    explainer = _explainers.get(int.from_bytes(record[:4], sys.byteorder))
    if explainer is None:
        return KernelFault("a kernel that has since been dropped reported a fault")
    return explainer(record)
