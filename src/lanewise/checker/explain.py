"""Turns the raw reports of one launch into findings."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any, NamedTuple

from lanewise.backends.cpu.allocations import ONE_BASED
from lanewise.checker.cures import cure
from lanewise.checker.findings import Finding, Kind, Place
from lanewise.checker.memory import Allocation, Allocations
from lanewise.checker.native import Access, Fault
from lanewise.checker.origins import Site, source_name
from lanewise.checker.session import Code, Line, is_ours, source_line
from lanewise.checker.shadows import Argument, pitch_of
from lanewise.errors import Index3
from lanewise.ir.types import signed

_PAGES = 1 << 20  # bytes that an index may plausibly add to a pointer
_NEAR = 64  # bytes: a loaded pointer further than this from any allocation is not the device's
_BETWEEN = ("two threads of one warp", "two warps of one block", "two blocks")
_ATOMIC = (Access.UPDATE, Access.POLL)


class Memory(NamedTuple):
    """The array or allocation that a report is about."""

    variable: str | None
    title: str
    start: int
    size: int
    space: str = "global"
    known: Allocation | None = None

    @classmethod
    def of(cls, known: Allocation) -> "Memory":
        return cls(None, "an allocation", known.address, known.nbytes, known=known)

    def at(self, address: int) -> str:
        made = self.known and self.known.made_at
        origin = f", allocated at {made[0]}:{made[1]}" if made else ""
        offset = signed(address - self.start, 64)
        return f"byte {offset} of {self.title}, which has {self.size} bytes{origin}"


def host_place(where: Line | None, action: str) -> tuple[Place, ...]:
    return (Place(*where, source_line(*where, {}), action),) if where else ()


def _index(number: int, shape: Index3) -> Index3:
    return number % shape[0], number // shape[0] % shape[1], number // (shape[0] * shape[1])


def _bytes(count: int) -> str:
    return f"{count} byte{'s' * (count != 1)}"


class Explainer:
    def __init__(
        self, code: Code, arguments: list[Argument], allocations: Allocations, caller: Line | None
    ) -> None:
        self.code, self.arguments, self.allocations = code, arguments, allocations
        self.caller = caller

    def findings(self, reports: list[Any]) -> Iterator[Finding]:
        """Leaves out what merely follows from another finding of the launch."""
        self.reports = sorted(reports, key=lambda r: (r.fault, -r.size * (r.fault == Fault.RACE)))
        raced: set[tuple[Line, bool]] = set()  # with whether the memory is shared
        outside: set[Line] = set()
        for report in self.reports:
            if report.fault == Fault.RACE:
                sides = report.site, report.other_site
                raced |= {(self.site(side)[:2], self.is_shared(report)) for side in sides}
        torn = any(r.fault in (Fault.OTHER_BARRIER, Fault.SKIPPED_BARRIER) for r in reports)
        for report in self.reports:
            fault, lines = Fault(report.fault), {self.site(report.site)[:2]}
            if fault == Fault.RACE:
                lines.add(self.site(report.other_site)[:2])
            may_follow = fault in (Fault.SUBSCRIPT, Fault.UNWRITTEN, Fault.RACE)
            follows = may_follow and lines <= outside
            if fault == Fault.UNWRITTEN and self.site(report.site).action != "shuffle":
                shared = self.is_shared(report)
                follows |= (self.site(report.site)[:2], shared) in raced or (torn and shared)
            if fault in (Fault.OUTSIDE, Fault.SUBSCRIPT) and not follows:
                outside |= lines
            if not follows:
                found: Finding = getattr(self, f"_{fault.name.lower()}")(report)
                yield replace(found, kernel=self.code.name, count=report.count)

    def site(self, number: int) -> Site:
        return self.code.sites[number >> 3]

    def place(self, number: int, block: int, thread: int, action: str = "") -> Place:
        site, entry = self.site(number), self.code.entry
        volatile = number & 7 in (Access.VOLATILE_READ, Access.VOLATILE_WRITE)
        action = action or f"{'volatile ' * volatile}{site.action} of {_bytes(site.size)}"
        line = self.caller if self.caller and is_ours(site.file) else site[:2]
        who = _index(block, self.code.grid), _index(thread, entry.description.layout.block)
        return Place(*line, source_line(*line, entry.texts), action, *who)

    def here(self, report: Any, action: str = "") -> Place:
        return self.place(report.site, report.block, report.thread, action)

    def cure(self, name: str, shared: bool = True) -> str:
        return cure(name, self.code.language, shared)

    def is_shared(self, report: Any) -> bool:
        return bool(0 <= (report.start or report.address) - report.shared <= self.code.shared_size)

    def memory(self, report: Any) -> Memory:
        """What holds the report's `start`, or failing that its address."""
        site, inside = self.site(report.site), report.start or report.address
        if report.fault == Fault.RACE and site.action == "read":  # of two aliases, name the written
            site = self.site(report.other_site)
        if self.is_shared(report):
            return self._shared(report, inside - report.shared)
        for symbol, storage in self.code.entry.variables.items():
            if 0 <= inside - storage.address < storage.size:
                name = source_name(symbol).removeprefix("__const")
                space = "constant" if symbol in self.code.notes["constants"] else "global"
                return Memory(name, f"{space} array `{name}`", storage.address, storage.size, space)
        known = self.allocations.find(inside)
        holders = [a for a in self.arguments if 0 <= inside - a.start < max(a.size, 1)]
        if holders:
            chosen = next((a for a in holders if a.name == site.variable), holders[0])
            return Memory(chosen.name, f"`{chosen.name}`", chosen.start, chosen.size, known=known)
        if known:
            return Memory.of(known)
        if site.variable in self.code.notes["locals"]:
            title = f"local array `{site.variable}`"
            return Memory(site.variable, title, report.start, report.size, "local")
        return Memory(None, "an allocation", report.start or report.address, report.size)

    def _shared(self, report: Any, offset: int) -> Memory:
        dynamic = self.code.entry.description.dynamic_start
        arrays = [(a.name, dynamic + a.start, a.size) for a in self.arguments if a.kind == "local"]
        arrays += self.code.notes["shared"]
        wanted = self.site(report.site).variable
        below = [array for array in arrays if array[1] <= offset] or [("", 0, 0)]
        name, start, size = max(below, key=lambda array: (array[1], array[0] == wanted))
        space = "dynamic" if start >= dynamic else "shared"
        size = size or self.code.shared_size - start
        word = "local" if self.code.language == "opencl" else "shared"
        return Memory(name, f"{word} array `{name}`", report.shared + start, size, space)

    def about(self, kind: Kind, message: str, report: Any, memory: Memory, remedy: str) -> Finding:
        places = (self.here(report),)
        where = memory.at(report.address)
        return Finding(kind, message, places, self.cure(remedy), None, memory.variable, where)

    def _outside(self, report: Any) -> Finding:
        action, memory = self.site(report.site).action, self.memory(report)
        landed = self.allocations.find(report.address)
        offset = signed(report.address - report.start, 64)
        # A pointer that is in no allocation has been given the bounds of the nearest one.
        loaded = self.site(report.site).loaded
        adrift = loaded and not -_NEAR <= offset < report.size + _NEAR
        stray = not report.start or adrift or self._stray_argument(report)
        if landed and landed.freed and (stray or loaded):
            return self._freed(report)
        if stray:
            return self._stray(report)
        side = "before the start" if offset < 0 else "past the end"
        remedy = {"global": "bounds", "dynamic": "dynamic size"}.get(memory.space, "fixed bounds")
        message = f"{action} {side} of {memory.title}"
        return self.about("out-of-bounds", message, report, memory, remedy)

    def _stray_argument(self, report: Any) -> Argument | None:
        """The argument that the access went through, if it points into no allocation."""
        given = [a for a in self.arguments if a.kind == "pointer" and a.start == report.start]
        wanted = self.site(report.site).variable
        near = [a for a in given if a.name == wanted or abs(a.address - report.address) < _PAGES]
        found = min(
            near, key=lambda a: (a.name != wanted, abs(a.address - report.address)), default=None
        )
        inside = found and found.start and -ONE_BASED <= found.address - found.start <= found.size
        return None if inside else found

    def _stray(self, report: Any) -> Finding:
        """An access through a pointer that leads into no allocation."""
        site, null = self.site(report.site), abs(signed(report.address, 64)) < _PAGES
        name = argument.name if (argument := self._stray_argument(report)) else None
        what = "is null" if null else "is not device memory, but probably the host's"
        message = f"{site.action} through {f'`{name}`, which' if name else 'a pointer that'} {what}"
        kind: Kind = "out-of-bounds" if null else "host-pointer"
        remedy, where = self.cure("null" if null else "host"), f"address {report.address:#x}"
        return Finding(kind, message, (self.here(report),), remedy, None, name, where)

    def _subscript(self, report: Any) -> Finding:
        name, index = self.site(report.site).variable, signed(report.address, 64)
        of = f" of `{name}`" if name else ""
        message = f"index {index} is outside a row or member{of} that has {report.size} elements"
        place = self.here(report, "access to its neighbour")
        return Finding("out-of-bounds", message, (place,), self.cure("fixed bounds"), None, name)

    def _padding(self, report: Any) -> Finding:
        memory = self.memory(report)
        width, pitch = pitch_of(memory.start, memory.known)
        row, column = divmod(report.address - memory.start, pitch)
        message = (
            f"{self.site(report.site).action} in the padding of {memory.title}: "
            f"byte {column} of row {row}, whose width is {width} bytes and pitch {pitch}"
        )
        return self.about("out-of-bounds", message, report, memory, "padding")

    def _freed(self, report: Any) -> Finding:
        memory = self.memory(report)
        if (known := self.allocations.find(report.address)) and known is not memory.known:
            memory = Memory.of(known)
        message = f"{self.site(report.site).action} of {memory.title} after it was freed"
        found = self.about("use-after-free", message, report, memory, "freed")
        if not (known and known.freed_at):
            return found
        freed = Place(*known.freed_at, source_line(*known.freed_at, self.code.entry.texts), "freed")
        return replace(found, places=(*found.places, freed))

    def _misaligned(self, report: Any) -> Finding:
        site, memory = self.site(report.site), self.memory(report)
        message = (
            f"misaligned {site.action} of {memory.title}: the address must be a multiple of "
            f"{site.alignment}, and is {report.address % site.alignment} past one"
        )
        found = self.about("misaligned", message, report, memory, "misaligned")
        return replace(found, places=(self.here(report, site.action),))

    def _unwritten(self, report: Any) -> Finding:
        shuffle = self.site(report.site).action == "shuffle"
        places = [self.here(report, "shuffle" if shuffle else "")]
        use = self.place(report.other_site, report.block, report.thread, "the value is used")
        if shuffle:
            message = f"a shuffle reads lane {report.address}, which takes no part in it"
            return Finding("mask", message, (*places,), self.cure("source"))
        memory = self.memory(report)
        message = f"read of {memory.title} where nothing has written"
        remedy = "unset shared" if self.is_shared(report) else "unset global"
        found = self.about("uninitialized", message, report, memory, remedy)
        return found if use.line == found.line else replace(found, places=(*places, use))

    def _race(self, report: Any) -> Finding:
        scope = report.size
        memory, shared = self.memory(report), self.is_shared(report)
        sides = [
            self.place(report.other_site, report.other_block, report.other_thread),
            self.here(report),
        ]
        actions = [self.site(number).action for number in (report.other_site, report.site)]
        if sides[0].line > sides[1].line:
            sides.reverse()
            actions.reverse()
        what = "writes of different values" if actions == ["write"] * 2 else " and ".join(actions)
        message = f"data race on {memory.title} between {_BETWEEN[scope]}: {what}"
        remedy = self.cure(self._race_cure(report, actions), shared)
        where = memory.at(report.address)
        return Finding("race", message, (*sides,), remedy, None, memory.variable, where)

    def _race_cure(self, report: Any, actions: list[str]) -> str:
        pair = {report.site, report.other_site}
        reach = "grid" if report.size == 2 else "block"
        if any(number & 7 in _ATOMIC for number in pair):
            return "mixed"
        if self.code.notes["hands_off"]:
            return f"{reach} hand-off"
        on_line = {
            (self.site(r.site).action, self.site(r.other_site).action)
            for r in self.reports
            if r.fault == Fault.RACE
            and {self.site(n)[:2] for n in (r.site, r.other_site, *pair)} == {self.site(r.site)[:2]}
        }
        if {("write", "write"), ("read", "write")} <= on_line:
            return "update"
        if actions == ["write"] * 2:
            return "grid writes" if reach == "grid" else "writes"
        return "warp race" if report.size == 0 else f"{reach} race"

    def _other_barrier(self, report: Any) -> Finding:
        other = self.place(report.other_site, report.block, report.other_thread, "waiting")
        places = self.here(report, "waiting"), other
        message = "threads of one block wait at different barriers"
        return Finding("barrier", message, places, self.cure("barrier"))

    def _skipped_barrier(self, report: Any) -> Finding:
        thread = _index(report.other_thread, self.code.entry.description.layout.block)
        message = f"only some threads of the block reach this barrier: thread {thread} passes it by"
        return Finding("barrier", message, (self.here(report, "waiting"),), self.cure("barrier"))

    def _not_in_mask(self, report: Any) -> Finding:
        action, lane = self.site(report.site).action, report.thread % 32
        message = f"lane {lane} calls a {action} whose mask {report.address:#010x} leaves it out"
        return Finding("mask", message, (self.here(report, action),), self.cure("mask"))

    def _absent_lane(self, report: Any) -> Finding:
        action, (callers, mask) = self.site(report.site).action, divmod(report.address, 1 << 32)
        message = f"a {action}'s mask is {mask:#010x}, but the lanes that join are {callers:#010x}"
        return Finding("mask", message, (self.here(report, action),), self.cure("mask"))

    def _runaway(self, report: Any) -> Finding:
        message = "the launch was stopped, since one block made millions of bad accesses"
        return Finding("limit", message, (self.here(report),), self.cure("bounds"))

    def _forgetful(self, report: Any) -> Finding:
        message = "the launch outgrew the checker's tables, so some races may have gone unseen"
        return Finding("limit", message, (), self.cure("limit"))
