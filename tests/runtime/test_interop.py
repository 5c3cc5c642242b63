import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from portable import kernels

import lanewise as lw
from lanewise.runtime import interop


class Foreign:
    """An array of some other library, which speaks only DLPack."""

    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


class OnlyInterface:
    def __init__(self, array):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__


def test_numpy_shares_cpu_arrays_both_ways(cpu):
    data = np.arange(12, dtype=np.int32).reshape(3, 4)
    lw.from_dlpack(data.T)[1] = -1
    assert_array_equal(data[:, 1], -1)
    ours = lw.to_device(data, pitched=True)
    theirs = np.from_dlpack(ours[1:])
    ours[2] = 5
    del ours
    lw.device_array((3, 4), np.int32, pitched=True).fill(0)
    assert_array_equal(theirs, [[4, -1, 6, 7], [5] * 4])


def test_a_foreign_host_array_goes_straight_into_a_kernel(device):
    data = np.zeros(8, np.int32)
    kernels(device)["increment"][1, 8](Foreign(data), 8)
    assert_array_equal(data, 1)


def test_a_scalar_or_a_class_that_speaks_dlpack_is_no_array():
    class Scalar(np.float32):  # as NumPy's own are from 2.6 on
        __dlpack_device__ = np.zeros(1).__dlpack_device__

    for thing in (Scalar, Scalar(1)):
        assert not interop.is_foreign(thing)


def test_a_shared_read_only_array_is_not_written(cpu):
    frozen = lw.from_dlpack(np.frombuffer(bytes(16), np.float32))
    kernels(cpu)["add"][1, 4](frozen, frozen, np.ones(4, np.float32), 4)
    for write in (lambda: kernels(cpu)["maybe_write"][1, 1](frozen, 1), lambda: frozen.fill(1)):
        with pytest.raises(lw.ArgumentError, match="read-only"):
            write()


def test_any_array_can_be_asked_for_on_the_host(device):
    assert_array_equal(np.from_dlpack(lw.to_device([1, 2]), device="cpu"), [1, 2])
    assert hasattr(lw.to_device([1]), "__cuda_array_interface__") == (device.kind == "cuda")


def test_cupy_shares_memory_in_stream_order(gpu):
    cupy = pytest.importorskip("cupy")
    module = kernels(gpu)
    slow = cupy.RawKernel(
        'extern "C" __global__ void slow(int *a) { long long t = clock64();'
        "while (clock64() - t < 50000000); a[threadIdx.x] = 5; }",
        "slow",
    )
    for wrap in (lambda array: array, OnlyInterface, Foreign):
        with cupy.cuda.Stream(non_blocking=True):
            a, b = cupy.zeros(33, "i4"), cupy.zeros(32, "i4")
            slow((1,), (33,), (a,))
            module["slow_copy"][1, 32](wrap(a), wrap(b), 2_000_000)
            assert_array_equal((b + 1).get(), 6)
    for take in (cupy.from_dlpack, cupy.asarray):
        ours = lw.to_device(np.zeros(32, np.int32))
        module["slow_copy"][1, 32](lw.from_dlpack(a), ours, 2_000_000)
        with cupy.cuda.Stream(non_blocking=True):
            theirs = take(ours)
            assert theirs.data.ptr == ours.address
            del ours
            gc.collect()
            assert_array_equal((theirs + 1).get(), 6)


def test_an_external_stream_follows_our_default_one(gpu):
    cupy = pytest.importorskip("cupy")
    theirs = cupy.cuda.Stream(non_blocking=True)
    stream, a = lw.external_stream(theirs.ptr), lw.to_device(np.full(33, 5, np.int32))
    for _ in range(2):
        b = lw.to_device(np.zeros(32, np.int32))
        kernels(gpu)["slow_copy"][1, 32](a, b, 2_000_000)
        kernels(gpu)["increment"][1, 32, stream](b, 32)
        assert_array_equal(b.copy_to_host(stream=stream), 6)


def test_torch_shares_memory_in_stream_order(gpu):
    torch = pytest.importorskip("torch")
    for _ in range(2):
        with torch.cuda.stream(torch.cuda.Stream()):
            a, b = torch.zeros((2, 64), dtype=torch.int32, device="cuda")
            torch.cuda._sleep(50_000_000)
            a += 5
            kernels(gpu)["slow_copy"][1, 32](a, b, 2_000_000)
            assert (b[:32] + 1).tolist() == [6] * 32
    weights = torch.ones(4, device="cuda", requires_grad=True)
    ours = lw.device_array(4, np.float32)
    kernels(gpu)["add"][1, 4](weights, weights, ours, 4)
    assert torch.from_dlpack(ours[1:]).tolist() == [2, 2, 2]


def test_jax_shares_memory(gpu, monkeypatch):
    monkeypatch.setenv("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    jnp = pytest.importorskip("jax.numpy")
    ours = lw.device_array(4, np.float32)
    kernels(gpu)["add"][1, 4](jnp.arange(4.0), jnp.ones(4), ours, 4)
    assert jnp.from_dlpack(ours).tolist() == [1, 2, 3, 4]
