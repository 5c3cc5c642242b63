"""Links a program's objects into a shared library, with the wheel's linker and libraries."""

import contextlib
import os
import re
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from lanewise import cache, settings
from lanewise.errors import CompileError
from lanewise.toolchain import clang
from lanewise.toolchain.host import MACHINE

# zig keeps a build of its libraries for each set of these flags, so they never vary.
# Without -Bsymbolic, a program's global named `step` would bind to the C library's.
_FLAGS = ("-target", f"{MACHINE}-linux-gnu.2.28", "-O2", "-s", "-shared", "-Wl,-Bsymbolic")
_UNDEFINED = re.compile(r"undefined (?:hidden )?symbol: (.+)")
_IN_LIBCXX = re.compile(
    r"std::|__cxa|__cxxabi|__dynamic_cast|_Unwind_|operator (new|delete)|typeinfo"
)
_LIBCXX_OBJECTS = 100  # about so many, for the progress bar


class UndefinedSymbols(CompileError):
    """A program uses functions or variables that none of its files or libraries defines."""

    def __init__(self, names: Sequence[str]) -> None:
        super().__init__("\n".join(f"error: undefined reference to `{name}`" for name in names))
        self.names = names


def find_library(name: str, folders: Sequence[str] = ()) -> str | None:
    """The file that `-l name` means."""
    system = [f"{root}/{MACHINE}-linux-gnu" for root in ("/usr/lib", "/lib")]
    system += ["/usr/local/lib", "/usr/local/lib64", "/usr/lib64", "/usr/lib"]
    listed = filter(None, os.environ.get("LIBRARY_PATH", "").split(":"))
    files = [name[1:]] if name.startswith(":") else [f"lib{name}.so", f"lib{name}.a"]
    candidates = (Path(f, file) for f in [*folders, *listed, *system] for file in files)
    return next((str(path.absolute()) for path in candidates if path.is_file()), None)


def link(
    inputs: Mapping[str, bytes],
    libraries: Sequence[str] = (),
    options: Sequence[str] = (),
    instead_of_libcxx: bytes | None = None,
) -> bytes:
    """Links files, given by name and contents, and libraries, given by path.

    libc++ takes a while to build, so it is linked only if the C library and the object
    `instead_of_libcxx` leave some of its symbols undefined.
    """
    _drop_if_damaged(_zig_cache())
    with cache.scratch() as scratch:
        for file, contents in inputs.items():
            (scratch / file).write_bytes(contents)
        arguments = [*inputs, *libraries, *options]
        arguments += [f"-Wl,-rpath,{Path(path).parent}" for path in libraries if ".so" in path]
        if instead_of_libcxx is None:
            return _zig("cc", arguments, scratch)
        if not _stamp("c++").exists():
            (scratch / "support.o").write_bytes(instead_of_libcxx)
            try:
                return _zig("cc", [*arguments, "support.o"], scratch)
            except UndefinedSymbols as error:
                if not any(map(_IN_LIBCXX.search, error.names)):
                    raise
        return _zig("c++", arguments, scratch)


def _zig_cache() -> Path:
    return Path(os.environ.get("ZIG_GLOBAL_CACHE_DIR") or settings.cache_dir() / "zig")


def _stamp(driver: str) -> Path:
    """A file that exists once this zig has built the libraries for `driver`."""
    status = (clang.zig_folder() / "zig").stat()
    return _zig_cache() / f"{cache.digest([driver, str(status.st_size), *_FLAGS])}.built"


def _checksums(kept: Path) -> set[bytes]:
    """Of the libraries that zig has built, which it trusts without looking."""
    files = [*kept.glob("o/*/lib*.a"), *kept.glob("o/*/lib*.so*")]
    return {b"%d" % zlib.crc32(file.read_bytes()) for file in files}


def _drop_if_damaged(kept: Path) -> None:
    import shutil

    with contextlib.suppress(OSError):
        recorded = [set(stamp.read_bytes().split()) for stamp in kept.glob("*.built")]
        if recorded and not (all(recorded) and set().union(*recorded) <= _checksums(kept)):
            for part in [*kept.glob("*.built"), *(kept / name for name in "bhoz")]:
                shutil.rmtree(part, ignore_errors=True) if part.is_dir() else part.unlink(True)


def _zig(driver: str, arguments: list[str], scratch: Path) -> bytes:
    import subprocess
    from concurrent.futures import ThreadPoolExecutor

    kept = _zig_cache()
    with contextlib.suppress(OSError):
        kept.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        kept.mkdir(mode=0o700, exist_ok=True)
    if not (cache.has_room(kept) and cache.is_private(kept)):
        kept = scratch / "global"
    caches = {"ZIG_GLOBAL_CACHE_DIR": str(kept), "ZIG_LOCAL_CACHE_DIR": str(scratch / "local")}
    command = [str(clang.zig_folder() / "zig"), driver, *_FLAGS, "-Wl,-z,defs", *arguments]
    with ThreadPoolExecutor(1) as helper:
        running = helper.submit(
            subprocess.run,
            [*command, "-o", "linked.so"],
            cwd=scratch,
            env=os.environ | caches,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        if driver == "c++" and not _stamp(driver).exists():
            _show_progress(running.done, kept)
        done = running.result()

    log = done.stderr.decode(errors="replace")
    undefined = list(dict.fromkeys(_UNDEFINED.findall(log)))
    if (done.returncode == 0 or undefined) and kept == _zig_cache() and not _stamp(driver).exists():
        with contextlib.suppress(OSError):
            (fresh := kept / scratch.name).write_bytes(b" ".join(_checksums(kept)))
            fresh.replace(_stamp(driver))
    if undefined:
        raise UndefinedSymbols(undefined)
    if done.returncode != 0:
        raise CompileError(log.strip() or f"the linker ended with status {done.returncode}")
    return (scratch / "linked.so").read_bytes()


def _show_progress(finished: Callable[[], bool], kept: Path) -> None:
    import time

    from rich import progress
    from rich.console import Console

    def built() -> int:
        return sum(1 for _ in kept.glob("o/*/*.o"))

    console, before = Console(stderr=True), built()
    console.print("lanewise: building the C++ library, once; this takes about a minute")
    columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeElapsedColumn()
    hidden = not console.is_terminal
    with progress.Progress(*columns, console=console, transient=True, disable=hidden) as bar:
        task = bar.add_task("", total=_LIBCXX_OBJECTS)
        while not finished():
            bar.update(task, completed=min(built() - before, _LIBCXX_OBJECTS - 1))
            time.sleep(0.2)
