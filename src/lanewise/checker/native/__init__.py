"""What instrumented kernels, the C in this folder and Python agree on, and the loaded C.

The C does only what must happen at every access. Its enums and structs are made from these lists.
"""

import ctypes
import functools
from enum import IntEnum, IntFlag, auto
from pathlib import Path
from typing import Any

from lanewise.backends.cpu import services


class Access(IntEnum):
    """How an instruction touches memory. It is the low three bits of a site's number."""

    READ = 0
    WRITE = 1
    UPDATE = 2  # an atomic operation or store
    POLL = 3  # a read that expects company: of a flag, or ahead of a compare-and-swap
    VOLATILE_READ = 4
    VOLATILE_WRITE = 5


_CONFLICTS = {
    frozenset(pair)
    for pair in [
        (Access.READ, Access.UPDATE),
        (Access.READ, Access.VOLATILE_WRITE),
        (Access.VOLATILE_READ, Access.VOLATILE_WRITE),
        (Access.VOLATILE_WRITE, Access.VOLATILE_WRITE),
    ]
}
"""Besides these, a plain write conflicts with everything."""

MAX_SITES = 1 << 14
THREAD_SHIFT = 40  # of the calling thread's number, in a tag or beside a site
TAINT_SHIFT = 48
"""A value that nothing wrote carries a taint: the read's site, above the address that it read."""


class Trait(IntFlag):
    """The bits of an access's tag above its site, size and alignment."""

    OBSERVES = 1 << 32  # the thread acts on what other threads' atomics left here
    COMPARES = auto()  # a compare-and-swap
    REPLACES = auto()  # an atomic that does not depend on the old value
    COPIES = auto()  # one piece of a struct's copy, which may be padding


def tag(site: int, size: int, alignment: int, traits: Trait) -> int:
    return site | size << 20 | (alignment - 1) << 24 | traits


class Fault(IntEnum):
    OUTSIDE = 1
    SUBSCRIPT = auto()
    PADDING = auto()
    FREED = auto()
    MISALIGNED = auto()
    UNWRITTEN = auto()
    RACE = auto()
    OTHER_BARRIER = auto()
    SKIPPED_BARRIER = auto()
    NOT_IN_MASK = auto()
    ABSENT_LANE = auto()
    RUNAWAY = auto()
    FORGETFUL = auto()


class Question(IntEnum):
    """What the checker's C asks of Python."""

    REGION = 0
    MALLOCED = 1
    FREEING = 2


def _record(words: str) -> Any:
    fields = [(word, ctypes.c_uint64) for word in words.split()]
    return type(
        "Record", (ctypes.Structure,), {"_fields_": fields, "macro": ",".join(words.split())}
    )


Region = _record("start size base history heads words written width pitch freed read_only")
"""A global allocation's shadow. `history` is three planes of `words` records, and `heads` one."""

Report = _record(
    "fault site other_site count block thread other_block other_thread address start size shared"
)
"""The first of the faults that share their first three words, and how many there were."""

Cost = _record("requests lanes actual ideal steady shared first next_x next_y")
"""A profiled site's totals, and where three neighbouring threads first went."""

Answer = ctypes.CFUNCTYPE(ctypes.c_uint64, ctypes.c_uint64, ctypes.c_uint64)


def _load(name: str, exports: list[str], **macros: object) -> Any:
    return services.runtime().extend(Path(__file__).with_name(name), macros, exports)


class Checker:
    """check.c. It serves one launch at a time."""

    def __init__(self) -> None:
        conflicts = sum(1 << 8 * a + b for a in Access for b in Access if {a, b} in _CONFLICTS)
        enums = {"ACCESSES": Access, "TRAITS": Trait, "FAULTS": Fault, "QUESTIONS": Question}
        library = _load(
            "check.c",
            ["lw_check_watch", "lw_check_begin", "lw_check_end"],
            **{k: ",".join(f"{e.name}={e.value}ull" for e in enum) for k, enum in enums.items()},
            CONFLICTS=f"{conflicts}ull",
            TAINT_SHIFT=TAINT_SHIFT,
            THREAD_SHIFT=THREAD_SHIFT,
            REGION_WORDS=Region.macro,
            REPORT_WORDS=Report.macro,
        )
        self.watch: int = library["lw_check_watch"]
        self.begin = ctypes.CFUNCTYPE(ctypes.c_int, Answer)(library["lw_check_begin"])
        self._end = ctypes.CFUNCTYPE(ctypes.POINTER(Report))(library["lw_check_end"])

    def end(self) -> list[Any]:
        """The launch's reports, which last until the next one begins."""
        reports, found = self._end(), list[Any]()
        while reports[len(found)].fault:
            found.append(reports[len(found)])
        return found


checker = functools.cache(Checker)


@functools.cache
def profiler() -> ctypes.c_void_p:
    """Loads profile.c, and returns its pointer to the running launch's array of `Cost`."""
    library = _load("profile.c", ["lw_costs"], COST_WORDS=Cost.macro)
    return ctypes.c_void_p.from_address(library["lw_costs"])
