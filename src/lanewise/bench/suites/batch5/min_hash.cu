// MinHash signatures: a block per document, and a thread per hash function.
__device__ unsigned scramble(unsigned h)
{
    h = (h ^ (h >> 16)) * 0x85ebca6bu;
    h = (h ^ (h >> 13)) * 0xc2b2ae35u;
    return h ^ (h >> 16);
}

extern "C" __global__ void min_hash(const int *starts, const unsigned *tokens,
                                    const unsigned *seeds, unsigned *signatures)
{
    int document = blockIdx.x, which = threadIdx.x;
    unsigned seed = seeds[which], least = 0xffffffffu;
    for (int k = starts[document]; k < starts[document + 1]; k++) {
        unsigned h = scramble(tokens[k] ^ seed);
        if (h < least)
            least = h;
    }
    signatures[document * blockDim.x + which] = least;
}
