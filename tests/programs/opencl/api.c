// The OpenCL host API. This also passes on PoCL.
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>
#include <string.h>

#include "../expect.h"

static const char *source =
    "kernel void place(global int *out, int2 base) {\n"
    "    size_t x = get_global_id(0), y = get_global_id(1);\n"
    "    out[y * 8 + x] = base.x + base.y * y + x + SHIFT;\n"
    "}\n"
    "kernel void mirror(global int *data, local int *a, local int *b) {\n"
    "    size_t i = get_local_id(0);\n"
    "    a[i] = b[i] = data[get_global_id(0)];\n"
    "    barrier(CLK_LOCAL_MEM_FENCE);\n"
    "    data[get_global_id(0)] = a[3 - i] + b[3 - i];\n"
    "}\n";

static cl_device_id device;
static cl_context context;
static cl_command_queue queue;
static cl_int status;
static int host[32];

static cl_program from_source(const char *text) {
    return clCreateProgramWithSource(context, 1, &text, NULL, NULL);
}

static void download(cl_mem buffer) {
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof host, host, 0, NULL, NULL));
}

static void set_up(void) {
    cl_platform_id platform;
    cl_uint count;
    size_t size;
    char name[4];
    OK(clGetPlatformIDs(1, &platform, &count));
    EXPECT(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 1, &device, NULL) ==
           CL_DEVICE_NOT_FOUND);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    OK(clGetDeviceInfo(device, CL_DEVICE_NAME, 0, NULL, &size));
    EXPECT(clGetDeviceInfo(device, CL_DEVICE_NAME, sizeof name, name, NULL) == CL_INVALID_VALUE);
    for (cl_device_info info = CL_DEVICE_TYPE; info <= CL_DEVICE_PRINTF_BUFFER_SIZE; info++)
        if (info != CL_DEVICE_HALF_FP_CONFIG) OK(clGetDeviceInfo(device, info, 0, NULL, &size));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    context = clCreateContext(properties, 1, &device, NULL, NULL, &status);
    queue = clCreateCommandQueue(context, device, CL_QUEUE_PROFILING_ENABLE, &status);
    OK(status);
}

static cl_program programs(void) {
    char log[2000];
    cl_program broken = from_source("kernel void k() {\n  undeclared = 1;\n}");
    EXPECT(clBuildProgram(broken, 0, NULL, NULL, NULL, NULL) == CL_BUILD_PROGRAM_FAILURE);
    OK(clGetProgramBuildInfo(broken, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL));
    EXPECT(strstr(log, ":2:") && strstr(log, "undeclared"));
    EXPECT(!clCreateKernel(broken, "k", &status) && status == CL_INVALID_PROGRAM_EXECUTABLE);

    size_t size;
    cl_program program = from_source(source);
    EXPECT(clBuildProgram(program, 0, NULL, "-nonsense", NULL, NULL) == CL_INVALID_BUILD_OPTIONS);
    OK(clBuildProgram(program, 1, &device, "-D SHIFT=1000 -cl-mad-enable", NULL, NULL));
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL));
    const unsigned char *binary = malloc(size);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL));
    program = clCreateProgramWithBinary(context, 1, &device, &size, &binary, NULL, &status);
    OK(clBuildProgram(program, 0, NULL, NULL, NULL, NULL));
    return program;
}

