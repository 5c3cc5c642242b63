"""`with lanewise.check():`."""

import ctypes
import functools
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from lanewise.backends.cpu import allocations as registry
from lanewise.backends.cpu import heap
from lanewise.backends.cpu.entry import Tool
from lanewise.checker import native, shadows
from lanewise.checker.cures import cure
from lanewise.checker.explain import Explainer, host_place
from lanewise.checker.findings import Finding, Findings, Place
from lanewise.checker.memory import Allocation, Allocations, Bytes
from lanewise.checker.native import Question
from lanewise.checker.session import Code, Session, make_tool, source_line
from lanewise.errors import KernelFault, OutOfMemory

_HELD_BLOCKS, _LARGEST_HELD = 1024, 1 << 16  # of those that kernels free


class CheckFailed(KernelFault):
    """A check found errors. The attributes besides `findings` are those of the first."""

    def __init__(self, findings: list[Finding]) -> None:
        first = findings[0]
        place = vars(first.places[0]) if first.places else {}
        where = {name: place.get(name) for name in ("file", "line", "block", "thread")}
        super().__init__(first.message, kernel=first.kernel, **where)
        self.findings = findings
        self.args = (findings,)

    def __str__(self) -> str:
        count = len(self.findings)
        return "\n\n".join([f"{count} error{'s' * (count > 1)}", *map(str, self.findings)])


class Check(Session):
    """Checks the kernels that are launched on the cpu device inside its `with` block."""

    def __init__(self, raises: bool = True) -> None:
        super().__init__()
        self.raises = raises
        self.allocations = Allocations()
        self._found = Findings()
        self._held: deque[int] = deque()
        self._last: Code | None = None

    @property
    def findings(self) -> list[Finding]:
        """Errors, then notes, without those that a comment silences."""
        return [finding for finding in self._found.all() if not finding.silenced]

    @property
    def silenced(self) -> list[Finding]:
        return [finding for finding in self._found.all() if finding.silenced]

    def add(self, finding: Finding) -> None:
        if self._found.add(finding):
            self.on_news()

    def take_errors(self) -> list[Finding]:
        """The errors that have not been raised already. The check then starts afresh."""
        errors, self._found = self._unraised_errors(), Findings()
        return errors

    def _unraised_errors(self) -> list[Finding]:
        return [f for f in self.findings if f.severity == "error" and not f.raised]

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        super().__exit__(kind, error, traceback)
        self.resume()
        if self.raises and (errors := self._unraised_errors()):
            if error is None:
                raise CheckFailed(errors)
            error.add_note(f"\nlanewise.check() found {CheckFailed(errors)}")

    def resume(self) -> None:
        self.allocations = Allocations()
        while self._held:
            heap.free(self._held.pop())

    def allocated(self, memory: Any, nbytes: int) -> None:
        with self.lock:
            made = Allocation(memory.buffer.address, nbytes, self.caller(), keep=memory.buffer)
            self.allocations.add(made, owner=memory)

    def wrote(self, target: NDArray[Any], source: NDArray[Any] | None = None) -> None:
        with self.lock:
            self.allocations.wrote(Bytes.of(target), None if source is None else Bytes.of(source))

    def faulted(self, error: BaseException) -> None:
        if not isinstance(error, KernelFault):
            return
        where = error.file or "", error.line or 0
        text = source_line(*where, self._last.entry.texts if self._last else {})
        places = (Place(*where, text, "fault", error.block, error.thread),) if error.line else ()
        outside = isinstance(error, IndexError)
        kernel = self._last.name if self._last else error.kernel
        remedy = cure("bounds" if outside else "fault")
        kind: Any = "out-of-bounds" if outside else "fault"
        self.add(Finding(kind, error.message, places, remedy, kernel, raised=True))

    @staticmethod
    @functools.cache
    def tool() -> Tool:
        return make_tool("Checked", "check", native.checker().watch)

    def run(self, code: Code, launch: Callable[[bytes], None], arguments: bytes) -> None:
        self._last, checker = code, native.checker()
        running = _Launch(self, code, arguments)
        answer = native.Answer(running.answer)
        if not checker.begin(answer):
            raise OutOfMemory("the checker cannot reserve address space for its tables")
        try:
            launch(arguments + running.shadows.limits(len(arguments)))
        except KernelFault as fault:
            self.faulted(fault)
            raise
        finally:
            running.finish(checker.end())


class _Launch:
    """Answers the questions of one running launch."""

    def __init__(self, check: Check, code: Code, packed: bytes) -> None:
        self.check, self.code, self.allocations = check, code, check.allocations
        self.arguments = shadows.unpack(code, packed)
        self.shadows = shadows.Shadows(self.allocations, code, self.arguments)
        self.failure: Exception | None = None

    def explainer(self) -> Explainer:
        return Explainer(self.code, self.arguments, self.allocations, self.check.caller())

    def answer(self, question: int, address: int) -> int:
        try:
            if question == Question.REGION:
                self.shadows.describe(native.Region.from_address(address))
                return 0
            site, block, size_or_block, thread = (ctypes.c_uint64 * 4).from_address(address)
            if question == Question.FREEING:
                return self._freeing(site, block, size_or_block, thread)
            self.allocations.add(Allocation(block, size_or_block, self.code.sites[site >> 3][:2]))
        except Exception as error:  # it cannot pass through C
            self.failure = error
        return 0

    def _freeing(self, site: int, address: int, block: int, thread: int) -> int:
        known, held = self.allocations.find(address), self.check._held
        if known is None and (found := registry.find(address)) and found[0] == address:
            return address  # from before the check
        if known is None or known.address != address or known.freed or known.keep:
            place = self.explainer().place(site, block, thread, "free")
            self.check.add(replace(bad_free(address, known, (place,)), kernel=self.code.name))
            return 0
        self.allocations.free(known, self.code.sites[site >> 3][:2])
        self.shadows.forget(address)
        held.append(address)
        if known.nbytes > _LARGEST_HELD:
            return held.pop()
        return held.popleft() if len(held) > _HELD_BLOCKS else 0

    def finish(self, reports: list[Any]) -> None:
        if reports:
            for finding in self.explainer().findings(reports):
                self.check.add(finding)
        for allocation in self.shadows.touched:
            allocation.settle()
        if self.failure:
            raise self.failure


def bad_free(address: int, known: Allocation | None, places: tuple[Place, ...]) -> Finding:
    if known and known.address == address and known.freed:
        places += host_place(known.freed_at, "first freed")
        return Finding("double-free", "memory is freed a second time", places, cure("double free"))
    message = "free of something that is no live allocation of this kind"
    if known and known.address != address:
        message = f"free of a pointer {address - known.address} bytes into an allocation"
    return Finding("bad-free", message, places, cure("bad free"), memory=f"address {address:#x}")


def check(*, raises: bool = True) -> Check:
    """Check the kernels launched in a `with` block, on the cpu device.

    The block raises `CheckFailed` at its end if there were errors, unless `raises` is false.
    Either way the context manager's `findings` lists them.
    """
    return Check(raises)
