// Cooperative groups: the grid, the block, tiles of it, and the threads that run together.
#pragma once
#include <lanewise/cuda/device.h>

#define __LW_GROUP __device__ __LW_MEMBER

__LW_EXTERN int __lw_yield(void) __asm__("sched_yield");

namespace cooperative_groups {

namespace details {

__LW_INLINE unsigned lanes_below() { return (1u << __lw_lane()) - 1; }

// The lane of the member of `mask` that has this rank.
__LW_INLINE unsigned lane_of_rank(unsigned mask, unsigned rank) {
    unsigned lane = 0;
#pragma unroll
    for (unsigned step = 16; step; step /= 2)
        lane += __builtin_popcount(mask & ((1u << (lane + step)) - 1)) <= rank ? step : 0;
    return lane;
}

// Groups shuffle any type that can be copied as bytes, a word at a time.
template <class T> __LW_INLINE T read_lane(unsigned mask, T value, unsigned lane) {
    unsigned words[(sizeof(T) + 3) / 4] = {};
    __builtin_memcpy(words, (const void *)&value, sizeof(T));
#pragma unroll
    for (unsigned &word : words) word = __lw_shuffle(mask, word, lane);
    __builtin_memcpy((void *)&value, words, sizeof(T));
    return value;
}

// One more arrival at a counter that `parties` arrive at in rounds; returns when the round is full.
__LW_INLINE void meet(unsigned long long *counter, unsigned long long parties, bool yield) {
    unsigned long long goal =
        (__atomic_fetch_add(counter, 1, __ATOMIC_RELAXED) / parties + 1) * parties;
    while (__atomic_load_n(counter, __ATOMIC_RELAXED) < goal)
        if (yield) __lw_yield();
}

struct block {
    static __LW_GROUP void sync() { __syncthreads(); }
    static __LW_GROUP unsigned num_threads() { return blockDim.x * blockDim.y * blockDim.z; }
    static __LW_GROUP unsigned thread_rank() {
        return threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z);
    }
};

struct grid {
    // A cooperative launch runs all blocks at once, and passes a counter for them to meet at.
    static __LW_GROUP bool is_valid() { return __lw_launch_value(0) != 0; }
    static __LW_GROUP unsigned long long num_blocks() {
        return 1ull * gridDim.x * gridDim.y * gridDim.z;
    }
    static __LW_GROUP unsigned long long block_rank() {
        return blockIdx.x + gridDim.x * (blockIdx.y + 1ull * gridDim.y * blockIdx.z);
    }
    static __LW_GROUP unsigned long long num_threads() {
        return num_blocks() * block::num_threads();
    }
    static __LW_GROUP unsigned long long thread_rank() {
        return block_rank() * block::num_threads() + block::thread_rank();
    }
    static __LW_GROUP void sync() {
        if (!is_valid()) __lw_fail("synchronizing a grid needs cudaLaunchCooperativeKernel");
        __syncthreads();
        if (block::thread_rank() == 0) {
            __threadfence();
            meet((unsigned long long *)__lw_launch_value(0), num_blocks(), true);
            __threadfence();
        }
        __syncthreads();
    }
};

}  // namespace details

// Any group. The kind is known when the code is inlined, so the tests of it cost nothing.
class thread_group {
  public:
    enum __kind { __lanes, __block, __grid };
    __LW_GROUP thread_group(__kind kind, unsigned mask = 0) : __of(kind), __mask(mask) {}

    __LW_GROUP unsigned long long num_threads() const {
        return __of == __grid    ? details::grid::num_threads()
               : __of == __block ? details::block::num_threads()
                                 : __builtin_popcount(__mask);
    }
    __LW_GROUP unsigned long long size() const { return num_threads(); }
    __LW_GROUP unsigned long long thread_rank() const {
        return __of == __grid    ? details::grid::thread_rank()
               : __of == __block ? details::block::thread_rank()
                                 : __builtin_popcount(__mask & details::lanes_below());
    }
    __LW_GROUP void sync() const {
        if (__of == __grid) details::grid::sync();
        else if (__of == __block) __syncthreads();
        else __syncwarp(__mask);
    }

