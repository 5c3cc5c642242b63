"""Indexing, views, records and the kinds of memory."""

from collections import namedtuple

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw


def as_in_python(function, *arguments):
    """Runs the function as one thread, and on copies as plain Python, and compares the arrays."""
    copies = [x.copy() if isinstance(x, np.ndarray) else x for x in arguments]
    function(*copies)
    lw.jit(function)[1, 1](*arguments)
    for got, expected in zip(arguments, copies, strict=True):
        assert_array_equal(got, expected)


def test_every_layout_is_indexed_rightly(device):
    @lw.jit
    def gather(arrays, out):
        i, j = lw.grid(2)
        for k, m in enumerate(arrays):
            if i < m.shape[0] and j < m.shape[1]:
                out[k, i, j] = m[i, j] * 1000 + m[i, -1] - m[-1 - i][j]

    whole = np.arange(8 * 12, dtype=np.int32).reshape(8, 12)
    on_device, pitched = lw.to_device(whole), lw.to_device(whole, pitched=True)
    views = [lambda m: m, lambda m: m.T, lambda m: m[1:7:2, ::-3], lambda m: m[2:, 3:]]
    arrays = [*(view(on_device) for view in views), pitched, pitched.T, whole.T, whole[::-1, 1::2]]
    arrays.append(lw.to_device(whole[:, :3]))
    gather[1, (12, 12)](tuple(arrays), out := np.zeros((len(arrays), 12, 12), np.int64))
    for array, got in zip(map(np.asarray, arrays), out, strict=True):
        expected = array * 1000 + array[:, -1:] - array[::-1]
        assert_array_equal(got[: array.shape[0], : array.shape[1]], expected)


def test_slices_with_bounds_known_only_at_run_time(device):
    @lw.jit
    def run(a, bounds, out):
        i = lw.grid(1)
        start, stop, step = bounds[i]
        for k, view in enumerate((a[start:stop:step], a[start:stop], a[:stop:step], a[start::-1])):
            out[i, k] = len(view), sum(view), view[-1] if len(view) else -1

    a, ends = np.arange(1, 8) ** 2, (-100, -7, -2, 0, 3, 7, 100)
    bounds = np.array([(s, e, k) for s in ends for e in ends for k in (-(2**40), -2, -1, 1, 3)])
    run[len(bounds), 1](a, bounds, out := np.zeros((len(bounds), 4, 3), np.int64))
    for (start, stop, step), got in zip(bounds, out, strict=True):
        views = a[start:stop:step], a[start:stop], a[:stop:step], a[start::-1]
        assert got.tolist() == [[len(v), sum(v), v[-1] if len(v) else -1] for v in views]


def test_views_and_whole_array_statements(device):
    def run(cube, line, out, k):
        plane = cube[k]
        out[0] = (
            cube.ndim,
            cube.size,
            len(plane),
            cube.strides[1],
            plane.T[2, 1],
            cube[..., 1][1, 2],
        )
        out[1] = (
            plane.sum(),
            plane.max(),
            min(line),
            cube.reshape(-1, 6)[3, 1],
            cube.flat[7],
            any(line),
        )
        source, target = cube[0, 0], cube[1, 1]
        for _ in range(3):
            for position, (x, y) in enumerate(zip(source, reversed(line), strict=False)):
                target[position] += x * y
            source, target = target, source
        line[1:] = line[:-1]
        line[:-2] = line[2:]
        line[0], line[-1] = line[-1], line[0]
        plane[:, 0] = 9
        plane[1:] = line[:4]
        np.multiply(out[1], 2, out[2])
        out[3, 0] = np.float32(k).view(np.int32)

    as_in_python(
        run, np.arange(24).reshape(2, 3, 4), np.arange(3, 9), np.zeros((4, 6), np.int64), 1
    )


