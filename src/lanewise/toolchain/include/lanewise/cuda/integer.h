// Integer intrinsics, and min, max and abs.
#pragma once
#include "../math/integer.h"
#include "vector_types.h"

__LW_INLINE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__LW_INLINE int __clzll(long long x) { return __builtin_clzg(__lw_u64(x), 64); }
__LW_INLINE int __ffs(int x) { return __builtin_ffs(x); }
__LW_INLINE int __ffsll(long long x) { return __builtin_ffsll(x); }
__LW_INLINE int __popc(unsigned x) { return __builtin_popcount(x); }
__LW_INLINE int __popcll(__lw_u64 x) { return __builtin_popcountll(x); }
__LW_INLINE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__LW_INLINE __lw_u64 __brevll(__lw_u64 x) { return __builtin_bitreverse64(x); }
__LW_INLINE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__LW_INLINE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__LW_INLINE __lw_u64 __nv_bswap64(__lw_u64 x) { return __builtin_bswap64(x); }

// The position of the offset-th set bit, counting up or down from `base`.
__LW_INLINE unsigned __fns(unsigned mask, unsigned base, int offset) {
    if (offset == 0) return base < 32 && (mask >> base & 1) ? base : ~0u;
    int step = offset > 0 ? 1 : -1;
    for (unsigned bit = base; bit < 32; bit += step)
        if ((mask >> bit & 1) && (offset -= step) == 0) return bit;
    return ~0u;
}

__LW_INLINE int __mul24(int a, int b) { return (a << 8 >> 8) * (b << 8 >> 8); }
__LW_INLINE unsigned __umul24(unsigned a, unsigned b) { return (a & 0xffffff) * (b & 0xffffff); }
__LW_INLINE int __mulhi(int a, int b) { return __lw_i64(a) * b >> 32; }
__LW_INLINE unsigned __umulhi(unsigned a, unsigned b) { return __lw_u64(a) * b >> 32; }
__LW_INLINE __lw_u64 __umul64hi(__lw_u64 a, __lw_u64 b) { return __lw_umul_high(a, b); }
__LW_INLINE long long __mul64hi(long long a, long long b) { return __lw_mul_high(a, b); }

__LW_INLINE int __hadd(int a, int b) { return (a & b) + ((a ^ b) >> 1); }
__LW_INLINE int __rhadd(int a, int b) { return (a | b) - ((a ^ b) >> 1); }
__LW_INLINE unsigned __uhadd(unsigned a, unsigned b) { return (a & b) + ((a ^ b) >> 1); }
__LW_INLINE unsigned __urhadd(unsigned a, unsigned b) { return (a | b) - ((a ^ b) >> 1); }
__LW_INLINE unsigned __sad(int a, int b, unsigned sum) { return sum + (a > b ? a - b : b - a); }
__LW_INLINE unsigned __usad(unsigned a, unsigned b, unsigned sum) { return sum + (a > b ? a - b : b - a); }

__LW_INLINE unsigned __byte_perm(unsigned low, unsigned high, unsigned selector) {
    __lw_u64 bytes = __lw_u64(high) << 32 | low;
    unsigned result = 0;
#pragma unroll
    for (int i = 0; i < 4; i++) result |= (bytes >> 8 * (selector >> 4 * i & 7) & 0xff) << 8 * i;
    return result;
}

__LW_INLINE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned shift) {
    return __builtin_elementwise_fshl(high, low, shift);
}
__LW_INLINE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned shift) {
    return __builtin_elementwise_fshr(high, low, shift);
}
__LW_INLINE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_l(low, high, shift) : low;
}
__LW_INLINE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned shift) {
    return shift < 32 ? __funnelshift_r(low, high, shift) : high;
}

#define __LW_DOT_PRODUCTS(T, Shorts, Bytes)                                                      \
    __LW_INLINE T __dp4a(Bytes a, Bytes b, T sum) {                                              \
        return sum + a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w;                              \
    }                                                                                            \
    __LW_INLINE T __dp2a_lo(Shorts a, Bytes b, T sum) { return sum + a.x * b.x + a.y * b.y; }    \
    __LW_INLINE T __dp2a_hi(Shorts a, Bytes b, T sum) { return sum + a.x * b.z + a.y * b.w; }    \
    __LW_PACKED_DOT(__dp4a, T, Bytes, Bytes)                                                     \
    __LW_PACKED_DOT(__dp2a_lo, T, Shorts, Bytes)                                                 \
    __LW_PACKED_DOT(__dp2a_hi, T, Shorts, Bytes)
#define __LW_PACKED_DOT(name, T, A, B) \
    __LW_INLINE T name(T a, T b, T sum) { return name(__builtin_bit_cast(A, a), __builtin_bit_cast(B, b), sum); }
__LW_DOT_PRODUCTS(int, short2, char4)
__LW_DOT_PRODUCTS(unsigned, ushort2, uchar4)

__LW_INLINE int abs(int x) { return x < 0 ? -x : x; }
__LW_INLINE long abs(long x) { return x < 0 ? -x : x; }
__LW_INLINE long long abs(long long x) { return x < 0 ? -x : x; }
__LW_INLINE long labs(long x) { return abs(x); }
__LW_INLINE long long llabs(long long x) { return abs(x); }

// The host's copy is a template, which gives way to a program's own function of that name.
#define __LW_ON_BOTH_SIDES(Result, name, parameters, ...)            \
    __LW_INLINE Result name parameters { return __VA_ARGS__; }       \
    template <int = 0> __host__ inline Result name parameters { return __VA_ARGS__; }

#define __LW_MIN_MAX(min, max, T, A, B, smaller, larger)             \
    __LW_ON_BOTH_SIDES(T, min, (A a, B b), smaller((T)a, (T)b))      \
    __LW_ON_BOTH_SIDES(T, max, (A a, B b), larger((T)a, (T)b))
#define __LW_INTEGER_MIN_MAX(min, max, T, A, B) \
    __LW_MIN_MAX(min, max, T, A, B, __builtin_elementwise_min, __builtin_elementwise_max)
#define __LW_MIXED_MIN_MAX(T)                                          \
    __LW_INTEGER_MIN_MAX(min, max, T, T, T)                            \
    __LW_INTEGER_MIN_MAX(min, max, unsigned T, unsigned T, unsigned T) \
    __LW_INTEGER_MIN_MAX(min, max, unsigned T, unsigned T, T)          \
    __LW_INTEGER_MIN_MAX(min, max, unsigned T, T, unsigned T)

__LW_MIXED_MIN_MAX(int)
__LW_MIXED_MIN_MAX(long)
__LW_MIXED_MIN_MAX(long long)
__LW_INTEGER_MIN_MAX(umin, umax, unsigned, unsigned, unsigned)
__LW_INTEGER_MIN_MAX(llmin, llmax, __lw_i64, __lw_i64, __lw_i64)
__LW_INTEGER_MIN_MAX(ullmin, ullmax, __lw_u64, __lw_u64, __lw_u64)
__LW_MIN_MAX(min, max, float, float, float, __builtin_fminf, __builtin_fmaxf)
__LW_MIN_MAX(min, max, double, double, double, __builtin_fmin, __builtin_fmax)
__LW_MIN_MAX(min, max, double, float, double, __builtin_fmin, __builtin_fmax)
__LW_MIN_MAX(min, max, double, double, float, __builtin_fmin, __builtin_fmax)
