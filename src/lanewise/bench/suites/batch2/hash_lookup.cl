// Looks keys up in an open-addressing table whose size is a power of two. Key 0 is an empty slot.
typedef struct {
    uint key, value;
} Entry;

uint scramble(uint h)
{
    h = (h ^ h >> 16) * 0x85ebca6bu;
    h = (h ^ h >> 13) * 0xc2b2ae35u;
    return h ^ h >> 16;
}

__kernel void hash_lookup(__global const Entry *table, uint size, __global const uint *keys,
                          __global uint *values, int n)
{
    int i = get_global_id(0);
    if (i >= n)
        return;

    uint key = keys[i], slot = scramble(key) & (size - 1);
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
