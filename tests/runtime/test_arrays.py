import copy
import gc
import pickle
import random
import weakref

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import lanewise as lw
from lanewise.runtime import host_copy, interop, layout, pinning, staging

RECORD = np.dtype([("x", "f4"), ("id", "i2"), ("v", "f8", (2,))], align=True)


def numbered(shape, dtype=np.int32):
    return np.arange(np.prod(shape, dtype=int)).reshape(shape).astype(dtype)


def random_key(rng, shape):
    def part(size):
        if rng.random() < 0.15:
            return rng.randrange(-size, size)
        ends = [rng.choice([None, None, rng.randrange(-size, size + 2)]) for _ in range(2)]
        return slice(*ends, rng.choice([1, 1, 1, 2, -1, -3]))

    return (*map(part, shape), ...)


def test_every_number_type_and_rank_round_trips(device):
    for code in "?bBhHiIlLefdFD":
        for shape in [(), (0,), (5,), (3, 0, 2), (2, 3, 4), (2, 1, 3, 2, 2)]:
            for pitched in (False, True):
                data = numbered(shape, code)
                array = lw.to_device(data, pitched=pitched)
                assert (array.shape, array.dtype, array.device) == (shape, data.dtype, device)
                assert_array_equal(array.copy_to_host(), data, strict=True)


def test_awkward_host_arrays_arrive_in_c_order(device):
    base = numbered((6, 8), np.float32)
    unaligned = np.frombuffer(b"\0" + base.tobytes(), np.float32, offset=1)
    broadcast = np.broadcast_to(base[0], (3, 8))
    for data in [base.T, base[::-1, ::-2], base.astype(">f4"), unaligned, broadcast, [[1, 2]]]:
        array = lw.to_device(data)
        assert array.is_c_contiguous() and array.dtype.isnative
        assert_array_equal(np.asarray(array), data)


def test_copy_to_host_fills_any_host_array(device):
    data = numbered((4, 6))
    for out in [
        np.zeros((6, 4), "i4").T,
        np.zeros((4, 12), "i4")[::-1, ::2],
        data.astype(">i4") * 0,
    ]:
        assert lw.to_device(data).copy_to_host(out) is out
        assert_array_equal(out, data)


def test_pitched_rows_are_aligned(device):
    image = lw.to_device(numbered((5, 130), np.float32), pitched=True)
    assert (image.pitch, image.strides, image[1:, 3:].pitch) == (1024, (1024, 4), 1024)
    assert lw.device_array_like(image).strides == image.strides
    assert lw.device_array((2, 3, 7), np.uint8, pitched=True).strides == (1536, 512, 1)
    assert lw.device_array((2, 200, 4), np.uint8, pitched=2).strides == (1024, 4, 1)
    assert lw.device_array((5, 130), np.float32).pitch == 520


@pytest.mark.parametrize("pitched", [False, True])
def test_views_read_and_write_as_numpys_do(device, pitched):
    rng = random.Random(1)
    data = numbered((4, 5, 6))
    array = lw.to_device(data, pitched=pitched)
    for round_ in range(60):
        key, order = random_key(rng, data.shape), rng.sample(range(3), 3)
        order = order if data[key].ndim == 3 else list(range(data[key].ndim))
        view, expected = array[key].transpose(order), data[key].transpose(order)
        assert_array_equal(view.copy_to_host(), expected, strict=True)
        expected[...] = new = numbered(expected.shape) - round_
        view.copy_to_device(lw.to_device(new) if round_ % 2 and new.size < 60 else new)
        assert_array_equal(array.copy_to_host(), data)


def test_overlapping_copies_and_fills(device):
    data = numbered((6, 7), np.float64)
    array = lw.to_device(data, pitched=True)
    for both in (data, array):
        both[1:] = both[:-1]
        both[2:4, 1::3] = -1.5
        both[5] = 0
        both[0, 2] = 9
        both[3] = np.arange(7)
    assert_array_equal(array.copy_to_host(), data)
    assert array[0, 2] == 9 and type(array[0, 2]) is np.float64
    small = lw.to_device(np.zeros(9, np.uint8))
    small[1:8].fill(3)
    assert list(small) == [0, *[3] * 7, 0]


