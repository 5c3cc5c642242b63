"""Source lines from clang's IR, and host code that tells the runtime which line is calling it."""

import os
import re

from lanewise.toolchain.flags import INCLUDE

_API_CALL = re.compile(
    rb"^  (?:%\S+ = )?(?:call|invoke) [^@\n]*@(?:cuda|cl[A-Z]|_Z\d+cuda|\w*__device_stub__)"
    rb".*(?:\n +to label .*)?!dbg (!\d+)",
    re.MULTILINE,
)


def locate(ir: bytes, location: bytes) -> bytes:
    """`file:line` for a debug location such as `!12`, escaped as in the IR's strings."""

    def field(node: bytes, name: bytes) -> bytes:
        start = ir.rfind(b"\n" + node + b" = ")
        found = re.compile(rb'\n.*?[( ]%b: (?:"([^"]*)"|([!\d]+))' % name).match(ir, start)
        return found[1] or found[2] or b"" if found else b""

    file = field(field(field(location, b"scope"), b"file"), b"filename")
    return file + b":" + field(location, b"line")


def unescape(text: bytes) -> str:
    """The text of one of the IR's strings."""
    plain = re.sub(
        rb"\\(\\|\w\w)", lambda m: m[1][:1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text
    )
    return os.fsdecode(plain)


def mark_calls(ir: bytes) -> bytes:
    """Points `lanewise_place` at `file:line` before each call that the user makes to an API."""
    strings = [b"@lanewise_place = external thread_local global ptr"]

    def mark(call: re.Match[bytes]) -> bytes:
        place = locate(ir, call[1])
        function = ir.rfind(b"\ndefine ", 0, call.start())
        in_stub = b"__device_stub__" in ir[function : ir.find(b"\n", function + 1)]
        if (text := unescape(place)).startswith(str(INCLUDE)) or in_stub:
            return call[0]
        name, size = b"@lanewise.place.%d" % len(strings), len(os.fsencode(text)) + 1
        strings.append(b'%b = private constant [%d x i8] c"%b\\00"' % (name, size, place))
        return b"  store volatile ptr %b, ptr @lanewise_place\n%b" % (name, call[0])

    return _API_CALL.sub(mark, ir) + b"\n".join(strings)
