// Copies shared out among a group. Each thread's part is done when the call returns.
#pragma once
#include <cooperative_groups.h>

namespace cooperative_groups {

template <class Group, class T, class Size>
__LW_INLINE void memcpy_async(const Group &group, T *dst, const T *src, const Size &bytes) {
    size_t whole = size_t(bytes) / sizeof(T);
    for (size_t i = group.thread_rank(); i < whole; i += group.size())
        __builtin_memcpy((void *)(dst + i), src + i, sizeof(T));
    for (size_t i = whole * sizeof(T) + group.thread_rank(); i < size_t(bytes); i += group.size())
        ((char *)dst)[i] = ((const char *)src)[i];
}

template <class Group, class Size>
__LW_INLINE void memcpy_async(const Group &group, void *dst, const void *src, const Size &bytes) {
    memcpy_async(group, (char *)dst, (const char *)src, bytes);
}

template <class Group, class T>
__LW_INLINE void memcpy_async(const Group &group, T *dst, size_t room, const T *src, size_t count) {
    memcpy_async(group, dst, src, (room < count ? room : count) * sizeof(T));
}

template <class Group> __LW_INLINE void wait(const Group &group) { group.sync(); }
template <unsigned Stages, class Group> __LW_INLINE void wait_prior(const Group &group) {
    group.sync();
}

}  // namespace cooperative_groups
