// Heat spreading through a plate from a hot ring, in pitched memory read through a texture.
//
//     lanewise run heat.cu
#include <algorithm>
#include <iostream>
#include <string>
#include <vector>

constexpr int WIDTH = 64, HEIGHT = 24, STEPS = 40;

void check(cudaError_t error) {
    if (error == cudaSuccess) return;
    std::cerr << cudaGetErrorString(error) << '\n';
    std::exit(1);
}

struct Plate {
    float *cells;
    size_t pitch;
    cudaTextureObject_t texture;

    Plate() {
        check(cudaMallocPitch(&cells, &pitch, WIDTH * sizeof(float), HEIGHT));
        check(cudaMemset2D(cells, pitch, 0, WIDTH * sizeof(float), HEIGHT));
        cudaResourceDesc resource = {cudaResourceTypePitch2D};
        resource.res.pitch2D = {cells, cudaCreateChannelDesc<float>(), WIDTH, HEIGHT, pitch};
        // Reads past the edge give 0, which keeps the edge cold.
        cudaTextureDesc sampler = {{cudaAddressModeBorder, cudaAddressModeBorder}};
        check(cudaCreateTextureObject(&texture, &resource, &sampler, nullptr));
    }

    void release() {
        check(cudaDestroyTextureObject(texture));
        check(cudaFree(cells));
    }
};

__global__ void spread(cudaTextureObject_t before, float *after, size_t pitch) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    auto at = [&](int dx, int dy) { return tex2D<float>(before, x + dx, y + dy); };
    float mean = (at(0, 0) + at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) / 5;
    float radius = std::hypot((x - WIDTH / 2) / 2.0f, float(y - HEIGHT / 2));
    ((float *)((char *)after + y * pitch))[x] = std::abs(radius - 7.1f) < 0.5f ? 1 : mean;
}

int main() {
    Plate now, next;
    for (int step = 0; step < STEPS; step++) {
        spread<<<dim3(WIDTH / 32, HEIGHT / 8), dim3(32, 8)>>>(now.texture, next.cells, next.pitch);
        std::swap(now, next);
    }

    std::vector<float> heat(WIDTH * HEIGHT);
    size_t row = WIDTH * sizeof(float);
    check(
        cudaMemcpy2D(heat.data(), row, now.cells, now.pitch, row, HEIGHT, cudaMemcpyDeviceToHost));
    const std::string shades = " .:-=+*#%@";
    for (int i = 0; i < WIDTH * HEIGHT; i++)
        std::cout << shades[int(heat[i] * 9)] << (i % WIDTH == WIDTH - 1 ? "\n" : "");
    now.release();
    next.release();
}
