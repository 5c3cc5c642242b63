"""One kernel, compiled for one block shape and loaded: launches it, and explains its faults."""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in slow enum conversions
import ctypes
import math
import re
import signal
import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from lanewise import settings
from lanewise.backends.cpu import native, services
from lanewise.backends.watching import watchers
from lanewise.errors import KernelFault, OutOfBounds, OutOfMemory
from lanewise.ir.types import round_up, signed
from lanewise.vectorizer import abi
from lanewise.vectorizer.layout import Dim3, block_limit

_VECTOR_STACK, _FIBER_STACK = 8 << 20, 256 << 10  # besides local arrays
_STACK_MARGIN = 64 << 10  # for the C library and signal handlers
_VERBS = {"load": "read of", "store": "write of", "atomic": "atomic update of"}
_CAUSES = {
    "stack": "the call stack overflowed: the recursion is too deep",
    "split": "threads of one block disagree on reaching this barrier, because of a data race",
    "pointer": "a call through a pointer that holds no function of this type",
    "unreachable": "the kernel reached undefined behaviour, such as a missing return value",
}


class Trap(KernelFault):
    """A failed `assert`, or `__trap()` if `assertion` is false."""

    assertion = True


class Tool(NamedTuple):
    """Another way to compile kernels, with calls to native code of its own."""

    key: str  # for the disk cache
    compile: Callable[[str, abi.Request], tuple[bytes, abi.Description]]
    library: str  # from `Runtime.extend`
    watch: int = 0  # the address of a function that is told of each `abi.Event`


