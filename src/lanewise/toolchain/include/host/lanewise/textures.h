// Texture fetches, in software.
//
// A texture's settings are the same for every thread, so the branches on them cost little.
#pragma once
#include <lanewise/channels.h>

// The channels of one texel: integers as they are, and all else as the bits of a float.
template <int N> struct __lw_texel { unsigned channel[N]; };

// Where a fetch falls along one axis: two neighbours, -1 for the border, and the second's weight.
struct __lw_span { int first, second; float weight; };

__LW_INLINE float __lw_float(unsigned bits) { return __builtin_bit_cast(float, bits); }
__LW_INLINE unsigned __lw_bits(float value) { return __builtin_bit_cast(unsigned, value); }
__LW_INLINE int __lw_clamp(int i, int size) { return i < 0 ? 0 : i < size ? i : size - 1; }

__LW_INLINE __lw_image __lw_open(cudaTextureObject_t object) {
    if (!object) __lw_fail("the texture or surface was never created or bound");
    return *(const __lw_image *)object;
}

__LW_INLINE bool __lw_gives_floats(const __lw_image &image) {
    return image.kind == cudaChannelFormatKindFloat ||
           image.sampler.readMode == cudaReadModeNormalizedFloat;
}

__LW_INLINE unsigned __lw_channel(const __lw_image &image, const char *at) {
    if (image.channel_bytes == 4) return *(const unsigned *)at;
    int bits = 8 * image.channel_bytes;
    int value = bits == 8 ? *(const unsigned char *)at : *(const unsigned short *)at;
    if (image.kind == cudaChannelFormatKindFloat)
        return __lw_bits(float(__builtin_bit_cast(_Float16, (unsigned short)value)));
    bool is_signed = image.kind == cudaChannelFormatKindSigned;
    if (is_signed) value = value << (32 - bits) >> (32 - bits);
    if (image.sampler.readMode == cudaReadModeElementType) return value;
    return __lw_bits(__builtin_fmaxf(value / float((1 << (bits - is_signed)) - 1), -1.0f));
}

template <int N> __LW_INLINE __lw_texel<N> __lw_read(const __lw_image &image, int x, int y, int z) {
    bool border = (x | y | z) < 0;
    size_t offset = size_t(x) * image.channels * image.channel_bytes + y * image.pitch +
                    z * image.slice_pitch;
    const char *at = (const char *)image.data + (border ? 0 : offset);
    __lw_texel<N> texel;
#pragma unroll
    for (int c = 0; c < N; c++) {
        float color = image.sampler.borderColor[c];
        unsigned outside = __lw_gives_floats(image) ? __lw_bits(color) : int(color);
        unsigned inside =
            c < image.channels ? __lw_channel(image, at + c * image.channel_bytes) : 0;
        texel.channel[c] = border ? outside : inside;
    }
    return texel;
}

__LW_INLINE __lw_span __lw_locate(const __lw_image &image, int axis, float x) {
    int size = image.size[axis];
    cudaTextureAddressMode mode = image.sampler.addressMode[axis];
    if (image.sampler.normalizedCoords) {
        if (mode == cudaAddressModeWrap) x -= __builtin_floorf(x);
        if (mode == cudaAddressModeMirror)
            x = __builtin_fabsf(x - 2 * __builtin_floorf(0.5f * x + 0.5f));
        x *= size;
    }
    bool linear = image.sampler.filterMode == cudaFilterModeLinear;
    x = __builtin_fminf(__builtin_fmaxf(linear ? x - 0.5f : x, -2.0f), size + 1.0f);
    int first = int(__builtin_floorf(x)), second = first + 1;
    float weight = __builtin_rintf((x - first) * 256) / 256;  // the hardware keeps 8 bits
    if (mode == cudaAddressModeBorder)
        return {first < size ? first : -1, second < size ? second : -1, weight};
    if (mode == cudaAddressModeWrap && image.sampler.normalizedCoords)
        return {first < 0 ? size - 1 : __lw_clamp(first, size), second < size ? second : 0, weight};
    return {__lw_clamp(first, size), __lw_clamp(second, size), weight};
}

__LW_INLINE __lw_span __lw_exactly(int index) { return {index, index, 0}; }

template <class T, int N> __LW_INLINE T __lw_as(__lw_texel<N> texel) {
    typedef typename __lw_channels<T>::element Element;
    struct { Element channel[N]; } result;
#pragma unroll
    for (int c = 0; c < N; c++)
        result.channel[c] = __is_floating_point(Element) ? Element(__lw_float(texel.channel[c]))
                                                         : Element(texel.channel[c]);
    return __builtin_bit_cast(T, result);
}

