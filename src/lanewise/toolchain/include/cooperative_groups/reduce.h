// Reductions across a tile or a coalesced group. Every member gets the result.
#pragma once
#include <cooperative_groups/scan.h>

namespace cooperative_groups {

template <class Group, class T, class Operator>
__LW_INLINE auto reduce(const Group &group, T given, Operator combine) {
    __remove_cvref(decltype(combine(given, given))) value = given;
    if constexpr (details::is_wide<Group>) {
        value = reduce(thread_block_tile<32>(0, 1), value, combine);
        return details::fold_warps(group, value, group.size() / 32, combine);
    } else if constexpr (__is_same(Group, coalesced_group)) {
        return group.shfl(inclusive_scan(group, value, combine), group.size() - 1);
    } else {
#pragma unroll
        for (unsigned bit = Group::size() / 2; bit; bit /= 2)
            value = combine(value, group.shfl_xor(value, bit));
        return value;
    }
}

}  // namespace cooperative_groups
