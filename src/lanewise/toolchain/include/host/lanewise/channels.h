// The channels of the types that textures and surfaces hold.
#pragma once
#include <cuda_runtime_api.h>

template <class T> struct __lw_channels {
    typedef T element;
    typedef float normalized;
    enum { count = 1 };
};

#define __LW_CHANNELS(name, n)                   \
    template <> struct __lw_channels<name##n> { \
        typedef decltype(name##n::x) element;    \
        typedef float##n normalized;             \
        enum { count = n };                      \
    };
#define __LW_TEXELS(name) __LW_CHANNELS(name, 1) __LW_CHANNELS(name, 2) __LW_CHANNELS(name, 4)
__LW_TEXELS(char) __LW_TEXELS(uchar) __LW_TEXELS(short) __LW_TEXELS(ushort)
__LW_TEXELS(int) __LW_TEXELS(uint) __LW_TEXELS(float)

inline cudaChannelFormatDesc __lw_format(int count, int bits, cudaChannelFormatKind kind) {
    return {bits, count > 1 ? bits : 0, count > 2 ? bits : 0, count > 2 ? bits : 0, kind};
}

template <class T> cudaChannelFormatDesc cudaCreateChannelDesc() {
    typedef typename __lw_channels<T>::element Element;
    if (sizeof(Element) > 4 || !__is_arithmetic(Element))
        return __lw_format(0, 0, cudaChannelFormatKindNone);
    return __lw_format(__lw_channels<T>::count, 8 * sizeof(Element),
                       __is_floating_point(Element) ? cudaChannelFormatKindFloat
                       : __is_signed(Element)       ? cudaChannelFormatKindSigned
                                              : cudaChannelFormatKindUnsigned);
}

#define __LW_HALF_FORMAT(name, count)                              \
    inline cudaChannelFormatDesc name() {                          \
        return __lw_format(count, 16, cudaChannelFormatKindFloat); \
    }
__LW_HALF_FORMAT(cudaCreateChannelDescHalf, 1)
__LW_HALF_FORMAT(cudaCreateChannelDescHalf1, 1)
__LW_HALF_FORMAT(cudaCreateChannelDescHalf2, 2)
__LW_HALF_FORMAT(cudaCreateChannelDescHalf4, 4)
