// The upper half of a 64-bit product, from 32-bit halves, which SIMD units can multiply.
#pragma once
#include "../primitives.h"

__LW_INLINE __lw_u64 __lw_umul_high(__lw_u64 a, __lw_u64 b) {
    __lw_u64 a0 = a & 0xffffffff, a1 = a >> 32, b0 = b & 0xffffffff, b1 = b >> 32;
    __lw_u64 middle = a1 * b0 + (a0 * b0 >> 32);
    return a1 * b1 + (middle >> 32) + ((a0 * b1 + (middle & 0xffffffff)) >> 32);
}

__LW_INLINE __lw_i64 __lw_mul_high(__lw_i64 a, __lw_i64 b) {
    return __lw_umul_high(a, b) - (a >> 63 & b) - (b >> 63 & a);
}
