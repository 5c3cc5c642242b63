"""Programs: OpenCL C, built for the cpu device."""

import marshal
import os
import re
import shlex
import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from lanewise import cache
from lanewise.backends.cpu.library import Library
from lanewise.errors import CompileError
from lanewise.programs import clock, console, device_link
from lanewise.programs.declarations import C, CData, address, ffi, give, read
from lanewise.programs.opencl.errors import ClError, require
from lanewise.programs.opencl.objects import Object, answer, text, uint, words
from lanewise.programs.opencl.platform import DEVICE, Context, require_device, require_devices
from lanewise.toolchain import dependencies
from lanewise.toolchain.frontend import compile_to_ir, fingerprint
from lanewise.toolchain.options import translate
from lanewise.toolchain.signatures import Signature, opencl_signatures

_SOURCE_NAME = "<source>"
_MAGIC = b"Lanewise IR "


class Program(Object, invalid="PROGRAM"):
    def __init__(self, context: Context, source: bytes | None = None, ir: str = "") -> None:
        super().__init__(context)
        self.context, self.source, self.ir = context, source, ir
        self.status: int = C.CL_BUILD_NONE
        self.type = "EXECUTABLE" if ir else "NONE"
        self.options = self.log = ""
        self.library: Library | None = None
        self.signatures: dict[str, Signature] = {}
        self.kernels = 0

    def make(self, kind: str, failure: str, build: Callable[[], tuple[str, str]]) -> None:
        """Replaces the IR and the log. A build that fails leaves its errors in the log."""
        require(not self.kernels, "INVALID_OPERATION")
        self.library, self.signatures = None, {}
        try:
            with clock.stopped():
                self.ir, self.log = build()
                if kind == "EXECUTABLE":
                    self.library = Library(self.ir)
                    self.library.texts[_SOURCE_NAME] = (self.source or b"").decode(errors="replace")
                    self.signatures = opencl_signatures(self.ir)
        except CompileError as error:
            self.status, self.type, self.log = C.CL_BUILD_ERROR, "NONE", f"{error}\n"
            # Few programs print the log, and the rest would fail in silence.
            first = re.search(".*error: .*", self.log)
            console.complain(f"an OpenCL build failed: {first[0] if first else error}")
            raise ClError(failure, self.handle) from None
        self.status, self.type = C.CL_BUILD_SUCCESS, kind

    def built(self) -> Library:
        if self.library is None:
            raise ClError("INVALID_PROGRAM_EXECUTABLE")
        return self.library

    def binary(self) -> bytes:
        if self.type == "NONE":
            return b""
        return _MAGIC + fingerprint().encode() + zlib.compress(self.ir.encode())


def _string(pointer: CData) -> str:
    return os.fsdecode(ffi.string(pointer)) if pointer else ""


def _split(options: str, invalid: str) -> list[str]:
    try:
        translate(found := shlex.split(options))
    except (ValueError, CompileError) as error:
        console.complain(f"an OpenCL build failed: {error}")
        raise ClError(invalid) from None
    return found


def _compile(source: bytes, options: list[str], folders: tuple[str, ...] = ()) -> tuple[str, str]:
    def build() -> tuple[bytes, tuple[Path, ...]]:
        done = compile_to_ir(source, _SOURCE_NAME, "opencl", options, folders)
        return marshal.dumps((done.ir, done.warnings)), done.includes

    key: list[str | bytes] = ["OpenCL program", fingerprint(), os.getcwd(), source, *options]
    ir, warnings = marshal.loads(build()[0] if folders else dependencies.fetch(key, build))
    return ir, warnings


def _compile_with(
    source: bytes, options: list[str], headers: Mapping[str, bytes]
) -> tuple[str, str]:
    if not headers:
        return _compile(source, options)
    with cache.scratch() as folder:
        for name, contents in headers.items():
            path = Path(folder, name).resolve()
            require(path.is_relative_to(Path(folder).resolve()))
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(contents)
        return _compile(source, options, (str(folder),))


def _finish(program: Program, notify: CData, data: int, *how: Any) -> None:
    try:
        program.make(*how)
    finally:
        if notify:
            notify(program.handle, data)


def clCreateProgramWithSource(handle: int, count: int, strings: CData, lengths: CData) -> int:
    context = Context.get(handle)
    require(count and strings and all(strings[0:count]))
    parts = [
        read(address(strings[i]), lengths[i]) if lengths and lengths[i] else ffi.string(strings[i])
        for i in range(count)
    ]
    # A length often counts the terminator, or is that of a whole buffer.
    return Program(context, b"".join(part.partition(b"\0")[0] for part in parts)).handle


