// The checker's state. One block runs at a time, so none of it needs a lock.
//
// A clock ticks whenever a block starts or threads synchronize. Memory remembers accesses as
// records: the time, the thread within its block, the site, and which bytes of the word.
#pragma once
#include "runtime.h"

enum { ACCESSES };
enum : u64 { TRAITS };
enum { FAULTS };
enum { QUESTIONS };
enum { SITES = 0x1ffff };  // the bits of a site's number

#define INLINE static inline __attribute__((always_inline))
#define OUTLINE __attribute__((noinline))
#define RARELY(condition) __builtin_expect(!!(condition), 0)
#define EACH_LANE(lane, lanes) \
    for (u32 rest = (lanes), lane; rest && (lane = __builtin_ctz(rest), 1); rest &= rest - 1)

#define TIME(record) ((u32)((record) >> 32))
#define THREAD(record) ((u32)(record) >> 22)
#define SITE(record) ((u32)(record) >> 4 & SITES)
#define KIND(record) ((u32)(record) >> 4 & 7)

typedef struct {
    u64 REGION_WORDS;
} Region;
typedef struct {
    u64 REPORT_WORDS;
} Report;

// What a fence publishes: the accesses of the thread, its warp and its block before these times.
typedef struct {
    u32 thread, warp, block;
} Cover;
enum { TO_BLOCK, TO_DEVICE };

typedef struct {
    Cover fence[2];
    u32 known;              // the hand-offs that it has received, as a node of order.c's graph
    u32 synced;             // when it last passed a __syncwarp
    u32 site;               // of the collective that it waits in
    u64 offered, received;  // taints that a shuffle carries
} Thread;

typedef struct {
    u64 address, taint;
} Target;

typedef struct Block {
    Context *context;
    struct Block *next_idle;
    u64 ticket;                                       // for its next turn
    u32 count;                                        // of threads
    u32 run, started, resumed, barrier, warp_synced;  // its first `Run`, and times
    u32 barrier_site, barrier_thread;                 // of the first thread to arrive
    u32 spaces, barriers[2];  // OpenCL's barriers may order only shared [0] or global [1] memory
    u32 fenced, hands_off, acquired, progressed, stalls, spinner, spins, strays;
    Region shared;
    u64 *taints;                // of shared memory's bytes, where `written` says TAINTED
    Target local_taints[1024];  // recent ones, of the local arrays that pointers lead to
    u8 returned[MAX_THREADS];
    Thread threads[MAX_THREADS];
    // Before these times, the other lanes' writes [0] and reads [1] precede what a thread does now.
    u32 whole_warp[2][MAX_THREADS / 32], by_lane[2][MAX_THREADS][32];
} Block;

// From `time` on, this block was the one running.
typedef struct {
    u32 time, first, releases;
    u64 block;
} Run;

// An access that is being made. Records from before `floor` are another block's shared memory's.
typedef struct {
    u64 record, floor, address;
    u32 thread, barrier, same_value, observes;
} Touch;

static u32 now, forgetful;

// A tag says which thread calls, since only fibers keep that in the context.
INLINE Block *caller(Context *c, u64 tag) {
    return c->current = tag >> THREAD_SHIFT, (Block *)c->tool;
}

static void report(Block *, u64 fault, u64 site, u64 other_site, u64 other_record, u64 address,
                   Range);
void free(void *);
