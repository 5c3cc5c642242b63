// Labels each point with its nearest centre.
struct Point {
    float x, y, z;
};

extern "C" __global__ void kmeans_assign(const Point *points, const Point *centres, int *labels,
                                         int n, int k)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    Point p = points[i];
    float nearest = 1e30f;
    unsigned label = 0;
    for (int c = 0; c < k; c++) {
        float dx = p.x - centres[c].x, dy = p.y - centres[c].y, dz = p.z - centres[c].z;
        float distance = dx * dx + dy * dy + dz * dz;
        if (distance < nearest) {
            nearest = distance;
            label = c;
        }
    }
    labels[i] = label;
}
