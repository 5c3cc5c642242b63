"""Every environment variable that Lanewise reads."""

import os
from pathlib import Path

from lanewise.errors import ArgumentError


def default_device() -> str | None:
    """LANEWISE_DEVICE: the device to use outside `with lanewise.device(...)`."""
    return os.environ.get("LANEWISE_DEVICE") or None


def cache_dir() -> Path:
    """LANEWISE_CACHE_DIR: where compiled code is kept."""
    if chosen := os.environ.get("LANEWISE_CACHE_DIR"):
        return Path(chosen).expanduser().absolute()
    import platformdirs

    return platformdirs.user_cache_path("lanewise", appauthor=False)


def cache_bytes() -> int:
    """LANEWISE_CACHE_MB: the size at which the least recently used entries are dropped."""
    return _positive("LANEWISE_CACHE_MB", 1024) << 20


def pinned_bytes() -> int:
    """LANEWISE_PINNED_MB: the most host memory that a device page-locks of its own accord."""
    return _positive("LANEWISE_PINNED_MB", 1024) << 20


def cpu_threads() -> int:
    """LANEWISE_THREADS: how many threads run a CPU launch; by default, the cores we may use."""
    if hasattr(os, "sched_getaffinity"):
        return _positive("LANEWISE_THREADS", len(os.sched_getaffinity(0)))
    return _positive("LANEWISE_THREADS", os.cpu_count() or 1)


def cpu_target() -> str | None:
    """LANEWISE_CPU: a level, such as x86-64-v3, to compile for in place of this CPU."""
    return os.environ.get("LANEWISE_CPU") or None


def display_output() -> str | None:
    """LANEWISE_OUTPUT: a picture file that a `Canvas` or `Scene` draws to in place of a window."""
    return os.environ.get("LANEWISE_OUTPUT") or None


def display_frames() -> int | None:
    """LANEWISE_FRAMES: the number of frames after which a `Canvas` or `Scene` stops."""
    return _positive("LANEWISE_FRAMES", 0) or None


def _positive(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip()
    if not text:
        return default
    if not text.isdecimal() or int(text) == 0:
        raise ArgumentError(f"{name} must be a positive whole number, not {text!r}")
    return int(text)
