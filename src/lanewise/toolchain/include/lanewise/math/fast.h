// Float functions that trade the last bits, and far arguments, for speed.

FUNCTION float __lw_fast_exp2(float x) {
    x = __lw_within(x, -160, 160);
    float t = x + __LW_EXP_ROUNDER, r = x - (t - __LW_EXP_ROUNDER);
    return __lw_scale(FMA(__lw_exp2_fast_poly(r), r, 1), BITS(t));
}

FUNCTION float __lw_fast_exp(float x) { return __lw_fast_exp2(x * __LW_LOG2_E); }
FUNCTION float __lw_fast_exp10(float x) { return __lw_fast_exp2(x * __LW_LOG2_10); }

FUNCTION float __lw_fast_pow(float x, float y) {
    float e, f = __lw_log_reduce(x, &e);
    return __lw_fast_exp2(y * FMA(FMA(f * f, __lw_log_poly(f), f), __LW_LOG2_E, e));
}

// sin(x - shift * pi). Far angles lose their meaning, but the result stays within [-1, 1].
FUNCTION float __lw_fast_wave(float x, float shift) {
    float t = FMA(x, __LW_INV_PI, -shift) + ROUNDER, turns = (t - ROUNDER) + shift;
    float r = FMA(turns, -__LW_PI_LO, FMA(turns, -__LW_PI, x));
    return __lw_flip(__lw_sin_reduced(r), BITS(t));
}

FUNCTION float __lw_fast_sin(float x) { return __lw_fast_wave(x, 0); }
FUNCTION float __lw_fast_cos(float x) { return __lw_fast_wave(x, -0.5f); }
