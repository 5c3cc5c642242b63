// A 27-point weighted mean over the interior of a volume.
__kernel void smooth_3d(__global const float *in, __global const float *weights,
                        __global float *out, int nx, int ny, int nz)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    if (x >= nx - 2 || y >= ny - 2 || z >= nz - 2)
        return;

    float sum = 0.0f;
    for (int k = 0; k < 3; k++)
        for (int j = 0; j < 3; j++)
            for (int i = 0; i < 3; i++)
                sum += weights[(k * 3 + j) * 3 + i] * in[((z + k) * ny + y + j) * nx + x + i];
    out[(z * (ny - 2) + y) * (nx - 2) + x] = sum;
}
