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
_LOADED_POINTER = re.compile(rb"  (%[\w.]+) = load ptr,")
_OFFSET = re.compile(rb"  (%[\w.]+) = getelementptr .*?, ptr (%[\w.]+)")
_ACCESS = re.compile(rb"  (?:%[\w.]+ = load|(store)) .*, ptr (%[\w.]+)")
_BLOCK_ACCESS = re.compile(
    rb"  call void @llvm\.mem(?:cpy|move|set)\S*\(ptr [\w ]*(\S+), (?:ptr [\w ]*(\S+),)?"
)
# The test is of the pointer that the address comes from, and claims to read no memory. LLVM can
# then take it out of loops, which run as fast as ever.
_GUARD = b"""
declare zeroext i1 @lanewise_is_guarded(ptr) memory(none) nounwind willreturn speculatable
declare void @lanewise_trespass(ptr, ptr, i32) memory(inaccessiblemem: readwrite) nounwind cold
define internal void @lanewise.guard(ptr %base, ptr %at, ptr %place, i32 %writes) alwaysinline {
  %guarded = call zeroext i1 @lanewise_is_guarded(ptr %base)
  br i1 %guarded, label %tell, label %done
tell:
  call void @lanewise_trespass(ptr %at, ptr %place, i32 %writes)
  br label %done
done:
  ret void
}
"""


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


def mark(ir: bytes, *, guarded: bool) -> bytes:
    """Points `lanewise_place` at `file:line` before each call that the user makes to an API.

    In `guarded` code, the user's own reads and writes ask whether their memory is the device's.
    """
    places = Places(ir)

    def mark_call(call: re.Match[bytes]) -> bytes:
        function = ir.rfind(b"\ndefine ", 0, call.start())
        in_stub = b"__device_stub__" in ir[function : ir.find(b"\n", function + 1)]
        if in_stub or not (place := places.string(call[1])):
            return call[0]
        return b"  store volatile ptr %b, ptr @lanewise_place\n%b" % (place, call[0])

    marked = _API_CALL.sub(mark_call, ir) + b"@lanewise_place = external thread_local global ptr\n"
    return (_guard_accesses(marked, places) if guarded else marked) + places.definitions()


def _guard_accesses(ir: bytes, places: Places) -> bytes:
    """In unoptimized IR, a pointer to the device's memory is always loaded from a variable."""
    lines = []
    bases: dict[bytes, bytes] = {}  # the loaded pointer that each address comes from
    for line in ir.split(b"\n"):
        if line.startswith(b"define "):
            bases.clear()
        for address, writes in _accesses(line):
            location = line.partition(b"!dbg ")[2].partition(b",")[0]
            if address in bases and location and (place := places.string(location)):
                call = b"  call void @lanewise.guard(ptr %b, ptr %b, ptr %b, i32 %d)"
                lines.append(call % (bases[address], address, place, writes))
        if loaded := _LOADED_POINTER.match(line):
            bases[loaded[1]] = loaded[1]
        elif (offset := _OFFSET.match(line)) and offset[2] in bases:
            bases[offset[1]] = bases[offset[2]]
        lines.append(line)
    return b"\n".join(lines) + _GUARD


def _accesses(line: bytes) -> list[tuple[bytes, bool]]:
    """The addresses that an instruction uses, each with whether it writes there."""
    if found := _ACCESS.match(line):
        return [(found[2], bool(found[1]))]
    found = _BLOCK_ACCESS.match(line)
    return [(found[1], True), (found[2], False)] if found else []
