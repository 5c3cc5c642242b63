// Finds the allocation behind a pointer, and makes the accesses that the vector code left to us.
#include "runtime.h"

u64 *lw_epoch;  // Python counts up whenever an allocation goes away

static int holds(Range range, u64 address) { return address - range.start < range.size; }

u32 lw_space(Context *c, u64 address) { return holds(c->memory, address) + 2 * holds(c->stacks, address); }

static Range allocation_of(Plan *plan, u64 arguments, u64 pointer) {
    Range range;
    __builtin_memcpy(&range, (u8 *)arguments + plan->pointers[pointer] + 8, sizeof range);
    return range;
}

// The memory that only this launch knows of. A pointer may also be just past its array.
static Range own_memory(Context *c, u64 address) {
    Plan *plan = c->launch->plan;
    Range own[] = {{c->shared, plan->dynamic_start + plan->dynamic_size}, c->stacks, {c->arguments, plan->argument_bytes}};
    for (int past = 0; past < 2; past++)
        for (u64 i = 0; i < 3 + plan->pointer_count; i++) {
            Range range = i < 3 ? own[i] : allocation_of(plan, c->arguments, i - 3);
            if (holds(range, address - past)) return range;
        }
    return (Range){0, 0};
}

u64 lw_room(Context *c, u64 address) {
    Range range = own_memory(c, address);
    return range.size ? range.start + range.size - address : 0;
}

Range lw_lookup(Context *c, u64 address) {
    if (c->found_epoch != LOAD(*lw_epoch)) c->found_epoch = LOAD(*lw_epoch), c->found_count = 0;
    u64 low = 0;
    for (u64 high = c->found_count; low < high;) {
        u64 middle = (low + high) / 2;
        if (c->found[middle].start <= address) low = middle + 1; else high = middle;
    }
    if (low && holds(c->found[low - 1], address)) return c->found[low - 1];
    Range own = own_memory(c, address), range;
    if (holds(own, address) || address < 4096 || address >> 62) return own;  // null, or a function
    ask(c, FIND, address, (u64)&range, 0);
    if (!holds(range, address)) return own.size ? own : range;
    if (c->found_count == c->found_capacity) {
        Range *larger = realloc(c->found, (2 * c->found_count + 16) * sizeof range);
        if (!larger) return range;
        c->found = larger, c->found_capacity = 2 * c->found_count + 16;
    }
    memmove(c->found + low + 1, c->found + low, (c->found_count++ - low) * sizeof range);
    return c->found[low] = range;
}

#if defined(__x86_64__)
#define NO_VECTORS target("general-regs-only")
#define KEEPS_REGISTERS __attribute__((NO_VECTORS, no_caller_saved_registers))
#else
#define NO_VECTORS
#define KEEPS_REGISTERS
#endif

// `buffer` holds each lane's offset, then 512 bytes for each of the adjacent elements accessed.
// `kind` packs the site, whether to check, the number of elements, their size, and the lane count.
// Idle lanes load too where that is safe, since a row's first lane may stand for the whole row.
static inline __attribute__((always_inline, NO_VECTORS)) void transfer(
    Context *c, u64 *buffer, u64 start, u64 size, u64 mask, u64 kind, u64 slot, int store, u64 step, u64 count) {
    u64 limit = size < step * count ? 0 : size - step * count + 1, lanes = (u8)kind;
    c->detours += lanes * count;
    for (u64 lane = 0; lane < lanes; lane++) {
        if (store) {
            if (!(mask >> lane)) return;
            lane += __builtin_ctzll(mask >> lane);
        }
        u64 offset = buffer[lane];
        if (__builtin_expect(offset >= limit, 0)) {
            if (!(mask >> lane & 1)) continue;
            if (kind >> 24 & 1) lw_fault(c, kind >> 32, slot + lane, offset, size);
        }
        for (u64 i = 0; i < count; i++) {
            u8 *memory = (u8 *)(start + offset) + i * step, *held = (u8 *)(buffer + 64 * (i + 1)) + lane * step;
            __builtin_memcpy(store ? memory : held, store ? held : memory, step);
        }
    }
}

#define SIZE(store, step)                                                                   \
    case step:                                                                              \
        if (count == 1) transfer(c, buffer, start, size, mask, kind, slot, store, step, 1); \
        else transfer(c, buffer, start, size, mask, kind, slot, store, step, count);        \
        break;
#define TRANSFER(name, store)                                                                \
    KEEPS_REGISTERS                                                                          \
    void name(Context *c, u64 *buffer, u64 start, u64 size, u64 mask, u64 kind, u64 slot) {  \
        u8 count = kind >> 16;                                                               \
        switch ((u8)(kind >> 8)) { SIZE(store, 1) SIZE(store, 2) SIZE(store, 4) SIZE(store, 8) } \
    }
TRANSFER(lw_load, 0)
TRANSFER(lw_store, 1)