def test_records_and_their_fields(device):
    data = np.zeros(5, RECORD)
    data["id"], data["v"] = range(5), numbered((5, 2))
    array = lw.to_device(data)
    array["x"] = 2
    data["x"] = 2
    assert_array_equal(array["v"].copy_to_host(), data["v"])
    assert_array_equal(array.copy_to_host(), data)


def test_reshape_and_view_share_memory(device):
    array = lw.to_device(numbered(12, np.uint32))
    array.reshape(3, -1)[1] = 0
    assert_array_equal(array.view(np.uint8)[12:20].copy_to_host(), [3, 0, 0, 0, 0, 0, 0, 0])
    assert_array_equal(array.reshape(3, 4)[:, :2].ravel().copy_to_host(), [0, 1, 0, 0, 8, 9])
    with pytest.raises(lw.ArgumentError, match="cannot view"):
        array.reshape(3, 4).T.reshape(12)


@pytest.fixture
def staged(device, monkeypatch):
    """Small pieces, and pinned memory wherever it exists, so that small arrays take that path."""
    monkeypatch.setattr(device.backend, "pins_memory", not device.backend.is_host)
    for name, value in {
        "_WORTHWHILE": 64,
        "_SMALLEST_PIECE": 64,
        "_slot_bytes": lambda: 999,
    }.items():
        monkeypatch.setattr(staging, name, value)
    staging._ring.cache_clear()
    yield
    lw.synchronize()
    staging._ring.cache_clear()


@pytest.mark.usefixtures("staged")
def test_staged_copies_of_any_layout():
    for data in [numbered(5003), numbered((9, 700)), numbered((300, 9)).T, numbered((7, 5, 31))]:
        for pitched in (False, True):
            original = data.copy(order="K")
            array = lw.to_device(original, stream=lw.stream(), pitched=pitched)
            original[...] = 0
            assert_array_equal(array.copy_to_host(), data)
            assert_array_equal(array[::-1].T.copy_to_host(), data[::-1].T)


@pytest.mark.usefixtures("staged")
def test_pinned_arrays_copy_on_a_stream():
    stream, data, back = lw.stream(), lw.pinned_array((6, 9), "i4"), lw.pinned_array((6, 9), "i4")
    data[...], back[...] = numbered((6, 9)), 0
    array = lw.device_array((5, 7), np.int32, pitched=True)
    array.copy_to_device(data[1:, 2:], stream)
    array.copy_to_host(back[:5, :7], stream)
    stream.synchronize()
    assert_array_equal(back[:5, :7], data[1:, 2:])
    assert not back[5].any() and not back[:, 7:].any()


def test_large_copies_on_a_gpu(gpu):
    data = np.random.default_rng(1).integers(0, 255, (100_003, 301), np.uint8)
    for pitched in (False, True):
        array = lw.to_device(data, pitched=pitched)
        assert np.array_equal(array.copy_to_host(), data)
        assert np.array_equal(array[:, 5:290].copy_to_host(), data[:, 5:290])
        assert np.array_equal(array[:, ::3].copy_to_host(), data[:, ::3])
        assert np.array_equal(array.T.copy().copy_to_host(), data.T)
        assert np.array_equal(lw.to_device(data.T[::-1]).copy_to_host(), data.T[::-1])
        assert np.array_equal(array.copy_to_host(np.empty_like(data, order="F")), data)
        array[:, 1::2] = 7
        assert (array.copy_to_host()[:, 1::2] == 7).all()


def test_large_host_copies_of_any_layout():
    data = np.random.default_rng(1).integers(0, 255, (3001, 1501), np.uint8)
    for source in (data, data[1:, 3:], data[::-1], data[:, ::2], data.T, data[:, :70]):
        whole = np.zeros((source.shape[0] + 2, source.shape[1] + 2), np.uint8)
        for target in (np.zeros(source.shape, np.uint8), whole[1:-1, 1:-1]):
            for streaming in (False, True):
                target[...] = 0
                host_copy.copy(target, source, streaming)
                assert np.array_equal(target, source)
        assert whole.sum() == source.sum()


