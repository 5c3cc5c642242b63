// OpenCL C's types, constants and work-item functions. The overloaded built-ins are generated
// from the tables in toolchain/opencl/.
#pragma clang system_header
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#include "../math/integer.h"
#include "../math/library.h"
#include "../math/narrow.h"

#define __LW_BUILTIN __LW_INLINE __attribute__((overloadable))
#define __OPENCL_VERSION__ __OPENCL_C_VERSION__

typedef unsigned char uchar;
typedef unsigned short ushort;
typedef unsigned int uint;
typedef unsigned long ulong;
typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;
typedef __INTPTR_TYPE__ intptr_t;
typedef __UINTPTR_TYPE__ uintptr_t;
typedef uint cl_mem_fence_flags;

#define __LW_VECTOR(T, n) typedef T T##n __attribute__((ext_vector_type(n)));
#define __LW_VECTORS(T) __LW_VECTOR(T, 2) __LW_VECTOR(T, 3) __LW_VECTOR(T, 4) __LW_VECTOR(T, 8) __LW_VECTOR(T, 16)
__LW_VECTORS(char) __LW_VECTORS(uchar) __LW_VECTORS(short) __LW_VECTORS(ushort)
__LW_VECTORS(int) __LW_VECTORS(uint) __LW_VECTORS(long) __LW_VECTORS(ulong)
__LW_VECTORS(float) __LW_VECTORS(double)

#define __kernel_exec(size, type) __kernel __attribute__((work_group_size_hint(size, 1, 1), vec_type_hint(type)))
#define kernel_exec __kernel_exec
#define NULL ((void *)0)

#define CHAR_BIT 8
#define CHAR_MAX 127
#define CHAR_MIN (-127 - 1)
#define SCHAR_MAX CHAR_MAX
#define SCHAR_MIN CHAR_MIN
#define UCHAR_MAX 255
#define SHRT_MAX 32767
#define SHRT_MIN (-32767 - 1)
#define USHRT_MAX 65535
#define INT_MAX 2147483647
#define INT_MIN (-2147483647 - 1)
#define UINT_MAX 0xffffffffU
#define LONG_MAX 0x7fffffffffffffffL
#define LONG_MIN (-0x7fffffffffffffffL - 1)
#define ULONG_MAX 0xffffffffffffffffUL

#define FLT_RADIX 2
#define DBL_RADIX 2
#define FLT_DIG __FLT_DIG__
#define FLT_MANT_DIG __FLT_MANT_DIG__
#define FLT_MAX_10_EXP __FLT_MAX_10_EXP__
#define FLT_MAX_EXP __FLT_MAX_EXP__
#define FLT_MIN_10_EXP __FLT_MIN_10_EXP__
#define FLT_MIN_EXP __FLT_MIN_EXP__
#define FLT_MAX __FLT_MAX__
#define FLT_MIN __FLT_MIN__
#define FLT_EPSILON __FLT_EPSILON__
#define DBL_DIG __DBL_DIG__
#define DBL_MANT_DIG __DBL_MANT_DIG__
#define DBL_MAX_10_EXP __DBL_MAX_10_EXP__
#define DBL_MAX_EXP __DBL_MAX_EXP__
#define DBL_MIN_10_EXP __DBL_MIN_10_EXP__
#define DBL_MIN_EXP __DBL_MIN_EXP__
#define DBL_MAX __DBL_MAX__
#define DBL_MIN __DBL_MIN__
#define DBL_EPSILON __DBL_EPSILON__
#define MAXFLOAT FLT_MAX
#define HUGE_VALF __builtin_inff()
#define HUGE_VAL __builtin_inf()
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define FP_ILOGB0 INT_MIN
#define FP_ILOGBNAN INT_MAX
#define FP_FAST_FMAF 1
#define FP_FAST_FMA 1

#define M_E 2.718281828459045
#define M_LOG2E 1.4426950408889634
#define M_LOG10E 0.4342944819032518
#define M_LN2 0.6931471805599453
#define M_LN10 2.302585092994046
#define M_PI 3.141592653589793
#define M_PI_2 1.5707963267948966
#define M_PI_4 0.7853981633974483
#define M_1_PI 0.3183098861837907
#define M_2_PI 0.6366197723675814
#define M_2_SQRTPI 1.1283791670955126
#define M_SQRT2 1.4142135623730951
#define M_SQRT1_2 0.7071067811865476
#define M_E_F 2.7182817f
#define M_LOG2E_F 1.442695f
#define M_LOG10E_F 0.4342945f
#define M_LN2_F 0.6931472f
#define M_LN10_F 2.3025851f
#define M_PI_F 3.1415927f
#define M_PI_2_F 1.5707964f
#define M_PI_4_F 0.7853982f
#define M_1_PI_F 0.31830987f
#define M_2_PI_F 0.63661975f
#define M_2_SQRTPI_F 1.1283792f
#define M_SQRT2_F 1.4142135f
#define M_SQRT1_2_F 0.70710677f

