// The commonest accesses: of an aligned word that is set, and whose past is plainly ordered or
// plainly harmless. Anything else goes to access.c, which would treat these the same way.
#include "check.h"

enum {
    WHOSE = ~0u << STAMP_SHIFT | MIXED | WHOLE,
    WHAT = MIXED | 7 << 4 | WHOLE,
    ALL_SET = 0x01010101
};

INLINE int quickly(Context *c, int shared, u32 kind, u32 size, u64 tag, u64 start, u64 room,
                   u64 offset) {
    Block *b = caller(c, tag);
    Region *r = &b->shared;
    u32 writes = kind == WRITE, alike = kind << 4 | WHOLE;
    if (kind == UPDATE && (b->progressed = 1, b->hands_off)) return 0;
    if (!shared) {
        __auto_type entry = regions + HOME(start);
        r = &entry->region;
        if (entry->launch != launch_number || r->start != start || r->size < room ||
            r->freed | r->pitch | r->read_only)
            return 0;
    }
    u64 address = start + offset, at = address - r->base, *word = (u64 *)r->history + at / 4;
    if (offset >= room || room - offset < size || address % size || misalignment(tag, address))
        return 0;
    u8 *state = shared || r->written ? (u8 *)r->written + at : 0;
    if (!writes && state && *(u32 *)state != ALL_SET) return 0;

    u64 mine = record_of(c->current, tag);
    u64 w = word[0], x = word[r->words], y = word[2 * r->words];
    u64 ours = shared ? 0 : (u64)b->resumed << 32, recent = (u64)b->barriers[!shared] << 32;
#define BEFORE(record) \
    (!(record) || ((record) >= ours && ((record) < recent || !(((record) ^ mine) & (u32)WHOSE))))
    if (!shared && (w | x | y) & MIXED) return 0;  // its time is only its newest byte's
    if (writes) {
        // A byte may join those that the same line has just written, as the fields of a pixel do.
        if (size == 1 ? x || y || (w && (w | WHOLE) != mine)
                      : !BEFORE(w) || !BEFORE(x) || !BEFORE(y))
            return 0;
        word[0] = size == 1 ? w | mine - WHOLE | 1 << at % 4 : mine;
        b->progressed = 1, b->returned[c->current] = 0;
        if (x) word[r->words] = 0;
        if (y) word[2 * r->words] = 0;
        if (state) __builtin_memset(state, SET, size);
        return 1;
    }
    if (shared) x = x < recent ? 0 : x, y = y < recent ? 0 : y;  // no other block will come
    if (!BEFORE(w) || (x && (x & WHAT) != alike) || (y && (y & WHAT) != alike)) return 0;
    if (BEFORE(x)) return word[r->words] = mine, 1;
    if (b->hands_off || (TIME(x) < b->warp_synced && x >= ours)) return 0;
    return word[2 * r->words] = mine, 1;
}

#define QUICK(name, shared, kind, otherwise)                                       \
    Target lw_check_##name(Context *c, u64 tag, u64 start, u64 room, u64 offset) { \
        if (quickly(c, shared, kind, 4, tag, start, room, offset))                 \
            return (Target){start + offset, 0};                                    \
        return otherwise;                                                          \
    }
#define QUICK_WRITE(name, shared, T)                                                              \
    Target lw_check_write_##name(Context *c, u64 tag, u64 start, u64 room, u64 offset, u64 value, \
                                 u64 taint, u64 used) {                                           \
        if (taint || !quickly(c, shared, WRITE, sizeof(T), tag, start, room, offset))             \
            return lw_check_write(c, tag, start, room, offset, value, taint, used);               \
        return *(T *)(start + offset) = value, (Target){start + offset, 0};                       \
    }
QUICK(read_shared, 1, READ, lw_check_read(c, tag, start, room, offset))
QUICK(read_word, 0, READ, lw_check_read(c, tag, start, room, offset))
// For atomics whose results nobody reads.
QUICK(update_shared, 1, UPDATE, lw_check_other(c, tag, start, room, offset, 0, 0, 0))
QUICK(update_word, 0, UPDATE, lw_check_other(c, tag, start, room, offset, 0, 0, 0))
QUICK_WRITE(shared, 1, u32)
QUICK_WRITE(word, 0, u32)
QUICK_WRITE(byte, 0, u8)
