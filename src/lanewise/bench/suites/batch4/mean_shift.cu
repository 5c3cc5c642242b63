// Moves each point to the weighted mean of the points within a radius, staged in shared tiles.
#define TILE 96

struct Sample {
    float x, y, weight;
};

extern "C" __global__ void mean_shift(const Sample *samples, float2 *moved, int n, float radius)
{
    __shared__ Sample tile[TILE];

    int tid = threadIdx.x;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    Sample self = samples[i < n ? i : 0];
    float x = 0.0f, y = 0.0f, total = 0.0f;
    for (int base = 0; base < n; base += TILE) {
        if (base + tid < n)
            tile[tid] = samples[base + tid];
        __syncthreads();
        for (int j = 0; j < min(TILE, n - base); j++) {
            float dx = tile[j].x - self.x, dy = tile[j].y - self.y;
            if (dx * dx + dy * dy < radius * radius) {
                x += tile[j].weight * tile[j].x;
                y += tile[j].weight * tile[j].y;
                total += tile[j].weight;
            }
        }
        __syncthreads();
    }
    if (i < n)
        moved[i] = make_float2(x / total, y / total);
}
