// The host's C library, for far arguments and the long tail. It runs one lane at a time.
// Floats use the double functions too, since OpenCL programs may define a sinf of their own.
#pragma once

#define __LW_LIBM(name, ...) \
    __attribute__((const)) __LW_DEVICE __LW_HOST_TOO double __lw_libm_##name(__VA_ARGS__) __asm__(#name);

__LW_LIBM(sin, double)
__LW_LIBM(cos, double)
__LW_LIBM(tan, double)
__LW_LIBM(tgamma, double)
__LW_LIBM(lgamma, double)
__LW_LIBM(j0, double)
__LW_LIBM(j1, double)
__LW_LIBM(y0, double)
__LW_LIBM(y1, double)
__LW_LIBM(jn, int, double)
__LW_LIBM(yn, int, double)
__LW_LIBM(fmod, double, double)
__LW_LIBM(remainder, double, double)
