"""Vector loads and stores, copies between address spaces, and atomics."""

import re
from collections.abc import Iterator

from lanewise.toolchain.opencl.types import (
    FLOATS,
    NUMBERS,
    SPACES,
    WIDTHS,
    WRITABLE_SPACES,
    function,
    vector,
)

_VECTOR = re.compile(r"v(load|store)(2|3|4|8|16)")
_HALF = re.compile(r"v(load|store)(a?)_half(2|3|4|8|16)?(?:_rt([ezpn]))?")
_DIRECTIONS = {None: "0", "e": "0", "p": "1", "n": "-1", "z": "# < 0 ? 1 : -1"}

_ATOMIC = re.compile(r"atom(ic)?_(add|sub|min|max|and|or|xor|inc|dec|xchg|cmpxchg)")
_ATOMIC_OBJECT = re.compile(
    r"atomic_(store|exchange|fetch_(?:add|sub|min|max|and|or|xor)|compare_exchange_(?:weak|strong))"
    r"(_explicit)?"
)


def overloads(name: str) -> Iterator[str]:
    if match := _VECTOR.fullmatch(name):
        width = int(match[2])
        for element in NUMBERS:
            if match[1] == "load":
                yield from _loads(name, element, element, width, width, "*#")
            else:
                yield from _stores(name, element, element, width, width, "*@ = #")
    elif match := _HALF.fullmatch(name):
        width = int(match[3] or 1)
        stride = 4 if match[2] and width == 3 else width
        if match[1] == "load":
            yield from _loads(name, "float", "half", width, stride, "__builtin_load_halff(#)")
        else:
            store = f"*($ ushort *)@ = __lw_half_bits(__lw_odd_float(#), {_DIRECTIONS[match[4]]})"
            for element in FLOATS:
                yield from _stores(name, element, "half", width, stride, store)
    elif match := _ATOMIC.fullmatch(name):
        yield from _atomics(name, match[2])
    elif match := _ATOMIC_OBJECT.fullmatch(name):
        yield _atomic_object(name, match[1], bool(match[2]))
    elif name in ("async_work_group_copy", "async_work_group_strided_copy"):
        yield from _copies(name)


def _loads(
    name: str, element: str, stored: str, width: int, stride: int, load: str
) -> Iterator[str]:
    """In `load`, # is an element's address."""
    parts = ", ".join(load.replace("#", f"(p + i * {stride} + {k})") for k in range(width))
    result = vector(element, width)
    for space in SPACES:
        yield function(result, name, f"size_t i, const {space} {stored} *p", f"({result})({parts})")


def _stores(
    name: str, element: str, stored: str, width: int, stride: int, store: str
) -> Iterator[str]:
    """In `store`, @ is an element's address, $ its address space and # its value."""
    body = ""
    for k in range(width):
        value = "x" if width == 1 else f"x.s{k:x}"
        body += store.replace("@", f"(p + i * {stride} + {k})").replace("#", value) + "; "
    for space in WRITABLE_SPACES:
        parameters = f"{vector(element, width)} x, size_t i, {space} {stored} *p"
        yield function("void", name, parameters, body.replace("$", space))


def _atomics(name: str, operation: str) -> Iterator[str]:
    order = "__ATOMIC_RELAXED"
    operands, body = {
        "inc": ("", f"__atomic_fetch_add(p, 1, {order})"),
        "dec": ("", f"__atomic_fetch_sub(p, 1, {order})"),
        "xchg": (", # x", f"__atomic_exchange_n(p, x, {order})"),
        "cmpxchg": (
            ", # x, # y",
            f"__atomic_compare_exchange_n(p, &x, y, false, {order}, {order}); return x;",
        ),
    }.get(operation, (", # x", f"__atomic_fetch_{operation}(p, x, {order})"))
    for space in ("__global", "__local"):
        for element in ("int", "uint", "long", "ulong"):
            parameters = f"volatile {space} # *p{operands}".replace("#", element)
            # An atomic operation needs no volatile, which would only hinder the optimizer.
            yield function(
                element, name, parameters, body.replace("(p,", f"(({space} {element} *)p,")
            )
        if operation == "xchg":
            swap = f"as_float({name}((volatile {space} int *)p, as_int(x)))"
            yield function("float", name, f"volatile {space} float *p, float x", swap)


def _atomic_object(name: str, operation: str, explicit: bool) -> str:
    """A macro over clang's own function. A scope, if one is given, falls into the `...`."""
    comparing = operation.startswith("compare")
    operands = "p, expected, x" if comparing else "p, x"
    orders = ["order", "failure"] if comparing else ["order"]
    parameters = ", ".join([operands, *orders, "..."]) if explicit else operands
    given = ", ".join(orders if explicit else ["__ATOMIC_SEQ_CST"] * len(orders))
    call = f"__opencl_atomic_{operation}({operands}, {given}, __LW_SCOPE)"
    return f"#if __OPENCL_C_VERSION__ >= 200\n#define {name}({parameters}) {call}\n#endif"


def _copies(name: str) -> Iterator[str]:
    """The group shares out the copy at once; wait_group_events is the barrier after it."""
    stride, step = ("size_t stride, ", " * stride") if "strided" in name else ("", "")
    loop = "for (size_t i = get_local_linear_id(); i < count; i += __lw_group_size())"
    for element in NUMBERS:
        for width in WIDTHS:
            item = vector(element, width)
            for to, origin, copy in (
                ("__local", "__global", f"to[i] = from[i{step}]"),
                ("__global", "__local", f"to[i{step}] = from[i]"),
            ):
                pointers = f"{to} {item} *to, const {origin} {item} *from"
                parameters = f"{pointers}, size_t count, {stride}event_t event"
                yield function("event_t", name, parameters, f"{loop} {copy}; return event;")
