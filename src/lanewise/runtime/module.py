"""Kernels and variables written in CUDA C++ or OpenCL C."""

import functools
import math
import os
import re
import shlex
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import DTypeLike

from lanewise.backends.interface import Dim3, Function, Language, Parameter, Program, Source
from lanewise.errors import ArgumentError, CompileError, DeviceError, UnknownName
from lanewise.runtime import compiler, layout, reflection, signature
from lanewise.runtime.arguments import choose_device, import_foreign
from lanewise.runtime.array import Array, StreamLike
from lanewise.runtime.device import Device, current_device
from lanewise.runtime.device import device as find_device
from lanewise.runtime.kernel import Kernel, Types, as_dim3
from lanewise.runtime.launcher import Specialization
from lanewise.runtime.memory import Memory
from lanewise.runtime.reflection import Variable
from lanewise.toolchain.source import SIZE_LIMIT, clean

PathLike = str | os.PathLike[str]

_LANGUAGES = {"cuda": ("CUDA C++", "cpu and cuda"), "opencl": ("OpenCL C", "cpu and opencl")}
_SUFFIXES: dict[str, Language] = {".cu": "cuda", ".cuh": "cuda", ".cl": "opencl"}
_INCLUDE_OPTION = re.compile(r"(?:-I|--include-path)[= ]*(.*)", re.DOTALL)


class _Found(NamedTuple):
    program: Program
    symbol: str
    type: Sequence[Parameter] | Variable


