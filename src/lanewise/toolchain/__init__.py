"""clang, our headers, and the step from CUDA C++ or OpenCL C to LLVM IR."""
