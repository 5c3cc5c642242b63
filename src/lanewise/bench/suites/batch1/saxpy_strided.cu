// y += a x, by a fixed grid that strides over the arrays.
extern "C" __global__ void saxpy_strided(float a, const float *x, float *y, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        y[i] = a * x[i] + y[i];
}
