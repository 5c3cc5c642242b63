"""Compiled programs, and the twin of each that takes pointers into the middle of buffers.

A sub-buffer could stand for such a pointer only at the device's alignment, and OpenCL leaves it
undefined what kernels see through sub-buffers that overlap. So each kernel gets a wrapper that
takes a buffer and an offset for each pointer. The twin is built when first needed, and also
serves, unoptimized, for the launches that a driver would get wrong.
"""

import functools
import json
import re
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import pyopencl as cl

from lanewise import cache
from lanewise.backends.interface import Function, Parameter, Program, Source
from lanewise.backends.opencl import build, signature
from lanewise.backends.opencl.driver import Driver, translating
from lanewise.backends.opencl.launch import KernelFunction
from lanewise.backends.opencl.memory import DeviceMailbox
from lanewise.backends.opencl.signature import Declaration
from lanewise.errors import CompileError

_WRAPPER = "lanewise_shifted_"
_REQUIREMENT = re.compile(r"\w*reqd_\w+_size\([\d, ]+\)")


class Heading(NamedTuple):
    """What is known of a kernel built from source, and lost in its binary."""

    name: str  # the driver's
    requirements: list[str]  # attributes, which its wrapper must repeat
    declarations: list[Declaration]


def compile_program(driver: Driver, source: Source) -> bytes:
    """One line of JSON with the kernels' headings, then the driver's binary."""
    asking, bare = build.with_options(source, "-cl-kernel-arg-info"), []
    try:
        program = described = build.from_source(driver, asking)
    except CompileError as error:
        if "ptxas" not in str(error):
            raise
        # Asked to describe a kernel with no parameters, NVIDIA's driver writes what it cannot read.
        program = build.from_source(driver, source)
        bare = [kernel.function_name for kernel in _kernels(program) if not kernel.num_args]
        dummies = (f"-D{name}(lanewise_void)={name}(int lanewise_unused)" for name in bare)
        described = build.from_source(driver, build.with_options(asking, *dummies))
    headings = {}
    for kernel in _kernels(described):
        requirements = _REQUIREMENT.findall(kernel.get_info(cl.kernel_info.ATTRIBUTES))
        declarations = [] if kernel.function_name in bare else signature.declarations(kernel)
        name = kernel.function_name
        # PoCL puts this before a name that a built-in has too, such as `step`.
        written = name if name in source.text else name.removeprefix("_cl_")
        headings[written] = Heading(name, requirements, declarations)
    return json.dumps(headings).encode() + b"\n" + build.binary_of(program)


def _kernels(program: Any) -> list[Any]:
    return list(program.all_kernels()) if program.get_info(cl.program_info.NUM_KERNELS) else []


class DriverProgram(Program):
    def __init__(
        self, driver: Driver, mailbox: DeviceMailbox, source: Source, compiled: bytes
    ) -> None:
        self.driver = driver
        self.symbols = {}
        self._mailbox = mailbox
        self._source = source
        self._compiled = compiled
        headings, _, binary = compiled.partition(b"\n")
        self._headings = {
            symbol: Heading(name, requirements, [Declaration(*fields) for fields in declarations])
            for symbol, (name, requirements, declarations) in json.loads(headings).items()
        }
        self._program = build.from_binary(driver, source, binary)
        self._twins: dict[bool, Any] = {}  # by whether they are optimized
        if build.has_includes(source):
            # Later the headers may have been edited, and would give other code.
            _ = self._meanings, self._twin(True), self._twin(driver.optimizes_narrow_groups)
        # From OpenCL C 2.0 on a program can have variables, and there must be only one set.
        if any(re.search(r"-cl-std=CL(?!1)", option) for option in source.options):
            size = cl.program_build_info.GLOBAL_VARIABLE_TOTAL_SIZE
            if self._program.get_build_info(driver.device, size):
                self._program = self._twins[True] = self._twin(driver.optimizes_narrow_groups)

    def kernels(self) -> Sequence[str]:
        return list(self._headings)

    @translating
    def parameters(self, symbol: str) -> Sequence[Parameter]:
        declarations = self._headings[symbol].declarations
        for declaration in filter(signature.is_handle, declarations):
            raise CompileError(
                f"{self._source.filename}: images and samplers are not supported, and "
                f"{symbol} takes the {declaration.type} {declaration.name}"
            )
        meanings = self._meanings if any(map(signature.needs_probe, declarations)) else {}
        return [signature.parameter(declaration, meanings) for declaration in declarations]

    @translating
    def function(self, symbol: str, parameters: Sequence[Parameter]) -> Function:
        @functools.cache
        def kernel(shifted: bool, optimized: bool) -> Any:
            program = self._program if optimized and not shifted else self._twin(optimized)
            return cl.Kernel(program, _WRAPPER + symbol if shifted else self._headings[symbol].name)

        return KernelFunction(self.driver, self._mailbox, kernel, parameters)

    def _derived(self, what: str, make: Callable[[], bytes]) -> bytes:
        ours = cache.fingerprint("backends/opencl")
        return cache.fetch([what, repr(self._source), self._compiled, ours], make)

    @functools.cached_property
    def _meanings(self) -> Any:
        everything = (d for heading in self._headings.values() for d in heading.declarations)
        types = sorted({d.type for d in everything if signature.needs_probe(d)})

        def ask() -> bytes:
            return json.dumps(signature.probe(self.driver, self._source, types)).encode()

        return json.loads(self._derived("opencl types", ask)) if types else {}

    def _twin(self, optimized: bool) -> Any:
        """The program again, with the wrappers."""
        if optimized not in self._twins:
            source = build.with_options(self._source, *([] if optimized else ["-cl-opt-disable"]))
            text = "\n".join(
                _wrapper(symbol, heading)
                for symbol, heading in self._headings.items()
                if not any(map(signature.is_handle, heading.declarations))
            )
            binary = self._derived(
                f"opencl wrappers {optimized}",
                lambda: build.binary_of(build.from_source(self.driver, source, text)),
            )
            self._twins[optimized] = build.from_binary(self.driver, source, binary, text)
        return self._twins[optimized]


def _wrapper(symbol: str, heading: Heading) -> str:
    """The kernel's own parameters come first, in their places, and then the offsets."""
    parameters, offsets, arguments = [], [], []
    for index, (_, space, spelled, _) in enumerate(heading.declarations):
        name = f"lanewise_{index}"
        if not space:
            parameters.append(f"{spelled} {name}")
            arguments.append(name)
        elif space == "__local":
            parameters.append(f"__local {spelled} *{name}")
            arguments.append(f"(__local void *){name}")
        else:
            parameters.append(f"{space} char *{name}")
            offsets.append(f"long {name}_offset")
            arguments.append(f"({space} void *)({name} + {name}_offset)")
    attributes = "".join(f"__attribute__(({wanted})) " for wanted in heading.requirements)
    return (
        f"{attributes}__kernel void {_WRAPPER}{symbol}({', '.join(parameters + offsets) or 'void'})"
        f"\n{{ {symbol}({', '.join(arguments)}); }}"
    )
