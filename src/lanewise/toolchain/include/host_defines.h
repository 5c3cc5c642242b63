#include "lanewise/cuda/qualifiers.h"
