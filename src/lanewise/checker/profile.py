"""`with lanewise.profile():`, and its records."""

import ctypes
import functools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from lanewise.backends.cpu.entry import Tool
from lanewise.checker import native
from lanewise.checker.cures import cure
from lanewise.checker.origins import Site
from lanewise.checker.session import Code, Session, is_ours, make_tool, source_line

_WASTEFUL = 1.5  # times the ideal, from which an access gets advice
_DIVERGENT = 0.6  # the share of active lanes below which a busy line does
_WARP, _ROW_OF_BANKS = 32, 128


@dataclass
class AccessCost:
    """What warps paid for one array on one line.

    In global memory the unit is a 32-byte sector. In shared memory it is a pass over the banks, and
    each pass beyond the ideal is a conflict.
    """

    action: str  # load, store or atomic
    space: str  # global or shared
    variable: str
    size: int  # bytes for each lane
    requests: int = 0
    actual: int = 0
    ideal: int = 0
    step_x: int | None = None  # bytes from one thread's address to its neighbour's
    step_y: int | None = None
    regular: bool = False  # the step along x is the same for most lanes
    advice: str | None = None

    @property
    def excess(self) -> float:
        return self.actual / self.ideal


@dataclass
class LineCost:
    file: str
    line: int
    source: str
    executions: int = 0  # by a warp
    lanes: int = 0  # that were active in those
    accesses: list[AccessCost] = field(default_factory=list)
    advice: str | None = None

    @property
    def active(self) -> float:
        """The share of lanes that were running."""
        return self.lanes / (_WARP * self.executions) if self.executions else 1


@dataclass
class KernelProfile:
    """The totals of all launches of one kernel with one block shape."""

    kernel: str
    language: str
    block: tuple[int, int, int]
    launches: int = 0
    lines: list[LineCost] = field(default_factory=list)

    @property
    def accesses(self) -> list[AccessCost]:
        return [access for line in self.lines for access in line.accesses]

    def total(self, space: str, action: str) -> tuple[int, int, int]:
        """The requests, and the actual and the ideal sectors or passes."""
        chosen = [a for a in self.accesses if (a.space, a.action) == (space, action)]
        return (
            sum(a.requests for a in chosen),
            sum(a.actual for a in chosen),
            sum(a.ideal for a in chosen),
        )


class Profile(Session):
    """Counts what a GPU would pay for the kernels launched inside its `with` block."""

    def __init__(self) -> None:
        super().__init__()
        self._costs: dict[Code, Any] = {}
        self._launches: dict[Code, int] = {}

    @staticmethod
    @functools.cache
    def tool() -> Tool:
        native.profiler()
        return make_tool("Profiled", "profile")

    def run(self, code: Code, launch: Callable[[bytes], None], arguments: bytes) -> None:
        if code not in self._costs:
            self._costs[code] = (native.Cost * len(code.sites))()
        self._launches[code] = self._launches.get(code, 0) + 1
        native.profiler().value = ctypes.addressof(self._costs[code])
        launch(arguments)

    @property
    def kernels(self) -> list[KernelProfile]:
        """The user's kernels, in the order of their first launches."""
        found = (_summarize(code, self._costs[code], n) for code, n in self._launches.items())
        return [kernel for kernel in found if kernel.lines]

    def __str__(self) -> str:
        from lanewise.checker.report import format_profile

        return format_profile(self.kernels)


def _summarize(code: Code, costs: Sequence[Any], launches: int) -> KernelProfile:
    lines: dict[tuple[str, int], LineCost] = {}
    for site, cost in zip(code.sites, costs, strict=True):
        if cost.requests and site.line and not is_ours(site.file):
            if (where := site[:2]) not in lines:
                lines[where] = LineCost(*where, source_line(*where, code.entry.texts))
            _add(lines[where], site, cost)
    block = code.entry.description.layout.block
    ordered = [lines[where] for where in sorted(lines)]
    kernel = KernelProfile(code.name, code.language, block, launches, ordered)
    _advise(kernel)
    return kernel


def _add(line: LineCost, site: Site, cost: Any) -> None:
    if site.action == "code":
        line.executions += cost.requests
        line.lanes += cost.lanes
        return
    kind = site.action, "shared" if cost.shared else "global", site.variable, site.size
    alike = (a for a in line.accesses if (a.action, a.space, a.variable, a.size) == kind)
    if not (access := next(alike, None)):
        line.accesses.append(access := AccessCost(*kind))
    if cost.actual * access.ideal >= access.actual * cost.ideal:  # the worst one's steps
        access.regular = 2 * cost.steady >= cost.lanes
        access.step_x, access.step_y = (
            abs(other - cost.first) if other and cost.first else None
            for other in (cost.next_x, cost.next_y)
        )
    access.requests += cost.requests
    access.actual += cost.actual
    access.ideal += cost.ideal


def _advise(kernel: KernelProfile) -> None:
    spread = [a for a in kernel.accesses if a.space == "global" and a.step_x and a.step_y]
    along_y = any(a.step_y == a.size != a.step_x for a in spread)
    along_x = any(a.step_x == a.size != a.step_y for a in spread)
    for access in kernel.accesses:
        # Gaps that idle lanes leave are no fault of the addresses.
        gaps = access.space == "global" and access.actual <= access.requests * access.size
        if access.excess >= _WASTEFUL and not gaps:
            name = _bank_cure(access) if access.space == "shared" else _sector_cure(access)
            if along_y and name in ("chunks", "fields"):
                name = "transpose" if along_x else "swap"
            access.advice = cure(name, kernel.language)
    busiest = max((line.executions for line in kernel.lines), default=0)
    idle = [n for n in kernel.lines if n.active < _DIVERGENT and 4 * n.executions >= busiest]
    if idle:
        filled = (threads := math.prod(kernel.block)) / (-(-threads // _WARP) * _WARP)
        worst = max(idle, key=lambda line: line.executions * (1 - line.active))
        worst.advice = cure("partial" if filled < _DIVERGENT else "diverges", kernel.language)


def _sector_cure(access: AccessCost) -> str:
    step = access.step_x
    if step == access.size:
        return "narrow"
    if not step or not access.regular:
        return "scattered"
    return "fields" if step <= 32 else "chunks"


def _bank_cure(access: AccessCost) -> str:
    if not access.regular or not access.step_x:
        return "banks"
    return "pad" if access.step_x >= _ROW_OF_BANKS // 2 else "stride"


def profile() -> Profile:
    """Profile the kernels launched in a `with` block, on the cpu device.

    Print the context manager for a report, or read its `kernels`.
    """
    return Profile()
