"""The names that kernels use, as editors and type checkers see them.

They have meaning only inside a kernel; ``builtins`` gives it to them. The first line of each
docstring is the name's entry in the reference page.
"""

from typing import Any, Literal, NoReturn, overload

from lanewise.errors import Error
from lanewise.language import types
from lanewise.language.types import (
    boolean,
    complex64,
    complex128,
    float16,
    float32,
    float64,
    int8,
    int16,
    int32,
    int64,
    uint8,
    uint16,
    uint32,
    uint64,
    void,
)

__all__ = [
    "activemask",
    "all_sync",
    "any_sync",
    "atomic",
    "ballot_sync",
    "blockDim",
    "blockIdx",
    "boolean",
    "brev",
    "cbrt",
    "clz",
    "complex64",
    "complex128",
    "const",
    "eq_sync",
    "ffs",
    "float16",
    "float32",
    "float64",
    "fma",
    "fp16",
    "grid",
    "gridDim",
    "gridsize",
    "int8",
    "int16",
    "int32",
    "int64",
    "laneid",
    "lanemask_lt",
    "libdevice",
    "local",
    "match_all_sync",
    "match_any_sync",
    "nanosleep",
    "popc",
    "selp",
    "shared",
    "shfl_down_sync",
    "shfl_sync",
    "shfl_up_sync",
    "shfl_xor_sync",
    "syncthreads",
    "syncthreads_and",
    "syncthreads_count",
    "syncthreads_or",
    "syncwarp",
    "threadIdx",
    "threadfence",
    "threadfence_block",
    "threadfence_system",
    "types",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "void",
    "warpsize",
]

Index = int | tuple[int, ...]


def _kernel_only() -> NoReturn:
    raise Error("this can be used only inside a kernel; launch it as kernel[grid, block](...)")


class Intrinsic:
    """A name that only the compiler understands."""

    def __init__(self, name: str, doc: str = "") -> None:
        self.__name__, self.__doc__ = name, doc

    def __call__(self, *arguments: Any) -> Any:
        _kernel_only()

    def __reduce__(self) -> tuple[Any, ...]:
        return _named, (self.__name__,)

    def __repr__(self) -> str:
        return f"lanewise.{self.__name__}"


def _named(name: str) -> Any:
    head, _, member = name.partition(".")
    return getattr(globals()[head], member) if member else globals()[head]


class Dim3(Intrinsic):
    """Three coordinates."""

    x: int = property(Intrinsic.__call__)  # type: ignore[assignment]
    y: int = x
    z: int = x


class Family(Intrinsic):
    """A namespace whose members the compiler finds by their names."""

    def __getattr__(self, name: str) -> Intrinsic:
        if name.startswith("_"):
            raise AttributeError(name)
        setattr(self, name, member := Intrinsic(f"{self.__name__}.{name}"))
        return member


threadIdx = Dim3("threadIdx", "The thread's place in its block: `.x`, `.y`, `.z`.")
blockIdx = Dim3("blockIdx", "The block's place in the grid.")
blockDim = Dim3("blockDim", "The threads in a block along each axis.")
gridDim = Dim3("gridDim", "The blocks in the grid along each axis.")
laneid: int = Intrinsic("laneid", "The thread's place in its warp.")  # type: ignore[assignment]
warpsize = 32
fp16 = Family("fp16", "float16 arithmetic by name: `hadd`, `hfma`, `hsqrt`, `hlt` and the rest.")
libdevice = Family("libdevice", "C's math functions by name: `rsqrtf`, `exp10`, `fast_sinf`.")

# Short vectors, from int8x1 to float64x4, and by their names in CUDA C++.
_ELEMENTS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
VECTORS = {
    f"{element}x{length}": Intrinsic(f"{element}x{length}")
    for element in (*_ELEMENTS, "float32", "float64")
    for length in (1, 2, 3, 4)
}
_C_NAMES = {"char": "int8", "short": "int16", "int": "int32", "long": "int64", "longlong": "int64"}
_C_NAMES |= {f"u{name}": f"u{element}" for name, element in _C_NAMES.items()}
_C_NAMES |= {"float": "float32", "double": "float64"}
VECTORS |= {f"{c}{n}": VECTORS[f"{element}x{n}"] for c, element in _C_NAMES.items() for n in "1234"}
globals().update(VECTORS)
__all__ += VECTORS


@overload
def grid(ndim: Literal[1]) -> int: ...
@overload
def grid(ndim: Literal[2]) -> tuple[int, int]: ...
@overload
def grid(ndim: Literal[3]) -> tuple[int, int, int]: ...
def grid(ndim: int) -> Index:
    """The thread's place in the whole grid: a number, or a tuple with x first."""
    _kernel_only()


@overload
def gridsize(ndim: Literal[1]) -> int: ...
@overload
def gridsize(ndim: Literal[2]) -> tuple[int, int]: ...
@overload
def gridsize(ndim: Literal[3]) -> tuple[int, int, int]: ...
def gridsize(ndim: int) -> Index:
    """The threads in the whole grid along each axis."""
    _kernel_only()


class shared:
    @staticmethod
    def array(shape: Index, dtype: Any, alignment: int | None = None) -> Any:
        """Memory that a block shares. A shape of 0 means the launch's dynamic shared memory."""
        _kernel_only()


class local:
    @staticmethod
    def array(shape: Index, dtype: Any, alignment: int | None = None) -> Any:
        """Memory of the thread's own."""
        _kernel_only()


class const:
    @staticmethod
    def array_like(array: Any) -> Any:
        """A captured NumPy array, to be read only."""
        _kernel_only()


def syncthreads() -> None:
    """Waits for every thread of the block that has not returned."""
    _kernel_only()