class Module:
    """A source file, compiled for each device that it is used on.

    It compiles for the current device at once, so that a `CompileError` comes from here.
    """

    def __init__(
        self,
        source: str | bytes,
        language: Language = "cuda",
        *,
        options: str | Iterable[str] = (),
        include_dirs: PathLike | Iterable[PathLike] = (),
        filename: str = "<source>",
        boundscheck: bool = True,
    ) -> None:
        if language not in _LANGUAGES:
            raise ArgumentError(f"language is 'cuda' or 'opencl', not {language!r}")
        if not isinstance(source, str | bytes):
            raise ArgumentError("Module takes source text; for a file, use Module.from_file")
        if not isinstance(source, bytes) and re.fullmatch(r"[^;{\n]+\.(cu|cl)", source):
            raise ArgumentError(f"Module takes source text; write Module.from_file({source!r})")
        if isinstance(include_dirs, str | os.PathLike):
            include_dirs = [include_dirs]
        others, folders = _split_options(options)
        beside = [own] if (own := os.path.dirname(filename)) else []
        folders = [os.path.abspath(folder) for folder in (*beside, *include_dirs, *folders)]
        text = clean(source, filename).decode(errors="surrogateescape")
        self._start(Source(text, language, filename, others, tuple(folders), (), boundscheck))
        if language in current_device().properties.languages:
            try:
                self._programs(current_device())
            except CompileError as error:
                if language == "cuda" and re.search(r"\b(__)?kernel\s+void\b", text):
                    error.add_note('For OpenCL C, pass language="opencl".')
                raise

    def _start(self, source: Source) -> None:
        self.source = source
        self._likely = reflection.likely_names(source.text) if source.language == "cuda" else {}
        self._loaded: dict[Device, list[Program]] = {}
        self._kernels: dict[str, ModuleKernel] = {}

    @classmethod
    def from_file(
        cls,
        path: PathLike,
        language: Language | None = None,
        *,
        options: str | Iterable[str] = (),
        include_dirs: PathLike | Iterable[PathLike] = (),
        boundscheck: bool = True,
    ) -> Self:
        """The module in a `.cu` or `.cl` file. `#include` looks beside it first."""
        path = Path(path)
        language = language or _SUFFIXES.get(path.suffix.lower())
        if language is None:
            raise ArgumentError(f"{path} is not a .cu or .cl file, so say which language it is in")
        if isinstance(include_dirs, str | os.PathLike):
            include_dirs = [include_dirs]
        with path.open("rb") as file:
            text = file.read(SIZE_LIMIT + 1)
        return cls(
            text,
            language,
            options=options,
            include_dirs=[path.parent, *include_dirs],
            filename=str(path),
            boundscheck=boundscheck,
        )

    def __getitem__(self, name: str) -> "ModuleKernel":
        """A kernel by its name in the source, such as "blur", "fx::blur" or "scale<float>"."""
        if name not in self._kernels:
            kernel = ModuleKernel(self, name)
            if home := self._home():
                kernel.on(home)
            self._kernels[name] = kernel
        return self._kernels[name]

    def __contains__(self, name: str) -> bool:
        """Whether it has a kernel of that name."""
        try:
            self[name]
        except UnknownName:
            return False
        return True

    def kernel_names(self) -> list[str]:
        """The kernels that the source itself defines, apart from templates."""
        device = self._home() or current_device()
        if self.source.language == "opencl":
            return list(self._programs(device)[0].kernels())
        names = []
        for name in self._likely:
            try:
                names += [name] * (not isinstance(self.find(device, name).type, Variable))
            except UnknownName:
                continue
        return names

    def variable(
        self, name: str, dtype: DTypeLike | None = None, *, device: Device | str | None = None
    ) -> Array:
        """A `__device__` or `__constant__` variable as an array, to read or to write.

        It has the declared type and shape. For structs, give their record `dtype`.
        """
        where = find_device(device)
        program, symbol, declared = self.find(where, name)
        if not isinstance(declared, Variable):
            raise UnknownName(f"{name} is a kernel, not a variable; write module[{name!r}]")
        (element, shape), memory = declared, Memory(program.variable(symbol))
        memory.writeable = not element.const
        if element.dtype is None:
            item = np.dtype(f"V{element.size}")
        else:
            item, shape = element.dtype, shape + (element.lanes,) * (element.lanes > 1)
        array = Array(where, memory, shape, layout.dense_strides(shape, item.itemsize), item)
        if dtype is None:
            return array
        return (array if shape or np.dtype(dtype).itemsize == item.itemsize else array[None]).view(
            dtype
        )

    def stages(self, name: str, block: Any = 256, device: Any = None) -> Mapping[str, str]:
        """A kernel's text after each stage of compiling it, in order."""
        where = find_device(device)
        source = self.source
        if source.language == "cuda":
            source = reflection.asking_about(source, [name])
        symbol = self.find(where, name).symbol
        return where.backend.stages(source, symbol, as_dim3("block", block, least=1))

    def find(self, device: Device, name: str) -> _Found:
        if not reflection.is_name(name):
            raise UnknownName(f"{name!r} is not the name of a kernel or a variable")
        with _lock:
            programs = self._programs(device)
            if self.source.language == "opencl":
                if name not in programs[0].kernels():
                    raise self._unknown(name, programs[0].kernels())
                return _Found(programs[0], name, programs[0].parameters(name))
            program = next((program for program in programs if name in program.symbols), None)
            if program is None:
                asking = reflection.asking_about(self.source, [name])
                try:
                    program = compiler.load(device, asking, sibling=programs[0])
                except CompileError as error:
                    raise self._not_instantiated(name, error) from None
                programs.append(program)
        symbol, declared = program.symbols[name], reflection.describe(program.symbols, name)
        if not isinstance(declared, Variable):
            if symbol not in program.kernels():
                raise _not_a_kernel(name)
            names = self._likely.get(name, ())
            if len(names) == len(declared):
                declared = [p._replace(name=n) for p, n in zip(declared, names, strict=True)]
        return _Found(program, symbol, declared)

    def _home(self) -> Device | None:
        return next(iter(self._loaded), None)

    def _programs(self, device: Device) -> list[Program]:
        with _lock:
            if device not in self._loaded:
                if self.source.language not in device.properties.languages:
                    language, where = _LANGUAGES[self.source.language]
                    raise DeviceError(f"{language} does not run on {device}; it runs on {where}")
                asking = reflection.asking_about(self.source, list(self._likely))
                fallback = self.source if self._likely else None
                self._loaded[device] = [compiler.load(device, asking, fallback=fallback)]
            return self._loaded[device]

    def _not_instantiated(self, name: str, error: CompileError) -> Exception:
        bare = re.split(r"\s*<", name)[0].rpartition("::")[2]
        if "<" in name and re.search(rf"\b{re.escape(bare)}\b", self.source.text):
            return CompileError(f"cannot instantiate {name}:\n{error}")
        cause = next((line for line in str(error).splitlines() if "error" in line), "")
        if "non-__global__" in cause:
            return _not_a_kernel(name)
        if re.search(r"overload|template|ambiguous", cause):
            return UnknownName(
                f"{name} is a template, or is overloaded: give its template arguments, "
                f'as in "{name}<float>", or a name of its own'
            )
        if name in self._likely:
            return UnknownName(f"{name} is in the source, but cannot be reached: {cause}")
        return self._unknown(name, list(self._likely))

    def _unknown(self, name: str, names: Sequence[str]) -> UnknownName:
        import difflib

        close = difflib.get_close_matches(name, names, 1)
        hint = f"; did you mean {close[0]}?" if close else ""
        hint = hint or (f"; it has {', '.join(names[:20])}" if names else "")
        return UnknownName(f"{self.source.filename} has no kernel or variable {name}{hint}")

    def __getstate__(self) -> Source:
        return self.source

    def __setstate__(self, source: Source) -> None:
        self._start(source)

    def __repr__(self) -> str:
        return f"<lanewise module {self.source.filename}>"


