// Launches, streams, events, callbacks, occupancy and graphs.
#include <pthread.h>

#include "../expect.h"

__global__ void append(int *digits, int digit) { *digits = 10 * *digits + digit; }

struct Mixed { char c; double d; short s; };
template <class F> __global__ void apply(char c, Mixed m, bool b, float *out, F f) {
    *out = f(c + m.c + m.d + m.s + b);
}

__global__ void count_down(int *n, cudaGraphConditionalHandle again) {
    cudaGraphSetConditional(again, --*n > 5);
}

__global__ void wait_for(volatile int *flag) {
    while (!*flag) {}
}

// A global's constructor and destructor may use the device.
struct Early {
    int *digits;
    Early() {
        OK(cudaMallocManaged(&digits, sizeof(int)));
        *digits = 4;
        append<<<1, 1>>>(digits, 2);
        OK(cudaDeviceSynchronize());
    }
    ~Early() { OK(cudaFree(digits)); }
} early;

int *digits = early.digits;

void launches() {
    EXPECT(*digits == 42);
    float *out, scale = 2;
    OK(cudaMallocManaged(&out, sizeof *out));
    apply<<<1, 1>>>(1, Mixed{2, 0.5, 3}, true, out, [=] __device__(double x) {
        return scale * std::sqrt(x + 1.5);
    });
    OK(cudaDeviceSynchronize());
    EXPECT(*out == 6);

    int digit = 1;
    void *arguments[] = {&digits, &digit};
    cudaLaunchConfig_t config = {};
    OK(cudaLaunchKernel((void *)append, 1, 1, arguments, 0, 0));
    OK(cudaLaunchKernelEx(&config, append, digits, 2.0));
    OK(cudaDeviceSynchronize());
    EXPECT(*digits == 4212);
    EXPECT(cudaLaunchKernel((void *)launches, 1, 1, arguments, 0, 0) != cudaSuccess);

    append<<<1, 1, 50000>>>(digits, 0);
    EXPECT(cudaGetLastError() == cudaErrorInvalidValue);
    OK(cudaFuncSetAttribute(append, cudaFuncAttributeMaxDynamicSharedMemorySize, 50000));
    append<<<1, 1, 50000>>>(digits, 0);
    OK(cudaGetLastError() | cudaDeviceSynchronize());

    int grid, block, active, threads;
    cudaDeviceProp device;
    OK(cudaGetDeviceProperties(&device, 0));
    OK(cudaOccupancyMaxPotentialBlockSize(&grid, &block, append));
    OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&active, append, block, 0));
    OK(cudaDeviceGetAttribute(&threads, cudaDevAttrMaxThreadsPerMultiProcessor, 0));
    EXPECT(grid == active * device.multiProcessorCount && active * block == threads);
}

