"""Caching what was compiled from a source and from headers that only the compiler can name."""

import marshal
import os
import re
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from lanewise import cache


def user_files(listing: Path, home: Path) -> tuple[Path, ...]:
    """The files that clang's `-header-include-file` lists, when it ran in `home`."""
    lines = listing.read_bytes().splitlines() if listing.exists() else []
    files = (home / os.fsdecode(re.sub(rb"\\(.)", rb"\1", line)) for line in lines)
    return tuple(dict.fromkeys(file for file in files if file.is_file()))


def fetch(key: Sequence[str | bytes], build: Callable[[], tuple[bytes, Iterable[Path]]]) -> bytes:
    """`cache.fetch`, for a build that also returns the headers that it read.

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
