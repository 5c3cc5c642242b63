"""Shorthand for tests that run one small CUDA C++ kernel."""

from math import prod

import numpy as np

import lanewise as lw


def kernel(source, name="k"):
    return lw.Module(source, language="cuda")[name]


def each_thread(body, block, *, grid=1, dtype="int", before="", shared=0):
    """What `body` leaves in `out[i]`, at first -1. `t` counts threads in a block and `i` in all."""
    source = f"""{before}
    __global__ void k({dtype} *out) {{
        const int threads = blockDim.x * blockDim.y * blockDim.z;
        const int t = (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
        const int i = blockIdx.x * threads + t, lane = t % 32;
        {body}
    }}"""
    kinds = {"int": "i4", "unsigned": "u4", "long long": "i8", "float": "f4", "double": "f8"}
    out = np.full(grid * prod(np.atleast_1d(block)), -1).astype(kinds[dtype])
    kernel(source)[grid, block, None, shared](out)
    return out.tolist()
