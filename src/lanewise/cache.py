"""The disk cache of compiled code, shared by all of a user's processes.

An entry is a checksum followed by plain bytes, and appears by an atomic rename. A damaged entry
is rebuilt, and a disk that cannot be written costs only the caching.
"""

import contextlib
import functools
import hashlib
import os
import threading
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from lanewise import settings

_SHARDS = 16  # each keeps to its share of the size limit, so a store scans only one
_ROOM = 200 << 20  # more than any one build writes


def fetch(key: Sequence[str | bytes], build: Callable[[], bytes]) -> bytes:
    """Return what `build` returned for this key before, or call it and keep the result."""
    name = digest(key)
    path = settings.cache_dir() / "entries" / name[0] / name
    with contextlib.suppress(OSError):
        if is_private(path.parent):
            entry = path.read_bytes()
            if entry[:4] == _checksum(name, entry[4:]):
                with contextlib.suppress(OSError):
                    os.utime(path)
                return entry[4:]
    data = build()
    with contextlib.suppress(OSError):
        _store(path, _checksum(name, data) + data)
    return data


def digest(key: Sequence[str | bytes]) -> str:
    """A file name that stands for the key."""
    total = hashlib.sha256()
    for part in key:
        data = part.encode(errors="surrogatepass") if isinstance(part, str) else part
        total.update(len(data).to_bytes(8, "little"))
        total.update(data)
    return total.hexdigest()[:40]


@functools.cache
def fingerprint(*folders: str) -> str:
    """A key part that changes whenever a file in these folders of our package does."""
    stamps = []
    for folder in folders:
        for parent, children, files in os.walk(Path(__file__).parent / folder):
            children[:] = sorted(set(children) - {"__pycache__"})
            for name in sorted(files):
                status = os.stat(os.path.join(parent, name))
                stamps.append(f"{name} {status.st_size} {status.st_mtime_ns}")
    return digest(stamps)


@contextlib.contextmanager
def scratch() -> Iterator[Path]:
    """A private folder for a compiler's files: in memory, if the disk is full or read-only."""
    import tempfile

    with tempfile.TemporaryDirectory(prefix="lanewise-", dir=scratch_place()) as folder:
        yield Path(folder)


def scratch_place() -> str | None:
    """Where to make temporary files, if not in the usual folder."""
    import tempfile

    with contextlib.suppress(OSError):
        if has_room(tempfile.gettempdir()):
            return None
    return "/dev/shm" if has_room("/dev/shm", _ROOM // 8) else None


def has_room(folder: str | Path, nbytes: int = _ROOM) -> bool:
    """Whether we can write that much there."""
    import shutil

    return os.access(folder, os.W_OK) and shutil.disk_usage(folder).free >= nbytes


def _checksum(name: str, data: bytes) -> bytes:
    return zlib.crc32(data, zlib.crc32(name.encode())).to_bytes(4, "little")


def is_private(folder: Path) -> bool:
    """Entries are machine code, so a folder that others can write is not used."""
    if not hasattr(os, "geteuid"):
        return True
    status = folder.stat()
    return status.st_uid == os.geteuid() and not status.st_mode & 0o022


def _store(path: Path, entry: bytes) -> None:
    shard = path.parent
    for folder in (shard.parent.parent, shard.parent, shard):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    if not is_private(shard):
        return
    partial = path.with_suffix(f".{os.getpid()}.{threading.get_ident()}")
    try:
        partial.write_bytes(entry)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
    _trim(shard, settings.cache_bytes() // _SHARDS)


def _trim(shard: Path, limit: int) -> None:
    with os.scandir(shard) as listing:
        entries = sorted(listing, key=lambda entry: entry.stat().st_mtime_ns, reverse=True)
    for entry in entries:
        limit -= entry.stat().st_size
        if limit < 0:
            os.unlink(entry)
