// A dot product: each warp adds up its products, and adds its sum to the total.
//
//     lanewise run dot_product.cu -- 1000000
#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <stdio.h>

namespace cg = cooperative_groups;

__global__ void dot(const int *a, const int *b, int n, unsigned long long *total) {
    cg::grid_group grid = cg::this_grid();
    unsigned long long sum = 0;
    for (int i = grid.thread_rank(); i < n; i += grid.size()) sum += 1ull * a[i] * b[i];

    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    sum = cg::reduce(warp, sum, cg::plus<unsigned long long>());
    if (warp.thread_rank() == 0) atomicAdd(total, sum);
}

int main(int argc, char **argv) {
    int n = argc > 1 ? atoi(argv[1]) : 100000;
    int *a, *b;
    unsigned long long *total, expected = 0;
    cudaMallocManaged(&a, n * sizeof *a);
    cudaMallocManaged(&b, n * sizeof *b);
    cudaMallocManaged(&total, sizeof *total);
    *total = 0;
    for (int i = 0; i < n; i++) {
        a[i] = i;
        b[i] = i % 7;
        expected += 1ull * a[i] * b[i];
    }

    dot<<<64, 256>>>(a, b, n, total);
    if (cudaError_t error = cudaDeviceSynchronize()) {
        fprintf(stderr, "%s\n", cudaGetErrorString(error));
        return 1;
    }
    printf("the dot product of %d pairs is %llu\n", n, *total);
    bool right = *total == expected;
    cudaFree(a);
    cudaFree(b);
    cudaFree(total);
    return right ? 0 : 1;
}
