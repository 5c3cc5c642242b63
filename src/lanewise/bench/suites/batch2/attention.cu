// Scaled dot-product attention with a running softmax: a thread per query, a head per grid row.
#define DIM 32
#define TILE 64

extern "C" __global__ void attention(const float *q, const float *k, const float *v, float *out,
                                     int length)
{
    __shared__ float keys[TILE][DIM];
    __shared__ float values[TILE][DIM];

    int tid = threadIdx.x, query = blockIdx.x * TILE + tid;
    int head = blockIdx.y * length * DIM;
    float own[DIM], sum[DIM];
    for (int d = 0; d < DIM; d++) {
        own[d] = query < length ? q[head + query * DIM + d] * rsqrtf((float)DIM) : 0.0f;
        sum[d] = 0.0f;
    }

    float top = -1e30f, total = 0.0f;
    for (int base = 0; base < length; base += TILE) {
        if (base + tid < length)
            for (int d = 0; d < DIM; d++) {
                keys[tid][d] = k[head + (base + tid) * DIM + d];
                values[tid][d] = v[head + (base + tid) * DIM + d];
            }
        __syncthreads();
        for (int j = 0; j < TILE && base + j < length; j++) {
            float score = 0.0f;
            for (int d = 0; d < DIM; d++)
                score += own[d] * keys[j][d];
            float higher = fmaxf(top, score);
            float fade = expf(top - higher), weight = expf(score - higher);
            total = total * fade + weight;
            for (int d = 0; d < DIM; d++)
                sum[d] = sum[d] * fade + weight * values[j][d];
            top = higher;
        }
        __syncthreads();
    }
    if (query < length)
        for (int d = 0; d < DIM; d++)
            out[head + query * DIM + d] = sum[d] / total;
}
