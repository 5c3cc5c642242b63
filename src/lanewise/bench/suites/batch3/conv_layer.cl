// A padded 3x3 convolution layer with bias and ReLU, one work-item per output value.
__kernel void conv_layer(__global const float *in, __global const float *filters,
                         __global const float *bias, __global float *out, int inputs, int outputs,
                         int height, int width)
{
    int i = get_global_id(0);
    if (i >= outputs * height * width)
        return;

    int x = i % width, y = i / width % height, filter = i / (width * height);
    float sum = bias[filter];
    for (int channel = 0; channel < inputs; channel++)
        for (int ky = 0; ky < 3; ky++)
            for (int kx = 0; kx < 3; kx++) {
                int row = y + ky - 1, col = x + kx - 1;
                if (row >= 0 && row < height && col >= 0 && col < width)
                    sum += in[(channel * height + row) * width + col]
                         * filters[((filter * inputs + channel) * 3 + ky) * 3 + kx];
            }
    out[i] = fmax(sum, 0.0f);
}
