"""Tells the checker what a whole program's host code does with device memory."""

import ctypes
from collections.abc import Callable
from ctypes import c_char_p, c_int, c_size_t, c_void_p

from lanewise.backends.interface import Extent
from lanewise.checker.check import Check, bad_free
from lanewise.checker.cures import cure
from lanewise.checker.explain import Memory, host_place
from lanewise.checker.findings import Finding
from lanewise.checker.memory import Allocation, Bytes
from lanewise.checker.session import Session
from lanewise.errors import KernelFault
from lanewise.programs import observer
from lanewise.programs.console import libc, split_place
from lanewise.programs.observer import Box

_STARTS_BLANK = ("device", "buffer")  # the host writes the other kinds unseen
_LARGEST_STRUCT = 64  # bytes; a copy of up to so many may end in padding
_Trespass = ctypes.CFUNCTYPE(None, c_size_t, c_char_p, c_int)
_Overrun = ctypes.CFUNCTYPE(None, c_size_t, c_size_t, c_char_p, c_int)


class SessionObserver(observer.Observer):
    def __init__(self, session: Session, at_exit: Callable[[], None]) -> None:
        self._session, self._at_exit = session, at_exit

    def install(self) -> None:
        observer.current, self._session.caller = self, observer.place

    def exiting(self, status: int) -> int:
        self._at_exit()
        return status


class CheckObserver(SessionObserver):
    guards_memory = True

    def __init__(self, check: Check, at_exit: Callable[[], None]) -> None:
        super().__init__(check, at_exit)
        self._check = check
        self._live: dict[int, Allocation] = {}
        self._handlers = {
            "lanewise_on_trespass": _Trespass(self._trespassed),
            "lanewise_on_overrun": _Overrun(self._overran),
        }

    def starting(self) -> None:
        for name, handler in self._handlers.items():
            c_void_p.in_dll(libc, name).value = ctypes.cast(handler, c_void_p).value

    def allocated(self, allocation: observer.Allocation) -> None:
        if allocation.kind == "registered":
            return
        with self._check.lock:
            known = self._check.allocations.find(allocation.address)
            if known is None or known.freed:  # a graph's memory comes back at the same address
                made_at = known.made_at if known else observer.place()
                known = Allocation(allocation.address, allocation.nbytes, made_at, keep=allocation)
                self._check.allocations.add(known)
            elif self._live.get(allocation.address) is known:
                return
            known.width, known.pitch = allocation.width, allocation.pitch
            known.blank = allocation.kind in _STARTS_BLANK
            if allocation.kind != "internal":
                self._live[allocation.address] = known
            if allocation.kind == "device":
                libc.lanewise_guard(c_size_t(known.address), c_size_t(known.address + known.nbytes))

    def _overran(self, size: int, room: int, place: bytes, writes: int) -> None:
        action = "write" if writes else "read"
        message = f"a copy {action}s {size:,} bytes where the host's array has {room:,}"
        with self._check.lock:
            places = host_place(split_place(place), "copied")
            self._check.add(Finding("out-of-bounds", message, places, cure("host size")))

    def _trespassed(self, address: int, place: bytes, writes: int) -> None:
        """Only an allocation's first use is reported, which is where a GPU's host would crash."""
        with self._check.lock:
            libc.lanewise_unguard(c_size_t(address))
            known = self._check.allocations.find(address)
            if known and not known.freed:
                action = "write" if writes else "read"
                message = f"host code {action}s device memory, which crashes with a real GPU"
                places = host_place(split_place(place), action)
                where = Memory.of(known).at(address)
                remedy = cure("device pointer")
                self._check.add(Finding("device-pointer", message, places, remedy, memory=where))
                known.set_whole()  # what else the host writes here goes unseen

    def freed(self, allocation: observer.Allocation) -> None:
        with self._check.lock:
            if known := self._live.pop(allocation.address, None):
                libc.lanewise_unguard(c_size_t(known.address))
                known.keep = allocation
                self._check.allocations.free(known, observer.place())

    def bad_free(self, address: int) -> None:
        with self._check.lock:
            known = self._check.allocations.find(address)
            self._check.add(bad_free(address, known, host_place(observer.place(), "free")))

    def copied(self, target: Box, source: Box, extent: Extent) -> None:
        with self._check.lock:
            self._check.allocations.wrote(self._bytes(target, extent), self._bytes(source, extent))
            find = self._check.allocations.find
            if (
                extent[1:] == (1, 1)
                and (known := find(source.address))
                and not find(target.address)
            ):
                self._note_unwritten_end(known, source.address - known.address, extent.width)

    def _note_unwritten_end(self, known: Allocation, start: int, size: int) -> None:
        """A result whose end is missing is the mark of too few threads. Other gaps are common."""
        if not known.blank or known.pitch:
            return
        written = known.written()[start : start + size]
        done = int(written.argmin())
        if not written[done:].any() and (done == 0 or size > _LARGEST_STRUCT):
            part = f"the last {size - done:,}" if done else "any"
            message = (
                f"nothing has written {part} of the {size:,} bytes that are copied to the host"
            )
            where = Memory.of(known).at(known.address + start + done)
            places = host_place(observer.place(), "copied")
            self._check.add(Finding("short-result", message, places, cure("short"), memory=where))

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

    def refused(self, message: str) -> None:
        with self._check.lock:
            places = host_place(observer.place(), "called")
            self._check.add(Finding("refused", message, places, cure("refused")))

    def faulted(self, fault: KernelFault) -> None:
        """The check has it as a finding."""

    def exiting(self, status: int) -> int:
        for known in self._live.values():
            if not known.freed:
                places = host_place(known.made_at, "allocated")
                message = f"{known.nbytes:,} bytes were never freed"
                self._check.add(Finding("leak", message, places, cure("leak")))
        return super().exiting(status)
