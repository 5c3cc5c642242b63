"""OpenCL C's built-in functions, generated for the names that a program uses.

There are some 15,000 overloads in all, far too many to parse for each kernel.
"""

import functools
import re

from lanewise.toolchain.opencl import collectives, conversions, functions, memory

# Used so often that they go into the precompiled header.
_COMMON = "min max clamp abs fabs sqrt rsqrt exp log pow sin cos floor mad fma dot atomic_add"

_IDENTIFIER = re.compile(r"[A-Za-z_]\w*")


def common_definitions() -> str:
    return _common()[0]


def definitions(text: str) -> str:
    """Defines the built-ins that `text` names, other than the common ones."""
    return _define(text, set(_common()[1]))


@functools.cache
def _common() -> tuple[str, set[str]]:
    seen: set[str] = set()
    return _define(_COMMON, seen), seen


def _define(text: str, seen: set[str]) -> str:
    """Each built-in that `text` names and is not yet `seen`, after those that it calls."""
    parts: list[str] = []

    def visit(code: str) -> None:
        for name in sorted(set(_IDENTIFIER.findall(code))):
            if name not in seen:
                seen.add(name)
                for table in (functions, conversions, memory, collectives):
                    if definition := "\n".join(table.overloads(name)):
                        visit(definition)
                        parts.append(definition + "\n")

    visit(text)
    return "".join(parts)
