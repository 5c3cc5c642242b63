"""The measurements of one run, and the ratios that follow from them. Times are in seconds."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from statistics import geometric_mean, median


@dataclass
class Row:
    """One kernel. The dictionaries are keyed by contender."""

    suite: str
    kernel: str
    run: dict[str, float] = field(default_factory=dict)
    compile: dict[str, float] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)

    def speedup(self, contender: str, peers: Iterable[str]) -> float | None:
        """How many times faster the contender is than the fastest of the peers."""
        times = [self.run[peer] for peer in peers if peer in self.run]
        return min(times) / self.run[contender] if times and contender in self.run else None


@dataclass
class Results:
    ours: list[str]
    peers: list[str]  # run the same C kernels
    python_peers: list[str]  # run ports of a few kernels to their own dialects of Python
    versions: dict[str, str] = field(default_factory=dict)
    launch: dict[str, float] = field(default_factory=dict)
    rows: list[Row] = field(default_factory=list)

    def python_only(self) -> "Results":
        """Lanewise's Python kernels against the Python peers, on the kernels that those have."""
        rows = [row for row in self.rows if {*self.python_peers} & {*row.run, *row.errors}]
        return replace(self, ours=["Python"], peers=self.python_peers, rows=rows)

    def suites(self) -> dict[str, list[Row]]:
        names = dict.fromkeys(row.suite for row in self.rows)
        return {name: [row for row in self.rows if row.suite == name] for name in names}

    def median_compile(self, contender: str) -> float | None:
        times = [row.compile[contender] for row in self.rows if contender in row.compile]
        return median(times) if times else None


def mean_speedup(rows: Iterable[Row], contender: str, peers: list[str]) -> float | None:
    """The geometric mean over the rows that have a ratio."""
    ratios = [ratio for row in rows if (ratio := row.speedup(contender, peers))]
    return geometric_mean(ratios) if ratios else None
