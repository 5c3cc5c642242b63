"""Emits a function's blocks in the order, and with the masks, that its schedule gives.

Masks and phis travel between blocks in stack variables, which LLVM turns back into SSA values.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from functools import partial

from lanewise.ir.model import Block, Instruction, scalar_type
from lanewise.vectorizer.emit import instructions
from lanewise.vectorizer.emit.guards import guard
from lanewise.vectorizer.emit.hoisting import Hoisting
from lanewise.vectorizer.emit.lanes import Lanes
from lanewise.vectorizer.emit.writer import LIKELY, UNLIKELY, Reg, type_name
from lanewise.vectorizer.nests import Nest, find_nests
from lanewise.vectorizer.schedule import Pending

Handlers = Mapping[str, Callable[[Lanes, Instruction], None]]


class Walk:
    """`handlers` emit what depends on the function's surroundings, such as `ret` and `spill`."""

    def __init__(self, lanes: Lanes, handlers: Handlers) -> None:
        self.lanes, self.w, self.handlers = lanes, lanes.w, handlers
        self.schedule, self.flow = lanes.shapes.schedule, lanes.shapes.flow
        self.labels = {block: self.w.label() for block in self.schedule.order}
        self.done = self.w.label()
        self.masks = {self.schedule.order[0]: lanes.mask}
        self.used = {value for block in self.labels for inst in block for value in inst.operands}
        self.prelude = {*lanes.firsts, *lanes.parts}  # emitted already
        self.marks: dict[Block | None, int] = {None: len(self.w.memo)}
        self.children: dict[Block, list[Block]] = {}
        for block in sorted(self.schedule.gated, key=self.schedule.index.__getitem__):
            self.children.setdefault(self.flow.parent[block], []).append(block)

    def run(self) -> None:
        """Emit every block, and go on where all lanes have finished."""
        w, nests = self.w, find_nests(self.lanes.shapes, self.lanes.unit.target)
        nested = {block for nest in nests.values() for block in nest.blocks}
        w.jump(self.labels[self.schedule.order[0]])
        for block in self.schedule.order:
            if block in nests:
                self.nest(nests[block])
            elif block not in nested:
                self.block(block)
        w.forget(self.marks[None])
        w.begin(self.done)

    def block(self, block: Block, hoisting: Hoisting | None = None) -> None:
        self.w.forget(self.marks[self.flow.parent.get(block) if self.flow.reducible else None])
        self.enter(block)
        if hoisting:
            hoisting.enter(block)
        for inst in block.body:
            if inst in self.prelude or (hoisting and hoisting.spares(inst, block)):
                continue
            if inst.op in self.handlers:
                self.handlers[inst.op](self.lanes, inst)
            elif inst is not block.terminator:
                instructions.emit(self.lanes, inst, self.used)
        self.marks[block] = len(self.w.memo)
        self.leave(block)

    def nest(self, nest: Nest) -> None:
        """Emit it twice. Loops are closed, so the copies hand on their values in the same way."""
        lanes, w, header = self.lanes, self.w, nest.loop.header
        w.begin(self.labels[header])
        hoisting = Hoisting(lanes, nest)
        hoisting.enter(self.flow.preheader(nest.loop))
        quick, careful = ({block: w.label() for block in nest.blocks} for _ in range(2))
        w.branch(hoisting.passes, quick[header], careful[header], LIKELY)
        counts = lanes.unit.counts.copy()
        self.labels |= careful
        for block in nest.blocks:
            self.block(block)
        lanes.unit.counts = counts  # they describe the usual path
        lanes.hoisted = {access: partial(hoisting.offset, access) for access in nest.accesses}
        self.labels |= quick
        for block in nest.blocks:
            self.block(block, hoisting)

    def mask_variable(self, block: Block) -> Reg | None:
        schedule = self.schedule
        tested = block in schedule.gated and block not in schedule.certain
        if block in schedule.doomed or not (tested or schedule.leader[block] is block):
            return None
        return self.w.variable(self.lanes.mask.type, ("mask", block))

    def phi_variables(self, phi: Instruction) -> list[tuple[Reg, int]]:
        """Each variable that holds the phi, with its number of lanes."""
        lanes, element = self.lanes, scalar_type(phi)
        counts = [0 for _ in lanes.rows_of(phi)] if lanes.shapes[phi].proved else [lanes.count]
        return [(self.w.variable(type_name(element, n), (phi, i)), n) for i, n in enumerate(counts)]

    def enter(self, block: Block) -> None:
        lanes, w, schedule = self.lanes, self.w, self.schedule
        w.begin(self.labels[block])
        lanes.culprit = None
        if block in schedule.doomed:
            lanes.culprit = w.load("i64", 0, w.variable("i64", "culprit"))
        elif block is not schedule.order[0]:
            if variable := self.mask_variable(block):
                self.masks[block] = w.load("i1", lanes.count, variable)
                if block in schedule.gated and block not in schedule.certain:
                    body = w.label()
                    w.branch(w.any(self.masks[block]), body, self.next(schedule.pending[block]))
                    w.begin(body)
            lanes.mask = self.masks[schedule.leader[block]]
        for phi in block.phis:
            lanes.define(
                phi, [[w.load(scalar_type(phi), n, at) for at, n in self.phi_variables(phi)]]
            )
        for child in self.children.get(block, ()):
            if variable := self.mask_variable(child):
                w.store(lanes.mask.constant(0), variable)
            for phi in child.phis:  # so that last time's value is not kept alive
                for at, count in self.phi_variables(phi):
                    w.store(Reg(scalar_type(phi), count, "poison"), at)

    def next(self, waiting: Pending) -> str:
        block = self.schedule.earliest(waiting)
        return self.labels[block] if block else self.done

    def leave(self, block: Block) -> None:
        lanes, w, last = self.lanes, self.w, block.terminator
        waiting = self.schedule.pending[block]
        targets = block.successors if lanes.culprit else self.schedule.successors(block)
        for side, target in enumerate(block.successors):
            if target not in targets:
                self.abort(block, side)
        if last.op in ("ret", "suspend"):
            w.jump(self.next(waiting))
        elif not targets:
            lanes.fault(lanes.site(last.name or "unreachable", last), lanes.leader())
        elif block in self.schedule.divergent:
            self.diverge(block, waiting)
        else:
            arms = [w.label() for _ in targets]
            if len(targets) == 2:
                w.branch(lanes.first(last.operands[0]), arms[0], arms[1])
            for target, arm in zip(targets, arms, strict=True):
                if len(targets) == 2:
                    w.begin(arm)
                with w.scope():
                    self.send(block, target, lanes.mask)
                w.jump(self.next(waiting | {target}))

    def diverge(self, block: Block, waiting: Pending) -> None:
        lanes, w, index = self.lanes, self.w, self.schedule.index
        condition = lanes.vector(block.terminator.operands[0])
        taken = w.both(lanes.mask, condition)
        if lanes.unit.target.vector_bits == 512:  # a second masked compare is the quickest there
            masks = [taken, w.both(lanes.mask, w.binary("xor", condition, 1))]
        else:
            masks = [taken, w.binary("xor", lanes.mask, w.freeze(taken))]
        for target, mask in zip(block.successors, masks, strict=True):
            self.send(block, target, mask)
        forward = {target for target in block.successors if index[target] > index[block]}
        for target, mask in zip(block.successors, masks, strict=True):
            if target not in forward:
                w.branch(w.any(mask), self.labels[target], self.next(waiting | forward))
                return
        w.jump(self.next(waiting | forward))

    def send(self, source: Block, target: Block, mask: Reg) -> None:
        """Give the lanes in `mask`, and their phi values, to `target`."""
        lanes, w = self.lanes, self.w
        joining = target in self.schedule.pending[source]
        if not lanes.alone and (variable := self.mask_variable(target)):
            w.store(
                w.binary("or", w.load("i1", mask.lanes, variable), mask) if joining else mask,
                variable,
            )
        for phi in target.phis:
            for row, (at, count) in enumerate(self.phi_variables(phi)):
                value = phi.incoming(source)
                new = lanes.vector(value) if count else lanes.first(value, row)
                w.store(w.select(mask, new, w.load(new.element, count, at)) if joining else new, at)

    def abort(self, block: Block, side: int) -> None:
        """If any lane branches to a doomed block, run that for the first such lane."""
        lanes, w, condition = self.lanes, self.w, block.condition

        def bad(reg: Reg) -> Reg:
            return w.binary("xor", reg, 1) if side else reg

        def go(failing: Reg) -> None:
            with w.when(w.any(failing), UNLIKELY, returns=False):
                lanes.culprit = w.lowest(failing) if failing.lanes else lanes.leader()
                w.store(lanes.culprit, w.variable("i64", "culprit"))
                self.send(block, block.successors[side], failing)
                w.jump(self.labels[block.successors[side]])
                lanes.culprit = None

        if condition is None:
            go(lanes.mask)
        elif lanes.shapes[condition].uniform:
            go(bad(lanes.first(condition)))
        elif lanes.shapes[condition].varying:
            go(w.both(lanes.mask, bad(lanes.vector(condition))))
        else:
            rows = [
                w.binary("xor", bad(lanes.first(condition, row)), 1)
                for row in lanes.rows_of(condition)
            ]
            with w.when(w.binary("xor", w.both(guard(lanes, condition), *rows), 1), UNLIKELY):
                go(w.both(lanes.mask, bad(lanes.vector(condition))))
