// The expectation step for a mixture of Gaussians in the plane: each one's share of each point.
#define MOST 16

struct Gaussian {
    float x, y;
    float xx, xy, yy; // the inverse of the covariance
    float log_weight;
};

extern "C" __global__ void mixture_shares(const float2 *points, const Gaussian *gaussians,
                                          float *shares, int n, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float2 p = points[i];
    float scores[MOST], top = -1e30f, total = 0.0f;
    for (int k = 0; k < count; k++) {
        Gaussian g = gaussians[k];
        float dx = p.x - g.x, dy = p.y - g.y;
        scores[k] = g.log_weight - 0.5f * (g.xx * dx * dx + g.yy * dy * dy) - g.xy * dx * dy;
        top = fmaxf(top, scores[k]);
    }
    for (int k = 0; k < count; k++) {
        scores[k] = expf(scores[k] - top);
        total += scores[k];
    }
    for (int k = 0; k < count; k++)
        shares[i * count + k] = scores[k] / total;
}
