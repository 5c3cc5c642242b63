"""Whole jobs on an NVIDIA GPU: transfers, launches, graphs and start-up, beside the peers."""

import importlib
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.testing import assert_equal
from rich.table import Table

import lanewise as lw

Job = Callable[[], Any]

_KIB, _MIB = 1 << 10, 1 << 20
_SIZES = (4 * _KIB, 50_004, 300_012, 1_300_004, 4 * _MIB, 11_000_012, 70_000_004, 256 * _MIB)
_ADD = """extern "C" __global__ void add(const float *a, const float *b, float *c) {
    c[threadIdx.x] = a[threadIdx.x] + b[threadIdx.x];
}"""
_FIRST_RESULT = f"""
import lanewise as lw
a = lw.to_device(np.ones(32, np.float32))
lw.Module({_ADD!r})["add"][1, 32](a, a, a)
assert a.copy_to_host()[0] == 2
"""
_DRIVER_START = """
import ctypes
driver, context = ctypes.CDLL("libcuda.so.1"), ctypes.c_void_p()
assert driver.cuInit(0) == driver.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0) == 0
"""


class Row(NamedTuple):
    work: str
    seconds: dict[str, float]  # by contender, ours first
    nbytes: int = 0  # moved, where a rate says more than a time


def table() -> Table:
    """Every row, measured now on the current device."""
    result = Table("job", "Lanewise", "against", "speed-up", box=None)
    for work, seconds, nbytes in rows():
        (_, ours), *others = seconds.items()
        against = ", ".join(f"{name} {_figure(taken, nbytes)}" for name, taken in others)
        best = min((taken for _, taken in others), default=0)
        result.add_row(work, _figure(ours, nbytes), against, f"{best / ours:.2f}x" if best else "")
    return result


def rows() -> Iterator[Row]:
    cupy, torch, numba = map(_peer, ("cupy", "torch", "numba.cuda"))
    if torch and not torch.cuda.is_available():
        torch = None
    yield from _transfers(cupy, torch)
    yield from _launches(cupy, numba)
    yield from _memory_bound(numba)
    yield _start_up()


