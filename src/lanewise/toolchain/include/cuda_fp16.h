// __half and __half2: IEEE 754 binary16.
#pragma once

#define __LW_H __half
#define __LW_H2 __half2
#define __LW_NAME(before, after) before##half##after
#define __LW_WIDEN(bits) float(__builtin_bit_cast(_Float16, (unsigned short)(bits)))
#define __LW_NARROW(x) __builtin_bit_cast(unsigned short, _Float16(x))
#include "lanewise/cuda/narrow_float.h"

typedef __half half, nv_half, __nv_half;
typedef __half2 half2, nv_half2, __nv_half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(1)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
