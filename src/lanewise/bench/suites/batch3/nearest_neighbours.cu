// The squared distances from each query to its 8 nearest sites, kept in order by insertion.
#define K 8

struct Site {
    float x, y, z;
    int id;
};

extern "C" __global__ void nearest_neighbours(const Site *queries, const Site *sites,
                                              float *distances, int n, int count)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    float best[K];
    for (int k = 0; k < K; k++)
        best[k] = 1e30f;
    Site query = queries[i];
    for (int s = 0; s < count; s++) {
        float dx = query.x - sites[s].x, dy = query.y - sites[s].y, dz = query.z - sites[s].z;
        float distance = dx * dx + dy * dy + dz * dz;
        if (distance < best[K - 1]) {
            int k = K - 1;
            for (; k > 0 && best[k - 1] > distance; k--)
                best[k] = best[k - 1];
            best[k] = distance;
        }
    }
    for (int k = 0; k < K; k++)
        distances[i * K + k] = best[k];
}
