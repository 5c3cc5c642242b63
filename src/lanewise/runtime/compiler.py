"""Compiles source for a device, through the disk cache."""

import os
import re
from pathlib import Path

from lanewise import cache
from lanewise.backends.interface import Program, Source
from lanewise.errors import CompileError, OverLimit
from lanewise.runtime.device import Device
from lanewise.toolchain.dependencies import included_names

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

    def build() -> bytes:
        try:
            binary = b"\0" + backend.compile(source)
        except CompileError as error:
            if fallback is None or isinstance(error, OverLimit):
                raise
            binary = b"\1" + backend.compile(fallback)
        if headers is None or headers != _headers(source):
            raise _Uncacheable(binary)
        return binary

    headers = _headers(source)
    key = ["program", *backend.compiler_key(source.language), repr((source, fallback))]
    try:
        binary = build() if headers is None else cache.fetch([*key, *headers], build)
    except _Uncacheable as result:
        [binary] = result.args
    return backend.load(fallback if fallback and binary[0] else source, binary[1:], sibling)


class _Uncacheable(Exception):
    """Carries code whose headers are unknown, or were edited while it was compiled."""


def _headers(source: Source) -> list[bytes] | None:
    """The path and contents of every file of the user's that an `#include` might find.

    Conditionals are not evaluated, and every folder is tried, so this errs towards too many.
    None if an `#include` names a macro.
    """
    found: list[bytes] = []
    folders = os.path.dirname(source.filename), *source.include_dirs
    text = source.text.encode(errors="surrogateescape")
    for name in _FORCED_INCLUDE.findall("\0".join(source.options)):
        text += b'\n#include "' + os.fsencode(name) + b'"'
    pending, seen = [(text, "")], set()
    while pending:
        text, home = pending.pop()
        for name in included_names(text):
            if not name:
                return None
            for folder in (home, *folders):
                path = os.path.join(folder, name)
                if os.path.isfile(path) and (real := os.path.realpath(path)) not in seen:
                    seen.add(real)
                    contents = Path(path).read_bytes()
                    pending.append((contents, os.path.dirname(path)))
                    found += os.fsencode(real), contents
    return found
