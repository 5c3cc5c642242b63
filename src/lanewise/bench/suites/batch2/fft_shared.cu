// A 256-point FFT per block of 128 threads, in place in shared memory, with a table of twiddles.
#define POINTS 256

__device__ unsigned reverse_byte(unsigned b)
{
    b = (b & 0xf0) >> 4 | (b & 0x0f) << 4;
    b = (b & 0xcc) >> 2 | (b & 0x33) << 2;
    return (b & 0xaa) >> 1 | (b & 0x55) << 1;
}

extern "C" __global__ void fft_shared(const float2 *in, const float2 *twiddles, float2 *out)
{
    __shared__ float2 data[POINTS];

    int tid = threadIdx.x, first = blockIdx.x * POINTS;
    data[reverse_byte(tid)] = in[first + tid];
    data[reverse_byte(tid + POINTS / 2)] = in[first + tid + POINTS / 2];
    __syncthreads();

    for (int span = 1; span < POINTS; span *= 2) {
        int k = tid % span, i = 2 * (tid - k) + k;
        float2 w = twiddles[k * (POINTS / 2 / span)], a = data[i], b = data[i + span];
        float2 turned = make_float2(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        data[i] = make_float2(a.x + turned.x, a.y + turned.y);
        data[i + span] = make_float2(a.x - turned.x, a.y - turned.y);
        __syncthreads();
    }
    out[first + tid] = data[tid];
    out[first + tid + POINTS / 2] = data[tid + POINTS / 2];
}
