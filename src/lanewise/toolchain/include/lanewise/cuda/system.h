// The little of the C library that kernels have, and the other services of the device.
#pragma once
#include "../primitives.h"

typedef __SIZE_TYPE__ size_t;
typedef __PTRDIFF_TYPE__ ptrdiff_t;

// clang packs the arguments and calls the back end's vprintf.
extern "C" __attribute__((device, format(printf, 1, 2))) int printf(const char *format, ...);

#define __LW_ASSERT(text, ...) (bool(__VA_ARGS__) ? void(0) : __lw_assertion("assertion `" text "` failed"))
// The device pass parses host functions too.
__LW_HOST_TOO __LW_INLINE __attribute__((noreturn)) void __lw_assertion(const char *message) { __lw_fail(message); }
__LW_INLINE __attribute__((noreturn)) void __trap() { __lw_fail("__trap() was called"); }
__LW_INLINE __attribute__((noreturn)) void __brkpt() { __lw_fail("__brkpt() was called"); }

__LW_INLINE void *malloc(size_t bytes) { return __lw_malloc(bytes); }
__LW_INLINE void free(void *address) { __lw_free(address); }
__LW_INLINE void *memcpy(void *to, const void *from, size_t n) { return __builtin_memcpy(to, from, n); }
__LW_INLINE void *memset(void *to, int byte, size_t n) { return __builtin_memset(to, byte, n); }

#ifdef __CUDA_ARCH__
#define __LW_ALLOCATOR __attribute__((device, always_inline, nodebug)) inline
__LW_ALLOCATOR void *operator new(size_t bytes) { return __lw_malloc(bytes); }
__LW_ALLOCATOR void *operator new[](size_t bytes) { return __lw_malloc(bytes); }
__LW_ALLOCATOR void operator delete(void *address) noexcept { __lw_free(address); }
__LW_ALLOCATOR void operator delete[](void *address) noexcept { __lw_free(address); }
__LW_ALLOCATOR void operator delete(void *address, size_t) noexcept { __lw_free(address); }
__LW_ALLOCATOR void operator delete[](void *address, size_t) noexcept { __lw_free(address); }
#endif
__attribute__((device, always_inline, nodebug)) inline void *operator new(size_t, void *at) noexcept { return at; }
__attribute__((device, always_inline, nodebug)) inline void *operator new[](size_t, void *at) noexcept { return at; }
__attribute__((device)) inline void operator delete(void *, void *) noexcept {}
__attribute__((device)) inline void operator delete[](void *, void *) noexcept {}

// The device's clock ticks once a nanosecond.
__LW_INLINE long clock() { return __lw_clock(); }
__LW_INLINE long long clock64() { return __lw_clock(); }
__LW_INLINE void __nanosleep(unsigned) {}  // CUDA allows any duration from zero up
__LW_INLINE void __prof_trigger(int) {}

__LW_INLINE unsigned __isGlobal(const void *address) { return __lw_space(address) == 0; }
__LW_INLINE unsigned __isShared(const void *address) { return __lw_space(address) == 1; }
__LW_INLINE unsigned __isLocal(const void *address) { return __lw_space(address) == 2; }
__LW_INLINE unsigned __isConstant(const void *address) { return __lw_space(address) == 3; }

// Loads and stores with hints for a GPU's caches.
#define __LW_LOAD(name) template <class T> __LW_INLINE T name(const T *address) { return *address; }
#define __LW_STORE(name) \
    template <class T> __LW_INLINE void name(T *address, __remove_cv(T) value) { *address = value; }
__LW_LOAD(__ldg) __LW_LOAD(__ldca) __LW_LOAD(__ldcg) __LW_LOAD(__ldcs) __LW_LOAD(__ldlu)
__LW_STORE(__stwb) __LW_STORE(__stcg) __LW_STORE(__stcs) __LW_STORE(__stwt)
template <class T> __LW_INLINE T __ldcv(const T *address) {
    if constexpr (__is_scalar(T)) return *(const volatile T *)address;
    else return *address;
}
