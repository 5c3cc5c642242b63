"""Kernels whose output was recorded on an H100, here launched from Python."""

import re
from pathlib import Path

import numpy as np

import lanewise as lw


def recorded(name):
    """A program's kernels, without its host code, and the lines that it printed."""
    path = Path(__file__).with_name("recorded") / name
    source = re.split(r"template <|int main", path.with_suffix(".cu").read_text())[0]
    module = lw.Module(re.sub(r"#include.*", "", source), language="cuda")
    return module, path.with_suffix(".out").read_text().splitlines()


def test_conversions_saturate(cuda_c_device):
    module, lines = recorded("corners")
    x = np.float32([-1.5, 2.5, 300.7, -200, 3e9, -3e9, 1e30, np.nan])
    rows = np.zeros(8, np.dtype("i4, u4, i8, u1, f4, f4", align=True))
    module["convert"][1, 8](x, rows)
    *finite, nan = rows.tolist()
    printed = ["{:g}: {} {} {} {} {:g} {:g}".format(x[i], *row) for i, row in enumerate(finite)]
    assert [*printed, f"nan: {nan[0]} {nan[1]} {nan[4]:g}"] == lines[:8]


def test_integers_wrap(cuda_c_device):
    module, lines = recorded("corners")
    a, b = np.int32([7, -7, 7, 2**31 - 1, 0, 100000]), np.int32([2, 2, 0, -3, 5, 99999])
    out = np.zeros((6, 6), np.int32)
    module["integers"][1, 6](a, b, out)
    assert [" ".join(map(str, row)) for row in out] == lines[8:14]


def test_far_angles(cuda_c_device):
    module, lines = recorded("corners")
    x, out = np.float32([1e5, 1e7, 2**31, 1e20]), np.zeros(4, np.float32)
    module["far_angles"][1, 4](x, out)
    assert [f"cos({x[i]:g}) = {out[i]:.4f}" for i in range(4)] == lines[14:]


def test_collectives_in_a_partial_warp(cuda_c_device):
    module, lines = recorded("warps")
    out = np.zeros((80, 9), np.uint32)
    module["collectives"][1, (10, 8), None, 70 * 4](out)
    assert [" ".join(f"{value:x}" for value in row) for row in out] == lines
