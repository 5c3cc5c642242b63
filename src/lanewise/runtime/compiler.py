"""Compiles source for a device, through the disk cache."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from lanewise import cache
from lanewise.backends.interface import Program, Source
from lanewise.errors import CompileError
from lanewise.runtime.device import Device

SOURCE_LIMIT = 32 << 20

_INCLUDE = re.compile(
    rb"""(?:\#(?:\s|/\*.*?\*/)*include(?:_next)?|__has_include\s*\()(?:\s|\\|/\*.*?\*/)*
         (?: "([^"\n]*)" | <([^>\n]*)> | (\w) )""",
    re.VERBOSE,
)
_FORCED_INCLUDE = re.compile(r"(?:^|\0)(?:-include|--pre-include)[\0= ]([^\0]+)")


def load(
    device: Device,
    source: Source,
    *,
    fallback: Source | None = None,
    sibling: Program | None = None,
) -> Program:
    """Compile `source`, or `fallback` if that fails, and load it on the device."""
    backend = device.backend
    if len(source.text) > SOURCE_LIMIT:
        raise CompileError(f"{source.filename} is over the limit of {SOURCE_LIMIT >> 20} MiB")

    def build() -> bytes:
        try:
            return b"\0" + backend.compile(source)
        except CompileError:
            if fallback is None:
                raise
        return b"\1" + backend.compile(fallback)

    try:
        headers = list(_headers(source))
    except _Untraceable:
        binary = build()
    else:
        key = ["program", *backend.compiler_key(source.language), repr((source, fallback))]
        binary = cache.fetch([*key, *headers], build)
    return backend.load(fallback if fallback and binary[0] else source, binary[1:], sibling)


class _Untraceable(Exception):
    """An `#include` names a macro, so only the compiler knows what it reads."""


def _headers(source: Source) -> Iterator[bytes]:
    """The path and contents of every file of the user's that an `#include` might find.

    Conditionals are not evaluated, and every folder is tried, so this errs towards too many.
    """
    text = source.text.encode(errors="surrogateescape")
    for name in _FORCED_INCLUDE.findall("\0".join(source.options)):
        text += b'\n#include "' + os.fsencode(name) + b'"'
    pending, seen = [(text, Path.cwd())], set()
    while pending:
        text, home = pending.pop()
        for quoted, bracketed, macro in _INCLUDE.findall(text):
            if macro:
                raise _Untraceable
            for folder in (str(home), *source.include_dirs):
                path = os.path.join(folder, os.fsdecode(quoted or bracketed))
                if os.path.isfile(path) and (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    contents = Path(path).read_bytes()
                    pending.append((contents, Path(path).parent))
                    yield from (os.fsencode(path), contents)
