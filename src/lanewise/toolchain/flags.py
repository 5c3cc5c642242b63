"""The clang flags that give device code its meaning, for kernels and whole programs alike."""

from pathlib import Path

from lanewise.toolchain.clang import zig_folder

INCLUDE = Path(__file__).parent / "include"

COMPUTE_CAPABILITY = (8, 0)

# Unoptimized IR, with a GPU's arithmetic: integers wrap and conversions saturate.
DEVICE_IR = (
    *("-O2", "-Xclang", "-disable-llvm-passes", "-gline-tables-only"),
    *("-fwrapv", "-fwrapv-pointer", "-fno-strict-aliasing", "-fno-strict-float-cast-overflow"),
    *("-fno-math-errno", "-ffp-contract=fast-honor-pragmas", "-D__LANEWISE_CPU__"),
    # Passing an unset variable is harmless on a GPU, and a store through null must fault.
    *("-Xclang", "-no-enable-noundef-analysis", "-fno-delete-null-pointer-checks"),
    "-fno-strict-return",  # nvcc lets a function end without the value that it promised
    "-fno-discard-value-names",  # findings name the user's variables
    *("-Xclang", "-complex-range=improved"),  # in line, as there is no library to call
)

CUDA = (
    *("-x", "cuda", "-std=c++17", "-nocudainc", "-nocudalib", "--cuda-path=/nonexistent"),
    "--cuda-gpu-arch=sm_{}{}".format(*COMPUTE_CAPABILITY),
    *("--cuda-feature=+ptx80", "-Xclang", "-target-sdk-version=12.0", "-D__CUDACC__"),
    # nvcc takes all of these without a word.
    *("-Wno-c++11-narrowing", "-Wno-register", "-Wno-reserved-user-defined-literal"),
    *("-Wno-unknown-cuda-version", "-Wno-pragma-once-outside-header", "-Wno-writable-strings"),
)

OPENCL = (
    *("--target=nvptx64-nvidia-nvcl", "-march=sm_{}{}".format(*COMPUTE_CAPABILITY)),
    *("-x", "cl", "-cl-std=CL1.2", "-cl-no-stdinc", "-cl-kernel-arg-info", "-nogpulib"),
    *("-nostdinc", "--cuda-path=/nonexistent", "-cl-fp32-correctly-rounded-divide-sqrt"),
    *("-Xclang", "-cl-ext=+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics"),
    *("-Xclang", "-cl-ext=+cl_khr_subgroups,-cl_khr_fp16"),
    *("-Xclang", "-target-feature", "-Xclang", "+ptx80", "-Wno-error=incompatible-pointer-types"),
    "-fgnu89-inline",  # a plain `inline` function has a body, as drivers let programs assume
)

_LIBCXX_SETTINGS = (
    *("ABI_VERSION=1", "ABI_NAMESPACE=__1", "HAS_THREADS=1", "HAS_MONOTONIC_CLOCK"),
    *("HAS_TERMINAL", "HAS_MUSL_LIBC=0", "DISABLE_VISIBILITY_ANNOTATIONS", "HAS_FILESYSTEM=1"),
    *("HAS_VENDOR_AVAILABILITY_ANNOTATIONS=0", "HAS_RANDOM_DEVICE", "HAS_LOCALIZATION"),
    *("HAS_UNICODE", "HAS_WIDE_CHARACTERS", "HAS_NO_STD_MODULES", "HAS_TIME_ZONE_DATABASE"),
    *("PSTL_BACKEND_SERIAL", "HARDENING_MODE=_LIBCPP_HARDENING_MODE_NONE"),
    "ASSERTION_SEMANTIC_DEFAULT=_LIBCPP_ASSERTION_SEMANTIC_IGNORE",
)


def standard_library(machine: str = "x86_64") -> list[str]:
    """The flags that select the wheel's libc++ and glibc headers for Linux on `machine`."""
    family = "x86" if machine == "x86_64" else machine
    libc = (f"{family}-linux-gnu", "generic-glibc", f"{family}-linux-any", "any-linux-any")
    folders = ["libcxx/include", "libcxxabi/include", "include"]
    folders += [f"libc/include/{name}" for name in libc]
    return [
        *(f"--target={machine}-linux-gnu", "-nostdinc", "-D__GLIBC_MINOR__=28"),
        *(f"-isystem{zig_folder() / 'lib' / folder}" for folder in folders),
        *(f"-D_LIBCPP_{setting}" for setting in _LIBCXX_SETTINGS),
    ]
