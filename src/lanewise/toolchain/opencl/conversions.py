"""convert_*, as_* and shuffle: the families whose names or overloads pair two types."""

import re
from collections.abc import Iterator

from lanewise.toolchain.opencl.types import (
    BITS,
    FLOATS,
    NUMBERS,
    WIDTHS,
    Generic,
    function,
    halves,
    limits,
    vector,
)

_MODES = {"e": "__LW_NEAREST", "z": "__LW_TO_ZERO", "p": "__LW_UP", "n": "__LW_DOWN"}
_TYPE = rf"({'|'.join(NUMBERS)})(2|3|4|8|16)?"
_CONVERT = re.compile(rf"convert_{_TYPE}(_sat)?(?:_rt([ezpn]))?")
_AS = re.compile(rf"as_({_TYPE}|size_t|ptrdiff_t|u?intptr_t)")


def overloads(name: str) -> Iterator[str]:
    if match := _AS.fullmatch(name):
        yield f"#define {name}(...) __builtin_astype((__VA_ARGS__), {match[1]})"
    elif (match := _CONVERT.fullmatch(name)) and not (match[3] and match[1] in FLOATS):
        target, width = match[1], int(match[2] or 1)
        for source in NUMBERS:
            if width == 1:
                body = _scalar(source, target, bool(match[3]), _MODES.get(match[4]))
            else:
                suffix = name[match.end(2) :]
                parts = (f"convert_{vector(target, n)}{suffix}(x.{s})" for s, n in halves(width))
                body = f"({target}{width})({', '.join(parts)})"
            yield function(vector(target, width), name, f"{vector(source, width)} x", body)
    elif name in ("shuffle", "shuffle2"):
        yield from _shuffles(name)


def _scalar(source: str, target: str, saturate: bool, mode: str | None) -> str:
    if target in FLOATS:
        if mode in (None, _MODES["e"]):
            return "x"
        exact = source if source in ("long", "ulong") else "double"
        return f"__lw_convert(({exact})x, {mode}, ({target})0)"
    low, high = limits(target)
    if source in FLOATS:
        value = f"__lw_round(x, {mode})" if mode else "x"
        if saturate and BITS[target] < 32:  # the wider conversions saturate by themselves
            value = f"__lw_within({value}, {low}, {high})"
        return f"({target})(x != x ? 0 : {value})" if saturate else value
    value = "x"
    if saturate and low > limits(source)[0]:
        value = f"__builtin_elementwise_max({value}, ({source}){low})"
    if saturate and high < limits(source)[1]:
        value = f"__builtin_elementwise_min({value}, ({source}){high}UL)"
    return value


def _shuffles(name: str) -> Iterator[str]:
    widths = [width for width in WIDTHS if width not in (1, 3)]
    for element in NUMBERS:
        for size in widths:
            given = vector(element, size)
            inputs, pick = f"{given} x", f"x[m.s# % {size}]"
            if name == "shuffle2":
                inputs, pick = f"{inputs}, {given} y", f"m.s# & {size} ? y[m.s# % {size}] : {pick}"
            for width in widths:
                parts = ", ".join(pick.replace("#", f"{i:x}") for i in range(width))
                definition = function("$T", name, f"{inputs}, $U m", f"($T)({parts})")
                yield Generic(element, width).fill(definition)
