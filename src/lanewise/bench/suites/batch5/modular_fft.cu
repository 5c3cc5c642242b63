// Fourier transforms of 512 integers modulo a prime, by butterflies in shared memory. The results
// are in bit-reversed order.
#define N 512
#define PRIME 998244353u

extern "C" __global__ void modular_fft(const unsigned *signals, const unsigned *roots,
                                       unsigned *spectra)
{
    __shared__ unsigned data[N];

    int tid = threadIdx.x, base = blockIdx.x * N;
    data[tid] = signals[base + tid];
    data[tid + N / 2] = signals[base + tid + N / 2];
    __syncthreads();

    for (int span = N / 2, step = 1; span > 0; span /= 2, step *= 2) {
        int k = tid & (span - 1), i = 2 * tid - k;
        unsigned a = data[i], b = data[i + span];
        data[i] = a + b >= PRIME ? a + b - PRIME : a + b;
        data[i + span] = (unsigned long long)(a + PRIME - b) * roots[k * step] % PRIME;
        __syncthreads();
    }
    spectra[base + tid] = data[tid];
    spectra[base + tid + N / 2] = data[tid + N / 2];
}
