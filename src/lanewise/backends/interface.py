"""What a back end provides: memory, copies, compiling, launching and ordering, on one device.

The runtime caches, pools and validates, so a back end may trust its arguments. It reports
failures as `lanewise.errors`. A back end's package has a module `device` whose `discover()`
returns its `Backend`s, or raises `DeviceError` to say why there is none and how to get one.
The module may also have `problems`, a list of reasons why there are not more, and
`start(index)`, which is told before `discover` of a device that is about to be used.
"""

import ctypes
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lanewise.errors import DeviceError

Dim3 = tuple[int, int, int]
Bytes = NDArray[np.uint8]  # flat and contiguous
Language = Literal["cuda", "opencl"]

_NOTHING: Any = ctypes.c_char * 0


class Properties(NamedTuple):
    """What a device is, and the limits of a launch on it."""

    name: str
    memory_bytes: int
    compute_units: int
    warp_size: int
    max_threads_per_block: int
    max_block: Dim3
    max_grid: Dim3
    max_shared_bytes: int  # static and dynamic together, for one block
    languages: tuple[Language, ...]  # Python kernels are printed in the first
    features: frozenset[str] = frozenset()  # such as "float64", or an OpenCL extension's name
    compute_capability: tuple[int, int] | None = None


class Window:
    """What NumPy takes an address from, and then keeps as the array's base."""

    def __init__(self, owner: object, address: int, nbytes: int, writeable: bool = True) -> None:
        self.owner = owner
        self.__array_interface__ = {
            "version": 3,
            "typestr": "|u1",
            "shape": (nbytes,),
            "data": (address, not writeable),
        }


def as_bytes(data: NDArray[Any]) -> Bytes:
    """A dense array's memory."""
    return np.frombuffer(data.reshape(-1).view(np.uint8), np.uint8)


def address_of(data: NDArray[Any]) -> int:
    try:  # three times as quick, but only for a dense array that can be written
        return ctypes.addressof(_NOTHING.from_buffer(data))
    except (TypeError, ValueError):
        return data.ctypes.data


class Buffer(ABC):
    """A piece of memory, freed when this object is."""

    nbytes: int
    address: int | None = None  # None where the driver hides addresses
    host: Bytes | None = None  # the same memory, where the host can reach it

    @abstractmethod
    def pointer(self, offset: int) -> Any:
        """The launch argument for a pointer `offset` bytes in. Callers keep and reuse it."""

    def use(self, nbytes: int | None) -> None:  # noqa: B027
        """The pool lends out the first `nbytes`, or with None has taken the buffer back."""


class OwnedBuffer(Buffer):
    """Memory at a known address, which `owner` keeps alive."""

    address: int

    def __init__(self, address: int, nbytes: int, owner: object) -> None:
        self.address = address
        self.nbytes = nbytes
        self._owner = owner


class Place(NamedTuple):
    """One side of a copy. A pitch counts only if the extent has several rows or slices.

    Pitches are positive and rows do not overlap. `slice_pitch` is a multiple of `row_pitch`.
    """

    memory: Buffer | Bytes
    offset: int = 0
    row_pitch: int = 0
    slice_pitch: int = 0


class Extent(NamedTuple):
    """The size of a copy: bytes in a row, rows in a slice, and slices. None of them is 0."""

    width: int
    height: int = 1
    depth: int = 1


class Marker(ABC):
    """A point in a queue."""

    @abstractmethod
    def done(self) -> bool:
        """Whether the work before it has finished."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait until it has."""

    @abstractmethod
    def milliseconds_since(self, earlier: Any) -> float:
        """The device's time from an earlier marker to this one. Both are done and timed."""


