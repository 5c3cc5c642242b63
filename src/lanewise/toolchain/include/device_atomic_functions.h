// Every CUDA source has these declarations already.
#include "lanewise/cuda/vector_types.h"
