// __nv_bfloat16 and __nv_bfloat162: the upper half of a float.
#pragma once
#include "cuda_fp16.h"

static __LW_BOTH constexpr unsigned short __lw_bfloat16_bits(float x) {
    unsigned bits = __builtin_bit_cast(unsigned, x);
    unsigned nearest_even = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
    return x == x ? nearest_even : 0x7fff;
}

#define __LW_H __nv_bfloat16
#define __LW_H2 __nv_bfloat162
#define __LW_NAME(before, after) before##bfloat16##after
#define __LW_WIDEN(bits) __builtin_bit_cast(float, unsigned(bits) << 16)
#define __LW_NARROW(x) __lw_bfloat16_bits(x)
#include "lanewise/cuda/narrow_float.h"

typedef __nv_bfloat16 nv_bfloat16;
typedef __nv_bfloat162 nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(1)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
