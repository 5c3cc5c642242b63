// The native half of the cpu device: what kernels call, and what must run without the GIL.
// It includes no system header. Python passes the platform's constants and abi.py's lists as macros.
#pragma once

typedef unsigned char u8;
typedef unsigned short u16;
typedef unsigned int u32;
typedef unsigned long long u64;

#define LOAD(place) __atomic_load_n(&(place), __ATOMIC_SEQ_CST)
#define STORE(place, value) __atomic_store_n(&(place), value, __ATOMIC_SEQ_CST)
#define ADD(place, value) __atomic_fetch_add(&(place), value, __ATOMIC_SEQ_CST)
#define LINE _Alignas(128)

enum { SERVICES };
enum { COLLECTIVES };
enum { EVENTS };
enum { FRESH, READY, YIELDED, AT_BARRIER, IN_COLLECTIVE, DONE };  // a fiber's states
enum { MAX_THREADS = 1024 };

typedef struct Context Context;
typedef struct { u64 start, size; } Range;

// A configured launch, filled in by Python. `pointers` are the offsets of the pointer arguments,
// of which the first `alone` must overlap no other.
typedef struct { u64 PLAN_WORDS, pointers[]; } Plan;

typedef struct {
    Plan *plan;
    u64 arguments, blocks, chunk, queue_count;
    LINE u32 stop;
    long long status;
    LINE u64 led_blocks, led_nanoseconds, led_detours, helped;  // the calling thread's own
    LINE u64 helpers, last_helper, last_next;
    struct { LINE u64 next; u64 end; } queues[MAX_WORKERS];
} Launch;

typedef struct {
    void *stack_pointer;
    u64 stack, value;
    u32 state, kind, members, source, result;
} Fiber;

// One for each running worker. Kernels run on stacks that the context owns, never on the thread's,
// so their size is known and a fault can simply abandon them.
struct Context {
    u64 CONTEXT_WORDS;
    Launch *launch;
    void *home;  // the thread's own stack pointer while a kernel runs
    void *resume;
    u64 request[4], answer;
    Range memory, stacks;
    u64 stack_size, queue, leads, detours, found_epoch, found_count, found_capacity;
    Range *found;  // allocations that lookups have met, sorted
    Context *next_idle;
    void *tool;  // these are for the use of instrumented kernels
    u64 tool_words[32];
    u32 current, alive, at_barrier, tally, tallied, free_stacks, stacks_used;
    u64 free_stack[MAX_THREADS];
    Fiber fibers[MAX_THREADS];
};

void *mmap(void *, unsigned long, int, int, int, long);
int munmap(void *, unsigned long);
void *calloc(unsigned long, unsigned long);
void *realloc(void *, unsigned long);
void *memmove(void *, const void *, unsigned long);
int clock_gettime(int, long *);
int sched_yield(void), usleep(unsigned);
int sigaction(int, const void *, void *);
int pthread_create(void **, const void *, void *(*)(void *), void *);
int pthread_detach(void *);
int pthread_mutex_init(void *, const void *), pthread_mutex_lock(void *), pthread_mutex_unlock(void *);
int pthread_cond_init(void *, const void *), pthread_cond_wait(void *, void *), pthread_cond_broadcast(void *);

static void run_fibers(Context *);
static void add_helper(Launch *);
