"""Finding devices, and choosing the current one."""

import atexit
import importlib
import os
import re
import sys
import threading
from contextvars import ContextVar
from functools import cached_property, partial
from typing import Any, Self

from lanewise import settings
from lanewise.backends.interface import Backend, Mailbox
from lanewise.backends.watching import watchers
from lanewise.errors import ArgumentError, DeviceError, Error, OutOfMemory
from lanewise.runtime import faults, pinning
from lanewise.runtime.memory import Memory, Pool
from lanewise.runtime.stream import Event, Stream, refuse_while_recording

KINDS = ("cpu", "cuda", "opencl")


class Device:
    """Where arrays live and kernels run. Inside `with device:` it is the current one."""

    def __init__(self, kind: str, name: str, backend: Backend) -> None:
        self.kind = kind
        self.name = name
        self.backend = backend
        self.properties = backend.properties
        self.lock = threading.RLock()
        self.holding: set[Stream] = set()  # the streams that keep objects alive
        self._mailbox: Mailbox | None = None

    @cached_property
    def default_stream(self) -> Stream:
        _started.append(self)
        return Stream(self, self.backend.default_queue)

    @cached_property
    def pool(self) -> Pool:
        idle_limit = self.properties.memory_bytes // 8
        if self.backend.is_host:  # a container may have far less than the machine
            idle_limit = min(idle_limit, 1 << 30)
        pool = Pool(self.backend.allocate, idle_limit)
        pool.relieve = self.release_memory
        return pool

    @cached_property
    def pinned_pool(self) -> Pool:
        return Pool(partial(pinning.allocate, self.backend), settings.pinned_bytes() // 4)

    @cached_property
    def result_pool(self) -> pinning.ResultPool:
        return pinning.ResultPool(self.backend)

    @property
    def compute_capability(self) -> tuple[int, int] | None:
        return self.properties.compute_capability

    @property
    def mailbox(self) -> Mailbox:
        if self._mailbox is None:
            with self.lock:
                self._mailbox = self.backend.mailbox
        return self._mailbox

    def allocate(self, nbytes: int) -> Memory:
        if nbytes > self.properties.memory_bytes:
            raise self._no_room(nbytes)
        if self.holding and not self.pool.has_idle(nbytes):
            for stream in list(self.holding):
                stream.retire()
        try:
            memory = self.pool.take(nbytes)
        except OutOfMemory:
            raise self._no_room(nbytes) from None
        if watchers and self.backend.is_host:
            watchers[-1].allocated(memory, nbytes)
        return memory

    def release_memory(self) -> None:
        """Give the driver back all memory that no array is using."""
        for stream in list(self.holding):
            stream.queue.synchronize()
            stream.retire()
        self._wait()
        self.pool.release()
        self.pinned_pool.release()
        self.result_pool.release()

    def memory_info(self) -> tuple[int, int]:
        """The bytes that are free, counting the pool's, and the bytes in all."""
        total = self.properties.memory_bytes
        return min(total, self.backend.free_bytes() + self.pool.idle_bytes), total

    def stream(self) -> Stream:
        """A new stream on this device."""
        self.default_stream  # noqa: B018 - marks the device as started
        return Stream(self, self.backend.create_queue())

    def resolve(self, stream: Stream | int | None) -> Stream:
        """The stream that a `stream` argument means here. None and 0 mean the default."""
        if isinstance(stream, Stream):
            if stream.device is not self:
                raise ArgumentError(f"the stream is on {stream.device}, but the data is on {self}")
            if stream.external:
                stream.follow_default()
            return stream
        if stream is None or (isinstance(stream, int) and stream == 0):
            return self.default_stream
        raise ArgumentError(f"expected a stream from lanewise.stream(), or 0, not {stream!r}")

    def synchronize(self) -> None:
        """Wait for all work on this device, and raise any fault that it reported."""
        refuse_while_recording("waiting for a device")
        if not self.backend.is_host:
            self._wait()
        self.raise_faults()

    def raise_faults(self) -> None:
        if self._mailbox is not None and (record := self._mailbox.take()) is not None:
            error = faults.explain(record)
            if watchers:
                watchers[-1].faulted(error)
            raise error

    def _wait(self) -> None:
        held = [stream.take_held() for stream in list(self.holding)]
        self.backend.synchronize()
        del held

    def _no_room(self, nbytes: int) -> OutOfMemory:
        free, total = self.memory_info()
        return OutOfMemory(
            f"out of memory on {self}: {nbytes:,} bytes were asked for, "
            f"and {free:,} of {total:,} are free"
        )

    def __enter__(self) -> Self:
        _entered.set((*_entered.get(), self))
        return self

    def __exit__(self, *exception: object) -> None:
        _entered.set(_entered.get()[:-1])

    def __reduce__(self) -> tuple[Any, ...]:
        return device, (self.name,)

    def __str__(self) -> str:
        return self.name

    def __repr__(self) -> str:
        return f"<lanewise device {self.name}: {self.properties.name}>"


_entered: ContextVar[tuple[Device, ...]] = ContextVar("devices", default=())
_found: dict[str, tuple[list[Device], list[str]]] = {}
_started: list[Device] = []
_default: Device | None = None
_lock = threading.Lock()


def discover(kind: str, wanted: int | None = None) -> tuple[list[Device], list[str]]:
    """The devices of a kind, and why there are not more. `wanted` is about to be used."""
    with _lock:
        if kind not in _found:
            _found[kind] = _discover(kind, wanted)
        return _found[kind]


def _discover(kind: str, wanted: int | None) -> tuple[list[Device], list[str]]:
    try:
        module = importlib.import_module(f"lanewise.backends.{kind}.device")
        if wanted is not None and hasattr(module, "start"):
            module.start(wanted)
        backends = module.discover()
    except (DeviceError, ImportError) as error:
        return [], [str(error)]
    names = [kind] if kind == "cpu" else [f"{kind}:{i}" for i in range(len(backends))]
    found = [Device(kind, name, backend) for name, backend in zip(names, backends, strict=True)]
    return found, list(getattr(module, "problems", ()))


def devices() -> list[Device]:
    """Every device that works on this machine."""
    return [found for kind in KINDS for found in discover(kind)[0]]


def device(name: str | Device | None = None) -> Device:
    """The device called "cpu", "cuda[:N]" or "opencl[:N]"; with no name, the current one."""
    if name is None:
        return current_device()
    if isinstance(name, Device):
        return name
    match = re.fullmatch(r"(\w+)(?::(\d+))?", name.strip().lower()) if type(name) is str else None
    if match is None or match[1] not in KINDS:
        raise DeviceError(f"unknown device {name!r}: the names are cpu, cuda[:N] and opencl[:N]")
    index = int(match[2] or 0)
    found, problems = discover(match[1], index)
    if index >= len(found):
        present = [f"there is only {', '.join(map(str, found))}"] if found else []
        raise DeviceError(f"the device {name} is not available: {'; '.join(present + problems)}")
    return found[index]


def current_device() -> Device:
    global _default
    if entered := _entered.get():
        return entered[-1]
    if _default is None:
        _default = device(
            settings.default_device() or ("cuda" if discover("cuda", 0)[0] else "cpu")
        )
    return _default


def set_default(chosen: Device) -> None:
    global _default
    _default = chosen


def synchronize() -> None:
    """Wait for all work on every device in use, and raise any fault that it reported."""
    for started in _started:
        started.synchronize()


def stream() -> Stream:
    """A new stream on the current device."""
    return current_device().stream()


def default_stream() -> Stream:
    """The current device's default stream."""
    return current_device().default_stream


def external_stream(handle: int) -> Stream:
    """Another library's CUDA stream, by its handle. That library must keep it alive."""
    here = current_device()
    if handle in (0, here.default_stream.handle):
        return here.default_stream
    return Stream(here, here.backend.adopt_queue(handle), external=True)


def event(timing: bool = True) -> Event:
    """A new event, not yet recorded."""
    return Event(current_device(), timing)


def event_elapsed_time(start: Event, end: Event) -> float:
    """Milliseconds between two recorded events."""
    return start.elapsed_time(end)


@atexit.register
def _finish() -> None:
    """Let work in flight end, so that it prints what it must and no fault goes unseen."""
    for started in _started:
        try:
            started.synchronize()
        except Error as error:
            print(f"lanewise: {error}", file=sys.stderr)


def _after_fork() -> None:
    """Only the forking thread lives on, and only the CPU works for it."""
    global _lock
    _lock = threading.Lock()
    for started in _started:
        started.lock = threading.RLock()
    _started[:] = [started for started in _started if started.backend.is_host]


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
