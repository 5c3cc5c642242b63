"""CUDA's integer, packed, rounding and 16-bit intrinsics, against models in Python."""

import math
import operator
from fractions import Fraction

import numpy as np
import pytest
from toolchain.elementwise import any_floats, evaluate, misses, special_values, ulps

import lanewise as lw

MODES = ("rn", "rz", "ru", "rd")
EDGES = [0, 1, 2, 31, 32, 33, 0x7F80807F, 0x7FFF8000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]


def signed(x, bits=32):
    x %= 1 << bits
    return x - (x >> (bits - 1) << bits)


def parts(x, bits, is_signed):
    pieces = [x >> shift & (1 << bits) - 1 for shift in range(0, 32, bits)]
    return [signed(piece, bits) for piece in pieces] if is_signed else pieces


def nth_set_bit(mask, base, offset):
    order = range(base, 32) if offset > 0 else range(base, -1, -1) if offset else [base]
    found = [bit for bit in order if mask >> bit & 1][max(abs(offset) - 1, 0) :]
    return found[0] if found else -1


def dot(xs, ys):
    return sum(map(operator.mul, xs, ys))


WIDE = "(0ull + a) << 32 | b", "(0ull + c) << 32 | a"
INTEGER = {
    "__clz(a)": lambda a, b, c: 32 - a.bit_length(),
    f"__clzll({WIDE[0]})": lambda a, b, c: 64 - (a << 32 | b).bit_length(),
    "__ffs(a)": lambda a, b, c: (a & -a).bit_length(),
    f"__popcll({WIDE[0]})": lambda a, b, c: a.bit_count() + b.bit_count(),
    "__brev(a)": lambda a, b, c: int(f"{a:032b}"[::-1], 2),
    "__mul24(a, b)": lambda a, b, c: signed(a, 24) * signed(b, 24),
    "__umul24(a, b)": lambda a, b, c: a % 2**24 * (b % 2**24),
    "__mulhi(a, b)": lambda a, b, c: signed(a) * signed(b) >> 32,
    "__umulhi(a, b)": lambda a, b, c: a * b >> 32,
    "__umul64hi({}, {})".format(*WIDE): lambda a, b, c: (a << 32 | b) * (c << 32 | a) >> 64,
    "__mul64hi({}, {}) >> 20".format(*WIDE): lambda a, b, c: (
        signed(a << 32 | b, 64) * signed(c << 32 | a, 64) >> 84
    ),
    "__hadd(int(a), int(b))": lambda a, b, c: signed(a) + signed(b) >> 1,
    "__urhadd(a, b)": lambda a, b, c: a + b + 1 >> 1,
    "__sad(a, b, c)": lambda a, b, c: abs(signed(a) - signed(b)) + c,
    "__byte_perm(a, b, c)": lambda a, b, c: sum(
        ((b << 32 | a) >> 8 * (c >> 4 * i & 7) & 255) << 8 * i for i in range(4)
    ),
    "__funnelshift_l(a, b, c)": lambda a, b, c: (b << 32 | a) << c % 32 >> 32,
    "__funnelshift_rc(a, b, c)": lambda a, b, c: (b << 32 | a) >> min(c, 32),
    "__fns(a, b % 32, int(c % 9) - 4)": lambda a, b, c: nth_set_bit(a, b % 32, c % 9 - 4),
    "__dp4a(int(a), int(b), int(c))": lambda a, b, c: c + dot(parts(a, 8, 1), parts(b, 8, 1)),
    "__dp2a_hi(a, b, c)": lambda a, b, c: c + dot(parts(a, 16, 0), parts(b, 8, 0)[2:]),
    "__vimax3_s32(a, b, c)": lambda a, b, c: max(signed(a), signed(b), signed(c)),
    "__viaddmin_s32_relu(a >> 2, b >> 2, c)": lambda a, b, c: max(
        min(a // 4 + b // 4, signed(c)), 0
    ),
    "min(int(a), b)": lambda a, b, c: min(a, b),
}

# Name: whether the parts are signed, whether results saturate, and the operation.
PACKED = {
    "add": (False, False, operator.add),
    "addss": (True, True, operator.add),
    "subus": (False, True, operator.sub),
    "absdiffs": (True, False, lambda a, b: abs(a - b)),
    "avgs": (True, False, lambda a, b: int(math.copysign((abs(a + b) + 1) // 2, a + b))),
    "avgu": (False, False, lambda a, b: (a + b + 1) // 2),
    "haddu": (False, False, lambda a, b: (a + b) // 2),
    "maxs": (True, False, max),
    "cmpltu": (False, False, lambda a, b: -(a < b)),
    "setges": (True, False, operator.ge),
}


def packed_model(bits, is_signed, saturate, operation):
    def model(a, b, c):
        low = -(1 << bits - 1) if is_signed else 0
        results = map(operation, parts(a, bits, is_signed), parts(b, bits, is_signed))
        if saturate:
            results = (min(max(r, low), low + (1 << bits) - 1) for r in results)
        return sum(r % (1 << bits) << bits * i for i, r in enumerate(results))

    return model


def test_integer_and_packed(cuda_c_device):
    models = INTEGER | {
        f"__v{name}{count}(a, b)": packed_model(32 // count, *row)
        for name, row in PACKED.items()
        for count in (2, 4)
    }
    models["__vsadu4(a, b)"] = lambda a, b, c: sum(
        abs(x - y) for x, y in zip(parts(a, 8, 0), parts(b, 8, 0), strict=True)
    )
    models["__vabsss4(a)"] = packed_model(8, True, True, lambda a, b: abs(a))
    rng = np.random.default_rng(0)
    a, b, c = np.hstack([rng.choice(EDGES, (3, 150)), rng.integers(2**32, size=(3, 150))])
    inputs = {name: row.astype(np.uint32) for name, row in zip("abc", (a, b, c), strict=True)}
    results = evaluate(models, "uint32", **inputs)
    rows = list(zip(a.tolist(), b.tolist(), c.tolist(), strict=True))
    expected = {call: [model(*row) % 2**32 for row in rows] for call, model in models.items()}
    assert [call for call in models if results[call].tolist() != expected[call]] == []


def rounded(exact, mode, bits, least, most):
    """A Fraction, rounded to a format with these significant bits and least and most exponents."""
    size = abs(exact)
    if size == 0:
        return 0.0
    exponent = size.numerator.bit_length() - size.denominator.bit_length()
    exponent -= size < Fraction(2) ** exponent
    step = Fraction(2) ** (max(exponent, least) - bits + 1)
    away = mode == ("ru" if exact > 0 else "rd")
    size = (round if mode == "rn" else math.ceil if away else math.floor)(size / step) * step
    largest = (2**bits - 1) * Fraction(2) ** (most - bits + 1)
    size = size if size <= largest else math.inf if away or mode == "rn" else largest
    return float(size) if exact > 0 else -float(size)


FORMATS = {
    "float32": (24, -126, 127),
    "float64": (53, -1022, 1023),
    "half": (11, -14, 15),
    "bfloat16": (8, -126, 127),
}


def root(x):
    """Close enough to round as the root does, and exact where that is."""
    scaled = int(abs(x) * 4**1200)
    whole = math.isqrt(scaled)
    return Fraction(2 * whole + (whole * whole != scaled), 2**1201)


@pytest.mark.parametrize(("dtype", "f"), [("float32", "f"), ("float64", "d")])
def test_arithmetic_rounds_as_asked(cuda_c_device, dtype, f):
    rng = np.random.default_rng(1)
    specials = special_values(dtype)
    x = np.hstack(
        [
            any_floats(rng, dtype, 300).reshape(3, -1),
            rng.choice(specials, (3, 100)),
            rng.uniform(-2, 2, (3, 60)).astype(dtype),
        ]
    )
    x[2, -20:] = -x[0, -20:] * x[1, -20:]
    a, b, c = x[:, (np.isfinite(x) & (x != 0)).all(axis=0)]
    operations = {
        f"__{f}add_#(a, b)": lambda a, b, c: a + b,
        f"__{f}mul_#(a, b)": lambda a, b, c: a * b,
        f"__{f}div_#(a, b)": lambda a, b, c: a / b,
        f"__{f}sqrt_#(fabs(a))": lambda a, b, c: root(a),
        f"__fma{'f' * (f == 'f')}_#(a, b, c)": lambda a, b, c: a * b + c,
    }
    calls = [call.replace("#", mode) for call in operations for mode in MODES]
    results = evaluate(calls, dtype, a=a, b=b, c=c)
    rows = [[Fraction(float(v)) for v in row] for row in zip(a, b, c, strict=True)]
    wrong = {}
    for call, operation in operations.items():
        exact = [operation(*row) for row in rows]
        for mode in MODES:
            zero = -0.0 if mode == "rd" else 0.0
            expected = [rounded(e, mode, *FORMATS[dtype]) if e else zero for e in exact]
            got = results[call.replace("#", mode)]
            if found := misses(ulps(got, expected), 0, a, b, c, got):
                wrong[call, mode] = found
    assert not wrong


HALVES = "#include <cuda_fp16.h>\n#include <cuda_bf16.h>\n"


def test_conversions_round_as_asked(cuda_c_device):
    rng = np.random.default_rng(2)
    n = rng.integers(-(2**63), 2**63, 200) >> rng.integers(0, 62, 200)
    n[:3] = 2**63 - 1, -(2**63), 2**60 + 2**52 + 1
    x = rng.uniform(-2, 2, 200) * 2.0 ** rng.integers(-30, 18, 200)
    x[:4] = 1 + 2**-11 + 2**-40, 65520, 1e39, -1e-50
    single = [Fraction(float(v)) for v in x.clip(-1e38, 1e38).astype(np.float32)[4:]]
    given = {
        "x": [Fraction(v) for v in x],
        "n": [Fraction(int(v)) for v in n],
        "u": [Fraction(int(v) % 2**64) for v in n],
        "f": single[:4] + single,
    }
    conversions = {
        "__double2float_#(x)": ("x", "float32"),
        "__ll2float_#(n)": ("n", "float32"),
        "__ull2double_#(n)": ("u", "float64"),
        "__half2float(__float2half_#(f))": ("f", "half"),
        "__half2float(__ll2half_#(n))": ("n", "half"),
        "__bfloat162float(__float2bfloat16_#(f))": ("f", "bfloat16"),
        "__bfloat162float(__ll2bfloat16_#(n))": ("n", "bfloat16"),
    }
    expected = {
        call.replace("#", mode): [rounded(v, mode, *FORMATS[to]) for v in given[name]]
        for call, (name, to) in conversions.items()
        for mode in MODES
    }
    expected["__half2float(__double2half(x))"] = [
        rounded(v, "rn", *FORMATS["half"]) for v in given["x"]
    ]
    for mode, to_integer in zip(MODES, (round, math.trunc, math.ceil, math.floor), strict=True):
        whole = [to_integer(v) for v in given["x"]]
        expected[f"__double2int_{mode}(x)"] = [min(max(v, -(2**31)), 2**31 - 1) for v in whole]
    results = evaluate(expected, "float64", HALVES, x=x, n=n, f=np.array(given["f"], np.float32))
    assert [call for call in expected if results[call].tolist() != expected[call]] == []


def test_half_arithmetic(cuda_c_device):
    rng = np.random.default_rng(3)
    a, b, c = any_floats(rng, "float16", 6000).reshape(3, -1)
    wide = [v.astype(np.longdouble) for v in (a, b, c)]
    with np.errstate(all="ignore"):
        expected = {
            "A + B": a + b,
            "A * B": a * b,
            "__hfma(A, B, C)": wide[0] * wide[1] + wide[2],
            "__hmax(A, B)": np.fmax(a, b),
            "-__habs(A)": -np.abs(a),
            "half(A < B)": a < b,
            "half(__hgeu(A, B))": ~(a < b),
            "hfloor(A)": np.floor(a),
            "__high2half(__hsub2(half2(A, B), half2(B, C)))": b - c,
            "__low2half(__lowhigh2highlow(half2(A, B)))": b,
        }
    names = "".join(f"#define {v} __ushort_as_half({v.lower()})\n" for v in "ABC")
    calls = [f"__half_as_ushort({call})" for call in expected]
    bits = {name: v.view(np.uint16) for name, v in zip("abc", (a, b, c), strict=True)}
    results = evaluate(calls, "uint16", HALVES + names, **bits).values()
    wrong = {
        call: misses(ulps(got.view(np.float16), expected[call]), 0, a, b, c)
        for call, got in zip(expected, results, strict=True)
    }
    assert not any(wrong.values()), wrong


def test_warp_reductions_and_narrow_collectives(cuda_c_device):
    module = lw.Module(f"""{HALVES}
        extern "C" __global__ void collect(const int *x, int *out, __half *total) {{
            int lane = threadIdx.x, v = x[lane], same;
            out[lane] = __reduce_add_sync(~0u, v);
            if (0x80f01235u >> lane & 1) out[32 + lane] = __reduce_min_sync(0x80f01235u, v);
            out[64 + lane] = __half2int_rn(__shfl_xor_sync(~0u, __int2half_rn(v), 9, 8));
            out[96 + lane] = __match_all_sync(~0u, v > -1000, &same) + 2 * same;
            atomicAdd(total + lane % 2, __float2half(0.5f));
        }}""")
    x = np.random.default_rng(4).integers(-999, 999, 32, dtype=np.int32)
    out, total = np.zeros((4, 32), np.int32), np.zeros(2, np.float16)
    module["collect"][1, 32](x, out, total)
    lanes = np.arange(32)
    members = (0x80F01235 >> lanes & 1).astype(bool)
    assert (out[0] == x.sum()).all()
    assert (out[1] == x[members].min() * members).all()
    assert (out[2] == x[np.where(lanes & 8, lanes ^ 9, lanes)]).all()
    assert (out[3] == 1).all()
    assert total.tolist() == [8, 8]


def test_vector_types_have_cudas_layout(cuda_c_device):
    layouts = {"char3": (3, 1), "uchar4": (4, 4), "short2": (4, 4), "short4": (8, 8)}
    layouts |= {"float2": (8, 8), "float3": (12, 4), "int4": (16, 16), "double2": (16, 16)}
    calls = [f"100 * sizeof({name}) + alignof({name})" for name in layouts]
    results = evaluate(calls, "int32", x=np.zeros(1, np.int32)).values()
    assert [divmod(r[0], 100) for r in results] == list(layouts.values())
