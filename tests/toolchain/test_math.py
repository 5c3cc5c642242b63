"""The math library keeps CUDA's documented error bounds, at ordinary and special arguments."""

import functools
import os
from typing import NamedTuple

import mpmath as mp
import numpy as np
import pytest
from toolchain.elementwise import any_floats, evaluate, misses, special_values, ulps

SAMPLES = int(os.environ.get("LANEWISE_MATH_SAMPLES", 4000))
INF, NAN = np.inf, np.nan
PI = 4 * np.arctan(np.longdouble(1))

pytestmark = pytest.mark.skipif(np.finfo(np.longdouble).nmant < 63, reason="needs long double")


class Case(NamedTuple):
    """`reference` takes long doubles; `bounds` are in ulps, for float and for double."""

    call: str
    reference: object
    bounds: tuple[int, int]
    interval: tuple[float, float] = (-4, 4)


def sinpi(x):
    r = x - 2 * np.rint(x / 2)
    r = np.where(np.abs(r) > 0.5, np.copysign(1, r) - r, r)
    return np.where(r == 0, np.copysign(0, x), np.sin(PI * r))


def cospi(x):
    return sinpi(0.5 - np.abs(x - 2 * np.rint(x / 2)))


def logb(x):
    return np.where(np.isfinite(x) & (x != 0), np.frexp(x)[1] - 1, np.log(np.abs(x)))


def remainder(x, y):
    r, y = np.fmod(x, 2 * y), np.abs(y)
    nearest = np.where(np.isinf(y), r, r - y * np.rint(r / y))
    return np.where(nearest == 0, np.copysign(0, x), nearest)


def halves(y):
    """The nearest multiple of one half, among which are the exponents that skip the logarithm."""
    return np.rint(np.fmin(np.fmax(y, -9), 9) * 2) / 2


def exponent(y):
    return np.nan_to_num(y * 64).clip(-4000, 4000).astype(int)


EXPONENT = "(y == y ? int(fmin(fmax(y * 64., -4000.), 4000.)) : 0)"
HELPERS = """
template <class T> __device__ T both(T x, int i) { T r[2]; sincos(x, r, r + 1); return r[i]; }
template <class T> __device__ T parts(T x, int i) { T r[2]; r[0] = modf(x, r + 1); return r[i]; }
template <class T> __device__ T split(T x, int i) { int e; T m = frexp(x, &e); return i ? e : m; }
"""
ANGLES = (-140_000, 140_000)
GROUPS = {
    "exponentials": [
        Case("exp(x)", np.exp, (2, 1), (-750, 720)),
        Case("exp2(x)", np.exp2, (2, 1), (-1080, 1030)),
        Case("exp10(x)", lambda x: 10**x, (2, 1), (-330, 310)),
        Case("expm1(x)", np.expm1, (1, 1), (-40, 90)),
        Case("sinh(x)", np.sinh, (3, 2), (-90, 90)),
        Case("cosh(x)", np.cosh, (2, 1), (-712, 712)),
        Case("tanh(x)", np.tanh, (2, 1), (-20, 20)),
    ],
    "logarithms": [
        Case("log(x)", np.log, (1, 1)),
        Case("log2(x)", np.log2, (1, 1)),
        Case("log10(x)", np.log10, (2, 1)),
        Case("log1p(x)", np.log1p, (1, 1)),
        Case("asinh(x)", np.arcsinh, (3, 3)),
        Case("acosh(x)", np.arccosh, (4, 3), (1, 1.1)),
        Case("atanh(x)", np.arctanh, (3, 2), (-1, 1)),
    ],
    "powers": [
        Case("pow(x, y)", np.power, (4, 2), (-200, 200)),
        Case(
            "pow(x, rint(fmin#(fmax#(y, -9), 9) * 2) / 2)",
            lambda x, y: x ** halves(y),
            (4, 2),
            (-2.2, 4.2),
        ),
        Case("sqrt(x)", lambda x: np.sqrt(x.astype(float)), (0, 0)),
        Case("rsqrt(x)", lambda x: 1 / np.sqrt(x), (2, 1)),
        Case("cbrt(x)", np.cbrt, (1, 1)),
        Case("rcbrt(x)", lambda x: 1 / np.cbrt(x), (1, 1)),
        Case("hypot(x, y)", np.hypot, (3, 2)),
        Case("rhypot(x, y)", lambda x, y: 1 / np.hypot(x, y), (2, 1)),
        Case("norm3d#(x, y, x)", lambda x, y: np.hypot(np.hypot(x, y), x), (3, 2)),
        Case("rnorm4d#(x, y, x, y)", lambda x, y: np.sqrt(PI / PI / 2) / np.hypot(x, y), (2, 1)),
    ],
    "trigonometry": [
        Case("sin(x)", np.sin, (2, 2), ANGLES),
        Case("cos(x)", np.cos, (2, 2), ANGLES),
        Case("tan(x)", np.tan, (4, 2), ANGLES),
        Case("both(x, 0)", np.sin, (2, 2), ANGLES),
        Case("both(x, 1)", np.cos, (2, 2), ANGLES),
        Case("sinpi(x)", sinpi, (1, 2)),
        Case("cospi(x)", cospi, (1, 2)),
        Case("asin(x)", np.arcsin, (2, 2), (-1, 1)),
        Case("acos(x)", np.arccos, (2, 2), (-1, 1)),
        Case("atan(x)", np.arctan, (2, 2)),
        Case("atan2(x, y)", np.arctan2, (3, 2)),
    ],
    "exact": [
        Case("fmod(x, y)", np.fmod, (0, 0), (-1000, 1000)),
        Case("remainder(x, y)", remainder, (0, 0), (-1000, 1000)),
        Case("round(x)", lambda x: np.trunc(x + np.copysign(0.5, x)), (0, 0)),
        Case("rint(x)", np.rint, (0, 0)),
        Case("logb(x)", logb, (0, 0)),
        Case(f"ldexp(x, {EXPONENT})", lambda x, y: np.ldexp(x, exponent(y)), (0, 0), (-20, 20)),
        Case("split(x, 0)", lambda x: np.frexp(x)[0], (0, 0)),
        Case("split(x, 1)", lambda x: np.frexp(x)[1], (0, 0)),
        Case("parts(x, 0)", lambda x: np.modf(x)[0], (0, 0)),
        Case("parts(x, 1)", lambda x: np.modf(x)[1], (0, 0)),
    ],
}


