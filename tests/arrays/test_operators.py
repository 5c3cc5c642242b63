"""The arrays' operators against NumPy's."""

import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from packets import any_width  # noqa: F401

import lanewise as lw


def same(got, expected):
    assert_array_equal(np.asarray(got), expected, strict=True)


def numbers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(1, 100, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_layouts(any_width, dtype):  # noqa: F811
    x, y = numbers((48, 83), dtype), numbers((83, 48), dtype, 1)
    a, b = lw.to_device(x), lw.to_device(y)
    p, q = lw.to_device(x, pitched=True), lw.to_device(y, pitched=True)
    same(a + a, x + x)
    same(p + p, x + x)
    same(p + q.T, x + y.T)
    same(a[1:, ::-2] + b.T[:-1, :42], x[1:, ::-2] + y.T[:-1, :42])
    same(a + b.T, x + y.T)
    same(p + p[:, :1], x + x[:, :1])
    assert (p + p).pitch == p.pitch
    assert (a.T + a.T).strides == (x.T + x.T).strides


def test_broadcasting_over_many_axes(device):
    x, y = numbers((3, 1, 5, 1, 4), "i2"), numbers((2, 1, 6, 4), "f4")
    same(lw.to_device(x) - y, x - y)
    same(lw.to_device(x)[:0] + 1, x[:0] + 1)
    with pytest.raises(ValueError, match=r"\(3, 1, 5, 1, 4\) and \(3,\) cannot be broadcast"):
        lw.to_device(x) + np.ones(3)


CASES = [
    (operator.add, "?", "?"),
    (operator.sub, "u1", "u1"),
    (operator.mul, "i8", "u8"),
    (operator.truediv, "i1", "i1"),
    (operator.floordiv, "i4", "u2"),
    (operator.mod, "f2", "i1"),
    (operator.pow, "i2", 3),
    (operator.lt, "u1", -1),
    (operator.ge, "u8", "i8"),
    (operator.lshift, "i1", 3),
    (operator.mul, "f4", 0.1),
    (operator.add, "c8", "f8"),
    (np.maximum, "c8", "i4"),
]


def test_result_types(cpu):
    for op, left, right in CASES:
        x = (numbers(40, "i8") - 50).astype(left)
        y = numbers(40, right, 1) if isinstance(right, str) else right
        same(op(lw.to_device(x), lw.to_device(y) if isinstance(right, str) else y), op(x, y))
    small = lw.to_device(np.uint8([200, 3]))
    same(1 - small, np.uint8([57, 254]))
    same(~small, np.uint8([55, 252]))
    same(np.add(small, small, out=lw.device_array(2, "i4")), np.int32([144, 6]))
    with pytest.raises(OverflowError):
        small + 300
    with pytest.raises(TypeError, match="cannot be cast"):
        small += 0.5
    with pytest.raises(ZeroDivisionError):
        small // 0
    with pytest.raises(lw.ArgumentError, match=r"no np\.matmul"):
        small @ small


def test_output_may_overlap_input(device):
    x = numbers((64, 64), "i4")
    a = lw.to_device(x)
    for array in (a, x):
        array += array.T
        array[1:] += array[:-1]
        array += array[5]
        array += array
    same(a, x)


def test_astype_and_copy(device):
    x = numbers((9, 20), "f4") / 3 - 10
    a = lw.to_device(x, pitched=True)
    same(a.astype("i2"), x.astype("i2"))
    same(a.T.astype("f2"), x.T.astype("f2"))
    same(a[::2, ::-3].copy(), x[::2, ::-3])


def test_reductions(any_width):  # noqa: F811
    x = numbers(70_001, "u1") + 150
    a = lw.to_device(x)
    for size in (1, 255, 257, 4096, 70_001):
        same(a[:size].sum(), x[:size].sum())
    y = numbers((70, 131), "f4") - 200
    b = lw.to_device(y, pitched=True)
    same(b.max(), y.max())
    same(b.max(axis=0), y.max(axis=0))
    b[69, 130] = np.nan
    assert np.isnan(b.max())


def test_reductions_over_axes(cpu):
    x = numbers((4, 300, 5), "i8")
    a = lw.to_device(x)
    for axis in (1, -1, (0, 2), None):
        same(a.sum(axis=axis, keepdims=True), x.sum(axis=axis, keepdims=True))
    same(a.T[::-1].min(axis=1), x.T[::-1].min(axis=1))
    same(a[:0].sum(), x[:0].sum())
    same(a[:0].sum(axis=1), x[:0].sum(axis=1))
    with pytest.raises(ValueError, match="empty"):
        a[:0].min()


def test_a_long_sum_keeps_its_precision(device):
    x = np.full(5_000_000, 0.1, np.float32)
    assert_allclose(lw.to_device(x).sum(), 500_000, rtol=2e-6)
