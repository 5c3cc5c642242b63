"""Runs clang until the user's files, cleaned and mended as its errors ask, compile.

The files on disk are never changed: clang reads the new contents through an overlay.
"""

import codecs
import json
import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TypeVar

from lanewise.errors import CompileError, OverLimit
from lanewise.toolchain import leniency
from lanewise.toolchain.dependencies import user_files
from lanewise.toolchain.source import clean

T = TypeVar("T")

_ATTEMPTS = 16


def persist(
    attempt: Callable[[list[str], bytes], T], name: str, source: bytes, home: Path, scratch: Path
) -> tuple[T, tuple[Path, ...]]:
    """What `attempt(flags, source)` returns, and the user's headers that clang read.

    `attempt` runs clang in `home` with these flags added. `source` is the main file, cleaned.
    """
    listing, overlay = scratch / "includes", scratch / "overlay"
    flags = ["-Xclang", "-header-include-file", "-Xclang", str(listing)]
    flags += ["-ivfsoverlay", str(overlay)]
    main = os.path.abspath(name)
    mended = {main: source}
    for attempts_left in reversed(range(_ATTEMPTS)):
        _write_overlay(overlay, mended)
        try:
            result = attempt(flags, mended[main])
        except OverLimit:
            raise
        except CompileError as error:
            headers = _read(user_files(listing, home), mended)
            changes = _cleaned(headers) or leniency.mend(str(error), headers | mended, home)
            if not (changes and attempts_left):
                raise
        else:
            # A header can compile and still be misread, as when a comment swallows a line.
            files = user_files(listing, home)
            if not (changes := _cleaned(_read(files, mended))):
                return result, files
        mended |= changes
    raise CompileError(f"{name} includes too many headers in legacy encodings: save them as UTF-8")


def _read(files: Iterable[Path], done: Mapping[str, bytes]) -> dict[str, bytes]:
    paths = (os.path.abspath(file) for file in files)
    return {path: Path(path).read_bytes() for path in paths if path not in done}


def _cleaned(files: Mapping[str, bytes]) -> dict[str, bytes]:
    return {
        path: text
        for path, raw in files.items()
        if (text := clean(raw, path)) != raw.removeprefix(codecs.BOM_UTF8)  # clang knows a BOM
    }


def _write_overlay(overlay: Path, files: Mapping[str, bytes]) -> None:
    """Makes clang read other contents for these files, under their own names."""
    roots = []
    for number, (path, text) in enumerate(files.items()):
        if os.path.isfile(path):
            copy = overlay.with_suffix(f".{number}")
            copy.write_bytes(text)
            roots.append({"type": "file", "name": path, "external-contents": str(copy)})
    description = {"version": 0, "use-external-names": False, "roots": roots}
    overlay.write_bytes(os.fsencode(json.dumps(description, ensure_ascii=False)))
