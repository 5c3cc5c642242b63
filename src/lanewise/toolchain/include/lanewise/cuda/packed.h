// The SIMD intrinsics, which treat a word as two halfwords or four bytes.
#pragma once
#include "../primitives.h"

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
