// Complex numbers as float2 and double2. Usable from C, C++ and device code.
#pragma once
#include "lanewise/cuda/vector_types.h"

typedef float2 cuFloatComplex, cuComplex;
typedef double2 cuDoubleComplex;

// Division and magnitude scale by the larger part first, so that squares do not overflow.
#define __LW_COMPLEX(C, R, f)                                                                     \
    static __LW_BOTH C make_##C(R re, R im) { return make_##R##2(re, im); }                       \
    static __LW_BOTH R cuCreal##f(C a) { return a.x; }                                            \
    static __LW_BOTH R cuCimag##f(C a) { return a.y; }                                            \
    static __LW_BOTH C cuConj##f(C a) { return make_##C(a.x, -a.y); }                             \
    static __LW_BOTH C cuCadd##f(C a, C b) { return make_##C(a.x + b.x, a.y + b.y); }             \
    static __LW_BOTH C cuCsub##f(C a, C b) { return make_##C(a.x - b.x, a.y - b.y); }             \
    static __LW_BOTH C cuCmul##f(C a, C b) {                                                      \
        return make_##C(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);                            \
    }                                                                                             \
    static __LW_BOTH C cuCfma##f(C a, C b, C c) { return cuCadd##f(cuCmul##f(a, b), c); }         \
    static __LW_BOTH R __lw_larger_part##f(C a) {                                                 \
        return __builtin_fmax##f(__builtin_fabs##f(a.x), __builtin_fabs##f(a.y));                 \
    }                                                                                             \
    static __LW_BOTH C cuCdiv##f(C a, C b) {                                                      \
        R size = __lw_larger_part##f(b), x = b.x / size, y = b.y / size;                          \
        C top = cuCmul##f(make_##C(a.x / size, a.y / size), make_##C(x, -y));                     \
        return make_##C(top.x / (x * x + y * y), top.y / (x * x + y * y));                        \
    }                                                                                             \
    static __LW_BOTH R cuCabs##f(C a) {                                                           \
        R size = __lw_larger_part##f(a), x = a.x / size, y = a.y / size;                          \
        if (size == 0 || __builtin_isinf(size)) return __builtin_fabs##f(a.x) + __builtin_fabs##f(a.y); \
        return size * __builtin_sqrt##f(x * x + y * y);                                           \
    }

__LW_COMPLEX(cuFloatComplex, float, f)
__LW_COMPLEX(cuDoubleComplex, double, )

static __LW_BOTH cuComplex make_cuComplex(float re, float im) { return make_float2(re, im); }
static __LW_BOTH cuDoubleComplex cuComplexFloatToDouble(cuFloatComplex a) { return make_double2(a.x, a.y); }
static __LW_BOTH cuFloatComplex cuComplexDoubleToFloat(cuDoubleComplex a) {
    return make_float2((float)a.x, (float)a.y);
}
