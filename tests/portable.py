"""One C source for every device: the few words in which CUDA and OpenCL differ are macros."""

import functools

import lanewise as lw

_WORDS = {
    "cuda": "#define KERNEL __global__ void\n#define GLOBAL\n"
    "#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)\n",
    "opencl": "#define KERNEL __kernel void\n#define GLOBAL __global\n"
    "#define INDEX get_global_id(0)\n",
}

_SOURCE = """
typedef struct { float scale; int shift; } Line;
KERNEL add(GLOBAL const float *a, GLOBAL const float *b, GLOBAL float *c, int n) {
    int i = INDEX;
    if (i < n) c[i] = a[i] + b[i];
}
KERNEL increment(GLOBAL int *a, int n) { int i = INDEX; if (i < n) a[i] += 1; }
KERNEL write_then_read(GLOBAL int *a, GLOBAL const int *b, GLOBAL int *seen) {
    a[1] = 7;
    *seen = *b;
}
KERNEL maybe_write(GLOBAL float *a, int write) { if (write) a[0] = 5; }
KERNEL rows(GLOBAL char *image, int pitch, int width) {
    GLOBAL float *row = (GLOBAL float *)(image + INDEX * pitch);
    for (int x = 0; x < width; x++) row[x] += INDEX;
}
KERNEL values(GLOBAL float *out, unsigned char byte, Line line, float2 pair, GLOBAL int *none) {
    out[0] = byte * line.scale + line.shift;
    out[1] = pair.x - pair.y;
    out[2] = none == 0;
}
KERNEL shift(GLOBAL Line *lines) { lines[INDEX].shift += 1; }
KERNEL swap(GLOBAL float4 *v) { float4 t = v[INDEX]; v[INDEX].x = t.w; v[INDEX].w = t.x; }
KERNEL slow_copy(GLOBAL const int *a, GLOBAL int *b, int rounds) {
    unsigned x = rounds;
    for (int i = 0; i < rounds; i++) x = x * x + 12345;
    b[INDEX] = a[INDEX + (x == 1)];
}
"""


@functools.cache
def kernels(device):
    language = device.properties.languages[0]
    text = _SOURCE.replace("KERNEL", "__global__ void") if language == "cuda" else _SOURCE
    with device:
        return lw.Module(_WORDS[language] + text, language)
