"""The cuda device's native launch, against a Python stand-in for the driver's function."""

import ctypes
import sys
from types import SimpleNamespace

import pytest

import lanewise as lw
from lanewise.runtime import copier

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="the native loops are for Linux")


def test_the_parallel_copier_loads():
    assert copier.available()


def test_a_launch_passes_its_shape_and_parameters_and_tries_again_once():
    pytest.importorskip("cuda.bindings")
    from lanewise.backends.cuda import launch

    calls, statuses = [], [0, 201, 0, 700, 700]
    words, table = ctypes.POINTER(ctypes.c_uint), ctypes.POINTER(ctypes.c_void_p)

    @ctypes.CFUNCTYPE(ctypes.c_int, words, ctypes.c_void_p, table, ctypes.c_void_p)
    def driver(configuration, kernel, parameters, extra):
        calls.append((configuration[:7], kernel, [ctypes.string_at(p, 2) for p in parameters[:2]]))
        return statuses.pop(0)

    untyped = ctypes.CFUNCTYPE(ctypes.c_int, *[ctypes.c_void_p] * 4)(launch._address(driver))
    context = SimpleNamespace(
        library=SimpleNamespace(cuLaunchKernelEx=untyped), unchecked=lambda f, *given: f(*given)
    )
    run = launch.runner(context, 77, ((1, 2, 3), (4, 5, 6), 7), 1, None)
    assert type(run) is type(len)
    run(b"ab", b"\0c")
    run(b"ab", b"\0c")
    with pytest.raises(lw.OutOfBounds, match="LANEWISE_DEVICE=cpu"):
        run(b"ab", b"\0c")
    assert calls == [([1, 2, 3, 4, 5, 6, 7], 77, [b"ab", b"\0c"])] * 5
