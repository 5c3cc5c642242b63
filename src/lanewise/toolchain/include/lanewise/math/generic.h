// The functions that are written over `real`. No include guard: see library.h.
#include "basic.h"
#include "exp.h"
#include "log.h"
#include "power.h"
#include "trig.h"
#include "error_function.h"
#include "directed.h"
