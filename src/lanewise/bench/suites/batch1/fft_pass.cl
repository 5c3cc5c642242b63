// One radix-2 pass of a Stockham FFT: joins transforms of length `span`, a butterfly per work-item.
__kernel void fft_pass(__global const float2 *in, __global float2 *out, int pairs, int span)
{
    int i = get_global_id(0);
    if (i >= pairs)
        return;

    int k = i & (span - 1);
    float angle = -3.14159265f * k / span;
    float c = cos(angle), s = sin(angle);
    float2 a = in[i], b = in[i + pairs];
    float2 turned = (float2)(b.x * c - b.y * s, b.x * s + b.y * c);
    int j = 2 * i - k;
    out[j] = (float2)(a.x + turned.x, a.y + turned.y);
    out[j + span] = (float2)(a.x - turned.x, a.y - turned.y);
}
