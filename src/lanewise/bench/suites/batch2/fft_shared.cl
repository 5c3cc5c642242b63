// A 256-point FFT per group of 128 work-items, in place in local memory, with a table of twiddles.
#define POINTS 256

uint reverse_byte(uint b)
{
    b = (b & 0xf0) >> 4 | (b & 0x0f) << 4;
    b = (b & 0xcc) >> 2 | (b & 0x33) << 2;
    return (b & 0xaa) >> 1 | (b & 0x55) << 1;
}

__kernel void fft_shared(__global const float2 *in, __global const float2 *twiddles,
                         __global float2 *out)
{
    __local float2 data[POINTS];

    int tid = get_local_id(0), first = get_group_id(0) * POINTS;
    data[reverse_byte(tid)] = in[first + tid];
    data[reverse_byte(tid + POINTS / 2)] = in[first + tid + POINTS / 2];
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int span = 1; span < POINTS; span *= 2) {
        int k = tid % span, i = 2 * (tid - k) + k;
        float2 w = twiddles[k * (POINTS / 2 / span)], a = data[i], b = data[i + span];
        float2 turned = (float2)(b.x * w.x - b.y * w.y, b.x * w.y + b.y * w.x);
        data[i] = (float2)(a.x + turned.x, a.y + turned.y);
        data[i + span] = (float2)(a.x - turned.x, a.y - turned.y);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[first + tid] = data[tid];
    out[first + tid + POINTS / 2] = data[tid + POINTS / 2];
}
