// Each word of memory keeps three records: its last plain write, and two of the other accesses
// since then, which are the first and the latest of those that nothing orders.
//
// Where a word's bytes have different records, it holds the newest one's time and thread, and the
// number of a pattern of differences from that. Regular byte accesses share a few patterns.
#include "check.h"

enum { WHOLE = 15, MIXED = 1 << 21, MAX_PATTERNS = MIXED, STAMP_SHIFT = 22 };
static u64 (*patterns)[4];
static u32 pattern_count, recent_patterns[1 << 16];

INLINE u64 record_of(u32 thread, u64 tag) {
    return (u64)now << 32 | thread << STAMP_SHIFT | (tag & SITES) << 4 | WHOLE;
}

INLINE u64 since(u64 floor, u64 record) { return record >= floor ? record : 0; }

static void race(Block *b, u64 mine, u64 other, u64 address) {
    int apart =
        TIME(other) < b->started || (TIME(other) < b->resumed && owner(TIME(other)) != b->run);
    u64 scope = apart ? 2 : THREAD(mine) / 32 != THREAD(other) / 32;
    report(b, RACE, SITE(mine), SITE(other), other, address, (Range){0, scope});
}

INLINE void touch(Block *b, Touch *t, u32 kind, u64 *write, u64 *first, u64 *latest) {
    u64 w = since(t->floor, *write), x = since(t->floor, *first), y = since(t->floor, *latest);
    int w_loose = w && !ordered(b, t, w), x_loose = x && !ordered(b, t, x);
    if (kind == WRITE) {
        int y_loose = y && !ordered(b, t, y);
        *write = t->record;
        if (RARELY(w_loose | x_loose | y_loose)) {
            // Threads that store the same value agree. One of them is kept, in case another
            // differs.
            if (t->same_value &&
                (w_loose || (x_loose && KIND(x) == WRITE) || (y_loose && KIND(y) == WRITE))) {
                if (w_loose && !(x_loose && KIND(x) == WRITE)) *latest = x ? x : y, *first = w;
                return;
            }
            if (w_loose) race(b, t->record, w, t->address);
            if (x_loose) race(b, t->record, x, t->address);
            if (y_loose && !(x_loose && SITE(x) == SITE(y))) race(b, t->record, y, t->address);
        }
        if (x) *first = 0;
        if (y) *latest = 0;
        return;
    }
    u32 rivals =
        CONFLICTS >> 8 * kind & ~((kind == VOLATILE_WRITE && t->same_value) << VOLATILE_WRITE);
    if (RARELY(w_loose)) race(b, t->record, w, t->address);
    if (RARELY(x_loose && rivals >> KIND(x) & 1)) race(b, t->record, x, t->address);
    if (RARELY(y && rivals >> KIND(y) & 1) && !ordered(b, t, y)) race(b, t->record, y, t->address);
    if (kind != READ && t->observes) {  // it has seen the outcome of the atomics before it
        u32 seen = 1 << UPDATE | 1 << VOLATILE_WRITE;
        if (x && seen >> KIND(x) & 1) x = x_loose = 0;
        if (y && seen >> KIND(y) & 1) *latest = y = 0;
    }
    // An access stands in for an ordered one of its own kind. Another kind has other rivals.
    if (!x_loose && x && KIND(x) != kind && (!y || ordered(b, t, y))) *latest = x;
    *(x_loose ? latest : first) = t->record;
}

static void unpack(u64 record, u64 floor, u64 *bytes) {
    u64 stamp = record >> STAMP_SHIFT << STAMP_SHIFT, *pattern = patterns[record & (MIXED - 1)];
    record = since(floor, record);
    for (u32 i = 0; i < 4; i++)
        bytes[i] = record & MIXED    ? (pattern[i] ? stamp + pattern[i] : 0)
                   : record >> i & 1 ? record | WHOLE
                                     : 0;
}

static u64 pack(u64 *bytes) {
    u64 newest = 0, equal = 0, present = 0, pattern[4], hash = 0, differs = 0;
    for (u32 i = 0; i < 4; i++) newest = bytes[i] > newest ? bytes[i] : newest;
    for (u32 i = 0; i < 4; i++) equal |= (bytes[i] == newest) << i, present |= (bytes[i] != 0) << i;
    if (!newest) return 0;
    if (equal == present || pattern_count == MAX_PATTERNS) return newest & ~(u64)WHOLE | equal;
    u64 stamp = newest >> STAMP_SHIFT << STAMP_SHIFT;
    for (u32 i = 0; i < 4; i++) {
        pattern[i] = bytes[i] ? bytes[i] - stamp : 0;
        hash = (hash + pattern[i]) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    }
    u32 *number = recent_patterns + (u16)hash;
    for (u32 i = 0; i < 4; i++) differs |= patterns[*number][i] ^ pattern[i];
    if (differs || *number >= pattern_count) {
        *number = pattern_count++;
        __builtin_memcpy(patterns[*number], pattern, sizeof pattern);
    }
    return stamp | MIXED | *number;
}

OUTLINE static void touch_bytes(Block *b, Touch t, u64 *word, u64 plane, u32 which) {
    u64 bytes[3][4];
    for (u32 k = 0; k < 3; k++) unpack(word[k * plane], t.floor, bytes[k]);
    EACH_LANE(i, which) touch(b, &t, KIND(t.record), bytes[0] + i, bytes[1] + i, bytes[2] + i);
    for (u32 k = 0; k < 3; k++) {
        u64 packed = pack(bytes[k]);
        if (packed != word[k * plane])
            word[k * plane] = packed;  // an untouched page costs no memory
    }
}

INLINE int is_whole(u64 record, u64 floor) {
    return record < floor || (record & (MIXED | WHOLE)) == WHOLE;
}

// `at` counts from the region's base, which is a multiple of four.
INLINE void remember(Block *b, Region *r, Touch *t, u32 kind, u64 at, u32 size) {
    u64 plane = r->words, *word = (u64 *)r->history + at / 4;
    for (u32 bytes = ((1u << size) - 1) << at % 4; bytes; bytes >>= 4, word++) {
        int whole = is_whole(word[0], t->floor) & is_whole(word[plane], t->floor) &
                    is_whole(word[2 * plane], t->floor);
        if (whole && (bytes & WHOLE) == WHOLE)
            touch(b, t, kind, word, word + plane, word + 2 * plane);
        else
            touch_bytes(b, *t, word, plane, bytes & WHOLE);
    }
}
