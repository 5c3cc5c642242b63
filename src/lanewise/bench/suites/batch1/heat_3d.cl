// One explicit step of the heat equation on the interior of a 3-D grid.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

__kernel void heat_3d(__global const double *now, __global double *next, int nx, int ny, int nz,
                      double alpha)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    if (x < 1 || y < 1 || z < 1 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1)
        return;

    int i = (z * ny + y) * nx + x, plane = nx * ny;
    double around = now[i - 1] + now[i + 1] + now[i - nx] + now[i + nx]
                  + now[i - plane] + now[i + plane];
    next[i] = now[i] + alpha * (around - 6.0 * now[i]);
}
