// Happens-before: whether an earlier access is ordered before what the running thread does now.
//
// Barriers and warp syncs are times. Hand-offs are a graph: an atomic after a fence adds a node to
// its word's chain, and a thread knows the nodes that it can reach from the chains it has read.
#include "check.h"

typedef struct {
    u32 parents[2], made;
    u32 chain;    // the first node released at the same word; 0 in a node that only joins two
    u32 earlier;  // the same block's previous release
    u32 run, thread, visited, wanted_by, wanted;
    Cover cover[2];
    u64 address;
} Node;

enum { MAX_NODES = 1 << 24, MAX_RUNS = 1 << 25 };
static Node *nodes;
static Run *runs;
static u32 *pending, node_count, run_count, query;

static u32 tick(void) {
    forgetful |= now == ~1u;
    return now += now < ~1u;
}

static void resume(Block *b, int starts) {
    Context *c = b->context;
    forgetful |= run_count == MAX_RUNS - 1;
    run_count += run_count < MAX_RUNS - 1;
    b->resumed = tick();
    if (starts) b->run = run_count, b->started = b->barrier = b->barriers[0] = b->barriers[1] = now;
    runs[run_count] =
        (Run){now, b->run, 0, c->block0 + c->grid0 * (c->block1 + c->grid1 * c->block2)};
}

// The first run of the block that was running at this time.
static u32 owner(u32 time) {
    u32 low = 1;
    for (u32 span = run_count; span > 1; span -= span / 2)
        low += runs[low + span / 2].time <= time ? span / 2 : 0;
    return runs[low].first;
}

static u32 add_node(Node node) {
    if (node_count == MAX_NODES - 1) return forgetful = 1, 0;
    node.made = tick();
    nodes[++node_count] = node;
    return node_count;
}

static u32 join(u32 a, u32 b) {
    u32 older = a < b ? a : b, newer = a < b ? b : a;
    Node *n = nodes + newer;
    int implied = !older || a == b || n->parents[0] == older || n->parents[1] == older;
    return implied || (n->chain && n->chain == nodes[older].chain)
               ? newer
               : add_node((Node){{older, newer}});
}

static int covers(Node *n, int scope, u32 time, u32 thread) {
    Cover *cover = n->cover + scope;
    return time < cover->block || (thread == n->thread && time < cover->thread) ||
           (thread / 32 == n->thread / 32 && time < cover->warp);
}

// Marks the releases that publish the access, then searches back for one, no further than its time.
static int handed_over(Block *b, u32 known, u64 record) {
    u32 time = TIME(record), run = owner(time), count = 0;
    query++;
    for (u32 n = runs[run].releases; n && nodes[n].made > time; n = nodes[n].earlier)
        if (covers(nodes + n, run != b->run, time, THREAD(record)))
            nodes[nodes[n].chain].wanted_by = query, nodes[nodes[n].chain].wanted = n, count = 1;
    for (pending[0] = known; count;) {
        u32 n = pending[--count];
        Node *node = nodes + n, *chain = nodes + node->chain;
        if (node->made <= time || node->visited == query) continue;
        if (chain->wanted_by == query && chain->wanted <= n) return 1;
        node->visited = query;
        pending[count++] = node->parents[0], pending[count++] = node->parents[1];
    }
    return 0;
}

INLINE int ordered(Block *b, Touch *t, u64 record) {
    u32 me = t->thread, time = TIME(record), thread = THREAD(record), read = KIND(record) == READ;
    if (time >= b->resumed || (RARELY(time >= b->started) && owner(time) == b->run)) {
        if (time < t->barrier || thread == me) return 1;
        if (thread / 32 == me / 32 &&
            (time < b->whole_warp[read][me / 32] || time < b->by_lane[read][me][thread % 32]))
            return 1;
    }
    return RARELY(b->hands_off) && b->threads[me].known &&
           handed_over(b, b->threads[me].known, record);
}

static void fence(Block *b, Thread *t, int scope) {
    for (int i = 0; i <= scope; i++) t->fence[i] = (Cover){now, t->synced, b->barrier};
}

// An atomic or volatile access to the word whose chain ends at `*head`.
static void hand_off(Block *b, u32 *head, u64 address, int shared, int acquires, int releases) {
    u32 me = b->context->current, last = *head;
    Thread *t = b->threads + me;
    Node *n = nodes + last;
    if (n->address != address || (shared && n->run != b->run)) last = 0;
    int repeats = last && n->run == b->run && (t->known == last || t->known == n->parents[1]);
    for (int scope = 0; repeats && scope < 2; scope++)
        repeats = !t->fence[scope].thread || t->fence[scope].thread <= n->cover[scope].block ||
                  (n->thread == me && t->fence[scope].thread == n->cover[scope].thread);
    if (releases && !repeats && (t->fence[TO_BLOCK].thread || t->known)) {
        Node release = {{last, t->known},
                        .chain = last ? n->chain : node_count + 1,
                        .earlier = runs[b->run].releases,
                        .run = b->run,
                        .thread = me,
                        .cover = {t->fence[0], t->fence[1]},
                        .address = address};
        runs[b->run].releases = *head = last = add_node(release);
    }
    if (acquires && last) t->known = join(t->known, last), b->hands_off = b->acquired = 1;
}

// Threads that meet share what they know. If one has fenced, any of them may then raise the flag.
static void barrier_orders(Block *b) {
    u32 known = 0, threads = b->count;
    b->barrier = tick();
    for (u32 space = 0; space < 2; space++)
        if (b->spaces >> space & 1) b->barriers[space] = now;
    if (!b->hands_off) return;
    for (u32 i = 0; i < threads; i++) known = join(known, b->threads[i].known);
    for (u32 i = 0; i < threads; i++) {
        b->threads[i].known = known;
        for (u32 scope = 0; scope < b->fenced; scope++)
            b->threads[i].fence[scope] = (Cover){b->barrier, 0, b->barrier};
    }
    b->fenced = 0;
}

// Only __syncwarp orders writes. A lane's reads, though, are over once it has shuffled or voted.
static void warp_orders(Block *b, u32 first, u32 lanes, int writes_too) {
    Thread *warp = b->threads + first;
    u32 time = b->warp_synced = tick(), known = 0, fenced = 0;
    for (int reads = !writes_too; reads < 2; reads++) {
        u32 merged[32] = {0}, (*seen)[32] = b->by_lane[reads] + first;
        if (lanes == ~0u) {
            b->whole_warp[reads][first / 32] = time;
            continue;
        }
        EACH_LANE(i, lanes)
            for (u32 j = 0; j < 32; j++)
                merged[j] = seen[i][j] > merged[j] ? seen[i][j] : merged[j];
        EACH_LANE(i, lanes) merged[i] = time;
        EACH_LANE(i, lanes) __builtin_memcpy(seen[i], merged, sizeof merged);
    }
    if (b->hands_off)
        EACH_LANE(i, lanes) {
            known = join(known, warp[i].known);
            for (u32 scope = fenced; scope < 2; scope++)
                fenced += warp[i].fence[scope].thread > warp[i].synced &&
                          warp[i].fence[scope].thread > b->barrier;
        }
    if (b->hands_off || writes_too)
        EACH_LANE(i, lanes) {
            warp[i].known = known;
            if (writes_too) warp[i].synced = time;
            for (u32 scope = 0; writes_too && scope < fenced; scope++)
                warp[i].fence[scope] = (Cover){time, time, b->barrier};
        }
}
