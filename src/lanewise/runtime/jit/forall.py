"""Chooses the launch for `kernel.forall(shape)`."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from lanewise.language.elements import Plan
from lanewise.language.program import Launch
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.device import Device, current_device
from lanewise.runtime.kernel import Types, as_dim3
from lanewise.runtime.launcher import keywords_refused
from lanewise.runtime.transfers import overlap

if TYPE_CHECKING:
    from lanewise.runtime.jit.kernel import PythonKernel

REMEMBERED = 512  # shapes, for each kernel
_KEYED = Array | int | float | complex | np.number
_THREADS = 256  # more in a block gains nothing where threads do not cooperate
TYPICAL = Launch(block=(_THREADS, 1, 1))  # stands in before the real one is chosen
_PACKED_FROM = 1 << 20  # elements; with fewer, a thread each is needed to fill a GPU


class _Choice(NamedTuple):
    kernel: PythonKernel
    configuration: tuple[Any, ...]
    shape: tuple[int, ...]  # the arguments that go before the user's
    still_valid: Callable[[], bool] | None
    apart: frozenset[tuple[int, ...]] = frozenset()  # arguments that may overlap no other
    otherwise: Any = None  # the choice for when they do


class ForAll:
    def __init__(
        self, kernel: PythonKernel, shape: Any, threads: int, stream: StreamLike, shared_bytes: int
    ) -> None:
        rank = len(shape) if hasattr(shape, "__len__") else 1
        self.shape = as_dim3("shape of forall", shape, least=0)[:rank]
        self.kernel = kernel
        self.threads = as_dim3("tpb", (threads,), least=0)[0]
        self.stream = stream
        self.shared_bytes = shared_bytes
        self._choices: dict[Any, _Choice] = {}

    def launch(self, /, *arguments: Any, **named: Any) -> None:
        if named:
            raise keywords_refused(self.kernel.name, named)
        choice = self._choices.get(_key(arguments))
        if choice is None or (choice.still_valid and not choice.still_valid()):
            if 0 in self.shape:
                return
            device, staged = self.kernel.staged(arguments, self.stream)
            choice = self._choose(device, tuple(map(self.kernel.type_of, staged)))
            if len(self._choices) > REMEMBERED:
                self._choices.clear()
            if all(
                isinstance(a, _KEYED if choice.apart else _KEYED | np.ndarray) for a in arguments
            ):
                self._choices[_key(arguments)] = choice
        else:
            staged = list(arguments)
        if choice.apart and _overlaps(choice.apart, staged):
            choice = choice.otherwise
        choice.kernel[choice.configuration](*choice.shape, *arguments)

    def _choose(self, device: Device, kinds: Types) -> _Choice:
        axes = tuple(range(len(self.shape)))
        survey, still_valid = self.kernel.survey(device, kinds, self.shape)
        if not survey.independent:  # it sees the launch, so that must be as Numba would make it
            function = self.kernel.launcher(device, kinds, TYPICAL).specialization.function
            threads = self.threads or function.best_block_size(self.shared_bytes)
            return _Choice(
                self.kernel, self._launch_for(self.shape, threads, device), (), still_valid
            )
        axes = (survey.fastest, *(axis for axis in reversed(axes) if axis != survey.fastest))
        plain = self._planned(device, Plan(axes), still_valid)
        if not moves_packets(device) or survey.share == 1 or self.shape[0] < _PACKED_FROM:
            return plain
        packed = self._planned(device, Plan(axes, share=survey.share), still_valid)
        apart = frozenset((path[0] - 1, *path[1:]) for path in survey.written)
        return packed._replace(apart=apart, otherwise=plain)

    def _planned(
        self, device: Device, plan: Plan, still_valid: Callable[[], bool] | None
    ) -> _Choice:
        limits = device.properties
        extents = [-(-self.shape[axis] // plan.share) for axis in plan.axes]
        threads = self.threads or min(_THREADS, limits.max_threads_per_block)
        # Small blocks spread a short launch over all of a GPU.
        while moves_packets(device) and not self.threads and threads > 2 * limits.warp_size:
            if math.prod(extents) >= threads * limits.compute_units:
                break
            threads //= 2
        grid, *rest = self._launch_for(extents, threads, device)
        fitted = (grid[0], *map(min, grid[1:], limits.max_grid[1:]))
        kernel = self.kernel.with_plan(plan._replace(sweeps=fitted != grid))
        return _Choice(kernel, (fitted, *rest), self.shape, still_valid)

    def _launch_for(self, extents: Sequence[int], threads: int, device: Device) -> tuple[Any, ...]:
        """Blocks of that many threads, as long along x as the extents make useful."""
        block, left = [], threads
        for extent, limit in zip(extents, device.properties.max_block, strict=False):
            block.append(
                min(left, limit, 1 << (extent - 1).bit_length()) if len(extents) > 1 else left
            )
            left //= block[-1]
        grid = tuple(-(-extent // size) for extent, size in zip(extents, block, strict=True))
        return grid, tuple(block), self.stream, self.shared_bytes


def moves_packets(device: Device) -> bool:
    """Whether memory is fastest through wide accesses by each thread, as on a GPU.

    A CPU runs adjacent threads as one vector, so there each should touch one element.
    """
    return "gpu" in device.properties.features


def _key(arguments: Sequence[Any]) -> tuple[Any, ...]:
    """All that a choice depends on, for NumPy arrays and the classes in `_KEYED`."""
    kinds = [
        a._type
        if (kind := type(a)) is Array
        else (a.dtype, a.strides)
        if kind is np.ndarray
        else kind
        for a in arguments
    ]
    return current_device(), *kinds


def _overlaps(apart: frozenset[tuple[int, ...]], arguments: Sequence[Any]) -> bool:
    arrays = dict(_arrays(tuple(arguments), ()))
    return any(
        overlap(arrays[path], arrays[other]) for path in apart for other in arrays if other != path
    )


def _arrays(argument: Any, path: tuple[int, ...]) -> Iterator[tuple[tuple[int, ...], Array]]:
    if isinstance(argument, Array):
        yield path, argument
    elif isinstance(argument, tuple):
        for position, part in enumerate(argument):
            yield from _arrays(part, (*path, position))
