import ctypes
import gc
import multiprocessing
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from portable import kernels

import lanewise as lw

X = np.arange(100, dtype=np.float32)
LINE = np.array((2, 3), [("scale", "f4"), ("shift", "i4")])


class Line(ctypes.Structure):
    _fields_ = (("scale", ctypes.c_float), ("shift", ctypes.c_int))


def test_warm_launches_follow_their_arguments(device):
    add, out = kernels(device)["add"], lw.to_device(X * 0)
    for scale, n in [(1, 100), (2, 50), (3, np.int64(20)), (4, 10), (5, True)]:
        a = lw.to_device(X * scale)
        add[4, 32](a, a, out, n)
        assert out[int(n) - 1] == 2 * scale * (n - 1)
    add[[4], (np.int32(32), 1)](a[10:], a[20:], out[30:], 5)
    assert_array_equal(out[30:35].copy_to_host(), 5 * (X[10:15] + X[20:25]))


def test_host_arrays_of_any_layout_just_work(device):
    add, square = kernels(device)["add"], X.reshape(10, 10)
    read_only = np.broadcast_to(np.float32(1), 100)
    for a in [X, X[::-1], square.T, X.astype(">f4"), read_only]:
        for out in [X * 0, np.zeros(200, "f4")[::-2], np.zeros((10, 10), ">f4").T]:
            add[4, 32](a, lw.to_device(X), out, 100)
            assert_array_equal(out.ravel(), a.ravel() + X)
    add[1, 32](X[:0], X[:0], X[:0].copy(), 0)
    add[0, 32](X, X, untouched := X * 0, 100)
    assert not untouched.any()


def test_a_host_array_need_not_be_aligned_for_a_vector_type(device):
    data = X[:9].copy()
    kernels(device)["swap"][1, 2](data[1:])
    assert_array_equal(data, [0, 4, 2, 3, 1, 8, 6, 7, 5])


def test_host_arrays_that_overlap_still_do(device):
    data, seen = np.zeros(4, np.int32), np.zeros(1, np.int32)
    kernels(device)["write_then_read"][1, 1](data, data[1:], seen)
    assert (data[1], seen[0]) == (7, 7)


def test_a_read_only_array_is_never_written(device):
    frozen = np.frombuffer(bytes(16), np.float32)
    kernels(device)["maybe_write"][1, 1](frozen, 0)
    with pytest.raises(lw.ArgumentError, match=r"argument 1 \(a\) of maybe_write is read-only"):
        kernels(device)["maybe_write"][1, 1](frozen, 1)
    assert not frozen.any()


def test_the_cpu_copies_no_contiguous_host_array(cpu):
    frozen, out = np.frombuffer(X.tobytes(), np.float32), X * 0
    gc.collect()
    cpu.release_memory()
    kernels(cpu)["add"][4, 32](frozen, X, out, 100)
    assert cpu.pool.idle_bytes == 0
    assert_array_equal(out, 2 * X)


def test_pitched_arrays_pass_as_raw_pointers(device):
    image = lw.to_device(np.zeros((5, 9), np.float32), pitched=True)
    kernels(device)["rows"][1, 3](image[1:, 2:], image.pitch, 4)
    expected = np.zeros((5, 9))
    expected[1:4, 2:6] = np.arange(3)[:, None]
    assert_array_equal(image.copy_to_host(), expected)


def test_structs_vectors_and_null_by_value(device):
    for line, pair in [(LINE, (5, 1.5)), (LINE[()], 5 + 1.5j), (Line(2, 3), np.array([5, 1.5]))]:
        out = np.zeros(3, np.float32)
        kernels(device)["values"][1, 1](out, 200, line, pair, None)
        assert_array_equal(out, [403, 3.5, 1])


def test_bad_arguments_name_the_cause_and_change_nothing(device):
    module, a, out = kernels(device), lw.to_device(X), lw.to_device(X * 0)
    add = module["add"]
    add[4, 32](a, a, out, 0)
    limit = device.properties.max_threads_per_block
    for launch, arguments, message in [
        (add[4, 32], (a, a, out), "takes 4 arguments, but 3 were given"),
        (add[4, 32], (a, a, out, 1, 2), "but 5 were given"),
        (add[4, 32], (a, X.astype("f8"), out, 1), r"2 \(b\) of add must be float32\*.*float64"),
        (add[4, 32], (a, a, out, 2**31), "2147483648, which does not fit in int32"),
        (add[4, 32], (a, a, out, 1.0), "must be int32, but it is of type float"),
        (add[4, 32], (a, a, out, a), "must be int32, but it is an array"),
        (add[4, 32], (a, 4096, out, 1), "pass an array"),
        (add[4, 32], (a, [1.0], out, 1), "of type list"),
        (add[4, 32], (a[::2], a, out, 1), "strided view"),
        (add[4, 32], (a.reshape(10, 10)[:, :5], a, out, 1), "strided view"),
        (add[1, 2 * limit], (a, a, out, 1), f"limit.* is {limit}"),
        (add[(1, 70000), 1], (a, a, out, 1), "65535"),
        (add[1, 1, 0, 2**30], (a, a, out, 1), f"is {device.properties.max_shared_bytes}"),
        (add, (a, a, out, 1), r"add\[grid, block\]"),
        (module["swap"][1, 1], (a[1:],), "not aligned to 16"),
        (module["shift"][1, 1], (np.zeros(2, "f4,f4,f4"),), r"struct\[8 bytes\]\*"),
        (add[4, 32], (a, np.ma.array(X), out, 1), "mask"),
        (module["values"][1, 1], (out, -1, LINE, (1, 2), None), "does not fit in uint8"),
        (module["values"][1, 1], (out, 1, b"abc", (1, 2), None), "8 bytes"),
        (module["values"][1, 1], (out, 1, LINE, (1, 2, 3), None), "float32x2"),
    ]:
        with pytest.raises(lw.ArgumentError, match=message):
            launch(*arguments)
    for shape in [4, (4,), (4, 0), (-1, 32), (1.5, 32), ((1, 1, 1, 1), 32), (1, 1, 0, -4)]:
        with pytest.raises(lw.ArgumentError):
            add[shape]
    assert not out.copy_to_host().any()
    add[4, 32](a, a, out, 100)
    assert_array_equal(out.copy_to_host(), 2 * X)


