// What nvcc gives every .cu file: the runtime API, the device's library and the C library.
#ifndef __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_H__

#ifdef __CUDA__
// First, so that the standard library's `using ::sqrt` takes in the device's overloads.
#include <lanewise/cuda/device.h>

#include <assert.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

// What libstdc++ lets in through <cmath>, programs use without asking.
#include <__algorithm/max.h>
#include <__algorithm/min.h>
#include <cmath>
#include <cstdlib>
#include <initializer_list>
#include <new>
#include <utility>

// The host pass parses device code too, where assert is the C library's.
extern "C" __device__ __attribute__((noreturn)) void __assert_fail(const char *, const char *,
                                                                   unsigned, const char *) noexcept;

#define __NVCC__ 1
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#endif

#include <cuda_runtime_api.h>

#ifdef __cplusplus
#include <lanewise/overloads.h>
#include <lanewise/channels.h>
#endif

#ifdef __CUDA__
#include <lanewise/textures.h>
#include <lanewise/texture_references.h>
#include <lanewise/surfaces.h>

__LW_INLINE void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
    *(unsigned *)handle = value;
}
#endif

#endif
