// Trigonometric functions and their inverses.

// Three parts of pi reduce angles up to here; the C library reduces the rest.
#define __LW_FAR_ANGLE PICK(0x1p17f, 0x1p40)

// x - turns * pi
FUNCTION real __lw_reduce_angle(real x, real turns) {
    return FMA(turns, -__LW_PI_LOWER, FMA(turns, -__LW_PI_LO, FMA(turns, -__LW_PI, x)));
}

// For |r| <= pi / 2. Rounding must not carry the result past one, or acos of it would be NaN.
FUNCTION real __lw_sin_reduced(real r) {
    real z = r * r;
    return __lw_within(FMA(r * z, __lw_sin_poly(z), r), -1, 1);
}

FUNCTION real __lw_sin(real x) {
    real a = ABS(x), t = FMA(a, __LW_INV_PI, ROUNDER);
    real r = __lw_sin_reduced(__lw_reduce_angle(a, t - ROUNDER));
    r = REAL(BITS(__lw_flip(r, BITS(t))) ^ (BITS(x) & BITS(-0.0f)));
    if (RARELY(a > __LW_FAR_ANGLE)) r = __lw_libm_sin(x);
    return r;
}

FUNCTION real __lw_cos(real x) {
    real a = ABS(x), t = FMA(a, __LW_INV_PI, 0.5f) + ROUNDER;
    real r = __lw_flip(__lw_sin_reduced(__lw_reduce_angle(a, (t - ROUNDER) - 0.5f)), BITS(t));
    r = a < PICK(0x1p-12f, 0x1p-27) ? 1 : r;
    if (RARELY(a > __LW_FAR_ANGLE)) r = __lw_libm_cos(x);
    return r;
}

// Turns the sine and cosine of an angle on by some quarter turns.
FUNCTION void __lw_rotate(real s, real c, word quarters, real *sine, real *cosine) {
    *sine = __lw_flip(quarters & 1 ? c : s, quarters >> 1);
    *cosine = __lw_flip(quarters & 1 ? s : c, (quarters + 1) >> 1);
}

FUNCTION void __lw_sincos(real x, real *sine, real *cosine) {
    real t = FMA(x, 2 * __LW_INV_PI, ROUNDER);
    real r = __lw_reduce_angle(x, FMA(t, 0.5f, -ROUNDER / 2)), z = r * r, s, c;
    __lw_rotate(FMA(r * z, __lw_sin_near_poly(z), r), FMA(z, __lw_cos_poly(z), 1), BITS(t), &s, &c);
    s = x == 0 ? x : s;
    if (RARELY(ABS(x) > __LW_FAR_ANGLE)) s = __lw_libm_sin(x), c = __lw_libm_cos(x);
    *sine = s, *cosine = c;
}

// r / (r cot r), or minus its reciprocal after an odd number of quarter turns.
FUNCTION real __lw_tan(real x) {
    real t = FMA(x, 2 * __LW_INV_PI, ROUNDER), turns = FMA(t, 0.5f, -ROUNDER / 2);
    bool odd = BITS(t) & 1;
#if IS_DOUBLE
    real first = FMA(turns, -__LW_PI, x), r = FMA(turns, -__LW_PI_LO, first), z = r * r;
    real r_lo = FMA(turns, -__LW_PI_LOWER, FMA(turns, -__LW_PI_LO, first - r));
    real p = __lw_x_cot_poly(z), d = FMA(z, p, 1), d_lo = FMA(2 * r * r_lo, p, FMA(z, p, 1 - d));
    pair angle = __lw_ordered_sum(r, r_lo);
    pair q = __lw_quotient(__lw_pair(odd ? -d : angle.hi, odd ? -d_lo : angle.lo),
                           __lw_pair(odd ? angle.hi : d, odd ? angle.lo : d_lo));
    real result = q.hi + q.lo;
#else
    real r = __lw_reduce_angle(x, turns), z = r * r, d = FMA(z, __lw_x_cot_poly(z), 1);
    real result = (odd ? -d : r) / (odd ? r : d);
#endif
    result = x == 0 ? x : result;
    if (RARELY(ABS(x) > __LW_FAR_ANGLE)) result = __lw_libm_tan(x);
    return result;
}

