// One level of a breadth-first search: marks the unvisited neighbours of the frontier.
extern "C" __global__ void bfs_step(const int *first_edge, const int *targets, const int *levels,
                                    unsigned char *reached, int nodes, int level)
{
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node < nodes && levels[node] == level) {
        for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++) {
            int neighbour = targets[edge];
            if (levels[neighbour] < 0)
                reached[neighbour] = 1;
        }
    }
}
