// Runs a launch on the calling thread and on a pool of workers that spin briefly, then sleep.
#include "runtime.h"

enum { SPIN_NS = 200000, WORTH_SHARING_NS = 6000, WORTH_WAKING_NS = 40000, STUCK_NS = 500000, MAX_HELPERS = 2048 };

static struct {
    LINE u64 generation;
    Launch *launch;
    u64 wanted;  // workers, the caller included
    LINE u64 inside;  // workers that may be looking at `launch`
    LINE u64 taken, sleepers, workers;
    u64 mutex[16], wake[16];
} pool;
static Context *idle;
static u8 idle_lock;
static u64 last_end;  // of any launch: in a run of short ones, waking the pool pays after all

// A batch of deferred atomics may use plain instructions while it holds this lock, provided that no
// other launch is running. A launch that starts meanwhile waits for the batch to end.
static struct { LINE u64 held; LINE u64 launches; } batch;

static void wait_for_zero(u64 *count) {
    for (u64 spins = 0; LOAD(*count); RELAX())
        if (++spins > 4096) spins > 65536 ? usleep(100) : sched_yield();
}

void lw_unlock(void) { STORE(batch.held, 0); }

u32 lw_lock(u64 wanted) {
    if (!wanted) return 0;
    while (__atomic_exchange_n(&batch.held, 1, __ATOMIC_SEQ_CST)) wait_for_zero(&batch.held);
    return LOAD(batch.launches) == 1 || (lw_unlock(), 0);
}

void lw_reset(void) {
    batch.held = batch.launches = 0;
    __builtin_memset(&pool, 0, sizeof pool);
    pthread_mutex_init(pool.mutex, 0);
    pthread_cond_init(pool.wake, 0);
    idle = 0, idle_lock = 0;
}

// Takes an idle context if `c` is null, and otherwise gives `c` back.
static Context *trade(Context *c) {
    while (__atomic_test_and_set(&idle_lock, __ATOMIC_ACQUIRE)) RELAX();
    Context *taken = c ? 0 : idle;
    if (c) c->next_idle = idle, idle = c;
    if (taken) idle = taken->next_idle;
    __atomic_clear(&idle_lock, __ATOMIC_RELEASE);
    return c || taken ? taken : calloc(1, sizeof(Context));
}

static int reserve(Range *range, u64 size) {
    if (size <= range->size) return 1;
    if (range->size) munmap((void *)range->start, range->size);
    range->start = (u64)mmap(0, size, PROTECTION, MAPPING, -1, 0);
    range->size = range->start == -1ull ? 0 : size;
    return range->size != 0;
}

// Each worker starts on its own share of the grid, which stays in its cache from launch to launch.
static u64 claim(Context *c, u64 *first) {
    Launch *l = c->launch;
    for (u64 tries = 0; tries < l->queue_count && !LOAD(l->stop); tries++, c->queue++) {
        __auto_type queue = l->queues + (c->queue %= l->queue_count);
        if (LOAD(queue->next) < queue->end && (*first = ADD(queue->next, l->chunk)) < queue->end)
            return *first + l->chunk < queue->end ? l->chunk : queue->end - *first;
    }
    return 0;
}

// Runs blocks from the one numbered `first`, as far as the end of their line; returns how many.
static u64 run_line(Context *c, u64 first, u64 most) {
    Plan *plan = c->launch->plan;
    u64 axis = plan->axis, *block = &c->block0, *grid = &plan->blocks0;
    block[axis] = first % grid[axis], first /= grid[axis];
    block[!axis] = first % grid[!axis], block[2] = first / grid[!axis];
    if (plan->fibers) return run_fibers(c), 1;
    if (most > 2048) most = 2048;  // so that a vast grid soon sees a request to stop
    if (most > grid[axis] - block[axis]) most = grid[axis] - block[axis];
    ((void (*)(Context *, u64))plan->entry)(c, most);
    return most;
}

static void share(Launch *, u64 workers, int wake);

