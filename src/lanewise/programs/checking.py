"""Tells the checker what a whole program's host code does with device memory."""

from collections.abc import Callable

from lanewise.backends.interface import Extent
from lanewise.checker.check import Check, bad_free
from lanewise.checker.cures import cure
from lanewise.checker.explain import host_place
from lanewise.checker.findings import Finding
from lanewise.checker.memory import Allocation, Bytes
from lanewise.checker.session import Session
from lanewise.errors import KernelFault
from lanewise.programs import observer
from lanewise.programs.observer import Box

_STARTS_BLANK = ("device", "buffer")  # the host writes the other kinds unseen


class SessionObserver(observer.Observer):
    def __init__(self, session: Session, at_exit: Callable[[], None]) -> None:
        self._session, self._at_exit = session, at_exit

    def install(self) -> None:
        observer.current, self._session.caller = self, observer.place

    def exiting(self, status: int) -> int:
        self._at_exit()
        return status


class CheckObserver(SessionObserver):
    def __init__(self, check: Check, at_exit: Callable[[], None]) -> None:
        super().__init__(check, at_exit)
        self._check = check
        self._live: dict[int, Allocation] = {}

    def allocated(self, allocation: observer.Allocation) -> None:
        with self._check.lock:
            known = self._check.allocations.find(allocation.address)
            if known and allocation.kind != "registered":
                known.width, known.pitch = allocation.width, allocation.pitch
                known.blank = allocation.kind in _STARTS_BLANK
                if allocation.kind != "internal":
                    self._live[allocation.address] = known

    def freed(self, allocation: observer.Allocation) -> None:
        with self._check.lock:
            if known := self._live.pop(allocation.address, None):
                known.keep = allocation
                self._check.allocations.free(known, observer.place())

    def bad_free(self, address: int) -> None:
        with self._check.lock:
            known = self._check.allocations.find(address)
            self._check.add(bad_free(address, known, host_place(observer.place(), "free")))

    def copied(self, target: Box, source: Box, extent: Extent) -> None:
        with self._check.lock:
            self._check.allocations.wrote(self._bytes(target, extent), self._bytes(source, extent))

    def written(self, target: Box, extent: Extent) -> None:
        with self._check.lock:
            self._check.allocations.wrote(self._bytes(target, extent))

    def _bytes(self, box: Box, extent: Extent) -> Bytes:
        known = self._check.allocations.find(box.address)
        if known and known.freed:
            places = host_place(observer.place(), "used") + host_place(known.freed_at, "freed")
            message = "a copy or fill uses memory after it was freed"
            self._check.add(Finding("use-after-free", message, places, cure("freed")))
        return Bytes(box.address, extent[::-1], (box.slice_pitch, box.row_pitch, 1))

    def faulted(self, fault: KernelFault) -> None:
        """The check has it as a finding."""

    def exiting(self, status: int) -> int:
        for known in self._live.values():
            if not known.freed:
                places = host_place(known.made_at, "allocated")
                message = f"{known.nbytes:,} bytes were never freed"
                self._check.add(Finding("leak", message, places, cure("leak")))
        return super().exiting(status)
