// Moves each point to the weighted mean of the points within a radius, staged in local tiles.
#define TILE 96

typedef struct {
    float x, y, weight;
} Sample;

__kernel void mean_shift(__global const Sample *samples, __global float2 *moved, int n,
                         float radius)
{
    __local Sample tile[TILE];

    int tid = get_local_id(0);
    int i = get_global_id(0);
    Sample self = samples[i < n ? i : 0];
    float x = 0.0f, y = 0.0f, total = 0.0f;
    for (int base = 0; base < n; base += TILE) {
        if (base + tid < n)
            tile[tid] = samples[base + tid];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int j = 0; j < min(TILE, n - base); j++) {
            float dx = tile[j].x - self.x, dy = tile[j].y - self.y;
            if (dx * dx + dy * dy < radius * radius) {
                x += tile[j].weight * tile[j].x;
                y += tile[j].weight * tile[j].y;
                total += tile[j].weight;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    if (i < n)
        moved[i] = (float2)(x / total, y / total);
}
