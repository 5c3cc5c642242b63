"""Every function and attribute that kernels have without defining it.

Each module adds its entries to the one table, which types and lowers calls, and from which the
reference page is written.
"""

from lanewise.language.builtins import arrays, atomics, maths, python, threads
from lanewise.language.builtins.arrays import attribute
from lanewise.language.builtins.python import equal, truth
from lanewise.language.builtins.table import TABLE, advice, call, find, is_host_only, resolve
from lanewise.language.builtins.text import Formatted, Text, message

__all__ = [
    "TABLE",
    "Formatted",
    "Text",
    "advice",
    "arrays",
    "atomics",
    "attribute",
    "call",
    "equal",
    "find",
    "is_host_only",
    "maths",
    "message",
    "python",
    "resolve",
    "threads",
    "truth",
]
