"""Run a random kernel as host C++, and compare a device's results with that."""

import signal
import subprocess
import warnings
from contextlib import contextmanager, suppress
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from unittest.mock import patch

import cffi
import numpy as np
import ziglang

import lanewise as lw
from lanewise.vectorizer import planning
from lanewise.vectorizer.costs import estimate
from lanewise.vectorizer.layout import single

from .program import PARAMETERS

ZIG = Path(ziglang.__file__).with_name("zig")
FLAGS = ["-c", "-fPIC", "-O0", "-w", "-fno-exceptions", "-fno-sanitize=all", "-fno-math-errno"]
LAUNCHES = 3  # the later ones run variants, for their integer arguments or with other layouts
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
    """A function that runs the program on the arrays it is given, and returns them."""
    with TemporaryDirectory() as folder:
        header = Path(__file__).with_name("oracle.h").read_text()
        Path(folder, "k.cpp").write_text(header + program.source() + MAIN)
        subprocess.run([ZIG, "cc", *FLAGS, "k.cpp", "-o", "k.o"], cwd=folder, check=True)
        # Linking by hand spares the C++ library's build, which takes a minute.
        subprocess.run([ZIG, "ld.lld", "-shared", "k.o", "-o", "k.so"], cwd=folder, check=True)
        library = FFI.dlopen(str(Path(folder, "k.so")))

    def run(arrays):
        words = [a if isinstance(a, int) else a.ctypes.data for a in program.arguments(arrays)]
        if not library.run([*program.grid, *program.block], words):
            raise RuntimeError("the generated kernel deadlocks")
        return arrays

    try:
        yield run
    finally:
        FFI.dlclose(library)


def often_with_one_lane(program):
    """Few of these kernels would get that layout by their costs."""

    def choose(regions, block, target, *, warps):
        if warps or sum(program.scalars) % 5:
            return planning.choose(regions, block, target, warps=warps)
        return estimate(regions, single(block), target)

    return patch("lanewise.vectorizer.pipeline.choose", choose)


@patch.multiple("lanewise.backends.cpu.tiers", _PATIENCE=0, _BRIEF=0, _TURNS=1)  # all are hot
def check(program):
    """Raise AssertionError unless the current device agrees with the host."""
    kernel = lw.Module(program.source(), language="cuda")["kernel"]
    with built_for_host(program) as run_on_host, often_with_one_lane(program):
        expected = run_on_host(program.arrays())
        for _ in range(LAUNCHES):
            for name, got in run_on_device(program, kernel, program.arrays()).items():
                if wrong := np.flatnonzero(got != expected[name]).tolist():
                    i = wrong[0]
                    raise AssertionError(f"{name}[{i}] is {got[i]}, not {expected[name][i]}")
        if lw.device().kind == "cpu":
            with patch("lanewise.backends.cpu.tiers.Contest.challenge"):  # no further variants
                check_faults(program, kernel, run_on_host, expected)


def run_on_device(program, kernel, arrays):
    arrays = {name: lw.to_device(array) for name, array in arrays.items()}
    kernel[program.grid, program.block](*program.arguments(arrays))
    return {name: array.copy_to_host() for name, array in arrays.items()}


def check_faults(program, kernel, run_on_host, expected):
    """Cut the end off some arrays in turn. If the kernel needs that end, the launch must fault."""
    random = Random(str(program.scalars))
    for name in random.sample(list(expected), 6):
        size = len(expected[name])
        cut = size - random.choice([1, random.randint(1, size // 3 + 1)])
        flipped = program.arrays()
        flipped[name][cut:].view(np.uint8)[::4] ^= 0x55  # a float stays finite
        end = flipped[name][cut:].copy()
        run_on_host(flipped)
        written = (flipped[name][cut:] != end).any()
        read = any((flipped[other] != expected[other]).any() for other in expected if other != name)

        arrays = program.arrays()
        arrays[name] = arrays[name][:cut]
        with suppress(IndexError):
            run_on_device(program, kernel, arrays)
            assert not (read or written), f"no fault, though {name} has {cut} of {size} elements"


def serve(pipe, device):
    """Answer each program that arrives with None, or with its failure's kind and message."""
    warnings.simplefilter("error")  # one says that LLVM crashed
    with lw.device(device), suppress(EOFError):
        while True:
            program = pipe.recv()
            signal.setitimer(signal.ITIMER_PROF, 30)  # processor time, so a busy machine is no hang
            try:
                pipe.send(check(program))
            except Exception as error:
                pipe.send((type(error).__name__, str(error)))
