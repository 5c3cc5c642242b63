// 5x5 convolution with zeros outside the image; a group stages its tile and halo in local memory.
#define TILE 16
#define RADIUS 2
#define SIDE (TILE + 2 * RADIUS)

__kernel void convolve_tiled(__global const float *image, __global const float *weights,
                             __global float *out, int width, int height)
{
    __local float tile[SIDE][SIDE];

    int tx = get_local_id(0), ty = get_local_id(1);
    int left = get_group_id(0) * TILE, top = get_group_id(1) * TILE;
    for (int k = ty * TILE + tx; k < SIDE * SIDE; k += TILE * TILE) {
        int row = k / SIDE, col = k % SIDE;
        int x = left + col - RADIUS, y = top + row - RADIUS;
        tile[row][col] = x >= 0 && x < width && y >= 0 && y < height ? image[y * width + x] : 0.0f;
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    float sum = 0.0f;
    for (int dy = 0; dy <= 2 * RADIUS; dy++)
        for (int dx = 0; dx <= 2 * RADIUS; dx++)
            sum += weights[dy * (2 * RADIUS + 1) + dx] * tile[ty + dy][tx + dx];
    if (left + tx < width && top + ty < height)
        out[(top + ty) * width + left + tx] = sum;
}
