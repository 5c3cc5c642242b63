"""CUDA C++ and OpenCL C, as tables.

An operation's template is found under ``name.type``, for the type of its first operand or of what
that points to, or else under ``name``. In a template, {0} is an operand and {p[0]} the same with
any parentheses that it needs; {T} is the result's type, {C} that type's own name in the dialect,
{f} the suffix of C's float functions, and {S[0]} the address space of a pointer among them.
"""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import NamedTuple

from lanewise.language.tree import Scalar, Type

MATH = """
    acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp exp10 exp2
    expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p log2 logb
    nextafter pow remainder rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc
""".split()
AXES = "xyz"


class Missing(NamedTuple):
    """In place of a template: what the device would need."""

    feature: str


@dataclass(frozen=True, eq=False)
class Dialect:
    language: str
    types: dict[str, str]  # what our short type names are defined as
    spaces: dict[str, str]  # the qualifier of a pointer to each
    kernel: str
    function: str
    cold_function: str
    shared_array: str
    local_array: str
    dynamic_array: str | None  # None if it is a parameter of the kernel
    long_suffix: str  # of 64-bit literals, and in lower case the length in printf's formats
    operations: dict[str, str | Missing]
    helpers: dict[str, str]  # included where their names are used; each after those it uses
    can_stop: bool  # whether one thread can end without the others of its block
    block_wide: frozenset[str] = frozenset()  # if not, the operations that all must reach
    options: tuple[str, ...] = ()
    preambles: dict[str, str] = field(default_factory=dict)  # lines that a piece of C needs
    attributes: dict[str, str] = field(default_factory=dict)  # likewise, for the kernel

    @cached_property
    def words(self) -> frozenset[str]:
        """The names that the templates use, which variables may not hide."""
        used = " ".join(t for t in self.operations.values() if isinstance(t, str))
        return frozenset(re.findall(r"\b(\w{2,})[(.]", used))

    def template(self, name: str, type: Type | None) -> str | Missing | None:
        return self.operations.get(f"{name}.{type}", self.operations.get(name))

    def has(self, name: str, type: Type | None = None) -> bool:
        return isinstance(self.template(name, type), str)

    def lacks(self, name: str, type: Type | None = None) -> str | None:
        found = self.template(name, type)
        return found.feature if isinstance(found, Missing) else None

    def actual(self, type: Scalar) -> Scalar:
        """On a device without doubles, float32 stands in for them."""
        return Scalar("f", 32) if self.lacks("memory", type) else type


_COMMON: dict[str, str | Missing] = {
    "min": "min({0}, {1})",
    "max": "max({0}, {1})",
    "word": "{0}.word[{1}]",
    "address": "(u64)(size_t){p[0]}",
    "from_half": "lw_from_half({0})",
    "to_half.f32": "(u16)lw_to_half({0})",
    "to_half.f64": "(u16)lw_double_to_half({0})",
}
_INTEGER_ATOMICS = ("add", "and", "or", "xor", "min", "max")
_PACKETS = {2: "ushort", 4: "uint", 8: "uint2", 16: "uint4"}
_CUDA_PACKETS = {**_PACKETS, 2: "unsigned short", 4: "unsigned"}
FAST = ("sin", "cos", "tan", "exp", "exp10", "log", "log2", "log10")

