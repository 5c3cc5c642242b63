// A 16-bit float type, its pair, and their functions. No include guard: cuda_fp16.h and
// cuda_bf16.h each define these and then read this file.
//   __LW_H, __LW_H2        the two types
//   __LW_NAME(a, b)        the name a + "half" + b, or a + "bfloat16" + b
//   __LW_WIDEN(bits)       to float
//   __LW_NARROW(x)         from float, to nearest
// Arithmetic is done in float, which has enough bits that rounding twice changes nothing.
#include "../math/narrow.h"
#include "vector_types.h"

#ifndef __LW_NARROW_FLOAT
#define __LW_NARROW_FLOAT
#define __LW_JOIN_NOW(a, b) a##b
#define __LW_JOIN(a, b) __LW_JOIN_NOW(a, b)

template <class __Integer> __LW_NARROWING float __lw_odd_float(__Integer x) {
    if constexpr (sizeof x == 8)
        if (__builtin_fabs(x) >= 0x1p53) x = (x & ~__Integer(2047)) | (x & 2047 ? 2048 : 0);
    return __lw_odd_float(double(x));
}

// The product of two 16-bit floats is exact in double.
static __LW_BOTH float __lw_odd_fma(double a, double b, double c) {
    double product = a * b, sum = product + c, from_c = sum - product;
    return __lw_odd_float(float(sum), (sum - float(sum)) + ((product - (sum - from_c)) + (c - from_c)));
}
#endif

struct __LW_JOIN(__LW_H, _raw) { unsigned short x; };
struct __align__(4) __LW_JOIN(__LW_H2, _raw) { unsigned short x, y; };

struct __LW_H {
    unsigned short __x;

    __LW_H() = default;
    __LW_BOTH constexpr __LW_H(__LW_JOIN(__LW_H, _raw) raw) : __x(raw.x) {}
    __LW_BOTH constexpr __LW_H(float x) : __x(__LW_NARROW(x)) {}
    template <class __Number, class = char[__is_arithmetic(__Number) ? 1 : -1]>
    __LW_BOTH __LW_H(__Number x) : __LW_H(__lw_odd_float(x)) {}
    __LW_BOTH constexpr operator float() const { return __LW_WIDEN(__x); }
    __LW_BOTH operator float() const volatile { return __LW_WIDEN(__x); }
    __LW_BOTH operator __LW_JOIN(__LW_H, _raw)() const { return {__x}; }
    __LW_H(const __LW_H &) = default;
    __LW_H &operator=(const __LW_H &) = default;
    // Templates, so that the type stays trivial to copy.
    template <int = 0> __LW_BOTH __LW_H(const volatile __LW_H &other) : __x(other.__x) {}
    template <int = 0> __LW_BOTH void operator=(__LW_H other) volatile { __x = other.__x; }
};

struct __align__(4) __LW_H2 {
    __LW_H x, y;

    __LW_H2() = default;
    __LW_BOTH constexpr __LW_H2(__LW_H x, __LW_H y) : x(x), y(y) {}
    __LW_BOTH __LW_H2(__LW_JOIN(__LW_H2, _raw) raw) : __LW_H2(__builtin_bit_cast(__LW_H2, raw)) {}
    __LW_BOTH operator __LW_JOIN(__LW_H2, _raw)() const { return {x.__x, y.__x}; }
};

