// Logarithms and inverse hyperbolic functions.

// ln 2 in two positive parts, the first so short that its product with an exponent is exact.
#define __LW_SHORT_LN2 PICK(0x1.62e4p-1f, 0x1.62e42fefa38p-1)
#define __LW_SHORT_LN2_LO (__LW_LN2 - __LW_SHORT_LN2 + __LW_LN2_LO)

// Returns f and sets *e, where x = 2^e (1 + f) and 1 + f lies within a factor sqrt(2) of one.
// Unless x is positive and finite, *e is the infinity or NaN that its logarithm is.
FUNCTION real __lw_log_reduce(real x, real *e) {
    real offset = ROUNDER + BIAS;
    if (RARELY(!__lw_is_positive_normal(x))) {
        offset = x > 0 ? offset + 60 : NOT_A_NUMBER;
        offset = x == 0 ? INF : offset;
        offset = x == INF ? -INF : offset;
        x *= 0x1p60f;
    }
    word exponent = (BITS(x) + (BITS(1) - BITS(__LW_SQRT2 / 2))) >> MANTISSA;
    *e = REAL(exponent | BITS(ROUNDER)) - offset;
    return REAL(BITS(x) - (exponent << MANTISSA) + BITS(1)) - 1;
}

// log(1 + f) - f + small
FUNCTION real __lw_log_rest(real f, real small) {
#if IS_DOUBLE
    real s = f / (2 + f), z = s * s, square = 0.5f * f * f;
    return FMA(s, FMA(2 * z, __lw_atanh_poly(z), square), small) - square;
#else
    return FMA(f * f, __lw_log_poly(f), small);
#endif
}

FUNCTION real __lw_log(real x) {
    real e, f = __lw_log_reduce(x, &e);
    real of_f = PICK(FMA(f * f, __lw_log_poly(f), f), f + __lw_log_rest(f, e * __LW_LN2_LO));
    return FMA(e, __LW_LN2, of_f);
}

FUNCTION real __lw_log2(real x) {
    real e, f = __lw_log_reduce(x, &e);
    real rest = __lw_log_rest(f, f * (__LW_LOG2_E_LO / __LW_LOG2_E));
    return e + FMA(f, __LW_LOG2_E, rest * __LW_LOG2_E);
}

FUNCTION real __lw_log10(real x) {
    real e, f = __lw_log_reduce(x, &e);
    real rest = __lw_log_rest(f, f * (__LW_LOG10_E_LO / __LW_LOG10_E));
    const real per_e = PICK(0x1.3441p-2f, 0x1.34413509f7p-2);  // short, as above
    real small = FMA(rest, __LW_LOG10_E, e * (__LW_LOG10_2 - per_e + __LW_LOG10_2_LO));
    return FMA(e, per_e, FMA(f, __LW_LOG10_E, small));
}

// log(1 + x) + doublings * ln 2
FUNCTION real __lw_log1p_doubled(real x, real doublings) {
    real u = 1 + x, e, f = __lw_log_reduce(u, &e);
    e += doublings;
    real lost = (x - (u - 1)) / u;
    real rest = __lw_log_rest(f, FMA(e, __LW_SHORT_LN2_LO, lost == lost ? lost : 0));
    return FMA(e, __LW_SHORT_LN2, f + rest);
}

FUNCTION real __lw_log1p(real x) { return COPYSIGN(__lw_log1p_doubled(x, 0), x); }

// From here on asinh and acosh are log(2 x), and x * x might overflow.
#define __LW_LARGE PICK(0x1p30f, 0x1p60)

FUNCTION real __lw_asinh(real x) {
    real a = ABS(x), near = FMA(a, a / (1 + SQRT(FMA(a, a, 1))), a);
    bool large = a > __LW_LARGE;
    return COPYSIGN(__lw_log1p_doubled(large ? a : near, large), x);
}

FUNCTION real __lw_acosh(real x) {
    real t = x - 1, near = t + SQRT(FMA(t, t, 2 * t));
    bool large = x > __LW_LARGE;
    real r = __lw_log1p_doubled(large ? x : near, large);
    return x < 1 ? NOT_A_NUMBER : r;
}

FUNCTION real __lw_atanh(real x) {
    real a = ABS(x), ratio = FMA(2 * a, a / (1 - a), 2 * a);
    return COPYSIGN(0.5f * __lw_log1p_doubled(a > 1 ? NOT_A_NUMBER : ratio, 0), x);
}
