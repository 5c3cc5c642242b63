"""Kernels' parameters. The driver tells types only by name, so it is asked what names mean."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pyopencl as cl

from lanewise.backends.interface import OPENCL_TYPES, Parameter, Source
from lanewise.backends.opencl import build
from lanewise.backends.opencl.driver import Driver
from lanewise.errors import CompileError

_EXTENSIONS = {"half": "cl_khr_fp16", "double": "cl_khr_fp64"}
_SPACES = {
    cl.kernel_arg_address_qualifier.GLOBAL: "__global",
    cl.kernel_arg_address_qualifier.CONSTANT: "__constant",
    cl.kernel_arg_address_qualifier.LOCAL: "__local",
}
_HANDLES = re.compile(r"(image\w*|sampler|queue)_t")

Meaning = tuple[str, int, int]  # the built-in type that a name stands for or "", size, alignment


class Declaration(NamedTuple):
    """A parameter as the driver describes it."""

    name: str
    space: str  # empty for a value
    type: str  # C for the value's type, or for what is pointed to
    const: bool


def declarations(kernel: Any) -> list[Declaration]:
    """Only a kernel built from source has them."""
    info = cl.kernel_arg_info
    result = []
    for index in range(kernel.num_args):
        space = _SPACES.get(kernel.get_arg_info(index, info.ADDRESS_QUALIFIER), "")
        spelled = kernel.get_arg_info(index, info.TYPE_NAME).strip()
        if spelled.endswith("*"):  # a pointer to rows counts as one to their elements
            spelled = re.sub(r"\b(__\w+al|__constant|const|volatile)\b|\[\d*\]", "", spelled[:-1])
        elif space and not _HANDLES.fullmatch(spelled):  # a typedef of the pointer itself
            spelled = f"__typeof__(*({spelled})0)"
        qualifiers = kernel.get_arg_info(index, info.TYPE_QUALIFIER)
        const = space == "__constant" or bool(qualifiers & cl.kernel_arg_type_qualifier.CONST)
        name = kernel.get_arg_info(index, info.NAME)
        result.append(Declaration(name, space, spelled.strip(), const))
    return result


def is_handle(declaration: Declaration) -> bool:
    """Whether it is an image, a sampler or the like, for which there is nothing to pass."""
    return bool(_HANDLES.fullmatch(declaration.type))


def needs_probe(declaration: Declaration) -> bool:
    return declaration.type not in (*OPENCL_TYPES, "void") and not is_handle(declaration)


def probe(driver: Driver, source: Source, types: Iterable[str]) -> dict[str, Meaning]:
    """Run a kernel that reports on the user's typedefs, enums and structs."""
    types = list(types)
    present = driver.device.extensions.split()
    known = [
        name
        for name in OPENCL_TYPES
        if _EXTENSIONS.get(name.rstrip("0123456789"), present[0]) in present
    ]
    lines = [f"#pragma OPENCL EXTENSION {e} : enable" for e in _EXTENSIONS.values() if e in present]
    lines.append("__kernel void lanewise_probe(__global ulong *lanewise_facts) {")
    for spelled in types:
        same = (
            f"{n} * __builtin_types_compatible_p({spelled}, {k})" for n, k in enumerate(known, 1)
        )
        facts = (" + ".join(same), f"sizeof({spelled})", f"__alignof__({spelled})")
        lines += [f"*lanewise_facts++ = {fact};" for fact in facts]
    try:
        program = build.from_source(driver, source, "\n".join([*lines, "}"]))
    except CompileError:  # one is declared and never defined, and must not spoil the others
        singly = [probe(driver, source, [spelled]) for spelled in types] if types[1:] else []
        return {spelled: meaning for found in singly for spelled, meaning in found.items()}
    answers = np.zeros((len(types), 3), np.uint64)
    memory = cl.Buffer(driver.context, cl.mem_flags.WRITE_ONLY, answers.nbytes)
    kernel = cl.Kernel(program, "lanewise_probe")
    kernel.set_arg(0, memory)
    cl.enqueue_nd_range_kernel(driver.side_queue, kernel, (1,), (1,))
    cl.enqueue_copy(driver.side_queue, answers, memory)
    return {
        spelled: (["", *known][which], size, alignment)
        for spelled, (which, size, alignment) in zip(types, answers.tolist(), strict=True)
    }


def parameter(declaration: Declaration, meanings: Mapping[str, Meaning]) -> Parameter:
    name, space, spelled, const = declaration
    kind: Any = {"": "value", "__local": "local"}.get(space, "pointer")
    built_in, size, alignment = meanings.get(spelled, (spelled, 0, 1))
    if built_in not in OPENCL_TYPES:
        return Parameter(kind, None, 1, size, alignment, const, name)
    dtype, lanes = OPENCL_TYPES[built_in]
    natural = dtype.itemsize * (4 if lanes == 3 else lanes)
    return Parameter(kind, dtype, lanes, natural, alignment if size else natural, const, name)
