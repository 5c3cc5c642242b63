// One PageRank iteration: each page pulls rank from the pages that link to it.
extern "C" __global__ void pagerank(const int *first_link, const int *sources, const int *degrees,
                                    const float *rank, float *next, int pages, float damping)
{
    int page = blockIdx.x * blockDim.x + threadIdx.x;
    if (page >= pages)
        return;

    float sum = 0.0f;
    int end = first_link[page + 1];
    for (int link = first_link[page]; link < end; link++) {
        int source = sources[link];
        sum += rank[source] / degrees[source];
    }
    next[page] = (1.0f - damping) / pages + damping * sum;
}
