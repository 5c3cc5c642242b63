"""The parameters of OpenCL C kernels, read from the metadata that clang attaches to them."""

import re
from dataclasses import dataclass
from urllib.parse import unquote

_SPACES = ("private", "global", "constant", "local")
_KERNEL = re.compile(r'^define [^@\n]*ptx_kernel [^@\n]*@"?([^"(]+)"?\(.*', re.MULTILINE)
_ATTACHMENT = re.compile(r"!(\w+) !(\d+)")
_NODE = re.compile(r"^!(\d+) = !\{(.*)\}$", re.MULTILINE)
_VECTOR = re.compile(r"(\w+) __attribute__\(\(ext_vector_type\((\d+)\)\)\)")


@dataclass(frozen=True)
class Parameter:
    """One parameter, as clGetKernelArgInfo describes it."""

    name: str
    type: str  # as written, such as "real*"
    base_type: str  # with typedefs resolved: "float*", "uint", "float4*", "struct Body"
    space: str  # "private" for a value; "global", "constant" or "local" for a pointer
    qualifiers: str  # any of "const", "restrict" and "volatile"


@dataclass(frozen=True)
class Signature:
    """A kernel's parameters, and the group shape that it requires, if any."""

    parameters: tuple[Parameter, ...]
    required_block: tuple[int, ...] | None


def opencl_signatures(ir: str) -> dict[str, Signature]:
    """The kernels of an OpenCL C translation, by name, in the order of the source."""
    nodes = dict(_NODE.findall(ir))
    return {
        _unescaped(kernel[1]): _signature(
            {key: nodes.get(n, "") for key, n in _ATTACHMENT.findall(kernel[0])}
        )
        for kernel in _KERNEL.finditer(ir)
    }


def _signature(attached: dict[str, str]) -> Signature:
    def texts(key: str) -> list[str]:
        found = re.findall(r'!"([^"]*)"', attached[f"kernel_arg_{key}"])
        return [_VECTOR.sub(r"\1\2", _unescaped(text)) for text in found]

    def numbers(key: str) -> list[int]:
        return [int(number) for number in re.findall(r"i32 (\d+)", attached.get(key, ""))]

    spaces = [_SPACES[number] for number in numbers("kernel_arg_addr_space")]
    columns = texts("name"), texts("type"), texts("base_type"), spaces, texts("type_qual")
    parameters = tuple(Parameter(*row) for row in zip(*columns, strict=True))
    return Signature(parameters, tuple(numbers("reqd_work_group_size")) or None)


def _unescaped(text: str) -> str:
    """LLVM writes a byte outside ASCII as a backslash and two hexadecimal digits."""
    return unquote(text.replace("\\", "%"))
