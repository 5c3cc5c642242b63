// Rounding to the 16-bit floats, by way of float.
#pragma once
#include "../primitives.h"

#define __LW_NARROWING __LW_INLINE __LW_HOST_TOO __attribute__((overloadable))

// A float that rounds to 16 bits as x + error would: an inexact one has its last bit set.
__LW_NARROWING float __lw_odd_float(float x, double error) {
    union { float x; unsigned bits; } u = {x};
    unsigned odd = (u.bits - ((error < 0) != ((int)u.bits < 0))) | 1;
    u.bits = (error < 0) | (error > 0) ? odd : u.bits;
    return u.x;
}
__LW_NARROWING float __lw_odd_float(double x) { return __lw_odd_float((float)x, x - (float)x); }
__LW_NARROWING float __lw_odd_float(float x) { return x; }

// Rounds x up (1), down (-1) or to nearest (0), given the nearest 16-bit float and its bits.
__LW_NARROWING unsigned short __lw_directed_bits(float x, int direction, float nearest,
                                                 unsigned short bits) {
    bool wrong_side = direction > 0 ? nearest < x : (direction < 0) & (nearest > x);
    return bits + wrong_side * (bits >> 15 ? -direction : direction);
}
