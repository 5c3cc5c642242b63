"""`forall` runs a kernel once for each element, however it arranges the threads."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from packets import any_width  # noqa: F401

import lanewise as lw

LARGE = 2**20 + 37


@lw.jit
def add(a, b, c):
    i = lw.grid(1)
    if i < c.size:
        c[i] = a[i] + b[i]


def test_each_element_runs_exactly_once(device):
    @lw.jit
    def count(out):
        i, j, k = lw.grid(3)
        out[i, j, k] += 1 + lw.gridsize(3)[1]

    for shape in [(3, 5, 70), (70000, 1, 2)]:
        count.forall(shape)(out := np.zeros(shape, np.int32))
        assert_array_equal(out, 1 + shape[1])


def test_nothing_happens_for_no_elements(device):
    add.forall(0)(np.ones(1), np.ones(1), out := np.zeros(1))
    add.forall((4, 0))(out, out, out)
    add.forall(5)(out[:0], out[:0], out[:0])
    assert out[0] == 0
    with pytest.raises(lw.ArgumentError, match="at least 0"):
        add.forall(-1)


def test_adjacent_threads_take_adjacent_elements(cpu):
    @lw.jit
    def fill(m):
        i, j = lw.grid(2)
        m[i, j] = 10 * i + j

    for order, fastest in (("C", 1), ("F", 0)):
        m = lw.device_array((6, 7), np.int32, order=order)
        fill.forall(m.shape)(m)
        assert fill.survey(cpu, (m.type,), m.shape)[0].fastest == fastest
        assert_array_equal(m, 10 * np.arange(6)[:, None] + np.arange(7))


def test_a_kernel_that_sees_its_block_gets_whole_blocks(device):
    @lw.jit
    def count(out):
        lw.atomic.add(out, 0, lw.threadIdx.x >= 0)

    count.forall(100, tpb=64)(out := np.zeros(1, np.int32))
    assert out[0] == 128


def test_large_launches(any_width):  # noqa: F811
    @lw.jit
    def sometimes(a, c, n):
        i = lw.grid(1)
        if i >= n:
            return
        if a[i] > 100:
            c[i] = a[i] * 0.5
        a[i] += 1

    x = np.random.default_rng(1).integers(0, 256, LARGE, np.uint8)
    a, b, c = lw.to_device(x), lw.to_device(x[::-1]), lw.to_device(np.zeros_like(x))
    add.forall(LARGE + 99)(a, b, c)
    assert_array_equal(c, x + x[::-1])
    add.forall(LARGE)(b, a, b)
    assert_array_equal(b, x + x[::-1])

    @lw.jit
    def through_an_alias(target, source, copy):
        i = lw.grid(1)
        target[i - len(target)] = 7
        copy[i] = source[i]

    through_an_alias.forall(LARGE)(b, b, c)
    assert_array_equal(c, 7)

    halves, some = lw.to_device(np.full(LARGE, -1, np.float32)), np.arange(LARGE) < LARGE - 50
    sometimes.forall(LARGE)(a, halves, LARGE - 50)
    assert_array_equal(halves, np.where(some & (x > 100), x * 0.5, -1))
    assert_array_equal(a, x + some)
    assert ("packet" in sometimes.inspect_source()) == ("gpu" in any_width.properties.features)

    with pytest.raises(IndexError, match=rf"a\[{LARGE - 1}\]"):
        add.forall(LARGE)(a[:-1], b, c)
        lw.synchronize()
