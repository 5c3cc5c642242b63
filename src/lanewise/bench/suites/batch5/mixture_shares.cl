// The expectation step for a mixture of Gaussians in the plane: each one's share of each point.
#define MOST 16

typedef struct {
    float x, y;
    float xx, xy, yy; // the inverse of the covariance
    float log_weight;
} Gaussian;

__kernel void mixture_shares(__global const float2 *points, __global const Gaussian *gaussians,
                             __global float *shares, int n, int count)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    float2 p = points[i];
    float scores[MOST], top = -1e30f, total = 0.0f;
    for (int k = 0; k < count; k++) {
        Gaussian g = gaussians[k];
        float dx = p.x - g.x, dy = p.y - g.y;
        scores[k] = g.log_weight - 0.5f * (g.xx * dx * dx + g.yy * dy * dy) - g.xy * dx * dy;
        top = fmax(top, scores[k]);
    }
    for (int k = 0; k < count; k++) {
        scores[k] = exp(scores[k] - top);
        total += scores[k];
    }
    for (int k = 0; k < count; k++)
        shares[i * count + k] = scores[k] / total;
}