    __kind __of;
    unsigned __mask;
};

class thread_block : public thread_group, public details::block {
  public:
    __LW_GROUP thread_block() : thread_group(__block) {}
    using block::num_threads, block::sync, block::thread_rank;
    static __LW_GROUP unsigned size() { return num_threads(); }
    static __LW_GROUP dim3 group_index() { return blockIdx; }
    static __LW_GROUP dim3 thread_index() { return threadIdx; }
    static __LW_GROUP dim3 dim_threads() { return blockDim; }
    static __LW_GROUP dim3 group_dim() { return blockDim; }

    struct arrival_token {};
    __LW_GROUP arrival_token barrier_arrive() const { return {}; }
    __LW_GROUP void barrier_wait(arrival_token &&) const { sync(); }
};

class grid_group : public thread_group, public details::grid {
  public:
    __LW_GROUP grid_group() : thread_group(__grid) {}
    using grid::num_threads, grid::sync, grid::thread_rank;
    static __LW_GROUP unsigned long long size() { return num_threads(); }
    static __LW_GROUP dim3 block_index() { return blockIdx; }
    static __LW_GROUP dim3 dim_blocks() { return gridDim; }
    static __LW_GROUP dim3 group_dim() { return gridDim; }
    static __LW_GROUP dim3 dim_threads() {
        return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
    }
    static __LW_GROUP dim3 thread_index() {
        return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
                blockIdx.z * blockDim.z + threadIdx.z};
    }
};

namespace details {

// The collectives of some lanes of a warp. `Group` maps ranks to lanes and back.
template <class Group> class lanes : public thread_group {
    __LW_GROUP const Group &self() const { return static_cast<const Group &>(*this); }
    unsigned meta_rank, meta_size;

  public:
    __LW_GROUP lanes(unsigned mask, unsigned meta_rank, unsigned meta_size)
        : thread_group(__lanes, mask), meta_rank(meta_rank), meta_size(meta_size) {}

    __LW_GROUP unsigned meta_group_rank() const { return meta_rank; }
    __LW_GROUP unsigned meta_group_size() const { return meta_size; }
    __LW_GROUP void sync() const { __syncwarp(self().__members()); }

    template <class T> __LW_GROUP T shfl(T value, unsigned rank) const {
        return read_lane(self().__members(), value, self().__lane_of(rank));
    }
    template <class T> __LW_GROUP T shfl_up(T value, unsigned delta) const {
        unsigned rank = self().thread_rank();
        return shfl(value, rank >= delta ? rank - delta : rank);
    }
    template <class T> __LW_GROUP T shfl_down(T value, unsigned delta) const {
        unsigned rank = self().thread_rank();
        return shfl(value, rank + delta < self().size() ? rank + delta : rank);
    }
    template <class T> __LW_GROUP T shfl_xor(T value, unsigned bits) const {
        return shfl(value, self().thread_rank() ^ bits);
    }

    __LW_GROUP int any(int vote) const { return __any_sync(self().__members(), vote); }
    __LW_GROUP int all(int vote) const { return __all_sync(self().__members(), vote); }
    __LW_GROUP unsigned ballot(int vote) const {
        return self().__ranks_of(__ballot_sync(self().__members(), vote));
    }
    template <class T> __LW_GROUP unsigned match_any(T value) const {
        return self().__ranks_of(__match_any_sync(self().__members(), value));
    }
    template <class T> __LW_GROUP unsigned match_all(T value, int &same) const {
        return self().__ranks_of(__match_all_sync(self().__members(), value, &same));
    }
};

}  // namespace details

class coalesced_group : public details::lanes<coalesced_group> {
  public:
    __LW_GROUP explicit coalesced_group(unsigned mask, unsigned meta_rank = 0,
                                        unsigned meta_size = 1)
        : lanes(mask, meta_rank, meta_size) {}

    __LW_GROUP unsigned num_threads() const { return __builtin_popcount(__mask); }
    __LW_GROUP unsigned size() const { return num_threads(); }
    __LW_GROUP unsigned thread_rank() const {
        return __builtin_popcount(__mask & details::lanes_below());
    }

