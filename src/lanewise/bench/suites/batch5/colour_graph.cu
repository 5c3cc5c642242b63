// One round of Jones and Plassmann's colouring: a node that outranks all its uncoloured neighbours
// takes the lowest colour that no neighbour has. Colours are below 32, and -1 is none.
extern "C" __global__ void colour_graph(const int *first_edge, const int *targets,
                                        const unsigned *ranks, const int *colours, int *after,
                                        int nodes)
{
    int node = blockIdx.x * blockDim.x + threadIdx.x;
    if (node >= nodes)
        return;

    int colour = colours[node];
    if (colour < 0) {
        unsigned taken = 0;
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
            colour = __popc(taken & ~(taken + 1));
    }
    after[node] = colour;
}
