"""OpenCL C's built-ins give on `cpu` what they give on PoCL.

Each function is called for each element type, at one vector width that changes from call to
call. LANEWISE_BUILTIN_TURN=1, 2, ... tries the other widths.
"""

import itertools
import os
import re

import numpy as np
import pytest
from toolchain.elementwise import misses, special_values, ulps

import lanewise as lw

TURN = int(os.environ.get("LANEWISE_BUILTIN_TURN", 0))
ITEMS = 64
DTYPES = {"char": "i1", "short": "i2", "int": "i4", "long": "i8", "float": "f4", "double": "f8"}
DTYPES |= {f"u{name}": f"u{code[1]}" for name, code in DTYPES.items() if code[0] == "i"}
FLOATS = ["float", "double"]
INTEGERS = [name for name in DTYPES if name not in FLOATS]
SIGNED = INTEGERS[:4]
WIDTHS = [1, 2, 3, 4, 8, 16]


def calls(pattern, names):
    return [pattern.replace("f(", f"{name}(") for name in names.split()]


# In an expression x, y and z are vectors of T, n is of int and s is a scalar; t and k are there
# to be written. T, I and U are types, and # is the width. Adding 0 drops the sign of a zero,
# where that is unspecified or PoCL departs from the specification.
MATH = [
    *calls("f(x)", "acos acosh acospi asin asinh asinpi atan atanh cbrt cosh erf"),
    *calls("f(x)", "erfc exp exp2 exp10 expm1 log log2 log10 log1p rsqrt sinh tanh"),
    *calls("f(x)", "degrees radians"),
    *calls("f(x) + 0", "atanpi cospi sinpi tanpi"),
    *calls("f(x, y)", "atan2 atan2pi hypot pow powr"),
    *calls("f(fabs(x))", "tgamma"),
    *calls("f(x, n)", "pown rootn"),
    # PoCL's vectors lose digits when one of their angles is huge.
    *calls("f(fmod(x, 64))", "sin cos tan"),
    *("sincos(fmod(x, 64), &t)", "(sincos(fmod(x, 64), &t), t)"),
    *("lgamma(fabs(x) + 3)", "lgamma_r(fabs(x) + 3, &k)"),
]
EXACT = [
    *calls("f(x)", "ceil floor rint round trunc fabs logb sign sqrt ilogb"),
    *calls("f(x, y)", "fdim fmod remainder nextafter maxmag minmag"),
    *calls("f(x, y) + 0", "fmin fmax"),
    *("fract(x, &t) + 0", "modf(x, &t)"),
    *calls("(f(x, &t), t)", "fract modf"),
    *("frexp(x, &k)", "(frexp(x, &k), k)", "remquo(x, y, &k)", "(remquo(x, y, &k), k % 8)"),
    *("ldexp(x, n)", "fma(x, y, z)", "copysign(x, (T)-1)", "fmax(x, s) + 0", "nan(as_U(x))"),
    *calls("f(x, y)", "isequal isnotequal isgreater isgreaterequal isless islessequal"),
    *calls("f(x, y)", "islessgreater isordered isunordered"),
    *calls("f(x)", "isnan isinf isfinite isnormal signbit"),
    *("as_U(bitselect(x, y, z))", "select(x, y, as_I(z))"),
]
INTEGER = [
    *calls("f(x)", "abs clz popcount"),
    *calls("f(x, y)", "abs_diff add_sat sub_sat hadd rhadd min max mul_hi rotate"),
    *calls("f(x, y, z)", "mad_hi mad_sat bitselect select"),
    *("clamp(x, min(y, z), max(y, z))", "max(x, s)"),
]
# These are compared loosely, at moderate arguments.
LOOSE = [
    *calls("f(x, y, z)", "mad mix"),
    *("mix(x, y, s)", "step(x, y)", "step(s, y)", "smoothstep(x, x + 4, z)", "min(x, s)"),
    "clamp(x, y, y + 1)",
]
GEOMETRIC = calls("f(x, y)", "dot distance") + calls("f(x)", "length normalize")
FAST = [
    *calls("native_f(x)", "cos exp exp2 exp10 log log2 log10 recip rsqrt sin sqrt tan"),
    *calls("half_f(x)", "cos exp log recip rsqrt sqrt"),
    *calls("f(x, y)", "native_divide native_powr half_powr fast_distance"),
    *calls("f(x)", "fast_length fast_normalize"),
]


def cases(expressions, elements, widths=WIDTHS):
    return [
        (expression, element, widths[(i + j + TURN) % len(widths)])
        for i, expression in enumerate(expressions)
        for j, element in enumerate(elements)
    ]


def conversions():
    found = []
    for i, (source, target) in enumerate(itertools.product(DTYPES, repeat=2)):
        modes = ["", "_rte", "_rtz", "_rtp", "_rtn"]
        if source in INTEGERS and target in INTEGERS:
            modes = ["", "_sat"]
        elif target in INTEGERS:
            modes = [f"_sat{mode}" for mode in modes]
        for j, mode in enumerate(modes):
            found.append((f"convert_{target}#{mode}(x)", source, WIDTHS[(i + j + TURN) % 4]))
    return found


def moves():
    stores = [f"vstore_half#{mode}" for mode in ("", "_rtz", "_rtp", "_rtn")]
    halves = [f"({store}(x, 1, (half *)room), vload_half#(1, (half *)room))" for store in stores]
    aligned = "(vstorea_half#(x, 1, (half *)room), vloada_half#(1, (half *)room))"
    return [
        *cases([*halves, aligned], FLOATS, [2, 3, 4]),
        *cases(["shuffle(x, as_U(y))", "shuffle2(x, y, as_U(z))"], ["uchar", "float"], [2, 4, 8]),
        *cases(["(vstore#(x, 1, room), vload#(1, room))"], ["short", "double"], [3, 16]),
        *cases(["any(x)", "all(x)"], SIGNED),
        *cases(["upsample(x, as_U(y))"], ["char", "ushort", "int"]),
        *cases(["mad24(x >> 9, y >> 9, z)", "mul24(x >> 9, y >> 9)"], ["int", "uint"]),
    ]