    __LW_GROUP unsigned __members() const { return __mask; }
    __LW_GROUP unsigned __lane_of(unsigned rank) const {
        return details::lane_of_rank(__mask, rank);
    }
    __LW_GROUP unsigned __ranks_of(unsigned lanes) const {
        unsigned ranks = 0;
        for (unsigned lane = 0; lane < 32; lane++)
            ranks |= (lanes >> lane & 1) << __builtin_popcount(__mask & ((1u << lane) - 1));
        return ranks;
    }
};

namespace details {

template <unsigned Size> class warp_tile : public lanes<warp_tile<Size>> {
    static __LW_GROUP unsigned first() { return Size == 32 ? 0 : __lw_lane() & -Size; }

  public:
    __LW_GROUP warp_tile(unsigned meta_rank, unsigned meta_size)
        : lanes<warp_tile>(__members(), meta_rank, meta_size) {}

    static __LW_GROUP constexpr unsigned num_threads() { return Size; }
    static __LW_GROUP constexpr unsigned size() { return Size; }
    static __LW_GROUP unsigned thread_rank() { return __lw_lane() & (Size - 1); }

    static __LW_GROUP unsigned __members() { return ~0u >> (32 - Size) << first(); }
    static __LW_GROUP unsigned __lane_of(unsigned rank) { return first() | (rank & (Size - 1)); }
    static __LW_GROUP unsigned __ranks_of(unsigned lanes) { return lanes >> first(); }
};

// A tile of several warps, which meet and trade values in shared memory.
template <unsigned Size> class wide_tile {
    static __LW_GROUP unsigned long long *counter() {
        __shared__ unsigned long long counters[1024 / Size];
        return counters + block::thread_rank() / Size;
    }
    unsigned meta_rank, meta_size;

  public:
    template <class Parent> static __LW_GROUP void __prepare(const Parent &parent) {
        parent.sync();
        if (thread_rank() == 0) *counter() = 0;
        parent.sync();
    }
    __LW_GROUP wide_tile(unsigned meta_rank, unsigned meta_size)
        : meta_rank(meta_rank), meta_size(meta_size) {}

    static __LW_GROUP constexpr unsigned num_threads() { return Size; }
    static __LW_GROUP constexpr unsigned size() { return Size; }
    static __LW_GROUP unsigned thread_rank() { return block::thread_rank() % Size; }
    __LW_GROUP unsigned meta_group_rank() const { return meta_rank; }
    __LW_GROUP unsigned meta_group_size() const { return meta_size; }

    static __LW_GROUP void sync() {
        if (block::num_threads() == Size) return __syncthreads();
        __syncwarp();
        __threadfence_block();
        if (__lw_lane() == 0) meet(counter(), Size / 32, false);
        __threadfence_block();
        __syncwarp();
    }

    // Each warp offers the value of one lane; `use` gets the offers of this tile's warps.
    template <class T, class Use>
    static __LW_GROUP auto __exchange(T value, unsigned lane, Use use) {
        alignas(T) __shared__ char offers[32 * sizeof(T)];
        T *ours = (T *)offers + block::thread_rank() / Size * (Size / 32);
        if (__lw_lane() == lane) ours[thread_rank() / 32] = value;
        sync();
        auto result = use(ours);
        sync();
        return result;
    }
    template <class T> static __LW_GROUP T shfl(T value, unsigned rank) {
        return __exchange(value, rank % 32, [&](T *offers) { return offers[rank % Size / 32]; });
    }
    static __LW_GROUP int any(int vote) {
        return __exchange(__any_sync(~0u, vote), 0, [](int *offers) {
            int found = 0;
            for (unsigned warp = 0; warp < Size / 32; warp++) found |= offers[warp];
            return found;
        });
    }
    static __LW_GROUP int all(int vote) { return !any(!vote); }
};

template <unsigned Size, bool = (Size > 32)> struct tile_of { using type = warp_tile<Size>; };
template <unsigned Size> struct tile_of<Size, true> { using type = wide_tile<Size>; };

}  // namespace details

template <unsigned Size, class Parent = void> class thread_block_tile;