def syncthreads_count(predicate: Any) -> int:
    """`syncthreads`, giving how many threads passed a true predicate."""
    _kernel_only()


def syncthreads_and(predicate: Any) -> int:
    """`syncthreads`, giving 1 if every thread passed a true predicate."""
    _kernel_only()


def syncthreads_or(predicate: Any) -> int:
    """`syncthreads`, giving 1 if any thread passed a true predicate."""
    _kernel_only()


def syncwarp(mask: int = 0xFFFFFFFF) -> None:
    """Waits for the lanes in the mask."""
    _kernel_only()


def threadfence() -> None:
    """Orders this thread's memory accesses, as the whole device sees them."""
    _kernel_only()


def threadfence_block() -> None:
    """Likewise, as its block sees them."""
    _kernel_only()


def threadfence_system() -> None:
    """Likewise, as the host and other devices see them."""
    _kernel_only()


def nanosleep(nanoseconds: int) -> None:
    """Pauses for about that long, where the device can."""
    _kernel_only()


def shfl_sync(mask: int, value: Any, src_lane: int) -> Any:
    """The value that lane `src_lane` passed."""
    _kernel_only()


def shfl_up_sync(mask: int, value: Any, delta: int) -> Any:
    """The value from `delta` lanes below, or the lane's own if there is none."""
    _kernel_only()


def shfl_down_sync(mask: int, value: Any, delta: int) -> Any:
    """The value from `delta` lanes above, or the lane's own if there is none."""
    _kernel_only()


def shfl_xor_sync(mask: int, value: Any, lane_mask: int) -> Any:
    """The value from lane `laneid ^ lane_mask`."""
    _kernel_only()


def ballot_sync(mask: int, predicate: Any) -> int:
    """A bit for each lane whose predicate is true."""
    _kernel_only()


def all_sync(mask: int, predicate: Any) -> bool:
    """Whether the predicate is true in every lane."""
    _kernel_only()


def any_sync(mask: int, predicate: Any) -> bool:
    """Whether the predicate is true in some lane."""
    _kernel_only()


def eq_sync(mask: int, predicate: Any) -> bool:
    """Whether the predicate is the same in every lane."""
    _kernel_only()


def match_any_sync(mask: int, value: Any) -> int:
    """A bit for each lane that passed the same value."""
    _kernel_only()


def match_all_sync(mask: int, value: Any) -> tuple[int, bool]:
    """`(lanes, True)` if all lanes passed the same value, else `(0, False)`."""
    _kernel_only()


def activemask() -> int:
    """A bit for each lane that is running this code."""
    _kernel_only()


def lanemask_lt() -> int:
    """A bit for each lane below this one."""
    _kernel_only()


def popc(x: Any) -> int:
    """The bits that are set, in the width of `x`'s type."""
    _kernel_only()


def clz(x: Any) -> int:
    """The zeros above the highest set bit, in the width of `x`'s type."""
    _kernel_only()


def ffs(x: Any) -> int:
    """The place of the lowest set bit, counting from 1; 0 if there is none."""
    _kernel_only()


def brev(x: Any) -> Any:
    """The bits in reverse order."""
    _kernel_only()


def fma(a: Any, b: Any, c: Any) -> Any:
    """`a * b + c`, rounded once."""
    _kernel_only()


def cbrt(x: Any) -> Any:
    """The cube root."""
    _kernel_only()


def selp(predicate: Any, a: Any, b: Any) -> Any:
    """`a if predicate else b`, with both evaluated."""
    _kernel_only()


class atomic:
    """Updates of `array[index]` that no other thread can interrupt. Each gives the old value."""

    @staticmethod
    def add(array: Any, index: Index, value: Any) -> Any:
        """Adds the value."""
        _kernel_only()

    @staticmethod
    def sub(array: Any, index: Index, value: Any) -> Any:
        """Subtracts the value."""
        _kernel_only()

    @staticmethod
    def and_(array: Any, index: Index, value: int) -> Any:
        """Bitwise and."""
        _kernel_only()

    @staticmethod
    def or_(array: Any, index: Index, value: int) -> Any:
        """Bitwise or."""
        _kernel_only()

    @staticmethod
    def xor(array: Any, index: Index, value: int) -> Any:
        """Bitwise exclusive or."""
        _kernel_only()

    @staticmethod
    def min(array: Any, index: Index, value: Any) -> Any:
        """Stores the value if it is smaller."""
        _kernel_only()

    @staticmethod
    def max(array: Any, index: Index, value: Any) -> Any:
        """Stores the value if it is larger."""
        _kernel_only()

    @staticmethod
    def nanmin(array: Any, index: Index, value: Any) -> Any:
        """Stores the value if it is smaller, or the element is NaN."""
        _kernel_only()

    @staticmethod
    def nanmax(array: Any, index: Index, value: Any) -> Any:
        """Stores the value if it is larger, or the element is NaN."""
        _kernel_only()

    @staticmethod
    def inc(array: Any, index: Index, limit: int) -> Any:
        """Adds 1, or stores 0 if the element has reached the limit."""
        _kernel_only()

    @staticmethod
    def dec(array: Any, index: Index, limit: int) -> Any:
        """Subtracts 1, or stores the limit if the element is 0 or past it."""
        _kernel_only()

    @staticmethod
    def exch(array: Any, index: Index, value: Any) -> Any:
        """Stores the value."""
        _kernel_only()

    @staticmethod
    def cas(array: Any, index: Index, old: Any, value: Any) -> Any:
        """Stores the value if the element has the bits of `old`."""
        _kernel_only()

    @staticmethod
    def compare_and_swap(array: Any, old: Any, value: Any) -> Any:
        """`cas` on the first element."""
        _kernel_only()