def test_a_launch_runs_where_its_arrays_live(device):
    a, out = lw.to_device(X), lw.device_array_like(X)
    for other in lw.devices():
        with other:
            kernels(device)["add"][4, 32](a, a, out, 100)
            if other is not device:
                with pytest.raises(lw.ArgumentError, match="two devices"):
                    kernels(device)["add"][4, 32](a, lw.to_device(X), out, 100)
    assert_array_equal(out.copy_to_host(), 2 * X)


def test_forall_covers_a_size(device):
    data = np.zeros(1001, np.int32)
    kernels(device)["increment"].forall(1001)(data, 1001)
    assert (data == 1).all()


def test_launches_from_several_threads(device):
    increment = kernels(device)["increment"]

    def count(n):
        array, stream = lw.to_device(np.zeros(n, np.int32), device=device), device.stream()
        for _ in range(100):
            increment[8, 32, stream if n % 2 else 0](array, n)
        return set(array.copy_to_host())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(count, range(200, 204))) == [{100}] * 4


def test_an_array_dropped_in_flight_stays_alive(device):
    slow_copy, out = kernels(device)["slow_copy"], lw.device_array(32, np.int32)
    first, second = lw.stream(), lw.stream()
    for _ in range(2):  # the second launch takes the quick path
        slow_copy[1, 32, first](lw.to_device(np.full(33, 5, np.int32)), out, 2_000_000)
        lw.device_array(33, np.int32).fill(9, second)
        assert (out.copy_to_host() == 5).all()
    lw.synchronize()
    assert not device.holding


def test_events_order_and_time_streams(device):
    module, first, second = kernels(device), lw.stream(), lw.stream()
    a, b = lw.to_device(np.full(33, 5, np.int32)), lw.to_device(np.zeros(32, np.int32))
    start, end = lw.event(), lw.event()
    start.record(first)
    module["slow_copy"][1, 32, first](a, b, 2_000_000)
    end.record(first)
    end.wait(second)
    module["increment"][1, 32, second](b, 32)
    assert (b.copy_to_host(stream=second) == 6).all()
    assert start.elapsed_time(end) > 0 and end.query()
    with pytest.raises(lw.ArgumentError, match="recorded"):
        start.elapsed_time(lw.event())


def test_a_graph_replays_launches_and_copies(device):
    increment = kernels(device)["increment"]
    source, result = np.zeros(40, np.int32), lw.pinned_array(40, np.int32)
    a, b = lw.to_device(source + 9), lw.device_array_like(source)
    increment[2, 32](a, 0)
    with lw.graph() as graph:
        a.copy_to_device(source)
        for _ in range(3):
            increment[2, 32](a, 40)
        b[:] = a
        b[:10] = 0
        increment[2, 32](source, 40)
        b.copy_to_host(result)
    assert (a.copy_to_host() == 9).all()
    del a
    gc.collect()
    for replay, stream in enumerate([None, lw.stream()]):
        graph.launch(stream)
        lw.synchronize()
        assert_array_equal(result, [0] * 10 + [3 + replay] * 30)


def test_a_graph_refuses_to_wait(device):
    array = lw.to_device(X)
    for action in (lw.synchronize, lambda: array[0], lambda: lw.event().record()):
        with pytest.raises(lw.Error, match="cannot be part of a graph"), lw.graph() as graph:
            action()
        with pytest.raises(lw.Error, match="ended well"):
            graph.launch()


def _count_in_child(kernel, connection):
    try:
        data = np.zeros(5000, np.int32)
        kernel[40, 128](data, 5000)
        connection.send(int(data.sum()))
    except lw.Error as error:
        connection.send(str(error))


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning", "ignore:.*fork:RuntimeWarning")
def test_after_fork_the_cpu_works_and_a_gpu_suggests_spawn(device):
    kernel = kernels(device)["increment"]
    kernel[40, 128](np.zeros(5000, np.int32), 5000)
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(
        target=_count_in_child, args=(kernel, theirs), daemon=True
    )
    child.start()
    assert ours.poll(30)
    answer = ours.recv()
    child.join()
    assert answer == 5000 if device.kind == "cpu" else "spawn" in answer


def test_kernels_pickle(device):
    data = np.zeros(8, np.int32)
    pickle.loads(pickle.dumps(kernels(device)["increment"]))[1, 8](data, 8)
    assert (data == 1).all()
