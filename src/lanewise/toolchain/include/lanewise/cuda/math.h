// The math library under its C and C++ names, and the floating-point intrinsics.
#pragma once
#include "../math/library.h"

template <bool, class Result> struct __lw_only_if {};
template <class Result> struct __lw_only_if<true, Result> { typedef Result type; };
#define __LW_IF(condition, Result) typename __lw_only_if<(condition), Result>::type

// sinf(float), and sin for float and double. As in C++, other numbers are taken as doubles.
#define __LW_UNARY_TO(Float, Double, name, body)               \
    __LW_INLINE Float name##f(float x) { return body; }        \
    __LW_INLINE Float name(float x) { return body; }           \
    __LW_INLINE Double name(double x) { return body; }         \
    template <class A> __LW_INLINE __LW_IF(__is_integral(A), Double) name(A x) { return name(double(x)); }
#define __LW_UNARY(name, body) __LW_UNARY_TO(float, double, name, body)
#define __LW_BINARY(name, body)                                                               \
    __LW_INLINE float name##f(float x, float y) { return body; }                              \
    __LW_INLINE float name(float x, float y) { return body; }                                 \
    __LW_INLINE double name(double x, double y) { return body; }                              \
    template <class A, class B>                                                               \
    __LW_INLINE __LW_IF(__is_arithmetic(A) && __is_arithmetic(B), double) name(A x, B y) {    \
        return name(double(x), double(y));                                                    \
    }

#define __LW_OURS(name) __LW_UNARY(name, __lw_##name(x))
__LW_OURS(exp) __LW_OURS(exp2) __LW_OURS(exp10) __LW_OURS(expm1)
__LW_OURS(log) __LW_OURS(log2) __LW_OURS(log10) __LW_OURS(log1p) __LW_OURS(logb)
__LW_OURS(sin) __LW_OURS(cos) __LW_OURS(tan) __LW_OURS(sinpi) __LW_OURS(cospi)
__LW_OURS(asin) __LW_OURS(acos) __LW_OURS(atan)
__LW_OURS(sinh) __LW_OURS(cosh) __LW_OURS(tanh) __LW_OURS(asinh) __LW_OURS(acosh) __LW_OURS(atanh)
__LW_OURS(rsqrt) __LW_OURS(cbrt) __LW_OURS(rcbrt)
__LW_OURS(erf) __LW_OURS(erfc) __LW_OURS(erfcx) __LW_OURS(erfinv) __LW_OURS(erfcinv)
__LW_OURS(normcdf) __LW_OURS(normcdfinv) __LW_OURS(tgamma) __LW_OURS(lgamma)
__LW_OURS(j0) __LW_OURS(j1) __LW_OURS(y0) __LW_OURS(y1)
__LW_OURS(cyl_bessel_i0) __LW_OURS(cyl_bessel_i1)

__LW_UNARY(sqrt, __builtin_elementwise_sqrt(x))
__LW_UNARY(fabs, __builtin_elementwise_abs(x))
__LW_UNARY(floor, __builtin_elementwise_floor(x))
__LW_UNARY(ceil, __builtin_elementwise_ceil(x))
__LW_UNARY(trunc, __builtin_elementwise_trunc(x))
__LW_UNARY(round, __builtin_elementwise_round(x))
__LW_UNARY(rint, __builtin_elementwise_rint(x))
__LW_UNARY(nearbyint, rint(x))
__LW_UNARY_TO(long, long, lrint, rint(x))
__LW_UNARY_TO(long, long, lround, round(x))
__LW_UNARY_TO(long long, long long, llrint, rint(x))
__LW_UNARY_TO(long long, long long, llround, round(x))
__LW_UNARY_TO(int, int, ilogb, __lw_ilogb(x, -__INT_MAX__ - 1))

__LW_BINARY(pow, __lw_pow(x, y))
__LW_BINARY(atan2, __lw_atan2(x, y))
__LW_BINARY(hypot, __lw_hypot(x, y))
__LW_BINARY(fmod, __lw_fmod(x, y))
__LW_BINARY(remainder, __lw_remainder(x, y))
__LW_BINARY(fdim, __lw_fdim(x, y))
__LW_BINARY(nextafter, __lw_nextafter(x, y))
__LW_BINARY(copysign, __builtin_elementwise_copysign(x, y))
__LW_BINARY(fmin, __builtin_elementwise_minnum(x, y))
__LW_BINARY(fmax, __builtin_elementwise_maxnum(x, y))
__LW_INLINE float pow(float x, int n) { return __lw_pown(x, n); }

#define __LW_NORM(T, name, reciprocal, parameters, ...)              \
    __LW_INLINE T name parameters {                                  \
        T parts[] = {__VA_ARGS__};                                   \
        return __lw_norm(sizeof parts / sizeof(T), parts, reciprocal); \
    }

