"""Fits the math library's polynomials and writes them, with its constants, as a header.

    python scripts/fit_math.py

Each fit is minimax (Lawson's reweighted least squares). Coefficients are rounded one at a time,
and those that remain are fitted again to make up for it.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import mpmath as mp
import numpy as np
from mpmath import log, pi, sqrt

HEADER = Path(__file__).parents[1] / "src/lanewise/toolchain/include/lanewise/math/fitted.h"
PRECISIONS = {"float": 24, "double": 53}
POINTS = 240

mp.mp.prec = 320
Real = Any
Function = Callable[[Real], Real]


@dataclass
class Fit:
    """A polynomial p, chosen so that `offset(x) + factor(x) * p(x)` is close to `target(x)`."""

    name: str
    form: str
    interval: tuple[Real, Real]
    terms: tuple[int, int]  # in float and in double; 0 leaves that one out
    target: Function
    offset: Function = lambda x: 0
    factor: Function = lambda x: 1
    scale: Function | None = None  # what the error is relative to, if not the target


def odd(name: str, f: Function, end: Real, terms: tuple[int, int]) -> Fit:
    form = f"{name}(x) = x + x^3 p(x^2)"
    return Fit(name, form, (0, end**2), terms, lambda z: f(sqrt(z)), sqrt, lambda z: z * sqrt(z))


def even(name: str, f: Function, end: Real, terms: tuple[int, int]) -> Fit:
    form = f"{name}(x) = 1 + x^2 p(x^2)"
    return Fit(name, form, (0, end**2), terms, lambda z: f(sqrt(z)), lambda z: 1, lambda z: z)


def erfcx(x: Real) -> Real:
    return mp.erfc(x) * mp.exp(x * x)


def erfinv_ratio(w: Real) -> Real:
    x = sqrt(-mp.expm1(-w))
    return mp.erfinv(x) / x


def erfcinv_ratio(v: Real) -> Real:
    return v * mp.findroot(lambda y: log(mp.erfc(y)) + 1 / v**2, 1 / v)


def erfcx_fit(k: int, terms: tuple[int, int]) -> Fit:
    def target(q: Real) -> Real:
        x = k * (1 + q) / (1 - q)
        return (1 + 2 * x) * erfcx(x)

    form = f"(1 + 2x) erfcx(x) = 1 + 2t p(2t - 1), t = x / (x + {k})"
    return Fit("erfcx", form, (-1, 1), terms, target, one, lambda q: q + 1)


def erf_far(centre: Real, end: Real, terms: tuple[int, int]) -> Fit:
    return Fit(
        "erf_far",
        f"log2(erfc(x)) = p(x - {centre})",
        (1 - centre, end - centre),
        terms,
        lambda t: log(mp.erfc(t + centre), 2),
        scale=lambda t: 1 / mp.erfc(t + centre),
    )


def sinpi(name: str, end: Real, bits: int, terms: tuple[int, int]) -> Fit:
    return Fit(
        name,
        "sin(pi x) = x (PI + p(x^2))",
        (0, end**2),
        terms,
        lambda z: mp.sinpi(sqrt(z)) / sqrt(z),
        lambda z: rounded(pi, bits),
    )


def bessel(n: int) -> list[Fit]:
    return [
        Fit(
            f"i{n}_near",
            f"I{n}(x) = (x/2)^{n} (1 + x^2 p(x^2))",
            (0, 64),
            (0, 15),
            lambda z: mp.besseli(n, sqrt(z)) / (sqrt(z) / 2) ** n,
            lambda z: 1,
            lambda z: z,
        ),
        Fit(
            f"i{n}_far",
            f"I{n}(x) = exp(x) / sqrt(x) p(16/x - 1)",
            (-0.98, 1),
            (0, 26),
            lambda t: mp.besseli(n, 16 / (t + 1)) * mp.exp(-16 / (t + 1)) * sqrt(16 / (t + 1)),
        ),
    ]


def square(x: Real) -> Real:
    return x * x


def one(x: Real) -> Real:
    return 1


def same(x: Real) -> Real:
    return x


def exp2(x: Real) -> Real:
    return 2**x


LN2 = log(2)
EXP_RANGE = (-0.3467, 0.3467)
FITS = [
    Fit("exp", "exp(x) = 1 + x + x^2 p(x)", EXP_RANGE, (5, 10), mp.exp, lambda x: 1 + x, square),
    Fit("exp2", "2^x = 1 + x p(x)", (-0.5, 0.5), (6, 11), exp2, one, same),
    Fit("exp2_fast", "2^x = 1 + x p(x)", (-0.5, 0.5), (5, 0), exp2, one, same),
    Fit("expm1", "expm1(x) = x + x^2 p(x)", EXP_RANGE, (5, 11), mp.expm1, same, square),
    odd("sinh", mp.sinh, 0.3467, (3, 5)),
    even("cosh", mp.cosh, 0.3467, (3, 5)),
    even("x_coth", lambda x: x * mp.coth(x), 0.1734, (2, 0)),
    Fit("log", "log1p(x) = x + x^2 p(x)", (-0.293, 0.4143), (9, 0), mp.log1p, same, square),
    odd("atanh", mp.atanh, 0.1716, (4, 7)),
    Fit(
        "atanh_rest",
        "atanh(x) = x + x^3/3 + x^5 p(x^2)",
        (0, 0.1716**2),
        (0, 7),
        lambda z: mp.atanh(sqrt(z)),
        lambda z: sqrt(z) * (1 + z / 3),
        lambda z: z**2.5,
    ),
    odd("sin", mp.sin, pi / 2 + 0.006, (4, 8)),
    odd("sin_near", mp.sin, pi / 4 + 0.006, (3, 6)),
    even("cos", mp.cos, pi / 4 + 0.006, (4, 7)),
    even("x_cot", lambda x: x * mp.cot(x), pi / 4 + 0.006, (4, 9)),
    sinpi("sinpi", 0.25, 24, (4, 0)),
    sinpi("sinpi", 0.25, 53, (0, 7)),
    sinpi("sinpi_wide", 0.5, 53, (0, 9)),
    even("cospi", mp.cospi, 0.25, (4, 7)),
    odd("atan", mp.atan, 1, (8, 20)),
    odd("atan_near", mp.atan, 0.4143, (0, 11)),
    odd("asin", mp.asin, 0.5, (5, 12)),
    Fit("erf", "erf(x) = x + x p(x^2)", (0, 1), (7, 12), lambda z: mp.erf(sqrt(z)), sqrt, sqrt),
    erf_far(1, 4, (7, 0)),
    erf_far(1, 6, (0, 19)),
    erfcx_fit(2, (11, 0)),
    erfcx_fit(4, (0, 24)),
    Fit(
        "erfinv",
        "erfinv(x) = x + x p(w - 2), w = -log(1 - x^2)",
        (-2, 4.25),
        (11, 25),
        lambda t: erfinv_ratio(t + 2),
        one,
    ),
    Fit(
        "erfcinv",
        "erfcinv(x) = p(v) / v, v = 1 / sqrt(-log(x))",
        (0.036, 0.39),
        (6, 10),
        erfcinv_ratio,
    ),
    *bessel(0),
    *bessel(1),
]

# Each is written as a sum of this many parts: NAME, NAME_LO and NAME_LOWER.
CONSTANTS = {
    "PI": (pi, 3),
    "INV_PI": (1 / pi, 1),
    "SQRT_PI": (sqrt(pi), 1),
    "SQRT2": (sqrt(2), 2),
    "THIRD": (mp.mpf(1) / 3, 2),
    "LN2": (LN2, 2),
    "LN10": (log(10), 2),
    "LOG2_E": (1 / LN2, 2),
    "LOG2_10": (log(10, 2), 1),
    "LOG10_E": (1 / log(10), 2),
    "LOG10_2": (log(2, 10), 2),
}


def rounded(x: Real, bits: int) -> Real:
    with mp.workprec(bits):
        return +mp.mpf(x)


class Problem:
    """A fit, sampled: find p for which max |weight * (p(x) - value)| is least."""

    def __init__(self, fit: Fit, terms: int) -> None:
        low, high = map(mp.mpf, fit.interval)
        nodes = [mp.cospi((i + mp.mpf(0.5)) / POINTS) for i in range(POINTS)]
        self.xs = [(low + high + node * (high - low)) / 2 for node in nodes]
        self.values, self.weights = [], []
        for x in self.xs:
            target, factor = fit.target(x), fit.factor(x)
            self.values.append((target - fit.offset(x)) / factor)
            self.weights.append(abs(factor / (fit.scale(x) if fit.scale else target)))
        self.terms = terms
        self.basis = np.polynomial.chebyshev.chebvander(np.array(nodes, float), terms - 1)

    def errors(self, coefficients: list[Real]) -> Any:
        rows = zip(self.xs, self.values, self.weights, strict=True)
        polynomial = [sum(c * x**k for k, c in enumerate(coefficients)) for x in self.xs]
        return np.array([w * (p - v) for p, (_, v, w) in zip(polynomial, rows, strict=True)], float)

    def least_squares(self, emphasis: Any, bits: int) -> list[Real]:
        masses = [w * w * float(e) for w, e in zip(self.weights, emphasis, strict=True)]
        powers = [[x**k for x in self.xs] for k in range(2 * self.terms)]
        moments = [mp.fdot(masses, row) for row in powers]
        pulls = [m * v for m, v in zip(masses, self.values, strict=True)]
        right = [mp.fdot(pulls, row) for row in powers[: self.terms]]
        fixed: list[Real] = []
        while free := range(len(fixed), self.terms):
            matrix = mp.matrix([[moments[i + j] for j in free] for i in free])
            rest = [right[i] - mp.fdot(fixed, moments[i : i + len(fixed)]) for i in free]
            solution = list(mp.lu_solve(matrix, mp.matrix(rest)))
            fixed += [rounded(solution[0], bits)] if bits else solution
        return fixed

    def minimax(self, bits: int) -> list[Real]:
        # What a first fit leaves is small enough for Lawson's iteration to run in doubles.
        emphasis = np.ones(POINTS)
        residual = self.errors(self.least_squares(emphasis, 0))
        basis = self.basis * np.array(self.weights, float)[:, None]
        for _ in range(60):
            root = np.sqrt(emphasis)
            step = np.linalg.lstsq(basis * root[:, None], residual * root, rcond=None)[0]
            emphasis *= np.abs(residual - basis @ step)
            emphasis = emphasis / emphasis.max() + 1e-9
        return self.least_squares(emphasis, bits)


def literal(x: Real, kind: str) -> str:
    mantissa, exponent = float(x).hex().split("p")
    return f"{mantissa.rstrip('0').rstrip('.')}p{exponent}{'f' if kind == 'float' else ''}"


def evaluation(coefficients: list[Real], kind: str) -> list[str]:
    """Horner's rule. A long one runs as two chains in x^2, which halves its latency."""
    rest = [literal(c, kind) for c in coefficients]
    lines = [f"{kind} p = {rest.pop()}"]
    if len(rest) >= 8:
        lines.append(f"{kind} q = {rest.pop()}, z = x * x")
        while len(rest) > 3:
            lines += [f"{v} = __builtin_elementwise_fma({v}, z, {rest.pop()})" for v in "pq"]
        lines.append("p = __builtin_elementwise_fma(p, x, q)")
    return lines + [f"p = __builtin_elementwise_fma(p, x, {c})" for c in reversed(rest)]


