"""The fault record, through which a failed check reaches the host: both its writer and its reader.

It is 32-bit words: the kernel's tag, the site's number, the block and the thread; then the 64-bit
values of the site's message. The first thread to claim the site's word fills in the rest, and
writes the tag last, since the host may look at any time.
"""

import string
import struct
from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from lanewise.errors import KernelFault, OutOfBounds
from lanewise.language.dialects import AXES, Dialect
from lanewise.language.tree import U32, Site

TAG = "LW_TAG"  # stands in the source until the tag, a hash of that source, is known
_HEADER = struct.Struct("=8I")


def helper(dialect: Dialect, count: int) -> str:
    """The C function that reports a failure with ``count`` values."""

    def use(name: str, *operands: str) -> str:
        return str(dialect.template(name, U32)).format(*operands)

    space = dialect.spaces["global"]
    places = [use(f"{level}_{axis}") for level in ("block", "thread") for axis in AXES]
    parameters = "".join(f", i64 value{k}" for k in range(count))
    lines = [
        f"{dialect.cold_function} void lw_fail{count}({space}u32 *fault, u32 site{parameters})",
        "{",
        f"    if ({use('atomic_cas', 'fault + 1', '0u', 'site')} == 0) {{",
        *(f"        fault[{k}] = {place};" for k, place in enumerate(places, 2)),
        *(f"        (({space}i64 *)fault)[{4 + k}] = value{k};" for k in range(count)),
        f"        {use('threadfence_system')};",
        f"        fault[0] = {TAG};",
        "    }",
        *([f"    {use('stop')};"] if dialect.can_stop else []),
        "}",
    ]
    return "\n".join(lines)


class _Message(string.Formatter):
    """Fills in 64-bit words. A field's spec is the dtype of its bits, then "|" and the format."""

    def format_field(self, value: Any, format_spec: str) -> str:
        dtype, _, spec = format_spec.partition("|")
        number = np.frombuffer(value, dtype or "i8", count=1)[0]
        return format(number.item(), spec) if spec else str(number)


@cache
def _fault_class(kind: Any) -> type[KernelFault]:
    """A fault that is also the exception that Python would raise."""
    if issubclass(OutOfBounds, kind):
        return OutOfBounds if issubclass(kind, LookupError) else KernelFault

    def __init__(self: KernelFault, message: str, **where: Any) -> None:
        BaseException.__init__(self, message)
        vars(self).update(where, message=message)

    def __reduce__(self: KernelFault) -> tuple[Any, ...]:
        return _rebuild, (kind, self.message), vars(self)

    try:
        return type(
            kind.__name__, (KernelFault, kind), {"__init__": __init__, "__reduce__": __reduce__}
        )
    except TypeError:  # a class that cannot be combined with another
        return KernelFault


def _rebuild(kind: Any, message: str) -> KernelFault:
    return _fault_class(kind)(message)


def explain(kernel: str, sites: Sequence[Site], record: bytes) -> KernelFault:
    _, number, *place = _HEADER.unpack_from(record)
    site = sites[number - 1]
    words = [record[start : start + 8] for start in range(_HEADER.size, len(record), 8)]
    return _fault_class(site.kind)(
        _Message().format(site.message, *words),
        kernel=kernel,
        file=site.location.file,
        line=site.location.line,
        block=(place[0], place[1], place[2]),
        thread=(place[3], place[4], place[5]),
    )
