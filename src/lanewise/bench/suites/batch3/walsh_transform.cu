// Walsh-Hadamard transforms of 1,024 values, by radix-4 butterflies in shared memory.
#define POINTS 1024

extern "C" __global__ void walsh_transform(const float *in, float *out)
{
    __shared__ float data[POINTS];

    int tid = threadIdx.x, first = blockIdx.x * POINTS;
    for (int i = tid; i < POINTS; i += blockDim.x)
        data[i] = in[first + i];

    for (int stride = POINTS / 4; stride > 0; stride >>= 2) {
        int low = tid & (stride - 1), i = ((tid - low) << 2) + low;
        __syncthreads();
        float a = data[i], b = data[i + stride], c = data[i + 2 * stride], d = data[i + 3 * stride];
        data[i] = (a + b) + (c + d);
        data[i + stride] = (a - b) + (c - d);
        data[i + 2 * stride] = (a + b) - (c + d);
        data[i + 3 * stride] = (a - b) - (c - d);
    }
    __syncthreads();

    for (int i = tid; i < POINTS; i += blockDim.x)
        out[first + i] = data[i];
}
