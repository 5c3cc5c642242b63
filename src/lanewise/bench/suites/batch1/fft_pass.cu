// One radix-2 pass of a Stockham FFT: joins transforms of length `span`, a butterfly per thread.
extern "C" __global__ void fft_pass(const float2 *in, float2 *out, int pairs, int span)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= pairs)
        return;

    int k = i & (span - 1);
    float angle = -3.14159265f * k / span;
    float c = cosf(angle), s = sinf(angle);
    float2 a = in[i], b = in[i + pairs];
    float2 turned = make_float2(b.x * c - b.y * s, b.x * s + b.y * c);
    int j = 2 * i - k;
    out[j] = make_float2(a.x + turned.x, a.y + turned.y);
    out[j + span] = make_float2(a.x - turned.x, a.y - turned.y);
}
