"""Arithmetic on run-time operands of every pair of dtypes, against Python and NumPy."""

import cmath
import math
import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise.runtime.jit.compiled import result_dtype

INTEGERS = [np.dtype(code) for code in ("?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8")]
REALS = [*INTEGERS, *map(np.dtype, ("f2", "f4", "f8"))]
NUMBERS = [*REALS, np.dtype("c8"), np.dtype("c16")]
N = 128

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


def samples(dtype, seed):
    """Extremes and small values, in an order that differs with the seed."""
    rng = np.random.default_rng([seed, dtype.num])
    if dtype.kind == "c":
        return (rng.normal(size=N) * 4 + 3j * rng.normal(size=N)).astype(dtype)
    if dtype.kind == "f":
        edges = [0.0, -0.0, 1, -1, 0.1, 2.5, -7, 1000.5, np.inf, -np.inf, np.nan]
        return rng.choice([*edges, *rng.normal(size=20) * 9], N).astype(dtype)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    edges = [low, low + 1, high, high - 1, high // 3, low // 5, -7, -6, -1, 0, 1, 2, 5, 63, 64, 200]
    choices = [x for x in edges if low <= x <= high]
    return np.array([choices[k] for k in rng.integers(len(choices), size=N)], dtype)


def wrapped(exact):
    return np.array([int(x) % 2**64 for x in exact], np.uint64)


def shifted(op, x, count):
    return op(x, count) if 0 <= count < 64 else -(x < 0 and op is operator.rshift)


def each_pair(operations, out_dtype, lefts, rights):
    """out[left, right, operation], all from one kernel."""

    @lw.jit(boundscheck=False)
    def run(lefts, rights, out):
        i = lw.grid(1)
        for p, left in enumerate(lefts):
            for q, right in enumerate(rights):
                for k, result in enumerate(operations(left[i], right[i])):
                    out[p, q, k, i] = result

    count = len(operations(1, 1))
    out = np.zeros((len(lefts), len(rights), count, N), out_dtype)
    run[N // 32, 32](tuple(lefts), tuple(rights), out)
    return out


def test_integers_are_exact_until_stored(device):
    def operations(x, y):
        tests = (x < y) + 2 * (x == y) + 4 * (x >= y)
        mixed = (x + y) * 3 + (x - y) * 5 + x * y + (x & y) + 7 * (x | y) + 11 * (x ^ y)
        return mixed, tests, x // (y or 3), x % (y or 3)

    lefts, rights = ([samples(dtype, seed) for dtype in INTEGERS] for seed in (1, 2))
    out = each_pair(operations, np.uint64, lefts, rights)
    for p, q in np.ndindex(out.shape[:2]):
        exact = map(operations, lefts[p].tolist(), rights[q].tolist())
        expected = [wrapped(column) for column in zip(*exact, strict=True)]
        assert_array_equal(out[p, q], expected, f"{INTEGERS[p]} with {INTEGERS[q]}")


def test_shifts_by_any_count(device):
    lefts, rights = ([samples(dtype, seed) for dtype in INTEGERS] for seed in (1, 2))
    out = each_pair(lambda x, y: (x << y, x >> y), np.uint64, lefts, rights[1::3])
    for p, q in np.ndindex(out.shape[:2]):
        pairs = list(zip(lefts[p].tolist(), rights[1::3][q].tolist(), strict=True))
        for op, got in zip((operator.lshift, operator.rshift), out[p, q], strict=True):
            assert_array_equal(got, wrapped(shifted(op, x, y) for x, y in pairs), f"{p}, {q}")


def test_floats_follow_numpy(device):
    def operations(x, y):
        return x + y, y - x, x * y, x / y, y // x, x % y, (x < y) * 1 + (x == y) * 2

    lefts = [samples(dtype, 1) for dtype in REALS[-3:]]
    rights = [samples(dtype, 2) for dtype in REALS]
    out = each_pair(operations, np.float64, lefts, rights)
    for p, q in np.ndindex(out.shape[:2]):
        assert_array_equal(
            out[p, q], operations(lefts[p], rights[q]), f"{lefts[p].dtype}, {REALS[q]}"
        )


def test_complex_numbers_follow_numpy(device):
    def operations(x, y):
        return x + y, y - x, x * y, y / x, x == y

    lefts = [samples(dtype, 1) for dtype in NUMBERS[-2:]]
    rights = [np.nan_to_num(samples(dtype, 2), posinf=9, neginf=-9) for dtype in NUMBERS]
    out = each_pair(operations, np.complex128, lefts, rights)
    for p, q in np.ndindex(out.shape[:2]):
        precision = np.finfo(np.result_type(lefts[p], rights[q])).eps
        assert_allclose(out[p, q], operations(lefts[p], rights[q]), rtol=4 * precision)


def test_stores_convert_as_astype_does(device):
    @lw.jit(boundscheck=False)
    def convert(sources, targets):
        i = lw.grid(1)
        for p, source in enumerate(sources):
            for target in targets:
                target[p, i] = source[i]

    # NumPy leaves a float past an integer type's range undefined.
    sources = [samples(dtype, 1) for dtype in INTEGERS]
    sources += [
        np.random.default_rng(1).uniform(-100, 100, N).astype(dtype) for dtype in REALS[-3:]
    ]
    targets = [np.zeros((len(sources), N), dtype) for dtype in NUMBERS]
    convert[N // 32, 32](tuple(sources), tuple(targets))
    for target in targets:
        for source, got in zip(sources, target, strict=True):
            whole = source.dtype.kind == "f" and target.dtype.kind == "u"
            expected = (source.astype(np.int64) if whole else source).astype(target.dtype)
            assert_array_equal(got, expected, f"{source.dtype} to {target.dtype}")


def test_result_types_are_numpys(cpu):
    multiply = lw.jit(lambda x, y: x * y, device=True)
    for left in NUMBERS[1:]:
        for right in [*NUMBERS, int, float, complex]:
            expected = np.result_type(left, right(1) if isinstance(right, type) else right)
            if expected.kind == "f" and {left.kind, np.dtype(right).kind} == set("iu"):
                expected = np.int64  # integers stay integers
            assert result_dtype(multiply, cpu, (left, right))[0] == expected, (left, right)


def test_the_faults_of_other_tools(device):
    @lw.jit
    def run(ints, byte, short, single, five, flag, whole, real):
        whole[0], whole[1] = ints[0] // ints[1], ints[2] % ints[3]
        whole[2], whole[3], whole[4] = ints[4], int(flag), short[0] < ints[3]
        whole[5], whole[6] = byte[0] + byte[0], (byte[0] + byte[0]) // 2
        whole[7] = short[1] * short[1] * short[1] % 1000
        real[0], real[1], real[2] = byte[0], five, single[0] * 0.1
        real[3], real[4] = ints[0] / ints[1], (byte[0] + byte[0]) * single[0] * 0.1

    whole, real, third = np.zeros(8, np.int64), np.zeros(5), np.float32([1 / 3])
    ints, short = np.int32([-7, 2, -6, 5, -1]), np.uint16([40000, 65535])
    run[1, 1](ints, np.uint8([200]), short, third, 5.0, True, whole, real)
    assert whole.tolist() == [-4, 4, -1, 1, 0, 400, 200, 65535**3 % 1000]
    assert real.tolist() == [200, 5, float(third[0] * 0.1), -3.5, float(400 * third[0] * 0.1)]


def test_hashes_written_for_python_keep_their_bits(device):
    def mix(x, small):
        z = (int(x) + 0x9E3779B97F4A7C15) & 0xFFFFFFFFFFFFFFFF
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        return z ^ z >> 31, z % 1000003, small * small % 4294967291, (small * 0x85EBCA6B) >> 40

    @lw.jit
    def run(wide, small, out):
        i = lw.grid(1)
        out[i] = mix(wide[i], small[i])

    wide, small = samples(np.dtype("u8"), 1), samples(np.dtype("u4"), 2)
    run[1, N](wide, small, out := np.zeros((N, 4), np.uint64))
    assert out.tolist() == [
        list(mix(*pair)) for pair in zip(wide.tolist(), small.tolist(), strict=True)
    ]


def real_functions(x, y):
    size = abs(x) + 0.25
    return (
        *(math.sin(x), math.cos(x), math.tan(x), math.atan2(x, y), math.tanh(x), math.asinh(x)),
        *(math.exp(x), math.expm1(x), math.log(size), math.log(size, 3), math.log2(size)),
        *(math.sqrt(size), math.hypot(x, y), math.erf(x), math.gamma(size), math.lgamma(size + 3)),
        *(size**y, x**3, size**-0.5, 2**x, math.copysign(x, y), math.fmod(x, y), math.degrees(x)),
        *(math.floor(x), math.ceil(x), math.trunc(x), round(x), round(x, 1), int(x), x % y, x // y),
        *(min(x, y), max(x, y, 0), math.isnan(x), math.isfinite(x), math.ldexp(x, 3)),
        *(*math.frexp(x), *math.modf(x), np.clip(x, -1, 2), np.sign(x), np.floor(x)),
    )


def complex_functions(z):
    names = (cmath.sqrt, cmath.exp, cmath.log, cmath.sin, cmath.cos, cmath.tan, cmath.tanh)
    inverses = (cmath.asin, cmath.acos, cmath.atan, cmath.asinh, cmath.acosh, cmath.atanh)
    return (*[f(z) for f in names + inverses], abs(z), z**2, z**1.5, z.conjugate(), cmath.phase(z))


@pytest.mark.parametrize(("dtype", "tolerance"), [("f4", 1e-5), ("f8", 1e-13)])
def test_math_agrees_with_python(device, dtype, tolerance):
    @lw.jit(boundscheck=False)
    def run(x, y, reals, complexes):
        i = lw.grid(1)
        reals[i] = real_functions(x[i], y[i])
        complexes[i] = complex_functions(complex(x[i], y[i]))

    x, y = np.random.default_rng(1).uniform(-4, 4, (2, 32)).astype(dtype)
    x[:4] = -2.5, -0.5, 1.5, 2.5
    pairs = list(zip(x.tolist(), y.tolist(), strict=True))
    expected = (
        [real_functions(*pair) for pair in pairs],
        [complex_functions(complex(*p)) for p in pairs],
    )
    reals, complexes = (np.zeros_like(table) for table in expected)
    run[1, 32](x, y, reals, complexes)
    assert_allclose(reals, expected[0], rtol=tolerance)
    assert_allclose(complexes, expected[1], rtol=tolerance)


def test_bit_operations(device):
    @lw.jit
    def run(arrays, out):
        i = lw.grid(1)
        for k, array in enumerate(arrays):
            x = array[i]
            out[k, i] = lw.popc(x), lw.clz(x), lw.ffs(x), lw.brev(x), x.bit_length(), x ** (i % 5)

    arrays = [samples(np.dtype(code), 1) for code in ("u1", "i2", "i4", "u4", "i8", "u8")]
    run[1, N](tuple(arrays), out := np.zeros((len(arrays), N, 6), np.uint64))
    for array, results in zip(arrays, out, strict=True):
        width = 8 * array.itemsize
        for i, (x, got) in enumerate(zip(array.tolist(), results, strict=True)):
            text = format(x % 2**width, f"0{width}b")
            turned = np.array(int(text[::-1], 2), f"u{array.itemsize}").view(array.dtype)
            counts = text.count("1"), (text + "1").index("1"), text[::-1].find("1") + 1
            assert_array_equal(got, wrapped([*counts, turned, x.bit_length(), x ** (i % 5)]))


def test_fastmath_is_close(device):
    @lw.jit(fastmath=True)
    def run(x, out):
        i = lw.grid(1)
        out[i] = math.exp(x[i]) / (2 + math.sin(x[i])) + lw.libdevice.rsqrtf(i + 1)

    x, out = np.linspace(-2, 2, 32, dtype="f4"), np.zeros(32, "f4")
    run[1, 32](x, out)
    assert_allclose(out, np.exp(x) / (2 + np.sin(x)) + np.arange(1, 33) ** -0.5, rtol=1e-3)
    assert "__expf(" in run.inspect_source(x, out, language="cuda")
