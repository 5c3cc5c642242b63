// Cooperative groups. A thread that sees a wrong value records the line.
#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>
#include <cuda/atomic>
#include <cuda/pipeline>

#include "../expect.h"

namespace cg = cooperative_groups;

__managed__ int wrong_line, sums[8];
#define SEE(...) ((__VA_ARGS__) ? 0 : atomicExch(&wrong_line, __LINE__))

__device__ int size_of(cg::thread_group group) {
    group.sync();
    return group.size();
}

__global__ void tiles() {
    cg::thread_block block = cg::this_thread_block();
    int rank = block.thread_rank(), first = rank / 8 * 8;
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(block);
    SEE(size_of(block) == 64 && size_of(tile) == 8 && size_of(cg::tiled_partition(block, 4)) == 4);
    SEE(tile.meta_group_rank() == rank / 8 && tile.meta_group_size() == 8);
    SEE(tile.shfl(make_int3(0, 0, rank), 3).z == first + 3);
    SEE(tile.shfl_down(rank, 2) == (rank % 8 < 6 ? rank + 2 : rank));
    SEE(tile.ballot(rank % 2) == 0xaa && tile.any(rank == 9) == (first == 8));
    SEE(cg::reduce(tile, rank, cg::plus<int>()) == 8 * first + 28);
    SEE(cg::exclusive_scan(tile, 2) == rank % 8 * 2);
}

__global__ void coalesced() {
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    int lane = warp.thread_rank();
    auto thirds = cg::labeled_partition(warp, lane % 3);
    SEE(thirds.thread_rank() == lane / 3 && thirds.meta_group_size() == 3);
    SEE(cg::reduce(thirds, lane, cg::greater<int>()) == (lane % 3 == 2 ? 29 : 30 + lane % 3));
    SEE(cg::binary_partition(warp, lane < 5).size() == (lane < 5 ? 5 : 27));
    if (lane % 5 == 1) {
        cg::coalesced_group active = cg::coalesced_threads();
        SEE(active.size() == 7 && active.shfl(lane, 2) == 11 && active.ballot(lane > 20) == 0x70);
        SEE(cg::tiled_partition(active, 4).size() == (lane < 20 ? 4 : 3));
    }
}

__global__ void wide_tiles() {
    auto tile = cg::tiled_partition<64>(cg::this_thread_block());
    SEE(cg::reduce(tile, int(threadIdx.x), cg::plus<int>()) ==
        2016 + 4096 * tile.meta_group_rank());
    SEE(cg::exclusive_scan(tile, 1) == threadIdx.x % 64);
}

__global__ void pipelined(const int *in) {
    __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
    __shared__ int stages[2][32];
    auto block = cg::this_thread_block();
    auto pipe = cuda::make_pipeline(block, &state, 32);
    int lane = threadIdx.x % 32;
    for (int round = 0; round < 5; round++) {
        if (threadIdx.x < 32) {
            pipe.producer_acquire();
            cuda::memcpy_async(&stages[round % 2][lane], in + round, sizeof(int), pipe);
            pipe.producer_commit();
        } else {
            pipe.consumer_wait();
            SEE(stages[round % 2][31 - lane] == in[round]);
            pipe.consumer_release();
        }
    }
}

__global__ void whole_grid() {
    cg::grid_group grid = cg::this_grid();
    for (int round = 0; round < 5; round++) {
        cuda::atomic_ref<int, cuda::thread_scope_device>(sums[round]) += round + 1;
        grid.sync();
        SEE(sums[round] == (round + 1) * grid.size());
    }
}

int main() {
    int *address;
    tiles<<<1, dim3(16, 4)>>>();
    coalesced<<<1, 64>>>();
    wide_tiles<<<2, 128>>>();
    OK(cudaLaunchCooperativeKernel(whole_grid, 12, 64, nullptr));
    OK(cudaGetSymbolAddress((void **)&address, sums));
    pipelined<<<1, 64>>>(address);
    OK(cudaDeviceSynchronize());
    EXPECT(sums[4] == 5 * 12 * 64);
    if (wrong_line) printf("wrong at line %d\n", wrong_line);
    FINISH();
}
