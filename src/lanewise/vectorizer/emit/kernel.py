"""Emits a kernel's entry point: the loops over blocks and vectors, and what crosses barriers."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial

from lanewise.ir import types
from lanewise.ir.model import Instruction, scalar_type
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.emit.atomics import apply_log
from lanewise.vectorizer.emit.control import Handlers, Walk
from lanewise.vectorizer.emit.instructions import coordinate, emit, poll
from lanewise.vectorizer.emit.lanes import Lanes, Unit, context_address, context_word
from lanewise.vectorizer.emit.writer import TRUE, UNLIKELY, Reg, Writer, constant, sequence
from lanewise.vectorizer.regions import Region


def emit_kernel(
    unit: Unit, regions: Sequence[Region], shapes: Sequence[Divergence], sweep: bool
) -> str:
    """`lw_entry` runs `count` blocks along the layout's axis, from the one in the context.

    With `sweep`, it runs the first rows of all those blocks before their next rows, so that a 2-D
    kernel streams through memory.
    """
    w, layout = Writer(), unit.layout
    unit.tiles = not sweep and layout.slots > layout.pitch
    together = max(layout.pitch // layout.lanes, 1) if sweep else layout.vectors
    together = together if layout.vectors % together == 0 else layout.vectors
    name = f"block{layout.axis}"
    with (
        w.repeat(constant("i64", layout.vectors // together)) as group,
        w.repeat(Reg("i64", 0, "%count")) as i,
    ):
        block = w.binary("add nuw nsw", context_word(w, name), i)
        w.store(block, context_address(w, name))
        if any(region.flow.loops for region in regions):
            poll(w)
        w.memo[name] = w.resize(block, "i32")
        _Block(unit, w, regions, w.binary("mul", group, together), together).run(shapes)
    for number in unit.logs:
        apply_log(w, unit, number)
    w.do("ret void")
    return w.text("define void @lw_entry(ptr %context, i64 %count) #0")


class _Block:
    """Runs the regions of one block, each for `count` vectors from the `first`."""

    def __init__(
        self, unit: Unit, w: Writer, regions: Sequence[Region], first: Reg, count: int
    ) -> None:
        self.unit, self.w, self.regions, self.first, self.count = unit, w, regions, first, count
        self.layout = unit.layout
        self.vector = first
        self.rejoins = any(region.barrier is None for region in regions[1:])
        self.held: dict[Instruction, Reg] = {}
        self.handlers: Handlers = {
            "ret": lambda lanes, inst: None,
            "suspend": self.suspend,
            "spill": self.spill,
            "reload": self.reload,
            "tally": self.tally,
            "tallied": self.reload,
        }

    def run(self, shapes: Sequence[Divergence]) -> None:
        w = self.w
        labels, end = [w.label() for _ in self.regions], w.label()
        for cut in range(1, len(self.regions)):
            w.store(constant("i64", 0), self.arrivals(cut))
            w.store(constant("i32", 0), w.variable("i32", ("tally", cut)))
        for inst in (i for region in self.regions for i in region.function.instructions()):
            if inst.op == "reload" and "uniform" in inst.flags:
                w.store(Reg(scalar_type(inst), 0, "poison"), self.place(inst, scalar_type(inst)))
        w.jump(labels[0])
        for cut, region in enumerate(self.regions):
            w.begin(labels[cut])
            with w.scope():
                lanes = self.region(cut, shapes[cut])
                reached = {
                    i.numbers[0] for i in region.function.instructions() if i.op == "suspend"
                }
                for following in range(1, len(labels)) if self.rejoins else sorted(reached):
                    self.dispatch(lanes, following, labels[following])
            w.jump(end)
        w.begin(end)

    def region(self, cut: int, shapes: Divergence) -> Lanes:
        w, region = self.w, self.regions[cut]
        if cut:
            w.store(constant("i64", 0), self.arrivals(cut))
        # Read what the block shares before any vector moves it on for the next region.
        for inst in region.function.instructions():
            if inst.op == "tallied":
                self.held[inst] = w.load("i32", 0, total := w.variable("i32", ("tally", cut)))
                w.store(constant("i32", 0), total)
            elif inst.op == "reload" and "uniform" in inst.flags:
                self.held[inst] = w.load(scalar_type(inst), 0, self.place(inst, scalar_type(inst)))
        if region.polls:
            poll(w)
        once = Lanes(self.unit, w, shapes, constant("i64", 0))
        for inst in region.prelude():
            self.handlers.get(inst.op, partial(emit, used=()))(once, inst)
        with w.repeat(constant("i64", self.count)) as index:
            self.vector = w.binary("add nuw nsw", self.first, index)
            lanes = Lanes(
                self.unit, w, shapes, w.binary("mul nuw nsw", self.vector, self.layout.lanes)
            )
            lanes.firsts |= once.firsts
            lanes.parts |= once.parts
            lanes.threads = self.layout.vectors * self.layout.lanes if len(self.regions) > 1 else 0
            mask = self.present(lanes) if region.full else self.take_waiting(cut)
            with w.when(TRUE if mask == mask.constant(1) else w.any(mask)):
                lanes.mask = mask if lanes.count > 1 else TRUE
                Walk(lanes, self.handlers).run()
        return lanes

    def dispatch(self, lanes: Lanes, cut: int, label: str) -> None:
        w, region = self.w, self.regions[cut]
        arrivals = w.load("i64", 0, self.arrivals(cut))
        with w.when(w.compare("ne", arrivals, 0), returns=False):
            if region.full:  # only a data race can make the vectors disagree
                with w.when(w.compare("ne", arrivals, self.count), UNLIKELY, returns=False):
                    lanes.slot = constant("i64", 0)
                    lanes.fault(lanes.site("split", region.barrier), lanes.slot)
            w.jump(label)

    def present(self, lanes: Lanes) -> Reg:
        """The lanes of this vector that hold a thread."""
        w, layout = self.w, self.layout
        if layout.full:
            return lanes.mask
        slots = w.splat(w.resize(lanes.slot, "i32"), lanes.count)
        slots = w.binary("add", slots, sequence("i32", range(lanes.count)))
        in_line = w.compare("ult", coordinate(w, slots, 1, layout.pitch), layout.block[layout.axis])
        return w.both(w.compare("ult", slots, layout.slots), in_line)

    def arrivals(self, cut: int) -> Reg:
        return self.w.variable("i64", ("arrivals", cut))

    def waiting(self, cut: int) -> Reg:
        """Where the bits of this vector's lanes that wait at a cut are kept."""
        w, kind = self.w, f"[{self.layout.vectors} x i64]"
        if ("waiting", cut) not in w.early_memo:
            self.unit.stack_bytes += 8 * self.layout.vectors
            w.prologue.append(f"store {kind} zeroinitializer, {w.variable(kind, ('waiting', cut))}")
        return w.offset(w.variable(kind, ("waiting", cut)), w.binary("mul", self.vector, 8))

    def take_waiting(self, cut: int) -> Reg:
        w, count = self.w, self.layout.lanes
        bits = w.resize(w.load("i64", 0, self.waiting(cut)), f"i{count}")
        w.store(constant("i64", 0), self.waiting(cut))
        return w.reinterpret(bits, "i1", count) if count > 1 else bits

    def suspend(self, lanes: Lanes, inst: Instruction) -> None:
        w, cut = self.w, inst.numbers[0]
        w.store(w.binary("add", w.load("i64", 0, self.arrivals(cut)), 1), self.arrivals(cut))
        if not self.regions[cut].full:
            w.store(
                w.binary("or", w.load("i64", 0, self.waiting(cut)), w.bits(lanes.mask)),
                self.waiting(cut),
            )

    def place(self, inst: Instruction, element: str) -> Reg:
        """Where a carried value is kept: one scalar, or this vector's part of an array."""
        w, key = self.w, ("slot", inst.numbers[0])
        if "uniform" in inst.flags:
            return w.variable(element, key)
        size = types.size(element) * self.layout.lanes
        if key not in w.early_memo:
            self.unit.stack_bytes += size * self.layout.vectors
        array = w.variable(f"[{size * self.layout.vectors} x i8]", key)
        return w.offset(array, w.binary("mul", self.vector, size))

    def spill(self, lanes: Lanes, inst: Instruction) -> None:
        w, value = self.w, inst.operands[0]
        at = self.place(inst, scalar_type(value))
        if "uniform" in inst.flags or lanes.alone:
            w.store(lanes.lane(value, lanes.leader()), at)
            return
        vector = lanes.vector(value)
        if self.rejoins:  # lanes that wait at another cut have their values here too
            vector = w.select(lanes.mask, vector, w.load(vector.element, vector.lanes, at))
        w.store(vector, at)

    def reload(self, lanes: Lanes, inst: Instruction) -> None:
        element, count = scalar_type(inst), 0 if lanes.alone else lanes.count
        lanes.define(
            inst, [[self.held.get(inst) or self.w.load(element, count, self.place(inst, element))]]
        )

    def tally(self, lanes: Lanes, inst: Instruction) -> None:
        w, total = self.w, self.w.variable("i32", ("tally", inst.numbers[0]))
        if lanes.alone:
            count = w.compare("ne", lanes.first(inst.operands[0]), 0)
        else:
            bits = w.bits(w.both(lanes.mask, w.compare("ne", lanes.vector(inst.operands[0]), 0)))
            count = w.intrinsic("ctpop", bits, bits)
        w.store(w.binary("add", w.load("i32", 0, total), w.resize(count, "i32")), total)
