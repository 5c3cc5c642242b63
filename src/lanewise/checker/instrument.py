"""Puts the checker's calls into a lowered function.

Every access asks the checker first, and then goes to the address that it is given. Beside each
value that may come from memory runs its taint: zero, or the read of unwritten memory that it
depends on. A taint is reported where the value steers the thread or leaves its block.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce

from lanewise.checker import native, prepare
from lanewise.checker.native import Access, Trait
from lanewise.checker.origins import Alignments, Origin, Probes
from lanewise.checker.roles import Roles, allocations, is_computed, size_of
from lanewise.ir import ssa, types
from lanewise.ir.flow import closure
from lanewise.ir.model import Block, Function, Instruction, Value, defined_by, integer, known
from lanewise.vectorizer import ops
from lanewise.vectorizer.layout import Dim3

ZERO: Value = integer("i64", 0)
CLEAN = ZERO
_TARGET = types.Struct(("i64", "i64"))
_MOST_SLOTS, _UNROLLED_SLOTS = 1024, 32  # of one local array's taints
_SPARE = 8  # bytes after a local array, where its bad accesses go
_BOTH_SPACES = integer("i64", 3)
_ACTIONS = {"load": "read", "store": "write", "atomic": "atomic update"}
_QUICK = {(False, 1, "store"): "_byte"}  # quick.c's functions, by whether the memory is shared
_QUICK |= {(False, 4, op): "_word" for op in ops.ACCESSES}
_QUICK |= {(True, 4, op): "_shared" for op in ops.ACCESSES}
_COLLECTIVES = {"syncwarp": "warp sync", "shuffle": "shuffle", "ballot": "vote", "match": "match"}


def _new_bits(store: Instruction) -> Value:
    """What a store writes, leaving out the bits that it only keeps round a bit-field."""
    merged = defined_by(store.operands[3], "or")
    kept = defined_by(merged.operands[0], "and") if merged else None
    old = defined_by(kept.operands[0], "load") if kept else None
    is_field = (
        old and isinstance(old.location, Origin) and old.location.source.name.startswith("bf.")
    )
    return merged.operands[1] if merged and is_field else store.operands[3]


class Instrumenter:
    """`limits` gives, for each argument that is only read, where the launch puts its quick limit.

    Without `fibers`, the code is for threads that run in loops from one barrier to the next.
    """

    def __init__(
        self,
        probes: Probes,
        function: Function,
        *,
        is_kernel: bool,
        limits: Mapping[int, int],
        block: Dim3,
        fibers: bool,
    ) -> None:
        self.b, self.function, self.limits = probes, function, limits
        self.shape, self.fibers = block, fibers
        self.interacts = False  # whether a thread may see what another does
        self.waits = False  # whether a thread may have to let the others run
        self.roles = Roles(function, is_kernel=is_kernel)
        self.alignments = Alignments()
        self.choosers: set[Instruction] = set()
        prints = (i for i in self.roles.home if i.name == "print" and "host" in i.flags)
        self.printed = {call.operands[1] for call in prints}  # where printf's arguments are packed
        self.taints: dict[Value, Value] = {}
        self.units = self._private_arrays()
        self.twins: dict[Value, Value] = {}  # where each private array's taints are
        self.hands_off = False  # whether threads act on what atomics tell them
        self.spaces: Value = _BOTH_SPACES  # that the next barrier orders

    def _private_arrays(self) -> dict[Value, int]:
        """The local arrays that no pointer can lead to, each with its smallest access's size."""
        units: dict[Value, int] = {i: 8 for i in self.roles.home if i.op == "local"}
        for inst in self.roles.home:
            for position, array in enumerate(inst.operands):
                if array in units and position == 0 and inst.op in ("load", "store"):
                    units[array] = min(units[array], size_of(inst), inst.align)
                else:
                    units.pop(array, None)
        arrays = (i for i in self.roles.home if i in units)
        return {i: units[i] for i in arrays if i.numbers[0] <= _MOST_SLOTS * units[i]}

    def run(self) -> None:
        b = self.b
        b.function = self.function
        inputs = self._phi_inputs()
        shadows = {phi: Instruction("phi", "i64") for phi in self._tainted_phis(inputs)}
        for phi, shadow in shadows.items():
            self.taints[phi] = shadow
            self.roles.home[phi].phis.append(shadow)
        for block in self.roles.flow.blocks:
            self._rewrite(block)
        for phi, shadow in shadows.items():
            shadow.targets = [*phi.targets]
            for source, values in zip(phi.targets, inputs[phi], strict=True):
                with b.before(source):
                    shadow.operands.append(self.taint(*values))
        ops.tidy(self.function)

    def _phi_inputs(self) -> dict[Instruction, list[list[Value]]]:
        """What each way into a phi depends on. A branch that only chooses is like a `select`."""
        blocks = self.roles.flow.blocks
        inputs = {phi: [[value] for value in phi.operands] for b in blocks for phi in b.phis}
        for block in blocks:
            if block.condition and (choice := self.roles.choice(block)):
                self.choosers.add(block.terminator)
                for phi in choice[0].phis:
                    for source, values in zip(phi.targets, inputs[phi], strict=True):
                        values += [block.condition] * (source in choice[1])
        return inputs

    def _tainted_phis(self, inputs: Mapping[Instruction, list[list[Value]]]) -> list[Instruction]:
        users: dict[Value, list[Instruction]] = {}
        for inst in filter(is_computed, self.roles.home):
            for value in itertools.chain(*inputs.get(inst, [inst.operands])):
                users.setdefault(value, []).append(inst)
        reads = (i for i in self.roles.home if i.op in ("load", "atomic", "shuffle"))
        return [i for i in closure(reads, lambda i: users.get(i, ())) if i.op == "phi"]

    def _rewrite(self, block: Block) -> None:
        b, body = self.b, block.body
        b.block, block.body = block, []
        self.copies: dict[int, list[Value]] = {}  # the pieces that each copy stores
        for inst in body:
            if inst.op == "store" and isinstance(inst.location, Origin) and inst.location.copies:
                self.copies.setdefault(id(inst.location), []).append(inst.operands[3])
        if block is self.function.blocks[0]:
            self.thread = b.thread(self.shape)
            self.signature = b.binary("shl", b.word(self.thread), native.THREAD_SHIFT)
            if not self.fibers:
                self._once("check_started", math.prod(self.shape))
        for inst in body:
            b.location = inst.location
            self._instruction(inst)
        for successor in b.block.successors:
            for phi in successor.phis:
                ssa.retarget(phi, block, b.block)

    def taint(self, *values: Value) -> Value:
        return self._worst(self.taints.get(value, CLEAN) for value in values)

    def _worst(self, taints: Iterable[Value]) -> Value:
        found = [taint for taint in dict.fromkeys(taints) if taint != CLEAN]
        return reduce(lambda a, b: self.b.binary("umax", a, b), found) if found else CLEAN

    @contextmanager
    def _when(self, condition: Value) -> Iterator[None]:
        b = self.b
        then, after = b.new_block(), b.new_block()
        b.branch(condition, then, after)
        b.block = then
        yield
        b.jump(after)
        b.block = after

    def _once(self, name: str, operand: Value | int) -> None:
        with self._when(self.b.compare("eq", self.thread, 0)):
            self.b.probe(name, operand)

    def _signed(self, tag: int) -> Value:
        return self.b.binary("add", self.signature, tag)

    def _use(self, *values: Value) -> None:
        if (taint := self.taint(*values)) != CLEAN:
            with self._when(self.b.compare("ne", taint, 0)):
                self.b.probe("check_use", self._signed(self.b.site("use") << 3), taint)

    def _emit(self, inst: Instruction) -> None:
        self.b.block.body.append(inst)

    def _instruction(self, inst: Instruction) -> None:
        b, op, operands = self.b, inst.op, inst.operands
        if op == "select":
            chosen = b.select(operands[0], self.taint(operands[1]), self.taint(operands[2]))
            self.taints[inst] = self._worst([self.taint(operands[0]), chosen])
            self._emit(inst)
        elif inst in self.choosers:
            self._emit(inst)
        elif is_computed(inst):
            self.taints[inst] = self.taint(*operands)
            self._emit(inst)
        elif op in ops.ACCESSES:
            self._use(*operands if operands[0] in self.printed else operands[:3])
            self._private(inst) if operands[0] in self.units else self._access(inst)
        elif inst in self.units:
            self._make_twin(inst)
        elif op in _COLLECTIVES:
            self._collective(inst)
        elif op == "call":
            self._call(inst)
        elif op in ops.BARRIERS:
            self._barrier(inst)
        else:
            self._use(*operands)
            if op == "fence":
                b.probe("check_fence", self.signature, int(not inst.name))
            self._emit(inst)

    def _barrier(self, inst: Instruction) -> None:
        b, spaces, self.spaces = self.b, self.spaces, _BOTH_SPACES
        self._use(*inst.operands)
        if self.fibers:
            b.probe("check_barrier", b.site("barrier", serial=len(b.sites)) << 3, spaces)
        self._emit(inst)
        if not self.fibers:
            self._once("check_passed", spaces)

    def _site(self, access: Instruction, kind: int) -> int:
        """The pieces of one access in the source share a site, if they are of one size."""
        origin = access.location
        alignment = min(origin.source.align, 16) if isinstance(origin, Origin) else access.align
        action = _ACTIONS["atomic" if kind == Access.UPDATE else access.op]
        loaded = any(origin.op == "part" for origin in allocations(access.operands[0]))
        details = {"size": size_of(access), "alignment": alignment, "loaded": loaded}
        site = self.b.access_site(access, action, **details)
        return site << 3 | kind

    def _access(self, inst: Instruction) -> None:
        b, (kind, traits) = self.b, self.roles.of(inst)
        pointer, values = inst.operands[:3], inst.operands[3:]
        inst.flags = frozenset()
        if defined_by(pointer[0], "context") and self._is_inside(inst):
            return self._emit(inst)
        argument = defined_by(pointer[0], "argument")
        limit = self.limits.get(argument.numbers[0]) if argument and kind == Access.READ else None
        if self.roles.home[inst] in self.roles.returning:  # and is not just reporting a fault
            self.hands_off |= kind != Access.READ and inst in self.roles.deciding
            self.interacts |= kind != Access.WRITE and limit is None
        if patience := self.roles.patience(inst, kind):
            self.waits = True
            b.probe("check_spin", patience)
        alignment = size_of(inst) if inst.op == "atomic" else self.alignments.of(inst)
        site = self._site(inst, kind)
        tag = self._signed(native.tag(site, size_of(inst), alignment, traits))
        quick = _QUICK.get((bool(defined_by(pointer[0], "shared")), size_of(inst), inst.op), "")
        if limit is not None:
            address, found = self._read_input(inst, tag, alignment, limit)
        elif kind == Access.READ:
            address, found = b.probe(f"check_read{quick}", tag, *pointer, result=_TARGET)
        elif inst.op == "atomic" and quick and not traits:
            self._use(*values)
            address, found = b.probe(f"check_update{quick}", tag, *pointer, result=_TARGET)
        else:
            taint = used = CLEAN
            if kind == Access.UPDATE:
                self._use(*values)
            elif values:
                taint = used = self.taint(_new_bits(inst))
            if values and traits & Trait.COPIES:  # only a copy of nothing but garbage is a fault
                pieces = dict.fromkeys(map(self.taint, self.copies[id(inst.location)]))
                used = reduce(lambda x, y: b.binary("umin", x, y), pieces)
            name = f"check_write{quick}" if kind == Access.WRITE else "check_other"
            value = values[0] if values else ZERO
            address, found = b.probe(name, tag, *pointer, value, taint, used, result=_TARGET)
        inst.operands[:3] = address, integer("i64", size_of(inst)), ZERO
        self.taints[inst] = found
        self._emit(inst)

    def _read_input(self, load: Instruction, tag: Value, alignment: int, place: int) -> list[Value]:
        """Below the limit, memory is set and nothing writes it, so there is nothing to ask."""
        b, pointer = self.b, load.operands[:3]
        limit = b.add("argument", "i64", numbers=(place,))
        address = b.binary("add", pointer[0], pointer[2])
        last = b.binary("umax", pointer[2], b.binary("add", pointer[2], size_of(load) - 1))
        askew = b.compare("ne", b.binary("and", address, alignment - 1), 0)
        before = b.block
        with self._when(b.binary("or", b.compare("uge", last, limit), askew)):
            asked = b.probe("check_read", tag, *pointer, result=_TARGET)
            sources = [before, b.block]
        pairs = zip((address, CLEAN), asked, strict=True)
        b.block.phis = [Instruction("phi", "i64", [*pair], [*sources]) for pair in pairs]
        return [*b.block.phis]

    def _is_inside(self, access: Instruction) -> bool:
        size, offset = map(known, access.operands[1:3])
        return size is not None and offset is not None and 0 <= offset <= size - size_of(access)

    def _make_twin(self, array: Instruction) -> None:
        """A private array's taints are in a second one, so LLVM can keep both in registers."""
        b, spare = self.b, types.round_up(array.numbers[0], _SPARE)
        array.numbers = (spare + _SPARE,)
        slots = array.numbers[0] // self.units[array]
        self._emit(array)
        b.add("store", "void", array, ZERO, integer("i64", spare), ZERO)
        twin = self.twins[array] = b.add("local", "i64", numbers=(8 * slots,))
        if slots <= _UNROLLED_SLOTS:
            for slot in range(slots):
                b.add("store", "void", twin, ZERO, integer("i64", 8 * slot), CLEAN)
        else:
            with b.repeat(integer("i64", slots)) as index:
                b.add("store", "void", twin, ZERO, b.binary("mul", index, 8), CLEAN)

    def _private(self, inst: Instruction) -> None:
        b, (array, size, offset) = self.b, inst.operands[:3]
        assert isinstance(array, Instruction)
        inst.flags, unit = frozenset(), self.units[array]
        if not self._is_inside(inst):
            outside = b.compare("uge", offset, max((known(size) or 0) - size_of(inst) + 1, 0))
            with self._when(outside):
                b.probe("check_outside", self._signed(self._site(inst, 0)), array, size, offset)
            offset = b.select(outside, integer("i64", array.numbers[0] - _SPARE), offset)
            inst.operands[2] = offset
        self._emit(inst)
        first = b.binary("mul", b.binary("and", offset, -unit), 8 // unit)
        slots = [b.binary("add", first, 8 * i) for i in range(size_of(inst) // unit)]
        if inst.op == "store":
            for slot in slots:
                b.add("store", "void", self.twins[array], ZERO, slot, self.taint(inst.operands[3]))
            return
        found: list[Value] = [b.add("load", "i64", self.twins[array], ZERO, slot) for slot in slots]
        partly = "umin" if self.roles.of(inst)[1] & Trait.COPIES else "umax"
        self.taints[inst] = reduce(lambda x, y: b.binary(partly, x, y), found)

    def _collective(self, inst: Instruction) -> None:
        b, site = self.b, self.b.site(_COLLECTIVES[inst.op]) << 3
        if inst.op != "shuffle":
            self._use(*inst.operands)
            b.probe("check_offer", site, CLEAN)
            return self._emit(inst)
        mask, value, source = inst.operands
        self._use(mask, source)
        b.probe("check_offer", site, self.taint(value))
        self._emit(inst)
        [self.taints[inst]] = b.probe("check_received", result="i64")

    def _call(self, inst: Instruction) -> None:
        b, name, operands = self.b, inst.name, inst.operands
        if name == prepare.RETURNS:
            b.probe("check_returns")
        elif name == prepare.FENCES:
            self.spaces = operands[0]
        elif name == prepare.SUBSCRIPT:
            assert isinstance(inst.location, prepare.Subscripted)
            site = b.site("index", variable=inst.location.variable) << 3
            index = b.resize(operands[0], "i64", "sext")
            with self._when(b.compare("uge", index, operands[1])):
                b.probe("check_subscript", self._signed(site), index, operands[1])
        else:
            self._use(*operands)
            self.interacts = True
            if name == "free" and "host" in inst.flags:
                tag = self._signed(b.site("free") << 3)
                inst.operands = b.probe("check_freeing", tag, operands[0], result="i64")
            self._emit(inst)
            if name == "malloc" and "host" in inst.flags:
                b.probe("check_malloced", b.site("malloc") << 3, inst, operands[0])
