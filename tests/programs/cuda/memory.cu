// Every kind of memory, and the copies and fills between them.
#include "../expect.h"

__constant__ int weights[4] = {1, 2, 3, 4};
__device__ int total = 100;
__device__ __managed__ int visits = 7;

__global__ void weigh(int *data) {
    data[threadIdx.x] *= weights[threadIdx.x % 4];
    atomicAdd(&total, 1);
    atomicAdd(&visits, 1);
}

__global__ void label(cudaPitchedPtr volume) {
    char *slice = (char *)volume.ptr + threadIdx.z * volume.pitch * volume.ysize;
    ((int *)(slice + threadIdx.y * volume.pitch))[threadIdx.x] =
        100 * threadIdx.z + 10 * threadIdx.y + threadIdx.x;
}

struct Link { int value; Link *next; };

__global__ void build(Link **head) {
    *head = nullptr;
    for (int i = 1; i <= 4; i++) *head = new Link{i, *head};
}

__global__ void consume(Link **head, int *digits) {
    for (Link *link = *head, *next; link; link = next) {
        *digits = 10 * *digits + link->value;
        next = link->next;
        delete link;
    }
}

cudaMemoryType type_of(const void *pointer) {
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, pointer));
    return attributes.type;
}

void kinds_of_memory() {
    int *managed, *pinned, *mapped, *pooled, own[4] = {1, 1, 1, 1};
    OK(cudaMallocManaged(&managed, 32));
    OK(cudaHostAlloc(&pinned, 16, cudaHostAllocMapped));
    OK(cudaHostGetDevicePointer(&mapped, pinned, 0));
    OK(cudaMallocAsync(&pooled, 16, 0));
    EXPECT(type_of(own) == cudaMemoryTypeUnregistered);
    OK(cudaHostRegister(own, sizeof own, cudaHostRegisterMapped));
    EXPECT(cudaHostRegister(own + 1, 4, 0) == cudaErrorHostMemoryAlreadyRegistered);
    EXPECT(type_of(managed + 3) == cudaMemoryTypeManaged && type_of(pinned) == cudaMemoryTypeHost);
    EXPECT(type_of(pooled) == cudaMemoryTypeDevice && type_of(own) == cudaMemoryTypeHost);
    EXPECT(size_t(managed) % 256 == 0 && size_t(pooled) % 256 == 0);

    for (int i = 0; i < 4; i++) managed[4 + i] = pinned[i] = 10;
    OK(cudaMemPrefetchAsync(managed, 32, 0));
    EXPECT(visits == 7);
    visits = 1000;
    for (int *data : {managed + 4, mapped, own}) weigh<<<1, 4>>>(data);
    OK(cudaDeviceSynchronize());
    EXPECT(managed[7] == 40 && pinned[2] == 30 && own[1] == 2 && visits == 1012);

    cudaMemPool_t pool;
    size_t used;
    OK(cudaDeviceGetDefaultMemPool(&pool, 0));
    OK(cudaMemPoolGetAttribute(pool, cudaMemPoolAttrUsedMemCurrent, &used));
    EXPECT(used == 16);
    EXPECT(cudaFree(pinned) == cudaErrorInvalidValue);
    OK(cudaFree(managed) | cudaFreeHost(pinned) | cudaFreeAsync(pooled, 0) |
       cudaHostUnregister(own));
    EXPECT(cudaHostUnregister(own) == cudaErrorHostMemoryNotRegistered);
}

void variables() {
    int seen, last = 9, *address;
    size_t size;
    OK(cudaMemcpyFromSymbol(&seen, total, sizeof seen));
    EXPECT(seen == 112);
    OK(cudaMemcpyToSymbol(weights, &last, sizeof last, 12));
    OK(cudaGetSymbolAddress((void **)&address, weights) | cudaGetSymbolSize(&size, weights));
    OK(cudaMemcpy(&seen, address + 3, sizeof seen, cudaMemcpyDeviceToHost));
    EXPECT(seen == 9 && size == 16);
    EXPECT(cudaMemcpyToSymbol(weights, &last, sizeof last, 13) == cudaErrorInvalidValue);
    EXPECT(cudaMemcpyToSymbol(seen, &last, sizeof last) == cudaErrorInvalidSymbol);
    EXPECT(cudaMemcpyToSymbol(total, &last, 4, 0, cudaMemcpyDeviceToHost) ==
           cudaErrorInvalidMemcpyDirection);
}

void boxes() {
    cudaPitchedPtr volume;
    OK(cudaMalloc3D(&volume, make_cudaExtent(5 * sizeof(int), 4, 3)));
    label<<<1, dim3(5, 4, 3)>>>(volume);
    OK(cudaMemset3D(volume, 0xff, make_cudaExtent(2 * sizeof(int), 2, 2)));

    int part[2][2][3];
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = volume;
    copy.srcPos = make_cudaPos(sizeof(int), 1, 1);
    copy.dstPtr = make_cudaPitchedPtr(part, sizeof part[0][0], 3, 2);
    copy.extent = make_cudaExtent(sizeof part[0][0], 2, 2);
    copy.kind = cudaMemcpyDeviceToHost;
    OK(cudaMemcpy3D(&copy));
    EXPECT(part[0][0][0] == -1 && part[0][0][1] == 112 && part[0][1][0] == 121 &&
           part[1][1][2] == 223);
    copy.srcPos.z = 2;
    EXPECT(cudaMemcpy3D(&copy) == cudaErrorInvalidValue);

    int column[4];
    OK(cudaMemset2D((int *)volume.ptr + 4, volume.pitch, 0, sizeof(int), 3));
    OK(cudaMemcpy2D(column, 4, (int *)volume.ptr + 4, volume.pitch, 4, 4, cudaMemcpyDefault));
    EXPECT(column[0] == 0 && column[2] == 0 && column[3] == 34);
    EXPECT(cudaMemset(column, 0, 4) == cudaErrorInvalidValue);
    EXPECT(cudaMemcpy(column, volume.ptr, 4, cudaMemcpyHostToDevice) == cudaErrorInvalidValue);
    EXPECT(cudaMalloc((void **)nullptr, 4) == cudaErrorInvalidValue);
}

void device_heap() {
    Link **head;
    int *digits;
    OK(cudaMalloc(&head, sizeof *head) | cudaMallocManaged(&digits, sizeof *digits));
    *digits = 0;
    build<<<1, 1>>>(head);
    consume<<<1, 1>>>(head, digits);
    OK(cudaThreadSynchronize());
    EXPECT(*digits == 4321);

    int seen;
    OK(cudaDeviceReset());
    EXPECT(cudaFree(head) == cudaErrorInvalidValue);
    OK(cudaMemcpyFromSymbol(&seen, total, sizeof seen));
    EXPECT(seen == 100);
}

int main() {
    kinds_of_memory();
    variables();
    boxes();
    device_heap();
    FINISH();
}
