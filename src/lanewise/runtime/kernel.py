"""`kernel[grid, block, stream, shared_bytes](*arguments)`, for kernels in any language."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from functools import partial, reduce
from typing import Any, NamedTuple

import numpy as np

from lanewise.backends.interface import Dim3, Launch
from lanewise.errors import ArgumentError
from lanewise.language.premises import Sample
from lanewise.runtime import recording
from lanewise.runtime.arguments import HostArrays, choose_device, import_foreign
from lanewise.runtime.array import Array, ArrayType, StreamLike
from lanewise.runtime.device import Device
from lanewise.runtime.interop import hand_back
from lanewise.runtime.launcher import (
    ArgumentType,
    Launcher,
    Specialization,
    describe_argument,
    keywords_refused,
)
from lanewise.runtime.stream import Stream

Types = tuple[ArgumentType, ...]

_MAX_CONFIGURATIONS = 2048  # remembered for each kernel
_MAX_QUICK = 4  # the quick paths that a configuration tries in turn


class Kernel(ABC):
    """A function that a grid of threads runs."""

    name: str
    takes_strides = False  # otherwise it takes raw pointers, to arrays in C order

    def __init__(self) -> None:
        self._launches: dict[Any, Callable[..., None]] = {}
        self._launchers: dict[tuple[Device, Types, Hashable], Launcher] = {}

    @abstractmethod
    def specialize(
        self, device: Device, types: Types, variant: Any, sample: Sample | None
    ) -> Specialization:
        """Check the arguments' types and compile for them. The result is remembered."""

    def type_of(self, argument: Any) -> ArgumentType:
        """All that `specialize` learns of an argument."""
        if isinstance(argument, Array):
            return argument.type
        if isinstance(argument, np.generic):
            return argument.dtype
        if isinstance(argument, tuple):
            return tuple(map(self.type_of, argument))
        return type(argument)

    def variant(self, grid: Dim3, block: Dim3, shared_bytes: int) -> Hashable:
        """All that `specialize` learns of the launch's shape."""
        return None

    def prepare(self, device: Device, arguments: list[Any]) -> None:
        """Replace any arguments that need it, before host arrays go to the device."""
        return

    def alignments(self, device: Device, count: int) -> Sequence[int]:
        """What each of that many arguments must be aligned to, if more than its elements are."""
        return ()

    def __getitem__(self, configuration: Any) -> Callable[..., None]:
        """The launch of `[grid, block]`, or `[grid, block, stream, shared_bytes]`."""
        try:
            return self._launches[configuration]
        except KeyError:
            key = configuration
        except TypeError:  # a list, which cannot be a key
            key = None
        launch = _Configured(self, key, configuration).call
        if key is not None:
            if len(self._launches) >= _MAX_CONFIGURATIONS:
                self._launches.clear()
            self._launches[key] = launch
        return launch

    def __call__(self, /, *arguments: Any, **named: Any) -> None:
        raise ArgumentError(
            f"a kernel needs a launch shape: write {self.name}[grid, block](...) "
            f"or {self.name}.forall(size)(...)"
        )

    def launcher(
        self, device: Device, types: Types, variant: Hashable, sample: Sample | None = None
    ) -> Launcher:
        launcher = self._launchers.get((device, types, variant))
        valid = launcher and launcher.specialization.still_valid
        if launcher is None or (valid and not valid()):
            specialization = self.specialize(device, types, variant, sample)
            launcher = Launcher(self.name, device, types, specialization)
            self._launchers[device, types, variant] = launcher
        return launcher


class _Ready(NamedTuple):
    """A configuration with its argument types known."""

    launcher: Launcher
    make: Callable[[Callable[..., None]], Callable[..., None]]  # a quick path, given its miss
    backend: Launch
    written: frozenset[int]
    room: int  # the shared memory left for local arguments