// The primitives need their axis as a constant, and a program may compute it.
#define __LW_BY_AXIS(name, primitive, beyond)                                      \
    __LW_BUILTIN size_t name(uint axis) {                                          \
        return axis == 0 ? primitive(0) : axis == 1 ? primitive(1) : axis == 2 ? primitive(2) : beyond; \
    }
__LW_BY_AXIS(get_local_id, __lw_thread, 0)
__LW_BY_AXIS(get_group_id, __lw_block, 0)
__LW_BY_AXIS(get_local_size, __lw_block_size, 1)
__LW_BY_AXIS(get_num_groups, __lw_grid_size, 1)
__LW_BY_AXIS(get_global_offset, __lw_launch_value, 0)

__LW_BUILTIN uint get_work_dim(void) {
    uint given = __lw_launch_value(3);
    if (given) return given;
    return __lw_grid_size(2) * __lw_block_size(2) > 1 ? 3 : __lw_grid_size(1) * __lw_block_size(1) > 1 ? 2 : 1;
}
__LW_BUILTIN size_t get_enqueued_local_size(uint axis) { return get_local_size(axis); }
__LW_BUILTIN size_t get_global_size(uint axis) { return get_num_groups(axis) * get_local_size(axis); }
__LW_BUILTIN size_t __lw_position(uint axis) { return get_group_id(axis) * get_local_size(axis) + get_local_id(axis); }
__LW_BUILTIN size_t get_global_id(uint axis) { return __lw_position(axis) + get_global_offset(axis); }
__LW_BUILTIN size_t get_global_linear_id(void) {
    return (__lw_position(2) * get_global_size(1) + __lw_position(1)) * get_global_size(0) + __lw_position(0);
}
__LW_BUILTIN size_t get_local_linear_id(void) {
    return (__lw_thread(2) * __lw_block_size(1) + __lw_thread(1)) * __lw_block_size(0) + __lw_thread(0);
}
__LW_BUILTIN uint __lw_group_size(void) { return __lw_block_size(0) * __lw_block_size(1) * __lw_block_size(2); }

#define CLK_LOCAL_MEM_FENCE 1
#define CLK_GLOBAL_MEM_FENCE 2

__LW_BUILTIN void barrier(cl_mem_fence_flags flags) {
    int __lw_fences = flags;  // the checker reads this
    __lw_barrier();
}
__LW_BUILTIN void work_group_barrier(cl_mem_fence_flags flags) { barrier(flags); }
__LW_BUILTIN void wait_group_events(int count, event_t *events) {
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
}
__LW_BUILTIN void mem_fence(cl_mem_fence_flags flags) {
    if (flags & CLK_GLOBAL_MEM_FENCE) __atomic_thread_fence(__ATOMIC_SEQ_CST);
    else __atomic_signal_fence(__ATOMIC_SEQ_CST);
}
__LW_BUILTIN void read_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
__LW_BUILTIN void write_mem_fence(cl_mem_fence_flags flags) { mem_fence(flags); }
__LW_BUILTIN void prefetch(const __global void *address, size_t count) {}

#include "groups.h"
#if __OPENCL_C_VERSION__ >= 200
#include "atomics.h"
#endif

// For the generated functions. They hold no double literals, which an option can make floats.
#define __lw_pi (0x3243f6a8885a3UL / (double)0x1000000000000UL)

__LW_BUILTIN ushort __lw_half_bits(float x, int direction) {
    _Float16 nearest = x;
    return __lw_directed_bits(x, direction, nearest, __builtin_astype(nearest, ushort));
}

#define printf __builtin_printf

// The error lands on the line that names the feature.
#define __LW_REFUSE(what) __LW_PRAGMA(GCC error what " are not supported on the cpu device; try an opencl device")
#define __LW_PRAGMA(text) _Pragma(#text)
#define __LW_IMAGE __LW_REFUSE("images and samplers")
#define image1d_t __LW_IMAGE image1d_t
#define image1d_array_t __LW_IMAGE image1d_array_t
#define image1d_buffer_t __LW_IMAGE image1d_buffer_t
#define image2d_t __LW_IMAGE image2d_t
#define image2d_array_t __LW_IMAGE image2d_array_t
#define image3d_t __LW_IMAGE image3d_t
#define sampler_t __LW_IMAGE sampler_t
#define enqueue_kernel __LW_REFUSE("launches from kernels") enqueue_kernel
