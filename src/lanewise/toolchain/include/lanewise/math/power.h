// Powers and roots.

// log(x) with enough extra bits that a multiple of it can be exponentiated.
// It is e ln 2 + 2 atanh(s), where s = f / (2 + f).
FUNCTION pair __lw_long_log(real x) {
    real e, f = __lw_log_reduce(x, &e);
    real inverse = 1 / (2 + f), s = f * inverse, z = s * s;
    real s_lo = FMA(-s, f, FMA(-2, s, f)) * inverse;
    real small = FMA(s_lo, z, s_lo);
#if IS_DOUBLE
    pair cube = __lw_exact_product(z, s), third = __lw_exact_product(cube.hi, __LW_THIRD);
    small = FMA(FMA(FMA(s, s, -z), s, cube.lo), __LW_THIRD, small + third.lo);
    small = FMA(cube.hi, FMA(z, __lw_atanh_rest_poly(z), __LW_THIRD_LO), small);
    pair of_s = __lw_ordered_sum(s, third.hi);
    of_s.lo += small;
#else
    pair of_s = __lw_pair(s, FMA(z * s, __lw_atanh_poly(z), small));
#endif
    real whole = e * __LW_SHORT_LN2, hi = FMA(2, of_s.hi, whole);
    real lo = FMA(e, __LW_SHORT_LN2_LO, FMA(2, of_s.hi, whole - hi));
    return __lw_ordered_sum(hi, FMA(2, of_s.lo, lo));
}

// |x|^y for finite nonzero x and finite y.
FUNCTION real __lw_ordinary_power(real x, pair y) {
    pair log = __lw_long_log(ABS(x)), product = __lw_exact_product(y.hi, log.hi);
    product.lo = FMA(y.hi, log.lo, y.lo == 0 ? product.lo : FMA(y.lo, log.hi, product.lo));
    return __lw_times_exp(1, product);
}

// Whether y is 3, 4, or a multiple of one half between -2 and 2, other than zero.
FUNCTION bool __lw_is_plain_exponent(real y) {
    if (!RARELY((BITS(y) & (BITS(1.5f) - BITS(1) - 1)) == 0)) return false;  // over two digits
    return (y >= -2) & (y <= 4) & ((ABS(y) >= 1) | (ABS(y) == 0.5f));
}

// x^y for such an exponent. No path loses more than two roundings before its last.
FUNCTION real __lw_plain_power(real x, real y) {
    if (y >= 2) return x * x * (y == 2 ? 1 : y == 3 ? x : x * x);
    real first = x, second = y == -2 ? x : 1;
    if (RINT(y) != y) {
        real base = x == -INF ? INF : x + 0;  // never minus zero
        first = ABS(y) > 1 ? base : 1, second = SQRT(base);
    }
    return y > 0 ? first * second : 1 / first / second;
}

FUNCTION real __lw_pow(real x, real y) {
    // The exponent is usually a constant, or the same in all lanes, and then this test is free.
    if (__lw_is_plain_exponent(y)) return __lw_plain_power(x, y);
    real r = __lw_ordinary_power(x, __lw_pair(y, 0));
    if (RARELY(!(__lw_is_positive_normal(x) & (ABS(y) < 0x1p100f)))) {
        real a = ABS(x), extreme = (a > 1) == (y > 0) ? INF : 0;
        bool whole = RINT(y) == y, odd = whole & (RINT(0.5f * y) != 0.5f * y);
        r = (a == 0) | (a == INF) | (ABS(y) == INF) ? extreme : r;
        r = a == 1 ? 1 : r;
        r = odd ? COPYSIGN(r, x) : r;
        r = (x != x) | (y != y) | ((x < 0) & (a < INF) & !whole) ? NOT_A_NUMBER : r;
        r = (y == 0) | (x == 1) ? 1 : r;
    }
    return r;
}

// As pow, but defined as exp(y log x): for no negative x, and with no limits filled in.
FUNCTION real __lw_powr(real x, real y) {
    bool undefined = !(x >= 0) | (y != y) | ((y == 0) & !__lw_is_finite_nonzero(x)) |
                     ((x == 1) & (ABS(y) == INF));
    real r = __lw_pow(ABS(x), y);
    return undefined ? NOT_A_NUMBER : r;
}

// x^y, where y is n or 1 / n.
FUNCTION real __lw_integer_power(real x, int n, pair y) {
    real r = __lw_ordinary_power(x, y), extreme = (x == 0) == (n < 0) ? INF : 0;
    r = (x == 0) | (ABS(x) == INF) ? extreme : r;
    return x != x ? x : __lw_flip(r, n & __lw_is_negative(x));
}

FUNCTION real __lw_pown(real x, int n) {
    if (__lw_is_plain_exponent((real)n)) return __lw_plain_power(x, (real)n);
    real hi = n, r = __lw_integer_power(x, n, __lw_pair(hi, PICK((real)(n - (double)hi), 0)));
    return n == 0 ? 1 : r;
}

