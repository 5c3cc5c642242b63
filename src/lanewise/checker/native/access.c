// What instrumented code calls ahead of each access. It gets back the address to use, which for a
// bad access is that of a few harmless bytes, and the taint of the value there.
#include "check.h"

enum { UNSET, SET, TAINTED };  // a byte of `Region.written`
enum { REGION_SLOTS = 1 << 14, MAX_STRAYS = 1 << 24 };

static struct {
    Region region;
    u64 launch;
} *regions;
static u64 launch_number, (*answer)(u64, u64);

Range lw_lookup(Context *, u64);
u64 lw_call(Context *, u64, u64, u64);
_Noreturn void lw_stop(Context *);

#define HOME(start) ((start) * 0x9e3779b97f4a7c15 >> 50)

static Region *region_of(Context *c, u64 start, u64 size, int refresh) {
    u64 home = HOME(start), slot = home;
    for (u64 i = 0; i < 8; i++) {
        __auto_type entry = regions + (home + i) % REGION_SLOTS;
        int found = entry->launch == launch_number && entry->region.start == start;
        if (found && entry->region.size >= size && !refresh) return &entry->region;
        if (found || entry->launch != launch_number) {
            slot = entry - regions;
            break;
        }
    }
    regions[slot].launch = launch_number,
    regions[slot].region = (Region){.start = start, .size = size};
    lw_call(c, (u64)answer, REGION, (u64)&regions[slot].region);
    return &regions[slot].region;
}

static Target nowhere(void) {
    static u64 harmless;
    harmless = 0;
    return (Target){(u64)&harmless, 0};
}

__attribute__((cold)) static Target stray(Block *b, u64 fault, u64 site, u64 address, Range range) {
    report(b, fault, site, 0, 0, address, range);
    // Reads now give zeros, on which a search might never end.
    if (++b->strays == MAX_STRAYS)
        report(b, RUNAWAY, site, 0, 0, address, range), lw_stop(b->context);
    return nowhere();
}

void lw_check_use(Context *c, u64 tag, u64 taint) {
    u64 address = taint & ((1ull << TAINT_SHIFT) - 1);
    if (RARELY(taint))
        report(caller(c, tag), UNWRITTEN, taint >> TAINT_SHIFT << 3, tag & SITES, 0, address,
               (Range){0});
}

INLINE u64 bits_at(u64 address, u32 size) {
    typedef u16 __attribute__((aligned(1))) U16;
    typedef u32 __attribute__((aligned(1))) U32;
    typedef u64 __attribute__((aligned(1))) U64;
    return size == 4   ? *(U32 *)address
           : size == 8 ? *(U64 *)address
           : size == 2 ? *(U16 *)address
                       : *(u8 *)address;
}

INLINE void set_bytes(u8 *state, u32 size, u8 value) {
    if (size == 4)
        __builtin_memset(state, value, 4);
    else
        for (u32 i = 0; i < size; i++) ((volatile u8 *)state)[i] = value;
}

// A copied piece that is partly set may be a field and its padding, so it counts as set.
OUTLINE static u64 taint_at(Block *b, Region *r, u64 tag, u64 address, u32 size) {
    u64 at = address - r->base, taint = 0;
    for (u8 *state = (u8 *)r->written; size--;) {
        if (state[at + size] == SET && tag & COPIES) return 0;
        if (state[at + size] == TAINTED) taint = b->taints[at + size];
        if (state[at + size] == UNSET) taint = (tag & SITES) >> 3 << TAINT_SHIFT | address;
    }
    return taint;
}

// What a store brings: its bits, their taint, and the taint to report if they leave the block.
typedef struct {
    u64 bits, taint, used;
} Stored;

INLINE u32 size_of(u64 tag) { return tag >> 20 & 15; }
INLINE u64 misalignment(u64 tag, u64 address) { return address & tag >> 24 & 15; }
INLINE int is_store(u32 kind) { return kind == WRITE || kind == VOLATILE_WRITE; }

// Local arrays and arguments: no other thread can race for them.
INLINE int is_own(Context *c, u64 start) {
    return start - c->stacks.start < c->stacks.size ||
           start - c->arguments < c->launch->plan->argument_bytes;
}

INLINE u64 own_taint(Block *b, u32 kind, u64 address, u64 taint) {
    Target *kept = b->local_taints + (address * 0x9e3779b97f4a7c15 >> 54);
    if (is_store(kind) && (taint || kept->address == address)) *kept = (Target){address, taint};
    return kept->address == address ? kept->taint : 0;
}

// Keeps the map of written bytes, and returns the taint of the value that is read.
INLINE u64 follow_taint(Block *b, Region *r, u32 kind, u64 tag, u64 address, Stored stored) {
    u64 at = address - r->base, size = size_of(tag), found = 0;
    u8 *state = (u8 *)r->written + at;
    if (is_store(kind)) {
        int shared = r == &b->shared;
        u8 outcome = !stored.taint ? SET : shared ? TAINTED : stored.used ? SET : UNSET;
        if (r->written) set_bytes(state, size, outcome);
        for (u32 i = 0; outcome == TAINTED && i < size; i++) b->taints[at + i] = stored.taint;
        if (!shared) lw_check_use(b->context, tag, stored.used);
    } else if (r->written &&
               RARELY(bits_at((u64)state, size) != 0x0101010101010101ull >> (64 - 8 * size))) {
        found = taint_at(b, r, tag, address, size);
        if (kind == UPDATE) set_bytes(state, size, SET);
        if (kind == UPDATE && !(tag & REPLACES)) return lw_check_use(b->context, tag, found), 0;
    }
    return found;
}

