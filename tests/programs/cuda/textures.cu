// Texture objects and references, CUDA arrays and surfaces.
#include "../expect.h"

texture<float, 2> legacy;
texture<uchar4, 1, cudaReadModeNormalizedFloat> colors;
__managed__ float got[8];

__global__ void fetch(cudaTextureObject_t t, float x, float y) { got[0] = tex2D<float>(t, x, y); }

__global__ void fetch_others(cudaTextureObject_t volume, cudaTextureObject_t cube,
                             cudaTextureObject_t shorts) {
    got[0] = tex3D<float>(volume, 0.5f, 0.5f, 1.0f);
    got[1] = texCubemap<float>(cube, 0.5f, -2.0f, 0.5f);
    got[2] = tex1Dfetch<short2>(shorts, 1).y;
    got[3] = tex1Dfetch<short2>(shorts, 2).x;
    got[4] = tex2D(legacy, 1.0f, 0.5f);
    got[5] = tex1Dfetch(colors, 1).z;
}

__global__ void stamp(cudaSurfaceObject_t surface) {
    int x = threadIdx.x * sizeof(float);
    surf2Dwrite(-surf2Dread<float>(surface, x, 0, cudaBoundaryModeClamp), surface, x, 1,
                cudaBoundaryModeZero);
}

cudaResourceDesc over(cudaArray_t array) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array.array = array;
    return resource;
}

cudaTextureObject_t create(cudaResourceDesc resource, cudaTextureFilterMode filter,
                           cudaTextureAddressMode mode = cudaAddressModeClamp, int normalized = 0) {
    cudaTextureDesc sampler = {{mode, mode, mode}, filter};
    sampler.normalizedCoords = normalized;
    sampler.borderColor[0] = 100;
    cudaTextureObject_t object = 0;
    OK(cudaCreateTextureObject(&object, &resource, &sampler, nullptr));
    return object;
}

float at(cudaTextureObject_t object, float x, float y) {
    fetch<<<1, 1>>>(object, x, y);
    OK(cudaDeviceSynchronize() | cudaDestroyTextureObject(object));
    return got[0];
}

int main() {
    const auto point = cudaFilterModePoint, linear = cudaFilterModeLinear;
    cudaChannelFormatDesc format = cudaCreateChannelDesc<float>();
    float counting[24];
    for (int i = 0; i < 24; i++) counting[i] = i + 1;

    cudaArray_t plane;  // 1 2 3 4 over 5 6 7 8
    OK(cudaMallocArray(&plane, &format, 4, 2, cudaArraySurfaceLoadStore));
    OK(cudaMemcpy2DToArray(plane, 0, 0, counting, 16, 16, 2, cudaMemcpyHostToDevice));
    OK(cudaMemcpy2DToArray(plane, 0, 0, counting, 0, 16, 1,
                           cudaMemcpyHostToDevice));  // one row needs no pitch
    EXPECT(cudaMemcpy2DToArray(plane, 4, 0, counting, 16, 16, 2, cudaMemcpyDefault) ==
           cudaErrorInvalidValue);
    EXPECT(at(create(over(plane), point), 2.9f, 1) == 7);
    EXPECT(at(create(over(plane), point), -9, 1e30f) == 5);
    EXPECT(at(create(over(plane), linear), 1, 1) == 3.5f);
    EXPECT(at(create(over(plane), linear), 0.6f, 0.5f) == 1 + 26 / 256.0f);
    EXPECT(at(create(over(plane), linear, cudaAddressModeBorder), 4, 0.5f) == 52);
    EXPECT(at(create(over(plane), point, cudaAddressModeWrap, 1), 1.3f, -0.1f) == 6);
    EXPECT(at(create(over(plane), linear, cudaAddressModeWrap, 1), 0, 0.25f) == 2.5f);
    EXPECT(at(create(over(plane), point, cudaAddressModeMirror, 1), 1.3f, -0.1f) == 3);

    cudaArray_t volume, cube;
    cudaMemcpy3DParms copy = {};
    copy.srcPtr = make_cudaPitchedPtr(counting, 8, 2, 2);
    copy.extent = make_cudaExtent(2, 2, 6);
    copy.kind = cudaMemcpyHostToDevice;
    OK(cudaMalloc3DArray(&volume, &format, copy.extent));
    OK(cudaMalloc3DArray(&cube, &format, copy.extent, cudaArrayCubemap));
    for (cudaArray_t array : {volume, cube}) {
        copy.dstArray = array;
        OK(cudaMemcpy3D(&copy));
    }

    short *pairs, values[] = {1, 2, 51, -4};
    OK(cudaMalloc(&pairs, sizeof values));
    OK(cudaMemcpy(pairs, values, sizeof values, cudaMemcpyHostToDevice));
    cudaResourceDesc run = {cudaResourceTypeLinear};
    run.res.linear = {pairs, cudaCreateChannelDesc<short2>(), sizeof values};
    OK(cudaBindTexture(nullptr, colors, pairs));
    OK(cudaBindTextureToArray(legacy, plane));
    legacy.filterMode = linear;
    fetch_others<<<1, 1>>>(create(over(volume), linear), create(over(cube), point),
                           create(run, point));
    OK(cudaDeviceSynchronize());
    EXPECT(got[0] == 3 && got[1] == 14 && got[2] == -4 && got[3] == 0);
    EXPECT(got[4] == 1.5f && got[5] == 252 / 255.0f);

    cudaSurfaceObject_t surface;
    cudaResourceDesc resource = over(plane);
    OK(cudaCreateSurfaceObject(&surface, &resource));
    stamp<<<1, 6>>>(surface);
    OK(cudaMemcpyFromArray(counting, plane, 0, 0, 32, cudaMemcpyDeviceToHost));
    EXPECT(counting[3] == 4 && counting[4] == -1 && counting[7] == -4);

    cudaTextureObject_t refused;
    cudaTextureDesc filtered = {{}, linear};
    format = cudaCreateChannelDesc<int>();
    OK(cudaMallocArray(&resource.res.array.array, &format, 4));
    EXPECT(cudaCreateTextureObject(&refused, &resource, &filtered, nullptr) ==
           cudaErrorInvalidFilterSetting);
    FINISH();
}
