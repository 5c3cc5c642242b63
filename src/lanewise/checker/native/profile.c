// What a GPU pays for one warp's access. The running lanes call in turn, and the last one counts.
#include "runtime.h"

typedef struct {
    u64 COST_WORDS;
} Cost;
enum { SECTOR = 32, BANKS = 32 };

Cost *lw_costs;

static u32 distinct(u64 *values, u32 count) {
    u32 kept = 0, rising = 1;
    for (u32 i = 0; i < count; i++) {
        u32 seen = kept && values[kept - 1] == values[i];
        rising &= !kept || values[kept - 1] <= values[i];
        for (u32 j = 0; !rising && j < kept; j++) seen |= values[j] == values[i];
        if (!seen) values[kept++] = values[i];
    }
    return kept;
}

// The distinct pieces, of `unit` bytes each, at which these lanes' accesses start.
static u32 pieces(u64 *addresses, u32 lanes, u64 unit, u64 *found) {
    u32 count = 0, shift = __builtin_ctzll(unit);
    for (; lanes; lanes &= lanes - 1) found[count++] = addresses[__builtin_ctz(lanes)] >> shift;
    return distinct(found, count);
}

static int in_pairs(u64 *addresses, u32 lanes, u32 distance) {
    for (u32 i = 0; i < 32; i++)
        if (lanes >> i & lanes >> (i ^ distance) & 1 && addresses[i] != addresses[i ^ distance])
            return 0;
    return 1;
}

// Shared memory serves 128 bytes a pass, so wide accesses go half or a quarter of a warp at a time;
// twice as many lanes go together if they load in pairs. A bank gives one word a pass.
static void count_passes(Cost *cost, u64 *addresses, u32 lanes, u64 size, int loads) {
    u64 unit = size < 4 ? 4 : size, found[32];
    u32 together = 128 / unit;
    if (unit > 4 && loads && (in_pairs(addresses, lanes, 1) || in_pairs(addresses, lanes, 2)))
        together *= 2;
    for (u32 first = 0; first < 32; first += together) {
        u8 words[BANKS] = {0}, most = 0;
        u32 count = pieces(addresses, lanes & (u32)((1ull << together) - 1 << first), unit, found);
        for (u32 i = 0; i < count; i++) most += ++words[found[i] * (unit / 4) % BANKS] > most;
        cost->actual += most, cost->ideal += most > 0;
    }
}

// `place` is the thread's number in its block; `row` is that of the thread one step along y.
void lw_profile_access(Context *c, u64 site, u32 lanes, u32 place, u32 row, u64 address, u64 size,
                       u32 loads) {
    u64 *addresses = c->tool_words, found[32];
    Cost *cost = lw_costs + site;
    if (address - c->stacks.start < c->stacks.size ||
        address - c->arguments < c->launch->plan->argument_bytes)
        address = 0;  // the thread's own memory
    addresses[place % 32] = address;
    if (place == 0 && !cost->first) cost->first = address;
    if (place == 1 && !cost->next_x) cost->next_x = address;
    if (place == row && !cost->next_y) cost->next_y = address;
    if (lanes >> place % 32 != 1) return;
    for (u32 i = 0; i < 32; i++) lanes &= ~((u32)!addresses[i] << i);
    if (!lanes) return;
    int shared = cost->shared = addresses[__builtin_ctz(lanes)] - c->memory.start < c->memory.size;
    cost->requests++, cost->lanes += __builtin_popcount(lanes);
    // Count the lanes that keep the stride.
    for (u32 rest = lanes, before = 0, step = 0; rest; rest &= rest - 1) {
        u32 here = addresses[__builtin_ctz(rest)];
        cost->steady += here - before == step, step = here - before, before = here;
    }
    if (shared) return count_passes(cost, addresses, lanes, size, loads);
    cost->actual += pieces(addresses, lanes, SECTOR, found);
    cost->ideal += (pieces(addresses, lanes, 1, found) * size + SECTOR - 1) / SECTOR;
}

void lw_profile_code(Context *c, u64 site, u32 lanes, u32 place) {
    if (lanes >> place % 32 == 1)
        lw_costs[site].requests++, lw_costs[site].lanes += __builtin_popcount(lanes);
}