// Conversions and moves.
#define __LW_FUNCTION(Result, name, parameters, ...) static __LW_BOTH Result name parameters { return __VA_ARGS__; }
#define __LW_FROM_BITS(bits) __LW_H(__LW_JOIN(__LW_H, _raw){(unsigned short)(bits)})
__LW_FUNCTION(__LW_H, __LW_NAME(__float2, ), (float x), x)
__LW_FUNCTION(__LW_H, __LW_NAME(__double2, ), (double x), x)
__LW_FUNCTION(float, __LW_NAME(__, 2float), (__LW_H x), x)
__LW_FUNCTION(short, __LW_NAME(__, _as_short), (__LW_H x), x.__x)
__LW_FUNCTION(unsigned short, __LW_NAME(__, _as_ushort), (__LW_H x), x.__x)
__LW_FUNCTION(__LW_H, __LW_NAME(__short_as_, ), (short x), __LW_FROM_BITS(x))
__LW_FUNCTION(__LW_H, __LW_NAME(__ushort_as_, ), (unsigned short x), __LW_FROM_BITS(x))
__LW_FUNCTION(__LW_H2, __LW_NAME(make_, 2), (__LW_H x, __LW_H y), {x, y})
__LW_FUNCTION(__LW_H2, __LW_NAME(__halves2, 2), (__LW_H x, __LW_H y), {x, y})
__LW_FUNCTION(__LW_H2, __LW_JOIN(__LW_NAME(__, 2), __LW_NAME(, 2)), (__LW_H x), {x, x})
__LW_FUNCTION(__LW_H2, __LW_NAME(__float2, 2_rn), (float x), {x, x})
__LW_FUNCTION(__LW_H2, __LW_NAME(__floats2, 2_rn), (float x, float y), {x, y})
__LW_FUNCTION(__LW_H2, __LW_NAME(__float22, 2_rn), (float2 v), {v.x, v.y})
__LW_FUNCTION(float2, __LW_NAME(__, 22float2), (__LW_H2 v), {v.x, v.y})
__LW_FUNCTION(float, __low2float, (__LW_H2 v), v.x)
__LW_FUNCTION(float, __high2float, (__LW_H2 v), v.y)
__LW_FUNCTION(__LW_H, __LW_NAME(__low2, ), (__LW_H2 v), v.x)
__LW_FUNCTION(__LW_H, __LW_NAME(__high2, ), (__LW_H2 v), v.y)
__LW_FUNCTION(__LW_H2, __LW_NAME(__low2, 2), (__LW_H2 v), {v.x, v.x})
__LW_FUNCTION(__LW_H2, __LW_NAME(__high2, 2), (__LW_H2 v), {v.y, v.y})
__LW_FUNCTION(__LW_H2, __LW_NAME(__lows2, 2), (__LW_H2 a, __LW_H2 b), {a.x, b.x})
__LW_FUNCTION(__LW_H2, __LW_NAME(__highs2, 2), (__LW_H2 a, __LW_H2 b), {a.y, b.y})
__LW_FUNCTION(__LW_H2, __lowhigh2highlow, (__LW_H2 v), {v.y, v.x})

static __LW_BOTH __LW_H __LW_NAME(__lw_directed_, )(float x, int direction) {
    __LW_H nearest = x;
    return __LW_FROM_BITS(__lw_directed_bits(x, direction, nearest, nearest.__x));
}

#define __LW_TO_INTEGER(name, Integer, r, round)                                            \
    template <int = 0> static __LW_BOTH Integer __LW_NAME(__, 2##name##_##r)(__LW_H h) {    \
        constexpr Integer low = (Integer)-1 < 0 ? -1ull << (8 * sizeof(Integer) - 1) : 0, high = ~low; \
        float x = __builtin_##round(h);                                                     \
        return x >= float(high) ? high : x <= float(low) ? low : x == x ? (Integer)x : 0;   \
    }
#define __LW_INTEGER(name, Integer, r, round, direction)                                    \
    __LW_TO_INTEGER(name, Integer, r, round)                                                \
    template <int = 0> static __LW_BOTH __LW_H __LW_NAME(__##name##2, _##r)(Integer x) {    \
        return __LW_NAME(__lw_directed_, )(__lw_odd_float(x), direction);                   \
    }
