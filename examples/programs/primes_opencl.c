// Counts primes by trial division, with the OpenCL host API.
//
//     lanewise run primes_opencl.c
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>

static const char *source =
    "kernel void count_primes(global uint *count) {\n"
    "    uint n = get_global_id(0), divisor = 2;\n"
    "    while (divisor * divisor <= n && n % divisor) divisor++;\n"
    "    if (n > 1 && divisor * divisor > n) atomic_inc(count);\n"
    "}\n";

static void check(cl_int status) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "OpenCL error %d\n", status);
    exit(1);
}

int main(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL));
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(clBuildProgram(program, 1, &device, NULL, NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "count_primes", &status);
    check(status);

    cl_uint count = 0;
    size_t limit = 102400;
    cl_mem counter = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof count, &count, &status);
    check(clSetKernelArg(kernel, 0, sizeof counter, &counter));
    check(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &limit, NULL, 0, NULL, NULL));
    check(clEnqueueReadBuffer(queue, counter, CL_TRUE, 0, sizeof count, &count, 0, NULL, NULL));
    printf("%u primes below %zu\n", count, limit);

    clReleaseMemObject(counter);
    clReleaseKernel(kernel);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