// Filters along the first `Axes` axes. The corners are a loop, which keeps the code small.
template <class T, int Axes>
__LW_INLINE T __lw_sample(const __lw_image &image, __lw_span x, __lw_span y, __lw_span z) {
    constexpr int N = __lw_channels<T>::count;
    if (!__is_floating_point(typename __lw_channels<T>::element) ||
        image.sampler.filterMode == cudaFilterModePoint)
        return __lw_as<T>(__lw_read<N>(image, x.first, y.first, z.first));
    __lw_texel<N> sum = {};
#pragma nounroll
    for (int corner = 0; corner < 1 << Axes; corner++) {
        float weight = (corner & 1 ? x.weight : 1 - x.weight) *
                       (corner & 2 ? y.weight : 1 - y.weight) *
                       (corner & 4 ? z.weight : 1 - z.weight);
        auto texel = __lw_read<N>(image, corner & 1 ? x.second : x.first,
                                  corner & 2 ? y.second : y.first, corner & 4 ? z.second : z.first);
#pragma unroll
        for (int c = 0; c < N; c++)
            sum.channel[c] =
                __lw_bits(__lw_float(sum.channel[c]) + weight * __lw_float(texel.channel[c]));
    }
    return __lw_as<T>(sum);
}

template <class T> __LW_INLINE T tex1Dfetch(cudaTextureObject_t object, int x) {
    __lw_image image = __lw_open(object);
    T value =
        __lw_as<T>(__lw_read<__lw_channels<T>::count>(image, __lw_clamp(x, image.size[0]), 0, 0));
    return unsigned(x) < unsigned(image.size[0]) ? value : T{};
}

template <class T> __LW_INLINE T tex1DLayered(cudaTextureObject_t object, float x, int layer) {
    __lw_image image = __lw_open(object);
    return __lw_sample<T, 1>(image, __lw_locate(image, 0, x), __lw_exactly(0),
                             __lw_exactly(__lw_clamp(layer, image.size[2])));
}

template <class T>
__LW_INLINE T tex2DLayered(cudaTextureObject_t object, float x, float y, int layer) {
    __lw_image image = __lw_open(object);
    return __lw_sample<T, 2>(image, __lw_locate(image, 0, x), __lw_locate(image, 1, y),
                             __lw_exactly(__lw_clamp(layer, image.size[2])));
}

template <class T> __LW_INLINE T tex1D(cudaTextureObject_t object, float x) {
    return tex1DLayered<T>(object, x, 0);
}

template <class T> __LW_INLINE T tex2D(cudaTextureObject_t object, float x, float y) {
    return tex2DLayered<T>(object, x, y, 0);
}

template <class T> __LW_INLINE T tex3D(cudaTextureObject_t object, float x, float y, float z) {
    __lw_image image = __lw_open(object);
    return __lw_sample<T, 3>(image, __lw_locate(image, 0, x), __lw_locate(image, 1, y),
                             __lw_locate(image, 2, z));
}

// One channel of the four texels that a linear filter would blend.
template <class T>
__LW_INLINE T tex2Dgather(cudaTextureObject_t object, float x, float y, int channel = 0) {
    __lw_image image = __lw_open(object);
    image.sampler.filterMode = cudaFilterModeLinear;
    __lw_span i = __lw_locate(image, 0, x), j = __lw_locate(image, 1, y);
    return __lw_as<T>(__lw_texel<4>{__lw_read<4>(image, i.first, j.second, 0).channel[channel],
                                    __lw_read<4>(image, i.second, j.second, 0).channel[channel],
                                    __lw_read<4>(image, i.second, j.first, 0).channel[channel],
                                    __lw_read<4>(image, i.first, j.first, 0).channel[channel]});
}

template <class T>
__LW_INLINE T texCubemapLayered(cudaTextureObject_t object, float x, float y, float z, int layer) {
    __lw_image image = __lw_open(object);
    image.sampler.normalizedCoords = 1;
    image.sampler.addressMode[0] = image.sampler.addressMode[1] = cudaAddressModeClamp;
    float ax = __builtin_fabsf(x), ay = __builtin_fabsf(y), az = __builtin_fabsf(z);
    struct { int face; float major, s, t; } hit;
    if (ax > ay && ax > az) hit = {x < 0 ? 1 : 0, ax, x < 0 ? z : -z, -y};
    else if (ay > az) hit = {y < 0 ? 3 : 2, ay, x, y < 0 ? -z : z};
    else hit = {z < 0 ? 5 : 4, az, z < 0 ? -x : x, -y};
    return __lw_sample<T, 2>(image, __lw_locate(image, 0, (hit.s / hit.major + 1) / 2),
                             __lw_locate(image, 1, (hit.t / hit.major + 1) / 2),
                             __lw_exactly(6 * __lw_clamp(layer, image.size[2] / 6) + hit.face));
}

template <class T> __LW_INLINE T texCubemap(cudaTextureObject_t object, float x, float y, float z) {
    return texCubemapLayered<T>(object, x, y, z, 0);
}

// Each fetch also has a form that stores its result.
#define __LW_FETCHES(each)                                                                     \
    each(tex1Dfetch) each(tex1D) each(tex2D) each(tex3D) each(tex1DLayered) each(tex2DLayered) \
    each(texCubemap) each(texCubemapLayered)
#define __LW_FETCH_INTO(name)                                                        \
    template <class T, class... Where>                                               \
    __LW_INLINE void name(T *result, cudaTextureObject_t object, Where... where) {   \
        *result = name<T>(object, where...);                                         \
    }
__LW_FETCHES(__LW_FETCH_INTO)
