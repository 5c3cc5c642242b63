#include "lanewise/cuda/vector_types.h"
