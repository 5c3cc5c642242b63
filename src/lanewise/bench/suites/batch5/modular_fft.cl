// Fourier transforms of 512 integers modulo a prime, by butterflies in local memory. The results
// are in bit-reversed order.
#define N 512
#define PRIME 998244353u

__kernel void modular_fft(__global const uint *signals, __global const uint *roots,
                          __global uint *spectra)
{
    __local uint data[N];

    int tid = get_local_id(0), base = get_group_id(0) * N;
    data[tid] = signals[base + tid];
    data[tid + N / 2] = signals[base + tid + N / 2];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int span = N / 2, step = 1; span > 0; span /= 2, step *= 2) {
        int k = tid & (span - 1), i = 2 * tid - k;
        uint a = data[i], b = data[i + span];
        data[i] = a + b >= PRIME ? a + b - PRIME : a + b;
        data[i + span] = (ulong)(a + PRIME - b) * roots[k * step] % PRIME;
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    spectra[base + tid] = data[tid];
    spectra[base + tid + N / 2] = data[tid + N / 2];
}
