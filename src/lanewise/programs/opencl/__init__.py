"""The OpenCL 1.2 host API. Each function named as in CL/cl.h implements that function.

A function raises `ClError` for any status but success. One that makes an object returns its
handle, and does not take the last parameter, through which C gets the status.
"""

from lanewise.programs.opencl.errors import guard

__all__ = ["guard"]
