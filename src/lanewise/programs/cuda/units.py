"""The kernels and variables of a program's CUDA files, by their addresses in host code."""

import ctypes
import re
import threading
from collections.abc import Callable

from lanewise.backends.cpu.library import Library
from lanewise.programs import clock, device_link
from lanewise.programs.cuda.errors import despite_faults, require
from lanewise.programs.declarations import CData, ffi

_MANAGED = re.compile(r'^@(\S+) = .*, section "lanewise_managed"', re.MULTILINE)


class Unit:
    """Device code that is loaded together: one file's, or that of files that use each other."""

    def __init__(self, ir: str) -> None:
        self.ir = ir
        self.managed = set(_MANAGED.findall(ir)) if "lanewise_managed" in ir else set()
        self.may_poll = "load volatile" in ir or "load atomic" in ir
        self.storage: dict[str, int] = {}  # managed variables live where host code has them
        self._library: Library | None = None
        self._lock = threading.Lock()

    def library(self) -> Library:
        with self._lock:
            if self._library is None:
                with clock.stopped():
                    self._library = Library(self.ir, storage=self.storage)
            return self._library

    def unload(self) -> None:
        self._library = None


_units: list[Unit] = []  # one for each source file
kernels: dict[int, tuple[Unit, str]] = {}
variables: dict[int, tuple[Unit, str]] = {}
before_launch: dict[int, Callable[[], None]] = {}
on_reset: list[Callable[[], None]] = []


def prepare(sources: list[str]) -> None:
    """Takes each source file's IR, before the program is loaded."""
    if sum(map(bool, sources)) > 1 and device_link.depend_on_each_other(sources):
        _units[:] = [Unit(device_link.link(sources))] * len(sources)
    else:
        _units[:] = map(Unit, sources)


def reset() -> None:
    before_launch.clear()
    for forget in on_reset:
        forget()
    for unit in _units:
        unit.unload()


def variable(shadow: int) -> tuple[int, int]:
    """The address and size of the device variable that host code knows by this address."""
    require(shadow in variables, "InvalidSymbol")
    unit, symbol = variables[shadow]
    return unit.library().variable(symbol)


def _find(handle: int, name: CData) -> tuple[Unit, str]:
    unit, symbol = _units[handle - 1], ffi.string(name).decode()
    private = device_link.private_name(symbol, handle - 1)
    linked = len(_units) > 1 and _units[0] is _units[1]
    return unit, private if linked and f"@{private}" in unit.ir else symbol


@despite_faults
def __cudaRegisterFatBinary(wrapper: int) -> int:
    """In place of GPU code, the wrapper points to the file's number, after two 32-bit fields."""
    return int(ctypes.c_char_p.from_address(wrapper + 8).value or b"") + 1


@despite_faults
def __cudaRegisterFunction(handle: int, stub: int, name: CData) -> None:
    kernels[stub] = _find(handle, name)


@despite_faults
def __cudaRegisterVar(handle: int, shadow: int, name: CData) -> None:
    unit, symbol = variables[shadow] = _find(handle, name)
    if symbol in unit.managed:
        unit.storage[symbol] = shadow


__cudaRegisterTexture = __cudaRegisterVar


@despite_faults
def __cudaRegisterFatBinaryEnd(handle: int) -> None:
    unit = _units[handle - 1]
    if unit.storage and (unit.storage.keys() == unit.managed or _units.count(unit) == 1):
        unit.library()  # gives the variables their initial values


@despite_faults
def __cudaUnregisterFatBinary(handle: int) -> None:
    """Another file's destructors may still use this one's kernels."""


def cudaGetSymbolAddress(pointer: CData, symbol: int) -> None:
    pointer[0] = variable(symbol)[0]


def cudaGetSymbolSize(size: CData, symbol: int) -> None:
    size[0] = variable(symbol)[1]
