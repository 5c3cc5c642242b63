// The C library's header, with an assert for device code. Like that header, it has no guard.
#include_next <assert.h>

#if defined(__CUDA_ARCH__) && !defined(NDEBUG)
#undef assert
#define assert(...) __LW_ASSERT(#__VA_ARGS__, __VA_ARGS__)
#endif
