// Exact operations on the parts of a number, and arithmetic in twice the precision.

// The unevaluated sum hi + lo.
typedef struct { real hi, lo; } pair;

FUNCTION pair __lw_pair(real hi, real lo) {
    pair p = {hi, lo};
    return p;
}

// a + b, exact if a is zero or at least as large as b.
FUNCTION pair __lw_ordered_sum(real a, real b) {
    real sum = a + b;
    return __lw_pair(sum, (a - sum) + b);
}

FUNCTION pair __lw_exact_sum(real a, real b) {
    real sum = a + b, from_b = sum - a;
    return __lw_pair(sum, (a - (sum - from_b)) + (b - from_b));
}

FUNCTION pair __lw_exact_product(real a, real b) {
    real product = a * b;
    return __lw_pair(product, FMA(a, b, -product));
}

FUNCTION pair __lw_quotient(pair a, pair b) {
    real inverse = 1 / b.hi, q = a.hi * inverse;
    return __lw_pair(q, FMA(-q, b.lo, FMA(-q, b.hi, a.hi) + a.lo) * inverse);
}

// One instruction each, and a NaN in x comes through.
FUNCTION real __lw_at_most(real x, real limit) { return limit < x ? limit : x; }
FUNCTION real __lw_at_least(real x, real limit) { return limit > x ? limit : x; }
FUNCTION real __lw_within(real x, real low, real high) {
    return __lw_at_most(__lw_at_least(x, low), high);
}

FUNCTION bool __lw_is_negative(real x) { return (signed_word)BITS(x) < 0; }
FUNCTION bool __lw_is_finite_nonzero(real x) { return (ABS(x) < INF) & (x != 0); }
FUNCTION bool __lw_is_positive_normal(real x) {
    return BITS(x) - BITS(SMALLEST_NORMAL) < BITS(INF) - BITS(SMALLEST_NORMAL);
}

// Negates x if the lowest bit of `count` is set.
FUNCTION real __lw_flip(real x, word count) { return REAL(BITS(x) ^ count << SIGN_SHIFT); }

// x * 2^(n - 2 * BIAS), in two steps, so that the result may overflow or be subnormal.
// Only the low bits of n count.
FUNCTION real __lw_scale(real x, word n) {
    word first = n >> 1;
    return x * REAL(first << MANTISSA) * REAL((n - first) << MANTISSA);
}

FUNCTION real __lw_frexp(real x, int *exponent) {
    bool subnormal = ABS(x) < SMALLEST_NORMAL, ordinary = __lw_is_finite_nonzero(x);
    word bits = BITS(x * (subnormal ? 0x1p60f : 1.0f));
    int e = (int)((bits & BITS(INF)) >> MANTISSA) - (subnormal ? BIAS + 59 : BIAS - 1);
    real fraction = REAL((bits & ~BITS(INF)) | BITS(0.5f));
    *exponent = ordinary ? e : 0;
    return ordinary ? fraction : x;
}

FUNCTION real __lw_ldexp(real x, int n) {
    int e, limit = BIAS + MANTISSA + 8;
    real fraction = __lw_frexp(x, &e);
    e = __builtin_elementwise_add_sat(e, n);
    e = __builtin_elementwise_min(__builtin_elementwise_max(e, -limit), limit);
    return __lw_scale(fraction, e + 2 * BIAS);
}

FUNCTION real __lw_logb(real x) {
    int e;
    __lw_frexp(x, &e);
    real special = x == 0 ? -INF : ABS(x), ordinary = e - 1;
    return __lw_is_finite_nonzero(x) ? ordinary : special;
}

FUNCTION int __lw_ilogb(real x, int of_nan) {
    int e = (int)__lw_logb(x);  // the conversion saturates at the infinities
    return x != x ? of_nan : e;
}

FUNCTION real __lw_modf(real x, real *whole) {
    *whole = __builtin_elementwise_trunc(x);
    real rest = x - *whole;
    return COPYSIGN(ABS(x) == INF ? 0 : rest, x);
}

FUNCTION real __lw_fract(real x, real *whole) {
    *whole = __builtin_elementwise_floor(x);
    real rest = __lw_at_most(x - *whole, REAL(BITS(1) - 1));
    return (x == 0) | (ABS(x) == INF) ? COPYSIGN(0, x) : rest;
}

FUNCTION real __lw_nextafter(real x, real to) {
    real next = REAL(BITS(x) + ((x < to) == (x > 0) ? 1 : -1)), least = COPYSIGN(REAL(1), to);
    next = x == 0 ? least : next;
    next = x == to ? to : next;
    return __builtin_isunordered(x, to) ? NOT_A_NUMBER : next;
}

FUNCTION real __lw_fdim(real x, real y) { return x <= y ? 0 : x - y; }

FUNCTION real __lw_fmod(real x, real y) {
    real a = ABS(x), b = ABS(y), q = __builtin_elementwise_trunc(a / b);
    real r = FMA(-q, b, a);
    r = COPYSIGN(r < 0 ? r + b : r, x);  // the quotient may have been rounded up
    if (RARELY(!(q < PICK(0x1p23f, 0x1p52)) | (b == INF))) r = __lw_libm_fmod(x, y);
    return r;
}

FUNCTION real __lw_remainder(real x, real y) {
    real r = FMA(-RINT(x / y), y, x);
    r = r == 0 ? COPYSIGN(0, x) : r;
    if (RARELY(!(2 * ABS(r) < ABS(y)))) r = __lw_libm_remainder(x, y);
    return r;
}

// Keeps seven bits of the quotient.
FUNCTION real __lw_remquo(real x, real y, int *quotient) {
    real a = ABS(x), b = ABS(y), r = __lw_remainder(a, b);
    int q = (int)RINT(__lw_fmod(a, 128 * b) / b - r / b) & 127;
    *quotient = (x < 0) != (y < 0) ? -q : q;
    return __lw_is_negative(x) ? -r : r;
}
