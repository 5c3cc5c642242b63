// One PageRank iteration: each page pulls rank from the pages that link to it.
__kernel void pagerank(__global const int *first_link, __global const int *sources,
                       __global const int *degrees, __global const float *rank,
                       __global float *next, int pages, float damping)
{
    int page = get_global_id(0);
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