_CUDA_OPERATIONS: dict[str, str | Missing] = {
    **_COMMON,
    **{name: name + "{f}({all})" for name in MATH},
    **{f"fast_{name}.f32": f"__{name}f({{0}})" for name in FAST},
    "fast_/.f32": "__fdividef({0}, {1})",
    **{f"thread_{axis}": f"(int)threadIdx.{axis}" for axis in AXES},
    **{f"block_{axis}": f"(int)blockIdx.{axis}" for axis in AXES},
    **{f"threads_{axis}": f"(int)blockDim.{axis}" for axis in AXES},
    **{f"blocks_{axis}": f"(int)gridDim.{axis}" for axis in AXES},
    "True or False": '({p[0]} ? "True" : "False")',
    ".0 or ": '({p[0]} ? ".0" : "")',
    "saturate": "({T}){p[0]}",
    "to_bits.f32": "__float_as_uint({0})",
    "to_bits.f64": "(u64)__double_as_longlong({0})",
    "from_bits.u32": "__uint_as_float({0})",
    "from_bits.u64": "__longlong_as_double((i64){p[0]})",
    "popc.u32": "__popc({0})",
    "popc.u64": "__popcll({0})",
    "clz.u32": "__clz((int){p[0]})",
    "clz.u64": "__clzll((i64){p[0]})",
    "brev.u32": "__brev({0})",
    "aligned": "({T})__builtin_assume_aligned({0}, {1})",
    **{f"fetch{n}": f"lw_fetch<{type}>({{all}})" for n, type in _CUDA_PACKETS.items()},
    **{f"put{n}": f"lw_put<{type}>({{all}})" for n, type in _CUDA_PACKETS.items()},
    "barrier": "__syncthreads()",
    "barrier_count": "__syncthreads_count({0})",
    "syncwarp": "__syncwarp({0})",
    "threadfence": "__threadfence()",
    "threadfence_block": "__threadfence_block()",
    "threadfence_system": "__threadfence_system()",
    "nanosleep": "__nanosleep({0})",
    "shuffle": "__shfl_sync({0}, {1}, {2})",
    **{
        f"shuffle_{way}": f"__shfl_{way}_sync({{0}}, {{1}}, {{2}})" for way in ("up", "down", "xor")
    },
    "ballot": "__ballot_sync({0}, {1})",
    "match": "__match_any_sync({0}, {1})",
    "activemask": "__activemask()",
    **{
        f"atomic_{name}.{type}": f"atomic{name.title()}({{0}}, {{1}})"
        for name in (*_INTEGER_ATOMICS, "exch")
        for type in ("i32", "u32", "u64")
    },
    **{f"atomic_{name}.i64": f"atomic{name.title()}({{0}}, {{1}})" for name in ("min", "max")},
    **{f"atomic_{name}.u32": f"atomic{name.title()}({{0}}, {{1}})" for name in ("inc", "dec")},
    **{f"atomic_add.{type}": "atomicAdd({0}, {1})" for type in ("f32", "f64")},
    "atomic_cas": "atomicCAS({0}, {1}, {2})",
    "stop": "lw_stop()",
    "give_up": "*{p[0]} = 1, lw_stop()",
}


def _cuda_conversion(name: str, result: str, parameter: str, cpu: str, ptx: str) -> str:
    constraints = {"u16": "h", "u32": "r", "float": "f", "double": "d"}
    return f"""
static __device__ __forceinline__ {result} {name}({parameter} x)
{{
#ifdef __LANEWISE_CPU__
    return {cpu};
#else
    {result} y;
    asm("{ptx}" : "={constraints[result]}"(y) : "{constraints[parameter]}"(x));
    return y;
#endif
}}"""


_HALF_BITS = "__builtin_bit_cast(u16, (_Float16)x)"
# The bits leave in 32: if one byte of a 16-bit result is stored, ptxas 13.0 converts the number.
_TO_HALF = "{{ .reg .b16 h, zero; mov.b16 zero, 0; cvt.rn.f16.{} h, %1; mov.b32 %0, {{h, zero}}; }}"
_CUDA_HELPERS = {
    "lw_from_half": _cuda_conversion(
        "lw_from_half", "float", "u16", "__builtin_bit_cast(_Float16, x)", "cvt.f32.f16 %0, %1;"
    ),
    "lw_to_half": _cuda_conversion(
        "lw_to_half", "u32", "float", _HALF_BITS, _TO_HALF.format("f32")
    ),
    "lw_double_to_half": _cuda_conversion(
        "lw_double_to_half", "u32", "double", _HALF_BITS, _TO_HALF.format("f64")
    ),
    # The wide access is spelled out: given memcpy alone, some versions of NVRTC move single bytes.
    "lw_fetch": """
template <class Packet> static __device__ __forceinline__ void lw_fetch(void *own, void *memory)
{
    Packet packet = *(Packet *)memory;
    memcpy(own, &packet, sizeof packet);
}""",
    "lw_put": """
template <class Packet> static __device__ __forceinline__ void lw_put(void *memory, void *own)
{
    Packet packet;
    memcpy(&packet, own, sizeof packet);
    *(Packet *)memory = packet;
}""",
    "lw_stop": """
#ifdef __LANEWISE_CPU__
#define lw_stop() __lw_stop()
#else
#define lw_stop() do { asm volatile("exit;"); __builtin_unreachable(); } while (0)
#endif""",
}

CUDA = Dialect(
    language="cuda",
    types={
        "i8": "signed char",
        "i16": "short",
        "i64": "long long",
        "u8": "unsigned char",
        "u16": "unsigned short",
        "u32": "unsigned",
        "u64": "unsigned long long",
    },
    spaces={"global": "", "shared": "", "local": ""},
    kernel='extern "C" __global__',
    function="static __device__",
    cold_function="static __device__ __noinline__ __attribute__((noreturn))",
    shared_array="__shared__ __align__({alignment}) {type} {name}[{count}];",
    local_array="__align__({alignment}) {type} {name}[{count}];",
    dynamic_array="extern __shared__ __align__({alignment}) {type} {name}[];",
    long_suffix="LL",
    operations=_CUDA_OPERATIONS,
    helpers=_CUDA_HELPERS,
    can_stop=True,
)

