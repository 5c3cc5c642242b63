// The types and constants of the CUDA runtime API.
#ifndef __DRIVER_TYPES_H__
#define __DRIVER_TYPES_H__

#include <lanewise/api.h>

#ifdef __LANEWISE_DECLARATIONS__
typedef struct dim3 { unsigned x, y, z; } dim3;
#else
#include <limits.h>
#include <lanewise/cuda/vector_types.h>
#endif

#include <lanewise/cuda_errors.h>
#include <lanewise/device_types.h>
#include <lanewise/memory_types.h>
#include <lanewise/stream_types.h>
#include <lanewise/texture_types.h>
#include <lanewise/graph_types.h>

#endif
