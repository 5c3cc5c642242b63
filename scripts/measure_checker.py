"""Times the checker beside Oclgrind on the basic benchmark kernels, and measures its memory.

    python scripts/measure_checker.py [KERNEL...]

Both tools check the same launch of the OpenCL C kernel: a benchmark case at about a hundredth of
its size, which Oclgrind can finish. Times are processor time for each thread, without compiling.
The full-size launch follows for Lanewise alone. Its memory is the growth of the process's peak, as
a multiple of the launch's arrays, which it includes.
"""

import json
import math
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

from lanewise.bench import suites
from lanewise.bench.case import Case


class Share(float):
    """A scale below 1 that leaves sizes whole."""

    def __rmul__(self, size: int) -> int:
        return math.ceil(size * float(self))


def small_case(benchmark: suites.Benchmark) -> Case:
    if benchmark.name != "mandelbrot":
        return benchmark.case(Share(0.01))
    case = benchmark.case(1)  # its scale sets the iterations, so coarsen its picture here
    out, width, height, left, top, pixel, iterations = case.args
    arguments = [out, width // 8, height // 8, left, top, pixel * 8, iterations]
    return Case(tuple(blocks // 8 for blocks in case.grid), case.block, arguments, {})


def seconds(launch: Callable[[], object]) -> float:
    start = time.process_time()
    launch()
    return time.process_time() - start


def peak_bytes() -> int:
    return 1024 * int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])


def with_oclgrind(benchmark: suites.Benchmark) -> list[float]:
    import pyopencl as cl

    case = small_case(benchmark)
    context = cl.Context(cl.get_platforms()[0].get_devices())
    queue, flags = cl.CommandQueue(context), cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
    program = cl.Program(context, benchmark.path(".cl").read_text()).build()
    kernel = cl.Kernel(program, benchmark.name)
    arguments = [cl.Buffer(context, flags, hostbuf=a) if a.ndim else a for a in case.args]
    size = [g * b for g, b in zip(case.grid, case.block, strict=True)]
    return [seconds(lambda: kernel(queue, size, case.block, *arguments).wait()) / math.prod(size)]


def with_lanewise(benchmark: suites.Benchmark) -> list[float]:
    import lanewise as lw

    kernel = lw.Module.from_file(benchmark.path(".cl"))[benchmark.name]

    def each_thread(case: Case) -> float:
        arguments = [lw.to_device(a) if isinstance(a, np.ndarray) else a for a in case.args]
        launch = kernel[case.grid, case.block]
        return seconds(lambda: launch(*arguments)) / math.prod(case.grid + case.block)

    small, full = small_case(benchmark), benchmark.case(1)
    with lw.check():
        quick = min(each_thread(small) for _ in range(3))
        Path("/proc/self/clear_refs").write_text("5")  # resets the peak
        before = peak_bytes()
        each_thread(full)
    arrays = sum(a.nbytes for a in full.args if isinstance(a, np.ndarray))
    return [quick, math.prod(full.grid + full.block), (peak_bytes() - before) / arrays]


def measure(tool: str, name: str, *prefix: str) -> list[float]:
    command = [*prefix, sys.executable, __file__, "--with", tool, name]
    return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


def main(names: list[str]) -> None:
    print("| kernel | Oclgrind, ns | Lanewise, ns | ratio | full size, threads | memory |")
    print("|---" * 6 + "|")
    ratios = []
    for benchmark in suites.select(names or ["basics"]):
        ours, threads, memory = measure("lanewise", benchmark.name)
        [theirs] = measure("oclgrind", benchmark.name, "oclgrind", "--data-races")
        ratios.append(theirs / ours)
        times = f"{1e9 * theirs:,.0f} | {1e9 * ours:,.0f} | {ratios[-1]:,.0f}"
        print(f"| {benchmark.name} | {times} | {threads:,} | {memory:.1f} |", flush=True)
    print(f"\nGeometric mean: {math.exp(np.mean(np.log(ratios))):.0f}")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--with"]:
        [chosen] = suites.select(sys.argv[3:])
        print(json.dumps(globals()[f"with_{sys.argv[2]}"](chosen)))
    else:
        main(sys.argv[1:])