FUNCTION real __lw_rootn(real x, int n) {
    real r = __lw_integer_power(x, n, __lw_quotient(__lw_pair((real)1, 0), __lw_pair((real)n, 0)));
    return (n == 0) | ((x < 0) & !(n & 1)) ? NOT_A_NUMBER : r;
}

FUNCTION real __lw_rsqrt(real x) {
    real y = __lw_rsqrt_estimate((float)x);
#if IS_DOUBLE
    real e = FMA(-x, y * y, 1);
    y = FMA(y * e, FMA(FMA(FMA(35.0f / 128, e, 5.0f / 16), e, 3.0f / 8), e, 0.5f), y);
    if (RARELY(BITS(x) - BITS(0x1p-120f) > BITS(0x1p120f) - BITS(0x1p-120f))) y = 1 / SQRT(x);
    return y;
#else
    real halved = REAL(BITS(y) - (1 << 23));  // spares the multipliers; y is never denormal
    real e = FMA(-x * y, y, 1), better = FMA(halved, e, y);
    return e == e ? better : y;
#endif
}

// Nearly a^(-1/3), for a well inside the normal range.
FUNCTION real __lw_rough_rcbrt(real a) {
    // The bits of a number are close to its logarithm: negate that and divide by three.
    unsigned top = BITS(a) >> (SIGN_SHIFT - 15);
    real y = REAL((word)(PICK(0x54a21e00, 0x553eeb00) - top * 21845) << (SIGN_SHIFT - 31));
    real e = FMA(-a * y, y * y, 1);
    y = FMA(y * e, FMA(FMA(14.0f / 81, e, 2.0f / 9), e, 1.0f / 3), y);
#if IS_DOUBLE
    e = FMA(-a * y, y * y, 1);
    y = FMA(y * e, FMA(2.0f / 9, e, __LW_THIRD), y);
#endif
    return y;
}

FUNCTION real __lw_cbrt(real x) {
    bool tiny = ABS(x) < PICK(0x1p-80f, 0x1p-900);
    real a = ABS(x) * (tiny ? 0x1p120f : 1.0f), y = __lw_rough_rcbrt(a);
    real slope = y * y, root = a * slope;
    root = FMA(FMA(-root * root, root, a), slope * __LW_THIRD, root);
    root = COPYSIGN(root * (tiny ? 0x1p-40f : 1.0f), x);
    return x + x == x ? x : root;  // zero and infinity
}

FUNCTION real __lw_rcbrt(real x) {
    bool tiny = ABS(x) < SMALLEST_NORMAL;
    real a = ABS(x) * (tiny ? 0x1p120f : 1.0f), y = __lw_rough_rcbrt(a);
    y = FMA(y * __LW_THIRD, FMA(-a * y, y * y, 1), y) * (tiny ? 0x1p40f : 1.0f);
    y = a == INF ? 0 : y;
    return COPYSIGN(a == 0 ? INF : y, x);
}

// A power of two that brings numbers up to `largest` to where their squares can be summed.
FUNCTION real __lw_norm_scale(real largest) {
    word exponent = BITS(__lw_within(largest, SMALLEST_NORMAL, 1 / SMALLEST_NORMAL)) & BITS(INF);
    return REAL(2 * BITS(1) - exponent);
}

// Whether a sum of squares has neither overflowed nor lost digits to underflow.
FUNCTION bool __lw_safe_square(real sum) {
    const real least = PICK(0x1p-100f, 0x1p-960);
    return BITS(sum) - BITS(least) < BITS(INF) - BITS(least);
}

FUNCTION real __lw_hypot(real x, real y) {
    real sum = FMA(x, x, y * y), r = SQRT(sum);
    if (RARELY(!__lw_safe_square(sum))) {
        real a = ABS(x), b = ABS(y), scale = __lw_norm_scale(__lw_at_least(a, b));
        r = SQRT(FMA(a * scale, a * scale, b * scale * (b * scale))) / scale;
        r = (a == INF) | (b == INF) ? INF : r;
    }
    return r;
}

// The length of a vector, or its reciprocal.
FUNCTION real __lw_norm(int count, const real *parts, bool reciprocal) {
    real largest = 0;
    for (int i = 0; i < count; i++) largest = __lw_at_least(largest, ABS(parts[i]));
    real scale = __lw_norm_scale(largest);
    pair sum = {0, 0};
    for (int i = 0; i < count; i++) {
        pair square = __lw_exact_product(parts[i] * scale, parts[i] * scale);
        real carried = sum.lo + square.lo;
        sum = __lw_exact_sum(sum.hi, square.hi);
        sum.lo += carried;
    }
    real root = SQRT(sum.hi + sum.lo);
    if (!reciprocal) return largest == INF ? INF : root / scale;
    real y = 1 / root;
    pair square = __lw_exact_product(y, y);
    real e = FMA(-sum.lo, square.hi, FMA(-sum.hi, square.lo, FMA(-sum.hi, square.hi, 1)));
    y = root == 0 ? y : FMA(0.5f * y, e, y) * scale;
    return largest == INF ? 0 : y;
}