INLINE void look_for_races(Block *b, Region *r, u32 kind, u64 tag, u64 address, u64 bits) {
    u32 me = b->context->current, shared = r == &b->shared, observes = !!(tag & OBSERVES);
    u32 same = (is_store(kind) || kind == UPDATE) && bits_at(address, size_of(tag)) == bits;
    u64 at = address - r->base, floor = shared ? (u64)b->started << 32 : 1;
    if (kind != READ && kind != WRITE) {
        int releases = kind == UPDATE ? same || !(tag & COMPARES) : is_store(kind);
        hand_off(b, (u32 *)r->heads + at / 4, address, shared, observes, releases);
    }
    if (kind == UPDATE) b->progressed |= tag & COMPARES ? same : !observes;
    Touch t = {record_of(me, tag), floor, address, me, b->barriers[!shared], same, observes};
    remember(b, r, &t, kind, at, size_of(tag));
}

INLINE Target access(Context *c, u32 kind, u64 tag, Range array, u64 offset, Stored stored) {
    Block *b = caller(c, tag);
    u64 site = tag & SITES, size = size_of(tag), address = array.start + offset;
    if (RARELY(array.size < size || offset > array.size - size)) {
        Range found = array.start ? array : lw_lookup(c, address);  // as for an argument `p - 1`
        if (found.size < size || address - found.start > found.size - size)
            return stray(b, OUTSIDE, site, address, array);
        array = found;
    }
    int shared = array.start - c->shared < b->shared.size;
    if (!shared && is_own(c, array.start))
        return (Target){address, own_taint(b, kind, address, stored.taint)};
    Region *r = shared ? &b->shared : region_of(c, array.start, array.size, 0);
    if (RARELY(r->freed)) return stray(b, FREED, site, address, array);
    if (RARELY(r->pitch) && (address - r->base) % r->pitch + size > r->width)
        return stray(b, PADDING, site, address, array);
    // Counted from the start, since a GPU would get an aligned copy of a NumPy array.
    if (RARELY(misalignment(tag, address - array.start))) {
        report(b, MISALIGNED, site, 0, 0, address, array);
        if (kind == UPDATE) return nowhere();
    }
    u64 taint = follow_taint(b, r, kind, tag, address, stored);
    if (is_store(kind)) b->progressed = 1, b->returned[c->current] = 0;
    if (!r->read_only && !RARELY(forgetful)) look_for_races(b, r, kind, tag, address, stored.bits);
    // A vector's lanes all ask before any of them stores, and the next must find this value here.
    for (u32 i = 0; kind == WRITE && i < size; i++)
        ((volatile u8 *)address)[i] = stored.bits >> 8 * i;
    return (Target){address, taint};
}

OUTLINE Target lw_check_read(Context *c, u64 tag, u64 start, u64 room, u64 offset) {
    return access(c, READ, tag, (Range){start, room}, offset, (Stored){0});
}

OUTLINE Target lw_check_write(Context *c, u64 tag, u64 start, u64 room, u64 offset, u64 value,
                              u64 taint, u64 used) {
    return access(c, WRITE, tag, (Range){start, room}, offset, (Stored){value, taint, used});
}

// Atomic and volatile accesses. A compare-and-swap's `value` is the one that it expects.
OUTLINE Target lw_check_other(Context *c, u64 tag, u64 start, u64 room, u64 offset, u64 value,
                              u64 taint, u64 used) {
    return access(c, tag & 7, tag, (Range){start, room}, offset, (Stored){value, taint, used});
}

// For a local array, which keeps its own taints.
void lw_check_outside(Context *c, u64 tag, u64 start, u64 room, u64 offset) {
    stray(caller(c, tag), OUTSIDE, tag & SITES, start + offset, (Range){start, room});
}

void lw_check_subscript(Context *c, u64 tag, u64 index, u64 length) {
    report(caller(c, tag), SUBSCRIPT, tag & SITES, 0, 0, index, (Range){0, length});
}

void lw_check_malloced(Context *c, u64 tag, u64 address, u64 size) {
    u64 words[] = {tag & SITES, address, size, 0};
    if (!address) return;
    lw_call(c, (u64)answer, MALLOCED, (u64)words);
    region_of(c, address, size, 1);
}

// Returns the block to free now: recent ones are held back, so that a stale pointer is recognized.
u64 lw_check_freeing(Context *c, u64 tag, u64 address) {
    u64 words[] = {tag & SITES, address, runs[caller(c, tag)->run].block, tag >> THREAD_SHIFT};
    u64 older = address ? lw_call(c, (u64)answer, FREEING, (u64)words) : 0;
    if (address) region_of(c, address, 0, 1);
    return older;
}
