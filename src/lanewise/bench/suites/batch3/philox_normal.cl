// Four normal random numbers per work-item: Philox 4x32-10, then Box and Muller's method.
float unit(uint bits)
{
    return ((bits >> 9) + 0.5f) * (1.0f / 8388608.0f);
}

__kernel void philox_normal(__global float4 *out, int n, uint seed)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    uint a = i, b = 0, c = 0, d = 0, key0 = seed, key1 = 0;
    for (int pass = 0; pass < 10; pass++) {
        uint high0 = mul_hi(0xd2511f53u, a), low0 = 0xd2511f53u * a;
        uint high1 = mul_hi(0xcd9e8d57u, c), low1 = 0xcd9e8d57u * c;
        a = high1 ^ b ^ key0;
        b = low1;
        c = high0 ^ d ^ key1;
        d = low0;
        key0 += 0x9e3779b9u;
        key1 += 0xbb67ae85u;
    }
    float r0 = sqrt(-2.0f * log(unit(a))), turn0 = 6.2831853f * unit(b);
    float r1 = sqrt(-2.0f * log(unit(c))), turn1 = 6.2831853f * unit(d);
    out[i] = (float4)(r0 * cos(turn0), r0 * sin(turn0), r1 * cos(turn1), r1 * sin(turn1));
}
