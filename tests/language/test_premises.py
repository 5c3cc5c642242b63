"""Checks that move to the host must fail exactly when Python's own would."""

import itertools

import numpy as np
import pytest

import lanewise as lw


def forwards(a, b, n, i):
    for k in range(n):
        b[k] += a[k + 1]


def backwards(a, b, n, i):
    for k in range(len(a) - 1, 0, -1):
        b[k - 1] += a[n - 1 - k]


def clamped(a, b, n, i):
    if 0 <= i < n:
        b[max(i - 1, 0)] = a[min(i + 2, n - 1)] + a[(i + 3) % n]


def carried(a, b, n, i):
    if not 0 <= i <= n:
        return
    j = i
    for _ in range(2):
        b[0] += a[j]
        j += 1


def either(a, b, n, i):
    if i >= 0 and (i < len(a) or i < n):
        b[2] = element(a, i if n else i + 1)


def element(a, k):
    return a[k]


CASES = (forwards, backwards, clamped, carried, either)


@pytest.mark.parametrize("function", CASES)
def test_raises_exactly_when_python_does(cpu, function):
    kernel = lw.jit(function)
    for first, second, n, i in itertools.product((0, 3, 4), (2, 3, 4), range(5), range(5)):
        a, expected = np.arange(first) + 1, np.zeros(second, np.int64)
        b = expected.copy()
        kernel._launches.clear()  # or the checked code, once needed, would serve every later launch
        try:
            function(a, expected, n, i)
        except IndexError:
            with pytest.raises(lw.OutOfBounds):
                kernel[1, 1](a, b, n, i)
        else:
            kernel[1, 1](a, b, n, i)
            assert b.tolist() == expected.tolist()


def test_a_warm_launch_tests_the_premises(device):
    @lw.jit
    def copy(a, b):
        i = lw.grid(1)
        if i < len(b):
            b[i] = a[i]

    a, b = lw.to_device(np.arange(8)), lw.device_array(8, np.int64)
    copy[1, 32](a, b)
    copy[1, 32](a, b)
    assert "lw_fail" not in copy.inspect_source()
    assert "b.shape[0] <= a.shape[0]" in copy.inspect_source()
    with pytest.raises(IndexError, match=r"a\[7\]"):
        copy[1, 32](a[:7], b)
        lw.synchronize()
