// Labels each point with its nearest centre.
typedef struct {
    float x, y, z;
} Point;

__kernel void kmeans_assign(__global const Point *points, __global const Point *centres,
                            __global int *labels, int n, int k)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    Point p = points[i];
    float nearest = 1e30f;
    uint label = 0;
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