@pytest.mark.parametrize("align", [False, True])
def test_records(device, align):
    inner = np.dtype([("u", "i2"), ("v", "f2")], align=align)
    fields = [
        ("tag", "u1"),
        ("x", "f8"),
        ("p", "f4", (2, 3)),
        ("z", "c8"),
        ("inner", inner),
        ("on", "?"),
    ]
    records = np.zeros(4, np.dtype(fields, align=align))
    records["x"], records["p"] = [1.5, 2.5, 3.5, 4.5], np.arange(24).reshape(4, 2, 3)

    def run(records, one):
        first = records[0]
        first["tag"] += 200
        first["z"] = complex(first["x"], records[1]["p"][1, 2])
        first["inner"]["u"], first["inner"]["v"] = -3, first["z"].imag
        records["on"][2] = True
        records[3] = first
        records[1]["p"][0] = records["x"][:3]
        records[2]["inner"] = 7, one["x"]
        one["tag"] = 5

    expected = records.copy()
    run(expected, expected[1])
    lw.jit(run)[1, 1](records, records[1])
    assert_array_equal(records, expected)


def test_tuples_and_constants_as_arguments(device):
    point = namedtuple("point", "x y")

    @lw.jit
    def run(out, p, nested, function, dtype, nothing=None, *, scale=10):
        scratch = lw.local.array(2, dtype)
        scratch[0] = 300
        moved = point(y=p.y + 1, x=p.x)
        v = lw.float32x2(p.x, 4)
        out[:] = (
            moved.x * scale + moved.y,
            nested[1][0][0],
            function(2),
            scratch[0],
            nothing is None,
            v.y,
        )

    out = np.zeros(6)
    run[1, 1](out, point(1, 2.5), (0, (np.array([7]),)), lambda x: x + 1, np.uint8)
    assert out.tolist() == [13.5, 7, 3, 44, 1, 4]


def test_shared_local_and_constant_memory(device):
    weights = np.array([[1, 2], [3, 4]], np.float32)
    squares = tuple(k * k for k in range(20))

    @lw.jit
    def run(out):
        t = lw.threadIdx.x
        fixed, dynamic = lw.shared.array((4, 8), lw.int16), lw.shared.array(0, lw.int32)
        ints, floats = dynamic[:32], dynamic[32:].view(lw.float32)
        own = lw.local.array(5, "float64")
        for k in range(len(own)):
            own[k] = t * k
        fixed[t // 8, t % 8], ints[t], floats[t] = t, 2 * t, t / 2
        lw.syncthreads()
        weight = lw.const.array_like(weights)[t % 2, 1]
        out[t] = (
            fixed[-1, t % 8],
            ints[-t],
            floats[31 - t],
            own[t % 5],
            weight,
            squares[t % 20],
            len(dynamic),
        )

    run[1, 32, 0, 256](out := np.zeros((32, 7)))
    t = np.arange(32)
    expected = (
        24 + t % 8,
        2 * t[-t],
        (31 - t) / 2,
        t * (t % 5),
        2 + 2 * (t % 2),
        (t % 20) ** 2,
        0 * t + 64,
    )
    assert_array_equal(out.T, expected)


def test_indices_past_32_bits(cpu):
    @lw.jit
    def run(line, table, i):
        line[i] = line[-1] + 1
        table[2, i // 4] = table.size >> 28

    line = np.zeros(2**32 + 8, np.uint8)  # only the pages that are touched take memory
    line[-1] = 6
    run[1, 1](line, line.reshape(4, -1), 2**32 - 4)
    assert (line[2**32 - 4], line.reshape(4, -1)[2, 2**30 - 1]) == (7, 16)


def test_grid_positions_past_32_bits_are_wide(cpu):
    @lw.jit
    def run(out):
        if lw.grid(1) == lw.gridsize(1) - 1:
            out[0] = lw.grid(1)

    run[2**21 + 1, 1024](out := np.zeros(1, np.int64))
    assert out[0] == 2**31 + 1023
