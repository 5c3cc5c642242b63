// Looks keys up in an open-addressing table whose size is a power of two. Key 0 is an empty slot.
struct Entry {
    unsigned key, value;
};

__device__ unsigned scramble(unsigned h)
{
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    return h ^ h >> 16;
}

extern "C" __global__ void hash_lookup(const Entry *table, unsigned size, const unsigned *keys,
                                       unsigned *values, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;

    unsigned key = keys[i], slot = scramble(key) & (size - 1);
    while (true) {
        if (table[slot].key == key) {
            values[i] = table[slot].value;
            return;
        }
        if (table[slot].key == 0) {
            values[i] = 0;
            return;
        }
        slot = (slot + 1) & (size - 1);
    }
}