static void kernels(cl_program program, cl_mem buffer) {
    EXPECT(!clCreateKernel(program, "absent", &status) && status == CL_INVALID_KERNEL_NAME);
    cl_kernel place = clCreateKernel(program, "place", NULL),
              mirror = clCreateKernel(program, "mirror", NULL);
    OK(clReleaseProgram(program));

    size_t offset[] = {2, 1}, size[] = {6, 3}, uneven[] = {4, 1}, all = 32, four = 4;
    cl_int2 base = {{100, 10}};
    OK(clSetKernelArg(place, 0, sizeof buffer, &buffer));
    EXPECT(clEnqueueNDRangeKernel(queue, place, 2, offset, size, NULL, 0, NULL, NULL) ==
           CL_INVALID_KERNEL_ARGS);
    EXPECT(clSetKernelArg(place, 1, 4, &base) == CL_INVALID_ARG_SIZE);
    EXPECT(clSetKernelArg(place, 2, 8, &base) == CL_INVALID_ARG_INDEX);
    OK(clSetKernelArg(place, 1, sizeof base, &base));
    EXPECT(clEnqueueNDRangeKernel(queue, place, 4, NULL, size, NULL, 0, NULL, NULL) ==
           CL_INVALID_WORK_DIMENSION);
    EXPECT(clEnqueueNDRangeKernel(queue, place, 2, NULL, size, uneven, 0, NULL, NULL) ==
           CL_INVALID_WORK_GROUP_SIZE);

    cl_event done;
    cl_ulong start, end;
    int seven = 7;
    OK(clEnqueueFillBuffer(queue, buffer, &seven, sizeof seven, 0, sizeof host, 0, NULL, NULL));
    OK(clEnqueueNDRangeKernel(queue, place, 2, offset, size, NULL, 0, NULL, &done));
    OK(clWaitForEvents(1, &done));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    OK(clGetEventProfilingInfo(done, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    download(buffer);
    EXPECT(end > start && host[9] == 7 && host[10] == 1112 && host[31] == 1137);

    OK(clSetKernelArg(mirror, 0, sizeof buffer, &buffer));
    OK(clSetKernelArg(mirror, 1, 16, NULL) | clSetKernelArg(mirror, 2, 16, NULL));
    OK(clEnqueueNDRangeKernel(queue, mirror, 1, NULL, &all, &four, 0, NULL, NULL));
    download(buffer);
    EXPECT(host[9] == 2224 && host[10] == 14);
}

static void linking(cl_mem buffer) {
    const char *name = "twice.h";
    cl_program header = from_source("int twice(int x);"), parts[] = {
        from_source("#include \"twice.h\"\nkernel void k(global int *p) { *p = twice(21); }"),
        from_source("int twice(int x) { return 2 * x; }"),
    };
    for (int i = 0; i < 2; i++)
        OK(clCompileProgram(parts[i], 0, NULL, NULL, 1, &header, &name, NULL, NULL));
    cl_kernel kernel = clCreateKernel(
        clLinkProgram(context, 0, NULL, NULL, 2, parts, NULL, NULL, NULL), "k", NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueTask(queue, kernel, 0, NULL, NULL));
    download(buffer);
    EXPECT(host[0] == 42);
}

static void buffers(cl_mem buffer) {
    EXPECT(!clCreateBuffer(context, 0, 0, NULL, &status) && status == CL_INVALID_BUFFER_SIZE);
    EXPECT(!clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4, NULL, &status) &&
           status == CL_INVALID_HOST_PTR);
    EXPECT(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 4, sizeof host, host, 0, NULL, NULL) ==
           CL_INVALID_VALUE);
    EXPECT(clEnqueueCopyBuffer(queue, buffer, buffer, 0, 4, 8, 0, NULL, NULL) ==
           CL_MEM_COPY_OVERLAP);

    int *mapped = clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_WRITE, 0, sizeof host, 0, NULL,
                                     NULL, &status);
    for (int i = 0; i < 32; i++) mapped[i] = i;
    OK(clEnqueueUnmapMemObject(queue, buffer, mapped, 0, NULL, NULL));

    // Columns 0 and 1 go to 4 and 5, between the rows that they come from.
    size_t zero[3] = {0}, right[] = {16, 0, 0}, inner[] = {16, 2, 0}, columns[] = {8, 4, 1},
           square[] = {8, 2, 1};
    int part[4];
    OK(clEnqueueCopyBufferRect(queue, buffer, buffer, zero, right, columns, 32, 0, 32, 0, 0, NULL,
                               NULL));
    OK(clEnqueueReadBufferRect(queue, buffer, CL_TRUE, inner, zero, square, 32, 0, 0, 0, part, 0,
                               NULL, NULL));
    EXPECT(part[0] == 16 && part[1] == 17 && part[2] == 24 && part[3] == 25);

    static int backing[512] = {[256] = 5};
    cl_buffer_region second_half = {1024, 1024};
    cl_mem whole = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, sizeof backing, backing, NULL);
    cl_mem half = clCreateSubBuffer(whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &second_half, NULL);
    OK(clReleaseMemObject(whole));
    download(half);
    EXPECT(host[0] == 5);
}

static void user_events(cl_mem buffer) {
    cl_event gate = clCreateUserEvent(context, NULL), read;
    int value = 1, seen = 0;
    OK(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, 4, &value, 1, &gate, NULL));
    OK(clEnqueueReadBuffer(queue, buffer, CL_FALSE, 0, 4, &seen, 0, NULL, &read));
    OK(clGetEventInfo(read, CL_EVENT_COMMAND_EXECUTION_STATUS, sizeof status, &status, NULL));
    EXPECT(status > CL_COMPLETE && seen == 0);
    value = 2;
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    OK(clFinish(queue));
    EXPECT(seen == 2 && clSetUserEventStatus(gate, CL_COMPLETE) == CL_INVALID_OPERATION);
}

int main(void) {
    set_up();
    cl_mem buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, sizeof host, NULL, NULL);
    kernels(programs(), buffer);
    linking(buffer);
    buffers(buffer);
    user_events(buffer);
    OK(clReleaseMemObject(buffer) | clReleaseCommandQueue(queue) | clReleaseContext(context));
    FINISH();
}
