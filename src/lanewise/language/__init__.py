"""Python kernels: from a function's source to readable CUDA C++ or OpenCL C.

``api`` and ``types`` hold the names that users import, and are cheap to load. The rest is the
compiler, whose pipeline is ``compiler.translate``.
"""
