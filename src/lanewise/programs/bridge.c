// The native part of the bridge. bridge.py puts the API's declarations before this, and an entry
// point for each function after it.

#include <signal.h>
#include <string.h>
#include <unistd.h>

// Gives the address of the Python function of that name.
void *(*lanewise_resolve)(const char *name);

// The `file:line` of this thread's latest call to an API, which the program's own code stores.
_Thread_local const char *lanewise_place;

const char *lanewise_get_place(void) { return lanewise_place; }

// Under the checker, host code asks here whether its pointers lead into the device's memory. The
// checker makes one change at a time, and verifies what it is told, so readers take no lock.
enum { MOST_GUARDED = 1 << 16 };
static struct { uintptr_t start, end; } guarded[MOST_GUARDED];  // in order
static size_t guarded_count;
void (*lanewise_on_trespass)(uintptr_t address, const char *place, int writes);
void (*lanewise_on_overrun)(size_t size, size_t room, const char *place, int writes);

static size_t first_ending_after(uintptr_t address) {
    size_t low = 0, high = guarded_count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (guarded[middle].end > address) high = middle;
        else low = middle + 1;
    }
    return low;
}

_Bool lanewise_is_guarded(uintptr_t address) {
    size_t at = first_ending_after(address);
    return at < guarded_count && guarded[at].start <= address;
}

void lanewise_guard(uintptr_t start, uintptr_t end) {
    if (guarded_count == MOST_GUARDED) return;
    size_t at = first_ending_after(start);
    memmove(guarded + at + 1, guarded + at, (guarded_count++ - at) * sizeof *guarded);
    guarded[at].start = start, guarded[at].end = end;
}

void lanewise_unguard(uintptr_t address) {
    if (!lanewise_is_guarded(address)) return;
    size_t at = first_ending_after(address);
    memmove(guarded + at, guarded + at + 1, (--guarded_count - at) * sizeof *guarded);
}

void lanewise_trespass(uintptr_t address, const char *place, int writes) {
    if (lanewise_is_guarded(address)) lanewise_on_trespass(address, place, writes);
}

// <<<...>>> pushes its four values, and the kernel's stub pops them. A kernel's arguments are
// evaluated in between, and may launch kernels themselves.
enum { NESTING = 32 };
static _Thread_local struct { dim3 grid, block; size_t shared; uintptr_t stream; } pushed[NESTING];
static _Thread_local unsigned depth;

unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared, uintptr_t stream) {
    if (depth == NESTING) return cudaErrorLaunchMaxDepthExceeded;
    pushed[depth++] = (__typeof__(*pushed)){grid, block, shared, stream};
    return cudaSuccess;
}

unsigned __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared, uintptr_t *stream) {
    __typeof__(*pushed) top = {0};  // a kernel called as a plain function gets an empty grid
    if (depth) top = pushed[--depth];
    *grid = top.grid, *block = top.block, *shared = top.shared, *stream = top.stream;
    return cudaSuccess;
}

static void say(const char *text) { (void)!write(STDERR_FILENO, text, strlen(text)); }

static void report_crash(int number, siginfo_t *info, void *context) {
    say("lanewise: the program's host code ");
    if (number == SIGABRT) say("aborted (SIGABRT)\n");
    else if (number == SIGFPE) say("crashed: an integer division by zero or overflow (SIGFPE)\n");
    else if (number == SIGBUS) say("crashed: a bus error (SIGBUS)\n");
    else if (number != SIGSEGV) say("crashed: it reached a trap or an illegal instruction\n");
    else if ((uintptr_t)info->si_addr < 4096) say("crashed: it used a null pointer (SIGSEGV)\n");
    else say("crashed: it used a bad pointer, or its stack overflowed (SIGSEGV)\n");
    if (lanewise_place) {
        say("lanewise: its last CUDA or OpenCL call was at ");
        say(lanewise_place);
        say("\n");
    }
    raise(number);  // the handler has been reset, so the process ends with this signal
}

void lanewise_report_crashes(void) {
    static char spare_stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = spare_stack, .ss_size = sizeof spare_stack}, 0);
    struct sigaction action = {
        .sa_sigaction = report_crash,
        .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESETHAND | SA_NODEFER,
    };
    int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT};
    for (size_t i = 0; i < sizeof fatal / sizeof *fatal; i++) sigaction(fatal[i], &action, 0);
}
