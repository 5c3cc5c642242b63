// One round of Jones and Plassmann's colouring: a node that outranks all its uncoloured neighbours
// takes the lowest colour that no neighbour has. Colours are below 32, and -1 is none.
__kernel void colour_graph(__global const int *first_edge, __global const int *targets,
                           __global const uint *ranks, __global const int *colours,
                           __global int *after, int nodes)
{
    int node = get_global_id(0);
    if (node >= nodes)
        return;

    int colour = colours[node];
    if (colour < 0) {
        uint taken = 0;
        bool highest = true;
        for (int edge = first_edge[node]; edge < first_edge[node + 1]; edge++) {
            int other = targets[edge];
            if (colours[other] >= 0) {
                taken |= 1u << colours[other];
            } else if (ranks[other] > ranks[node]) {
                highest = false;
                break;
            }
        }
        if (highest)
            colour = popcount(taken & ~(taken + 1));
    }
    after[node] = colour;
}
