"""Works out what each access of a lowered function is for, from how its value is used.

A plain read that races with atomics is a fault, unless it only prepares a compare-and-swap. A
volatile read that races with stores is one too, unless it watches a flag.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from lanewise.checker.native import Access, Trait
from lanewise.checker.origins import Origin
from lanewise.ir import types
from lanewise.ir.flow import Flow, closure
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by
from lanewise.vectorizer import ops

_RECHECKS = frozenset({"cas", "min", "max", "umin", "umax", "fmin", "fmax", "and", "or"})
_IDS = frozenset({"thread", "block", "context"})
_FEW, _MANY = 8, 1024  # turns of a loop
_LONGEST_CHOICE = 32  # blocks


def size_of(access: Instruction) -> int:
    return types.size(ops.accessed(access)[0])


def is_computed(inst: Instruction) -> bool:
    """Whether the result depends on the operands alone."""
    return inst.op in ops.ARITHMETIC or inst.op in ("phi", "part", "lookup") or "pure" in inst.flags


def inputs(values: Iterable[Value]) -> set[Instruction]:
    """The instructions that these values are computed from, as far back as accesses."""

    def made(values: Iterable[Value]) -> Iterator[Instruction]:
        return (value for value in values if isinstance(value, Instruction))

    return set(closure(made(values), lambda i: made(i.operands if is_computed(i) else ())))


def allocations(start: Value) -> set[Instruction]:
    """Where a pointer may have come from."""

    def choices(value: Value) -> list[Value]:
        chooser = defined_by(value, "phi", "select")
        return chooser.operands[chooser.op == "select" :] if chooser else []

    return {v for v in closure([start], choices) if isinstance(v, Instruction) and not choices(v)}


class Roles:
    def __init__(self, function: Function, *, is_kernel: bool) -> None:
        self.flow = Flow(function)
        self.loops = self.flow.loop_of if self.flow.reducible else {}
        self.all_repeat = not (is_kernel and self.flow.reducible)
        self.home = self.flow.home
        ends = (block for block in self.flow.blocks if block.terminator.op == "ret")
        self.returning = closure(ends, self.flow.predecessors.__getitem__)
        self.used = {value for inst in self.home for value in inst.operands}
        self.deciding = inputs(block.condition for block in function.blocks if block.condition)
        self.stored = inputs(v for i in self.home if i.op == "store" for v in i.operands[3:])
        self.peeks = set(self._peeks())

    def choice(self, branch: Block) -> tuple[Block, set[Block]] | None:
        """If a branch only chooses between values: where its paths join, and the blocks before."""
        rank, passed, ahead = self.flow.rank, {branch}, set(branch.successors)
        while len(ahead) > 1 and len(passed) < _LONGEST_CHOICE:
            block = min(ahead, key=rank.__getitem__)
            is_next = rank[block] > max(map(rank.__getitem__, passed)) and block.successors
            pure = is_next and all(is_computed(i) or i.op in _IDS for i in block.body[:-1])
            if not (pure and self.flow.dominates(branch, block)):
                return None
            passed.add(block)
            ahead = ahead - {block} | set(block.successors)
        join = ahead.pop()
        return None if ahead or rank[join] <= max(map(rank.__getitem__, passed)) else (join, passed)

    def _peeks(self) -> Iterator[Instruction]:
        """Loads ahead of an atomic on the same address, which repeats their test safely."""
        numbers: dict[Value, object] = {}
        forms: dict[object, int] = {}
        waiting: dict[object, list[Instruction]] = {}
        for inst in self.home:
            operands = tuple(numbers.get(value, value) for value in inst.operands)
            if inst.op in ops.ARITHMETIC | ops.SOURCES - {"local"} | {"load", "lookup", "part"}:
                form = inst.op, inst.type, inst.name, inst.numbers, operands
                numbers[inst] = forms.setdefault(form, len(forms))
            if inst.op == "load" and inst in self.deciding:
                waiting.setdefault(operands[:3], []).append(inst)
            tests_and_sets = inst.name == "xchg" and inst in self.used
            if inst.op == "atomic" and (inst.name in _RECHECKS or tests_and_sets):
                yield from waiting.pop(operands[:3], ())

    def of(self, access: Instruction) -> tuple[Access, Trait]:
        origin = access.location
        flags = origin.source.flags if isinstance(origin, Origin) else frozenset()
        copies = Trait.COPIES if isinstance(origin, Origin) and origin.copies else Trait(0)
        if access.op == "atomic":
            traits = {"cas": Trait.COMPARES, "xchg": Trait.REPLACES}.get(access.name, Trait(0))
            return Access.UPDATE, traits | (Trait.OBSERVES if access in self.used else 0)
        if access.op == "store":
            if "atomic" in flags:
                return Access.UPDATE, Trait.REPLACES
            return Access.VOLATILE_WRITE if "volatile" in flags else Access.WRITE, copies
        if "atomic" in flags or ("volatile" in flags and self._watches_flag(access)):
            return Access.POLL, Trait.OBSERVES
        if access in self.peeks:
            return Access.POLL, Trait(0)
        return Access.VOLATILE_READ if "volatile" in flags else Access.READ, copies

    def _watches_flag(self, load: Instruction) -> bool:
        in_shared = defined_by(load.operands[0], "shared")
        waits = self.repeats(load) and (not in_shared or self._stays_put(load))
        return load in self.deciding and (waits or load not in self.stored)

    def patience(self, access: Instruction, kind: Access) -> int:
        """How often a thread may make this access before the others get a turn; 0 for ever.

        Taking turns at each volatile access gives old warp-synchronous code its lock step.
        """
        origin = access.location
        if isinstance(origin, Origin) and "volatile" in origin.source.flags:
            return 1
        if access not in self.deciding or not self.repeats(access):
            return 0
        return _FEW if kind != Access.READ else _MANY if self._stays_put(access) else 0

    def repeats(self, inst: Instruction) -> bool:
        return self.all_repeat or self.home[inst] in self.loops

    def _stays_put(self, access: Instruction) -> bool:
        """Whether each turn of the loop round an access takes it to the same address."""
        loop = self.loops.get(self.home[access])
        return not loop or inputs(access.operands[:3]).isdisjoint(loop.header.phis)
