// CUDA's keywords, as clang's attributes. A .cpp file, which has no device side, drops them.
#pragma once

#ifdef __CUDA__
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __attribute__((device, section("lanewise_managed")))
#else
#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#endif

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __launch_bounds__(...)
#define __maxnreg__(count)
#define __grid_constant__
#define __inline_hint__

#define __LW_MEMBER inline __attribute__((always_inline, nodebug))
#define __LW_BOTH __host__ __device__ __LW_MEMBER
