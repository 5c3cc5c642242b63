// The general scheme: each thread of a block is a fiber that runs until it must wait for another.
#include "runtime.h"

static void fiber_main(Context *);

static u64 tell(Context *c, u64 event, u64 first, u64 second) {
    u64 (*watch)(Context *, u64, u64, u64) = (void *)c->launch->plan->watch;
    return !watch || watch(c, event, first, second);
}

// Makes the next runnable thread from `thread` to the end of its warp the current one.
static Fiber *pick(Context *c, u32 thread, u32 end) {
    for (; thread < end; thread++)
        if (c->fibers[thread].state <= READY) return c->fibers + (c->current = thread);
    return 0;
}

static void *prepare(Context *c, Fiber *f) {
    if (f->state == FRESH) {
        f->stack = c->free_stacks ? c->free_stack[--c->free_stacks] : c->stacks.start + c->stacks_used++ * c->stack_size;
        f->stack_pointer = new_stack(f->stack + c->stack_size, fiber_main);
        f->state = READY;
    }
    c->stack_limit = f->stack + c->launch->plan->stack_reserve;
    return f->stack_pointer;
}

// Going straight to the next fiber keeps the return predictor right when all wait at one place.
static Fiber *wait(Context *c, u32 state) {
    Fiber *f = c->fibers + c->current, *next;
    f->state = state;
    next = pick(c, c->current + 1, (c->current | 31) + 1);
    swap(&f->stack_pointer, next ? prepare(c, next) : c->home, c);
    return f;
}

static void fiber_main(Context *c) {
    for (;;) {
        ((void (*)(Context *, u64))c->launch->plan->entry)(c, c->current);
        Fiber *f = c->fibers + c->current, *next = f + 1;
        f->state = DONE, c->alive--;
        if (c->current % 32 == 31 || next->state != FRESH) {
            c->free_stack[c->free_stacks++] = f->stack;
            go_home(c);
        }
        c->current++, next->state = READY, next->stack = f->stack;
    }
}

void lw_yield(Context *c) { wait(c, YIELDED); }

u32 lw_barrier(Context *c, u32 predicate) {
    c->at_barrier++, c->tally += predicate != 0;
    wait(c, AT_BARRIER);
    return c->tallied;
}

u32 lw_collective(Context *c, u64 kind, u64 members, u64 value, u64 source) {
    Fiber *f = c->fibers + c->current;
    f->kind = kind, f->members = members, f->value = value, f->source = source & 31;
    return wait(c, IN_COLLECTIVE)->result;
}

// Completes each collective whose living members have all come; with `force`, every waiting one.
static int complete(Context *c, Fiber *warp, int force) {
    u32 alive = 0, waiting = 0, completed = 0;
    for (u32 i = 0; i < 32; i++)
        alive |= (u32)(warp[i].state != DONE) << i, waiting |= (u32)(warp[i].state == IN_COLLECTIVE) << i;
    while (waiting) {
        Fiber *first = warp + __builtin_ctz(waiting);
        u32 group = 0, votes = 0;
        for (u32 i = 0; i < 32; i++)
            if (waiting >> i & 1 && warp[i].kind == first->kind && warp[i].members == first->members &&
                (first->kind != ACTIVE || warp[i].value == first->value))
                group |= 1u << i, votes |= (u32)(warp[i].value != 0) << i;
        waiting &= ~group;
        if (first->members & alive & ~group && !force) continue;
        completed = 1;
        tell(c, GROUP_MEETS, warp - c->fibers, group);
        for (u32 rest = group; rest; rest &= rest - 1) {
            Fiber *f = warp + __builtin_ctz(rest);
            f->state = READY;
            f->result = f->kind == ACTIVE ? group : f->kind == BALLOT ? votes & f->members : 0;
            if (f->kind == SHUFFLE) f->result = (group >> f->source & 1 ? warp + f->source : f)->value;
            for (u32 i = 0; f->kind == MATCH && i < 32; i++)
                f->result |= (group & f->members) & (u32)(warp[i].value == f->value) << i;
        }
    }
    return completed;
}

static void schedule(Context *c) {
    Launch *launch = c->launch;
    u32 threads = c->alive = launch->plan->fibers, slots = (threads + 31) & ~31u;
    c->at_barrier = c->tally = c->free_stacks = c->stacks_used = 0;
    for (u32 i = 0; i < slots; i++) c->fibers[i].state = i < threads ? FRESH : DONE;
    for (u32 rounds = 1; c->alive; rounds++) {
        for (u32 first = 0; first < slots; first += 32) {
            do
                for (Fiber *f; (f = pick(c, first, first + 32));) {
                    enter(c, prepare(c, f));
                    if (LOAD(launch->stop)) return;
                }
            while (c->alive > c->at_barrier && complete(c, c->fibers + first, 0));
        }
        u32 released = c->at_barrier == c->alive ? AT_BARRIER : YIELDED, woken = 0;
        if (released == AT_BARRIER && c->alive) tell(c, BARRIER_OPENS, 0, 0);
        if (released == AT_BARRIER) c->tallied = c->tally, c->tally = c->at_barrier = 0;
        for (u32 i = 0; c->alive && i < threads; i++)
            if (c->fibers[i].state == released) c->fibers[i].state = READY, woken++;
        // A mask names a lane that will never come. A GPU mostly lets that pass, so go on without it.
        for (u32 first = 0; c->alive && !woken && first < slots; first += 32) complete(c, c->fibers + first, 1);
        if (released == YIELDED && rounds % 64 == 0 && tell(c, BLOCK_STALLS, 0, 0))
            add_helper(launch), sched_yield(), tell(c, BLOCK_RESUMES, 0, 0);
    }
}

static void run_fibers(Context *c) { tell(c, BLOCK_STARTS, 0, 0), schedule(c), tell(c, BLOCK_ENDS, 0, 0); }
