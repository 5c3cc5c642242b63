"""One kernel, compiled for one block shape and loaded: launches it, and explains its faults."""

import _signal  # type: ignore[import-not-found]  # `signal` wraps it in slow enum conversions
import ctypes
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from threading import get_ident, main_thread
from typing import Any, NamedTuple

from lanewise import settings
from lanewise.backends.cpu import native, services
from lanewise.backends.cpu.tiers import Launch, Tiers, Variant
from lanewise.backends.watching import watchers
from lanewise.errors import KernelFault, OutOfBounds, OutOfMemory
from lanewise.ir.types import round_up, signed
from lanewise.vectorizer import abi
from lanewise.vectorizer.layout import Dim3, block_limit

_VECTOR_STACK, _FIBER_STACK = 8 << 20, 256 << 10  # besides local arrays
_STACK_MARGIN = 64 << 10  # for the C library and signal handlers
_LONG = 1 << 40  # nanoseconds
_TIME = native.PLAN.index("nanoseconds")
_STRAINED = native.PLAN.index("strained")
_BLOCKS = slice(native.PLAN.index("blocks0"), native.PLAN.index("blocks2") + 1)
_LAUNCH_WORDS = slice(_BLOCKS.start, native.PLAN.index("dynamic_size") + 1)
_VERBS = {"load": "read of", "store": "write of", "atomic": "atomic update of"}
_CAUSES = {
    "stack": "the call stack overflowed: the recursion is too deep",
    "split": "threads of one block disagree on reaching this barrier, because of a data race",
    "pointer": "a call through a pointer that holds no function of this type",
    "unreachable": "the kernel reached code that was marked, or proved to be, unreachable",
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
    def __init__(
        self,
        request: abi.Request,
        tool: Tool | None,
        slots: tuple[abi.Slot, ...],
        description: abi.Description,
        code: Any,
        texts: Mapping[str, str],
        variant: Callable[[abi.Request, Tool | None], "Entry"],
    ) -> None:
        self.name, self.slots, self.description = plain_name(request.kernel), slots, description
        self.tool = tool
        self.texts = texts  # sources that may be in no file, by name
        self.variables: Mapping[str, Any] = code.variables  # their storage, by symbol
        self.written = frozenset(description.written)
        self.shared_bytes = description.shared_bytes
        self._request, self._code, self._variant = request, code, variant
        self._template = self._latest = self._plan()
        self._widened = description.layout.block != request.block
        self._limits = [
            block_limit(real, False) * real // asked
            for asked, real in zip(request.block, description.layout.block, strict=True)
        ]
        varies = description.wishes or description.improves or description.rivals
        first_tier = Variant(request.constants, request.layout) == Variant() and not tool
        self._tiers = None
        if varies and first_tier:
            self._tiers = Tiers(lambda v: self._vary(v).description, description, code.size)

    def with_tool(self, tool: Tool) -> "Entry":
        return self._vary(Variant(), tool)

    def _vary(self, variant: Variant, tool: Tool | None = None) -> "Entry":
        return self._variant(self._request._replace(**variant._asdict()), tool)

    def configure(
        self, grid: Dim3, dynamic_shared_bytes: int = 0, values: Sequence[int] = (0, 0, 0, 0)
    ) -> Launch:
        """A function that runs the whole grid on packed arguments, with the GIL released."""
        shape, blocks = (grid, dynamic_shared_bytes, values), self._blocks(grid)
        if not self._request.huge and (any(values[:3]) or not self._suits(grid, blocks)):
            request = self._request._replace(huge=True, layout=None)
            return self._variant(request, self.tool).configure(*shape)
        if 0 in grid:
            return lambda arguments: None
        plan, latest = type(self._template).from_buffer_copy(self._template), self._latest
        plan[_LAUNCH_WORDS] = [*blocks, *grid, *values, dynamic_shared_bytes]
        if latest is not self._template:  # until a launch has been timed, expect a long one
            plan[_TIME] = min(
                latest[_TIME] * math.prod(blocks) // math.prod(latest[_BLOCKS]), _LONG
            )
        self._latest, run = plan, services.runtime().launch

        overlapping: list[Launch] = []

        def launch(arguments: bytes) -> None:
            if watchers and not self.tool:
                return watchers[-1].launch(self, shape, arguments)
            usual = _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler
            if status := run(plan, arguments, usual and get_ident() == main_thread().ident):
                if status != native.OVERLAP:
                    raise self._error(status)
                if not overlapping:
                    request = self._request._replace(overlap=True, constants=None, layout=None)
                    overlapping.append(self._variant(request, None).configure(*shape))
                plan[_TIME] = 0  # so that the other kernel is left to race its own variants
                overlapping[0](arguments)

        if self._tiers is None:
            return launch
        return self._tiers.launcher(
            launch,
            math.prod(grid),
            lambda: 0 if watchers else plan[_TIME],
            lambda: bool(plan[_STRAINED]),
            lambda v: self._vary(v).configure(*shape),
        )

    def _blocks(self, grid: Dim3) -> Sequence[int]:
        """The grid in the blocks that really run, which may be wider than those asked for."""
        if not self._widened:
            return grid
        extents = zip(grid, self._request.block, self.description.layout.block, strict=True)
        return [-(-count * asked // real) for count, asked, real in extents]

    def _suits(self, grid: Dim3, blocks: Sequence[int]) -> bool:
        """Whether thread indices fit an int, and wider blocks would not stand mostly empty."""
        if any(map(operator.gt, grid, self._limits)):
            return False
        asked, real = [*grid, *self._request.block], [*blocks, *self.description.layout.block]
        return not self._widened or math.prod(real) <= 2 * math.prod(asked) + (1 << 18)

    def _plan(self) -> Any:
        """The words that all launches share."""
        about, places = self.description, abi.offsets(self.slots)
        arrays = [i for i, slot in enumerate(self.slots) if slot.kind == "pointer"]
        pointers = [places[i] for i in sorted(arrays, key=lambda i: i not in self.written)]
        reserve = round_up(about.stack_bytes, 64) + _STACK_MARGIN
        stack = round_up(2 * reserve + (_FIBER_STACK if about.fibers else _VECTOR_STACK), 4096)
        serial = about.prints or self.tool  # then printed lines come in the order of their blocks
        words = {
            "entry": self._code["lw_entry"],
            "dynamic_start": about.dynamic_start,
            "slack": abi.SHARED_SLACK,
            "stack_size": stack
            + 7 * 64,  # so that the fibers' stacks start in different cache sets
            "stack_reserve": reserve,
            "fibers": math.prod(about.layout.block) if about.fibers else 0,
            "axis": about.layout.axis,
            "workers": 1 if serial else min(settings.cpu_threads(), native.MAX_WORKERS),
            "watch": self.tool.watch if self.tool else 0,
            "nanoseconds": _LONG,
            "argument_bytes": places[-1],
            "alone": len(self.written) * about.apart,
            "pointer_count": len(pointers),
        }
        listed = [*(words.get(name, 0) for name in native.PLAN), *pointers]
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
        layout, asked = self.description.layout, self._request.block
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
