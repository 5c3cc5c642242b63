// What instrumented code calls ahead of each access. It gets back the address to use, which for a
// bad access is that of a few harmless bytes, and the taint of the value there.
#include "check.h"

enum { UNSET, SET, TAINTED };  // a byte of `Region.written`
enum { REGION_SLOTS = 1 << 14, MAX_STRAYS = 1 << 24 };

static struct { Region region; u64 launch; } *regions;
static u64 launch_number, (*answer)(u64, u64);
static _Alignas(16) u64 harmless[2];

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
    regions[slot].launch = launch_number, regions[slot].region = (Region){.start = start, .size = size};
    lw_call(c, (u64)answer, REGION, (u64)&regions[slot].region);
    return &regions[slot].region;
}

__attribute__((cold)) static Target stray(Block *b, u64 fault, u64 site, u64 address, Range range) {
    report(b, fault, site, 0, 0, address, range);
    // Reads now give zeros, on which a search might never end.
    if (++b->strays == MAX_STRAYS) report(b, RUNAWAY, site, 0, 0, address, range), lw_stop(b->context);
    harmless[0] = 0;
    return (Target){(u64)harmless, 0};
}

void lw_check_use(Context *c, u64 tag, u64 taint) {
    u64 address = taint & ((1ull << TAINT_SHIFT) - 1);
    if (RARELY(taint)) report(caller(c, tag), UNWRITTEN, taint >> TAINT_SHIFT << 3, tag & SITES, 0, address, (Range){0});
}

INLINE u64 bits_at(u64 address, u32 size) {
    typedef u16 __attribute__((aligned(1))) U16;
    typedef u32 __attribute__((aligned(1))) U32;
    typedef u64 __attribute__((aligned(1))) U64;
    return size == 4 ? *(U32 *)address : size == 8 ? *(U64 *)address : size == 2 ? *(U16 *)address : *(u8 *)address;
}

INLINE void set_bytes(u8 *state, u32 size, u8 value) {
    if (size == 4) __builtin_memset(state, value, 4);
    else for (u32 i = 0; i < size; i++) ((volatile u8 *)state)[i] = value;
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

// `taint` is that of a stored value; `used` is what to report if the value leaves the block.
INLINE Target access(Context *c, u32 kind, u64 tag, u64 start, u64 room, u64 offset, u64 value, u64 taint, u64 used) {
    Block *b = caller(c, tag);
    u32 site = tag & SITES, size = tag >> 20 & 15, stores = kind == WRITE || kind == VOLATILE_WRITE;
    u64 address = start + offset;
    if (RARELY(room < size || offset > room - size)) {
        Range found = start ? (Range){start, room} : lw_lookup(c, address);  // as for an argument `p - 1`
        if (found.size < size || address - found.start > found.size - size) return stray(b, OUTSIDE, site, address, (Range){start, room});
        start = found.start, room = found.size;
    }
    int shared = start - c->shared < b->shared.size;
    if (!shared && (start - c->stacks.start < c->stacks.size || start - c->arguments < c->launch->plan->argument_bytes)) {
        __auto_type kept = b->local_taints + (address * 0x9e3779b97f4a7c15 >> 54);
        if (stores && (taint || kept->address == address)) *kept = (Target){address, taint};
        return (Target){address, !stores && kept->address == address ? kept->taint : 0};
    }
    Range range = {start, room};
    Region *r = shared ? &b->shared : region_of(c, start, room, 0);
    u64 at = address - r->base, found = 0;
    if (RARELY(r->freed | r->pitch)) {
        if (r->freed) return stray(b, FREED, site, address, range);
        if (at % r->pitch + size > r->width) return stray(b, PADDING, site, address, range);
    }
    if (RARELY((address - start) & tag >> 24 & 15)) {  // a GPU gets an aligned copy of a NumPy array
        report(b, MISALIGNED, site, 0, 0, address, range);
        if (kind == UPDATE) return harmless[0] = 0, (Target){(u64)harmless, 0};
    }
    if (r->written) {
        u8 *state = (u8 *)r->written + at;
        if (!stores && RARELY(bits_at((u64)state, size) != 0x0101010101010101ull >> (64 - 8 * size))) {
            found = taint_at(b, r, tag, address, size);
            if (kind == UPDATE) set_bytes(state, size, SET);
            if (kind == UPDATE && !(tag & REPLACES)) lw_check_use(c, tag, found), found = 0;
        }
        if (stores) set_bytes(state, size, RARELY(taint) && (shared || !used) ? (shared ? TAINTED : UNSET) : SET);
    }
    if (stores) {
        b->progressed = 1, b->returned[c->current] = 0;
        if (RARELY(taint) && shared) for (u32 i = 0; i < size; i++) b->taints[at + i] = taint;
        if (!shared) lw_check_use(c, tag, used);
    }
    if (!r->read_only && !RARELY(forgetful)) {
        int same = (stores || kind == UPDATE) && bits_at(address, size) == value, observes = !!(tag & OBSERVES);
        if (kind != READ && kind != WRITE)
            hand_off(b, (u32 *)r->heads + at / 4, address, shared, observes, kind == UPDATE ? same || !(tag & COMPARES) : stores);
        if (kind == UPDATE) b->progressed |= tag & COMPARES ? same : !observes;
        u64 record = (u64)now << 32 | c->current << STAMP_SHIFT | site << 4 | WHOLE;
        Touch t = {record, shared ? (u64)b->started << 32 : 1, address, c->current, b->barriers[!shared], same, observes};
        remember(b, r, &t, kind, at, size);
    }
    // A vector's lanes all ask before any of them stores, and the next must find this value here.
    if (kind == WRITE) for (u32 i = 0; i < size; i++) ((volatile u8 *)address)[i] = value >> 8 * i;
    return (Target){address, found};
}

OUTLINE Target lw_check_read(Context *c, u64 tag, u64 start, u64 room, u64 offset) {
    return access(c, READ, tag, start, room, offset, 0, 0, 0);
}

OUTLINE Target lw_check_write(Context *c, u64 tag, u64 start, u64 room, u64 offset, u64 value, u64 taint, u64 used) {
    return access(c, WRITE, tag, start, room, offset, value, taint, used);
}

// Atomic and volatile accesses. A compare-and-swap's `value` is the one that it expects.
OUTLINE Target lw_check_other(Context *c, u64 tag, u64 start, u64 room, u64 offset, u64 value, u64 taint, u64 used) {
    return access(c, tag & 7, tag, start, room, offset, value, taint, used);
}

// For a local array, which keeps its own taints.
void lw_check_outside(Context *c, u64 tag, u64 start, u64 room, u64 offset) {
    stray(caller(c, tag), OUTSIDE, tag & SITES, start + offset, (Range){start, room});
}

void lw_check_subscript(Context *c, u64 tag, u64 index, u64 length) {
    report(caller(c, tag), SUBSCRIPT, tag & SITES, 0, 0, index, (Range){0, length});
}

void lw_check_malloced(Context *c, u64 tag, u64 address, u64 size) {
    if (address) lw_call(c, (u64)answer, MALLOCED, (u64)(u64[]){tag & SITES, address, size, 0}), region_of(c, address, size, 1);
}

// Returns the block to free now: recent ones are held back, so that a stale pointer is recognized.
u64 lw_check_freeing(Context *c, u64 tag, u64 address) {
    u64 words[] = {tag & SITES, address, runs[caller(c, tag)->run].block, tag >> THREAD_SHIFT};
    u64 older = address ? lw_call(c, (u64)answer, FREEING, (u64)words) : 0;
    if (address) region_of(c, address, 0, 1);
    return older;
}
