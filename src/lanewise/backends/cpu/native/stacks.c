// Switching between stacks, and asking Python for things from a kernel's stack.
#include "runtime.h"

// Saves the caller's registers on its stack and resumes `to`. A new stack's function gets `context`.
#if defined(__x86_64__)
enum { SAVED_WORDS = 8, RETURN_WORD = 6 };
__attribute__((naked, noinline)) static void swap(void **from, void *to, Context *context) {
    __asm__("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15\n"
            "mov %rsp, (%rdi); mov %rsi, %rsp; mov %rdx, %rdi\n"
            "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp; ret");
}
#define RELAX() __builtin_ia32_pause()
#elif defined(__aarch64__)
enum { SAVED_WORDS = 20, RETURN_WORD = 11 };
#define PAIRS(op)                                                                                 \
    op " x19, x20, [sp]\n" op " x21, x22, [sp, 16]\n" op " x23, x24, [sp, 32]\n"                   \
    op " x25, x26, [sp, 48]\n" op " x27, x28, [sp, 64]\n" op " x29, x30, [sp, 80]\n"               \
    op " d8, d9, [sp, 96]\n" op " d10, d11, [sp, 112]\n" op " d12, d13, [sp, 128]\n"               \
    op " d14, d15, [sp, 144]\n"
__attribute__((naked, noinline)) static void swap(void **from, void *to, Context *context) {
    __asm__("sub sp, sp, 160\n" PAIRS("stp") "mov x9, sp\n str x9, [x0]\n mov sp, x1\n mov x0, x2\n"
            PAIRS("ldp") "add sp, sp, 160\n ret");
}
#define RELAX() __builtin_arm_isb(15)
#else
#error "the cpu device runs on x86-64 and 64-bit Arm processors"
#endif

// A stack pointer that `swap` can resume into `function`, which must never return.
static void *new_stack(u64 top, void (*function)(Context *)) {
    void **words = (void **)top - SAVED_WORDS;
    words[RETURN_WORD] = function;
    return words;
}

u64 (*lw_service)(Context *, u64, u64, u64, u64);

static u64 now(void) {
    long time[2];
    clock_gettime(CLOCK, time);
    return time[0] * 1000000000ull + time[1];
}

// Runs a stack until it comes home with nothing to ask. Python must run on the thread's own stack.
static void enter(Context *c, void *stack_pointer) {
    for (;; stack_pointer = c->resume) {
        c->resume = 0;
        swap(&c->home, stack_pointer, c);
        if (!c->resume) return;
        u64 *r = c->request;
        c->answer = r[0] == CALL ? ((u64 (*)(u64, u64))r[1])(r[2], r[3]) : lw_service(c, r[0], r[1], r[2], r[3]);
    }
}

static u64 ask(Context *c, u64 service, u64 first, u64 second, u64 third) {
    c->request[0] = service, c->request[1] = first, c->request[2] = second, c->request[3] = third;
    swap(&c->resume, c->home, c);
    return c->answer;
}

_Noreturn static void go_home(Context *c) {
    void *abandoned;
    swap(&abandoned, c->home, c);
    __builtin_unreachable();
}

_Noreturn void lw_stop(Context *c) {
    STORE(c->launch->stop, 1);
    go_home(c);
}

// Only a launch's first fault is reported. Python keeps it under the number that it answers.
_Noreturn void lw_fault(Context *c, u64 site, u64 slot, u64 first, u64 second) {
    if (!__atomic_exchange_n(&c->launch->stop, 1, __ATOMIC_SEQ_CST))
        c->launch->status = ask(c, FAULT, site << 32 | slot, first, second);
    go_home(c);
}

u32 lw_print(Context *c, u64 format, u64 arguments) { return ask(c, PRINT, format, arguments, 0); }
u64 lw_malloc(Context *c, u64 size) { return ask(c, MALLOC, size, 0, 0); }
void lw_free(Context *c, u64 address) { ask(c, FREE, address, 0, 0); }
u64 lw_call(Context *c, u64 function, u64 first, u64 second) { return ask(c, CALL, function, first, second); }
u64 lw_clock(Context *c) { return now(); }
