"""Has every call inlined that can be, as a GPU compiler does.

A call that stays runs lane by lane, and LLVM would leave one wherever it thinks a path is cold.
"""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable

from lanewise.ir.flow import closure
from lanewise.vectorizer import limits

_AFFORDABLE = 300_000  # instructions before they are optimized; past this, LLVM chooses
_FUNCTION = re.compile(r'^define [^@]*@("[^"]*"|[-\w.$]+)(.*)((?:\n(?!\}).*)*)', re.MULTILINE)
_CALLEE = re.compile(r'@("[^"]*"|[-\w.$]+)\(')
_ATTRIBUTES = re.compile(r"^attributes (#\d+) = \{(.*)", re.MULTILINE)


def force_inlining(ir: str, kernel: str) -> str:
    """Takes clang's IR. A function that never returns is left alone: it only reports a fault."""
    groups = {number: set(words.split()) for number, words in _ATTRIBUTES.findall(ir)}
    functions = {name: (head, body) for name, head, body in _FUNCTION.findall(ir)}

    def has(name: str, attribute: str) -> bool:
        return any(attribute in groups.get(word, ()) for word in functions[name][0].split())

    calls = {
        name: Counter(callee for callee in _CALLEE.findall(body) if callee in functions)
        for name, (_, body) in functions.items()
    }
    lines = {name: body.count("\n") for name, (_, body) in functions.items()}
    limits.check_inlined(_size(kernel, lines, calls, lambda name: has(name, "alwaysinline")))
    if _size(kernel, lines, calls, lambda name: True) > _AFFORDABLE:
        return ir
    reached = closure([kernel], lambda name: calls.get(name, ()))
    wanted = {
        name
        for name in reached.keys() - {kernel}
        if not has(name, "noreturn") and name not in closure(calls[name], calls.__getitem__)
    }

    def mark(found: re.Match[str]) -> str:
        return (
            re.sub(r" #\d+", r" alwaysinline\g<0>", found[0], count=1)
            if found[1] in wanted
            else found[0]
        )

    return re.sub(r'^define [^@]*@("[^"]*"|[-\w.$]+).*', mark, ir, flags=re.MULTILINE)


def _size(
    kernel: str,
    lines: dict[str, int],
    calls: dict[str, Counter[str]],
    inlined: Callable[[str], bool],
) -> int:
    """The most instructions in any function that the kernel reaches, once calls are inlined."""
    sizes: dict[str, int] = {}
    path = [kernel] if kernel in lines else []
    while path:
        name = path[-1]
        sizes[name] = lines[name]  # also what a recursive call counts for
        if unseen := next((callee for callee in calls[name] if callee not in sizes), None):
            path.append(unseen)
        else:
            sizes[name] += sum(sizes[c] * n for c, n in calls[path.pop()].items() if inlined(c))
    return max(sizes.values(), default=0)