FUNCTION void __lw_sincospi(real x, real *sine, real *cosine) {
    real turn = FMA(RINT(0.5f * x), -2, x), t = FMA(turn, 2, ROUNDER);
    real r = FMA(t - ROUNDER, -0.5f, turn), z = r * r, s, c;
    __lw_rotate(FMA(r, __LW_PI, r * __lw_sinpi_poly(z)), FMA(z, __lw_cospi_poly(z), 1), BITS(t), &s, &c);
    *sine = s == 0 ? COPYSIGN(0, x) : s;
    *cosine = c + 0;  // never minus zero
}

#if IS_DOUBLE
// A double may be off by 2 ulps, which lets one polynomial serve all of |r| <= 1 / 2.
FUNCTION real __lw_sinpi_reduced(real r) {
    return __lw_within(FMA(r, __LW_PI, r * __lw_sinpi_wide_poly(r * r)), -1, 1);
}

FUNCTION real __lw_sinpi(real x) {
    real turn = FMA(RINT(0.5f * x), -2, x), a = ABS(turn);
    real s = __lw_sinpi_reduced(__lw_at_most(a, 1 - a));
    return COPYSIGN(s, s == 0 ? x : turn);
}

FUNCTION real __lw_cospi(real x) {
    return __lw_sinpi_reduced(0.5f - ABS(FMA(RINT(0.5f * x), -2, x)));
}
#else
FUNCTION real __lw_sinpi(real x) {
    real s, c;
    __lw_sincospi(x, &s, &c);
    return s;
}

FUNCTION real __lw_cospi(real x) {
    real s, c;
    __lw_sincospi(x, &s, &c);
    return c;
}
#endif

// turns * pi + atan(q), for |q| <= 1.
FUNCTION real __lw_atan_from(real turns, real q) {
    real z = q * q;
#if IS_DOUBLE
    return FMA(turns, __LW_PI, q + FMA(q * z, __lw_atan_poly(z), turns * __LW_PI_LO));
#else
    return FMA(turns, __LW_PI, FMA(q * z, __lw_atan_poly(z), q));
#endif
}

#if IS_DOUBLE
// Starting from 0, pi / 4 or pi / 2, whichever is nearest, halves the polynomial's length.
FUNCTION real __lw_atan(real x) {
    real a = ABS(x);
    bool middle = a > __LW_SQRT2 - 1, far = a > __LW_SQRT2 + 1;
    real q = (far ? -1 : middle ? a - 1 : a) / (far ? a : middle ? a + 1 : 1), z = q * q;
    real turns = far ? 0.5f : middle ? 0.25f : 0;
    real rest = FMA(q * z, __lw_atan_near_poly(z), turns * __LW_PI_LO);
    return COPYSIGN(FMA(turns, __LW_PI, q + rest), x);
}
#else
FUNCTION real __lw_atan(real x) {
    real a = ABS(x), inverse = -1 / a;
    return COPYSIGN(__lw_atan_from(a > 1 ? (real)0.5f : 0, a > 1 ? inverse : a), x);
}
#endif

FUNCTION real __lw_atan2(real y, real x) {
    real a = ABS(x), b = ABS(y);
    bool steep = b > a, left = __lw_is_negative(x);
    real q = (steep ? a : b) / (steep ? b : a), diagonal = a == 0 ? 0 : 1;
    q = a == b ? diagonal : q;  // 0 / 0 and infinity / infinity
    real turns = left ? 1 : 0;
    return COPYSIGN(__lw_atan_from(steep ? 0.5f : turns, steep != left ? -q : q), y);
}

// Past one half, asin(a) = pi / 2 - 2 asin(s) with s = sqrt((1 - a) / 2); before it, s = a.
// Returns turns * pi + factor * asin(s).
FUNCTION real __lw_asin_from(real a, real turns, real factor) {
    real rest = FMA(a, -0.5f, 0.5f), root = SQRT(rest), square = a * a;
    real z = a > 0.5f ? rest : square, s = factor * (a > 0.5f ? root : a);
    return FMA(turns, __LW_PI, s) + FMA(s * z, __lw_asin_poly(z), turns * __LW_PI_LO);
}

FUNCTION real __lw_asin(real x) {
    real a = ABS(x);
    return COPYSIGN(__lw_asin_from(a, a > 0.5f ? (real)0.5f : 0, a > 0.5f ? -2 : 1), x);
}

FUNCTION real __lw_acos(real x) {
    real a = ABS(x), end = x < 0 ? 1 : 0;
    return __lw_asin_from(a, a > 0.5f ? end : 0.5f, COPYSIGN(1, x) * (a > 0.5f ? 2 : -1));
}
