"""Times the math library on `cpu` beside an OpenCL device, in nanoseconds a call.

    taskset -c 0 python scripts/time_math.py [opencl:N]

The data stay in the cache, and each figure is the best of 15 launches.
"""

import statistics
import sys
import time

import numpy as np

import lanewise as lw

BLOCK, BLOCKS, REUSE = 256, 64, 64
RANGES = {
    (-9, 9): "exp exp2 expm1 sin cos tan sinpi atan sinh cosh tanh asinh atan2 hypot",
    (0.1, 9): "log log2 log1p sqrt rsqrt cbrt pow fmod",
    (-1, 1): "asin acos",
    (-3, 3): "erf erfc",
}


def nanoseconds(device: str, name: str, element: str, inputs: list[np.ndarray]) -> float:
    call = f"{name}(x[i], y[i])" if name in ("atan2", "hypot", "pow", "fmod") else f"{name}(x[i])"
    source = f"""#pragma OPENCL EXTENSION cl_khr_fp64 : enable
        __kernel void k(__global {element} *x, __global {element} *y, __global {element} *out) {{
            size_t i = get_group_id(0) % {BLOCKS} * {BLOCK} + get_local_id(0);
            out[i] = {call};
        }}"""
    with lw.device(device):
        launch = lw.Module(source, "opencl")["k"][BLOCKS * REUSE, BLOCK]
        arrays, times = [lw.to_device(values) for values in inputs], []
        for _ in range(15):
            start = time.perf_counter()
            launch(*arrays)
            lw.synchronize()
            times.append(time.perf_counter() - start)
    return min(times) * 1e9 / (BLOCK * BLOCKS * REUSE)


def main(peer: str = "opencl") -> None:
    rng = np.random.default_rng(0)
    for element, dtype in (("float", np.float32), ("double", np.float64)):
        print(f"{element:8}{'cpu':>8}{peer:>10}")
        speedups = []
        for interval, names in RANGES.items():
            inputs = list(rng.uniform(*interval, (3, BLOCK * BLOCKS)).astype(dtype))
            for name in names.split():
                ours, theirs = (nanoseconds(d, name, element, inputs) for d in ("cpu", peer))
                speedups.append(theirs / ours)
                print(f"{name:8}{ours:8.3f}{theirs:10.3f}{speedups[-1]:7.2f}x")
        print(f"geometric mean {statistics.geometric_mean(speedups):.2f}x\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
