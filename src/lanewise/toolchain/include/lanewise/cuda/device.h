// Everything that CUDA C++ gives device code without an #include.
// In a whole program this comes before the C and C++ libraries, whose functions it overloads.
#pragma once

#define __CUDACC_VER_MAJOR__ 12
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0

#include "atomics.h"
#include "integer.h"
#include "math.h"
#include "packed.h"
#include "system.h"
#include "threads.h"
#include "warp.h"
