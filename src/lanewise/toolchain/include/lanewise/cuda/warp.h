// Shuffles, votes, matches and reductions across a warp.
#pragma once
#include "../primitives.h"

__LW_INLINE void __syncwarp(unsigned mask = ~0u) { __lw_syncwarp(mask); }
__LW_INLINE unsigned __activemask() { return __lw_active(); }

__LW_INLINE unsigned __ballot_sync(unsigned mask, int vote) { return __lw_ballot(mask, vote != 0); }
__LW_INLINE int __any_sync(unsigned mask, int vote) { return __ballot_sync(mask, vote) != 0; }
__LW_INLINE int __all_sync(unsigned mask, int vote) { return __ballot_sync(mask, !vote) == 0; }
__LW_INLINE int __uni_sync(unsigned mask, int vote) {
    return __all_sync(mask, vote) | __all_sync(mask, !vote);
}
__LW_INLINE unsigned __ballot(int vote) { return __ballot_sync(__lw_active(), vote); }
__LW_INLINE int __any(int vote) { return __any_sync(__lw_active(), vote); }
__LW_INLINE int __all(int vote) { return __all_sync(__lw_active(), vote); }

// The lane that each kind of shuffle reads, in a warp cut into segments of `width` lanes.
// A lane whose source lies outside its segment reads itself.
__LW_INLINE unsigned __lw_lane_at(int index, int width) {
    return (__lw_lane() & -width) | (index & (width - 1) & 31);
}
__LW_INLINE unsigned __lw_lane_up(unsigned delta, int width) {
    unsigned lane = __lw_lane();
    return (lane & (width - 1)) >= (delta & 31) ? lane - (delta & 31) : lane;
}
__LW_INLINE unsigned __lw_lane_down(unsigned delta, int width) {
    unsigned lane = __lw_lane();
    return (lane & (width - 1)) + (delta & 31) < unsigned(width) ? (lane + delta) & 31 : lane;
}
__LW_INLINE unsigned __lw_lane_xor(int bits, int width) {
    unsigned lane = __lw_lane(), other = lane ^ (bits & 31);  // earlier segments may be read
    return width == 32 || other <= (lane | (width - 1)) ? other : lane;
}

template <class T> __LW_INLINE __lw_u64 __lw_bits_of(T value) {
    if constexpr (sizeof(T) == 8) return __builtin_bit_cast(__lw_u64, value);
    else if constexpr (sizeof(T) == 4) return __builtin_bit_cast(unsigned, value);
    else return __builtin_bit_cast(unsigned short, value);
}

template <class T> __LW_INLINE T __lw_read_lane(unsigned mask, T value, unsigned lane) {
    __lw_u64 bits = __lw_bits_of(value);
    unsigned low = __lw_shuffle(mask, unsigned(bits), lane);
    if constexpr (sizeof(T) == 8) {
        return __builtin_bit_cast(T, __lw_u64(__lw_shuffle(mask, bits >> 32, lane)) << 32 | low);
    } else if constexpr (sizeof(T) == 4) {
        return __builtin_bit_cast(T, low);
    } else {
        return __builtin_bit_cast(T, (unsigned short)low);
    }
}

#define __LW_SHUFFLE(T, name, Offset, source)                                       \
    __LW_INLINE T name##_sync(unsigned mask, T value, Offset offset, int width = 32) { \
        return __lw_read_lane(mask, value, source(offset, width));                  \
    }                                                                               \
    __LW_INLINE T name(T value, Offset offset, int width = 32) {                    \
        return name##_sync(__lw_active(), value, offset, width);                    \
    }

#define __LW_SHUFFLES(T)                                   \
    __LW_SHUFFLE(T, __shfl, int, __lw_lane_at)             \
    __LW_SHUFFLE(T, __shfl_up, unsigned, __lw_lane_up)     \
    __LW_SHUFFLE(T, __shfl_down, unsigned, __lw_lane_down) \
    __LW_SHUFFLE(T, __shfl_xor, int, __lw_lane_xor)

#define __LW_COLLECTIVES(T)                                                 \
    __LW_SHUFFLES(T)                                                        \
    __LW_INLINE unsigned __match_any_sync(unsigned mask, T value) {         \
        return __lw_match(mask, __lw_bits_of(value));                       \
    }                                                                       \
    __LW_INLINE unsigned __match_all_sync(unsigned mask, T value, int *same) { \
        *same = __match_any_sync(mask, value) == __lw_ballot(mask, 1);      \
        return *same ? mask : 0;                                            \
    }

__LW_COLLECTIVES(int)
__LW_COLLECTIVES(unsigned)
__LW_COLLECTIVES(long)
__LW_COLLECTIVES(unsigned long)
__LW_COLLECTIVES(long long)
__LW_COLLECTIVES(unsigned long long)
__LW_COLLECTIVES(float)
__LW_COLLECTIVES(double)

// A butterfly that works for any set of members: after each step a member holds the result for
// its aligned group of lanes, so any member of the neighbouring group can supply the other half.
template <class T, class Combine>
__LW_INLINE T __lw_reduce(unsigned mask, T value, Combine combine) {
    unsigned members = __lw_ballot(mask, 1), lane = __lw_lane();
    if (members == ~0u) {
#pragma unroll
        for (unsigned size = 1; size < 32; size *= 2)
            value = combine(value, __lw_read_lane(mask, value, lane ^ size));
        return value;
    }
    for (unsigned size = 1; size < 32; size *= 2) {
        unsigned others = members & (((1u << size) - 1) << ((lane ^ size) & -size));
        T other = __lw_read_lane(mask, value, others ? __builtin_ctz(others) : lane);
        value = others ? combine(value, other) : value;
    }
    return value;
}

#define __LW_REDUCTION(T, name, expression)                                              \
    __LW_INLINE T __reduce_##name##_sync(unsigned mask, T value) {                       \
        return __lw_reduce(mask, value, [](T a, T b) __attribute__((always_inline, nodebug)) { \
            return expression;                                                           \
        });                                                                              \
    }

__LW_REDUCTION(int, add, a + b)
__LW_REDUCTION(int, min, a < b ? a : b)
__LW_REDUCTION(int, max, a > b ? a : b)
__LW_REDUCTION(unsigned, add, a + b)
__LW_REDUCTION(unsigned, min, a < b ? a : b)
__LW_REDUCTION(unsigned, max, a > b ? a : b)
__LW_REDUCTION(unsigned, and, a & b)
__LW_REDUCTION(unsigned, or, a | b)
__LW_REDUCTION(unsigned, xor, a ^ b)
