"""`vectorize` and `reduce`."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import lanewise as lw
from lanewise.arrays import hosts


@lw.vectorize
def blend(x, y, weight):
    return x * weight + y * (1 - weight) if x > 0 else math.fabs(y)


def expected(x, y, weight):
    return np.where(x > 0, x * weight + y * (1 - weight), abs(y))


X = np.linspace(-1, 1, 60, dtype=np.float32).reshape(6, 10)


def test_results_live_where_the_arguments_do(device):
    result = blend(lw.to_device(X), X[0], 0.25)
    assert (type(result), result.dtype) == (lw.Array, np.float32)
    assert_allclose(result, expected(X, X[0], 0.25), atol=1e-6)
    assert_allclose(blend(X, X[0], 0.25), result, strict=True)
    out = np.zeros((10, 6), np.float32).T
    assert blend(lw.to_device(X), X[0], 0.25, out=out) is out
    assert_allclose(out, result)


def test_host_arrays_go_through_in_chunks(device, monkeypatch):
    monkeypatch.setattr(hosts, "CHUNK_BYTES", 32)
    x = X.copy()
    blend(x[::-1], X[:, :1], 0.25, out=x)
    assert_allclose(x, expected(X[::-1], X[:, :1], 0.25), atol=1e-6)


def test_signatures_choose_as_numpy_does(cpu):
    @lw.vectorize(["int32(int32, int32)", "float64(float64, float64)"], target="cuda")
    def halved(x, y):
        return (x + y) / 2

    assert_array_equal(halved(np.int16([3]), 4), np.int32([3]), strict=True)
    assert_array_equal(halved([3], 4), np.float64([3.5]), strict=True)
    assert halved(3.0, 4) == 3.5
    with pytest.raises(TypeError, match="is declared as"):
        halved(np.complex64([1]), 1)


def test_a_captured_value_can_change_the_result_type(cpu):
    step = 1
    shifted = lw.vectorize(lambda x: x + step)
    assert_array_equal(shifted(np.uint8([255])), np.uint8([0]), strict=True)
    step = 0.5
    assert_array_equal(pickle.loads(pickle.dumps(shifted))(np.uint8([255])), [255.5], strict=True)
    assert_array_equal(shifted(np.uint8([255])), [255.5], strict=True)


def test_mistakes(cpu):
    with pytest.raises(lw.ArgumentError, match="missing a required argument: 'weight'"):
        blend(X, X)
    with pytest.raises(lw.ArgumentError, match="does not fit `out`"):
        blend(X, X, 1, out=X[0].copy())
    with pytest.raises(lw.CompileError, match="must return a number"):
        lw.vectorize(lambda x: (x, x))(X)
    table = np.arange(3)
    with pytest.raises(IndexError, match=r"table\[3\]"):
        lw.vectorize(lambda k: table[k])(np.arange(4))


def test_reduce(device):
    @lw.reduce
    def largest(a, b):
        return max(a, b)

    values = -np.arange(5, 5000)
    assert largest(values) == -5
    assert largest(lw.to_device(values[::-1]), size=10) == -4990
    assert largest(values, init=3) == 3
    largest(values, res=(result := lw.to_device(np.zeros(2, np.int64))))
    assert result.copy_to_host().tolist() == [-5, 0]