class Entry:
    tool: Tool | None = None
    with_tool: Callable[[Tool], "Entry"]
    variables: Mapping[str, Any]  # the storage of those that it uses, by symbol
    texts: Mapping[str, str]  # sources that may be in no file, by name

    def __init__(
        self,
        name: str,
        slots: tuple[abi.Slot, ...],
        description: abi.Description,
        code: Any,
        for_huge_grids: Callable[[], "Entry"] | None,
    ) -> None:
        self.name, self.slots, self.description = name, slots, description
        self.written = frozenset(description.written)
        self.shared_bytes = description.shared_bytes
        self._code, self._for_huge_grids = code, for_huge_grids

    def configure(
        self, grid: Dim3, dynamic_shared_bytes: int = 0, values: Sequence[int] = (0, 0, 0, 0)
    ) -> Callable[[bytes], None]:
        """A function that runs the whole grid on packed arguments, with the GIL released."""
        if self._for_huge_grids and (any(values[:3]) or not self._suits(grid)):
            return self._for_huge_grids().configure(grid, dynamic_shared_bytes, values)
        if 0 in grid:
            return lambda arguments: None
        plan = self._plan(grid, dynamic_shared_bytes, values)
        run, handler, default = (
            services.runtime().launch,
            _signal.getsignal,
            signal.default_int_handler,
        )
        thread, main, number = threading.get_ident, threading.main_thread, int(signal.SIGINT)

        def launch(arguments: bytes) -> None:
            if watchers and not self.tool:
                shape = grid, dynamic_shared_bytes, values
                return watchers[-1].launch(self, shape, arguments)
            if status := run(
                plan, arguments, handler(number) is default and thread() == main().ident
            ):
                raise self._error(status)

        return launch

    def _blocks(self, grid: Dim3) -> list[int]:
        """The grid in the blocks that really run, which may be wider than those asked for."""
        extents = zip(grid, self.description.block, self.description.layout.block, strict=True)
        return [-(-count * asked // real) for count, asked, real in extents]

    def _suits(self, grid: Dim3) -> bool:
        """Whether thread indices fit an int, and wider blocks would not stand mostly empty."""
        asked, real = self.description.block, self.description.layout.block
        counts = zip([*grid, *self._blocks(grid)], asked + real, strict=True)
        if any(count > block_limit(extent, False) for count, extent in counts):
            return False
        return math.prod([*self._blocks(grid), *real]) <= 2 * math.prod([*grid, *asked]) + (1 << 18)

    def _plan(self, grid: Dim3, dynamic_size: int, values: Sequence[int]) -> Any:
        about, places = self.description, abi.offsets(self.slots)
        pointers = [
            at for at, slot in zip(places, self.slots, strict=False) if slot.kind == "pointer"
        ]
        reserve = round_up(about.stack_bytes, 64) + _STACK_MARGIN
        words = {
            "entry": self._code["lw_entry"],
            **{f"blocks{axis}": count for axis, count in enumerate(self._blocks(grid))},
            **{f"grid{axis}": count for axis, count in enumerate(grid)},
            **{f"value{i}": value for i, value in enumerate(values)},
            "dynamic_size": dynamic_size,
            "dynamic_start": about.dynamic_start,
            "shared_reserve": about.dynamic_start + dynamic_size + abi.SLACK,
            # An odd number of cache lines keeps the tops of the fibers' stacks in different sets.
            "stack_size": round_up(
                2 * reserve + (_FIBER_STACK if about.fibers else _VECTOR_STACK), 4096
            )
            + 448,
            "stack_reserve": reserve,
            "fibers": math.prod(about.layout.block) if about.fibers else 0,
            "axis": about.layout.axis,
            # With one worker, printed lines come in the order of their blocks.
            "workers": 1
            if about.prints or self.tool
            else min(settings.cpu_threads(), native.MAX_WORKERS),
            "watch": self.tool.watch if self.tool else 0,
            "nanoseconds": 1 << 40,  # of the last run; until there is one, assume long
            "argument_bytes": places[-1],
            "pointer_count": len(pointers),
        }
        listed = [*(words[name] for name in native.PLAN), *pointers]
        return (ctypes.c_uint64 * len(listed))(*listed)

    def _error(self, status: int) -> BaseException:
        if status == native.INTERRUPTED:
            return KeyboardInterrupt()
        if status == native.OUT_OF_MEMORY:
            return OutOfMemory(f"no memory for the stacks and shared memory of {self.name}")
        fault = services.faults.pop(status)
        site = self.description.sites[fault.site]
        kind: type[KernelFault] = KernelFault
        if site.kind in _VERBS:
            kind, message = (
                OutOfBounds,
                _describe_access(site, signed(fault.first, 64), fault.second),
            )
        elif site.kind == "fail":
            kind, message = Trap, fault.message or "the kernel trapped"
        else:
            message = _CAUSES[site.kind]
        layout, asked = self.description.layout, self.description.block
        places = zip(fault.block, layout.block, layout.thread(fault.slot), asked, strict=True)
        block, thread = zip(*(divmod(b * real + t, n) for b, real, t, n in places), strict=True)
        error = kind(
            message,
            kernel=self.name,
            file=site.file,
            line=site.line,
            block=block,
            thread=None if site.kind == "split" else thread,
        )
        if isinstance(error, Trap):
            error.assertion = "assert" in message.lower()
        return error


def plain_name(symbol: str) -> str:
    """The last identifier of a C++ symbol's qualified name."""
    found = re.match(r"_Z[ZNL]*(?=\d)", symbol)
    if not found:
        return symbol
    name, at = symbol, found.end()
    while length := re.match(r"L?(\d+)", symbol[at:]):
        start = at + length.end()
        name, at = symbol[start : start + int(length[1])], start + int(length[1])
        if "N" not in found[0]:
            break
    if symbol.startswith("_ZZ"):  # a variable inside a function: its own name ends the symbol
        for inner in re.finditer(r"E(\d+)", symbol):
            rest = re.fullmatch(rf"(\w{{{inner[1]}}})(_\d+)?", symbol[inner.end() :])
            name = rest[1] if rest else name
    return name


def _describe_access(site: abi.Site, offset: int, size: int) -> str:
    what = f"out-of-bounds {_VERBS[site.kind]} {site.size} byte{'s' * (site.size > 1)}"
    space, _, name = site.memory.partition(" ")
    if not space and not size:
        return f"{what} at address {offset % 2**64:#x}, which is in no allocation of this device"
    if space == "argument" and not size:
        return f"{what} through {name}, which is null, empty, or not memory of this device"
    if name.startswith("argument"):
        memory = name
    elif space in ("shared", "variable"):
        memory = f"{space} {'array ' * (space == 'shared')}{plain_name(name)}"
    else:
        memory = {"local": "a local array", "context": "a struct argument"}.get(
            space, "its allocation"
        )
    return f"{what} at byte {offset} of {memory}, which has {size} bytes"
