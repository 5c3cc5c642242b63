"""How IPython shows our errors: the user's own frames, and cells by their numbers."""

import re
import sys
from types import FrameType, TracebackType

from lanewise.errors import Error


def render(error: Error) -> list[str]:
    """The pieces of a traceback, as `_render_traceback_` returns them."""
    shell = sys.modules["IPython"].get_ipython()
    pieces = shell.InteractiveTB.structured_traceback(type(error), error, _users(error), 0)

    def cell(path: re.Match[str]) -> str:
        label = shell.compile.format_code_name(path[0])
        return " ".join(label) if label else path[0]

    return [re.sub(r"<ipython-input-[\w-]+>|[^\s(\x1b]+\.py\b", cell, piece) for piece in pieces]


def _users(error: Error) -> TracebackType | None:
    """The frames between IPython's and ours. A magic has none: its cell is not Python."""
    entries, entry = [], error.__traceback__
    while entry:
        entries.append(entry)
        entry = entry.tb_next
    if any(_module(entry.tb_frame) == "lanewise.notebook.magics" for entry in entries):
        return None
    result = None
    for entry in reversed(entries):
        if _module(entry.tb_frame).partition(".")[0] not in ("lanewise", "IPython"):
            result = TracebackType(result, entry.tb_frame, entry.tb_lasti, entry.tb_lineno)
    return result


def _module(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "lanewise"))  # generated launchers have no name