_BOTH = "CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE"
_OPENCL_OPERATIONS: dict[str, str | Missing] = {
    **_COMMON,
    **{name: name + "({all})" for name in MATH},
    **{f"fast_{name}.f32": f"native_{name}({{0}})" for name in FAST},
    "fast_/.f32": "native_divide({0}, {1})",
    **{f"thread_{axis}": f"(int)get_local_id({k})" for k, axis in enumerate(AXES)},
    **{f"block_{axis}": f"(int)get_group_id({k})" for k, axis in enumerate(AXES)},
    **{f"threads_{axis}": f"(int)get_local_size({k})" for k, axis in enumerate(AXES)},
    **{f"blocks_{axis}": f"(int)get_num_groups({k})" for k, axis in enumerate(AXES)},
    "saturate": "convert_{C}_sat({0})",
    "to_bits": "as_{C}({0})",
    "from_bits": "as_{C}({0})",
    "popc": "(int)popcount({0})",
    "clz": "(int)clz({0})",
    "aligned": "{p[0]}",
    **{
        f"{way}{n}": "*({S[0]}T *){p[0]} = *({S[1]}T *){p[1]}".replace("T", f"lw_packet{n}")
        for way in ("fetch", "put")
        for n in _PACKETS
    },
    "barrier": f"barrier({_BOTH})",
    "anyone": "lw_anyone({all})",
    "syncwarp": f"barrier({_BOTH})",
    "shuffle": "lw_local_shuffle({1}, {2}, {3})",
    "ballot": "lw_local_ballot({0}, {3} && {1}, {2})",
    **{f"threadfence{scope}": f"mem_fence({_BOTH})" for scope in ("", "_block", "_system")},
    **{
        f"atomic_{name}.{type}": f"atomic_{name}({{0}}, {{1}})"
        for name in _INTEGER_ATOMICS
        for type in ("i32", "u32")
    },
    "atomic_exch.u32": "atomic_xchg({0}, {1})",
    "atomic_cas.u32": "atomic_cmpxchg({0}, {1}, {2})",
    "atomic_cas.u64": Missing("64-bit atomics (cl_khr_int64_base_atomics)"),
    "recursion": Missing("a call stack"),
}
_OPENCL_HELPERS = {
    **{
        f"lw_packet{size}": f"typedef {type} __attribute__((may_alias)) lw_packet{size};"
        for size, type in _PACKETS.items()
    },
    "lw_from_half": """
static float lw_from_half(u16 x)
{
    return vload_half(0, (const half *)&x);
}""",
    **{
        name: f"""
static u16 {name}({type} x)
{{
    u16 y;
    vstore_half_rte(x, 0, (half *)&y);
    return y;
}}"""
        for name, type in (("lw_to_half", "float"), ("lw_double_to_half", "double"))
    },
    "lw_anyone": """
// Whether any thread of the block is active. Rounds alternate cells, so one barrier is enough.
static bool lw_anyone(volatile __local int *votes, int *round, bool active)
{
    volatile __local int *cell = votes + (++*round & 1);
    if (active)
        *cell = *round;
    barrier(CLK_LOCAL_MEM_FENCE);
    return *cell == *round;
}""",
    "lw_local_": """
static int lw_local_thread(void)
{
    int row = get_local_id(1) + get_local_size(1) * get_local_id(2);
    return get_local_id(0) + get_local_size(0) * row;
}""",
    "lw_local_shuffle": """
static u32 lw_local_shuffle(u32 value, int lane, volatile __local u32 *lanes)
{
    lanes[lw_local_thread()] = value;
    barrier(CLK_LOCAL_MEM_FENCE);
    value = lanes[(lw_local_thread() & ~31) + lane];
    barrier(CLK_LOCAL_MEM_FENCE);
    return value;
}""",
    "lw_local_ballot": """
static u32 lw_local_ballot(u32 mask, bool test, volatile __local u32 *lanes)
{
    volatile __local u32 *votes = lanes + lw_local_thread() / 32;
    *votes = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    if (test)
        atomic_or(votes, 1u << lw_local_thread() % 32);
    barrier(CLK_LOCAL_MEM_FENCE);
    mask &= *votes;
    barrier(CLK_LOCAL_MEM_FENCE);
    return mask;
}""",
    "lw_shuffle": """
static u32 lw_shuffle(u32 mask, u32 value, int lane)
{
    asm volatile("shfl.sync.idx.b32 %0, %0, %1, 31, %2;" : "+r"(value) : "r"(lane), "r"(mask));
    return value;
}""",
    "lw_ballot": """
static u32 lw_ballot(u32 mask, int test)
{
    asm volatile("{ .reg .pred p; setp.ne.u32 p, %1, 0; vote.sync.ballot.b32 %0, p, %0; }"
                 : "+r"(mask) : "r"(test));
    return mask;
}""",
    "lw_activemask": """
static u32 lw_activemask(void)
{
    u32 mask;
    asm volatile("activemask.b32 %0;" : "=r"(mask));
    return mask;
}""",
    **{
        f"lw_add_{type}": f"""
static {type} lw_add_{type}(__global {type} *cell, {type} x)
{{
    asm volatile("atom.global.add.{ptx} %0, [%1], %0;" : "+{ptx_class}"(x) : "l"(cell) : "memory");
    return x;
}}"""
        for type, ptx, ptx_class in (("float", "f32", "f"), ("double", "f64", "d"))
    },
}
# What each set of extensions adds. NVIDIA's driver has no sub-groups, but takes PTX.
_EXTENSIONS: dict[tuple[str, ...], dict[str, str | Missing]] = {
    ("cl_khr_int64_base_atomics",): {
        "atomic_add.u64": "atom_add({0}, {1})",
        "atomic_exch.u64": "atom_xchg({0}, {1})",
        "atomic_cas.u64": "atom_cmpxchg({0}, {1}, {2})",
    },
    ("cl_khr_int64_extended_atomics",): {
        f"atomic_{name}.{type}": f"atom_{name}({{0}}, {{1}})"
        for name in _INTEGER_ATOMICS[1:]
        for type in ("i64", "u64")
    },
    (
        *("cl_intel_required_subgroup_size", "cl_khr_subgroup_shuffle", "cl_khr_subgroup_ballot"),
        "cl_khr_subgroup_non_uniform_vote",  # without it, sub-groups may not diverge
    ): {
        "syncwarp": f"sub_group_barrier({_BOTH})",
        "shuffle": "sub_group_shuffle({1}, {2})",
        "ballot": "(sub_group_ballot({1}).x & {p[0]})",
        "activemask": "sub_group_ballot(1).x",
    },
    ("cl_nv_device_attribute_query",): {
        "syncwarp": 'asm volatile("bar.warp.sync %0;" :: "r"({0}) : "memory")',
        "shuffle": "lw_shuffle({all})",
        "ballot": "lw_ballot({all})",
        "activemask": "lw_activemask()",
        "threadfence": 'asm volatile("membar.gl;" ::: "memory")',
        "threadfence_system": 'asm volatile("membar.sys;" ::: "memory")',
        "global_atomic_add.f32": "lw_add_float({all})",
        "global_atomic_add.f64": "lw_add_double({all})",
    },
}


