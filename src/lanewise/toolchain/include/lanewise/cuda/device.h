// Everything that CUDA C++ gives device code without an #include.
// In a whole program this comes before the C and C++ libraries, whose functions it overloads.
#pragma once

#include "atomics.h"
#include "integer.h"
#include "math.h"
#include "system.h"
#include "threads.h"
#include "warp.h"
