// Arithmetic that rounds up, down or towards zero. The processor stays in its usual mode: each
// operation is done to nearest, and then moved one step if its error points the wrong way.

// `r` is a result rounded to nearest; the exact one lies above it, below it, or neither.
FUNCTION real __lw_redirect(real r, bool above, bool below, int mode) {
    bool negative = __lw_is_negative(r);
    bool up = mode == __LW_UP || (mode == __LW_TO_ZERO && negative);
    bool down = mode == __LW_DOWN || (mode == __LW_TO_ZERO && !negative);
    int step = (up & above) - (down & below);
    return REAL(BITS(r) + (negative ? -step : step));
}

// As __lw_redirect, where the exact result minus r has the sign of a * b + c.
// That sum keeps its sign if it underflows, and an exact zero is positive whichever way it is taken.
FUNCTION real __lw_redirect_by(real r, real a, real b, real c, int mode) {
    real error = FMA(a, b, c);
    bool valid = error == error;
    return __lw_redirect(r, valid & __lw_is_negative(FMA(-a, b, -c)) & !__lw_is_negative(error),
                         valid & __lw_is_negative(error) & !__lw_is_negative(FMA(-a, b, -c)), mode);
}

FUNCTION real __lw_add(real a, real b, int mode) {
    if (mode == __LW_NEAREST) return a + b;
    bool swap = ABS(b) > ABS(a);
    pair sum = __lw_ordered_sum(swap ? b : a, swap ? a : b);
    if (mode == __LW_DOWN && sum.hi == 0) return -(-a - b);
    return __lw_redirect(sum.hi, sum.lo > 0, sum.lo < 0, mode);
}

FUNCTION real __lw_sub(real a, real b, int mode) { return __lw_add(a, -b, mode); }

FUNCTION real __lw_mul(real a, real b, int mode) {
    real r = a * b;
    return mode == __LW_NEAREST ? r : __lw_redirect_by(r, a, b, -r, mode);
}

FUNCTION real __lw_div(real a, real b, int mode) {
    real r = a / b;
    return mode == __LW_NEAREST ? r : __lw_redirect_by(r, -r, ABS(b), b < 0 ? -a : a, mode);
}

FUNCTION real __lw_rcp(real a, int mode) { return __lw_div((real)1, a, mode); }

FUNCTION real __lw_sqrt(real a, int mode) {
    real r = SQRT(a);
    return mode == __LW_NEAREST ? r : __lw_redirect_by(r, -r, r, a, mode);
}

FUNCTION real __lw_fma(real a, real b, real c, int mode) {
    real r = FMA(a, b, c);
    if (mode == __LW_NEAREST) return r;
    if (!(__lw_is_finite_nonzero(a) & __lw_is_finite_nonzero(b))) return __lw_add(a * b, c, mode);
    if (!(ABS(c) < INF)) return r;

    // Scale the product to about one, where its parts neither overflow nor underflow.
    int ea, eb;
    pair product = __lw_exact_product(__lw_frexp(a, &ea), __lw_frexp(b, &eb));
    real addend = __lw_ldexp(c, -ea - eb), result = __lw_ldexp(r, -ea - eb), error;
    if (ABS(addend) > 0x1p100f) {
        error = product.hi;
    } else if (ABS(result) == INF) {
        error = -r;
    } else {
        if (c != 0) addend = COPYSIGN(__lw_at_least(ABS(addend), SMALLEST_NORMAL), c);
        pair low = __lw_exact_sum(addend, product.lo), high = __lw_exact_sum(product.hi, low.hi);
        error = ((high.hi - result) + high.lo) + low.lo;
    }
    if (mode == __LW_DOWN && r == 0 && error == 0) return -0.0f;
    return __lw_redirect(r, error > 0, error < 0, mode);
}

FUNCTION real __lw_round(real x, int mode) {
    if (mode == __LW_UP) return __builtin_elementwise_ceil(x);
    if (mode == __LW_DOWN) return __builtin_elementwise_floor(x);
    return mode == __LW_TO_ZERO ? __builtin_elementwise_trunc(x) : RINT(x);
}

// Conversions to `real`, which the type of the last argument selects.
FUNCTION real __lw_convert(double x, int mode, real kind) {
    real r = x;
    if (mode == __LW_NEAREST) return r;
    return __lw_redirect(r, x > r, x < r, mode);
}

#define __LW_FROM_INTEGER(Integer)                                        \
    FUNCTION real __lw_convert(Integer x, int mode, real kind) {               \
        real r = x;                                                       \
        Integer low = x & 0xffffffff;                                     \
        double error = ((double)(x - low) - r) + (double)low;             \
        return __lw_redirect(r, error > 0, error < 0, mode);              \
    }
__LW_FROM_INTEGER(__lw_i64)
__LW_FROM_INTEGER(__lw_u64)
