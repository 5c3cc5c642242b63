// What a module of kernels sees before its first line.
#pragma clang system_header
#include "device.h"

#include <initializer_list>

typedef long clock_t;
typedef unsigned uint;
typedef unsigned short ushort;

#ifndef NULL
#define NULL __null
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#endif
#define offsetof(type, member) __builtin_offsetof(type, member)

#undef assert
// NDEBUG comes from the user's options, which this precompiled header does not see: it is
// spelled as itself exactly when it is not defined.
#define __LW_SPELLING(macro) #macro
#define __LW_EXPANSION(macro) __LW_SPELLING(macro)
#define assert(...) \
    __LW_ASSERT(#__VA_ARGS__, sizeof __LW_EXPANSION(NDEBUG) != sizeof "NDEBUG" || bool(__VA_ARGS__))
