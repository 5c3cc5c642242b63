// Prefix scans across a tile or a coalesced group, and the operators that they and reduce take.
#pragma once
#include <cooperative_groups.h>

namespace cooperative_groups {

#define __LW_OPERATOR(name, expression)                                \
    template <class T> struct name {                                   \
        __LW_GROUP T operator()(T a, T b) const { return expression; } \
    };
__LW_OPERATOR(plus, a + b)
__LW_OPERATOR(less, b < a ? b : a)
__LW_OPERATOR(greater, a < b ? b : a)
__LW_OPERATOR(bit_and, a & b)
__LW_OPERATOR(bit_or, a | b)
__LW_OPERATOR(bit_xor, a ^ b)

namespace details {
template <class Group> constexpr bool is_wide = !__is_base_of(thread_group, Group);

// Folds the totals of a wide tile's first `warps` warps, of which there is at least one.
template <class Group, class T, class Operator>
__LW_INLINE T fold_warps(const Group &group, T scanned, unsigned warps, Operator combine) {
    return group.__exchange(scanned, 31, [&](T *totals) {
        T total = totals[0];
        for (unsigned warp = 1; warp < warps; warp++) total = combine(total, totals[warp]);
        return total;
    });
}
}  // namespace details

template <class Group, class T, class Operator = plus<T>>
__LW_INLINE T inclusive_scan(const Group &group, T value, Operator combine = {}) {
    if constexpr (details::is_wide<Group>) {
        unsigned warp = group.thread_rank() / 32;
        value = inclusive_scan(thread_block_tile<32>(0, 1), value, combine);
        T before = details::fold_warps(group, value, warp, combine);
        return warp ? T(combine(before, value)) : value;
    } else {
        for (unsigned delta = 1; delta < group.size(); delta *= 2) {
            T before = group.shfl_up(value, delta);
            if (group.thread_rank() >= delta) value = combine(before, value);
        }
        return value;
    }
}

template <class Group, class T, class Operator = plus<T>>
__LW_INLINE T exclusive_scan(const Group &group, T value, Operator combine = {}) {
    value = inclusive_scan(group, value, combine);
    T before = value;
    if constexpr (details::is_wide<Group>) {
        unsigned warp = group.thread_rank() / 32;
        T carried =
            group.__exchange(value, 31, [&](T *totals) { return totals[warp ? warp - 1 : 0]; });
        before = thread_block_tile<32>(0, 1).shfl_up(value, 1);
        if (__lw_lane() == 0) before = carried;
    } else {
        before = group.shfl_up(value, 1);
    }
    return group.thread_rank() ? before : T{};
}

}  // namespace cooperative_groups
