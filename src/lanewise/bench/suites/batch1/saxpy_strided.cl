// y += a x, by a fixed grid that strides over the arrays.
__kernel void saxpy_strided(float a, __global const float *x, __global float *y, int n)
{
    for (int i = get_global_id(0); i < n; i += get_global_size(0))
        y[i] = a * x[i] + y[i];
}
