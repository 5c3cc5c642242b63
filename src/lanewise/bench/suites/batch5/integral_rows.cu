// The first pass of an integral image: a block scans a row piece by piece, and carries the total.
#define BLOCK 128

extern "C" __global__ void integral_rows(const unsigned char *image, unsigned *sums, int width)
{
    __shared__ unsigned piece[BLOCK];

    int tid = threadIdx.x, base = blockIdx.x * width;
    unsigned carry = 0;
    for (int left = 0; left < width; left += BLOCK) {
        int x = left + tid;
        piece[tid] = x < width ? image[base + x] : 0;
        __syncthreads();
        for (int offset = 1; offset < BLOCK; offset *= 2) {
            unsigned before = tid >= offset ? piece[tid - offset] : 0;
            __syncthreads();
            piece[tid] += before;
            __syncthreads();
        }
        if (x < width)
            sums[base + x] = carry + piece[tid];
        carry += piece[BLOCK - 1];
        __syncthreads();
    }
}
