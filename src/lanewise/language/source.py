"""Finds the syntax tree of a Python function, and points at places in it."""

from __future__ import annotations

import ast
import linecache
import sys
import traceback
import unicodedata
import warnings
import weakref
from dataclasses import dataclass
from functools import cached_property, lru_cache
from types import CodeType, FunctionType

from lanewise.errors import CompileError

FunctionNode = ast.FunctionDef | ast.Lambda

_attached: dict[int, list[str]] = {}  # by the code's identity, since its file may be elsewhere


def attach(code: CodeType, lines: list[str]) -> None:
    """Gives code from another process the lines that it had there."""
    _attached[id(code)] = lines
    weakref.finalize(code, _attached.pop, id(code))


def lines_of(function: FunctionType | CodeType) -> list[str]:
    """The lines of the function's file or notebook cell, as they are now."""
    code = function if isinstance(function, CodeType) else function.__code__
    if id(code) in _attached:
        return _attached[id(code)]
    linecache.checkcache(code.co_filename)
    lines = linecache.getlines(code.co_filename, getattr(function, "__globals__", None))
    if lines:
        return lines
    # It came from a string, which a caller may still hold, as with exec() or a %%time cell.
    held = (value for frame, _ in traceback.walk_stack(None) for value in frame.f_locals.values())
    texts = (text for text in [*held, *sys.orig_argv] if type(text) is str)
    return next((t.splitlines(keepends=True) for t in texts if _defines(t, code)), [])


def _defines(text: str, wanted: CodeType) -> bool:
    """Whether compiling the text gives that very code."""
    if wanted.co_name.strip("<>") not in text:
        return False
    try:
        with warnings.catch_warnings(action="ignore"):
            found = [compile(text, "", "exec", wanted.co_flags & annotations.compiler_flag, True)]
    except (SyntaxError, ValueError):
        return False
    for code in found:
        found += (inner for inner in code.co_consts if isinstance(inner, CodeType))
    return wanted in found


@dataclass(frozen=True, eq=False)
class Definition:
    """A function's syntax, and the Python function whose globals and closure it sees."""

    node: FunctionNode
    lines: list[str]
    host: FunctionType

    @property
    def name(self) -> str:
        return getattr(self.node, "name", "lambda")

    @property
    def file(self) -> str:
        return self.host.__code__.co_filename

    @property
    def is_ours(self) -> bool:
        """Whether it is part of the language, so that errors belong to its caller."""
        return "__kernel_library__" in self.host.__globals__

    @cached_property
    def body(self) -> list[ast.stmt]:
        if isinstance(self.node, ast.Lambda):
            return [ast.copy_location(ast.Return(self.node.body), self.node.body)]
        return self.node.body

    @cached_property
    def locals(self) -> frozenset[str]:
        """The parameters, and the names that the function assigns."""
        names = {node.arg for node in ast.walk(self.node.args) if isinstance(node, ast.arg)}
        pending: list[ast.AST] = [*self.body]
        while pending:
            match node := pending.pop():
                case ast.Name(ctx=ast.Store() | ast.Del()):
                    names.add(node.id)
                case ast.FunctionDef():
                    names.add(node.name)
                case ast.Lambda() | ast.comprehension():
                    pass
                case _:
                    pending += ast.iter_child_nodes(node)
        return frozenset(names)

    @cached_property
    def free(self) -> list[str]:
        """The names that it may take from an enclosing function."""
        used = {node.id for node in ast.walk(self.node) if isinstance(node, ast.Name)}
        return sorted(used - self.locals)

    def excerpt(self, node: ast.expr | ast.stmt) -> str:
        """The node's first line, with carets under it."""
        line = self.lines[node.lineno - 1].rstrip().encode()
        end = node.end_col_offset if node.end_lineno == node.lineno else len(line)
        before, marked = line[: node.col_offset].decode().lstrip(), line[node.col_offset : end]
        carets = " " * _columns(before) + "^" * max(_columns(marked.decode()), 1)
        return f"    {line.decode().lstrip()}\n    {carets}"


def _columns(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def find(function: FunctionType, lines: list[str]) -> Definition:
    code = function.__code__
    if not lines:
        raise CompileError(
            f"the source of `{code.co_name}` cannot be found ({code.co_filename}). Kernels are "
            "compiled from source: define it in a file, a notebook or IPython, or keep the text "
            "that you give exec() in a variable"
        )
    starts_here = _functions("".join(lines)).get((code.co_name, code.co_firstlineno), [])
    # Lambdas can share a line: ours is the innermost that holds all of its instructions.
    matches = [n for n in starts_here if len(starts_here) == 1 or _encloses(n, code)]
    if not matches:
        raise CompileError(
            f"{code.co_filename}:{code.co_firstlineno}: the source of `{code.co_name}` is not "
            "here. If the file has changed since it was imported, reload it; kernels are plain "
            "functions, not `async` ones"
        )
    return Definition(matches[-1], lines, function)


def _encloses(node: FunctionNode, code: CodeType) -> bool:
    body = node.body if isinstance(node, ast.Lambda) else node
    start, end = (body.lineno, body.col_offset), (body.end_lineno or 0, body.end_col_offset or 0)
    return all(
        start <= (line, column) and (end_line, end_column) <= end
        for line, end_line, column, end_column in code.co_positions()
        if line and end_line and column is not None and end_column
    )


@lru_cache(maxsize=32)
def _functions(text: str) -> dict[tuple[str, int], list[FunctionNode]]:
    """The functions in a source file by name and first line, outer ones first."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Python gave them at import
            pending: list[ast.AST] = [ast.parse(text)]
    except SyntaxError:
        return {}
    found: dict[tuple[str, int], list[FunctionNode]] = {}
    for node in pending:
        if isinstance(node, ast.FunctionDef):
            first = min([node.lineno, *(decorator.lineno for decorator in node.decorator_list)])
            found.setdefault((node.name, first), []).append(node)
        elif isinstance(node, ast.Lambda):
            found.setdefault(("<lambda>", node.lineno), []).append(node)
        pending += ast.iter_child_nodes(node)
    return found
