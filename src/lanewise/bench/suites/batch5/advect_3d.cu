// One upwind step of a tracer in a wind, in double. The tracer has a halo of one cell on each side.
__device__ double upwind(double speed, double behind, double here, double ahead)
{
    return speed * (speed > 0.0 ? here - behind : ahead - here);
}

extern "C" __global__ void advect_3d(const double *tracer, const double *u, const double *v,
                                     const double *w, double *after, int nx, int ny, int nz,
                                     double dt)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x >= nx || y >= ny || z >= nz)
        return;

    int row = nx + 2, plane = row * (ny + 2);
    int cell = (z * ny + y) * nx + x, i = (z + 1) * plane + (y + 1) * row + x + 1;
    double here = tracer[i];
    after[cell] = here - dt * (upwind(u[cell], tracer[i - 1], here, tracer[i + 1]) +
                               upwind(v[cell], tracer[i - row], here, tracer[i + row]) +
                               upwind(w[cell], tracer[i - plane], here, tracer[i + plane]));
}
