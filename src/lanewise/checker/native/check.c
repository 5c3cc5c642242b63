// The checker's launches, blocks, barriers and collectives.
#include "order.c"
#include "races.c"
#include "access.c"
#include "quick.c"

enum { MAX_REPORTS = 4096 };
static Report reports[MAX_REPORTS + 2];
static u16 report_numbers[2 * MAX_REPORTS];
static u32 report_count;
static Block *idle_blocks;

void lw_yield(Context *);
_Noreturn void abort(void);

static void report(Block *b, u64 fault, u64 site, u64 other_site, u64 other_record, u64 address,
                   Range range) {
    u64 slot = (fault << 40 | site << 20 | other_site) * 0x9e3779b97f4a7c15 >> 51;
    Report *r;
    for (;; slot = (slot + 1) % (2 * MAX_REPORTS)) {
        if (!report_numbers[slot]) {
            if (report_count == MAX_REPORTS) return;
            reports[report_count] = (Report){fault, site, other_site};
            report_numbers[slot] = ++report_count;
        }
        r = reports + report_numbers[slot] - 1;
        if (r->fault == fault && r->site == site && r->other_site == other_site) break;
    }
    // A race's size is how far apart its threads are. The widest one decides the cure.
    if (r->count++ && !(fault == RACE && range.size > r->size)) return;
    Context *c = b->context;
    u64 block = runs[b->run].block,
        other = TIME(other_record) ? runs[owner(TIME(other_record))].block : block;
    *r = (Report){fault,   site,        other_site, r->count,
                  block,   c->current,  other,      THREAD(other_record),
                  address, range.start, range.size, c->shared};
}

// A report from the scheduler, about two threads of the block.
static void report_pair(Block *b, u64 fault, u32 site, u32 thread, u32 other_site, u32 other,
                        u64 detail) {
    u32 current = b->context->current;
    b->context->current = thread;
    report(b, fault, site, other_site, other << STAMP_SHIFT, detail, (Range){0});
    b->context->current = current;
}

// Blocks that wait for each other are on several OS threads, and take turns in order.
static struct {
    u64 mutex[16], wake[64][16], next, serving;
} turns;

static u64 queue_up(void) { return ADD(turns.next, 1); }

static void take_turn(u64 ticket) {
    pthread_mutex_lock(turns.mutex);
    while (turns.serving != ticket) pthread_cond_wait(turns.wake[ticket % 64], turns.mutex);
    pthread_mutex_unlock(turns.mutex);
}

static void end_turn(void) {
    pthread_mutex_lock(turns.mutex);
    if (++turns.serving != LOAD(turns.next)) pthread_cond_broadcast(turns.wake[turns.serving % 64]);
    pthread_mutex_unlock(turns.mutex);
}

static void step_back(Block *b) { b->ticket = queue_up(), end_turn(); }
static void step_forward(Block *b) { take_turn(b->ticket), resume(b, 0); }

static void start_block(Context *c, u32 threads) {
    u64 size = c->launch->plan->dynamic_start + c->dynamic_size, words = size / 4 + 4;
    Block *b = idle_blocks;
    if (b) {
        idle_blocks = b->next_idle;
    } else {
        if (!(b = calloc(1, sizeof(Block) + 64 * words))) abort();
        u64 history = (u64)(b + 1);
        b->taints = (u64 *)(history + 24 * words);
        b->shared = (Region){.size = size,
                             .history = history,
                             .words = words,
                             .heads = history + 56 * words,
                             .written = history + 60 * words};
    }
    if (b->hands_off) __builtin_memset(b->threads, 0, threads * sizeof(Thread));
    __builtin_memset(b->returned, 0, threads);
    __builtin_memset((u8 *)b->shared.written, UNSET, size);
    b->hands_off = b->fenced = b->barrier_site = b->strays = 0;
    b->context = c, b->count = threads, b->shared.base = c->shared, c->tool = b;
    resume(b, 1);
}

static void open_barrier(Block *b) {
    Context *c = b->context;
    for (u32 i = 0; c->alive < b->count && i < b->count; i++)
        if (c->fibers[i].state == DONE && !b->returned[i])
            b->returned[i] = 1,
            report_pair(b, SKIPPED_BARRIER, b->barrier_site, b->barrier_thread, 0, i, 0);
    b->barrier_site = 0;
    barrier_orders(b);
}

