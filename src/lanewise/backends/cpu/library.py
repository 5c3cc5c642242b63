"""A module's IR on the cpu device: owns its variables, and compiles its kernels on demand."""

from __future__ import annotations

import ctypes
import gc
import itertools
import json
import struct
import threading
import weakref
from collections.abc import Mapping
from typing import Any, NamedTuple

import llvmlite
import numpy as np

from lanewise import cache, settings
from lanewise.backends.cpu import allocations, services
from lanewise.backends.cpu.entry import Entry, Tool
from lanewise.errors import OutOfMemory
from lanewise.ir.types import round_up
from lanewise.vectorizer import abi, target
from lanewise.vectorizer.layout import Dim3, Layout

# A dropped kernel sits in reference cycles with some 200 KB of its linker's, which the collector
# does not count. Left to itself, it lets about 10 MB of them pile up between its full passes.
_LOADS_BETWEEN_COLLECTIONS = 100
_loads = itertools.count(1)


class Symbols(NamedTuple):
    kernels: dict[str, tuple[abi.Slot, ...]]
    variables: dict[str, int]  # sizes in bytes
    aliases: dict[str, str]  # for each pointer variable, the symbol that it starts out holding


class _Storage:
    """The memory of one variable, which kernels can find for as long as this object lives."""

    def __init__(self, size: int, address: int | None) -> None:
        self.size = size
        self.pointees: list[_Storage] = []
        if address is None:
            try:  # NumPy's zeros cost nothing until they are touched
                self.memory = np.zeros(size + 256 + abi.SLACK, np.uint8)
            except MemoryError:
                raise OutOfMemory(f"no memory for a variable of {size:,} bytes") from None
            address = round_up(self.memory.ctypes.data, 256)
        self.address = address
        allocations.register(address, size)
        weakref.finalize(self, allocations.unregister, address)


class Library:
    """`variables_from` is another compilation of the same source, whose variables this one shares.

    `storage` places the named variables at addresses of the caller's.
    """

    def __init__(
        self,
        ir: str,
        *,
        boundscheck: bool = True,
        variables_from: Library | None = None,
        storage: Mapping[str, int] | None = None,
    ) -> None:
        self._ir, self._boundscheck, self._places = ir, boundscheck, storage or {}
        compiler = cache.fingerprint("ir", "vectorizer")
        self._key = [compiler, llvmlite.__version__, cache.digest([ir])]
        kernels, images, aliases = json.loads(cache.fetch(["symbols", *self._key], self._survey))
        self._images = {name: abi.Image(*image) for name, image in images.items()}
        self.symbols = Symbols(
            {name: tuple(abi.Slot(*slot) for slot in slots) for name, slots in kernels.items()},
            {name: image.size for name, image in self._images.items() if image.public},
            aliases,
        )
        self._public: dict[str, _Storage] = variables_from._public if variables_from else {}
        self._constants: dict[str, _Storage] = {}
        self._entries: dict[tuple[abi.Request, Tool | None], Entry] = {}
        self._usual: dict[tuple[str, Dim3], Entry] = {}
        self.texts: dict[str, str] = {}  # sources that may be in no file, by name
        self._lock = threading.RLock()
        for name in self._places:
            self.variable(name)

    def _survey(self) -> bytes:
        from lanewise.vectorizer import llvm

        llvm.prepare()  # the cache has not met this module, so its kernels will be compiled
        from lanewise.vectorizer.variables import survey

        return json.dumps(survey(self._ir)).encode()

    def variable(self, symbol: str) -> tuple[int, int]:
        """The address and size of a `__device__` or `__constant__` variable."""
        with self._lock:
            storage = self._storage(symbol, self._images, {})
        return storage.address, storage.size

    def _storage(
        self, name: str, images: Mapping[str, abi.Image], own: dict[str, _Storage]
    ) -> _Storage:
        """`own` takes the constants that the optimizer made up for one kernel."""
        image = self._images.get(name) or images[name]
        home = (
            own if name not in self._images else self._public if image.public else self._constants
        )
        if name not in home:
            home[name] = storage = _Storage(image.size, self._places.get(name))
            data = bytes.fromhex(image.data)
            ctypes.memmove(storage.address, data, len(data))
            for offset, other, extra in image.pointers:
                pointee = self._storage(other, images, own)
                storage.pointees.append(pointee)
                ctypes.c_uint64.from_address(storage.address + offset).value = (
                    pointee.address + extra
                )
        return home[name]

    def entry(self, symbol: str, block: Dim3) -> Entry:
        if (symbol, block) not in self._usual:
            self._usual[symbol, block] = self._entry(self._request(symbol, block), None)
        return self._usual[symbol, block]

    def _entry(self, request: abi.Request, tool: Tool | None) -> Entry:
        with self._lock:
            if (request, tool) not in self._entries:
                self._entries[request, tool] = self._load(request, tool)
            return self._entries[request, tool]

    def _load(self, request: abi.Request, tool: Tool | None) -> Entry:
        def build() -> bytes:
            from lanewise.vectorizer.pipeline import compile_kernel

            code, description = (tool.compile if tool else compile_kernel)(self._ir, request)
            images = {n: None if n in self._images else i for n, i in description.images.items()}
            text = json.dumps(description._asdict() | {"images": images}).encode()
            return struct.pack("<Q", len(text)) + text + code

        if next(_loads) % _LOADS_BETWEEN_COLLECTIONS == 0 and gc.isenabled():
            gc.collect()
        packed = cache.fetch([tool.key if tool else "kernel", *self._key, repr(request)], build)
        end = 8 + struct.unpack_from("<Q", packed)[0]
        description = _decode(json.loads(packed[8:end]), self._images)
        own: dict[str, _Storage] = {}
        used = {name: self._storage(name, description.images, own) for name in description.images}
        addresses = {
            abi.symbol("variable", name): storage.address for name, storage in used.items()
        }
        more = [tool.library] if tool else []
        code = services.runtime().link(packed[end:], addresses, description.imports, *more)
        code.variables, code.size = used, len(packed) - end
        slots = self.symbols.kernels[request.kernel]
        return Entry(request, tool, slots, description, code, self.texts, self._entry)

    def _request(self, symbol: str, block: Dim3) -> abi.Request:
        return abi.Request(symbol, block, target.find(settings.cpu_target()), self._boundscheck)

    def stages(self, symbol: str, block: Dim3) -> dict[str, str]:
        """The text of each stage of a compile, in order."""
        from lanewise.vectorizer.pipeline import compile_kernel

        found = {"clang": self._ir}
        compile_kernel(self._ir, self._request(symbol, block), found.__setitem__)
        return found


def _decode(fields: dict[str, Any], known: Mapping[str, abi.Image]) -> abi.Description:
    def layout(block: list[int], *rest: int) -> Layout:
        return Layout((block[0], block[1], block[2]), *rest)

    fields["layout"] = layout(*fields["layout"])
    fields["rivals"] = [(layout(*each), close) for each, close in fields["rivals"]]
    fields["sites"] = [abi.Site(*site) for site in fields["sites"]]
    fields["images"] = {n: known.get(n) or abi.Image(*i) for n, i in fields["images"].items()}
    return abi.Description(**fields)