# Name: the calls, and the difference allowed in ulps, or None for a loose comparison.
GROUPS = {
    "math": (cases(MATH, FLOATS, [1, 1, 1, 2, 1, 1, 3]), 16),
    "exact": (cases(EXACT, FLOATS, WIDTHS[:4]), 0),
    "integer": (cases(INTEGER, INTEGERS, WIDTHS[:4]) + moves(), 0),
    "conversions": (conversions(), 0),
    "loose": (
        cases(LOOSE, FLOATS)
        + cases(GEOMETRIC, FLOATS, WIDTHS[:4])
        + cases(["cross(x, y)"], FLOATS, [3, 4])
        + cases(FAST, ["float"], [1, 2]),
        None,
    ),
}


def result_element(expression, element, width):
    """The specification's result type. The kernel checks it by storing through a pointer."""
    signed = SIGNED[int(DTYPES[element][1]).bit_length() - 1]
    if match := re.match(r"convert_([a-z]+)", expression):
        return match[1]
    if re.match(r"is|signbit", expression):
        return "int" if width == 1 else signed
    if re.search(r"^(ilogb|any|all)|, k( % 8)?\)$", expression):
        return "int"
    if re.match(r"abs|as_U", expression):
        return f"u{signed}"
    if expression.startswith("upsample"):
        return element.replace(signed, SIGNED[SIGNED.index(signed) + 1])
    return "float" if "_half" in expression else element


def statement(row, expression, element, width):
    size = "" if width == 1 else str(width)
    signed = SIGNED[int(DTYPES[element][1]).bit_length() - 1]
    result = result_element(expression, element, width)
    load = f"vload{width}(0, {{0}})" if size else "*({0})"
    x, y, z = (load.format(f"in_{element} + {k * ITEMS * 16} + i * 16") for k in range(3))
    n = load.format("exponents + i * 16")
    text = re.sub(r"(?<![A-Z])T\b", element + size, expression).replace("#", size)
    text = text.replace("as_I", f"as_{signed}{size}").replace("as_U", f"as_u{signed}{size}")
    return f"""{{ {element}{size} x = {x}, y = {y}, z = {z}, t; int{size} n = {n}, k;
        {element} s = in_{element}[i], room[32] __attribute__((aligned(64)));
        {result}{size} r = {text};
        __global {result} *to = (__global {result} *)(out + ({row * ITEMS} + i) * 16);
        {f"vstore{width}(r, 0, to)" if size else "*to = r"}; }}\n"""


def inputs(loose):
    rng, arrays, count = np.random.default_rng(5), [], 3 * ITEMS * 16
    for dtype in map(np.dtype, DTYPES.values()):
        if dtype.kind == "f":
            spread = rng.choice([-1, 1], count) * 2 ** rng.uniform(-12, 36, count)
            kinds = [rng.uniform(-3, 3, count), rng.integers(-600, 600, count) / 2, spread]
            # Drivers need not have subnormal numbers.
            edges = [v for v in special_values(dtype) if not 0 < abs(v) < 1e-30]
        else:
            limits = np.iinfo(dtype)
            kinds = [rng.integers(limits.min, limits.max, count, dtype)]
            kinds.append(kinds[0] >> rng.integers(0, limits.bits, count).astype(dtype))
            edges = np.array([0, 1, limits.min, limits.max], dtype)
        kinds.append(rng.choice(edges, count))
        values = np.choose(rng.integers(len(kinds), size=count), kinds)
        arrays.append((rng.uniform(0.1, 1.4, count) if loose else values).astype(dtype))
    return [*arrays, rng.integers(-9, 10, count, dtype=np.int32)]


def run(device, source, arguments, rows):
    out = np.zeros((rows, ITEMS, 16), np.uint64)
    with lw.device(device):
        lw.Module(source, "opencl")["apply"][ITEMS // 8, 8](*arguments, out)
    return out


@pytest.fixture(scope="module")
def driver():
    for device in lw.devices():
        if device.kind == "opencl" and device.properties.name.startswith(("cpu-", "pthread-")):
            return device
    pytest.skip("PoCL is not installed")


@pytest.mark.parametrize("group", GROUPS)
def test_agrees_with_pocl(cpu, driver, group):
    chosen, bound = GROUPS[group]
    parameters = "".join(f"__global const {name} *in_{name}, " for name in DTYPES)
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp64 : enable
        __kernel void apply({parameters} __global const int *exponents, __global ulong *out) {{
            size_t i = get_global_id(0);
            {"".join(statement(row, *case) for row, case in enumerate(chosen))}
        }}"""
    arguments = inputs(loose=bound is None)
    ours, theirs = (run(device, source, arguments, len(chosen)) for device in (cpu, driver))
    wrong = {}
    for case, *blocks in zip(chosen, ours, theirs, strict=True):
        got, expected = (
            b.view(DTYPES[result_element(*case)])[:, : case[2]].ravel() for b in blocks
        )
        given = arguments[list(DTYPES).index(case[1])].reshape(3, ITEMS, 16)[..., : case[2]]
        if bound is None:
            errors = ~np.isclose(got, expected, rtol=1e-3, atol=1e-5)
        else:
            errors = ulps(got, expected) if got.dtype.kind == "f" else got != expected
        if found := misses(errors, bound or 0, *given.reshape(3, -1), got, expected):
            wrong[case] = found
    assert not wrong
