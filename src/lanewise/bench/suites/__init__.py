"""The benchmark kernels, found by their files.

A suite is a folder. Its kernel NAME has `NAME.cu`, the twin `NAME.cl`, and a function `NAME(scale)`
in `cases.py`. Scale 0 is tiny, with sizes that do not fill the last block; scale 1 is the benchmark
size, and work grows with it. A port to Python is NAME in `ports.py`, with the same arguments.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from lanewise.bench.case import Case

ROOT = Path(__file__).parent


@dataclass(frozen=True)
class Benchmark:
    suite: str
    name: str

    def path(self, suffix: str) -> Path:
        return ROOT / self.suite / f"{self.name}{suffix}"

    def case(self, scale: int) -> Case:
        case: Case = self.lookup("cases")(scale)
        return case

    def lookup(self, module: str) -> Any:
        """This kernel's namesake in one of its suite's modules, or None."""
        if not (ROOT / self.suite / f"{module}.py").exists():
            return None
        return getattr(import_module(f"{__name__}.{self.suite}.{module}"), self.name, None)


def select(names: Sequence[str] = ()) -> list[Benchmark]:
    """The kernels with one of these names or in a suite with one; all, if none is given."""
    every = [Benchmark(path.parent.name, path.stem) for path in sorted(ROOT.glob("*/*.cu"))]
    known = dict.fromkeys([b.suite for b in every] + [b.name for b in every])
    for name in names:
        if name not in known:
            raise LookupError(f"no suite or kernel is named {name!r}; there are {', '.join(known)}")
    return [b for b in every if not names or b.suite in names or b.name in names]
