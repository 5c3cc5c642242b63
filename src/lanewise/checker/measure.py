"""Puts the profiler's calls into a lowered function, which LLVM has optimized as nvcc would."""

from __future__ import annotations

import math
from collections.abc import Iterator

from lanewise.checker.origins import Alignments, Probes
from lanewise.checker.roles import allocations, size_of
from lanewise.ir.model import Block, Function, Instruction, Module, Value, defined_by
from lanewise.vectorizer import ops
from lanewise.vectorizer.layout import Dim3

CONSTANT_SPACE = 4
_SECTOR = 32


def add_counters(b: Probes, module: Module, function: Function, block_shape: Dim3) -> None:
    b.function, (x, y, _) = function, block_shape
    for block in function.blocks:
        widths, body = dict(_requests(block, module)), block.body
        b.block, block.body = block, []
        place = b.thread(block_shape)
        working = (i for i in body if i.op not in ops.SOURCES and i.op not in ("br", "ret", "part"))
        for b.location in dict.fromkeys(i.location for i in working if i.location):
            b.probe("profile_code", b.site("code"), b.add("active", "i32"), place)
        for inst in body:
            b.location = inst.location
            if inst in widths:
                site = b.access_site(inst, inst.op, size=widths[inst], serial=len(b.sites))
                start = inst.operands[0]
                if defined_by(start, "argument"):  # a GPU gets an aligned copy of a NumPy array
                    start = b.binary("and", start, -_SECTOR)
                address = b.binary("add", start, inst.operands[2])
                where = b.add("active", "i32"), place, x if y > 1 else 0, address
                b.probe("profile_access", site, *where, widths[inst], int(inst.op == "load"))
            block.body.append(inst)


def _requests(block: Block, module: Module) -> Iterator[tuple[Instruction, int]]:
    """The accesses that a GPU would issue, with their sizes. It makes aligned neighbours one."""
    groups: dict[object, dict[int, list[Instruction]]] = {}
    alignments = Alignments()
    aligned = {i: alignments.of(i) for i in block.body if i.op in ops.ACCESSES}
    for inst in aligned:
        if all(_is_free(origin, module) for origin in allocations(inst.operands[0])):
            continue
        (start, _), (terms, displacement) = _form(inst.operands[0]), _form(inst.operands[2])
        if (array := defined_by(inst.operands[0], "shared")) and not array.operands:
            aligned[inst] = max(aligned[inst], _divisor(inst.operands[2]))  # ptxas knows its place
        alone = inst if inst.op == "atomic" or "volatile" in inst.flags else None
        key = inst.op, start, terms, alone
        groups.setdefault(key, {}).setdefault(displacement, []).append(inst)
    for group in groups.values():
        while group:
            low = min(group)
            first = group[low][0]
            for width in (16, 8, 4, 2, 1):
                members = [at for at in group if at < low + width]
                covered = sum(size_of(group[at][0]) for at in members)
                # A load may take in a field that nobody wants, as with x, y and z of a float4.
                enough = covered == width or (first.op == "load" and 2 * covered > width)
                if width == size_of(first) or (enough and width <= aligned[first]):
                    break
            yield first, width
            for at in members:
                del group[at][0]
                if not group[at]:
                    del group[at]


def _form(value: Value) -> tuple[object, int]:
    """A value as a constant and the rest. LLVM chooses anew for each field of a chosen struct."""
    terms, constant = ops.linear(value)
    rest: list[tuple[object, int]] = []
    for term, factor in terms.items():
        if choice := defined_by(term, "select"):
            (true, first), (false, second) = map(_form, choice.operands[1:])
            rest.append(((choice.operands[0], true, false, first - second), factor))
            constant += factor * first
        elif widened := defined_by(term, "zext", "sext"):  # of an index, which does not wrap
            inner, part = _form(widened.operands[0])
            rest.append((inner, factor))
            constant += factor * part
        else:
            rest.append((term, factor))
    return frozenset(rest), constant


def _divisor(value: Value) -> int:
    """A power of two, at most 16, that is sure to divide the value."""
    terms, constant = ops.linear(value)
    widened = {term: defined_by(term, "zext", "sext") for term in terms}
    factors = (terms[t] * (_divisor(w.operands[0]) if w else 1) for t, w in widened.items())
    return math.gcd(16, constant, *factors)


def _is_free(origin: Instruction, module: Module) -> bool:
    """Local arrays, arguments and constants are in registers or caches of their own."""
    if origin.op == "variable":
        variable = module.globals[origin.name]
        return variable.space == CONSTANT_SPACE or "constant" in variable.flags
    return origin.op in ("local", "context")
