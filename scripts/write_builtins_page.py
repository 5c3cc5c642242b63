"""Writes docs/builtins.md from the compiler's table of built-ins."""

import inspect
from itertools import groupby
from pathlib import Path

from lanewise.language.builtins import TABLE

PAGE = Path(__file__).parent.parent / "docs" / "builtins.md"
INTRODUCTION = """\
# Built-ins of Python kernels

Everything that a [Python kernel](python-kernels.md) can call without defining it. A name with no
note means what it does in Python or NumPy. The functions of `operator` work too, and so does
`math.fma` from Python 3.13 on.
`scripts/write_builtins_page.py` writes this page from the compiler's table.
"""


def spelled(target, builtin):
    """The name, with its parameters if it is one of ours."""
    if not builtin.name.startswith("lw.") or not inspect.isfunction(target):
        return f"`{builtin.name}`"
    return f"`{builtin.name}({', '.join(inspect.signature(target).parameters)})`"


def page():
    sections = {}
    for target, builtin in TABLE.items():
        if builtin.section.title and builtin.name != "math.fma":  # the same page on every Python
            note = " ".join(builtin.doc.split())
            sections.setdefault(builtin.section, []).append((note, spelled(target, builtin)))
    lines = [INTRODUCTION]
    for section, entries in sorted(sections.items(), key=lambda item: item[0].rank):
        lines += [f"## {section.title}\n", *[f"{section.note}\n"] * bool(section.note)]
        lines += ["| name | note |", "|---|---|"]
        first = {note: position for position, (note, _) in reversed(list(enumerate(entries)))}
        entries.sort(key=lambda entry: first[entry[0]])
        for note, group in groupby(entries, lambda entry: entry[0]):
            lines.append(f"| {', '.join(name for _, name in group)} | {note} |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    PAGE.write_text(page())
