// Faults of host code, marked as in the corpus. With an argument it aborts half-way.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct Job { float *data; };

__global__ void scale(float *data) { data[threadIdx.x] *= 2; }  // finds: use-after-free

__global__ void clear(float *data) { data[threadIdx.x] = 0; }  // finds: host-pointer

__global__ void clear_job(Job job) { job.data[threadIdx.x] = 0; }  // finds: host-pointer

__global__ void clear_row(float *row) { row[threadIdx.x] = 0; }  // finds: out-of-bounds

__global__ void one_based(float *data) { data[threadIdx.x + 1] += 1; }  // finds: uninitialized

__global__ void strided(float *data) { data[32 * threadIdx.x] += 1; }

__global__ void number(int *data) { data[threadIdx.x] = threadIdx.x; }

__constant__ int table[8];

void misuse_the_api() {
    int on_host[64], *counts, *more, sum = 0;
    Job *job;
    cudaMalloc(&counts, sizeof on_host);
    cudaMalloc(&more, sizeof on_host);
    cudaMalloc(&job, sizeof *job);
    number<<<1, 2048>>>(counts);  // finds: refused
    number<<<1, 48>>>(counts);
    cudaMemcpy(on_host, counts, 48 * sizeof(int), cudaMemcpyDeviceToHost);
    cudaMemcpy(on_host, counts, sizeof on_host, cudaMemcpyDeviceToHost);  // finds: short-result
    cudaMemcpy(on_host, counts, sizeof on_host, cudaMemcpyHostToDevice);  // finds: refused
    cudaMemcpy(on_host, counts + 1, sizeof on_host, cudaMemcpyDeviceToHost);  // finds: refused
    cudaMemcpyToSymbol(table, on_host, sizeof on_host);  // finds: refused
    for (int *p = on_host; p; p = p == counts ? nullptr : counts)
        for (int i = 0; i < 48; i++) sum += p[i];  // finds: device-pointer
    cudaMalloc(&job->data, 0);  // finds: device-pointer
    memcpy(more + 1, &sum, sizeof sum);  // finds: device-pointer
    int *few = (int *)malloc(16);
    cudaMemcpy(counts, few, 16 * sizeof *few, cudaMemcpyHostToDevice);  // finds: out-of-bounds
    cudaFree(counts), cudaFree(more), cudaFree(job);
}

void replay_a_graph_that_allocates() {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    int *numbers;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    cudaMallocAsync(&numbers, 128, stream);
    number<<<1, 32, 0, stream>>>(numbers);
    cudaFreeAsync(numbers, stream);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    for (int i = 0; i < 2; i++) cudaGraphLaunch(ready, stream);
}

int main(int argc, char **) {
    float on_stack[32] = {}, *on_heap = (float *)malloc(128), *first, *second, *image, *managed;
    size_t pitch;
    puts("started");
    cudaMalloc(&first, 128);
    cudaMalloc(&second, 128);  // finds: leak
    cudaMemcpy(first, on_stack, 128, cudaMemcpyHostToDevice);
    cudaMemcpy(second, first, 64, cudaMemcpyDeviceToDevice);
    cudaMallocManaged(&managed, 4096);
    for (int i = 0; i < 1024; i++) managed[i] = i;
    strided<<<1, 32>>>(managed);
    cudaFree(managed);
    if (argc == 3) return 7;
    one_based<<<1, 32>>>(first - 1);
    one_based<<<1, 32>>>(second - 1);
    if (argc == 2) abort();
    cudaFree(first);
    scale<<<1, 32>>>(first);
    cudaMemset(first, 0, 4);  // finds: use-after-free
    cudaFree(first);  // finds: double-free
    cudaFree(second + 1);  // finds: bad-free
    clear<<<1, 32>>>(on_heap);
    clear_job<<<1, 32>>>({on_stack});
    cudaMallocPitch(&image, &pitch, 100, 2);
    clear_row<<<1, 32>>>(image);
    cudaFree(image);
    misuse_the_api();
    replay_a_graph_that_allocates();
}
