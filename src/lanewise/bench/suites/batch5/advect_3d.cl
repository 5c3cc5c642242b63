// One upwind step of a tracer in a wind, in double. The tracer has a halo of one cell on each side.
#pragma OPENCL EXTENSION cl_khr_fp64 : enable

double upwind(double speed, double behind, double here, double ahead)
{
    return speed * (speed > 0.0 ? here - behind : ahead - here);
}

__kernel void advect_3d(__global const double *tracer, __global const double *u,
                        __global const double *v, __global const double *w, __global double *after,
                        int nx, int ny, int nz, double dt)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    int z = get_global_id(2);
    if (x >= nx || y >= ny || z >= nz)
        return;

    int row = nx + 2, plane = row * (ny + 2);
    int cell = (z * ny + y) * nx + x, i = (z + 1) * plane + (y + 1) * row + x + 1;
    double here = tracer[i];
    after[cell] = here - dt * (upwind(u[cell], tracer[i - 1], here, tracer[i + 1]) +
                               upwind(v[cell], tracer[i - row], here, tracer[i + row]) +
                               upwind(w[cell], tracer[i - plane], here, tracer[i + plane]));
}
