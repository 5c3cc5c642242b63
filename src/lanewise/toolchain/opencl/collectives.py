"""Broadcasts, shuffles, reductions and scans over sub-groups and work-groups."""

import re
from collections.abc import Iterator

from lanewise.toolchain.opencl.types import BITS, FLOATS, NUMBERS, Generic, function, limits

_COMBINING = re.compile(r"(sub|work)_group_(reduce|scan_inclusive|scan_exclusive)_(add|min|max)")
_SOURCES = {
    "sub_group_broadcast": "i",
    "sub_group_shuffle_xor": "__lw_lane() ^ i",
    "sub_group_shuffle_up": "__lw_lane() - i",
    "sub_group_shuffle_down": "__lw_lane() + i",
}
_PARTIALS = "((__local $T *)__lw_partials())"
_PARTIALS_IR = """@work_group.partials = internal addrspace(3) global [32 x i64] undef, align 8
define internal ptr addrspace(3) @__lw_partials() alwaysinline {
  ret ptr addrspace(3) @work_group.partials
}"""


def link(ir: str) -> str:
    """Supplies the local memory that the work-group functions use."""
    return re.sub(r"^declare .*@__lw_partials\(.*", _PARTIALS_IR, ir, flags=re.MULTILINE)


def overloads(name: str) -> Iterator[str]:
    if name.startswith(("sub_group_", "work_group_")):
        for element in NUMBERS:
            for parameters, body in _forms(name, element):
                yield Generic(element, 1).fill(function("$T", name, parameters, body))


def _forms(name: str, element: str) -> Iterator[tuple[str, str]]:
    if name == "sub_group_shuffle":
        word = "__lw_shuffle(__lw_members(), as_$U(x){}, i & 31)".format
        high = f"(ulong){word(' >> 32')} << 32 | " if BITS[element] == 64 else ""
        yield "$T x, uint i", f"as_$T(($U)({high}{word('')}))"
    elif name in _SOURCES:
        yield "$T x, uint i", f"sub_group_shuffle(x, {_SOURCES[name]})"
    elif name == "work_group_broadcast":
        share = f"if (get_local_linear_id() == i) *{_PARTIALS} = x; barrier(CLK_LOCAL_MEM_FENCE);"
        yield "$T x, size_t i", f"{share} x = *{_PARTIALS}; barrier(CLK_LOCAL_MEM_FENCE); return x;"
        yield "$T x, size_t i, size_t j", f"{name}(x, i + get_local_size(0) * j)"
        yield "$T x, size_t i, size_t j, size_t k", f"{name}(x, i, j + get_local_size(1) * k)"
    elif match := _COMBINING.fullmatch(name):
        group, kind, operation = match.groups()
        combine = "({} + {})" if operation == "add" else f"{operation}(($T){{}}, ($T){{}})"
        build = _in_sub_group if group == "sub" else _in_work_group
        yield "$T x", build(kind, operation, combine, _identity(operation, element))


def _identity(operation: str, element: str) -> str:
    if operation == "add":
        return "($T)0"
    if element in FLOATS:
        return "($T)INFINITY" if operation == "min" else "($T)-INFINITY"
    return f"($T){limits(element)[operation == 'min']}UL"


def _in_sub_group(kind: str, operation: str, combine: str, identity: str) -> str:
    inclusive = f"sub_group_scan_inclusive_{operation}(x)"
    if kind == "reduce":
        return f"sub_group_shuffle({inclusive}, get_sub_group_size() - 1)"
    if kind == "scan_exclusive":
        return f"x = sub_group_shuffle_up({inclusive}, 1); return __lw_lane() ? x : {identity};"
    step = (
        f"$T y = sub_group_shuffle_up(x, i); x = __lw_lane() >= i ? {combine.format('y', 'x')} : x;"
    )
    return f'_Pragma("unroll") for (uint i = 1; i < 32; i *= 2) {{ {step} }} return x;'


def _in_work_group(kind: str, operation: str, combine: str, identity: str) -> str:
    count = "get_num_sub_groups()" if kind == "reduce" else "get_sub_group_id()"
    own = identity if kind == "reduce" else f"sub_group_{kind}_{operation}(x)"
    return f"""$T total = sub_group_reduce_{operation}(x), r = {own};
        if (__lw_lane() == 0) {_PARTIALS}[get_sub_group_id()] = total;
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < {count}; i++) r = {combine.format("r", f"{_PARTIALS}[i]")};
        barrier(CLK_LOCAL_MEM_FENCE);
        return r;"""
