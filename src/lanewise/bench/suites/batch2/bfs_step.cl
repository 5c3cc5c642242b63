// One level of a breadth-first search: marks the unvisited neighbours of the frontier.
__kernel void bfs_step(__global const int *first_edge, __global const int *targets,
                       __global const int *levels, __global uchar *reached, int nodes, int level)
{
    int node = get_global_id(0);
    if (node < nodes && levels[node] == level) {
        for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++) {
            int neighbour = targets[edge];
            if (levels[neighbour] < 0)
                reached[neighbour] = 1;
        }
    }
}
