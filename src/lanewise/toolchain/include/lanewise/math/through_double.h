// The long tail, in double. Float arguments take the same road and are rounded at the end.

LIBM(tgamma, double);
LIBM(lgamma, double);
LIBM(j0, double);
LIBM(j1, double);
LIBM(y0, double);
LIBM(y1, double);
LIBM(jn, int, double);
LIBM(yn, int, double);

FUNCTION double __lw_tgamma(double x) { return __lw_libm_tgamma(x); }
FUNCTION double __lw_lgamma(double x) { return __lw_libm_lgamma(x); }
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
