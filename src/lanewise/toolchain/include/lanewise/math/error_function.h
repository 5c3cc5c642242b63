// The error function, the normal distribution, and their inverses.

FUNCTION real __lw_erf(real x) {
    real a = __lw_at_most(ABS(x), PICK(4, 6)), near = FMA(a, __lw_erf_poly(a * a), a);
    real log2_rest = __lw_erf_far_poly(a - 1);
    real t = log2_rest + (ROUNDER + BIAS), r = log2_rest - (t - (ROUNDER + BIAS));
    real rest = FMA(PICK(__lw_exp2_fast_poly, __lw_exp2_poly)(r), r, 1);
    real far = FMA(-rest, REAL(BITS(t) << MANTISSA), 1);
    return COPYSIGN(a >= 1 ? far : near, x);
}

// erfcx(a) for a >= 0.
FUNCTION real __lw_positive_erfcx(real a) {
    real finite = __lw_at_most(a, (real)0x1p60f), t = finite / (finite + PICK(2, 4));
    return FMA(__lw_erfcx_poly(FMA(t, 2, -1)), t, 0.5f) / (a + 0.5f);
}

FUNCTION real __lw_erfc(real x) {
    real rest = __lw_times_exp(__lw_positive_erfcx(ABS(x)), __lw_exact_product(-x, x));
    return x < 0 ? 2 - rest : rest;
}

FUNCTION real __lw_erfcx(real x) {
    real r = __lw_positive_erfcx(ABS(x));
    if (x < 0) r = __lw_times_exp(2, __lw_exact_product(x, x)) - r;
    return r;
}

FUNCTION real __lw_normcdf(real x) {
    real scaled = 0.5f * __lw_positive_erfcx(ABS(x) * (__LW_SQRT2 / 2));
    real tail = __lw_times_exp(scaled, __lw_exact_product(-0.5f * x, x));
    return x > 0 ? 1 - tail : tail;
}

// erfinv(x), given also c = 1 - |x|, which holds more digits near the ends, and 1 - x^2.
FUNCTION real __lw_invert_erf(real x, real c, real one_minus_square) {
    real w = -__lw_log(one_minus_square), y = FMA(x, __lw_erfinv_poly(w - 2), x);
    if (RARELY(w > 6.25f)) {
        // An estimate, and one step of Halley's method on log(erfc(y) / c).
        real log_c = __lw_log(c), root = SQRT(-log_c);
        y = root * __lw_erfcinv_poly(1 / root);
        real scaled = __lw_positive_erfcx(y), slope = 2 / (__LW_SQRT_PI * scaled);
        real step = (FMA(-y, y, -log_c) + __lw_log(scaled)) / slope;
        y += FMA(step * step, y - 0.5f * slope, step);
        y = c == 0 ? INF : y;
    }
    return COPYSIGN(y, x);
}

FUNCTION real __lw_erfinv(real x) { return __lw_invert_erf(x, 1 - ABS(x), FMA(-x, x, 1)); }

FUNCTION real __lw_erfcinv(real c) {
    real nearer = c > 1 ? 2 - c : c;
    return __lw_invert_erf(1 - c, nearer, FMA(-nearer, nearer, 2 * nearer));
}

FUNCTION real __lw_normcdfinv(real p) { return FMA(__lw_erfcinv(2 * p), -__LW_SQRT2, 0); }