#define __LW_MODE(r, round, direction)                                                            \
    __LW_FUNCTION(__LW_H, __LW_NAME(__float2, _##r), (float x), __LW_NAME(__lw_directed_, )(x, direction)) \
    __LW_INTEGER(short, short, r, round, direction)                                               \
    __LW_INTEGER(ushort, unsigned short, r, round, direction)                                     \
    __LW_INTEGER(int, int, r, round, direction)                                                   \
    __LW_INTEGER(uint, unsigned, r, round, direction)                                             \
    __LW_INTEGER(ll, long long, r, round, direction)                                              \
    __LW_INTEGER(ull, unsigned long long, r, round, direction)
__LW_MODE(rn, rintf, 0)
__LW_MODE(rz, truncf, x < 0 ? 1 : -1)
__LW_MODE(ru, ceilf, 1)
__LW_MODE(rd, floorf, -1)
__LW_TO_INTEGER(char, signed char, rz, truncf)
__LW_TO_INTEGER(uchar, unsigned char, rz, truncf)

// Arithmetic: `one` for single numbers, as an expression over floats, and `two` for pairs.
#define __LW_OF_ONE(one, two, ...)                                                   \
    static __LW_BOTH __LW_H one(__LW_H x) { float a = x; return __VA_ARGS__; }       \
    __LW_FUNCTION(__LW_H2, two, (__LW_H2 a), {one(a.x), one(a.y)})
#define __LW_OF_TWO(one, two, ...)                                                              \
    static __LW_BOTH __LW_H one(__LW_H x, __LW_H y) { float a = x, b = y; return __VA_ARGS__; } \
    __LW_FUNCTION(__LW_H2, two, (__LW_H2 a, __LW_H2 b), {one(a.x, b.x), one(a.y, b.y)})
#define __LW_OF_THREE(one, two, ...)                                                 \
    __LW_FUNCTION(__LW_H, one, (__LW_H a, __LW_H b, __LW_H c), __VA_ARGS__)          \
    __LW_FUNCTION(__LW_H2, two, (__LW_H2 a, __LW_H2 b, __LW_H2 c), {one(a.x, b.x, c.x), one(a.y, b.y, c.y)})
#define __LW_UNIT(x) __builtin_fminf(__builtin_fmaxf(x, 0), 1)
#define __LW_OPERATOR(one, two, op)                                                  \
    __LW_OF_TWO(one, two, a op b)                                                    \
    __LW_FUNCTION(__LW_H, operator op, (__LW_H a, __LW_H b), one(a, b))              \
    __LW_FUNCTION(__LW_H2, operator op, (__LW_H2 a, __LW_H2 b), two(a, b))           \
    __LW_FUNCTION(__LW_H &, operator op##=, (__LW_H &a, __LW_H b), a = one(a, b))    \
    __LW_FUNCTION(__LW_H2 &, operator op##=, (__LW_H2 &a, __LW_H2 b), a = two(a, b))
#define __LW_VARIANTS(name, op)                                  \
    __LW_OPERATOR(name, name##2, op)                             \
    __LW_OF_TWO(name##_rn, name##2_rn, a op b)                   \
    __LW_OF_TWO(name##_sat, name##2_sat, __LW_UNIT(a op b))
__LW_VARIANTS(__hadd, +)
__LW_VARIANTS(__hsub, -)
__LW_VARIANTS(__hmul, *)
__LW_OPERATOR(__hdiv, __h2div, /)
__LW_OF_ONE(__hneg, __hneg2, __LW_FROM_BITS(x.__x ^ 0x8000))
__LW_OF_ONE(__habs, __habs2, __LW_FROM_BITS(x.__x & 0x7fff))
__LW_OF_TWO(__hmin, __hmin2, a == b ? __LW_FROM_BITS(x.__x | y.__x) : a < b || b != b ? x : y)
__LW_OF_TWO(__hmax, __hmax2, a == b ? __LW_FROM_BITS(x.__x & y.__x) : a > b || b != b ? x : y)
__LW_OF_TWO(__hmin_nan, __hmin2_nan, a != a || b != b ? __LW_FROM_BITS(0x7fff) : __hmin(x, y))
__LW_OF_TWO(__hmax_nan, __hmax2_nan, a != a || b != b ? __LW_FROM_BITS(0x7fff) : __hmax(x, y))
__LW_OF_THREE(__hfma, __hfma2, __lw_odd_fma(float(a), float(b), float(c)))
__LW_OF_THREE(__hfma_sat, __hfma2_sat, __LW_UNIT(__hfma(a, b, c)))
__LW_OF_THREE(__hfma_relu, __hfma2_relu, __hmax_nan(__hfma(a, b, c), 0.0f))
__LW_FUNCTION(__LW_H2, __hcmadd, (__LW_H2 a, __LW_H2 b, __LW_H2 c),
              {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))})

#define __LW_SIGNS_AND_STEPS(Type, negate, ...)                                   \
    __LW_FUNCTION(Type, operator+, (Type a), a)                                   \
    __LW_FUNCTION(Type, operator-, (Type a), negate(a))                           \
    __LW_FUNCTION(Type &, operator++, (Type &a), a += __VA_ARGS__)                \
    __LW_FUNCTION(Type &, operator--, (Type &a), a -= __VA_ARGS__)                \
    static __LW_BOTH Type operator++(Type &a, int) { Type old = a; ++a; return old; } \
    static __LW_BOTH Type operator--(Type &a, int) { Type old = a; --a; return old; }
__LW_SIGNS_AND_STEPS(__LW_H, __hneg, __LW_H(1.0f))
__LW_SIGNS_AND_STEPS(__LW_H2, __hneg2, __LW_H2(1.0f, 1.0f))

// Comparisons. Those that end in u are also true of a NaN.
#define __LW_TEST(name, ...)                                                                      \
    static __LW_BOTH bool __h##name(__LW_H x, __LW_H y) { float a = x, b = y; return __VA_ARGS__; } \
    __LW_FUNCTION(__LW_H2, __h##name##2, (__LW_H2 a, __LW_H2 b), {float(__h##name(a.x, b.x)), float(__h##name(a.y, b.y))}) \
    __LW_FUNCTION(bool, __hb##name##2, (__LW_H2 a, __LW_H2 b), __h##name(a.x, b.x) & __h##name(a.y, b.y)) \
    __LW_FUNCTION(unsigned, __h##name##2_mask, (__LW_H2 a, __LW_H2 b), __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u)
#define __LW_COMPARISON(name, op, opposite)                                      \
    __LW_TEST(name, a op b)                                                      \
    __LW_TEST(opposite, !(a op b))
#define __LW_COMPARE(op, name)                                                   \
    __LW_FUNCTION(bool, operator op, (__LW_H a, __LW_H b), __h##name(a, b))      \
    __LW_FUNCTION(bool, operator op, (__LW_H2 a, __LW_H2 b), __hb##name##2(a, b))
__LW_COMPARISON(eq, ==, neu) __LW_COMPARISON(lt, <, geu) __LW_COMPARISON(le, <=, gtu)
__LW_COMPARISON(gt, >, leu) __LW_COMPARISON(ge, >=, ltu)
__LW_TEST(ne, a < b || a > b) __LW_TEST(equ, !(a < b || a > b))
__LW_COMPARE(==, eq) __LW_COMPARE(!=, neu) __LW_COMPARE(<, lt)
__LW_COMPARE(<=, le) __LW_COMPARE(>, gt) __LW_COMPARE(>=, ge)
__LW_FUNCTION(bool, __hisnan, (__LW_H a), a != a)
__LW_FUNCTION(__LW_H2, __hisnan2, (__LW_H2 a), __hneu2(a, a))
__LW_FUNCTION(int, __hisinf, (__LW_H a), __builtin_isinf_sign(float(a)))

#ifdef __CUDA__
#include "device.h"

#define __LW_MATH(name, ...)                                                     \
    __LW_INLINE __LW_H h##name(__LW_H x) { float a = x; return __VA_ARGS__; }    \
    __LW_INLINE __LW_H2 h2##name(__LW_H2 a) { return {h##name(a.x), h##name(a.y)}; }
__LW_MATH(ceil, ceilf(a)) __LW_MATH(floor, floorf(a)) __LW_MATH(rint, rintf(a))
__LW_MATH(trunc, truncf(a)) __LW_MATH(sqrt, sqrtf(a)) __LW_MATH(rsqrt, rsqrtf(a))
__LW_MATH(rcp, 1 / a) __LW_MATH(sin, sinf(a)) __LW_MATH(cos, cosf(a))
__LW_MATH(exp, expf(a)) __LW_MATH(exp2, exp2f(a)) __LW_MATH(exp10, exp10f(a))
__LW_MATH(log, logf(a)) __LW_MATH(log2, log2f(a)) __LW_MATH(log10, log10f(a))
__LW_MATH(tanh, tanhf(a)) __LW_MATH(tanh_approx, tanhf(a))

__LW_SHUFFLES(__LW_H)
__LW_SHUFFLES(__LW_H2)

#define __LW_ATOMIC_SUM(Type, Bits)                                                       \
    __LW_INLINE Type atomicAdd(Type *address, Type value) {                               \
        Bits seen = __atomic_load_n((Bits *)address, __ATOMIC_RELAXED), expected;         \
        do {                                                                              \
            expected = seen;                                                              \
            Type sum = __builtin_bit_cast(Type, expected) + value;                        \
            seen = atomicCAS((Bits *)address, expected, __builtin_bit_cast(Bits, sum));   \
        } while (seen != expected);                                                       \
        return __builtin_bit_cast(Type, seen);                                            \
    }
__LW_ATOMIC_SUM(__LW_H, unsigned short)
__LW_ATOMIC_SUM(__LW_H2, unsigned)
#endif

#undef __LW_H
#undef __LW_H2
#undef __LW_NAME
#undef __LW_WIDEN
#undef __LW_NARROW