def polynomial_text(fit: Fit, kind: str, terms: int) -> str:
    problem = Problem(fit, terms)
    coefficients = problem.minimax(PRECISIONS[kind])
    error = np.log2(np.abs(problem.errors(coefficients)).max())
    steps = "".join(f"    {line};\n" for line in evaluation(coefficients, kind))
    return (
        f"// {fit.form}, within 2^{error:.1f}\n"
        f"FUNCTION {kind} __lw_{fit.name}_poly({kind} x) {{\n"
        f"{steps}    return p;\n}}\n"
    )


def constant_text(name: str, value: Real, parts: int) -> str:
    rests = dict.fromkeys(PRECISIONS, value)
    text = ""
    for suffix in ("", "_LO", "_LOWER")[:parts]:
        part = {kind: rounded(rests[kind], bits) for kind, bits in PRECISIONS.items()}
        rests = {kind: rests[kind] - part[kind] for kind in rests}
        literals = ", ".join(literal(x, kind) for kind, x in part.items())
        text += f"#define __LW_{name}{suffix} PICK({literals})\n"
    return text


def main() -> None:
    sections = ["// Written by scripts/fit_math.py. Change that, not this.\n#pragma once\n"]
    sections.append("".join(constant_text(name, *row) for name, row in CONSTANTS.items()))
    for fit in FITS:
        for kind, terms in zip(PRECISIONS, fit.terms, strict=True):
            if terms:
                sections.append(polynomial_text(fit, kind, terms))
    HEADER.write_text("\n".join(sections))


if __name__ == "__main__":
    main()
