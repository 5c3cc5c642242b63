// One explicit step of the heat equation on the interior of a 3-D grid.
extern "C" __global__ void heat_3d(const double *now, double *next, int nx, int ny, int nz,
                                   double alpha)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 1 || y < 1 || z < 1 || x >= nx - 1 || y >= ny - 1 || z >= nz - 1)
        return;

    int i = (z * ny + y) * nx + x, plane = nx * ny;
    double around = now[i - 1] + now[i + 1] + now[i - nx] + now[i + nx]
                  + now[i - plane] + now[i + plane];
    next[i] = now[i] + alpha * (around - 6.0 * now[i]);
}
