// What a module of kernels sees before its first line.
#pragma clang system_header
#define __LANEWISE_MODULE__
#include "device.h"

typedef long clock_t;
typedef unsigned uint;
typedef unsigned short ushort;

#define NULL __null
#define INFINITY __builtin_inff()
#define NAN __builtin_nanf("")
#define offsetof(type, member) __builtin_offsetof(type, member)

// NDEBUG comes from the user's options, which this precompiled header does not see: it is
// spelled as itself exactly when it is not defined.
#define __LW_SPELLING(macro) #macro
#define __LW_EXPANSION(macro) __LW_SPELLING(macro)
#define assert(...)                                                           \
    (sizeof __LW_EXPANSION(NDEBUG) != sizeof "NDEBUG" || bool(__VA_ARGS__)    \
         ? void(0)                                                            \
         : __lw_fail("assertion `" #__VA_ARGS__ "` failed"))
