// Reads and writes of surfaces. x counts bytes.
#pragma once
#include <lanewise/textures.h>

// Null where the place is outside the surface and the mode says to ignore that.
template <class T>
__LW_INLINE T *__lw_surface_at(cudaSurfaceObject_t object, int x, int y, int z,
                               cudaSurfaceBoundaryMode mode) {
    __lw_image image = __lw_open(object);
    int width = image.size[0] * image.channels * image.channel_bytes;
    int i = __lw_clamp(x, width - int(sizeof(T)) + 1);
    int j = __lw_clamp(y, image.size[1]), k = __lw_clamp(z, image.size[2]);
    bool outside = i != x || j != y || k != z;
    if (outside && mode == cudaBoundaryModeTrap) __lw_fail("an access outside the surface");
    if (outside && mode == cudaBoundaryModeZero) return nullptr;
    return (T *)((char *)image.data + i + j * image.pitch + k * image.slice_pitch);
}

#define __LW_LIST(...) __VA_ARGS__
#define __LW_SURFACE(name, parameters, arguments, place)                                      \
    template <class T>                                                                        \
    __LW_INLINE T name##read(cudaSurfaceObject_t object, __LW_LIST parameters,                \
                             cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {           \
        T *at = __lw_surface_at<T>(object, __LW_LIST place, mode);                            \
        return at ? *at : T{};                                                                \
    }                                                                                         \
    template <class T>                                                                        \
    __LW_INLINE void name##read(T *result, cudaSurfaceObject_t object, __LW_LIST parameters,  \
                                cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {        \
        *result = name##read<T>(object, __LW_LIST arguments, mode);                           \
    }                                                                                         \
    template <class T>                                                                        \
    __LW_INLINE void name##write(T value, cudaSurfaceObject_t object, __LW_LIST parameters,   \
                                 cudaSurfaceBoundaryMode mode = cudaBoundaryModeTrap) {       \
        if (T *at = __lw_surface_at<T>(object, __LW_LIST place, mode)) *at = value;           \
    }

__LW_SURFACE(surf1D, (int x), (x), (x, 0, 0))
__LW_SURFACE(surf2D, (int x, int y), (x, y), (x, y, 0))
__LW_SURFACE(surf3D, (int x, int y, int z), (x, y, z), (x, y, z))
__LW_SURFACE(surf1DLayered, (int x, int layer), (x, layer), (x, 0, layer))
__LW_SURFACE(surf2DLayered, (int x, int y, int layer), (x, y, layer), (x, y, layer))
__LW_SURFACE(surfCubemap, (int x, int y, int face), (x, y, face), (x, y, face))
