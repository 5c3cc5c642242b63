// What nvcc, GCC or Visual Studio accept, and clang alone would not.
#include "../expect.h"

const int warpSize = 32;

__device__ double atomicAdd(double *address, double value) { return *address += value; }

struct Point {
    int x = 7;
    __host__ __device__ Point();
    __device__ int *place();
    int twice() const;
};

Point::Point() {}
int *Point::place() { return &x; }
__host__ __device__ int Point::twice() const { return 2 * x; }

__host__ __device__ int only_the_host_calls() { return atoi("3"); }

__global__ void rotate(double *out) {
    __shared__ Point points[warpSize], last;
    __device__ __shared__ int bias;
    *points[threadIdx.x].place() = threadIdx.x;
    if (threadIdx.x == 0) last.x = 100, bias = sizeof points;
#pragma unroll
    __syncthreads();
    atomicAdd(out, points[(threadIdx.x + 1) % warpSize].twice() + last.x + bias);
}

void main() {
    double *out;
    cudaMallocManaged(&out, sizeof *out);
    *out = 0;
    rotate<<<{1, 1}, {warpSize}>>>(out);
    OK(cudaDeviceSynchronize());
    EXPECT(*out == 31 * 32 + 32 * (100 + 128));

    int n = only_the_host_calls();
    int counts[n] = {4,
                     5};
    float grid[n][n] = {};
    EXPECT(counts[1] == 5 && counts[2] == 0 && grid[2][2] == 0 && __LINE__ == 43);
    if (!failures) puts("passed");
}
