// The math library under its C and C++ names.
#pragma once
#include "../primitives.h"

#define __LW_EXACT(name) \
    __LW_INLINE float name##f(float x) { return __builtin_##name##f(x); } \
    __LW_INLINE float name(float x) { return __builtin_##name##f(x); } \
    __LW_INLINE double name(double x) { return __builtin_##name(x); }
#define __LW_LIBM(name) \
    __LW_PURE float __lw_##name##f(float) __asm__(#name "f"); \
    __LW_PURE double __lw_##name(double) __asm__(#name); \
    __LW_INLINE float name##f(float x) { return __lw_##name##f(x); } \
    __LW_INLINE float name(float x) { return __lw_##name##f(x); } \
    __LW_INLINE double name(double x) { return __lw_##name(x); }
__LW_EXACT(sqrt) __LW_EXACT(fabs) __LW_EXACT(floor) __LW_EXACT(ceil) __LW_EXACT(rint) __LW_EXACT(trunc)
__LW_LIBM(exp) __LW_LIBM(log) __LW_LIBM(sin) __LW_LIBM(cos) __LW_LIBM(tanh)
__LW_INLINE float rsqrtf(float x) { return 1.0f / sqrtf(x); }
__LW_INLINE float fminf(float a, float b) { return __builtin_fminf(a, b); }
__LW_INLINE float fmaxf(float a, float b) { return __builtin_fmaxf(a, b); }
__LW_INLINE float fmaf(float a, float b, float c) { return __builtin_fmaf(a, b, c); }
