"""Arranges memory accesses to suit vectors: anchors pointers, and merges neighbours."""

from __future__ import annotations

from collections import Counter
from collections.abc import Hashable, Iterator

from lanewise.ir import types
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, integer, known, width
from lanewise.ir.types import Struct
from lanewise.vectorizer import abi, ops, ranges
from lanewise.vectorizer.divergence import interleaved

Group = list[tuple[int, Instruction]]
"""Accesses that differ only by a constant displacement, each with that displacement."""


def read_fields(kernel: Function) -> None:
    """Make each field of a struct passed by value an argument, which can be had again anywhere."""
    for inst in kernel.instructions():
        struct = defined_by(inst.operands[0], "context") if inst.op == "load" else None
        at = known(inst.operands[2]) if struct and struct.name == "arguments" else None
        if struct and at is not None and ranges.inside(inst):
            inst.op, inst.operands, inst.numbers = "argument", [], (struct.numbers[0] + at,)
            inst.name, inst.flags = "", frozenset()


def anchor_pointers(kernel: Function) -> None:
    """Measure an argument's offsets from the pointer itself, not from its allocation's start.

    The usual bounds check is then one compare of the index. The emitter turns to the true bounds
    when that fails, so this is only for pointers that never merge with others.
    """
    mixed = {
        value
        for inst in kernel.instructions()
        for position, value in enumerate(inst.operands)
        if inst.op not in ops.ACCESSES or position != 1
    }
    b, replaced = ops.Builder(kernel, kernel.blocks[0]), dict[Instruction, Value]()
    pieces = {inst.numbers[0]: inst for inst in b.block.body if inst.op == "argument"}
    for before in [inst for inst in b.block.body if inst.op == "sub"]:
        address = defined_by(before.operands[0], "argument")
        size = pieces.get(address.numbers[0] + 16) if address else None
        if address and size and size not in mixed:
            address.flags = frozenset({"anchored"})
            room = Instruction(
                "argument", "i64", numbers=address.numbers, flags=frozenset({"room"})
            )
            b.block.body.insert(0, room)
            replaced |= {
                pieces[address.numbers[0] + 8]: address,
                size: room,
                before: integer("i64", 0),
            }
    kernel.substitute(replaced)
    sums = (inst for inst in kernel.instructions() if inst.op == "add")
    kernel.substitute({inst: inst.operands[1] for inst in sums if known(inst.operands[0]) == 0})
    ops.tidy(kernel)


def merge_neighbours(function: Function, *, apart: bool) -> None:
    """Turn accesses to adjacent elements, such as the fields of a float4, into one.

    They then share a bounds check, and a few wide accesses serve all of them. With `apart`, the
    arguments' arrays do not overlap.
    """
    for block in function.blocks:
        for op in ("load", "store"):
            moved: dict[Instruction, list[Instruction]] = {}
            starts = Counter(inst.operands[0] for inst in block.body if inst.op == op)
            for start in (s for s, count in starts.items() if count > 1 and not interleaved(s)):
                near = [i for i in block.body if not _elsewhere(i, start, apart)]
                for group in _groups(near, op):
                    for run in _adjacent_runs(group) if group[0][1].operands[0] == start else ():
                        moved |= _merge(function, block, run)
            if moved:
                block.body = [new for inst in block.body for new in moved.get(inst, [inst])]
    casts = (inst for inst in function.instructions() if inst.op == "bitcast")
    function.substitute({c: c.operands[0] for c in casts if c.operands[0].type == c.type})


def _elsewhere(inst: Instruction, start: Value, apart: bool) -> bool:
    """Whether `inst` is a plain access to other memory than the array at `start`."""
    if inst.op not in ("load", "store") or inst.flags or inst.operands[0] == start:
        return False
    one, other = (defined_by(each, *ops.SOURCES) for each in (inst.operands[0], start))
    if not (one and other):
        return bool(interleaved(inst.operands[0]))
    if {one.op, other.op} <= {"argument", "variable"}:
        return apart
    return (one.op, one.numbers) != (other.op, other.numbers)


