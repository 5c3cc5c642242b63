// The host's twins of OpenCL C's vector types, and the limits of its numbers.
#pragma once
#include <float.h>
#include <limits.h>

#define __LW_CL_VECTOR(T, n, ...) \
    typedef union __attribute__((aligned(n * sizeof(T)))) { T s[n]; __VA_ARGS__ } T##n;
#define __LW_CL_VECTORS(T)                                                                      \
    __LW_CL_VECTOR(T, 2, struct { T x, y; }; struct { T s0, s1; }; struct { T lo, hi; };)        \
    __LW_CL_VECTOR(T, 4, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3; };                \
                   struct { T##2 lo, hi; };)                                                    \
    __LW_CL_VECTOR(T, 8, struct { T x, y, z, w; }; struct { T s0, s1, s2, s3, s4, s5, s6, s7; }; \
                   struct { T##4 lo, hi; };)                                                    \
    __LW_CL_VECTOR(T, 16, struct { T x, y, z, w; }; struct { T##8 lo, hi; };                    \
                   struct { T s0, s1, s2, s3, s4, s5, s6, s7, s8, s9, sA, sB, sC, sD, sE, sF; };) \
    typedef T##4 T##3;

__LW_CL_VECTORS(cl_char) __LW_CL_VECTORS(cl_uchar) __LW_CL_VECTORS(cl_short)
__LW_CL_VECTORS(cl_ushort) __LW_CL_VECTORS(cl_int) __LW_CL_VECTORS(cl_uint)
__LW_CL_VECTORS(cl_long) __LW_CL_VECTORS(cl_ulong) __LW_CL_VECTORS(cl_half)
__LW_CL_VECTORS(cl_float) __LW_CL_VECTORS(cl_double)

#define CL_CHAR_BIT 8
#define CL_CHAR_MIN INT8_MIN
#define CL_CHAR_MAX INT8_MAX
#define CL_SCHAR_MIN INT8_MIN
#define CL_SCHAR_MAX INT8_MAX
#define CL_UCHAR_MAX UINT8_MAX
#define CL_SHRT_MIN INT16_MIN
#define CL_SHRT_MAX INT16_MAX
#define CL_USHRT_MAX UINT16_MAX
#define CL_INT_MIN INT32_MIN
#define CL_INT_MAX INT32_MAX
#define CL_UINT_MAX UINT32_MAX
#define CL_LONG_MIN INT64_MIN
#define CL_LONG_MAX INT64_MAX
#define CL_ULONG_MAX UINT64_MAX
#define CL_FLT_MIN FLT_MIN
#define CL_FLT_MAX FLT_MAX
#define CL_FLT_EPSILON FLT_EPSILON
#define CL_DBL_MIN DBL_MIN
#define CL_DBL_MAX DBL_MAX
#define CL_DBL_EPSILON DBL_EPSILON
#define CL_MAXFLOAT FLT_MAX
#define CL_INFINITY __builtin_inff()
#define CL_HUGE_VALF __builtin_inff()
#define CL_HUGE_VAL __builtin_inf()
#define CL_NAN __builtin_nanf("")
#define CL_M_E 2.718281828459045
#define CL_M_PI 3.141592653589793
#define CL_M_E_F 2.7182818f
#define CL_M_PI_F 3.1415927f
