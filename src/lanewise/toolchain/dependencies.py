"""Caching what was compiled from a source and from headers that only the compiler can name."""

import marshal
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from lanewise import cache

_INCLUDE = re.compile(
    rb"""(?:\#(?:\s|/\*.*?\*/)*(?:include(?:_next)?|import(?=\s*["<])|embed(?=\s*["<]))
           |__has_include\s*\()
         (?:\s|/\*.*?\*/)* (?: "([^"\n]+)" | <([^>\n]+)> | \w )""",
    re.VERBOSE,
)


def included_names(text: bytes) -> list[str]:
    """What the text might include, whatever its conditionals say. A macro gives ""."""
    joined = re.sub(rb"\\\r?\n", b"", text)
    return [os.fsdecode(quoted or bracketed) for quoted, bracketed in _INCLUDE.findall(joined)]


def searched(files: Iterable[Path], folders: Sequence[Path]) -> set[Path]:
    """Where these files' includes were looked for in vain. A new file there may change a build."""
    places = {
        folder / name
        for file in files
        for name in filter(None, included_names(file.read_bytes()))
        for folder in (file.parent, *folders)
    }
    return {place for place in places if not os.path.exists(place)}


def user_files(listing: Path, home: Path) -> tuple[Path, ...]:
    """The files that clang's `-header-include-file` lists, when it ran in `home`."""
    lines = listing.read_bytes().splitlines() if listing.exists() else []
    files = (home / os.fsdecode(re.sub(rb"\\(.)", rb"\1", line)) for line in lines)
    return tuple(dict.fromkeys(file for file in files if file.is_file()))


def fetch(key: Sequence[str | bytes], build: Callable[[], tuple[bytes, Iterable[Path]]]) -> bytes:
    """`cache.fetch`, for a build that also returns the headers that it read or missed.

    An entry records their contents. If they have changed, their present contents extend the key.
    """
    fresh = False

    def record() -> bytes:
        nonlocal fresh
        fresh = True
        result, headers = build()
        return marshal.dumps((result, _digests(map(str, headers))))

    while True:
        result, then = marshal.loads(cache.fetch(key, record))
        if fresh or (now := _digests(then)) == then:
            return bytes(result)
        key = [*key, repr(now)]


def _digests(paths: Iterable[str]) -> dict[str, str]:
    return {
        path: cache.digest([Path(path).read_bytes()]) if os.path.isfile(path) else ""
        for path in paths
    }
