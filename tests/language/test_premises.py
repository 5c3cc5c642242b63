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


def test_a_flat_index_needs_no_check_and_no_64_bits(device):
    @lw.jit
    def north(a, b, w, h):
        x, y = lw.grid(2)
        if x < w and 0 < y < h:
            b[y * w + x] = a[y * w + x - w]

    a, b = np.arange(12), np.zeros(12, np.int64)
    north[1, (4, 4)](a, b, 4, 3)
    assert b[4:].tolist() == a[:8].tolist()
    assert "(i64)" not in north.inspect_source() and "lw_fail" not in north.inspect_source()
    assert "h * w <= b.shape[0]" in north.inspect_source()
    with pytest.raises(IndexError):
        north[1, (4, 4)](a, b, 4, 4)


def test_a_wrong_guess_costs_only_a_compile(cpu):
    @lw.jit
    def gather(table, keys, out):
        i = lw.grid(1)
        out[i] = table[keys[i]]

    table, keys, out = (lw.to_device(np.arange(8)) for _ in range(3))
    launch = gather[1, 8]
    launch(table, keys, out)
    assert "missed" in gather.inspect_source()
    with lw.graph() as graph:
        launch(table, keys, out)
    for run in (lambda: gather[1, 8](table, keys, out), graph.launch):
        keys[:] = ~keys
        keys[0] = -1
        run()
        assert out.copy_to_host().tolist() == np.arange(8)[keys.copy_to_host()].tolist()


def test_a_kernel_that_cannot_be_repeated_makes_no_guess(cpu):
    @lw.jit
    def count(keys, counts):
        counts[0] += 1
        counts[keys[0]] += 10

    @lw.jit
    def follow(links, out):
        out[0] = links[0] + 1
        out[1] = links[links[2]]

    counts, links = np.zeros(2, np.int32), np.array([5, 0, -3])
    count[1, 1](np.array([-1]), counts)
    follow[1, 1](links, links)
    assert counts.tolist() == [1, 10] and links.tolist() == [6, 6, -3]


def test_two_kinds_of_atomic_on_one_array_are_not_repeated(cpu):
    @lw.jit
    def mark(keys, out):
        lw.atomic.or_(out, 0, 1)
        lw.atomic.max(out, 0, 2)
        out[keys[0]] = 7

    out = np.zeros(2, np.int32)
    mark[1, 1](np.array([-1]), out)
    assert out.tolist() == [2, 7]


def test_a_count_that_starts_as_a_constant_can_steer_its_own_steps(device):
    @lw.jit
    def descend(out):
        level = 0
        for _ in range(10):
            if level + 3 > 0:
                level -= 1
        out[0] = level

    descend[1, 1](out := np.zeros(1, np.int64))
    assert out[0] == -3


def test_a_loop_over_a_short_row_has_one_shared_array(cpu):
    @lw.jit
    def number(rows):
        for k in range(3):
            count = lw.shared.array(1, np.int32)
            count[0] = count[0] + 1 if k else 41
            rows[lw.grid(1), k] = count[0]

    number[1, 1](rows := np.zeros((1, 3), np.int32))
    assert rows.tolist() == [[41, 42, 43]]


def test_a_loop_over_a_short_row_compiles_even_if_a_copy_of_its_body_would_not(cpu):
    @lw.jit
    def powers(rows):
        i = lw.grid(1)
        for k in range(3):
            if rows[i, k]:
                rows[i, k] = 3 ** (k - 1) & 255

    powers[1, 1](rows := np.array([[0, 1, 1]]))
    assert rows.tolist() == [[0, 1, 3]]


def test_a_sum_that_is_stored_in_32_bits_is_kept_in_32(device):
    @lw.jit
    def total(a, out):
        narrow = wide = 0
        for x in a:
            narrow += x
            wide += x
        out[0], out[1] = narrow, wide // 8

    out = np.zeros(2, np.int32)
    total[1, 1](np.full(5, 2**30, np.int32), out)
    assert out.tolist() == [2**30, 5 * 2**27]
    assert "u32 narrow" in total.inspect_source() and "i64 wide" in total.inspect_source()


def test_a_sum_of_bytes_is_bounded_by_its_trips(device):
    @lw.jit
    def mean(pixels, out, n):
        total, down = 0, np.uint64(0)
        for y in range(n):
            for x in range(n):
                total += pixels[y & 1, x & 1]
                down -= 1
        out[0], out[1] = total // (n * n), down >> 60

    pixels, out = np.full((2, 2), 255, np.uint8), np.zeros(2, np.int64)
    mean[1, 1](pixels, out, 3)
    assert "int total" in mean.inspect_source() and out.tolist() == [255, 15]
    mean[1, 1](pixels, out, 3000)
    assert out.tolist() == [255, 15]


def test_a_captured_table_has_the_range_of_its_contents(device):
    table = np.array([1, 2, 0], np.int32)

    @lw.jit
    def follow(a):
        a[0] = a[table[a[0] & 1]] * table[1] // 2

    a = np.array([0, 5, 6])
    follow[1, 1](a)
    table[1] = -(2**31)
    with pytest.raises(IndexError):
        follow[1, 1](a)
    assert a.tolist() == [5, 5, 6]


def test_a_window_round_an_index_is_the_same_loop_for_every_thread(device):
    @lw.jit
    def window(out, radius):
        i = lw.grid(1) + 2
        for k in range(i - radius, i + radius + 1):
            out[lw.grid(1)] += k
            i = 99

    for radius in (np.uint64(2), 2):
        out = np.zeros(3, np.int64)
        window[1, 3](out, radius)
        assert out.tolist() == [10, 15, 20]
    assert "= 0 - radius;" in window.inspect_source()
