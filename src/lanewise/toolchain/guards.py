"""Has host code tell the checker when it uses device memory, or copies more than its array holds.

Requires clang's unoptimized IR, in which a pointer to device memory is always loaded from a
variable. The functions that it calls are in programs/bridge.c.
"""

import re
from collections.abc import Iterator

from lanewise.toolchain.places import Places

_LOADED_POINTER = re.compile(rb"  (%[\w.]+) = load ptr,")
_OFFSET = re.compile(rb"  (%[\w.]+) = getelementptr .*?, ptr (%[\w.]+)")
_ACCESS = re.compile(rb"  (?:%[\w.]+ = load|(store)) .*, ptr (%[\w.]+)")
_CALL = re.compile(rb"  (?:%[\w.]+ = )?(?:call|invoke) [^@]*@([\w.]+)\((.*)\)")
_ARGUMENT = re.compile(rb"(?:[^,()]|\([^()]*\))+")
_WRITES_FIRST = re.compile(rb"llvm\.mem(cpy|move|set)\.|(_Z\d+)?cudaMalloc")
_READS_SECOND = re.compile(rb"llvm\.mem(cpy|move)\.")

# The positions of each copy's size and of its pointers, each with whether it is written.
_COPIES = {
    b"cudaMemcpy": (2, {0: True, 1: False}),
    b"cudaMemcpyAsync": (2, {0: True, 1: False}),
    b"clEnqueueReadBuffer": (4, {5: True}),
    b"clEnqueueWriteBuffer": (4, {5: False}),
}

# `guard` tests the pointer that an address comes from, with a call that claims to read no memory,
# so LLVM can take it out of loops. `fit` asks LLVM for an array's size, which is -1 if unknown.
_HELPERS = b"""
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

@lanewise_on_overrun = external global ptr
define internal void @lanewise.fit(ptr %at, i64 %size, ptr %place, i32 %writes) alwaysinline {
  %room = call i64 @llvm.objectsize.i64.p0(ptr %at, i1 false, i1 true, i1 true)
  %over = icmp ugt i64 %size, %room
  br i1 %over, label %tell, label %done
tell:
  %handler = load ptr, ptr @lanewise_on_overrun
  call void %handler(i64 %size, i64 %room, ptr %place, i32 %writes)
  br label %done
done:
  ret void
}
"""


def add(ir: bytes, places: Places) -> bytes:
    lines = []
    bases: dict[bytes, bytes] = {}  # the loaded pointer that each address comes from
    for line in re.sub(rb"\n +to label ", b" to label ", ir).split(b"\n"):
        if line.startswith(b"define "):
            bases.clear()
        location = line.partition(b"!dbg ")[2].partition(b",")[0]
        for helper, operands, writes in _tests(line, bases) if location else ():
            if place := places.string(location):
                call = b"  call void @lanewise.%b(%b, ptr %b, i32 %d)"
                lines.append(call % (helper, operands, place, writes))
        if loaded := _LOADED_POINTER.match(line):
            bases[loaded[1]] = loaded[1]
        elif (offset := _OFFSET.match(line)) and offset[2] in bases:
            bases[offset[1]] = bases[offset[2]]
        lines.append(line)
    return b"\n".join(lines) + _HELPERS


def _tests(line: bytes, bases: dict[bytes, bytes]) -> Iterator[tuple[bytes, bytes, bool]]:
    """The helpers to call ahead of an instruction: their names, operands, and whether it writes."""
    used = {}
    if access := _ACCESS.match(line):
        used[access[2]] = bool(access[1])
    elif call := _CALL.match(line):
        arguments = _ARGUMENT.findall(call[2])
        for position, pattern in enumerate((_WRITES_FIRST, _READS_SECOND)):
            if pattern.match(call[1]) and position < len(arguments):
                used[arguments[position].split()[-1]] = position == 0
        size, pointers = _COPIES.get(call[1], (0, {}))
        for position, writes in pointers.items():
            if len(arguments) > max(size, position) and arguments[size].split()[0] == b"i64":
                yield b"fit", arguments[position] + b"," + arguments[size], writes
    for address, writes in used.items():
        if address in bases:
            yield b"guard", b"ptr %b, ptr %b" % (bases[address], address), writes
