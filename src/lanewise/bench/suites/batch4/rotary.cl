// Rotary position embedding: a group per token, a work-item per pair of features in a head.
__kernel void rotary(__global const float *x, __global float *y, int heads, int dim)
{
    int token = get_group_id(0), pair = get_local_id(0);
    float angle = token * pow(10000.0f, -2.0f * pair / dim);
    float c = cos(angle), s = sin(angle);
    for (int head = 0; head < heads; head++) {
        int i = (token * heads + head) * dim + 2 * pair;
        float a = x[i], b = x[i + 1];
        y[i] = a * c - b * s;
        y[i + 1] = a * s + b * c;
    }
}
