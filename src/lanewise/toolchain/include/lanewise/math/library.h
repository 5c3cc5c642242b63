// The math library, as overloads named __lw_exp, __lw_sin and so on, for both languages.
//
// Many lanes run this code at once, so it is straight-line: both sides of a choice are computed
// and one is selected. A branch marks a case so rare that all lanes usually skip it.
// Each function is written once, over `real`; generic.h is read for float, then for double.
#pragma once
#include "../primitives.h"

// Every rounding here is deliberate, so the compiler may not fuse operations.
#pragma clang fp contract(off)
#include "shorthand.h"

#include "fitted.h"
#include "libm.h"

enum { __LW_NEAREST, __LW_TO_ZERO, __LW_UP, __LW_DOWN };

#define real float
#define word unsigned
#define signed_word int
#define pair __lw_float_pair
#define PICK(for_float, for_double) for_float
#define IS_DOUBLE 0
#include "generic.h"
#include "fast.h"

#undef real
#undef word
#undef signed_word
#undef pair
#undef PICK
#undef IS_DOUBLE
#define real double
#define word __lw_u64
#define signed_word __lw_i64
#define pair __lw_double_pair
#define PICK(for_float, for_double) for_double
#define IS_DOUBLE 1
#include "generic.h"
#include "through_double.h"

#include "shorthand.h"
#pragma STDC FP_CONTRACT DEFAULT