class Queue(ABC):
    """Work that runs in order.

    As with CUDA's legacy default stream, work on a device's default queue also follows all
    earlier work on its other queues, and precedes all later work on them.
    """

    handle: int | None = None  # the stream's number in DLPack, where there is one

    @abstractmethod
    def copy(self, target: Place, source: Place, extent: Extent) -> None:
        """Copy a box between places that do not overlap.

        A copy between buffers is only queued. If one side is `Bytes`, the call returns when it
        has finished with them.
        """

    def write(self, buffer: Buffer, offset: int, data: NDArray[Any]) -> None:
        """`copy`, from a dense array. A back end may have a quicker way."""
        self.copy(Place(buffer, offset), Place(as_bytes(data)), Extent(data.nbytes))

    def read(self, data: NDArray[Any], buffer: Buffer, offset: int) -> None:
        """`copy`, into a dense array. A back end may have a quicker way."""
        self.copy(Place(as_bytes(data)), Place(buffer, offset), Extent(data.nbytes))

    @abstractmethod
    def fill(self, buffer: Buffer, offset: int, nbytes: int, pattern: bytes) -> None:
        """Repeat a pattern of 1, 2 or 4 bytes, whose length divides `offset` and `nbytes`."""

    @abstractmethod
    def mark(self, timed: bool = False) -> Marker:
        """Place a marker after the work queued so far."""

    @abstractmethod
    def wait(self, marker: Any) -> None:
        """Hold later work until a marker of the same device is done."""

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for the work queued so far."""


class Parameter(NamedTuple):
    """One parameter of a kernel, or the type of a module's variable."""

    kind: Literal["pointer", "value", "local"]  # "local" is an OpenCL __local pointer
    dtype: np.dtype[Any] | None = None  # of the value or what is pointed to; None for a struct
    lanes: int = 1  # 4 for a float4
    size: int = 0  # of the value or what is pointed to; 0 where unknown, as for void
    alignment: int = 1  # likewise
    const: bool = False  # whether what is pointed to is
    name: str = ""


_OPENCL_SCALARS = {"char": "i1", "short": "i2", "int": "i4", "long": "i8"}
_OPENCL_SCALARS |= {"uchar": "u1", "ushort": "u2", "uint": "u4", "ulong": "u8"}
_OPENCL_SCALARS |= {"half": "f2", "float": "f4", "double": "f8"}

# OpenCL C's number and vector types, by name, as a `Parameter`'s dtype and lanes.
OPENCL_TYPES = {
    f"{scalar}{lanes if lanes > 1 else ''}": (np.dtype(code), lanes)
    for scalar, code in _OPENCL_SCALARS.items()
    for lanes in (1, 2, 3, 4, 8, 16)
}


class Source(NamedTuple):
    """A translation unit."""

    text: str
    language: Language
    filename: str = "<source>"  # for messages
    options: tuple[str, ...] = ()  # as for the language's usual compiler: -D, -U, -std=, ...
    include_dirs: tuple[str, ...] = ()  # absolute; first the file's own folder, if it has one
    expressions: tuple[str, ...] = ()  # C++ names, such as "scale<float>", to find symbols for
    boundscheck: bool = True


class Launch(NamedTuple):
    """A kernel with its shape and queue chosen.

    `run` takes one argument a parameter: `Buffer.pointer`'s result (or `Backend.null`) for a
    pointer, the C bytes for a value, and a size in bytes for a local. Any thread may call it.
    """

    run: Callable[..., None]
    written: frozenset[int] | None = None  # the pointers that it may store through, if known


class Function(ABC):
    """A kernel in a loaded program."""

    required_block: Dim3 | None = None  # if the source fixes it

    @abstractmethod
    def limits(self, block: Dim3) -> tuple[int, int]:
        """The most threads that a block may have, and the static shared memory it needs."""

    @abstractmethod
    def configure(self, grid: Dim3, block: Dim3, shared_bytes: int, queue: Any) -> Launch:
        """Do all that does not depend on the arguments. The grid counts blocks."""

    def best_block_size(self, shared_bytes: int = 0) -> int:
        """The number of threads in a block that keeps the device busiest."""
        return 256


