// LLVM calls these where a processor cannot convert half-precision numbers itself.
#include "runtime.h"

_Float16 __truncdfhf2(double x) {
    double size = __builtin_fabs(x);
    u16 bits;
    if (!(size < 65520)) {
        bits = size != size ? 0x7fff : 0x7c00;
    } else {
        // Adding a power of two whose last place is the half's last place rounds to nearest even.
        u64 exponent = __builtin_bit_cast(u64, size < 0x1p-14 ? 0x1p-14 : size) >> 52;
        u64 rounded = __builtin_bit_cast(u64, size + __builtin_bit_cast(double, (exponent + 42) << 52));
        bits = ((exponent - 1009) << 10) + (rounded & 0xfff);
    }
    return __builtin_bit_cast(_Float16, (u16)(bits | (__builtin_bit_cast(u64, x) >> 48 & 0x8000)));
}

_Float16 __truncsfhf2(float x) { return __truncdfhf2(x); }

float __extendhfsf2(_Float16 x) {
    u32 bits = __builtin_bit_cast(u16, x), shifted = (bits & 0x7fff) << 13;
    u32 size = shifted >= 0x7c00 << 13 ? shifted | 0x7f800000
                                      : __builtin_bit_cast(u32, __builtin_bit_cast(float, shifted) * 0x1p112f);
    return __builtin_bit_cast(float, size | (bits & 0x8000) << 16);
}
