// Draws with a pixel buffer, checks the other ways of sharing, and waits for Esc.
#include <GL/glew.h>
#include <GL/freeglut.h>
#include <cuda_gl_interop.h>

#include "expect.h"

const int WIDTH = 64, HEIGHT = 48;
GLuint pixels;
cudaGraphicsResource *shared;

__global__ void gradient(uchar4 *out) {
    out[blockIdx.x * WIDTH + threadIdx.x] = make_uchar4(threadIdx.x * 4, blockIdx.x * 5, 99, 255);
}

__global__ void twice(float *values) { values[threadIdx.x] *= 2; }

__global__ void swap_channels(cudaSurfaceObject_t surface) {
    uchar2 texel = surf2Dread<uchar2>(surface, threadIdx.x * 2, threadIdx.y);
    surf2Dwrite(make_uchar2(texel.y, texel.x), surface, threadIdx.x * 2, threadIdx.y);
}

void draw_into_pixel_buffer() {
    glGenBuffers(1, &pixels);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, pixels);
    EXPECT(cudaGraphicsGLRegisterBuffer(&shared, pixels, 0) == cudaErrorInvalidValue);
    glBufferData(GL_PIXEL_UNPACK_BUFFER, WIDTH * HEIGHT * 4, NULL, GL_DYNAMIC_DRAW);
    EXPECT(!cudaGraphicsGLRegisterBuffer(&shared, pixels, cudaGraphicsMapFlagsWriteDiscard));
    uchar4 *out;
    size_t size;
    EXPECT(cudaGraphicsResourceGetMappedPointer((void **)&out, &size, shared) == cudaErrorNotMapped);
    EXPECT(cudaGraphicsUnmapResources(1, &shared) == cudaErrorNotMapped);
    EXPECT(!cudaGraphicsMapResources(1, &shared));
    EXPECT(cudaGraphicsMapResources(1, &shared) == cudaErrorAlreadyMapped);
    EXPECT(!cudaGraphicsResourceGetMappedPointer((void **)&out, &size, shared));
    EXPECT(size == WIDTH * HEIGHT * 4);
    gradient<<<HEIGHT, WIDTH>>>(out);
    EXPECT(!cudaGraphicsUnmapResources(1, &shared));
}

float *use_the_older_calls() {
    float values[2] = {1, 2}, *mapped;
    GLuint buffers[2];
    glGenBuffers(2, buffers);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glBufferData(GL_ARRAY_BUFFER, sizeof values, values, GL_STATIC_DRAW);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[1]);
    EXPECT(cudaGLMapBufferObject((void **)&mapped, buffers[0]) == cudaErrorInvalidResourceHandle);
    EXPECT(!cudaGLRegisterBufferObject(buffers[0]));
    EXPECT(!cudaGLMapBufferObject((void **)&mapped, buffers[0]));
    twice<<<1, 2>>>(mapped);
    EXPECT(!cudaMemcpy(mapped, mapped + 1, sizeof(float), cudaMemcpyDeviceToDevice));
    EXPECT(!cudaGLUnmapBufferObject(buffers[0]) && !cudaGLUnregisterBufferObject(buffers[0]));
    GLint bound;
    glGetIntegerv(GL_ARRAY_BUFFER_BINDING, &bound);
    EXPECT(bound == buffers[1]);
    glBindBuffer(GL_ARRAY_BUFFER, buffers[0]);
    glGetBufferSubData(GL_ARRAY_BUFFER, 0, sizeof values, values);
    EXPECT(values[0] == 4 && values[1] == 4);
    return mapped;
}

void share_a_texture() {
    unsigned char texels[2][8] = {{1, 2, 3, 4, 5, 6}, {7, 8, 9, 10, 11, 12}};  // rows padded to 4
    GLuint texture;
    glGenTextures(1, &texture);
    glBindTexture(GL_TEXTURE_2D, texture);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, 0);
    glTexImage2D(GL_TEXTURE_2D, 0, GL_RG8, 3, 2, 0, GL_RG, GL_UNSIGNED_BYTE, texels);
    glBindBuffer(GL_PIXEL_UNPACK_BUFFER, pixels);
    cudaGraphicsResource_t resource;
    EXPECT(!cudaGraphicsGLRegisterImage(&resource, texture, GL_TEXTURE_2D, 0));
    EXPECT(!cudaGraphicsMapResources(1, &resource));
    cudaResourceDesc where = {cudaResourceTypeArray};
    EXPECT(!cudaGraphicsSubResourceGetMappedArray(&where.res.array.array, resource, 0, 0));
    cudaSurfaceObject_t surface;
    EXPECT(!cudaCreateSurfaceObject(&surface, &where));
    swap_channels<<<1, dim3(3, 2)>>>(surface);
    EXPECT(!cudaGraphicsUnmapResources(1, &resource) && !cudaGraphicsUnregisterResource(resource));
    glGetTexImage(GL_TEXTURE_2D, 0, GL_RG, GL_UNSIGNED_BYTE, texels);
    EXPECT(texels[0][0] == 2 && texels[1][0] == 8 && texels[1][5] == 11);
}

int main(int argc, char **argv) {
    EXPECT(!cudaGLSetGLDevice(0) && cudaGLSetGLDevice(1) == cudaErrorInvalidDevice);
    EXPECT(cudaGraphicsGLRegisterBuffer(&shared, 1, 0) == cudaErrorInvalidGraphicsContext);
    glutInit(&argc, argv);
    glutInitDisplayMode(GLUT_DOUBLE | GLUT_RGBA);
    glutInitWindowSize(WIDTH, HEIGHT);
    glutInitWindowPosition(10, 10);
    glutCreateWindow("Gradient");
    glewInit();
    EXPECT(wglGetProcAddress("glBindBuffer") == (void *)glBindBuffer);
    draw_into_pixel_buffer();
    share_a_texture();
    float *stale = use_the_older_calls();
    EXPECT(!strcmp((const char *)gluErrorString(glGetError()), "no error"));
    EXPECT(!cudaGraphicsUnregisterResource(shared));
    twice<<<1, 2>>>(stale);
    EXPECT(cudaDeviceSynchronize() == cudaErrorIllegalAddress);
    glutDisplayFunc([] {
        glDrawPixels(WIDTH, HEIGHT, GL_RGBA, GL_UNSIGNED_BYTE, 0);
        glutSwapBuffers();
    });
    glutKeyboardFunc([](unsigned char key, int, int) {
        if (key == 27) exit(0);
    });
    glutMainLoop();
}
