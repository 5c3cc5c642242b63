// Sharing OpenGL's buffers and textures with kernels. lanewise/programs/cuda/gl.py implements it.
#ifndef __CUDA_GL_INTEROP_H__
#define __CUDA_GL_INTEROP_H__

#include <cuda_runtime_api.h>

#ifndef __LANEWISE_DECLARATIONS__
#include <GL/gl.h>
#endif

typedef enum cudaGLDeviceList {
    cudaGLDeviceListAll = 1,
    cudaGLDeviceListCurrentFrame = 2,
    cudaGLDeviceListNextFrame = 3,
} cudaGLDeviceList;

enum cudaGLMapFlags {
    cudaGLMapFlagsNone = 0,
    cudaGLMapFlagsReadOnly = 1,
    cudaGLMapFlagsWriteDiscard = 2,
};

__LW_BEGIN_C

cudaError_t cudaGLSetGLDevice(int device);
cudaError_t cudaGLGetDevices(unsigned *count, int *devices, unsigned room, cudaGLDeviceList which);
cudaError_t cudaGraphicsGLRegisterBuffer(cudaGraphicsResource_t *resource, unsigned buffer,
                                         unsigned flags);
cudaError_t cudaGraphicsGLRegisterImage(cudaGraphicsResource_t *resource, unsigned image,
                                        unsigned target, unsigned flags);

// The older calls, which know a buffer by its OpenGL name

cudaError_t cudaGLRegisterBufferObject(unsigned buffer);
cudaError_t cudaGLUnregisterBufferObject(unsigned buffer);
cudaError_t cudaGLSetBufferObjectMapFlags(unsigned buffer, unsigned flags);
cudaError_t cudaGLMapBufferObject(void **pointer, unsigned buffer);
cudaError_t cudaGLMapBufferObjectAsync(void **pointer, unsigned buffer, cudaStream_t stream);
cudaError_t cudaGLUnmapBufferObject(unsigned buffer);
cudaError_t cudaGLUnmapBufferObjectAsync(unsigned buffer, cudaStream_t stream);

#if !defined(__LANEWISE_DECLARATIONS__) && !defined(wglGetProcAddress)
// Tutorials written on Windows load OpenGL's functions with this.
void *wglGetProcAddress(const char *name) __asm__("glXGetProcAddressARB");
#endif

__LW_END_C

#endif
