"""Time `a + b` on the cpu device, beside NumPy and parallel Numba. Needs Numba."""

from functools import partial
from timeit import repeat
from typing import Any

import numpy as np

import lanewise as lw
from lanewise.bench.worker import Worker

CONTENDERS = ("Lanewise", "NumPy", "Numba")


def seconds(contender: str, dtype: str, nbytes: int) -> float:
    """The best time, with the allocation of the result."""
    x, y = np.random.default_rng(1).integers(0, 99, (2, nbytes // np.dtype(dtype).itemsize))
    operands: list[Any] = [x.astype(dtype), y.astype(dtype)]
    add: Any = np.add
    if contender == "Lanewise":
        operands = [lw.to_device(operand, device="cpu") for operand in operands]
    elif contender == "Numba":
        import numba

        add = numba.njit(parallel=True)(lambda a, b: a + b)
    assert np.array_equal(np.asarray(add(*operands)), x + y)
    return min(repeat(partial(add, *operands), number=1, repeat=20))


def main() -> None:
    print("milliseconds:", *CONTENDERS)
    workers = {contender: Worker({}) for contender in CONTENDERS}
    for dtype, mib in (("float32", 4), ("float32", 64), ("float64", 64), ("uint8", 16)):
        times = [worker.call(seconds, name, dtype, mib << 20) for name, worker in workers.items()]
        print(f"{dtype}, {mib} MiB:", *(f"{taken * 1e3:.3g}" for taken in times))
    for worker in workers.values():
        worker.close()


if __name__ == "__main__":
    main()