static void run_blocks(Context *c) {
    Launch *l = c->launch;
    for (u64 first, count; (count = claim(c, &first));) {
        u64 began = c->leads ? now() : 0, claimed = count;
        for (u64 done; count && !LOAD(l->stop); first += done, count -= done) done = run_line(c, first, count);
        if (!c->leads) continue;
        l->led_blocks += claimed, l->led_nanoseconds += now() - began, l->led_detours = c->detours;
        // A launch that was expected to be short gets all the help there is if it runs long.
        if (!l->helped && l->led_nanoseconds > WORTH_WAKING_NS) l->helped = 1, share(l, l->plan->workers, 1);
    }
}

static void run_blocks_and_leave(Context *c) { run_blocks(c), go_home(c); }

static void work(Launch *l, u64 queue, int leads) {
    Plan *plan = l->plan;
    Context *c = trade(0);
    if (c && reserve(&c->memory, plan->dynamic_start + plan->dynamic_size + 2 * plan->slack) &&
        reserve(&c->stacks, plan->stack_size * (plan->fibers ? plan->fibers : 1) + plan->stack_reserve)) {
        __builtin_memcpy(&c->grid0, &plan->grid0, (&plan->dynamic_size + 1 - &plan->grid0) * sizeof(u64));
        c->launch = l, c->queue = queue, c->leads = leads, c->detours = 0, c->stack_size = plan->stack_size;
        c->shared = c->memory.start + plan->slack, c->arguments = l->arguments, c->stop_flag = (u64)&l->stop;
        c->stack_limit = c->stacks.start + plan->stack_reserve;
        if (plan->fibers) run_blocks(c);
        else enter(c, new_stack(c->stacks.start + plan->stack_size, run_blocks_and_leave));
    } else {
        STORE(l->stop, 1), l->status = OUT_OF_MEMORY;
    }
    if (c) trade(c);
}

static void *worker(void *number) {
    for (u64 seen = 0;;) {
        for (u64 began = now(), spins = 0; LOAD(pool.generation) == seen; RELAX())
            if (++spins % 64 == 0 && now() - began > SPIN_NS) {
                pthread_mutex_lock(pool.mutex);
                ADD(pool.sleepers, 1);
                if (LOAD(pool.generation) == seen) pthread_cond_wait(pool.wake, pool.mutex);
                ADD(pool.sleepers, -1);
                pthread_mutex_unlock(pool.mutex);
                began = now();
            }
        seen = LOAD(pool.generation);
        if ((u64)number >= LOAD(pool.wanted)) continue;
        ADD(pool.inside, 1);
        Launch *l = LOAD(pool.launch);
        if (l && (u64)number < l->plan->workers) work(l, (u64)number, 0);
        ADD(pool.inside, -1);
    }
}

static int start_thread(void *(*function)(void *), void *argument) {
    void *thread;
    return !pthread_create(&thread, 0, function, argument) && !pthread_detach(thread);
}

// Offers a launch to the pool, unless another thread's launch has it.
static void share(Launch *l, u64 workers, int wake) {
    if (LOAD(pool.launch) != l && __atomic_exchange_n(&pool.taken, 1, __ATOMIC_SEQ_CST)) return;
    while (pool.workers + 1 < workers && start_thread(worker, (void *)(pool.workers + 1))) pool.workers++;
    STORE(pool.wanted, workers), STORE(pool.launch, l);
    ADD(pool.generation, 1);
    if (wake && LOAD(pool.sleepers)) {
        pthread_mutex_lock(pool.mutex);
        pthread_cond_broadcast(pool.wake);
        pthread_mutex_unlock(pool.mutex);
    }
}

static void *helper(void *launch) {
    Launch *l = launch;
    work(l, 0, 0);
    ADD(l->helpers, -1);
    return 0;
}

// A block has been waiting, perhaps for one that has not started: on a GPU they would run together.
static void add_helper(Launch *l) {
    u64 last = LOAD(l->last_helper), next = LOAD(l->queues[0].next), time = now();
    if (next >= l->blocks || LOAD(l->helpers) >= MAX_HELPERS) return;
    if (__atomic_exchange_n(&l->last_next, next, __ATOMIC_SEQ_CST) != next) STORE(l->last_helper, time);
    else if (time - last > STUCK_NS) {
        STORE(l->last_helper, time), ADD(l->helpers, 1);
        if (!start_thread(helper, l)) ADD(l->helpers, -1);
    }
}