class ModuleKernel(Kernel):
    """A kernel of a `Module`."""

    def __init__(self, module: Module, name: str) -> None:
        super().__init__()
        self.module = module
        self.name = name
        self._functions: dict[Device, tuple[Function, Sequence[Parameter]]] = {}
        self._forall = functools.lru_cache(maxsize=256)(self._make_forall)

    def on(self, device: Device) -> tuple[Function, Sequence[Parameter]]:
        if device not in self._functions:
            program, symbol, parameters = self.module.find(device, self.name)
            if isinstance(parameters, Variable):
                raise UnknownName(
                    f"{self.name} is a variable; write module.variable({self.name!r})"
                )
            self._functions[device] = program.function(symbol, parameters), parameters
        return self._functions[device]

    @property
    def parameters(self) -> Sequence[Parameter]:
        return self.on(self.module._home() or current_device())[1]

    def prepare(self, device: Device, arguments: list[Any]) -> None:
        """A NumPy array for a value is that value: a number, a vector or one record."""
        parameters = signature.explicit(self.on(device)[1], len(arguments))
        for i, (parameter, argument) in enumerate(zip(parameters, arguments, strict=False)):
            if parameter.kind == "value" and isinstance(argument, np.ndarray):
                if argument.size == 1:
                    arguments[i] = argument.reshape(())[()]
                elif argument.shape == (parameter.lanes,):
                    arguments[i] = tuple(argument)
                elif parameter.dtype is None and argument.nbytes == parameter.size:
                    arguments[i] = argument.astype(argument.dtype.newbyteorder("=")).tobytes()

    def alignments(self, device: Device, count: int) -> Sequence[int]:
        return [parameter.alignment for parameter in signature.explicit(self.on(device)[1], count)]

    def specialize(
        self, device: Device, types: Types, variant: None, sample: Any
    ) -> Specialization:
        function, parameters = self.on(device)
        feeds = signature.bind(self.name, parameters, types, device)
        given = signature.explicit(parameters, len(types))
        written = frozenset(i for i, p in enumerate(given) if p.kind == "pointer" and not p.const)
        return Specialization(function, feeds, written, names=[p.name for p in given])

    def forall(self, size: Any, stream: StreamLike = None, shared_bytes: int = 0) -> Any:
        """The launch of a size or a shape in threads, x first, in blocks chosen for you.

        OpenCL C gets exactly those threads. CUDA C++ gets whole blocks, so it must test its index.
        """
        return self._forall(tuple(size) if isinstance(size, list) else size, stream, shared_bytes)

    def _make_forall(self, size: Any, stream: StreamLike, shared_bytes: int) -> Callable[..., None]:
        threads = as_dim3("size", size, least=0)
        shapes: dict[Device, tuple[Any, ...]] = {}

        def launch(*arguments: Any) -> None:
            first = arguments[0] if arguments else None
            if type(first) is Array:
                device = first.device
            else:
                device = choose_device(self.name, import_foreign(arguments)[0], stream)
            if device not in shapes:
                block = self._choose_block(device, threads, shared_bytes)
                grid = tuple(-(-n // each) for n, each in zip(threads, block, strict=True))
                shapes[device] = grid, block, stream, shared_bytes
            self[shapes[device]](*arguments)

        return launch

    def _choose_block(self, device: Device, threads: Dim3, shared_bytes: int) -> Dim3:
        function = self.on(device)[0]
        if required := function.required_block:
            if any(size % each for size, each in zip(threads, required, strict=True)):
                raise ArgumentError(
                    f"{self.name} requires blocks of {required}, which do not divide {threads}"
                )
            return required
        left = min(256, function.best_block_size(shared_bytes))
        block = []
        for axis, (size, limit) in enumerate(
            zip(threads, device.properties.max_block, strict=True)
        ):
            most = min(left, limit, 32 if math.prod(threads[axis + 1 :]) >= 8 else left)
            if self.module.source.language == "opencl":
                block.append(next(n for n in range(most, 0, -1) if size % n == 0))
            else:
                block.append(min(most, 1 << max(size - 1, 0).bit_length()))
            left //= block[-1]
        return block[0], block[1], block[2]

    def __reduce__(self) -> tuple[Any, ...]:
        return Module.__getitem__, (self.module, self.name)

    def __repr__(self) -> str:
        return f"<lanewise kernel {self.name} of {self.module.source.filename}>"


def _not_a_kernel(name: str) -> UnknownName:
    return UnknownName(f"{name} is not a kernel: it is not declared __global__")


def _split_options(options: str | Iterable[str]) -> tuple[tuple[str, ...], list[str]]:
    """The options without the include folders, and those folders."""
    words = iter(shlex.split(options) if isinstance(options, str) else options)
    others, folders = [], []
    for word in words:
        if match := _INCLUDE_OPTION.fullmatch(word):
            folders.append(match[1] or next(words, "."))
        else:
            others.append(word)
    return tuple(others), folders


_lock = threading.RLock()  # so that two threads do not each load a module's variables


def _after_fork() -> None:
    global _lock
    _lock = threading.RLock()


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)
