"""Device functions, closures, captured values, signatures, and where source comes from."""

import importlib
import pickle
import sys
import types

import numpy as np
import pytest

import lanewise as lw

SCALE = 2


def result_of(kernel, *arguments):
    kernel[1, 1](out := np.zeros(1), *arguments)
    return out[0]


def test_python_inside_a_kernel(device):
    def split(x, *parts, scale=2):
        return x * scale, parts[-1], len(parts)

    def run(out, n):
        def shifted(x, by=n):
            return x + by + offset

        offset = 1
        first = shifted(1)
        offset = 10
        head, *rest = split(n, 5, 6.5)
        pair = (n, 1)
        for _ in range(n):
            pair = pair[1], pair[0]
        for k in range(n):
            if k:
                pair = pair[0] + previous, pair[1]  # noqa: F821
            previous = k + np.iinfo(np.int8).max  # noqa: F841
        changing = n
        changing /= 2
        out[:4] = first, (lambda f: f(1, by=0))(shifted), head + sum(rest), pair[0]
        out[4:8] = n in (1, 3), 0 < n < 3, (m := n * n) + m, changing
        out[8:] = n and 7, max(k * n for k in range(3) if k != 2)

    expected, out = np.zeros(10), np.zeros(10)
    run(expected, 3)
    lw.jit(run)[1, 1](out, 3)
    assert out.tolist() == expected.tolist()


def test_names_that_mean_something_in_c(device):
    @lw.jit
    def dot(out, float=1, kernel=2):
        int4, half, M_PI, größe, _, threadIdx = (
            out[0] + 1,
            out[0] + 2,
            out[0] + 3,
            out[0] + 4,
            out[0],
            out[0],
        )
        out_shape0, fault, sqrt, u32 = out[0] + 5, out[0] + 6, out[0] + 4, out[0]
        out[0] = float + kernel + int4 + half + M_PI + größe + _ + threadIdx + lw.grid(1)
        out[0] += out_shape0 + fault + sqrt**0.5 + u32

    assert result_of(dot, 1, 2) == 26


def test_recursion(device):
    def fibonacci(n):
        return fibonacci(n - 1) + fibonacci(n - 2) if n > 1 else n * 1.0

    @lw.jit
    def run(out):
        out[0] = fibonacci(12)

    if "cuda" in device.properties.languages:
        assert result_of(run) == 144
    else:
        with pytest.raises(lw.CompileError, match="a recursive function needs a call stack"):
            result_of(run)


def test_runaway_recursion_is_an_error(cpu):
    def even(n):
        return n == 0 or odd(n - 1)

    def odd(n):
        return n != 0 and even(n - 1)

    def endless(n):
        return endless(n + 1) + 1

    def doubling(t):
        return doubling((t, t))

    @lw.jit
    def run(out, n, function):
        out[0] = function(n)

    assert result_of(run, 300, even) == 1
    for function in (even, endless):
        with pytest.raises(RecursionError, match="over 1,000 deep"):
            result_of(run, -1, function)
    with pytest.raises(lw.CompileError, match="values in all"):
        result_of(run, 1, doubling)


def test_captured_values_are_watched(cpu, monkeypatch):
    settings = types.SimpleNamespace(bias=0.5)
    table, listed, shift = np.array([1.0]), [10], 100

    @lw.jit
    def run(out):
        out[0] = SCALE * 1000 + settings.bias + table[0] + listed[0] + shift

    out = lw.device_array(1)

    def launched():
        run[1, 1](out)
        run.forall(1)(out)
        return out[0]

    assert launched() == launched() == 2111.5
    monkeypatch.setitem(globals(), "SCALE", 3)
    assert launched() == 3111.5
    settings.bias = 0.25
    assert launched() == 3111.25
    table[0] = 2
    assert launched() == 3112.25
    listed[0] = 20
    assert launched() == 3122.25
    shift = 200
    assert launched() == 3222.25


def test_a_captured_device_array_is_live(device):
    counter = lw.to_device(np.arange(3))[1:]

    @lw.jit
    def run(out):
        counter[0] += 1
        out[0] = counter[0]

    assert [result_of(run), result_of(run), counter[0]] == [2, 3, 3]


def test_an_imported_function_that_changes(cpu, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    text = (
        "\ufeffimport lanewise as lw\r\n@lw.jit(device=True)\r\ndef f():  # 值\r\n    return {}\r\n"
    )
    (path := tmp_path / "changing_helper.py").write_bytes(text.format(1).encode())
    helper = importlib.import_module(path.stem)

    @lw.jit
    def run(out):
        out[0] = helper.f()

    path.write_bytes(text.format(22).encode())
    assert result_of(run) == 1  # the file has changed, but what was imported has not
    importlib.reload(helper)
    assert result_of(run) == 22


def test_signatures_convert_and_restrict(cpu):
    @lw.jit("int32(float32)", device=True)
    def whole(x):
        return x * 2

    @lw.jit([lw.void(lw.float64[::1], lw.float32, lw.int8)])
    def run(out, x, k):
        out[0] = x + whole(1.75) * 0 + np.float64(whole(k + 0.75))

    assert result_of(run, 0.1, 1) == float(np.float32(0.1)) + 3
    with pytest.raises(lw.ArgumentError, match="300, which does not fit in int8"):
        result_of(run, 0.1, 300)
    with pytest.raises(
        lw.ArgumentError, match=r"declared as void\(float64\[::1\], float32, int8\)"
    ):
        run[1, 1](np.zeros(1, np.int32), 1, 1)
    with pytest.raises(lw.ArgumentError, match="not a signature"):
        lw.jit("void(__import__('os'))")
    with pytest.raises(lw.CompileError, match="an index must be an integer"):
        lw.jit("void(float32[:])")(lambda a: a[a[0]])


def test_wrong_arguments(cpu):
    @lw.jit
    def run(out, x):
        out[0] = x

    with pytest.raises(lw.ArgumentError, match="missing a required argument: 'x'"):
        result_of(run)
    with pytest.raises(lw.ArgumentError, match=r"argument 2 \(x\) of run is of type list"):
        result_of(run, [1])
    with pytest.raises(lw.ArgumentError, match="does not fit in 64 bits"):
        result_of(run, 2**64)
    with pytest.raises(lw.ArgumentError, match="read-only"):
        run[1, 1](np.broadcast_to(0.0, 1), 1)
    assert [result_of(run, x) for x in (1, -1, 2**40, 2**63, 1)] == [1, -1, 2**40, 2**63, 1]


def test_kernels_pickle_with_their_source(cpu):
    step = 4

    @lw.jit(device=True)
    def down(n):
        return down(n - 1) + step if n else 0

    @lw.jit(fastmath=True)
    def run(out):
        out[0] = down(3)

    copy = pickle.loads(pickle.dumps(run))
    assert (result_of(copy), copy.options) == (12, {"fastmath": True})


def test_the_generated_c_reads_like_the_kernel(cpu):
    @lw.jit
    def scale(a, factor):
        for i in range(lw.grid(1), len(a), lw.gridsize(1)):
            a[i] = a[i] * 0.5 + factor

    arguments = np.zeros(4, np.float32), np.float32(1)
    for language in ("cuda", "opencl"):
        source = scale.inspect_source(*arguments, language=language)
        assert "a[i] = a[i] * 0.5f + factor;" in source
        assert "lw_fail" not in source  # the loop's own test proves the index
    line = scale.py_func.__code__.co_firstlineno
    assert f'#line {line + 1} "{__file__}"' in scale.inspect_source(*arguments, lines=True)
