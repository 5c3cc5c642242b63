// A radix sort's step in each block: a stable split of 256 keys by one bit, through a scan.
#define BLOCK 256

extern "C" __global__ void radix_split(const unsigned *keys, unsigned *out, int n, int bit)
{
    __shared__ unsigned zeros[BLOCK];

    int tid = threadIdx.x, first = blockIdx.x * BLOCK;
    unsigned key = first + tid < n ? keys[first + tid] : 0xffffffffu;
    unsigned set = key >> bit & 1;
    zeros[tid] = 1 - set;
    __syncthreads();

    for (int offset = 1; offset < BLOCK; offset *= 2) {
        unsigned before = tid >= offset ? zeros[tid - offset] : 0;
        __syncthreads();
        zeros[tid] += before;
        __syncthreads();
    }
    int place = set ? zeros[BLOCK - 1] + tid - zeros[tid] : zeros[tid] - 1;
    if (first + place < n)
        out[first + place] = key;
}
