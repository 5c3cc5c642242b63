"""Whole C and C++ programs that use the CUDA runtime API or the OpenCL host API.

A program is built as a shared library (`build`), and loaded into this process (`process`). Its
calls to the APIs pass through a bridge (`bridge`) to the Python functions of the same names in
`cuda` and `opencl`.
"""
