"""The magics in an IPython shell, and the tutorial in a real Jupyter kernel."""

import re
import sys
from pathlib import Path

import numpy as np
import pytest

import lanewise as lw

interactiveshell = pytest.importorskip("IPython.core.interactiveshell")

TUTORIAL = Path(__file__).parents[2] / "examples/tutorial.ipynb"


def plain(text):
    return re.sub(r"\x1b\[[\d;]*m", "", text)


@pytest.fixture
def shell(cpu, tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    monkeypatch.setenv("LANEWISE_DEVICE", "cpu")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it
    shell = interactiveshell.InteractiveShell.instance()
    shell.run_cell("%load_ext lanewise").raise_error()
    yield shell
    shell.cleanup()
    shell.clear_instance()


@pytest.fixture
def run(shell, capsys):
    """Runs a cell, and returns all that it showed."""

    def run(cell):
        shell.run_cell(cell, store_history=True)
        return plain(capsys.readouterr().out)

    return run


def test_a_cell_defines_kernels_and_can_name_its_module(shell, run):
    Path("two.h").write_text("#define TWO 2\n")
    shown = run("""%%cuda -DTEN=10 --name m
        #include "two.h"  // not main()
        template <class T> __global__ void scale(T *x) { *x *= TWO; }
        __global__ void shift(int *x) { *x += TEN; }""")
    assert shown == "Defined shift, m.\n"
    shell.user_ns["x"] = x = np.ones(1, np.int32)
    run("shift[1, 1](x); m['scale<int>'][1, 1](x)")
    assert x[0] == 22


@pytest.mark.parametrize(
    ("cell", "start"),
    [
        ("%%cuda\n__global__ void k() {\n oops; }", "CompileError: cell.cu:3:2: error: use of"),
        ("%%opencl\nkernel void k() { oops; }", "CompileError: cell.cl:2:19: error: use of"),
        ("%%cuda --check\n__global__ void k() {}", "ArgumentError: --check is for a cell with"),
        ("%%cuda --name\n__global__ void k() {}", "ArgumentError: --name takes the name"),
    ],
)
def test_an_error_in_a_magic_has_no_traceback(run, cell, start):
    assert run(cell).splitlines()[2].startswith(start)


def test_an_error_in_python_names_its_cell_and_hides_our_frames(run):
    run("import lanewise as lw\n@lw.jit\ndef k():\n    return {}")
    shown = run("def launch():\n    k[1, 1]()\nlaunch()")
    assert "CompileError: Cell In[1]:4" in shown and "in launch()" in shown
    assert str(Path(lw.__file__).parent) not in shown


def test_a_program_runs_beside_the_notebook_and_may_fail(run):
    Path("word.h").write_text('#define WORD "größe"\n')
    shown = run("""%%opencl -- 'a b'
        #include <stdio.h>
        #include "word.h"
        int main(int, char **argv) { puts(WORD); fprintf(stderr, "%s\\n", argv[1]); return 3; }""")
    assert shown.startswith("größe\na b\n") and "ended with status 3" in shown


def test_a_program_can_be_checked(run):
    shown = run("""%%cuda --check
        __global__ void k(int *x) { *x = threadIdx.x; }
        int main() { int *x; cudaMalloc(&x, 4); k<<<1, 64>>>(x); }""")
    assert re.search(r"^cell\.cu:2: error: data race.*\n.*\*x = threadIdx", shown, re.MULTILINE)


def test_the_tutorial_gives_the_results_that_it_shows(cpu, monkeypatch):
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    monkeypatch.setenv("LANEWISE_DEVICE", "cpu")

    def results(notebook):
        return [
            output.get("ename") or output.get("text") or output.data["text/plain"]
            for cell in notebook.cells
            for output in cell.get("outputs", ())
        ]

    notebook = nbformat.read(TUTORIAL, as_version=4)
    saved = results(notebook)
    assert results(nbclient.execute(notebook, timeout=200)) == saved
