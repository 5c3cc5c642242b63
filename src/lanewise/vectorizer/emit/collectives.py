"""Shuffles, votes and matches. A vector is exactly one warp here; fibers ask the runtime."""

from __future__ import annotations

from lanewise.ir.model import Instruction
from lanewise.vectorizer import abi
from lanewise.vectorizer.emit.lanes import CONTEXT, Lanes
from lanewise.vectorizer.emit.tables import permute
from lanewise.vectorizer.emit.writer import Reg, constant


def collective(lanes: Lanes, inst: Instruction) -> None:
    result = _ask_runtime(lanes, inst) if lanes.unit.fibers else _in_lock_step(lanes, inst)
    if result and inst.type != "void":
        lanes.define(inst, [[result]])


def _ask_runtime(lanes: Lanes, inst: Instruction) -> Reg:
    w, kind = lanes.w, abi.Collective[inst.op.upper()]
    operands = [w.resize(lanes.first(value), "i64") for value in inst.operands]
    if kind is abi.Collective.ACTIVE:  # the lanes that reach this very place together
        operands = [constant("i64", 0), lanes.site("active", inst)]
    operands += [constant("i64", 0)] * (3 - len(operands))
    listed = ", ".join(map(str, operands))
    return w.new("i32", 0, f"call i32 @lw_collective({CONTEXT}, i64 {kind.value}, {listed})")


def _in_lock_step(lanes: Lanes, inst: Instruction) -> Reg | None:
    w = lanes.w

    def word(mask: Reg) -> Reg:
        return w.resize(w.bits(w.both(lanes.mask, mask)), "i32")

    if inst.op == "syncwarp":
        return None
    if inst.op == "active":
        return word(lanes.mask)
    members, value = lanes.either(inst.operands[0]), inst.operands[1]
    if inst.op == "ballot":
        votes = word(w.compare("ne", lanes.vector(value), 0))
        return w.binary("and", w.splat(votes, lanes.count) if members.lanes else votes, members)
    values = lanes.frozen(value)
    if inst.op == "shuffle":
        source = w.binary("and", lanes.either(inst.operands[2]), lanes.count - 1)
        return permute(lanes, values, source) if source.lanes else w.extract(values, source)

    def match(_: Reg, scalars: list[Reg]) -> list[Reg]:
        equal = w.compare("eq", values, w.splat(scalars[1], lanes.count))
        return [w.binary("and", word(equal), scalars[0])]

    return lanes.each_lane([members, values], ["i32"], match)[0]
