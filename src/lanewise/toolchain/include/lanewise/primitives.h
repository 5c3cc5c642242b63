// What the cpu back end provides. Everything else in these headers is ordinary code over it.
// This file and math/ are written in the common subset of CUDA C++ and OpenCL C.
#pragma once

// __LW_INLINE functions have no line table, so a fault inside one is at the user's line.
#ifdef __OPENCL_C_VERSION__
#define __LW_DEVICE
#define __LW_HOST_TOO
#define __LW_EXTERN
#define __LW_INLINE static inline __attribute__((always_inline, nodebug))
#define __LW_TEXT __constant const char *
typedef long __lw_i64;
typedef unsigned long __lw_u64;
#else
#define __LW_DEVICE __attribute__((device, nothrow))
#define __LW_HOST_TOO __attribute__((host))
#define __LW_EXTERN extern "C" __LW_DEVICE
#define __LW_INLINE static inline __attribute__((device, always_inline, nodebug))
#define __LW_TEXT const char *
typedef long long __lw_i64;
typedef unsigned long long __lw_u64;
#endif

#define __LW_PURE __LW_EXTERN __attribute__((const))

__LW_PURE unsigned __lw_thread(int axis);
__LW_PURE unsigned __lw_block(int axis);
__LW_PURE unsigned __lw_block_size(int axis);
__LW_PURE unsigned __lw_grid_size(int axis);
__LW_PURE __lw_u64 __lw_launch_value(int index);  // 0 to 2: the global offset; 3: dimensions
__LW_PURE unsigned __lw_lane(void);

__LW_EXTERN void __lw_barrier(void);
__LW_EXTERN unsigned __lw_barrier_count(int predicate);
__LW_EXTERN void __lw_syncwarp(unsigned mask);
__LW_EXTERN unsigned __lw_active(void);
__LW_EXTERN unsigned __lw_shuffle(unsigned mask, unsigned value, unsigned source_lane);
__LW_EXTERN unsigned __lw_ballot(unsigned mask, int predicate);
__LW_EXTERN unsigned __lw_match(unsigned mask, __lw_u64 value);

// Within 2^-14 of the true value, and exact at zero and infinity.
__LW_PURE float __lw_rsqrt_estimate(float x);

__LW_EXTERN __attribute__((noreturn)) void __lw_fail(__LW_TEXT message);
__LW_EXTERN __attribute__((noreturn)) void __lw_stop(void);
__LW_EXTERN void *__lw_malloc(__SIZE_TYPE__ bytes);
__LW_EXTERN void __lw_free(void *address);
__LW_EXTERN __lw_u64 __lw_clock(void);  // nanoseconds
__LW_EXTERN int __lw_space(const void *address);  // 0 global, 1 shared, 2 local, 3 constant