def arguments(rng, dtype, interval):
    """Every pair of special values, then samples of the interval and of every magnitude."""

    def samples():
        moderate = rng.choice([-1, 1], SAMPLES) * 2 ** rng.uniform(-26, 26, SAMPLES)
        kinds = [rng.uniform(*interval, SAMPLES), rng.uniform(-2, 2, SAMPLES), moderate]
        kinds += [1 + moderate, rng.integers(-40, 40, SAMPLES) / 2, any_floats(rng, dtype, SAMPLES)]
        return np.choose(rng.integers(len(kinds), size=SAMPLES), kinds).astype(dtype)

    pairs = np.meshgrid(special_values(dtype), special_values(dtype))
    return [np.concatenate([special.ravel(), samples()]) for special in pairs]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("group", GROUPS)
def test_error_bounds(cpu, group, dtype):
    cases, rng = GROUPS[group], np.random.default_rng(1)
    xs, ys = np.stack([arguments(rng, dtype, case.interval) for case in cases], axis=1)
    calls = [case.call.replace("#", "f" if dtype == "float32" else "") for case in cases]
    results = evaluate(calls, dtype, HELPERS, x=xs, y=ys)
    wrong = {}
    for case, x, y, got in zip(cases, xs, ys, results.values(), strict=True):
        given = [x, y] if "y" in case.call else [x]
        with np.errstate(all="ignore"):
            expected = case.reference(*(a.astype(np.longdouble) for a in given))
        if found := misses(ulps(got, expected), case.bounds[dtype == "float64"], *given, got):
            wrong[case.call] = found
    assert not wrong


def erfcinv(c):
    if c > 0.5:
        return mp.erfinv(1 - c)
    return mp.findroot(lambda y: mp.log(mp.erfc(y) / c), mp.sqrt(-mp.log(c)))