@cache
def opencl(features: frozenset[str]) -> Dialect:
    """OpenCL C 1.2, and what a device with these features adds to it."""
    operations = dict(_OPENCL_OPERATIONS)
    for extensions, added in _EXTENSIONS.items():
        if features.issuperset(extensions):
            operations |= added
    if "float64" not in features:
        operations["memory.f64"] = Missing("double precision (cl_khr_fp64)")
    wanted = {
        "double": ["cl_khr_fp64"],
        "atom_": [f"cl_khr_int64_{k}_atomics" for k in ("base", "extended")],
    }
    return Dialect(
        language="opencl",
        types={
            "i8": "char",
            "i16": "short",
            "i64": "long",
            "u8": "uchar",
            "u16": "ushort",
            "u32": "uint",
            "u64": "ulong",
        },
        spaces={"global": "__global ", "shared": "__local ", "local": "__private "},
        kernel="__kernel",
        function="static",
        cold_function="static",
        shared_array="__local {type} {name}[{count}] __attribute__((aligned({alignment})));",
        local_array="{type} {name}[{count}] __attribute__((aligned({alignment})));",
        dynamic_array=None,
        long_suffix="L",
        operations=operations,
        helpers=_OPENCL_HELPERS,
        can_stop=False,
        block_wide=frozenset(
            name
            for name in ("barrier", "syncwarp", "shuffle", "ballot")
            if operations[name] == _OPENCL_OPERATIONS[name]
        ),
        options=("-cl-fp32-correctly-rounded-divide-sqrt",),
        preambles={
            piece: "\n".join(
                f"#pragma OPENCL EXTENSION {e} : enable" for e in names if e in features
            )
            for piece, names in wanted.items()
        },
        attributes={"sub_group_": "__attribute__((intel_reqd_sub_group_size(32)))"},
    )


def for_device(language: str, features: frozenset[str]) -> Dialect:
    return CUDA if language == "cuda" else opencl(features)
