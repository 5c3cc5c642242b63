// Many programs include this and use only the runtime API. The driver API is not supported.
#pragma once
#include <stdint.h>
#include <stdlib.h>

#include <cuda_runtime_api.h>

#define CUDA_VERSION CUDART_VERSION
