"""One launch of a benchmark kernel: its shape, its arguments and the results that it must give."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

i32, u32, f32, u8 = np.int32, np.uint32, np.float32, np.uint8


@dataclass(frozen=True)
class Expected:
    """What an array must hold, in any shape of the same size. A NaN is met by a NaN only."""

    values: NDArray[Any]
    atol: float = 0
    rtol: float = 0
    misses: float = 0  # the share that may differ, where rounding can flip a comparison

    def check(self, actual: NDArray[Any], label: str) -> None:
        actual = actual.reshape(self.values.shape)
        if self.atol or self.rtol:
            right = np.isclose(actual, self.values, self.rtol, self.atol, equal_nan=True)
        else:
            right = (actual == self.values) | ((actual != actual) & (self.values != self.values))
        wrong = right.size - np.count_nonzero(right)
        if wrong > self.misses * right.size:
            first = tuple(map(int, np.unravel_index(np.argmin(right), right.shape)))
            raise AssertionError(
                f"{label}: {wrong} of {right.size} values are wrong; "
                f"the first, at {first}, is {actual[first]} instead of {self.values[first]}"
            )


@dataclass(frozen=True)
class Case:
    """A launch that takes the same time when it is repeated on its own results."""

    grid: tuple[int, ...]  # blocks, x first
    block: tuple[int, ...]  # threads per block, x first
    args: list[Any]  # NumPy arrays and scalars, in kernel order
    expected: dict[int, Expected]  # by position in `args`

    def check(self, args: Sequence[Any]) -> None:
        """Raise AssertionError unless `args` are as exactly one launch must leave them."""
        for position, expected in self.expected.items():
            expected.check(np.asarray(args[position]), f"argument {position}")


def blocks(n: int, per_block: int) -> int:
    return -(-n // per_block)


def uniform(seed: int, *shape: int, low: float = -1, high: float = 1) -> NDArray[np.float32]:
    return np.random.default_rng(seed).random(shape, f32) * f32(high - low) + f32(low)


def integers(seed: int, *shape: int, below: int, dtype: Any = i32) -> NDArray[Any]:
    return np.asarray(np.random.default_rng(seed).integers(0, below, shape, dtype))


def poison(*shape: int, dtype: Any = f32) -> NDArray[Any]:
    """An output array in which any element that the kernel leaves out is noticed."""
    return np.full(shape, np.nan if np.dtype(dtype).kind == "f" else np.iinfo(dtype).max, dtype)


def sparse_rows(rows: int, longest: int) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """A square pattern in compressed rows: each row's start, and each entry's column and row.

    Rows have 0 to `longest` entries, scattered near the diagonal as in a mesh.
    """
    lengths = integers(101, rows, below=longest + 1)
    owner = np.repeat(np.arange(rows, dtype=i32), lengths)
    columns = (owner + integers(102, owner.size, below=4000) - 2000) % rows
    return np.append(0, np.cumsum(lengths)).astype(i32), columns, owner


def windows(image: NDArray[Any], side: int) -> list[NDArray[Any]]:
    """The image as each cell of a square stencil sees it, row by row."""
    views = np.lib.stride_tricks.sliding_window_view(image, (side, side), axis=(0, 1))
    return [views[..., row, col] for row in range(side) for col in range(side)]
