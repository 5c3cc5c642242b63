"""What OpenCL's objects share: handles, reference counts and queries."""

import struct
import threading
from collections.abc import Mapping
from functools import partial
from typing import Any, ClassVar, Self

from lanewise.programs.declarations import C, CData, ffi, give
from lanewise.programs.handles import Handles
from lanewise.programs.opencl.errors import ClError, require

_counting = threading.RLock()


class Object:
    """An object holds a reference to its parent, so that the parent's handle stays valid."""

    live: ClassVar[Handles[Any]]

    def __init_subclass__(cls, invalid: str) -> None:
        cls.live = Handles(partial(ClError, f"INVALID_{invalid}"))

    def __init__(self, parent: "Object | None" = None) -> None:
        self.references = 1
        self.parent = parent
        if parent:
            parent.retain(parent.handle)
        self.handle: int = self.live.add(self)

    @classmethod
    def get(cls, handle: int) -> Self:
        found: Self = cls.live[handle]
        return found

    @classmethod
    def retain(cls, handle: int) -> None:
        with _counting:
            cls.live[handle].references += 1

    @classmethod
    def release(cls, handle: int) -> None:
        with _counting:
            thing = cls.get(handle)
            thing.references -= 1
            if thing.references:
                return
            cls.live.remove(handle)
        thing.destroy()
        if thing.parent and thing.parent.handle in thing.parent.live:
            thing.parent.release(thing.parent.handle)

    def destroy(self) -> None:
        """The last reference has gone."""


def uint(number: int) -> bytes:
    """A cl_uint, a cl_int or a cl_bool."""
    return struct.pack("I", number & 0xFFFFFFFF)


def words(*numbers: int) -> bytes:
    """Values of 64 bits: sizes, handles, bit fields."""
    return struct.pack(f"{len(numbers)}Q", *numbers)


def text(string: str) -> bytes:
    return string.encode(errors="surrogateescape") + b"\0"


def answer(prefix: str, known: Mapping[str, bytes], name: int, *out: Any) -> None:
    """Answers a query from the values of the constants `CL_<prefix><key>`."""
    value = next((v for key, v in known.items() if getattr(C, f"CL_{prefix}{key}") == name), None)
    if value is None:
        raise ClError
    room, where, size = out
    if where:
        require(room >= len(value))
        ffi.memmove(ffi.cast("char *", where), value, len(value))
    give(size, len(value))


def give_list(handles: list[int], room: int, out: CData, count: CData) -> None:
    require((room > 0) if out else count)
    if out:
        out[0 : min(room, len(handles))] = handles[:room]
    give(count, len(handles))


def zero_terminated(properties: CData) -> list[tuple[int, int]]:
    """The names and values in a list of properties."""
    pairs: list[tuple[int, int]] = []
    while properties and properties[2 * len(pairs)]:
        pairs.append((properties[2 * len(pairs)], properties[2 * len(pairs) + 1]))
    return pairs
