// One D2Q9 step on a periodic grid: pull from the neighbours, then collide, or bounce off a solid.
__constant int EAST[9] = {0, 1, 0, -1, 0, 1, -1, -1, 1};
__constant int NORTH[9] = {0, 0, 1, 0, -1, 1, 1, -1, -1};
__constant int OPPOSITE[9] = {0, 3, 4, 1, 2, 7, 8, 5, 6};
__constant float WEIGHT[9] = {4.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9, 1.0f / 9,
                              1.0f / 36, 1.0f / 36, 1.0f / 36, 1.0f / 36};

__kernel void lattice_boltzmann(__global const float *in, __global const uchar *solid,
                                __global float *out, int nx, int ny, float omega)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= nx || y >= ny)
        return;

    float f[9], density = 0.0f, ux = 0.0f, uy = 0.0f;
    for (int d = 0; d < 9; d++) {
        int col = (x - EAST[d] + nx) % nx, row = (y - NORTH[d] + ny) % ny;
        f[d] = in[(d * ny + row) * nx + col];
        density += f[d];
        ux += EAST[d] * f[d];
        uy += NORTH[d] * f[d];
    }
    if (solid[y * nx + x]) {
        for (int d = 0; d < 9; d++)
            out[(d * ny + y) * nx + x] = f[OPPOSITE[d]];
        return;
    }
    ux /= density;
    uy /= density;
    for (int d = 0; d < 9; d++) {
        float along = 3.0f * (EAST[d] * ux + NORTH[d] * uy);
        float shape = 1.0f + along + 0.5f * along * along - 1.5f * (ux * ux + uy * uy);
        out[(d * ny + y) * nx + x] = f[d] + omega * (WEIGHT[d] * density * shape - f[d]);
    }
}
