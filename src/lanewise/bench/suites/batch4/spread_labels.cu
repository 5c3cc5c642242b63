// One round of connected components over an edge list: both ends take the smaller label.
extern "C" __global__ void spread_labels(const int *from, const int *to, const unsigned *labels,
                                         unsigned *next, int edges)
{
    int e = blockIdx.x * blockDim.x + threadIdx.x;
    if (e >= edges)
        return;

    unsigned a = labels[from[e]], b = labels[to[e]];
    if (a < b)
        atomicMin(&next[to[e]], a);
    else if (b < a)
        atomicMin(&next[from[e]], b);
}
