// Atomic functions. As on a GPU they order nothing else; the scopes all mean the same here.
#pragma once
#include "../primitives.h"

#define __LW_ATOMIC(name, T, builtin)                                                          \
    __LW_INLINE T name(T *address, T value) { return builtin(address, value, __ATOMIC_RELAXED); } \
    __LW_INLINE T name##_block(T *address, T value) { return name(address, value); }           \
    __LW_INLINE T name##_system(T *address, T value) { return name(address, value); }

#define __LW_COMPARE_AND_SWAP(name, T)                                                      \
    __LW_INLINE T name(T *address, T expected, T value) {                                   \
        __atomic_compare_exchange_n(address, &expected, value, false, __ATOMIC_RELAXED,     \
                                    __ATOMIC_RELAXED);                                      \
        return expected;                                                                    \
    }

#define __LW_INTEGER_ATOMICS(T)                     \
    __LW_ATOMIC(atomicAdd, T, __atomic_fetch_add)   \
    __LW_ATOMIC(atomicMin, T, __atomic_fetch_min)   \
    __LW_ATOMIC(atomicMax, T, __atomic_fetch_max)   \
    __LW_ATOMIC(atomicAnd, T, __atomic_fetch_and)   \
    __LW_ATOMIC(atomicOr, T, __atomic_fetch_or)     \
    __LW_ATOMIC(atomicXor, T, __atomic_fetch_xor)   \
    __LW_ATOMIC(atomicExch, T, __atomic_exchange_n) \
    __LW_COMPARE_AND_SWAP(atomicCAS, T)             \
    __LW_COMPARE_AND_SWAP(atomicCAS_block, T)       \
    __LW_COMPARE_AND_SWAP(atomicCAS_system, T)

__LW_INLINE float __lw_exchange_float(float *address, float value, int) {
    unsigned bits = __builtin_bit_cast(unsigned, value);
    return __builtin_bit_cast(float, __atomic_exchange_n((unsigned *)address, bits, __ATOMIC_RELAXED));
}

// No more overloads than CUDA has: programs define the missing ones for themselves.
__LW_INTEGER_ATOMICS(int)
__LW_INTEGER_ATOMICS(unsigned)
__LW_INTEGER_ATOMICS(unsigned long long)
__LW_ATOMIC(atomicSub, int, __atomic_fetch_sub)
__LW_ATOMIC(atomicSub, unsigned, __atomic_fetch_sub)
__LW_ATOMIC(atomicMin, long long, __atomic_fetch_min)
__LW_ATOMIC(atomicMax, long long, __atomic_fetch_max)
__LW_ATOMIC(atomicAnd, long long, __atomic_fetch_and)
__LW_ATOMIC(atomicOr, long long, __atomic_fetch_or)
__LW_ATOMIC(atomicXor, long long, __atomic_fetch_xor)
__LW_ATOMIC(atomicInc, unsigned, __atomic_fetch_uinc)
__LW_ATOMIC(atomicDec, unsigned, __atomic_fetch_udec)
__LW_ATOMIC(atomicAdd, float, __atomic_fetch_add)
__LW_ATOMIC(atomicAdd, double, __atomic_fetch_add)
__LW_ATOMIC(atomicExch, float, __lw_exchange_float)
__LW_COMPARE_AND_SWAP(atomicCAS, unsigned short)
