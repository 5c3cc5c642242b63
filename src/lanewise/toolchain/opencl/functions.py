"""The math, integer, common, relational and geometric functions, as a table.

In a row, `$T` is the generic type and `$S` its element; `types.Generic` has the other letters.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from lanewise.toolchain.opencl.types import (
    FLOATS,
    INTEGERS,
    NUMBERS,
    SIGNED,
    UNSIGNED,
    WIDTHS,
    WRITABLE_SPACES,
    Generic,
    function,
    halves,
)

X, XY, XYZ = "$T x", "$T x, $T y", "$T x, $T y, $T z"
VECTORS = WIDTHS[1:]
NARROW = tuple(name for name in INTEGERS if "long" not in name)


@dataclass(frozen=True)
class Row:
    elements: Sequence[str]
    parameters: str  # one named `*out` is a second result, which the body assigns to `second`
    body: str
    result: str
    widths: Sequence[int]
    by_element: bool  # the body takes scalars, and vectors are cut up to reach it


_TABLE: dict[str, list[Row]] = defaultdict(list)


def whole(
    name: str,
    elements: Sequence[str],
    parameters: str,
    body: str,
    result: str = "$T",
    widths: Sequence[int] = WIDTHS,
) -> None:
    """Adds a function whose body suits scalars and vectors alike."""
    _TABLE[name].append(Row(elements, parameters, body, result, widths, by_element=False))


def each(
    name: str, elements: Sequence[str], parameters: str, body: str, result: str = "$T"
) -> None:
    """Adds a function that is applied to each element."""
    _TABLE[name].append(Row(elements, parameters, body, result, WIDTHS, by_element=True))


def broadcast(name: str, elements: Sequence[str], parameters: str) -> None:
    """Adds the form of a function in which the `$S` parameters are scalars beside vectors."""
    arguments = ", ".join(f"($T){parameter.split()[1]}" for parameter in parameters.split(","))
    whole(name, elements, parameters, f"{name}({arguments})", widths=VECTORS)


def overloads(name: str) -> Iterator[str]:
    for row in _TABLE.get(name, ()):
        for element in row.elements:
            for width in row.widths:
                yield from _instances(name, row, Generic(element, width))


def _instances(name: str, row: Row, generic: Generic) -> Iterator[str]:
    inputs, _, out = row.parameters.partition(", *out: ")
    body = row.body
    if row.by_element and generic.width > 1:
        body = _by_halves(name, row, generic)
    if not out:
        yield generic.fill(function(row.result, name, inputs, body))
        return
    body = f"{out} second; $T first; {body} *out = second; return first;"
    for space in WRITABLE_SPACES:
        yield generic.fill(function(row.result, name, f"{inputs}, {space} {out} *out", body))


def _by_halves(name: str, row: Row, generic: Generic) -> str:
    inputs, _, out = row.parameters.partition(", *out: ")
    names = [parameter.split()[1] for parameter in inputs.split(",")]
    calls, temporaries = [], ""
    for half, (swizzle, width) in zip("ab", halves(generic.width), strict=True):
        arguments = [f"{argument}.{swizzle}" for argument in names]
        if out:
            temporaries += Generic(generic.element, width).fill(f"{out} {half}; ")
            arguments.append(f"&{half}")
        calls.append(f"{name}({', '.join(arguments)})")
    joined = f"({row.result})({', '.join(calls)})"
    return f"{temporaries}first = {joined}; second = ({out})(a, b);" if out else joined


def _math() -> None:
    for name in (
        *("acos", "acosh", "asin", "asinh", "atan", "atanh", "cbrt", "cos", "cosh", "cospi"),
        *("erf", "erfc", "exp", "exp2", "exp10", "expm1", "lgamma", "log", "log2", "log10"),
        *("log1p", "logb", "rsqrt", "sin", "sinh", "sinpi", "tan", "tanh", "tgamma"),
    ):
        each(name, FLOATS, X, f"__lw_{name}(x)")
    for name in ("atan2", "fdim", "fmod", "hypot", "nextafter", "pow", "powr", "remainder"):
        each(name, FLOATS, XY, f"__lw_{name}(x, y)")
    for name in ("ldexp", "pown", "rootn"):
        each(name, FLOATS, "$T x, $N n", f"__lw_{name}(x, n)")
    whole("ldexp", FLOATS, "$T x, int n", "ldexp(x, ($N)n)", widths=VECTORS)
    for name in ("ceil", "floor", "rint", "round", "sqrt", "trunc"):
        whole(name, FLOATS, X, f"__builtin_elementwise_{name}(x)")
    for name in ("acos", "asin", "atan"):
        whole(f"{name}pi", FLOATS, X, f"{name}(x) / ($S)__lw_pi")
    whole("atan2pi", FLOATS, XY, "atan2(x, y) / ($S)__lw_pi")
    whole("tanpi", FLOATS, X, "sinpi(x) / cospi(x)")
    whole("fabs", FLOATS, X, "__builtin_elementwise_abs(x)")
    whole("copysign", FLOATS, XY, "__builtin_elementwise_copysign(x, y)")
    whole("fma", FLOATS, XYZ, "__builtin_elementwise_fma(x, y, z)")
    whole("mad", FLOATS, XYZ, "x * y + z")
    for name, beats in (("max", ">"), ("min", "<")):
        whole(f"f{name}", FLOATS, XY, f"__builtin_elementwise_{name}num(x, y)")
        broadcast(f"f{name}", FLOATS, "$T x, $S y")
        magnitude = f"fabs(x) {beats} fabs(y) ? x : fabs(y) {beats} fabs(x) ? y : f{name}(x, y)"
        whole(f"{name}mag", FLOATS, XY, magnitude)
    each("ilogb", FLOATS, X, "__lw_ilogb(x, FP_ILOGBNAN)", "$N")
    whole("nan", FLOATS, "$U code", "($T)NAN")

    each("sincos", FLOATS, "$T x, *out: $T", "__lw_sincos(x, &first, &second);")
    each("modf", FLOATS, "$T x, *out: $T", "first = __lw_modf(x, &second);")
    each("frexp", FLOATS, "$T x, *out: $N", "first = __lw_frexp(x, &second);")
    each("remquo", FLOATS, "$T x, $T y, *out: $N", "first = __lw_remquo(x, y, &second);")
    each("fract", FLOATS, "$T x, *out: $T", "first = __lw_fract(x, &second);")
    gamma_sign = "x > 0 ? 1 : sinpi(x) > 0 ? 1 : sinpi(x) < 0 ? -1 : 0"
    each("lgamma_r", FLOATS, "$T x, *out: $N", f"first = lgamma(x); second = {gamma_sign};")

    for prefix in ("native_", "half_"):
        for name in ("cos", "exp", "exp2", "exp10", "sin"):
            each(prefix + name, ["float"], X, f"__lw_fast_{name}(x)")
            whole(prefix + name, ["double"], X, f"{name}(x)")
        for name in ("log", "log2", "log10", "rsqrt", "sqrt", "tan"):
            whole(prefix + name, FLOATS, X, f"{name}(x)")
        whole(f"{prefix}recip", FLOATS, X, "1 / x")
        whole(f"{prefix}divide", FLOATS, XY, "x / y")
    each("native_powr", ["float"], XY, "__lw_fast_pow(x, y)")
    whole("half_powr", FLOATS, XY, "powr(x, y)")


def _integer() -> None:
    for name in ("min", "max", "add_sat", "sub_sat"):
        whole(name, INTEGERS, XY, f"__builtin_elementwise_{name}(x, y)")
    whole("abs", SIGNED, X, "as_$U(__builtin_elementwise_abs(x))", "$U")
    whole("abs", UNSIGNED, X, "x")
    whole("abs_diff", INTEGERS, XY, "as_$U(($T)(max(x, y) - min(x, y)))", "$U")
    whole("hadd", INTEGERS, XY, "(x & y) + ((x ^ y) >> 1)")
    whole("rhadd", INTEGERS, XY, "(x | y) - ((x ^ y) >> 1)")
    whole("popcount", INTEGERS, X, "__builtin_elementwise_popcount(x)")
    whole("rotate", INTEGERS, XY, "__builtin_elementwise_fshl(x, x, y)")
    each("clz", INTEGERS, X, "__builtin_clzg(($U)x, $B)")
    each("ctz", INTEGERS, X, "__builtin_ctzg(($U)x, $B)")
    each("mul_hi", NARROW, XY, "($W)x * y >> $B")
    each("mul_hi", ["long"], XY, "__lw_mul_high(x, y)")
    each("mul_hi", ["ulong"], XY, "__lw_umul_high(x, y)")
    whole("mad_hi", INTEGERS, XYZ, "mul_hi(x, y) + z")
    for element in NARROW:
        each("mad_sat", [element], XYZ, f"convert_{element}_sat(($W)(($W)x * y + z))")
    each("mad_sat", ["ulong"], XYZ, "mul_hi(x, y) ? ULONG_MAX : add_sat(x * y, z)")
    carry = "long low = x * y + z, high = mul_hi(x, y) + (z >> 63) + ((ulong)low < (ulong)z);"
    saturated = "return high == low >> 63 ? low : high < 0 ? LONG_MIN : LONG_MAX;"
    each("mad_sat", ["long"], XYZ, carry + saturated)
    each("upsample", NARROW, "$T x, $U y", "($W)x << $B | y", "$W")
    whole("mul24", ["int", "uint"], XY, "x * y")
    whole("mad24", ["int", "uint"], XYZ, "x * y + z")


def _common() -> None:
    for name in ("min", "max"):
        whole(name, FLOATS, XY, f"f{name}(x, y)")
        broadcast(name, NUMBERS, "$T x, $S y")
    whole("clamp", NUMBERS, XYZ, "min(max(x, y), z)")
    broadcast("clamp", NUMBERS, "$T x, $S y, $S z")
    whole("degrees", FLOATS, X, "x * ($S)(180 / __lw_pi)")
    whole("radians", FLOATS, X, "x * ($S)(__lw_pi / 180)")
    whole("mix", FLOATS, XYZ, "x + (y - x) * z")
    broadcast("mix", FLOATS, "$T x, $T y, $S z")
    whole("step", FLOATS, XY, "y < x ? ($T)0 : ($T)1")
    broadcast("step", FLOATS, "$S x, $T y")
    ramp = "$T t = clamp((z - x) / (y - x), ($T)0, ($T)1); return t * t * (3 - 2 * t);"
    whole("smoothstep", FLOATS, XYZ, ramp)
    broadcast("smoothstep", FLOATS, "$S x, $S y, $T z")
    whole("sign", FLOATS, X, "x != x ? ($T)0 : copysign(x == 0 ? ($T)0 : ($T)1, x)")


def _relational() -> None:
    for name, test in {
        "isequal": "x == y",
        "isnotequal": "x != y",
        "isgreater": "x > y",
        "isgreaterequal": "x >= y",
        "isless": "x < y",
        "islessequal": "x <= y",
        "islessgreater": "(x < y) | (x > y)",
        "isordered": "(x == x) & (y == y)",
        "isunordered": "(x != x) | (y != y)",
    }.items():
        whole(name, FLOATS, XY, test, "$R")
    whole("isnan", FLOATS, X, "x != x", "$R")
    whole("isinf", FLOATS, X, "fabs(x) == ($S)INFINITY", "$R")
    whole("isfinite", FLOATS, X, "fabs(x) < ($S)INFINITY", "$R")
    whole(
        "isnormal", FLOATS, X, "isfinite(x) & (as_$U(fabs(x)) >> ($B == 32 ? 23 : 52) != 0)", "$R"
    )
    whole("signbit", FLOATS, X, "as_$I(x) < 0", "$R")
    for name, combine in (("any", "or"), ("all", "and")):
        whole(name, SIGNED, X, "x < 0", "int", [1])
        whole(name, SIGNED, X, f"__builtin_reduce_{combine}(x) < 0", "int", VECTORS)
    bits = "as_$T(($U)(as_$U(x) ^ ((as_$U(x) ^ as_$U(y)) & as_$U(z))))"
    whole("bitselect", NUMBERS, XYZ, bits)
    whole("select", NUMBERS, "$T x, $T y, $I z", "z ? y : x")
    whole("select", NUMBERS, "$T x, $T y, $U z", "as_$I(z) ? y : x")


def _geometric() -> None:
    short = WIDTHS[:4]
    for width in short:
        parts = [""] if width == 1 else [f".s{i}" for i in range(width)]
        whole("dot", FLOATS, XY, " + ".join(f"x{p} * y{p}" for p in parts), "$S", [width])
        largest = " ".join(f"m = fmax(m, fabs(x{p}));" for p in parts)
        whole("__lw_largest", FLOATS, X, f"$S m = 0; {largest} return m;", "$S", [width])
    whole("cross", FLOATS, XY, "x.yzx * y.zxy - x.zxy * y.yzx", widths=[3])
    whole("cross", FLOATS, XY, "($T)(cross(x.xyz, y.xyz), 0)", widths=[4])
    # Only a vector whose squares overflow or underflow pays for being scaled.
    start = "$S d = dot(x, x), scale = 1; if (__builtin_expect(!__lw_safe_square(d), 0)) {"
    start += " scale = __lw_norm_scale(__lw_largest(x)); x *= scale;"
    length = " return sqrt(dot(x, x)) / scale; } return sqrt(d);"
    whole("length", FLOATS, X, start + length, "$S", short)
    infinite = " if (d == INFINITY && __lw_largest(x) == INFINITY)"
    infinite += " x = copysign(isinf(x) ? ($T)1 : ($T)0, x);"
    unit = " d = dot(x, x); d = d == 0 ? 1 : d; } return x * rsqrt(d);"
    whole("normalize", FLOATS, X, start + infinite + unit, widths=short)
    whole("distance", FLOATS, XY, "length(x - y)", "$S", short)
    whole("fast_length", FLOATS, X, "sqrt(dot(x, x))", "$S", short)
    whole("fast_distance", FLOATS, XY, "fast_length(x - y)", "$S", short)
    fast_unit = "$S d = dot(x, x); return x * rsqrt(d == 0 ? 1 : d);"
    whole("fast_normalize", FLOATS, X, fast_unit, widths=short)


for _section in (_math, _integer, _common, _relational, _geometric):
    _section()
