"""Rewrites what nvcc or GCC accepts and clang refuses, at the places that clang's errors name.

So a program that clang takes is never touched. No line moves.
"""

import os
import re
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from lanewise.toolchain.source import code_only

Edit = tuple[int, int, bytes]  # the start and end of some text, and what takes its place

_DIAGNOSTIC = re.compile(r"^(.+?):(\d+):(\d+): (error|note): (.*)", re.MULTILINE)
_QUALIFIERS = re.compile(rb"(?:\w+\s*(?:<[^<>;{}]*>)?\s*::\s*)*~?\Z")
_BOTH_SIDES = re.compile(rb"__host__\s+__device__|__device__\s+__host__")
_UNROLL = re.compile(rb"^[ \t]*#\s*pragma\s+(no)?unroll", re.MULTILINE)
_VARIABLE_ARRAY = re.compile(rb"(\w+)\s*((?:\[[^\]]+\]\s*)+)=\s*(\{[^{};]*\})\s*;")
_LABELS = re.compile(rb"(?:\s+|#.*|case\b(?:[^:]|::)*+:|\w+\s*:(?!:))*")
_DECLARATOR = re.compile(rb"((?:\*\s*(?:(?:const|__restrict__)\b\s*)*)*)(\w+)\s*(=|\Z)")


def mend(log: str, files: Mapping[str, bytes], home: Path) -> dict[str, bytes]:
    """New contents for those of the files, given by absolute path, that the errors let us mend.

    clang ran in `home`.
    """
    edits: dict[str, set[Edit]] = {}
    error = ""
    for name, line, column, kind, message in _DIAGNOSTIC.findall(log):
        error = message if kind == "error" else error
        path = os.path.abspath(name)
        text = files.get(path := path if path in files else os.path.abspath(home / name))
        rule = _rule(error if kind == "error" else f"{error}; {message}")
        if text is not None and rule:
            at = sum(map(len, text.splitlines(keepends=True)[: int(line) - 1])) + int(column) - 1
            edits.setdefault(path, set()).update(rule(text, at))
    return {path: _apply(files[path], found) for path, found in edits.items() if found}


def _apply(text: bytes, edits: set[Edit]) -> bytes:
    for start, end, replacement in sorted(edits, reverse=True):
        text = text[:start] + replacement + text[end:]
    return text


def _statement(text: bytes, at: int) -> int:
    """Where the statement or declaration around a place starts."""
    return max(text.rfind(mark, 0, at) for mark in b";{}") + 1


def _qualify(*words: bytes) -> Callable[[bytes, int], Iterator[Edit]]:
    """nvcc merges the `__host__` and `__device__` of a function's declarations."""

    def rule(text: bytes, at: int) -> Iterator[Edit]:
        start = _statement(text, at)
        name = _QUALIFIERS.search(text, start, at)
        if name and (missing := [word for word in words if word not in text[start:at]]):
            yield name.start(), name.start(), b" ".join([*missing, b""])

    return rule


def _emit_only_if_used(text: bytes, at: int) -> Iterator[Edit]:
    """nvcc lets a function of both sides call host code, as long as no kernel calls it."""
    if found := list(_BOTH_SIDES.finditer(text, 0, at)):
        end = found[-1].end()
        if b"inline" not in text[_statement(text, end) : text.find(b"(", end)]:
            yield end, end, b" inline"


def _skip_constructor(text: bytes, at: int) -> Iterator[Edit]:
    """nvcc ignores the constructor of a `__shared__` variable. Its name becomes a reference."""
    start, end = _statement(text, at), text.find(b";", at) + 1
    if b"=" in text[at:end] or b"__shared__" not in text[start:at]:
        return
    for keyword in re.compile(rb"\b(__shared__|static)\b").finditer(text, start, at):
        yield *keyword.span(), b"typedef" * (keyword[0] == b"__shared__")
    yield at, at, b"__lw_"
    reference = rb" __shared__ __lw_unconstructed<__lw_\g<0>> \g<0>__;"
    reference += rb" constexpr auto &\g<0> = \g<0>__.value;"
    if name := re.compile(rb"\w+").match(text, at):
        yield end, end, name.expand(reference)


def _initialize_later(text: bytes, at: int) -> Iterator[Edit]:
    """GCC lets an array whose size is not a constant have an initializer."""
    found = _VARIABLE_ARRAY.search(text, _statement(text, at))
    if found and found.start() <= at < found.end():
        fill = rb"\1\2; { __remove_all_extents(__typeof__(\1)) __lw_first[] = \3;"
        fill += rb" __builtin_memset((void *)\1, 0, sizeof \1); __builtin_memcpy((void *)\1,"
        fill += rb" __lw_first, sizeof \1 < sizeof __lw_first ? sizeof \1 : sizeof __lw_first); }"
        yield *found.span(), found.expand(fill)


