// Enciphers pairs of words with XTEA, in a grid-stride loop.
extern "C" __global__ void xtea(const uint2 *plain, const unsigned *key, uint2 *cipher, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x) {
        unsigned a = plain[i].x, b = plain[i].y, sum = 0;
        for (int cycle = 0; cycle < 32; cycle++) {
            a += (((b << 4) ^ (b >> 5)) + b) ^ (sum + key[sum & 3]);
            sum += 0x9e3779b9u;
            b += (((a << 4) ^ (a >> 5)) + a) ^ (sum + key[(sum >> 11) & 3]);
        }
        cipher[i] = make_uint2(a, b);
    }
}
