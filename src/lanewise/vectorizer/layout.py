"""Which thread of a block runs in which lane.

A vector holds `rows` rows of `length` lanes. The lanes of a row are neighbours along one axis of
the block, so an address that follows that axis is a scalar base per row plus constant offsets.
Numbering all lanes of all the block's vectors in order gives each thread its *slot*.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from lanewise.ir.types import power_of_two, round_up

WARP = 32
Dim3 = tuple[int, int, int]


class Layout(NamedTuple):
    block: Dim3
    axis: int
    length: int
    rows: int
    pitch: int  # slots from one line of threads along `axis` to the next

    @property
    def lanes(self) -> int:
        return self.length * self.rows

    @property
    def slots(self) -> int:
        return self.pitch * math.prod(self.block) // self.block[self.axis]

    @property
    def vectors(self) -> int:
        return -(-self.slots // self.lanes)

    @property
    def full(self) -> bool:
        """Whether every lane of every vector holds a thread."""
        return self.vectors * self.lanes == math.prod(self.block)

    @property
    def aligned(self) -> bool:
        """Whether each row stays within one line of threads."""
        return self.pitch % self.length == 0

    def digit(self, axis: int) -> tuple[int, int]:
        """The thread index along `axis` is `slot // divisor % modulus`."""
        if axis == self.axis:
            return 1, self.pitch
        return self.pitch * (self.block[1 - self.axis] if axis == 2 else 1), self.block[axis]

    def thread(self, slot: int) -> Dim3:
        x, y, z = (slot // divisor % modulus for divisor, modulus in map(self.digit, range(3)))
        return x, y, z


def block_limit(extent: int, huge: bool) -> int:
    """The most blocks along an axis. Unless the grid is `huge`, global thread ids fit an int."""
    return (1 << 31) - 1 if huge else ((1 << 31) - 1024) // extent


def longest_row(extent: int) -> int:
    """The longest row that wastes at most a quarter of its lanes, or failing that, the shortest."""
    lengths = [n for n in (64, 32, 16, 8) if 4 * extent >= 3 * round_up(extent, n)]
    return lengths[0] if lengths else min(power_of_two(extent), 16 if extent > 8 else 8)


def padded(extent: int) -> int:
    """No layout gives a lane, even an idle one, a thread index at or above this."""
    return round_up(extent, max(longest_row(extent), WARP if extent > WARP else 1))


def single(block: Dim3) -> Layout:
    return Layout(block, 0, 1, 1, block[0])


def tiled(block: Dim3, axis: int, length: int, lanes: int) -> Layout:
    """Rows of at most `length` lanes, as many as fill `lanes` or the block."""
    length = min(length, lanes, longest_row(block[axis]))
    one_row = Layout(block, axis, length, 1, round_up(block[axis], length))
    return one_row._replace(rows=min(lanes // length, power_of_two(one_row.vectors), 4))


def linear(block: Dim3, lanes: int) -> Layout:
    """Threads in the order that a GPU numbers them, whether or not lines end inside a vector."""
    if block[1] * block[2] == 1 and block[0] > WARP:
        return Layout(block, 0, lanes, 1, round_up(block[0], lanes))
    length = min(block[0] & -block[0], lanes)
    if length >= 8:
        return Layout(block, 0, length, lanes // length, block[0])
    return Layout(block, 0, lanes, 1, block[0])
