// Enciphers pairs of words with XTEA, in a grid-stride loop.
__kernel void xtea(__global const uint2 *plain, __global const uint *key, __global uint2 *cipher,
                   int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0)) {
        uint a = plain[i].x, b = plain[i].y, sum = 0;
        for (int cycle = 0; cycle < 32; cycle++) {
            a += (((b << 4) ^ (b >> 5)) + b) ^ (sum + key[sum & 3]);
            sum += 0x9e3779b9u;
            b += (((a << 4) ^ (a >> 5)) + a) ^ (sum + key[(sum >> 11) & 3]);
        }
        cipher[i] = (uint2)(a, b);
    }
}
