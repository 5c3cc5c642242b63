// What the host API headers share.
//
// Each prototype in these headers is the only declaration of its function: `lanewise run` reads it
// to build the C entry point, and binds that to the Python function of the same name. It reads
// with __LANEWISE_DECLARATIONS__ defined, which hides all but plain C declarations.
#pragma once

#ifndef __LANEWISE_DECLARATIONS__
#include <stddef.h>
#include <stdint.h>
#endif

#ifdef __cplusplus
#define __LW_BEGIN_C extern "C" {
#define __LW_END_C }
#define __lw_default(value) = value
#else
#define __LW_BEGIN_C
#define __LW_END_C
#define __lw_default(value)
#endif
