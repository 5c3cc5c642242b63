"""What the vectorizer needs to know about a CPU."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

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
