"""A failed check raises on the host, names its place, and stops the access."""

import pickle
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw


class Stale(Exception):
    pass


@lw.jit(device=True)
def read(row, k):
    return row[k]  # callee


@lw.jit
def faulty(case, m, k):
    tile = lw.shared.array(4, lw.int32)
    if lw.grid(1) != 35:
        return
    if case == 0:
        m[0, k] = 1  # store
    elif case == 1:
        m[0, 0] = m[-k][0]  # view
    elif case == 2:
        m[0, 0] = read(m[1], k)
    elif case == 3:
        m[0, 0] = 7 // (k - 5)  # division
    elif case == 4:
        assert k < 2, f"k is {k} and half of it {k / 2:.2f}"  # assert
    elif case == 5:
        raise Stale("{too} old")  # raise
    elif case == 6:
        tile[k] = 1  # shared
    elif case == 7:
        lw.atomic.add(m, (k, 0), 1)  # atomic
    elif case == 8:
        for j in range(k - 5):
            last = j
        m[0, 0] = last  # unbound
    m[2, 0] = 1


CASES = [
    ("store", IndexError, r"`m\[0, 5\]` is out of bounds: `m` has shape \(3, 5\)"),
    ("view", IndexError, r"`m\[-5, :\]` is out of bounds"),
    ("callee", IndexError, r"`row\[5\]` is out of bounds: `row` has shape \(5,\)"),
    ("division", ZeroDivisionError, "by zero"),
    ("assert", AssertionError, "k is 5 and half of it 2.50"),
    ("raise", Stale, "{too} old"),
    ("shared", IndexError, r"`tile\[5\]`"),
    ("atomic", IndexError, r"`m\[5, 0\]`"),
    ("unbound", UnboundLocalError, "`last`"),
]


def test_each_kind_of_failure(device):
    lines = Path(__file__).read_text().splitlines()
    m = lw.to_device(np.zeros((3, 5), np.int32))
    for case, (mark, kind, message) in enumerate(CASES):
        with pytest.raises(kind, match=message) as caught:
            faulty[2, 32](case, m, 5)
            lw.synchronize()
        fault = caught.value
        assert isinstance(fault, lw.KernelFault)
        assert (fault.kernel, fault.block, fault.thread) == ("faulty", (1, 0, 0), (3, 0, 0))
        assert fault.file == __file__
        assert lines[fault.line - 1].endswith(f"# {mark}")
        assert not m.copy_to_host().any()
    faulty[2, 32](len(CASES), m, 5)
    assert m.copy_to_host().sum() == 1


def test_a_fault_survives_pickling(cpu):
    with pytest.raises(ZeroDivisionError) as caught:
        faulty[2, 32](3, np.zeros((3, 5), np.int32), 5)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), str(copy)) == (type(caught.value), str(caught.value))


def test_failing_threads_do_not_hold_up_a_barrier(device):
    @lw.jit
    def run(a, out):
        t, k = lw.threadIdx.x, 0
        while a[t + k] >= 0:  # never false: only the check ends the loop
            lw.syncthreads()
            k += 1
        out[t] = 1

    out = lw.to_device(np.zeros(64, np.int32))
    with pytest.raises(lw.OutOfBounds, match=r"a\[70\]"):
        run[1, 64](np.zeros(70, np.int32), out)
        lw.synchronize()
    assert not out.copy_to_host().any()


def test_an_empty_array_has_no_element(device):
    @lw.jit
    def run(a, n):
        if lw.grid(1) < n:
            a[-1] = 1

    run[1, 32](np.zeros(0), 0)
    with pytest.raises(IndexError, match=r"shape \(0,\)"):
        run[1, 32](np.zeros(0), 1)


def test_checks_can_be_turned_off(cpu):
    def run(m, k):
        m[0, k] = m[0, -1]

    m = np.arange(10).reshape(2, 5)
    unchecked = lw.jit(run, boundscheck=False)
    unchecked[1, 1](m, 6)
    assert m[1, 1] == 4
    assert "lw_fail" not in unchecked.inspect_source()