// Python only notes a signal, and acts once the launch returns; so Ctrl-C stops the launch instead,
// which raises KeyboardInterrupt. Told as well, Python would raise one inside a kernel's printf.
static Launch *interruptible;
static void (*next_handler)(int, void *, void *);

static void on_interrupt(int number, void *information, void *frame) {
    Launch *l = LOAD(interruptible);
    if (l && !__atomic_exchange_n(&l->stop, 1, __ATOMIC_SEQ_CST)) l->status = INTERRUPTED;
    else next_handler(number, information, frame);
}

static void catch_interrupts(void) {
    void *action[32];  // a struct sigaction, which starts with the handler
    if (sigaction(INTERRUPT, 0, action) || action[0] == on_interrupt || (u64)action[0] < 2) return;
    next_handler = action[0], action[0] = on_interrupt;
    sigaction(INTERRUPT, action, 0);
}

static int overlap(Plan *plan, u64 arguments) {
    for (u64 i = 0; i < plan->alone; i++)
        for (u64 j = i + 1; j < plan->pointer_count; j++) {
            Range a = allocation_of(plan, arguments, i), b = allocation_of(plan, arguments, j);
            if (holds(a, b.start) || holds(b, a.start)) return 1;
        }
    return 0;
}

// Returns 0, a fault's number, INTERRUPTED or OUT_OF_MEMORY; or OVERLAP, having run nothing.
long long lw_launch(Plan *plan, u64 arguments, int may_interrupt) {
    if (overlap(plan, arguments)) return OVERLAP;
    Launch l;
    l.plan = plan, l.arguments = arguments, l.blocks = plan->blocks0 * plan->blocks1 * plan->blocks2;
    l.stop = l.status = l.helpers = l.last_helper = l.last_next = 0;
    u64 expected = plan->nanoseconds, most = plan->workers < l.blocks ? plan->workers : l.blocks;
    u64 workers = expected / WORTH_SHARING_NS < most ? expected / WORTH_SHARING_NS + 1 : most;
    l.led_blocks = l.led_nanoseconds = l.led_detours = 0, l.helped = most == 1 || (workers == most && expected >= WORTH_WAKING_NS);
    // Fibers may wait for earlier blocks, so theirs start strictly in order.
    l.queue_count = plan->fibers ? 1 : workers;
    l.chunk = plan->fibers ? 1 : l.blocks / (expected < WORTH_WAKING_NS ? 4 * workers : 32 * most) + 1;
    for (u64 i = 0, each = (l.blocks - 1) / l.queue_count + 1; i < l.queue_count; i++)
        l.queues[i].next = i * each, l.queues[i].end = (i + 1) * each < l.blocks ? (i + 1) * each : l.blocks;
    if (ADD(batch.launches, 1)) wait_for_zero(&batch.held);
    if (may_interrupt) catch_interrupts(), STORE(interruptible, &l);
    if (workers > 1) share(&l, workers, expected >= WORTH_WAKING_NS || now() - LOAD(last_end) < WORTH_WAKING_NS);
    work(&l, 0, 1);
    if (LOAD(pool.launch) == &l) {
        STORE(pool.launch, 0);
        wait_for_zero(&pool.inside);
        STORE(pool.taken, 0);
    }
    wait_for_zero(&l.helpers);
    ADD(batch.launches, -1);
    if (may_interrupt) STORE(interruptible, 0);
    // What one core would take. Leaving out the cost of sharing lets a short launch stop sharing.
    plan->nanoseconds = l.led_blocks ? (double)l.led_nanoseconds * l.blocks / l.led_blocks : expected / 2;
    plan->strained = 4 * l.led_detours > l.led_nanoseconds;  // an element there takes under 1 ns
    if (most > 1) STORE(last_end, now());
    return l.status;
}
