// Each block sorts 256 keys in shared memory.
#define BLOCK 256

extern "C" __global__ void bitonic_sort(const unsigned *keys, unsigned *sorted, int n)
{
    __shared__ unsigned cells[BLOCK];

    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    cells[tid] = i < n ? keys[i] : 0xffffffffu;
    __syncthreads();

    for (int size = 2; size <= BLOCK; size <<= 1) {
        for (int stride = size >> 1; stride > 0; stride >>= 1) {
            int partner = tid ^ stride;
            if (partner > tid) {
                unsigned a = cells[tid], b = cells[partner];
                if ((a > b) == ((tid & size) == 0)) {
                    cells[tid] = b;
                    cells[partner] = a;
                }
            }
            __syncthreads();
        }
    }
    if (i < n)
        sorted[i] = cells[tid];
}
