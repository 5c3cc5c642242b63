// Exponentials and hyperbolic functions. All start from x = n ln 2 + r, with |r| <= ln 2 / 2.

// As ROUNDER, but the low bits of the sum are ready for __lw_scale.
#define __LW_EXP_ROUNDER (ROUNDER + 2 * BIAS)
// Past this, exp is infinite or zero even after a modest factor.
#define __LW_EXP_LIMIT PICK(110.0f, 760.0)

FUNCTION real __lw_exp_near_zero(real r) { return FMA(FMA(__lw_exp_poly(r), r, 1), r, 1); }

FUNCTION real __lw_exp(real x) {
    x = __lw_within(x, -__LW_EXP_LIMIT, __LW_EXP_LIMIT);
    real t = FMA(x, __LW_LOG2_E, __LW_EXP_ROUNDER), n = t - __LW_EXP_ROUNDER;
    real r = FMA(n, -__LW_LN2_LO, FMA(n, -__LW_LN2, x));
    return __lw_scale(__lw_exp_near_zero(r), BITS(t));
}

// factor * exp(x.hi + x.lo), which overflows or underflows only if the result does.
FUNCTION real __lw_times_exp(real factor, pair x) {
    real hi = __lw_within(x.hi, -__LW_EXP_LIMIT, __LW_EXP_LIMIT), lo = hi == x.hi ? x.lo : 0;
    real t = FMA(hi, __LW_LOG2_E, __LW_EXP_ROUNDER), n = t - __LW_EXP_ROUNDER;
    real r = FMA(n, -__LW_LN2, hi) + FMA(n, -__LW_LN2_LO, lo);
    return __lw_scale(FMA(FMA(__lw_exp_poly(r), r, 1) * factor, r, factor), BITS(t));
}

FUNCTION real __lw_exp2(real x) {
    x = __lw_within(x, -BIAS - 60, BIAS + 60);
    real t = x + __LW_EXP_ROUNDER, r = x - (t - __LW_EXP_ROUNDER);
    return __lw_scale(FMA(__lw_exp2_poly(r), r, 1), BITS(t));
}

FUNCTION real __lw_exp10(real x) {
    x = __lw_within(x, PICK(-50, -330), PICK(50, 330));
    real t = FMA(x, __LW_LOG2_10, __LW_EXP_ROUNDER), n = t - __LW_EXP_ROUNDER;
    real s = FMA(n, -__LW_LOG10_2, x);
    real r = FMA(s, __LW_LN10, FMA(s, __LW_LN10_LO, n * (-__LW_LOG10_2_LO * __LW_LN10)));
    return __lw_scale(__lw_exp_near_zero(r), BITS(t));
}

// expm1(x) / 2^n, unrounded, for x >= -40. Leaves n in *t, for __lw_scale.
FUNCTION pair __lw_scaled_expm1(real x, real *t) {
    *t = FMA(x, __LW_LOG2_E, __LW_EXP_ROUNDER);
    real n = *t - __LW_EXP_ROUNDER, hi = FMA(n, -__LW_LN2, x), r = FMA(n, -__LW_LN2_LO, hi);
    real inverse = REAL(BITS(ROUNDER + BIAS - __lw_at_most(n, 100)) << MANTISSA);
    pair offset = __lw_ordered_sum(1, -inverse), sum = __lw_ordered_sum(offset.hi, hi);
    real small = FMA(n, -__LW_LN2_LO, sum.lo + offset.lo);
    return __lw_pair(sum.hi, FMA(r * r, __lw_expm1_poly(r), small));
}

FUNCTION real __lw_expm1(real x) {
    real t;
    pair e = __lw_scaled_expm1(__lw_within(x, -40, __LW_EXP_LIMIT), &t);
    return COPYSIGN(__lw_scale(e.hi + e.lo, BITS(t)), x);
}

// With b = 4^-n: cosh x = 2^(n-1) ((1 + b) cosh r + (1 - b) sinh r), and sinh x likewise with -b.
FUNCTION real __lw_hyperbolic(real x, bool odd) {
    x = __lw_at_most(ABS(x), __LW_EXP_LIMIT);
    real t = FMA(x, __LW_LOG2_E, __LW_EXP_ROUNDER - 1), n = t - (__LW_EXP_ROUNDER - 1);
    real hi = FMA(n, -__LW_LN2, x), r = FMA(n, -__LW_LN2_LO, hi), z = r * r;
    real b = REAL(BITS(FMA(__lw_at_most(n, 50), -2, ROUNDER + BIAS)) << MANTISSA);
    b = odd ? -b : b;
    real rest = FMA(r * z, __lw_sinh_poly(z), n * -__LW_LN2_LO);
    rest = FMA(1 - b, rest, (1 + b) * (z * __lw_cosh_poly(z)));
    real sum = odd ? (1 + b) + FMA(1 - b, hi, rest) : 1 + FMA(1 - b, hi, rest + b);
    return __lw_scale(sum, BITS(t));
}

FUNCTION real __lw_sinh(real x) { return COPYSIGN(__lw_hyperbolic(x, true), x); }
FUNCTION real __lw_cosh(real x) { return __lw_hyperbolic(x, false); }

#if IS_DOUBLE
// e / (e + 2), where e = expm1(2 |x|).
FUNCTION real __lw_tanh(real x) {
    real t;
    pair e = __lw_scaled_expm1(2 * __lw_at_most(ABS(x), 20), &t);
    e = __lw_ordered_sum(e.hi, e.lo);
    pair d = __lw_exact_sum(e.hi, REAL((3 * BIAS + 1 - BITS(t)) << MANTISSA));
    pair q = __lw_quotient(e, __lw_pair(d.hi, d.lo + e.lo));
    return COPYSIGN(q.hi + q.lo, x);
}
#else
// The addition formula for |x| = n ln 2 / 2 + r, where the first part has the tanh
// (2^n - 1) / (2^n + 1) and the second r / (r coth r).
FUNCTION real __lw_tanh(real x) {
    real a = __lw_at_most(ABS(x), 10), t = FMA(a, 2 * __LW_LOG2_E, ROUNDER + BIAS);
    real r = FMA(t - (ROUNDER + BIAS), -__LW_LN2 / 2, a), z = r * r, w = z * __lw_x_coth_poly(z);
    real power = REAL(BITS(t) << MANTISSA), less = power - 1;
    real top = less + FMA(power + 1, r, less * w);
    return COPYSIGN(top / (FMA(-2, r - w, top) + 2), x);
}
#endif