class _Configured:
    """A kernel with its launch shape. This is the general path, which makes the quick ones."""

    def __init__(self, kernel: Kernel, key: Any, configuration: Any) -> None:
        if not isinstance(configuration, tuple) or not 2 <= len(configuration) <= 4:
            raise ArgumentError(
                f"launch with {kernel.name}[grid, block] or [grid, block, stream, shared_bytes]"
            )
        grid, block, stream, shared_bytes = configuration + (0,) * (4 - len(configuration))
        self.kernel = kernel
        self.key = key
        self.grid = as_dim3("grid", grid, least=0)
        self.block = as_dim3("block", block, least=1)
        self.stream: StreamLike = stream
        self.shared_bytes = as_dim3("shared memory size", (shared_bytes,), least=0)[0]
        self.variant = kernel.variant(self.grid, self.block, self.shared_bytes)
        self._ready: dict[tuple[Device, Types, Hashable], _Ready] = {}
        self._recent: list[_Ready] = []
        self._quick: Callable[..., None] = self.launch

    def call(self, /, *given: Any, **named: Any) -> None:
        """Tries the quick paths that were last needed, and then the general one."""
        if named:
            raise keywords_refused(self.kernel.name, named)
        self._quick(*given)

    def _prefer(self, ready: _Ready) -> None:
        self._recent = [*(other for other in self._recent if other is not ready), ready]
        del self._recent[:-_MAX_QUICK]
        self._quick = reduce(lambda miss, each: each.make(miss), self._recent, self.launch)
        if self.key is not None:  # a caller may keep this, so its miss must find later paths too
            self.kernel._launches[self.key] = ready.make(self.call)

    def launch(self, *given: Any) -> None:
        arguments, foreign = import_foreign(given)
        device = choose_device(self.kernel.name, arguments, self.stream)
        stream = device.resolve(self.stream)
        self.kernel.prepare(device, arguments)
        alignments = self.kernel.alignments(device, len(arguments))
        hosts = HostArrays(arguments, stream, self.kernel.takes_strides, alignments)
        types = tuple(map(self.kernel.type_of, arguments))
        variant, sample = self.variant, Sample(arguments, self.grid + self.block)
        launcher = self.kernel.launcher(device, types, variant, sample)
        while not launcher.holds(sample.launch, *arguments):
            variant = launcher.specialization.otherwise
            launcher = self.kernel.launcher(device, types, variant, sample)
        ready = self._ready.get((device, types, variant))
        if ready is None or ready.launcher is not launcher:
            ready = self._ready[device, types, variant] = self._make_ready(launcher, stream, types)
        self._check_shared(device, ready.room - launcher.local_bytes(*arguments))
        hosts.protect(arguments, ready.written)
        packed = launcher.pack(self.shared_bytes, arguments)

        graph = recording.current.get()
        if graph:
            recording.refuse_revocable(arguments)
        if graph and (hosts or foreign):
            step = (self.grid, self.block, self.shared_bytes)
            graph.add_host_step(device, partial(_replay, self.kernel, step, given))
        elif graph and 0 not in self.grid:
            graph.add(device, partial(self._prepare, launcher, packed), (launcher, arguments))
        elif not graph:
            hosts.upload()
            ready.backend.run(*packed)
            self._finish(stream, arguments, foreign)
            if launcher.specialization.missed:
                return self.launch(*given)
            hosts.download(ready.written, self.kernel.name, launcher.specialization.names)
            if not (hosts or foreign or stream.external):
                self._prefer(ready)

    def _finish(self, stream: Stream, arguments: list[Any], foreign: list[Any]) -> None:
        if stream.device.backend.is_host:
            stream.device.raise_faults()
        elif foreign or stream is not stream.device.default_stream or _borrows(arguments):
            stream.hold((self.kernel, arguments))
            for array in {type(array): array for array in foreign}.values():
                hand_back(array, stream)

    def _make_ready(
        self, launcher: Launcher, stream: Stream, types: Sequence[ArgumentType]
    ) -> _Ready:
        device, specialization = stream.device, launcher.specialization
        limits = device.properties
        self._check_shape("grid", self.grid, limits.max_grid, device)
        self._check_threads(limits.max_threads_per_block, f"{device}")
        self._check_shape("block", self.block, limits.max_block, device)
        if (required := specialization.function.required_block) not in (None, self.block):
            raise ArgumentError(
                f"{self.kernel.name} requires blocks of {required}, not {self.block}"
            )
        most_threads, static_bytes = specialization.function.limits(self.block)
        self._check_threads(most_threads, f"{self.kernel.name} on {device}")
        room = limits.max_shared_bytes - static_bytes - self.shared_bytes
        self._check_shared(device, room)

        if 0 in self.grid:
            backend = Launch(lambda *packed: None, frozenset())
        else:
            shape = self.grid, self.block, self.shared_bytes
            backend = specialization.function.configure(*shape, stream.queue)
        written = specialization.written
        if backend.written is not None and not self.kernel.takes_strides:
            paths = (specialization.feeds[i].path for i in backend.written)
            written = frozenset(path for path in paths if isinstance(path, int))
        for i in written:
            if isinstance(kind := types[i], ArrayType) and not kind.writeable:
                which = describe_argument(self.kernel.name, i, specialization.names)
                raise ArgumentError(f"{which} is read-only, and the kernel may write to it")

        after: Callable[[Any], None] | None = None
        if device.backend.is_host:
            may_stop = launcher.reports_faults or specialization.missed is not False
            after = partial(self._follow_up, device, specialization.missed) if may_stop else None
        elif stream is not device.default_stream or any(map(_is_borrowed, types)):
            after = stream.hold
        extents = self.grid + self.block
        make = partial(launcher.make, backend.run, after, extents, self.shared_bytes, room)
        return _Ready(launcher, make, backend, written, room)

    def _follow_up(self, device: Device, missed: object, arguments: Sequence[Any]) -> None:
        device.raise_faults()
        if missed:
            self.launch(*arguments)

    def _prepare(self, launcher: Launcher, packed: Sequence[Any], queue: Any) -> Callable[[], None]:
        function = launcher.specialization.function
        launch = function.configure(self.grid, self.block, self.shared_bytes, queue)
        return partial(launch.run, *packed)

    def _check_threads(self, limit: int, whose: str) -> None:
        if (threads := math.prod(self.block)) > limit:
            raise ArgumentError(
                f"a block of {self.block} has {threads} threads, "
                f"and the limit for {whose} is {limit}"
            )

    def _check_shape(self, what: str, shape: Dim3, limit: Dim3, device: Device) -> None:
        if any(map(operator.gt, shape, limit)):
            raise ArgumentError(f"the {what} {shape} is over the limit of {limit} on {device}")

    def _check_shared(self, device: Device, room: int) -> None:
        if room < 0:
            limit = device.properties.max_shared_bytes
            raise ArgumentError(
                f"{self.kernel.name} needs {limit - room} bytes of shared memory for a block, "
                f"and the limit on {device} is {limit}"
            )


def _replay(kernel: Kernel, shape: tuple[Dim3, Dim3, int], given: Any, stream: Stream) -> None:
    kernel[shape[0], shape[1], stream, shape[2]](*given)


def _is_borrowed(kind: ArgumentType) -> bool:
    """Another library reuses its memory without regard to our streams, so a launch holds it."""
    return isinstance(kind, ArrayType) and kind.foreign


def _borrows(arguments: Sequence[Any]) -> bool:
    return any(isinstance(argument, Array) and argument.memory.foreign for argument in arguments)


def as_dim3(what: str, given: Any, least: int) -> Dim3:
    """One to three whole numbers, filled out with ones."""
    try:
        sizes = [*map(operator.index, given if hasattr(given, "__len__") else [given])]
    except TypeError:
        sizes = []
    if not 1 <= len(sizes) <= 3:
        raise ArgumentError(f"the {what} must be an integer or up to three of them, not {given!r}")
    if min(sizes) < least:
        raise ArgumentError(f"the {what} must be at least {least}, not {given!r}")
    x, y, z = [*sizes, 1, 1][:3]
    return x, y, z
