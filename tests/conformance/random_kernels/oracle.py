"""Run a random kernel as host C++, and compare a device's results with that."""

import ctypes
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import ziglang

import lanewise as lw

from .program import PARAMETERS

ZIG = Path(ziglang.__file__).with_name("zig")
FLAGS = ["-c", "-fPIC", "-O0", "-w", "-fno-exceptions", "-fno-sanitize=all", "-fno-math-errno"]
CALL = ", ".join(f"({kind})words[{i}]" for i, (kind, _) in enumerate(PARAMETERS))
MAIN = f"""
static const u64 *words;
extern "C" bool run(const Triple *shape, const u64 *arguments) {{
    words = arguments;
    return oracle::launch(shape, [] {{ kernel({CALL}); }});
}}
"""


def run_on_host(program):
    with TemporaryDirectory() as folder:
        header = Path(__file__).with_name("oracle.h").read_text()
        Path(folder, "k.cpp").write_text(header + program.source() + MAIN)
        # Linking by hand spares the C++ library's build, which takes a minute.
        for command in (["cc", *FLAGS, "k.cpp"], ["ld.lld", "-shared", "k.o"]):
            output = "k.o" if "cc" in command else "k.so"
            subprocess.run([ZIG, *command, "-o", output], cwd=folder, check=True)
        library = ctypes.CDLL(str(Path(folder, "k.so")))
    args = program.arguments()
    shape = np.array([program.grid, program.block], np.uint32)
    words = np.array([a if isinstance(a, int) else a.ctypes.data for a in args], np.uint64)
    library.run.restype = ctypes.c_bool
    if not library.run(shape.ctypes, words.ctypes):
        raise RuntimeError("the generated kernel deadlocks")
    return args


def check(program):
    """Raise AssertionError unless the current device agrees with the host."""
    expected, actual = run_on_host(program), program.arguments()
    lw.Module(program.source(), language="cuda")["kernel"][program.grid, program.block](*actual)
    for (_, name), right, got in zip(PARAMETERS, expected, actual, strict=True):
        wrong = np.flatnonzero(right != got)
        if wrong.size:
            i = wrong[0]
            raise AssertionError(f"{name}[{i}] is {got[i]}, not {right[i]}; {wrong.size} are wrong")


def serve(pipe, device):
    """Answer each program that arrives with None, or with its failure's kind and message."""
    with lw.device(device):
        while True:
            program = pipe.recv()
            try:
                pipe.send(check(program))
            except Exception as error:
                pipe.send((type(error).__name__, str(error)))