def _groups(body: list[Instruction], op: str) -> Iterator[Group]:
    """Nothing that could touch a member's memory lies between it and where it will move to."""
    groups: dict[Hashable, Group] = {}
    written: set[int] = set()  # the bytes that the open group's array has had stored since
    for inst in body:
        if inst.op not in ("load", "store") or inst.flags:
            if ops.has_effect(inst) or (op == "store" and inst.op == "load"):
                yield from groups.values()
                groups, written = {}, set()
            continue
        (element, count), (base, at) = ops.accessed(inst), _displaced(inst.operands[2])
        key = *inst.operands[:2], base, types.size(element)
        touched = set(range(at, at + count * types.size(element)))
        if op == inst.op == "load" and not written:
            groups.setdefault(key, []).append((at, inst))
            continue
        if key not in groups or touched & written:
            yield from groups.values()
            groups, written = {}, set()
        elif inst.op == "store":
            yield from (groups.pop(other) for other in list(groups) if other != key)
        if inst.op == op:
            groups.setdefault(key, []).append((at, inst))
        if inst.op == "store" and groups:
            written |= touched


def _displaced(offset: Value) -> tuple[Hashable, int]:
    """An offset's variable part, and its constant one.

    `a[i + 1]` counts as next to `a[i]`, as it does on a GPU: if the `int` overflowed between them,
    one of the two would be billions of elements before the array.
    """
    terms, constant = ops.linear(offset)
    parts: Counter[Hashable] = Counter()
    for term, factor in terms.items():
        wide = defined_by(term, "sext")
        if wide and width(wide.operands[0]) == 32:
            inner = ops.linear(wide.operands[0])
            near = inner.constant if abs(inner.constant) < 1 << 16 else 0
            parts[frozenset(inner.terms.items()), inner.constant - near] += factor
            constant += near * factor
        else:
            parts[term] += factor
    return frozenset(parts.items()), constant


def _adjacent_runs(group: Group) -> Iterator[list[Instruction]]:
    size = types.size(ops.accessed(group[0][1])[0])
    ordered = sorted(group, key=lambda member: member[0])
    start = 0
    for end in range(1, len(ordered) + 1):
        apart = end == len(ordered) or ordered[end][0] - ordered[end - 1][0] != size
        if apart or end - start == abi.LONGEST_RECORD:
            if end - start > 1:
                yield [inst for _, inst in ordered[start:end]]
            start = end


def _merge(
    function: Function, block: Block, run: list[Instruction]
) -> dict[Instruction, list[Instruction]]:
    """What replaces each access of a run. Loads move up to the first, stores down to the last."""
    places = {inst: i for i, inst in enumerate(block.body) if inst in run}
    loads = run[0].op == "load"
    anchor = (min if loads else max)(run, key=places.__getitem__)
    kind = ops.accessed(run[0])[0]
    builder = ops.Builder(function, Block(""))
    builder.location = anchor.location
    start, size, offset = anchor.operands[:3]
    offset = builder.binary("add", offset, -run.index(anchor) * types.size(kind))
    # Narrow fields of one aligned word, such as a pixel, are cheapest taken apart in registers.
    total = len(run) * types.size(kind)
    word = f"i{8 * total}" if total in (2, 4) and run[0].align >= total else None
    piece = f"i{types.bits(kind)}" if word else kind
    if not loads:
        values = [builder.cast(store.operands[3], piece) for store in run]
        values = [builder.join(values, word)] if word else values
        builder.add("store", "void", start, size, offset, *values)
        return {store: builder.block.body if store is anchor else [] for store in run}
    wide = builder.add("load", word or Struct((kind,) * len(run)), start, size, offset)
    parts = builder.split(wide, piece, len(run)) if word else builder.parts(wide)
    for load, part in zip(run, parts, strict=True):
        load.op, load.operands = "bitcast", [part]  # its users need not change
    return {anchor: [*builder.block.body, anchor]}
