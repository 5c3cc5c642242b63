"""Run a random kernel as host C++, and compare a device's results with that."""

import subprocess
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import cffi
import numpy as np
import ziglang

import lanewise as lw

from .program import PARAMETERS

ZIG = Path(ziglang.__file__).with_name("zig")
FLAGS = ["-c", "-fPIC", "-O0", "-w", "-fno-exceptions", "-fno-sanitize=all", "-fno-math-errno"]
FFI = cffi.FFI()
FFI.cdef("bool run(unsigned *shape, uint64_t *arguments);")
CALL = ", ".join(f"({kind})words[{i}]" for i, (kind, _) in enumerate(PARAMETERS))
MAIN = f"""
static const u64 *words;
extern "C" bool run(const Triple *shape, const u64 *arguments) {{
    words = arguments;
    return oracle::launch(shape, [] {{ kernel({CALL}); }});
}}
"""


@contextmanager
def built_for_host(program):
    """A function that runs the program on the arguments it is given, and returns them."""
    with TemporaryDirectory() as folder:
        header = Path(__file__).with_name("oracle.h").read_text()
        Path(folder, "k.cpp").write_text(header + program.source() + MAIN)
        subprocess.run([ZIG, "cc", *FLAGS, "k.cpp", "-o", "k.o"], cwd=folder, check=True)
        # Linking by hand spares the C++ library's build, which takes a minute.
        subprocess.run([ZIG, "ld.lld", "-shared", "k.o", "-o", "k.so"], cwd=folder, check=True)
        library = FFI.dlopen(str(Path(folder, "k.so")))

    def run(args):
        words = [arg if isinstance(arg, int) else arg.ctypes.data for arg in args]
        if not library.run([*program.grid, *program.block], words):
            raise RuntimeError("the generated kernel deadlocks")
        return args

    try:
        yield run
    finally:
        FFI.dlclose(library)


def check(program):
    """Raise AssertionError unless the current device agrees with the host."""
    launch = lw.Module(program.source(), language="cuda")["kernel"][program.grid, program.block]
    with built_for_host(program) as run_on_host:
        expected, actual = run_on_host(program.arguments()), program.arguments()
        launch(*actual)
        for (_, name), right, got in zip(PARAMETERS, expected, actual, strict=True):
            if wrong := np.flatnonzero(right != got).tolist():
                i = wrong[0]
                raise AssertionError(
                    f"{name}[{i}] is {got[i]}, not {right[i]}; {len(wrong)} differ"
                )
        if lw.device().kind == "cpu":
            check_faults(program, launch, run_on_host, expected)


def check_faults(program, launch, run_on_host, expected):
    """Cut the end off each array in turn. If the kernel needs that end, the launch must fault."""
    random = Random(str(program.scalars))
    for position in random.sample(range(len(PARAMETERS) - len(program.scalars)), 6):
        size = len(expected[position])
        cut = size - random.choice([1, random.randint(1, size // 2)])
        flipped = program.arguments()
        flipped[position][cut:].view(np.uint8)[::4] ^= 0x55  # small, even in a float
        before = flipped[position][cut:].copy()
        run_on_host(flipped)
        needed = (flipped[position][cut:] != before).any() or any(
            np.any(right != got)
            for i, (right, got) in enumerate(zip(expected, flipped, strict=True))
            if i != position
        )

        args = program.arguments()
        whole, args[position] = args[position], args[position][:cut]
        name, end = PARAMETERS[position][1], whole[cut:].copy()
        with suppress(IndexError):
            launch(*args)
            assert not needed, f"no fault, though {name} has only {cut} of its {size} elements"
        assert (whole[cut:] == end).all(), f"{name} was written past its {cut} elements"


def serve(pipe, device):
    """Answer each program that arrives with None, or with its failure's kind and message."""
    with lw.device(device), suppress(EOFError):
        while True:
            program = pipe.recv()
            try:
                pipe.send(check(program))
            except Exception as error:
                pipe.send((type(error).__name__, str(error)))
