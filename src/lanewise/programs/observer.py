"""Lets a tool, such as the checker, watch what a program does with the device."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from lanewise.programs.console import complain, complain_of_call
from lanewise.programs.console import place as place

if TYPE_CHECKING:
    from lanewise.backends.interface import Extent
    from lanewise.errors import KernelFault
    from lanewise.runtime.memory import Memory

# "pinned" and "registered" are host memory; "internal" holds the runtime's own records.
Kind = Literal["device", "managed", "pinned", "registered", "array", "buffer", "internal"]


class Allocation(NamedTuple):
    """Memory that a program asked for and kernels can reach."""

    address: int
    nbytes: int
    kind: Kind
    owner: "Memory | object"
    width: int = 0  # if it is pitched, the bytes of each row that are not padding
    pitch: int = 0


class Box(NamedTuple):
    """Where one side of a copy or a fill starts, and how its rows and slices are spaced."""

    address: int
    row_pitch: int = 0
    slice_pitch: int = 0


class Observer:
    """A tool overrides what it needs, and sets `current` before the program is built."""

    guards_memory = False  # whether host code is built with the tests of toolchain/guards.py

    def starting(self) -> None:
        """The bridge is loaded, and the program is about to be."""

    def allocated(self, allocation: Allocation) -> None:
        """New memory, whose contents are undefined unless it is "registered".

        Memory that is allocated in a stream's order is announced again when its turn comes.
        """

    def freed(self, allocation: Allocation) -> None:
        """Memory is about to be freed. Keeping `allocation` keeps it from being reused."""

    def bad_free(self, address: int) -> None:
        """The program tried to free something that is not a live allocation."""

    def copied(self, target: Box, source: Box, extent: "Extent") -> None:
        """A copy has been made. Either side may be ordinary host memory."""

    def written(self, target: Box, extent: "Extent") -> None:
        """A fill has been made, or the host has been let in to write."""

    def refused(self, message: str) -> None:
        """A call with wrong arguments did nothing. Most programs would go on to wrong results."""
        complain_of_call(message)

    def faulted(self, fault: "KernelFault") -> None:
        """A launch ended in a fault, which the program will get as an error code."""
        complain(str(fault))

    def exiting(self, status: int) -> int:
        """The program's destructors have run. Returns the status to exit with."""
        return status


current = Observer()
