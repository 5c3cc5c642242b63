"""What the vectorizer needs to know about a CPU, and the LLVM calls that depend on it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import llvmlite.binding as llvm

from lanewise.errors import DeviceError

_X86_LEVELS = {"x86-64": 128, "x86-64-v2": 128, "x86-64-v3": 256, "x86-64-v4": 512}


@dataclass(frozen=True)
class Target:
    triple: str
    cpu: str
    features: str
    vector_bits: int

    @property
    def x86_masks(self) -> bool:
        """Whether it has AVX2 or AVX-512, with their masked stores and variable permutes."""
        return self.vector_bits > 128

    @property
    def fma(self) -> bool:
        return self.x86_masks or not self.triple.startswith("x86")

    @property
    def registers(self) -> int:
        return 16 if self.vector_bits == 256 else 32

    def masks(self, size: int) -> bool:
        """Whether elements of `size` bytes can be stored under a mask in one instruction."""
        return self.x86_masks and (size >= 4 or self.vector_bits == 512)

    def gathers(self, size: int) -> bool:
        return self.vector_bits == 512 and size in (4, 8)

    def machine(self, speed: int = 2) -> Any:
        """A new target machine: LLVM's are not safe to share between threads."""
        initialize()
        target = llvm.Target.from_triple(self.triple)
        return target.create_target_machine(self.cpu, self.features, speed, "pic", "small")


@cache
def initialize() -> None:
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    # Otherwise parsing verifies the module itself, and aborts the process if it is wrong.
    llvm.set_option("lanewise", "--disable-auto-upgrade-debug-info")


@cache
def find(level: str | None = None) -> Target:
    """This CPU, or an x86-64 level that it can run."""
    triple, flags = llvm.get_process_triple(), llvm.get_host_cpu_features()
    wide = all(flags.get(f"avx512{part}") for part in ("f", "bw", "dq", "vl"))
    bits = 512 if wide else 256 if flags.get("avx2") else 128
    if level is None:
        return Target(triple, llvm.get_host_cpu_name(), flags.flatten(), bits)
    usable = [name for name, need in _X86_LEVELS.items() if need <= bits and "sse2" in flags]
    if level not in usable:
        raise DeviceError(f"LANEWISE_CPU is {level!r}; this CPU can run: {', '.join(usable)}")
    return Target(triple, level, "", _X86_LEVELS[level])


def passes(machine: Any, speed: int = 2, *, inlining: int | None = None) -> Any:
    """A pass builder that neither vectorizes nor unrolls, unless the IR asks for it."""
    options = llvm.create_pipeline_tuning_options(speed)
    options.loop_vectorization = options.slp_vectorization = False
    options.loop_unrolling = options.loop_interleaving = False
    if inlining is not None:
        options.inlining_threshold = inlining
    return llvm.create_pass_builder(machine, options)


def run_once(manager: Any, module: Any, builder: Any) -> None:
    """Run the passes and free them, which llvmlite's own `close` forgets to do."""
    try:
        manager.run(module, builder)
    finally:
        llvm.NewPassManager._dispose(manager)
        manager.detach()
