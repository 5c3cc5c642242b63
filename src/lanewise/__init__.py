"""GPU kernels in Python, CUDA C++ or OpenCL C, on a GPU or on the CPU at SIMD speed."""

__version__ = "0.1.0"