static void meet(Block *b, u32 first, u32 lanes) {
    Fiber *warp = b->context->fibers + first;
    Thread *t = b->threads + first;
    u32 leader = __builtin_ctz(lanes), kind = warp[leader].kind, mask = warp[leader].members;
    if (kind == ACTIVE) return;
    EACH_LANE(i, lanes & ~mask) report_pair(b, NOT_IN_MASK, t[i].site, first + i, 0, 0, mask);
    EACH_LANE(i, mask & ~lanes)
        if (first + i < b->count && !(warp[i].state == DONE && b->returned[first + i]))
            report_pair(b, ABSENT_LANE, t[leader].site, first + leader, 0, first + i,
                        mask | (u64)lanes << 32);
    if (kind == SHUFFLE)
        EACH_LANE(i, lanes) {
            u32 source = warp[i].source;
            t[i].received = lanes >> source & 1 ? t[source].offered
                                                : (u64)t[i].site << (TAINT_SHIFT - 3) | source;
        }
    warp_orders(b, first, lanes, kind == SYNCWARP);
}

u64 lw_check_watch(Context *c, u64 event, u64 first, u64 lanes) {
    Block *b = c->tool;
    u32 progressed;
    switch (event) {
    case BLOCK_STARTS: take_turn(queue_up()), start_block(c, c->launch->plan->fibers); break;
    case BLOCK_ENDS: b->next_idle = idle_blocks, idle_blocks = b, c->tool = 0, end_turn(); break;
    case BARRIER_OPENS: open_barrier(b); break;
    case GROUP_MEETS: meet(b, first, lanes); break;
    case BLOCK_RESUMES: step_forward(b); break;
    case BLOCK_STALLS:
        progressed = b->progressed, b->progressed = 0;
        if (progressed && ++b->stalls % 256) return 0;
        step_back(b);
    }
    return 1;
}

// Where all threads reach every barrier and none waits otherwise, they run in loops, not as fibers.
// The first thread then calls these, at its start and after each barrier.
void lw_check_started(Context *c, u64 threads) {
    start_block(c, threads);
    (idle_blocks = c->tool)->next_idle = 0;
}

void lw_check_passed(Context *c, u64 spaces) {
    ((Block *)c->tool)->spaces = spaces, barrier_orders(c->tool);
}

void lw_check_barrier(Context *c, u64 site, u64 spaces) {
    Block *b = c->tool;
    b->returned[c->current] = 0, b->spaces = spaces;
    if (!b->barrier_site) b->barrier_site = site, b->barrier_thread = c->current;
    if (RARELY(site != b->barrier_site))
        report_pair(b, OTHER_BARRIER, b->barrier_site, b->barrier_thread, site, c->current, 0);
}

void lw_check_offer(Context *c, u64 site, u64 taint) {
    Thread *t = ((Block *)c->tool)->threads + c->current;
    t->site = site, t->offered = taint;
}

u64 lw_check_received(Context *c) { return ((Block *)c->tool)->threads[c->current].received; }

void lw_check_returns(Context *c) { ((Block *)c->tool)->returned[c->current] = 1; }

void lw_check_fence(Context *c, u64 tag, u64 scope) {
    Block *b = caller(c, tag);
    // Blocks that wait for what this one has received must see it before this one publishes more.
    // At a grid barrier they would otherwise be handed the next phase too, which hides its races.
    if (b->acquired && LOAD(turns.next) > turns.serving + 1) step_back(b), step_forward(b);
    b->acquired = 0, b->hands_off = 1, b->fenced = b->fenced > scope ? b->fenced : scope + 1;
    tick(), fence(b, b->threads + c->current, scope);
}

// A thread that keeps coming here may be waiting for another, so let the others run.
void lw_check_spin(Context *c, u64 patience) {
    Block *b = c->tool;
    if (b->spinner != c->current) b->spinner = c->current, b->spins = 0;
    if (++b->spins >= patience) b->spins = 0, lw_yield(c);
}

// Address space only: a page costs nothing until it is used.
static void *reserve(u64 bytes) { return mmap(0, bytes, PROTECTION, MAPPING, -1, 0); }

int lw_check_begin(u64 (*python)(u64, u64)) {
    if (!launch_number++) {
        nodes = reserve(MAX_NODES * sizeof(Node)), pending = reserve((MAX_NODES + 2) * 4ull);
        runs = reserve(MAX_RUNS * sizeof(Run)), patterns = reserve(MAX_PATTERNS * 32ull);
        regions = reserve(REGION_SLOTS * sizeof *regions);
        pthread_mutex_init(turns.mutex, 0);
        for (int i = 0; i < 64; i++) pthread_cond_init(turns.wake[i], 0);
    }
    if (report_count) __builtin_memset(report_numbers, 0, sizeof report_numbers);
    answer = python,
    now = forgetful = node_count = run_count = query = pattern_count = report_count = 0;
    void *failed = (void *)-1;
    return nodes != failed && pending != failed && runs != failed && patterns != failed &&
           regions != failed;
}

// The reports, up to one whose fault is 0.
Report *lw_check_end(void) {
    for (Block *b; (b = idle_blocks); free(b)) idle_blocks = b->next_idle;
    if (forgetful || pattern_count == MAX_PATTERNS)
        reports[report_count++] = (Report){FORGETFUL, .count = 1};
    reports[report_count].fault = 0;
    return reports;
}