class Program(ABC):
    """A translation unit loaded on a device, and unloaded when nothing refers to it."""

    symbols: Mapping[str, str]  # for each of `Source.expressions`

    @abstractmethod
    def kernels(self) -> Sequence[str]:
        """The symbols of the kernels."""

    @abstractmethod
    def function(self, symbol: str, parameters: Sequence[Parameter]) -> Function:
        """The kernel with that symbol."""

    def parameters(self, symbol: str) -> Sequence[Parameter]:
        """An OpenCL C kernel's parameters. Those of CUDA C++ come from `symbols`."""
        raise NotImplementedError

    def variable(self, symbol: str) -> Buffer:
        """The storage of a `__device__` or `__constant__` variable."""
        raise DeviceError("this device cannot reach a module's variables from the host")


class Mailbox(ABC):
    """A few zeroed bytes in which kernels leave word of a fault."""

    SIZE = 256
    pointer: Any  # the launch argument

    @abstractmethod
    def take(self) -> bytes | None:
        """The contents, if the first four bytes are not zero; then they are all zeroed again.

        It is called after every wait, so it must be quick, and must not wait for other work.
        """


class HostMailbox(Mailbox):
    """A mailbox in memory that both the host and the device can reach."""

    def __init__(self, buffer: Buffer) -> None:
        assert buffer.host is not None
        self._buffer = buffer
        self._words = buffer.host[: self.SIZE].data.cast("I")
        self._bytes = buffer.host[: self.SIZE]
        self._bytes[:] = 0
        self.pointer = buffer.pointer(0)

    def take(self) -> bytes | None:
        if not self._words[0]:
            return None
        contents = self._bytes.tobytes()
        self._bytes[:] = 0
        return contents


class Backend(ABC):
    """One device. Making one is cheap: what is slow to start waits until it is used."""

    properties: Properties
    null: Any  # the launch argument for a null pointer
    is_host = False  # its memory is the host's, and work has finished when the call returns
    pins_memory = False  # `allocate_pinned` works, and makes copies faster
    pins_existing = False  # so does `pin`
    dlpack: tuple[int, int] | None = None  # DLPack's device type and number

    @property
    @abstractmethod
    def default_queue(self) -> Queue: ...

    @property
    @abstractmethod
    def mailbox(self) -> Mailbox: ...

    @abstractmethod
    def create_queue(self) -> Queue: ...

    @abstractmethod
    def synchronize(self) -> None:
        """Wait for all queues."""

    @abstractmethod
    def allocate(self, nbytes: int) -> Buffer:
        """Device memory, aligned for any type. `nbytes` is not 0. Raises `OutOfMemory`."""

    def allocate_pinned(self, nbytes: int) -> Buffer:
        """Page-locked host memory, whose `host` is set."""
        raise NotImplementedError

    def pin(self, host: Bytes) -> Buffer:
        """Page-lock host memory, for as long as the buffer lives."""
        raise NotImplementedError

    def adopt(self, address: int, nbytes: int, owner: object) -> Buffer:
        """Memory on this device that `owner` keeps alive; with None, only a launch's argument."""
        raise DeviceError(f"{self.properties.name} cannot use memory by its address")

    def locate(self, address: int) -> int:
        """The number of the device of this kind that an address belongs to."""
        return 0

    def adopt_queue(self, handle: int) -> Queue:
        """Another library's stream."""
        raise DeviceError(f"{self.properties.name} cannot use another library's streams")

    def free_bytes(self) -> int:
        """How much device memory is free, as far as the driver tells."""
        return self.properties.memory_bytes

    @abstractmethod
    def compiler_key(self, language: Language) -> Sequence[str]:
        """All that `compile` depends on besides the source: the compiler and the target."""

    @abstractmethod
    def compile(self, source: Source) -> bytes:
        """What `load` needs, fit for the disk cache. Raises `CompileError`."""

    @abstractmethod
    def load(self, source: Source, binary: bytes, sibling: Any = None) -> Program:
        """Load what `compile` made.

        `sibling` is a program of the same module, with other expressions. The two must share
        their variables.
        """

    def stages(self, source: Source, symbol: str, block: Dim3) -> Mapping[str, str]:
        """A kernel's text after each stage of compiling it, in order."""
        return {}

    def capture(self, work: Callable[[Queue], None]) -> Callable[[Any], None]:
        """Something that queues what `work` queues, at less cost where the device can."""
        return work
