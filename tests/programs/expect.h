// The self-checking programs print a line for each expectation that fails, and "passed" if none
// did.
#pragma once
#include <stdio.h>

static int failures;

#define EXPECT(...) \
    ((__VA_ARGS__) ? 0 : (failures++, printf("%s:%d: %s\n", __FILE__, __LINE__, #__VA_ARGS__)))
#define OK(...) EXPECT((__VA_ARGS__) == 0)
#define FINISH() return failures ? 1 : (puts("passed"), 0)
