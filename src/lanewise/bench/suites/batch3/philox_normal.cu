// Four normal random numbers per thread: Philox 4x32-10, then Box and Muller's method.
__device__ float unit(unsigned bits)
{
    return ((bits >> 9) + 0.5f) * (1.0f / 8388608.0f);
}

extern "C" __global__ void philox_normal(float4 *out, int n, unsigned seed)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    unsigned a = i, b = 0, c = 0, d = 0, key0 = seed, key1 = 0;
    for (int pass = 0; pass < 10; pass++) {
        unsigned high0 = __umulhi(0xd2511f53u, a), low0 = 0xd2511f53u * a;
        unsigned high1 = __umulhi(0xcd9e8d57u, c), low1 = 0xcd9e8d57u * c;
        a = high1 ^ b ^ key0;
        b = low1;
        c = high0 ^ d ^ key1;
        d = low0;
        key0 += 0x9e3779b9u;
        key1 += 0xbb67ae85u;
    }
    float r0 = sqrtf(-2.0f * logf(unit(a))), turn0 = 6.2831853f * unit(b);
    float r1 = sqrtf(-2.0f * logf(unit(c))), turn1 = 6.2831853f * unit(d);
    out[i] = make_float4(r0 * cosf(turn0), r0 * sinf(turn0), r1 * cosf(turn1), r1 * sinf(turn1));
}
