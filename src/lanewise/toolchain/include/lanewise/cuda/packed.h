// The SIMD intrinsics, which treat a word as two halfwords or four bytes.
#pragma once
#include "integer.h"

template <class Part> __LW_INLINE int __lw_saturate(int x) {
    constexpr int count = 1 << 8 * sizeof(Part), low = Part(-1) < 0 ? -count / 2 : 0;
    return __builtin_elementwise_min(__builtin_elementwise_max(x, low), low + count - 1);
}

// Evaluates `expression` on the parts a and b of two words, and packs the results or totals them.
// A template, so that it is compiled only where it is used.
#define __LW_PARTS(name, Type, total, expression)                                  \
    template <class Part = Type> __LW_INLINE unsigned name(unsigned x, unsigned y = 0) { \
        unsigned result = 0, bits = 8 * sizeof(Part);                              \
        _Pragma("unroll") for (int shift = 0; shift < 32; shift += bits) {         \
            int a = Part(x >> shift), b = Part(y >> shift), part = expression;     \
            result += total ? part : (part & ((1u << bits) - 1)) << shift;         \
        }                                                                          \
        return result;                                                             \
    }
#define __LW_PACKED(name, sign, total, expression) \
    __LW_PARTS(name##2, sign short, total, expression) __LW_PARTS(name##4, sign char, total, expression)
#define __LW_PACKED_TEST(name, sign, test) \
    __LW_PACKED(__vcmp##name, sign, false, -(test)) __LW_PACKED(__vset##name, sign, false, +(test))

#define __LW_PACKED_BY_SIGN(s, sign)                                    \
    __LW_PACKED(__vabsdiff##s, sign, false, __builtin_abs(a - b))       \
    __LW_PACKED(__vsad##s, sign, true, __builtin_abs(a - b))            \
    __LW_PACKED(__vavg##s, sign, false, (a + b + (a + b >= 0)) >> 1)    \
    __LW_PACKED(__vmin##s, sign, false, a < b ? a : b)                  \
    __LW_PACKED(__vmax##s, sign, false, a > b ? a : b)                  \
    __LW_PACKED_TEST(lt##s, sign, a < b) __LW_PACKED_TEST(le##s, sign, a <= b) \
    __LW_PACKED_TEST(gt##s, sign, a > b) __LW_PACKED_TEST(ge##s, sign, a >= b)

__LW_PACKED_BY_SIGN(s, signed)
__LW_PACKED_BY_SIGN(u, unsigned)
__LW_PACKED(__vadd, unsigned, false, a + b)
__LW_PACKED(__vsub, unsigned, false, a - b)
__LW_PACKED(__vaddss, signed, false, __lw_saturate<Part>(a + b))
__LW_PACKED(__vaddus, unsigned, false, __lw_saturate<Part>(a + b))
__LW_PACKED(__vsubss, signed, false, __lw_saturate<Part>(a - b))
__LW_PACKED(__vsubus, unsigned, false, __lw_saturate<Part>(a - b))
__LW_PACKED(__vhaddu, unsigned, false, (a + b) >> 1)
__LW_PACKED_TEST(eq, unsigned, a == b)
__LW_PACKED_TEST(ne, unsigned, a != b)
__LW_PACKED(__vabs, signed, false, __builtin_abs(a))
__LW_PACKED(__vneg, signed, false, -a)
__LW_PACKED(__vabsss, signed, false, __lw_saturate<Part>(__builtin_abs(a)))
__LW_PACKED(__vnegss, signed, false, __lw_saturate<Part>(-a))

// The DPX functions, for dynamic programming, on whole words and on pairs of halfwords.
#define __LW_DPX(T, name, parameters, ...) \
    template <int = 0> __LW_INLINE T __vi##name parameters { return __VA_ARGS__; }
#define __LW_DPX_PLAIN(T, kind, op, pick, sum)                          \
    __LW_DPX(T, op##3_##kind, (T a, T b, T c), pick(pick(a, b), c))     \
    __LW_DPX(T, add##op##_##kind, (T a, T b, T c), pick(sum, c))
#define __LW_DPX_SIGNED(T, kind, op, pick, sum, larger)                                \
    __LW_DPX_PLAIN(T, kind, op, pick, sum)                                             \
    __LW_DPX(T, op##_##kind##_relu, (T a, T b), larger(pick(a, b), 0))                 \
    __LW_DPX(T, op##3_##kind##_relu, (T a, T b, T c), larger(pick(pick(a, b), c), 0))  \
    __LW_DPX(T, add##op##_##kind##_relu, (T a, T b, T c), larger(pick(sum, c), 0))
#define __LW_DPX_ALL(op, beats)                                                        \
    __LW_DPX_SIGNED(int, s32, op, op, a + b, max)                                      \
    __LW_DPX_PLAIN(unsigned, u32, op, op, a + b)                                       \
    __LW_DPX_SIGNED(unsigned, s16x2, op, __v##op##s2, __vadd2(a, b), __vmaxs2)         \
    __LW_DPX_PLAIN(unsigned, u16x2, op, __v##op##u2, __vadd2(a, b))                    \
    __LW_DPX(int, b##op##_s32, (int a, int b, bool *first), *first = a beats b, op(a, b)) \
    __LW_DPX(unsigned, b##op##_u32, (unsigned a, unsigned b, bool *first), *first = a beats b, op(a, b))
__LW_DPX_ALL(min, <=)
__LW_DPX_ALL(max, >=)
