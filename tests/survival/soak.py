"""Prints by how many KiB this process grows over many launches, allocations and modules.

python tests/survival/soak.py [DEVICE] [SHARE]    SHARE of a million launches, and so on; default 1
"""

import gc
import json
import os
import sys
import tempfile

import numpy as np
import psutil

import lanewise as lw

SOURCES = {
    "cuda": "__global__ void put(int *a) { *a = %d; }",
    "opencl": "__kernel void put(__global int *a) { *a = %d; }",
}


@lw.jit
def put(a, value):
    a[0] = value


def launch(i, out):
    put[1 + i % 5000, 1](out, i) if i % 100 == 0 else put[1, 1](out, i)


def allocate(i, out):
    lw.device_array(1 + i * 7919 % 100_000, np.float32)[:1].fill(1)


def load(i, out):
    language = min(lw.device().properties.languages)
    lw.Module(SOURCES[language] % i, language)["put"][1, 1](out)
    assert out[0] == i


def growth(step, count):
    """Over `count` steps, once a fifth as many have filled the pools and the caches."""
    out, sizes = lw.device_array(1, np.int32), []
    for steps in (range(count // 5), range(count // 5, count + count // 5)):
        for i in steps:
            step(i, out)
        lw.synchronize()
        gc.collect()
        sizes.append(psutil.Process().memory_info().rss)
    return (sizes[1] - sizes[0]) // 1024


def main(device="cpu", share="1"):
    counts = {launch: 1_000_000, allocate: 100_000, load: 1000}
    with tempfile.TemporaryDirectory() as cache, lw.device(device):
        os.environ["LANEWISE_CACHE_DIR"] = cache  # so that every module is really compiled
        grown = {f.__name__: growth(f, int(n * float(share))) for f, n in counts.items()}
    print(json.dumps(grown))


if __name__ == "__main__":
    main(*sys.argv[1:])
