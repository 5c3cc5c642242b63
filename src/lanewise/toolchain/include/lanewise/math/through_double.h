// The long tail, in double. Floats take the same road and are rounded at the end.

FUNCTION double __lw_tgamma(double x) { return __lw_libm_tgamma(x); }
FUNCTION double __lw_lgamma(double x) { return __lw_libm_lgamma(x); }

// Stirling's series at x + 8, brought back to x. It cancels near 1 and 2, but not past what a
// float keeps.
FUNCTION double __lw_rough_lgamma(double x) {
    double y = x + 8, t = 1 / y, z = t * t;
    double series = FMA(FMA(1. / 156, z, -691. / 360360), z, 1. / 1188);
    series = FMA(FMA(FMA(FMA(series, z, -1. / 1680), z, 1. / 1260), z, -1. / 360), z, 1. / 12);
    double u = x * (x + 7), rising = u * (u + 6) * ((u + 10) * (u + 12));
    return FMA(y - 0.5, __lw_log(y), -y) - __lw_log(rising / (__LW_SQRT_PI * __LW_SQRT2)) + series * t;
}

FUNCTION float __lw_lgamma(float x) {
    float r = __lw_rough_lgamma(x);
    r = (x == 1) | (x == 2) ? 0 : r;
    if (RARELY(!((x > 0) & (x < 1e30f)))) r = __lw_libm_lgamma(x);
    return r;
}

FUNCTION float __lw_tgamma(float x) {
    float r = __lw_exp(__lw_rough_lgamma(x));
    if (RARELY(!((x > 0) & (x < 1e30f)))) r = __lw_libm_tgamma(x);
    return r;
}

FUNCTION double __lw_j0(double x) { return __lw_libm_j0(x); }
FUNCTION double __lw_j1(double x) { return __lw_libm_j1(x); }
FUNCTION double __lw_y0(double x) { return __lw_libm_y0(x); }
FUNCTION double __lw_y1(double x) { return __lw_libm_y1(x); }
FUNCTION double __lw_jn(int n, double x) { return n < 0 ? NOT_A_NUMBER : __lw_libm_jn(n, x); }
FUNCTION double __lw_yn(int n, double x) { return n < 0 ? NOT_A_NUMBER : __lw_libm_yn(n, x); }

FUNCTION double __lw_cyl_bessel_i0(double x) {
    double a = __lw_at_most(ABS(x), __LW_EXP_LIMIT), z = a * a;
    if (a <= 8) return FMA(z, __lw_i0_near_poly(z), 1);
    return __lw_times_exp(__lw_i0_far_poly(16 / a - 1) / SQRT(a), __lw_pair(a, 0));
}

FUNCTION double __lw_cyl_bessel_i1(double x) {
    double a = __lw_at_most(ABS(x), __LW_EXP_LIMIT), z = a * a;
    if (a <= 8) return 0.5 * x * FMA(z, __lw_i1_near_poly(z), 1);
    return COPYSIGN(__lw_times_exp(__lw_i1_far_poly(16 / a - 1) / SQRT(a), __lw_pair(a, 0)), x);
}