def test_results_never_share_memory_and_pinning_keeps_to_its_cap(device, monkeypatch):
    for ability in ("pins_memory", "pins_existing"):
        monkeypatch.setattr(device.backend, ability, not device.backend.is_host)
    monkeypatch.setenv("LANEWISE_PINNED_MB", "1")
    monkeypatch.setattr(device, "result_pool", pinning.ResultPool(device.backend))
    array, kept = lw.device_array(100_000, np.int32), []
    for value in range(6):
        array.fill(value)
        kept.append(array.copy_to_host()[::2])
        array.copy_to_host()
        assert device.result_pool.lent_bytes + device.result_pool.idle_bytes <= 2**20
    assert [set(result) for result in kept] == [{value} for value in range(6)]


def test_boxes_are_few():
    assert layout.boxes((3, 4), 4, (16, 4), (16, 4)).extent == (48, 1, 1)
    assert layout.boxes((2, 3, 4), 4, (2048, 512, 4), (48, 16, 4)).extent == (16, 3, 2)
    assert layout.boxes((3, 4), 4, (16, 4), (4, 12)).repeats == 3


def test_the_pool_reuses_and_releases(device):
    first = lw.device_array(100_000, np.uint8)
    buffer = first.buffer
    view = first[5:]
    del first
    assert lw.device_array(100_001, np.uint8).buffer is not buffer
    device.release_memory()
    del view
    assert lw.device_array(100_001, np.uint8).buffer is buffer
    device.release_memory()
    assert device.pool.idle_bytes == 0


def test_an_array_that_dies_in_a_cycle_leaves_a_usable_buffer(device):
    gc.collect()
    device.release_memory()
    cycle = [lw.device_array(7777, np.uint8)]
    cycle.append(cycle)
    buffer = weakref.ref(cycle[0].buffer)
    del cycle
    gc.collect()
    reused = lw.to_device(np.ones(7777, np.uint8))
    assert reused.buffer is buffer() and reused.copy_to_host().all()


def test_bad_requests_name_the_cause(device):
    array = lw.device_array((2, 3), np.float32)
    with pytest.raises(lw.OutOfMemory, match="1,125,899,906,842,624 bytes"):
        lw.device_array(2**50, np.uint8)
    for action, message in [
        (lambda: lw.device_array((2, -1)), "negative"),
        (lambda: lw.device_array(2.5), "integer"),
        (lambda: lw.to_device(["a"]), "numbers or records"),
        (lambda: lw.to_device([None]), "numbers or records"),
        (lambda: array.copy_to_device(np.zeros((3, 2), "f4")), r"shape \(3, 2\)"),
        (lambda: array.copy_to_host(np.zeros((2, 3))), "float64"),
        (lambda: array.copy_to_host(stream=5), "stream"),
    ]:
        with pytest.raises(lw.ArgumentError, match=message):
            action()
    for key in [2, (0, 0, 0), [0], 1.0, True]:
        with pytest.raises(IndexError):
            array[key]


def test_pickles_and_copies_are_independent(device):
    data = numbered((3, 5))
    array = lw.to_device(data, pitched=True)
    pickled, copied = pickle.loads(pickle.dumps(array)), copy.deepcopy(array)
    array.fill(0)
    assert pickled.pitch == 512
    assert_array_equal(pickled.copy_to_host(), data)
    assert_array_equal(copied.copy_to_host(), data)


def test_revoked_memory_is_an_error_in_every_view(cpu):
    data = numbered(8)
    array = interop.from_address(cpu, data.ctypes.data, (8,), data.dtype, data, revocable=True)
    view = array[2:]
    assert view.type and view[0] == 2
    array.memory.revoke("was unmapped")
    for use in (view.copy_to_host, lambda: view.type, lambda: array.fill(1)):
        with pytest.raises(lw.Error, match="was unmapped"):
            use()
