"""Rewrites what nvcc takes with a warning and clang refuses, at the places that clang names."""

import re

_SHARED = "initialization is not supported for __shared__ variables"
_UNROLL = "expected a for, while, or do-while loop to follow '#pragma"

_DECLARATOR = rb"(\w+)\s*((?:\[[^\]]*\]\s*)*)"
_DECLARATION = re.compile(
    rb"(?:\b(?:static|__device__)\s+)*__shared__\s+(?:static\s+)?(?P<type>[^;={}]*?[\s>])\s*"
    rb"(?P<declarators>%s(?:,\s*%s)*);" % (_DECLARATOR, _DECLARATOR)
)


def repaired(text: bytes, name: str, log: str) -> bytes:
    """The file `name`, with those errors in clang's `log` mended that can be. No line moves."""
    lines = text.splitlines(keepends=True)
    errors = re.findall(rf"^{re.escape(name)}:(\d+):(\d+): error: (.*)", log, re.MULTILINE)
    for number, column, message in reversed(errors):
        row = int(number) - 1
        if row >= len(lines):
            continue
        if message.startswith(_SHARED):
            for found in _DECLARATION.finditer(lines[row]):
                if found.start() < int(column) <= found.end() and b"__lw_" not in found[0]:
                    lines[row] = lines[row].replace(found[0], _unconstructed(found), 1)
        elif message.startswith(_UNROLL):
            for before in reversed(range(row)):
                if re.match(rb"\s*#\s*pragma\s+(no)?unroll", lines[before]):
                    lines[before] = b"//" + lines[before]
                    break
    return b"".join(lines)


def _unconstructed(declaration: re.Match[bytes]) -> bytes:
    """On a GPU, the constructor of a shared variable never runs."""
    return b"".join(
        b"__shared__ __lw_unconstructed<%s%s> %s_; constexpr auto &%s = %s_.value; "
        % (declaration["type"], extents, name, name, name)
        for name, extents in re.findall(_DECLARATOR, declaration["declarators"])
    )