void streams_and_events() {
    cudaStream_t stream;
    cudaEvent_t start, end, untimed;
    float elapsed;
    OK(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    OK(cudaEventCreate(&start) | cudaEventCreate(&end) |
       cudaEventCreate(&untimed, cudaEventDisableTiming));
    EXPECT(cudaEventElapsedTime(&elapsed, start, end) == cudaErrorInvalidResourceHandle);

    *digits = 0;
    OK(cudaEventRecord(start, stream));
    append<<<1, 1, 0, stream>>>(digits, 1);
    OK(cudaLaunchHostFunc(stream, [](void *seen) { *(int *)seen += 100; }, digits));
    append<<<1, 1, 0, stream>>>(digits, 2);
    OK(cudaEventRecord(end, stream) | cudaEventRecord(untimed, stream) | cudaEventSynchronize(end));
    EXPECT(*digits == 1012);
    OK(cudaEventElapsedTime(&elapsed, start, end));
    EXPECT(elapsed > 0);
    EXPECT(cudaEventElapsedTime(&elapsed, start, untimed) == cudaErrorInvalidResourceHandle);

    OK(cudaStreamDestroy(stream));
    EXPECT(cudaStreamSynchronize(stream) == cudaErrorInvalidResourceHandle);

    // Each host thread has its own last error.
    pthread_t other;
    pthread_create(&other, nullptr, [](void *) -> void * {
        append<<<1, 1>>>(digits, 3);
        OK(cudaGetLastError() | cudaDeviceSynchronize());
        return nullptr;
    }, nullptr);
    pthread_join(other, nullptr);
    EXPECT(cudaGetLastError() == cudaErrorInvalidResourceHandle && *digits == 10123);
}

void a_kernel_that_waits_for_the_host() {
    int *flag, *counter, seen = 0;
    cudaStream_t held, follower;
    cudaEvent_t passed;
    OK(cudaMallocHost(&flag, sizeof *flag) | cudaMalloc(&counter, sizeof *counter));
    OK(cudaStreamCreate(&held) | cudaStreamCreate(&follower) | cudaEventCreate(&passed));
    OK(cudaMemset(counter, 0, sizeof *counter));
    *flag = 0;
    wait_for<<<1, 1, 0, held>>>(flag);
    append<<<1, 1, 0, held>>>(counter, 1);
    OK(cudaEventRecord(passed, held));
    OK(cudaStreamWaitEvent(follower, passed));
    append<<<1, 1, 0, follower>>>(counter, 2);
    append<<<1, 1>>>(counter, 3);
    EXPECT(cudaStreamQuery(follower) == cudaErrorNotReady && cudaEventQuery(passed) != cudaSuccess);
    *flag = 1;
    OK(cudaMemcpy(&seen, counter, sizeof seen, cudaMemcpyDeviceToHost));
    OK(cudaStreamQuery(follower) | cudaGetLastError());
    EXPECT(seen == 123);
}

void graphs() {
    cudaStream_t origin, branch;
    cudaEvent_t fork, join;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    size_t count;
    OK(cudaStreamCreate(&origin) | cudaStreamCreate(&branch) | cudaEventCreate(&fork) |
       cudaEventCreate(&join));
    *digits = 0;
    OK(cudaStreamBeginCapture(origin, cudaStreamCaptureModeGlobal));
    append<<<1, 1, 0, origin>>>(digits, 1);
    OK(cudaEventRecord(fork, origin));
    OK(cudaStreamWaitEvent(branch, fork));
    append<<<1, 1, 0, branch>>>(digits, 2);
    OK(cudaEventRecord(join, branch));
    OK(cudaStreamWaitEvent(origin, join));
    append<<<1, 1, 0, origin>>>(digits, 3);
    OK(cudaStreamEndCapture(origin, &graph));
    OK(cudaGraphGetNodes(graph, nullptr, &count));
    EXPECT(count == 3 && *digits == 0);
    OK(cudaGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    OK(cudaGraphDestroy(graph));
    for (int i = 0; i < 2; i++) OK(cudaGraphLaunch(executable, origin));
    OK(cudaStreamSynchronize(origin));
    EXPECT(*digits == 123123);

    // A loop, added before the fill that it is then made to follow.
    cudaGraphNode_t loop, fill, body;
    cudaGraphNodeParams repeat = {cudaGraphNodeTypeConditional};
    OK(cudaGraphCreate(&graph, 0));
    OK(cudaGraphConditionalHandleCreate(&repeat.conditional.handle, graph, 1,
                                        cudaGraphCondAssignDefault));
    repeat.conditional.type = cudaGraphCondTypeWhile;
    repeat.conditional.size = 1;
    OK(cudaGraphAddNode(&loop, graph, nullptr, 0, &repeat));
    void *arguments[] = {&digits, &repeat.conditional.handle};
    cudaKernelNodeParams kernel = {(void *)count_down, 1, 1, 0, arguments};
    OK(cudaGraphAddKernelNode(&body, repeat.conditional.phGraph_out[0], nullptr, 0, &kernel));
    cudaMemsetParams twenty = {digits, 0, 20, 4, 1, 1};
    OK(cudaGraphAddMemsetNode(&fill, graph, nullptr, 0, &twenty));
    OK(cudaGraphAddDependencies(graph, &fill, &loop, 1));
    OK(cudaGraphInstantiate(&executable, graph));
    for (int i = 0; i < 2; i++) {
        OK(cudaGraphLaunch(executable, origin));
        OK(cudaStreamSynchronize(origin));
        EXPECT(*digits == 5);
    }
}

int main() {
    launches();
    streams_and_events();
    a_kernel_that_waits_for_the_host();
    graphs();
    FINISH();
}