def _transfers(cupy: Any, torch: Any) -> Iterator[Row]:
    roads: dict[str, tuple[Any, Any]] = {"Lanewise": (lw.to_device, lw.Array.copy_to_host)}
    if cupy:
        roads["CuPy"] = cupy.asarray, cupy.asnumpy
    if torch:
        roads["PyTorch"] = lambda x: torch.from_numpy(x).cuda(), lambda x: x.cpu().numpy()

    def add(up: Any, down: Any, x: Any, y: Any) -> Any:
        return down(up(x) + up(y))

    for nbytes in _SIZES:
        x, y = (np.random.default_rng(seed).random(nbytes // 4, np.float32) for seed in (1, 2))
        jobs: dict[str, Job] = {name: partial(add, *road, x, y) for name, road in roads.items()}
        for job in jobs.values():
            assert np.array_equal(job(), x + y)
        yield Row(f"NumPy in, add, NumPy out, {nbytes / _MIB:.3g} MiB each", _race(jobs))
    uploads: dict[str, Job] = {name: partial(up, x) for name, (up, _) in roads.items()}
    yield Row("upload 256 MiB", _race(uploads), x.nbytes)
    downloads: dict[str, Job] = {name: partial(down, up(x)) for name, (up, down) in roads.items()}
    yield Row("download 256 MiB into a new array", _race(downloads), x.nbytes)


def _launches(cupy: Any, numba: Any) -> Iterator[Row]:
    ones = np.ones(32, np.float32)
    a, b, c = (lw.to_device(ones) for _ in range(3))
    in_c, in_python = lw.Module(_ADD)["add"], lw.jit(_adder(lw))

    def loop(kernel: Any, a: Any, b: Any, c: Any, count: int = 1000) -> None:
        for _ in range(count):
            kernel[1, 32](a, b, c)

    peers: dict[str, Callable[..., None]] = {}
    if cupy:
        raw, (x, y, z) = cupy.RawKernel(_ADD, "add"), (cupy.asarray(ones) for _ in range(3))

        def raw_loop(count: int = 1000) -> None:
            for _ in range(count):
                raw((1,), (32,), (x, y, z))

        peers["RawKernel"] = raw_loop
    if numba:
        arrays = [numba.to_device(ones) for _ in range(3)]
        peers["Numba"] = partial(loop, numba.jit(_adder(numba)), *arrays)
    for language, kernel in (("C++", in_c), ("Python", in_python)):
        c.fill(0)
        seconds = _race({"Lanewise": partial(loop, kernel, a, b, c), **peers})
        assert_equal(c.copy_to_host(), 2)
        yield Row(f"a launch, {language}", {name: t / 1000 for name, t in seconds.items()})

    c.fill(0)
    with lw.graph() as graph:
        loop(in_python, a, b, c, 100)
    loops = {name: partial(peer, count=100) for name, peer in peers.items()}
    yield Row("100 launches, replayed", _race({"Lanewise": graph.launch, **loops}))
    assert_equal(c.copy_to_host(), 2)


def _memory_bound(numba: Any) -> Iterator[Row]:
    data = np.random.default_rng(1).integers(0, 100, 256 * _MIB, np.uint8)
    a, b, c = lw.to_device(data), lw.to_device(data), lw.device_array_like(data)
    jobs: dict[str, Job] = {"Lanewise": partial(lw.jit(_adder(lw)).forall(data.size), a, b, c)}
    if numba:
        arrays = [numba.to_device(data) for _ in range(3)]
        jobs["Numba"] = partial(numba.jit(_adder(numba)).forall(data.size), *arrays)
    yield Row("uint8 add by forall", _race(jobs, repeats=10), 3 * data.nbytes)
    assert np.array_equal(c.copy_to_host(), 2 * data)

    floats, half = a.astype(np.float32), lw.device_array(data.size // 2, np.float32)
    assert abs(float(floats.sum()) / data.sum() - 1) < 1e-5
    # A copy reads and writes, so half the array moves as many bytes.
    jobs = {"Lanewise": floats.sum, "a copy": partial(half.copy_to_device, floats[: half.size])}
    yield Row("sum of 1 GiB", _race(jobs), floats.nbytes)


def _start_up() -> Row:
    """From before the imports to the result. A process's end, which is slow, is left out."""

    def seconds(script: str) -> float:
        timed = f"import time\nt = time.perf_counter()\n{script}\nprint(time.perf_counter() - t)"
        return float(subprocess.check_output([sys.executable, "-c", timed], env=environment))

    scripts = {"Lanewise": f"import numpy as np{_FIRST_RESULT}", "the driver alone": _DRIVER_START}
    with tempfile.TemporaryDirectory() as bytecode:  # a warm process has this cached too
        environment = os.environ | {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": bytecode}
        times = [{name: seconds(script) for name, script in scripts.items()} for _ in range(4)]
    return Row("start to first result", {name: min(t[name] for t in times) for name in scripts})


def _adder(cuda: Any) -> Callable[..., None]:
    def add(a: Any, b: Any, c: Any) -> None:
        i = cuda.grid(1)
        if i < c.size:
            c[i] = a[i] + b[i]

    return add


def _race(jobs: dict[str, Job], repeats: int = 1) -> dict[str, float]:
    """Each job's median time, with the wait for the GPU. They take turns, as the machine drifts."""
    times: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(3):
        for name, job in jobs.items():
            turn: list[float] = []
            while len(turn) < 3 or (len(turn) < 200 and sum(turn[1:]) < 0.04):
                lw.synchronize()  # it waits for the peers too, since all share one context
                start = time.perf_counter()
                for _ in range(repeats):
                    job()
                lw.synchronize()
                turn.append(time.perf_counter() - start)
            times[name] += turn[1:]
    return {name: statistics.median(taken) / repeats for name, taken in times.items()}


def _figure(seconds: float, nbytes: int) -> str:
    if nbytes:
        return f"{nbytes / seconds / 1e9:,.1f} GB/s"
    return f"{seconds * 1e6:.1f} µs" if seconds < 1e-3 else f"{seconds * 1e3:.2f} ms"


def _peer(name: str) -> Any:
    if name == "numba.cuda":  # it imports a name that NumPy 2.5 dropped
        vars(np).setdefault("row_stack", np.vstack)
    try:
        return importlib.import_module(name)
    except ImportError:
        return None
