// The built-in variables, barriers and fences.
#pragma once
#include "../primitives.h"
#include "vector_types.h"

// Properties rather than macros, since programs name their own variables gridDim and blockDim.
#define __LW_COORDINATES(name, primitive)                                                \
    struct __lw_##name {                                                                 \
        __declspec(property(get = __x)) unsigned x;                                      \
        __declspec(property(get = __y)) unsigned y;                                      \
        __declspec(property(get = __z)) unsigned z;                                      \
        __LW_INLINE unsigned __x() { return primitive(0); }                              \
        __LW_INLINE unsigned __y() { return primitive(1); }                              \
        __LW_INLINE unsigned __z() { return primitive(2); }                              \
        __device__ __LW_MEMBER operator uint3() const { return {__x(), __y(), __z()}; }  \
        __device__ __LW_MEMBER operator dim3() const { return {__x(), __y(), __z()}; }   \
        void operator&() const = delete;                                                 \
    };                                                                                   \
    static constexpr __lw_##name name{};

__LW_COORDINATES(threadIdx, __lw_thread)
__LW_COORDINATES(blockIdx, __lw_block)
__LW_COORDINATES(blockDim, __lw_block_size)
__LW_COORDINATES(gridDim, __lw_grid_size)

static constexpr int warpSize = 32;

// Holds a __shared__ variable whose type has a constructor; see toolchain/leniency.py.
template <class T> union __lw_unconstructed {
    T value;
    __device__ __lw_unconstructed() {}
    __device__ ~__lw_unconstructed() {}
};

// clang knows __syncthreads as an NVPTX instruction.
#define __syncthreads __lw_syncthreads
__LW_INLINE void __syncthreads() { __lw_barrier(); }
__LW_INLINE int __syncthreads_count(int predicate) { return __lw_barrier_count(predicate != 0); }
__LW_INLINE int __syncthreads_or(int predicate) { return __syncthreads_count(predicate) != 0; }
__LW_INLINE int __syncthreads_and(int predicate) { return __syncthreads_count(!predicate) == 0; }

__LW_INLINE void __threadfence() { __atomic_thread_fence(__ATOMIC_SEQ_CST); }
__LW_INLINE void __threadfence_system() { __threadfence(); }
// One core runs a whole block, so only the compiler needs telling.
__LW_INLINE void __threadfence_block() { __atomic_signal_fence(__ATOMIC_SEQ_CST); }
