"""The CUDA runtime API. Each function named as in cuda_runtime_api.h implements that function.

A function returns nothing for success, and raises `CudaError` for any other code. Work runs
when it is submitted, which is one of the orders that CUDA allows; `backlog` has the exception.
"""

from lanewise.programs.cuda.errors import guard

__all__ = ["guard"]