template <unsigned Size> class thread_block_tile<Size, void> : public details::tile_of<Size>::type {
    static_assert(Size && Size <= 1024 && !(Size & (Size - 1)), "a tile's size is a power of two");

  public:
    __LW_GROUP thread_block_tile(unsigned meta_rank, unsigned meta_size)
        : details::tile_of<Size>::type(meta_rank, meta_size) {}
};

template <unsigned Size, class Parent> class thread_block_tile : public thread_block_tile<Size> {
    using thread_block_tile<Size>::thread_block_tile;
};

// Older GPUs need this room for wide tiles.
template <unsigned MaxBlockSize = 1024> struct block_tile_memory {};

__LW_INLINE thread_block this_thread_block() { return {}; }
template <unsigned Size> __LW_INLINE thread_block this_thread_block(block_tile_memory<Size> &) {
    return {};
}
__LW_INLINE grid_group this_grid() { return {}; }
__LW_INLINE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }
__LW_INLINE thread_block_tile<1> this_thread() { return {0, 1}; }

template <class Group> __LW_INLINE void sync(const Group &group) { group.sync(); }
template <class Group> __LW_INLINE void synchronize(const Group &group) { group.sync(); }
template <class Group> __LW_INLINE auto thread_rank(const Group &group) {
    return group.thread_rank();
}
template <class Group> __LW_INLINE auto group_size(const Group &group) { return group.size(); }

template <unsigned Size, class Parent>
__LW_INLINE thread_block_tile<Size, Parent> tiled_partition(const Parent &parent) {
    if constexpr (Size > 32) details::wide_tile<Size>::__prepare(parent);
    return {unsigned(parent.thread_rank() / Size), unsigned((parent.size() + Size - 1) / Size)};
}

__LW_INLINE coalesced_group tiled_partition(const thread_group &parent, unsigned size) {
    if (size == 0 || size > 32 || size & (size - 1))
        __lw_fail("the size of a tile chosen at run time must be 1, 2, 4, 8, 16 or 32");
    unsigned tile = parent.thread_rank() / size, total = parent.size();
    unsigned count = total - tile * size < size ? total - tile * size : size;
    unsigned mask = ~0u >> (32 - count) << (__lw_lane() & -size);
    if (parent.__of == thread_group::__lanes) {
        unsigned first = details::lane_of_rank(parent.__mask, tile * size);
        unsigned last = details::lane_of_rank(parent.__mask, tile * size + count - 1);
        mask = parent.__mask & ~0u << first & ~0u >> (31 - last);
    }
    return coalesced_group(mask, tile, (total + size - 1) / size);
}

template <class Group, class Label>
__LW_INLINE coalesced_group labeled_partition(const Group &parent, Label label) {
    unsigned mask = __lw_match(parent.__members(), (unsigned long long)label);
    unsigned leaders = __ballot_sync(parent.__members(), !(mask & details::lanes_below()));
    return coalesced_group(mask, __builtin_popcount(leaders & ((mask & -mask) - 1)),
                           __builtin_popcount(leaders));
}

template <class Group>
__LW_INLINE coalesced_group binary_partition(const Group &parent, bool side) {
    unsigned members = __ballot_sync(parent.__members(), 1),
             yes = __ballot_sync(parent.__members(), side);
    bool split = yes && yes != members;
    return coalesced_group(side ? yes : members & ~yes, split && side, 1 + split);
}

template <class Group, class Function, class... Arguments>
__LW_INLINE void invoke_one(const Group &group, Function &&function, Arguments &&...arguments) {
    if (group.thread_rank() == 0) function(static_cast<Arguments &&>(arguments)...);
}

template <class Group, class Function, class... Arguments>
__LW_INLINE auto invoke_one_broadcast(const Group &group, Function &&function,
                                      Arguments &&...arguments) {
    __remove_cvref(decltype(function(static_cast<Arguments &&>(arguments)...))) result{};
    if (group.thread_rank() == 0) result = function(static_cast<Arguments &&>(arguments)...);
    return group.shfl(result, 0);
}

}  // namespace cooperative_groups
