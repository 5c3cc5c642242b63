"""What cannot be compiled gets the user's line, a caret, and what to write instead."""

import runpy
import traceback

import numpy as np
import pytest

import lanewise as lw
from lanewise.language import dialects
from lanewise.runtime.jit import compiled

CASES = [
    ("x = np.zeros(3)", "np.zeros(3)", "use lw.local.array"),
    ("x = [0] * 4", "[0] * 4", "use lw.local.array"),
    ("x = [1]; x.append(2)", "x.append", "use lw.local.array"),
    ("x = {1: 2}", "{1: 2}", "use a tuple"),
    ("a[n / 2] = 1", "a[n / 2]", "use // to divide"),
    ("a[0, 1] = 1", "a[0, 1]", "1-D array of float64, but has 2 indices"),
    ("x = a + 1", "a + 1", "index the elements"),
    ("a[0] = 1j", "a[0]", "take .real"),
    ("a[0] = missing", "missing", "`missing` is not defined"),
    ("a[0] = np.random.rand()", "np.random.rand()", "lanewise.random"),
    ("lw.shared.array(n, lw.float32)", "lw.shared.array(n, lw.float32)", "known at compile time"),
    ("lw.local.array(10**6, lw.float32)", "lw.local.array(10**6, lw.float32)", "the limit is"),
    ("x = a if n else 1", "a if n else 1", "must have one type"),
    ("return n", "return n", "write it to an array"),
    ("import os", "import os", "move it outside"),
    ("a[0] = lw.grid(1, 2)", "lw.grid(1, 2)", "lw.grid(): too many"),
    ("TABLE[0] = 1", "TABLE[0]", "pass it as an argument"),
]


def kernel_from(folder, line):
    path = folder / "a kernel's file.py"
    header = "import numpy as np, lanewise as lw\nTABLE = np.ones(2)\n@lw.jit\ndef run(a, n):\n"
    path.write_text(f"{header}    {line}\n")
    return runpy.run_path(str(path))["run"], path


@pytest.mark.parametrize(("line", "marked", "advice"), CASES)
def test_refusal(cpu, tmp_path, line, marked, advice):
    kernel, path = kernel_from(tmp_path, line)
    with pytest.raises(lw.CompileError) as caught:
        kernel[1, 1](np.zeros(2), 1)
    first, shown, carets = str(caught.value).splitlines()
    assert first.startswith(f"{path}:5: in run: ")
    assert advice in first
    assert (shown.strip(), shown[carets.index("^") :][: carets.count("^")]) == (line, marked)
    frames = "".join(traceback.format_exception(caught.value))
    assert "lanewise/language" not in frames


def test_an_error_in_a_callee_names_the_caller(cpu):
    def inner(x):
        return x.nonsense

    with pytest.raises(lw.CompileError, match=r"(?s)in inner: .*\^\n  called from lambda"):
        lw.jit(lambda a: inner(a))[1, 1](1)


def test_missing_source(cpu):
    scope, kept, similar = {}, "def run(a): a[0] = 1", "def run(a): a[0] = 2"
    exec(similar, scope)
    lw.jit(scope["run"])[1, 1](a := np.zeros(1))
    assert a[0] == 2, kept
    exec("def run(): pass", scope)
    with pytest.raises(lw.CompileError, match="source of `run` cannot be found"):
        lw.jit(scope["run"])[1, 1]()


def test_kernel_names_on_the_host():
    with pytest.raises(lw.Error, match="only inside a kernel"):
        lw.grid(1)


def test_long_expressions_and_chains(cpu, tmp_path):
    chain = "".join(f"\n    elif n == {k}: a[1] = {k}" for k in range(1, 200))
    kernel, _ = kernel_from(
        tmp_path, f"a[0] = {' + '.join(['n'] * 900)}\n    if n == 0: pass{chain}"
    )
    kernel[1, 1](a := np.zeros(2), 150)
    assert a.tolist() == [900 * 150, 150]


@pytest.fixture
def bare_opencl(device, monkeypatch):
    """The device, as if it had no extension at all."""
    if "cuda" in device.properties.languages:
        pytest.skip("only OpenCL devices lack features")
    target = compiled.Target("Old GPU", dialects.opencl(frozenset()))
    monkeypatch.setattr(compiled, "target_of", lambda *_: target)


def test_a_device_without_extensions(bare_opencl):
    @lw.jit
    def run(a, step):
        i = lw.grid(1)
        lw.atomic.add(a, i, np.sqrt(i * step) / 3 + i / 2)

    run[1, 4](a := np.zeros(4, np.float32), 0.25)
    np.testing.assert_allclose(a, np.sqrt(np.arange(4) / 4) / 3 + np.arange(4) / 2, rtol=1e-6)
    assert "double" not in run.inspect_source()
    with pytest.raises(lw.CompileError, match=r"float64.*cl_khr_fp64.*Old GPU"):
        run[1, 4](np.zeros(4), 0.25)
    with pytest.raises(lw.CompileError, match=r"cl_khr_int64_base_atomics.*Old GPU"):
        run[1, 4](np.zeros(4, np.int64), 0.25)


def test_a_launch_refuses_keywords(cpu):
    @lw.jit
    def fill(a, n=1):
        a[0] = n

    a = lw.device_array(1)
    for _ in ("cold", "warm"):
        for launch in (fill[1, 1], fill.forall(1)):
            with pytest.raises(lw.ArgumentError, match="by position, not as `n=`"):
                launch(a, n=2)
            launch(a)
