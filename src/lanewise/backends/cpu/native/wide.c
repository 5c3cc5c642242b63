// LLVM calls these to divide 128-bit integers, and to convert them to and from floats.
#include "runtime.h"

typedef unsigned __int128 u128;
typedef __int128 i128;

static int bit_length(u128 x) {
    return x >> 64 ? 128 - __builtin_clzll(x >> 64) : x ? 64 - __builtin_clzll(x) : 0;
}

static u128 magnitude(i128 x) { return x < 0 ? -(u128)x : x; }

u128 __udivti3(u128 a, u128 b) {
    if (!b) return -1;
    if (!((a | b) >> 64)) return (u64)a / (u64)b;
    u128 quotient = 0;
    for (int bit = bit_length(a) - bit_length(b); bit >= 0; bit--)
        if (a >= b << bit) a -= b << bit, quotient |= (u128)1 << bit;
    return quotient;
}

i128 __divti3(i128 a, i128 b) {
    u128 quotient = __udivti3(magnitude(a), magnitude(b));
    return (a ^ b) < 0 ? -quotient : quotient;
}

u128 __umodti3(u128 a, u128 b) { return a - __udivti3(a, b) * b; }
i128 __modti3(i128 a, i128 b) { return a - (u128)__divti3(a, b) * b; }

// The top 64 bits, with a last bit that says whether any were dropped, round as the whole would.
#define FROM_WIDE(T, letter)                                                    \
    T __floatunti##letter##f(u128 x) {                                          \
        int extra = bit_length(x >> 64);                                        \
        u64 top = x >> extra | (x >> extra << extra != x);                      \
        return (T)top * (T)(1ull << extra / 2) * (T)(1ull << (extra + 1) / 2);  \
    }                                                                           \
    T __floatti##letter##f(i128 x) { return (x < 0 ? -1 : 1) * __floatunti##letter##f(magnitude(x)); }
FROM_WIDE(float, s)
FROM_WIDE(double, d)

u128 __fixunsdfti(double x) {
    if (!(x > 0 && x < 0x1p128)) return 0;  // the caller saturates
    u64 high = x * 0x1p-64;
    return (u128)high << 64 | (u64)(x - high * 0x1p64);
}

i128 __fixdfti(double x) { return x < 0 ? -__fixunsdfti(-x) : __fixunsdfti(x); }
u128 __fixunssfti(float x) { return __fixunsdfti(x); }
i128 __fixsfti(float x) { return __fixdfti(x); }
