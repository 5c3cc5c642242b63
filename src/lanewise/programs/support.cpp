// The little of libc++ that C-like C++ needs, so that such programs do not wait for its build.
// A program that can throw or catch refers to more than this, and gets the real library.

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

[[noreturn]] static void give_up(const char *why) {
    fprintf(stderr, "terminating: %s\n", why);
    abort();
}

#define WEAK __attribute__((weak))  // a program may replace these

WEAK void *operator new(size_t size) {
    if (void *memory = malloc(size ? size : 1)) return memory;
    give_up("uncaught exception of type std::bad_alloc");
}
WEAK void *operator new[](size_t size) { return operator new(size); }
WEAK void operator delete(void *memory) noexcept { free(memory); }
WEAK void operator delete[](void *memory) noexcept { operator delete(memory); }
WEAK void operator delete(void *memory, size_t) noexcept { operator delete(memory); }
WEAK void operator delete[](void *memory, size_t) noexcept { operator delete[](memory); }

namespace std {
[[noreturn]] void terminate() noexcept { give_up("std::terminate was called"); }
}

extern "C" {

// One lock guards the first use of all static locals.
static pthread_mutex_t statics = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;

void __cxa_guard_abort(char *) { pthread_mutex_unlock(&statics); }
void __cxa_guard_release(char *done) {
    __atomic_store_n(done, 1, __ATOMIC_RELEASE);
    pthread_mutex_unlock(&statics);
}
int __cxa_guard_acquire(char *done) {
    pthread_mutex_lock(&statics);
    if (!*done) return 1;
    pthread_mutex_unlock(&statics);
    return 0;
}

// Clean-up code refers to these, but nothing throws.
void __cxa_begin_catch() { give_up("an exception was thrown"); }
void _Unwind_Resume() { __cxa_begin_catch(); }
int __gxx_personality_v0() { return 8; }  // go on unwinding: pthread_exit comes through here
}
