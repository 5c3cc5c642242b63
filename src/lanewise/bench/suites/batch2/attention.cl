// Scaled dot-product attention with a running softmax: a work-item per query, a head per grid row.
#define DIM 32
#define TILE 64

__kernel void attention(__global const float *q, __global const float *k, __global const float *v,
                        __global float *out, int length)
{
    __local float keys[TILE][DIM];
    __local float values[TILE][DIM];

    int tid = get_local_id(0), query = get_group_id(0) * TILE + tid;
    int head = get_group_id(1) * length * DIM;
    float own[DIM], sum[DIM];
    for (int d = 0; d < DIM; d++) {
        own[d] = query < length ? q[head + query * DIM + d] * rsqrt((float)DIM) : 0.0f;
        sum[d] = 0.0f;
    }

    float top = -1e30f, total = 0.0f;
    for (int base = 0; base < length; base += TILE) {
        if (base + tid < length)
            for (int d = 0; d < DIM; d++) {
                keys[tid][d] = k[head + (base + tid) * DIM + d];
                values[tid][d] = v[head + (base + tid) * DIM + d];
            }
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < TILE && base + j < length; j++) {
            float score = 0.0f;
            for (int d = 0; d < DIM; d++)
                score += own[d] * keys[j][d];
            float higher = fmax(top, score);
            float fade = exp(top - higher), weight = exp(score - higher);
            total = total * fade + weight;
            for (int d = 0; d < DIM; d++)
                sum[d] = sum[d] * fade + weight * values[j][d];
            top = higher;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (query < length)
        for (int d = 0; d < DIM; d++)
            out[head + query * DIM + d] = sum[d] / total;
}