def clCreateProgramWithBinary(
    handle: int, count: int, devices: CData, lengths: CData, binaries: CData, status: CData
) -> int:
    context = Context.get(handle)
    require(count)
    require_devices(count, devices)
    require(lengths[0] and binaries[0])
    binary, header = read(address(binaries[0]), lengths[0]), _MAGIC + fingerprint().encode()
    give(status, C.CL_INVALID_BINARY)
    require(binary.startswith(header), "INVALID_BINARY")
    try:
        ir = zlib.decompress(binary[len(header) :]).decode()
    except (zlib.error, UnicodeError):
        raise ClError("INVALID_BINARY") from None
    give(status, C.CL_SUCCESS)
    return Program(context, ir=ir).handle


clRetainProgram, clReleaseProgram = Program.retain, Program.release


def clBuildProgram(
    handle: int, count: int, devices: CData, options: CData, notify: CData, data: int
) -> None:
    program = Program.get(handle)
    require_devices(count, devices)
    require(notify or not data)
    program.options = _string(options)
    chosen, source = _split(program.options, "INVALID_BUILD_OPTIONS"), program.source

    def build() -> tuple[str, str]:
        return (program.ir, "") if source is None else _compile(source, chosen)

    _finish(program, notify, data, "EXECUTABLE", "BUILD_PROGRAM_FAILURE", build)


def clCompileProgram(handle: int, count: int, devices: CData, options: CData, *rest: Any) -> None:
    header_count, inputs, names, notify, data = rest
    program = Program.get(handle)
    require_devices(count, devices)
    if (source := program.source) is None:
        raise ClError("INVALID_OPERATION")
    headers = {_string(names[i]): Program.get(inputs[i]).source or b"" for i in range(header_count)}
    program.options = _string(options)
    chosen = _split(program.options, "INVALID_COMPILER_OPTIONS")
    how = (
        "COMPILED_OBJECT",
        "COMPILE_PROGRAM_FAILURE",
        lambda: _compile_with(source, chosen, headers),
    )
    _finish(program, notify, data, *how)


def clLinkProgram(handle: int, count: int, devices: CData, options: CData, *rest: Any) -> int:
    input_count, handles, notify, data = rest
    context = Context.get(handle)
    require_devices(count, devices)
    require(input_count and handles)
    inputs = [Program.get(each) for each in handles[0:input_count]]
    require(all(each.type != "NONE" for each in inputs), "INVALID_OPERATION")
    program = Program(context)
    program.options = _string(options)
    kind = "LIBRARY" if "-create-library" in program.options else "EXECUTABLE"
    how = kind, "LINK_PROGRAM_FAILURE", lambda: (device_link.link([each.ir for each in inputs]), "")
    _finish(program, notify, data, *how)
    return program.handle


def clGetProgramInfo(handle: int, name: int, room: int, where: int, size: CData) -> None:
    program = Program.get(handle)
    known = {
        "REFERENCE_COUNT": uint(program.references),
        "CONTEXT": words(program.context.handle),
        "NUM_DEVICES": uint(1),
        "DEVICES": words(DEVICE),
        "SOURCE": (program.source or b"") + b"\0",
    }
    if name in (C.CL_PROGRAM_NUM_KERNELS, C.CL_PROGRAM_KERNEL_NAMES):
        program.built()
        known["NUM_KERNELS"] = words(len(program.signatures))
        known["KERNEL_NAMES"] = text(";".join(program.signatures))
    elif name == C.CL_PROGRAM_BINARY_SIZES:
        known["BINARY_SIZES"] = words(len(program.binary()))
    elif name == C.CL_PROGRAM_BINARIES:  # the caller's array points to where they go
        known["BINARIES"] = read(where, 8) if where and room >= 8 else bytes(8)
        if target := ffi.cast("char *", int.from_bytes(known["BINARIES"], "little")):
            ffi.memmove(target, binary := program.binary(), len(binary))
    answer("PROGRAM_", known, name, room, where, size)


def clGetProgramBuildInfo(handle: int, device: int, name: int, *out: Any) -> None:
    program = Program.get(handle)
    require_device(device)
    known = {
        "BUILD_STATUS": uint(program.status),
        "BUILD_OPTIONS": text(program.options),
        "BUILD_LOG": text(program.log),
        "BINARY_TYPE": uint(getattr(C, f"CL_PROGRAM_BINARY_TYPE_{program.type}")),
    }
    answer("PROGRAM_", known, name, *out)