def _assign_later(text: bytes, at: int) -> Iterator[Edit]:
    """nvcc only warns of a jump past `int a = 1, b = 2;`. Each becomes `int a; a = 1;`."""
    code = code_only(text)
    start = _statement(code, at)
    start += len(labels[0]) if (labels := _LABELS.match(code, start)) else 0
    parts = _split_declaration(code, start)
    first = parts and _DECLARATOR.search(code, *parts[0])
    if not first or re.search(rb"[(&\[]", kind := code[start : first.start()]):
        return
    if b"constexpr" in kind or re.fullmatch(
        rb"const\b[\w\s]*=[-+*/<\s\d.]*", code[start : parts[-1][1]]
    ):
        yield start, start, b"static "  # it may be needed as a constant
        return
    statements = []
    for begin, end in [(first.start(), parts[0][1]), *parts[1:]]:
        found = _DECLARATOR.search(code, begin, end)
        if not found or code[begin : found.start()].strip():
            return
        own = b" ".join([*kind.split(), found[1]])
        if re.search(rb"\bauto\b", own):
            own = b"__decay(decltype(%b))" % b" ".join(text[found.end() : end].splitlines())
        assignment = text[begin : found.start()] + text[found.start(2) : end]
        statements.append(b"__remove_const(%b) %b; %b" % (own, found[2], assignment))
    yield start, parts[-1][1], b"\n" * kind.count(b"\n") + b"; ".join(statements)


def _split_declaration(code: bytes, start: int) -> list[tuple[int, int]]:
    """The pieces of a declaration between its own commas."""
    depth, parts = 0, []
    for mark in re.compile(rb"[(\[{)\]};]|,(?=[\s*]*\w+\s*[=,;\[])").finditer(code, start):
        depth += (mark[0] in b"([{") - (mark[0] in b")]}")
        if depth == 0 and mark[0] in b",;":
            parts.append((start, mark.start()))
            start = mark.end()
            if mark[0] == b";":
                return parts
    return []


def _name_dim3(text: bytes, at: int) -> Iterator[Edit]:
    """nvcc takes a bare list for a launch's grid or block, as in `<<<{4, 4}, {16, 16}>>>`."""
    code = code_only(text)
    if code[at : at + 1] == b"{" and code.rfind(b"<<<", 0, at) > code.rfind(b">>>", 0, at):
        yield at, at, b"dim3"


def _drop_pragma(text: bytes, at: int) -> Iterator[Edit]:
    """nvcc only warns of a `#pragma unroll` that no loop follows."""
    for found in list(_UNROLL.finditer(text, 0, at))[-1:]:
        yield found.start(), found.start(), b"//"


def _replace(old: bytes, new: bytes) -> Callable[[bytes, int], Iterator[Edit]]:
    def rule(text: bytes, at: int) -> Iterator[Edit]:
        if found := re.compile(old).match(text, at):
            yield *found.span(), found.expand(new)

    return rule


_RULES = {
    r"out-of-line definition of .* does not match[^;]*": _qualify(b"__device__"),
    r".* function .* cannot overload __(host|device)__ .*": _qualify(b"__host__", b"__device__"),
    r"reference to __host__ function .* in __host__ __device__ function": _emit_only_if_used,
    r"initialization is not supported for __shared__ variables": _skip_constructor,
    r"variable-sized object may not be initialized": _initialize_later,
    r"cannot jump from .*; jump bypasses variable initialization": _assign_later,
    r"expected a for, while, or do-while loop to follow '#pragma.*": _drop_pragma,
    r"expected expression": _name_dim3,
    r"no template named 'texture'.*": _replace(rb"texture", rb"__lw_texture"),
    r"'main' must return 'int'": _replace(rb"void", b"int"),
    r".* not allowed on non-static local variables": _replace(
        rb"__device__(\s+__shared__)", rb"\1"
    ),
    # Programs for older GPUs bring their own versions of what newer ones have built in.
    r"(redefinition|non-static declaration) of '(atomicAdd|warpSize|__ldg|__shfl\w*)'[^;]*": (
        _replace(rb"\w+", rb"__lw_own_\g<0>")
    ),
}


def _rule(message: str) -> Callable[[bytes, int], Iterator[Edit]] | None:
    return next((rule for pattern, rule in _RULES.items() if re.fullmatch(pattern, message)), None)
