"""Source lines from clang's IR, and host code that tells the runtime which line is running."""

import os
import re

from lanewise.toolchain.clang import zig_folder
from lanewise.toolchain.flags import INCLUDE

_NODE = re.compile(rb"^(!\d+) = (.*)", re.MULTILINE)
_API_CALL = re.compile(
    rb"^  (?:%\S+ = )?(?:call|invoke) [^@\n]*@(?:cuda|cl[A-Z]|_Z\d+cuda|\w*__device_stub__)"
    rb".*(?:\n +to label .*)?!dbg (!\d+)",
    re.MULTILINE,
)


class Places:
    """The `file:line` of each debug location in some IR, such as `!12`."""

    def __init__(self, ir: bytes) -> None:
        self._nodes = dict(_NODE.findall(ir))
        self._strings: dict[str, bytes] = {}

    def _field(self, node: bytes, name: bytes) -> bytes:
        found = re.search(rb'[( ]%b: (?:"([^"]*)"|([!\d]+))' % name, self._nodes.get(node, b""))
        return found[1] or found[2] or b"" if found else b""

    def locate(self, location: bytes) -> str:
        file = self._field(self._field(self._field(location, b"scope"), b"file"), b"filename")
        plain = re.sub(rb"\\(\\|\w\w)", lambda m: bytes([_escaped(m[1])]), file)
        return os.fsdecode(plain + b":" + self._field(location, b"line"))

    def string(self, location: bytes) -> bytes | None:
        """The name of a constant that holds the place, unless that is in a header of ours."""
        place = self.locate(location)
        if place.startswith((str(INCLUDE), str(zig_folder()))):
            return None
        return self._strings.setdefault(place, b"@lanewise.place.%d" % len(self._strings))

    def definitions(self) -> bytes:
        lines = []
        for place, name in self._strings.items():
            text = os.fsencode(place) + b"\0"
            spelled = b"".join(b"\\%02x" % byte for byte in text)
            lines.append(b'%b = private constant [%d x i8] c"%b"\n' % (name, len(text), spelled))
        return b"".join(lines)


def _escaped(code: bytes) -> int:
    return code[0] if code == b"\\" else int(code, 16)


def mark_calls(ir: bytes, places: Places) -> bytes:
    """Points `lanewise_place` at `file:line` before each call that the user makes to an API."""

    def mark_call(call: re.Match[bytes]) -> bytes:
        function = ir.rfind(b"\ndefine ", 0, call.start())
        in_stub = b"__device_stub__" in ir[function : ir.find(b"\n", function + 1)]
        if in_stub or not (place := places.string(call[1])):
            return call[0]
        return b"  store volatile ptr %b, ptr @lanewise_place\n%b" % (place, call[0])

    return _API_CALL.sub(mark_call, ir) + b"@lanewise_place = external thread_local global ptr\n"
