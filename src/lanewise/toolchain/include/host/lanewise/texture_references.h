// Texture references, which CUDA 12 dropped and many books still teach.
//
// clang gives a variable of this type a twin of 64 bits on the device. Binding stores a texture
// object there. Newer programs name variables `texture`, so leniency.py brings in that spelling.
#pragma once
#include <lanewise/textures.h>

template <class T, int Type = cudaTextureType1D, cudaTextureReadMode Mode = cudaReadModeElementType>
struct __attribute__((device_builtin_texture_type)) __lw_texture : textureReference {};

template <class T, cudaTextureReadMode Mode> struct __lw_fetched { typedef T type; };
template <class T> struct __lw_fetched<T, cudaReadModeNormalizedFloat> {
    typedef typename __lw_channels<T>::normalized type;
};

#define __LW_REFERENCE template <class T, int Type, cudaTextureReadMode Mode>
#define __LW_FETCH_BY_REFERENCE(name)                                                     \
    template <class T, int Type, cudaTextureReadMode Mode, class... Where>                \
    __LW_INLINE auto name(const __lw_texture<T, Type, Mode> &reference, Where... where) { \
        return name<typename __lw_fetched<T, Mode>::type>(                                \
            *(const cudaTextureObject_t *)&reference, where...);                          \
    }
__LW_FETCHES(__LW_FETCH_BY_REFERENCE)

__LW_REFERENCE cudaError_t cudaBindTexture(size_t *offset,
                                           const __lw_texture<T, Type, Mode> &reference,
                                           const void *data, const cudaChannelFormatDesc &format,
                                           size_t size = UINT_MAX) {
    cudaResourceDesc resource = {cudaResourceTypeLinear};
    resource.res.linear = {(void *)data, format, size};
    if (offset) *offset = 0;
    return __lw_bind_texture(&reference, &resource, Mode);
}

__LW_REFERENCE cudaError_t cudaBindTexture(size_t *offset,
                                           const __lw_texture<T, Type, Mode> &reference,
                                           const void *data, size_t size = UINT_MAX) {
    return cudaBindTexture(offset, reference, data, cudaCreateChannelDesc<T>(), size);
}

__LW_REFERENCE cudaError_t cudaBindTexture2D(size_t *offset,
                                             const __lw_texture<T, Type, Mode> &reference,
                                             const void *data, const cudaChannelFormatDesc &format,
                                             size_t width, size_t height, size_t pitch) {
    cudaResourceDesc resource = {cudaResourceTypePitch2D};
    resource.res.pitch2D = {(void *)data, format, width, height, pitch};
    if (offset) *offset = 0;
    return __lw_bind_texture(&reference, &resource, Mode);
}

__LW_REFERENCE cudaError_t cudaBindTexture2D(size_t *offset,
                                             const __lw_texture<T, Type, Mode> &reference,
                                             const void *data, size_t width, size_t height,
                                             size_t pitch) {
    return cudaBindTexture2D(offset, reference, data, cudaCreateChannelDesc<T>(), width, height,
                             pitch);
}

__LW_REFERENCE cudaError_t cudaBindTextureToArray(const __lw_texture<T, Type, Mode> &reference,
                                                  cudaArray_const_t array,
                                                  const cudaChannelFormatDesc & = {}) {
    cudaResourceDesc resource = {cudaResourceTypeArray};
    resource.res.array = {(cudaArray_t)array};
    return __lw_bind_texture(&reference, &resource, Mode);
}

__LW_REFERENCE cudaError_t cudaUnbindTexture(const __lw_texture<T, Type, Mode> &reference) {
    return cudaUnbindTexture(&reference);
}
