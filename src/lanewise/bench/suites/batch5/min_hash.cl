// MinHash signatures: a work-group per document, and a work-item per hash function.
uint scramble(uint h)
{
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

__kernel void min_hash(__global const int *starts, __global const uint *tokens,
                       __global const uint *seeds, __global uint *signatures)
{
    int document = get_group_id(0), which = get_local_id(0);
    uint seed = seeds[which], least = 0xffffffffu;
    for (int k = starts[document]; k < starts[document + 1]; k++) {
        uint h = scramble(tokens[k] ^ seed);
        if (h < least)
            least = h;
    }
    signatures[document * get_local_size(0) + which] = least;
}
