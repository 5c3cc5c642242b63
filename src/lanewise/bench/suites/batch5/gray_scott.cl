// One step of Gray and Scott's reaction on a torus. Every work-item loads a cell of the local tile,
// and those that are not in its halo compute.
#define SIDE 18

__kernel void gray_scott(__global const float2 *cells, __global float2 *after, int width,
                         int height, float feed, float decay)
{
    __local float u[SIDE][SIDE];
    __local float v[SIDE][SIDE];

    int tx = get_local_id(0), ty = get_local_id(1);
    int x = get_group_id(0) * (SIDE - 2) + tx - 1;
    int y = get_group_id(1) * (SIDE - 2) + ty - 1;
    float2 own = cells[(y + height) % height * width + (x + width) % width];
    u[ty][tx] = own.x;
    v[ty][tx] = own.y;
    barrier(CLK_LOCAL_MEM_FENCE);

    if (tx > 0 && tx < SIDE - 1 && ty > 0 && ty < SIDE - 1 && x < width && y < height) {
        float du = u[ty - 1][tx] + u[ty + 1][tx] + u[ty][tx - 1] + u[ty][tx + 1] - 4.0f * own.x;
        float dv = v[ty - 1][tx] + v[ty + 1][tx] + v[ty][tx - 1] + v[ty][tx + 1] - 4.0f * own.y;
        float reaction = own.x * own.y * own.y;
        own.x += 0.16f * du - reaction + feed * (1.0f - own.x);
        own.y += 0.08f * dv + reaction - (feed + decay) * own.y;
        after[y * width + x] = own;
    }
}