# Name: mpmath's function, the bounds, an interval to sample, and exact values.
TAIL = {
    "erf": (mp.erf, (2, 2), (-6, 6), {-0.0: -0.0, INF: 1, -INF: -1}),
    "erfc": (mp.erfc, (4, 5), (-3, 27.3), {0: 1, INF: 0, -INF: 2, 1e30: 0}),
    "erfcx": (lambda x: mp.erfc(x) * mp.exp(x * x), (4, 4), (-27, 60), {INF: 0, -INF: INF}),
    "normcdf": (mp.ncdf, (5, 5), (-38, 6), {0: 0.5, INF: 1, -INF: 0}),
    "erfinv": (mp.erfinv, (2, 5), (-1, 1), {-0.0: -0.0, 1: INF, -1: -INF, 2: NAN}),
    "erfcinv": (erfcinv, (4, 6), (0, 2), {0: INF, 1: 0, 2: -INF, -1: NAN, 3: NAN}),
    "normcdfinv": (lambda p: -mp.sqrt(2) * erfcinv(2 * p), (5, 8), (0, 1), {0: -INF, 1: INF}),
    "tgamma": (mp.gamma, (5, 10), (-30, 172), {0: INF, -1: NAN, 5: 24}),
    "lgamma": (mp.loggamma, (6, 4), (0, 100), {1: 0, -2: INF, INF: INF}),
    "cyl_bessel_i0": (functools.partial(mp.besseli, 0), (6, 6), (-20, 715), {0: 1, -INF: INF}),
    "cyl_bessel_i1": (functools.partial(mp.besseli, 1), (6, 6), (-20, 715), {0: 0, -INF: -INF}),
    "j0": (functools.partial(mp.besselj, 0), (9, 7), (-2, 2), {0: 1, INF: 0}),
    "j1": (functools.partial(mp.besselj, 1), (9, 7), (-3, 3), {0: 0}),
    "y0": (functools.partial(mp.bessely, 0), (9, 7), (0, 0.7), {0: -INF, -1: NAN}),
    "y1": (functools.partial(mp.bessely, 1), (9, 7), (0, 1.7), {0: -INF, -1: NAN}),
}


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_special_functions(cpu, dtype):
    rng, count = np.random.default_rng(2), SAMPLES // 160
    rows = []
    for _, _, (low, high), exact in TAIL.values():
        spread = rng.uniform(low, high, (4, count))
        spread[1] *= 2 ** rng.uniform(-8, 0, count)
        spread[2] *= 2 ** rng.uniform(-120, 0, count)
        spread[3] = high - (high - low) * 2 ** rng.uniform(-20, -1, count)
        rows.append([*spread.ravel(), *[*exact, *[NAN] * 6][:6]])
    xs = np.array(rows, dtype)
    results = evaluate([f"{name}(x)" for name in TAIL], dtype, x=xs)
    wrong = {}
    for (name, (f, bounds, _, exact)), x, got in zip(
        TAIL.items(), xs, results.values(), strict=True
    ):
        with mp.workdps(30):
            expected = [np.longdouble(str(f(mp.mpf(float(value))))) for value in x[:-6]]
        errors = ulps(got, expected + [*exact.values(), *[NAN] * 6][:6])
        errors[-6:] *= 100
        if found := misses(errors, bounds[dtype == "float64"], x, got):
            wrong[name] = found
    assert not wrong


def test_pow_is_accurate_where_its_result_is_extreme(cpu):
    rng = np.random.default_rng(3)
    for dtype, reach, bound in (("float32", 100, 4), ("float64", 740, 2)):
        x = rng.uniform(0.6, 1.5, SAMPLES).astype(dtype)
        y = (rng.uniform(-reach, reach, SAMPLES) / np.log(x)).astype(dtype)
        (got,) = evaluate(["pow(x, y)"], dtype, x=x, y=y).values()
        assert not misses(ulps(got, x.astype(np.longdouble) ** y), bound, x, y)


def test_fast_intrinsics(cpu):
    x = np.linspace(-np.pi, np.pi, SAMPLES, dtype=np.float32)
    calls = ["__sinf(x)", "__cosf(x)", "__expf(x * 16)", "__powf(x, 2.5f)", "__sinf(x * 1e30f)"]
    sin, cos, exp, power, far = evaluate(calls, "float32", x=x).values()
    exact = x.astype(float)
    assert np.abs(sin - np.sin(exact)).max() < 2**-21.41
    assert np.abs(cos - np.cos(exact)).max() < 2**-21.19
    assert (ulps(exp, np.exp(16 * exact)) <= 2 + np.floor(np.abs(1.173 * 16 * exact))).all()
    np.testing.assert_allclose(power[x > 0], exact[x > 0] ** 2.5, rtol=3e-6)
    assert np.isnan(power[x < 0]).all()
    assert (np.abs(far) <= 1).all()


def test_sines_never_pass_one(cpu):
    for dtype in ("float32", "float64"):
        x = (np.linspace(-1, 1, SAMPLES) * 4 * np.finfo(dtype).eps ** 0.5).astype(dtype)
        for got in evaluate(["cos(x)", "sin(x + 1.5707964f)"], dtype, x=x).values():
            assert got.max() <= 1
