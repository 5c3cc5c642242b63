"""Time kernels and launches on an OpenCL device, through Lanewise and through plain PyOpenCL.

Usage: python scripts/measure_opencl.py [opencl:N]
"""

import sys
from functools import partial
from statistics import geometric_mean
from time import perf_counter

import numpy as np
import pyopencl as cl

import lanewise as lw
from lanewise.bench import suites


def best(contenders, launches, rounds):
    """The least seconds a launch, for each (launch, wait). They take turns, to share the noise."""
    least = [float("inf")] * len(contenders)
    for _ in range(rounds):
        for index, (launch, wait) in enumerate(contenders):
            start = perf_counter()
            for _ in range(launches):
                launch()
            wait()
            least[index] = min(least[index], (perf_counter() - start) / launches)
    return least


def contenders(benchmark, case, device, queue):
    """Lanewise; PyOpenCL at its quickest, with the scalars' types declared; and a bare enqueue."""
    path = benchmark.path(".cl")
    kernel = lw.Module.from_file(path)[benchmark.name]
    ours = [lw.to_device(a) if a.ndim else a for a in case.args]
    kernel[case.grid, case.block](*ours)
    case.check(ours)

    plain = cl.Kernel(cl.Program(queue.context, path.read_text()).build(), benchmark.name)
    plain.set_scalar_arg_dtypes([None if a.ndim else a.dtype for a in case.args])
    # The same context and buffers, since a GPU's times depend on both.
    theirs = [a.buffer.pointer(0) if a.ndim else a for a in ours]
    shape = tuple(np.multiply(case.grid, case.block).tolist()), case.block
    plain(queue, *shape, *theirs).wait()
    return [
        (lambda: kernel[case.grid, case.block](*ours), device.synchronize),
        (lambda: plain(queue, *shape, *theirs), queue.finish),
        (partial(cl.enqueue_nd_range_kernel, queue, plain, *shape), queue.finish),
    ]


def main():
    with lw.device(sys.argv[1] if sys.argv[1:] else "opencl") as device:
        queue = cl.CommandQueue(device.backend.driver.context)
        print(f"{device.properties.name}\n{'µs':16}{'Lanewise':>10}{'PyOpenCL':>10}{'bare':>10}")
        (tiny,) = suites.select(["vector_add"])
        trio = contenders(tiny, tiny.case(0), device, queue)
        for label, launches, rounds in [("launch", 200, 50), ("launch and wait", 1, 3000)]:
            print(f"{label:16}", *(f"{t * 1e6:9.1f}" for t in best(trio, launches, rounds)))
        ratios = []
        for benchmark in suites.select(["basics"]):
            pair = contenders(benchmark, benchmark.case(1), device, queue)[:2]
            launches = max(1, round(0.005 / best(pair, 1, 1)[0]))
            ours, theirs = best(pair, launches, 7)
            ratios.append(ours / theirs)
            print(f"{benchmark.name:16} {ours * 1e6:9.1f} {theirs * 1e6:9.1f}")
        print(f"kernel time over PyOpenCL's, geometric mean: {geometric_mean(ratios):.3f}")


if __name__ == "__main__":
    main()
