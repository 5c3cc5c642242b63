"""What `check` and `profile` share: running a program or a script under a session.

It runs in a child process, which saves the session's results as it goes. The report therefore
appears even if the program crashes, aborts or is interrupted.
"""

import atexit
import ctypes
import json
import os
import pickle
import runpy
import shutil
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, NoReturn

from lanewise import cache

if TYPE_CHECKING:
    from lanewise.checker.session import Session

OPTIONS = """\
  --json       Print the report as JSON. The program's own output then goes to standard error.
  --json=FILE  Also write it to a file.

A program takes the options of `lanewise run`.
"""

_SAVE_EVERY = 0.1  # seconds
_SET_PARENT_DEATH_SIGNAL = 1


class Command(NamedTuple):
    arguments: list[str]
    json: str | None  # a file, or "-"


def parse(arguments: list[str], usage: str) -> Command:
    end = arguments.index("--") if "--" in arguments else len(arguments)
    ours = [word for word in arguments[:end] if word.partition("=")[0] == "--json"]
    rest = [word for word in arguments[:end] if word not in ours]
    if not rest or rest[0] in ("--help", "-h") or (not _is_script(rest) and "--help" in rest):
        print(usage, end="", file=sys.stdout if rest else sys.stderr)
        sys.exit(0 if rest else 2)
    if not _is_script(rest) and any(word.startswith("--device") for word in rest):
        _refuse("checks and profiles run on the cpu device; leave out --device")
    if _is_script(rest) and not os.path.isfile(rest[0]):
        _refuse(f"there is no file {rest[0]}")
    target = (ours[-1].partition("=")[2] or "-") if ours else None
    return Command(rest + arguments[end + _is_script(rest) :], target)


def _refuse(why: str) -> NoReturn:
    print(f"lanewise: {why}", file=sys.stderr)
    sys.exit(2)  # since 1 means that there are findings


def _is_script(arguments: list[str]) -> bool:
    return arguments[0].endswith(".py")


class Saver:
    """Writes a session's results where the parent process will look."""

    def __init__(self, path: Path, results: Callable[[], Any]) -> None:
        self._path, self._results, self._process, self._due = path, results, os.getpid(), 0.0

    def now(self) -> None:
        if os.getpid() == self._process:  # and not one that the program has forked
            fresh = self._path.with_suffix(".new")
            fresh.write_bytes(pickle.dumps(self._results()))
            fresh.replace(self._path)
            self._due = time.monotonic() + _SAVE_EVERY

    def soon(self) -> None:
        if time.monotonic() > self._due:
            self.now()


def run(
    command: Command,
    session: "Session",
    results: Callable[[], Any],
    observe: Callable[[Saver], None],
) -> tuple[Any, int]:
    """The last results that were saved, if any, and the status. `observe` readies a program."""
    saved = Path(tempfile.mkdtemp(prefix="lanewise-", dir=cache.scratch_place()), "results")
    if (child := os.fork()) == 0:
        _be_child(command, session, Saver(saved, results), observe)
    signal.signal(signal.SIGINT, lambda *_: None)  # the terminal sends it to both
    signal.signal(signal.SIGTERM, lambda number, _: os.kill(child, number))
    status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    found = pickle.loads(saved.read_bytes()) if saved.exists() else None
    shutil.rmtree(saved.parent)
    return found, status if status >= 0 else 128 - status


def _be_child(
    command: Command, session: "Session", saver: Saver, observe: Callable[[Saver], None]
) -> NoReturn:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_PARENT_DEATH_SIGNAL, int(signal.SIGKILL))
    if command.json == "-":
        os.dup2(2, 1)
    os.environ["LANEWISE_DEVICE"] = "cpu"  # for the script's other threads
    session.on_news, session.on_launch = saver.now, saver.soon
    session.__enter__()
    if _is_script(command.arguments):
        _run_script(command.arguments, saver)
    from lanewise.cli import run

    observe(saver)
    run.main(command.arguments)


def _run_script(arguments: list[str], saver: Saver) -> NoReturn:
    """As Python itself would, but for the traceback's first frames."""
    sys.argv, sys.path[0] = arguments, str(Path(arguments[0]).resolve().parent)
    atexit.register(saver.now)
    try:
        runpy.run_path(arguments[0], run_name="__main__")
    except Exception as error:
        frames = error.__traceback__
        while frames and frames.tb_frame.f_code.co_filename != arguments[0]:
            frames = frames.tb_next
        traceback.print_exception(type(error), error, frames)
        sys.exit(1)
    sys.exit(0)


def publish(command: Command, text: str, record: dict[str, Any]) -> None:
    """Text goes to standard error, apart from the program's own output."""
    if command.json == "-":
        return print(json.dumps(record, indent=1))
    if sys.stderr.isatty():
        _print_in_colour(text)
    else:
        print(text, file=sys.stderr)
    if command.json:
        try:
            Path(command.json).write_text(json.dumps(record, indent=1) + "\n")
        except OSError as error:
            _refuse(f"cannot write {command.json}: {error.strerror}")


def _print_in_colour(text: str) -> None:
    from rich.console import Console
    from rich.text import Text

    styled = Text("\n" + text)
    styled.highlight_regex(r"(?m)^(?:\S.*: (?:error|note): |kernel |lanewise ).*", "bold")
    styled.highlight_regex(r"(?<=: )error:|uncoalesced", "bold red")
    styled.highlight_regex(r"(?<=: )note:|(?<= )help:", "bold cyan")
    styled.highlight_regex(r"(?m)^ *\d* *(?:\d+% )?[|=]", "blue")
    Console(stderr=True, soft_wrap=True).print(styled)
