// Rotary position embedding: a block per token, a thread per pair of features in a head.
extern "C" __global__ void rotary(const float *x, float *y, int heads, int dim)
{
    int token = blockIdx.x, pair = threadIdx.x;
    float angle = token * powf(10000.0f, -2.0f * pair / dim);
    float c = cosf(angle), s = sinf(angle);
    for (int head = 0; head < heads; head++) {
        int i = (token * heads + head) * dim + 2 * pair;
        float a = x[i], b = x[i + 1];
        y[i] = a * c - b * s;
        y[i + 1] = a * s + b * c;
    }
}