// The functions whose parameters follow no pattern; `f` is the suffix of their names.
#define __LW_IRREGULAR(T, f)                                                             \
    __LW_INLINE T fma##f(T a, T b, T c) { return __builtin_elementwise_fma(a, b, c); }   \
    __LW_INLINE T ldexp##f(T x, int n) { return __lw_ldexp(x, n); }                      \
    __LW_INLINE T scalbn##f(T x, int n) { return __lw_ldexp(x, n); }                     \
    __LW_INLINE T scalbln##f(T x, long n) { return __lw_ldexp(x, int(double(n))); }      \
    __LW_INLINE T frexp##f(T x, int *exponent) { return __lw_frexp(x, exponent); }       \
    __LW_INLINE T modf##f(T x, T *whole) { return __lw_modf(x, whole); }                 \
    __LW_INLINE T remquo##f(T x, T y, int *quotient) { return __lw_remquo(x, y, quotient); } \
    __LW_INLINE void sincos##f(T x, T *s, T *c) { __lw_sincos(x, s, c); }                \
    __LW_INLINE void sincospi##f(T x, T *s, T *c) { __lw_sincospi(x, s, c); }            \
    __LW_INLINE T jn##f(int n, T x) { return __lw_jn(n, x); }                            \
    __LW_INLINE T yn##f(int n, T x) { return __lw_yn(n, x); }                            \
    __LW_NORM(T, rhypot##f, true, (T a, T b), a, b)
#define __LW_NORMS(T, f)                                                                 \
    __LW_INLINE T nan##f(const char *) { return __builtin_nan##f(""); }                  \
    __LW_INLINE T norm##f(int n, const T *parts) { return __lw_norm(n, parts, false); }  \
    __LW_INLINE T rnorm##f(int n, const T *parts) { return __lw_norm(n, parts, true); }  \
    __LW_NORM(T, norm3d##f, false, (T a, T b, T c), a, b, c)                             \
    __LW_NORM(T, rnorm3d##f, true, (T a, T b, T c), a, b, c)                             \
    __LW_NORM(T, norm4d##f, false, (T a, T b, T c, T d), a, b, c, d)                     \
    __LW_NORM(T, rnorm4d##f, true, (T a, T b, T c, T d), a, b, c, d)
__LW_IRREGULAR(float, f) __LW_IRREGULAR(float, ) __LW_IRREGULAR(double, )
__LW_NORMS(float, f) __LW_NORMS(double, )

template <class A, class B, class C>
__LW_INLINE __LW_IF(__is_arithmetic(A) && __is_arithmetic(B) && __is_arithmetic(C), double)
fma(A a, B b, C c) { return __builtin_fma(a, b, c); }
template <class A> __LW_INLINE __LW_IF(__is_integral(A), double) ldexp(A x, int n) { return ldexp(double(x), n); }

#define __LW_CLASSIFY(name)                                          \
    __LW_INLINE bool name(float x) { return __builtin_##name(x); }   \
    __LW_INLINE bool name(double x) { return __builtin_##name(x); }  \
    template <class A> __LW_INLINE __LW_IF(__is_integral(A), bool) name(A x) { return name(double(x)); }
__LW_CLASSIFY(isnan) __LW_CLASSIFY(isinf) __LW_CLASSIFY(isfinite) __LW_CLASSIFY(isnormal)
__LW_CLASSIFY(signbit)

#define __LW_OLD_CLASSIFY(old, name)                        \
    __LW_INLINE int old##f(float x) { return name(x); }     \
    __LW_INLINE int old(double x) { return name(x); }
__LW_OLD_CLASSIFY(__isnan, isnan) __LW_OLD_CLASSIFY(__isinf, isinf)
__LW_OLD_CLASSIFY(__finite, isfinite) __LW_OLD_CLASSIFY(__signbit, signbit)

__LW_INLINE double fdivide(double x, double y) { return x / y; }
__LW_INLINE float abs(float x) { return fabs(x); }
__LW_INLINE double abs(double x) { return fabs(x); }
__LW_INLINE float fdividef(float x, float y) { return x / y; }

// CUDA gives host code its additions to the C library too. The newest C libraries declare the
// first group themselves; the second are templates, which give way to a program's own functions.
#define __LW_HOST_C(name, body)                                        \
    extern "C" inline float name##f(float x) noexcept { return body; } \
    extern "C" inline double name(double x) noexcept { return body; }
__LW_HOST_C(rsqrt, 1 / __builtin_elementwise_sqrt(x))
__LW_HOST_C(sinpi, __lw_sinpi(x))
__LW_HOST_C(cospi, __lw_cospi(x))
#define __LW_HOST(name)                                                          \
    template <int = 0> inline float name##f(float x) { return __lw_##name(x); }  \
    template <int = 0> inline double name(double x) { return __lw_##name(x); }
__LW_HOST(rcbrt) __LW_HOST(erfcx) __LW_HOST(erfinv) __LW_HOST(erfcinv)
__LW_HOST(normcdf) __LW_HOST(normcdfinv)
template <int = 0> inline void sincospif(float x, float *s, float *c) { __lw_sincospi(x, s, c); }
template <int = 0> inline void sincospi(double x, double *s, double *c) { __lw_sincospi(x, s, c); }

__LW_INLINE float __expf(float x) { return __lw_fast_exp(x); }
__LW_INLINE float __exp10f(float x) { return __lw_fast_exp10(x); }
__LW_INLINE float __logf(float x) { return __lw_log(x); }
__LW_INLINE float __log2f(float x) { return __lw_log2(x); }
__LW_INLINE float __log10f(float x) { return __lw_log10(x); }
__LW_INLINE float __powf(float x, float y) { return __lw_fast_pow(x, y); }
__LW_INLINE float __sinf(float x) { return __lw_fast_sin(x); }
__LW_INLINE float __cosf(float x) { return __lw_fast_cos(x); }
__LW_INLINE float __tanf(float x) { return __lw_tan(x); }
__LW_INLINE float __tanhf(float x) { return __lw_tanh(x); }
__LW_INLINE void __sincosf(float x, float *s, float *c) { *s = __sinf(x), *c = __cosf(x); }
__LW_INLINE float __fdividef(float x, float y) { return x / y; }
__LW_INLINE float __saturatef(float x) { return __lw_at_most(x > 0 ? x : 0, 1.0f); }
__LW_INLINE float __frsqrt_rn(float x) { return 1 / sqrt(double(x)); }

// Arithmetic and conversions in a chosen rounding mode. The arithmetic is never fused.
#define __LW_ARITHMETIC(T, f, r, mode)                                       \
    __LW_INLINE T __##f##add_##r(T a, T b) { return __lw_add(a, b, mode); }  \
    __LW_INLINE T __##f##sub_##r(T a, T b) { return __lw_sub(a, b, mode); }  \
    __LW_INLINE T __##f##mul_##r(T a, T b) { return __lw_mul(a, b, mode); }  \
    __LW_INLINE T __##f##div_##r(T a, T b) { return __lw_div(a, b, mode); }  \
    __LW_INLINE T __##f##rcp_##r(T a) { return __lw_rcp(a, mode); }          \
    __LW_INLINE T __##f##sqrt_##r(T a) { return __lw_sqrt(a, mode); }
#define __LW_CONVERSIONS(T, name, Integer, Wide, r, mode)                                \
    __LW_INLINE Integer __##T##2##name##_##r(T x) { return __lw_round(x, mode); }        \
    __LW_INLINE T __##name##2##T##_##r(Integer x) {                                      \
        return mode == __LW_NEAREST ? T(x) : __lw_convert((Wide)x, mode, T());           \
    }
#define __LW_ALL_CONVERSIONS(T, r, mode)                       \
    __LW_CONVERSIONS(T, int, int, double, r, mode)             \
    __LW_CONVERSIONS(T, uint, unsigned, double, r, mode)       \
    __LW_CONVERSIONS(T, ll, __lw_i64, __lw_i64, r, mode)       \
    __LW_CONVERSIONS(T, ull, __lw_u64, __lw_u64, r, mode)
#define __LW_ROUNDED(r, mode)                                                                     \
    __LW_ARITHMETIC(float, f, r, mode) __LW_ARITHMETIC(double, d, r, mode)                        \
    __LW_ALL_CONVERSIONS(float, r, mode) __LW_ALL_CONVERSIONS(double, r, mode)                    \
    __LW_INLINE float __double2float_##r(double x) { return __lw_convert(x, mode, 0.0f); }        \
    __LW_INLINE float __fmaf_##r(float a, float b, float c) { return __lw_fma(a, b, c, mode); }   \
    __LW_INLINE float __fmaf_ieee_##r(float a, float b, float c) { return __fmaf_##r(a, b, c); }  \
    __LW_INLINE double __fma_##r(double a, double b, double c) { return __lw_fma(a, b, c, mode); }
__LW_ROUNDED(rn, __LW_NEAREST)
__LW_ROUNDED(rz, __LW_TO_ZERO)
__LW_ROUNDED(ru, __LW_UP)
__LW_ROUNDED(rd, __LW_DOWN)

#define __LW_REINTERPRET(name, To, From) __LW_INLINE To name(From x) { return __builtin_bit_cast(To, x); }
__LW_REINTERPRET(__float_as_int, int, float)
__LW_REINTERPRET(__float_as_uint, unsigned, float)
__LW_REINTERPRET(__int_as_float, float, int)
__LW_REINTERPRET(__uint_as_float, float, unsigned)
__LW_REINTERPRET(__double_as_longlong, long long, double)
__LW_REINTERPRET(__longlong_as_double, double, long long)
__LW_INLINE int __double2hiint(double x) { return __double_as_longlong(x) >> 32; }
__LW_INLINE int __double2loint(double x) { return __double_as_longlong(x); }
__LW_INLINE double __hiloint2double(int hi, int lo) {
    return __longlong_as_double(__lw_u64(hi) << 32 | unsigned(lo));
}
