"""LLVM runs in another process, whose end is an error at worst."""

import os
import pickle
import signal

import numpy as np
import pytest
from conformance.launching import each_thread

from lanewise.errors import CompileError, OverLimit
from lanewise.toolchain import clang
from lanewise.vectorizer import llvm

EMPTY = "define void @k() { ret void }"
X86 = "x86_64-unknown-linux-gnu", "x86-64", ""
# No instruction of this processor can do that, and LLVM aborts.
FATAL = """define <8 x float> @k(<8 x float> %x) {
  %y = call <8 x float> @llvm.x86.avx.rsqrt.ps.256(<8 x float> %x)
  ret <8 x float> %y
}"""


def works():
    return "@k()" in llvm.call("optimize", EMPTY, None, True)


def test_an_abort_is_an_error():
    with pytest.raises(llvm.Crash, match="LLVM ERROR"):
        llvm.call("assemble", FATAL, X86, 2, False, False)
    assert works()


def test_invalid_text_is_an_error():
    with pytest.raises(CompileError, match="cannot read this IR"):
        llvm.call("optimize", "define", None, True)
    assert works()


def test_a_kernel_survives_an_abort(cpu, monkeypatch):
    real, spoiled = llvm.call, []

    def call(function, *arguments):
        if function == "assemble" and not spoiled:
            spoiled.append(arguments := (FATAL, X86, *arguments[2:]))
        return real(function, *arguments)

    monkeypatch.setattr(llvm, "call", call)
    unique = np.random.default_rng().integers(1 << 30)  # or the cache would have it
    with pytest.warns(UserWarning, match="without SIMD"):
        assert each_thread(f"out[i] = {unique} + i;", 3) == [unique, unique + 1, unique + 2]


def test_time_is_limited(monkeypatch):
    monkeypatch.setattr(clang, "TIME_LIMIT_SECONDS", 1)
    calls = "\n".join(
        f"define internal void @f{i}() alwaysinline {{\n"
        + f"call void @f{i + 1}()\n" * 2
        + "ret void }"
        for i in range(40)
    )
    endless = f"{calls}\ndeclare void @f40()\ndefine void @k() {{ call void @f0()\nret void }}"
    with pytest.raises(OverLimit, match="compiling passed the limit"):
        llvm.call("optimize", endless, None, True)
    assert works()


def test_a_worker_that_has_retired_is_replaced(monkeypatch):
    llvm._dismiss()
    monkeypatch.setattr(llvm, "_IDLE_SECONDS", 0)
    llvm.prepare()
    assert llvm._idle[0].process.wait() == 0
    monkeypatch.undo()
    assert works()


def test_a_job_that_ends_workers_silently_is_not_repeated_for_ever(monkeypatch):
    llvm._dismiss()
    monkeypatch.setattr(llvm, "_IDLE_SECONDS", 0)
    monkeypatch.setattr(
        llvm._Worker, "ask", lambda worker, *job: pickle.load(worker.process.stdout)
    )
    with pytest.raises(llvm.Crash, match="without an answer"):
        works()
    monkeypatch.undo()
    assert works()


def test_a_worker_that_was_killed_while_idle_is_replaced():
    assert works()
    os.kill(llvm._idle[-1].process.pid, signal.SIGTERM)
    llvm._idle[-1].process.wait()
    assert works()


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_leaves_its_parents_worker_alone():
    assert works()
    worker = llvm._idle[-1]
    if not (child := os.fork()):
        os._exit(not (works() and worker not in llvm._idle))
    assert os.waitpid(child, 0)[1] == 0
    assert works() and llvm._idle[-1] is worker
