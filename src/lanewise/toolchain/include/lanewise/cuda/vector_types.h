// char1 to double4, their make_ functions, and dim3. Usable from C, C++ and device code.
#pragma once
#include "qualifiers.h"

#define __LW_VECTOR4(name, T, alignment)                                          \
    typedef struct __align__(alignment) name { T x, y, z, w; } name;              \
    static __LW_BOTH name make_##name(T x, T y, T z, T w) { name v = {x, y, z, w}; return v; }

#define __LW_VECTORS(name, T)                                                     \
    typedef struct name##1 { T x; } name##1;                                      \
    typedef struct __align__(2 * sizeof(T)) name##2 { T x, y; } name##2;          \
    typedef struct name##3 { T x, y, z; } name##3;                                \
    static __LW_BOTH name##1 make_##name##1(T x) { name##1 v = {x}; return v; }   \
    static __LW_BOTH name##2 make_##name##2(T x, T y) { name##2 v = {x, y}; return v; } \
    static __LW_BOTH name##3 make_##name##3(T x, T y, T z) { name##3 v = {x, y, z}; return v; } \
    __LW_VECTOR4(name##4, T, sizeof(T) < 4 ? 4 * sizeof(T) : 16)

#define __LW_WIDE_VECTORS(name, T) \
    __LW_VECTORS(name, T) __LW_VECTOR4(name##4_16a, T, 16) __LW_VECTOR4(name##4_32a, T, 32)

__LW_VECTORS(char, signed char)
__LW_VECTORS(uchar, unsigned char)
__LW_VECTORS(short, short)
__LW_VECTORS(ushort, unsigned short)
__LW_VECTORS(int, int)
__LW_VECTORS(uint, unsigned)
__LW_VECTORS(float, float)
__LW_WIDE_VECTORS(long, long)
__LW_WIDE_VECTORS(ulong, unsigned long)
__LW_WIDE_VECTORS(longlong, long long)
__LW_WIDE_VECTORS(ulonglong, unsigned long long)
__LW_WIDE_VECTORS(double, double)

typedef struct dim3 {
    unsigned x, y, z;
#ifdef __cplusplus
    __LW_BOTH constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {}
    __LW_BOTH constexpr dim3(uint3 v) : x(v.x), y(v.y), z(v.z) {}
    __LW_BOTH constexpr operator uint3() const { return {x, y, z}; }
#endif
} dim3;
