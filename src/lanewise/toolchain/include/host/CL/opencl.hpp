// Khronos's C++ bindings, where the system has them, set to the version of OpenCL that we have.
#pragma once
#undef CL_HPP_TARGET_OPENCL_VERSION
#undef CL_HPP_MINIMUM_OPENCL_VERSION
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include_next <CL/opencl.hpp>
