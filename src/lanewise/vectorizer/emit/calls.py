"""Calls that stay calls: to the module's own functions, the C library and the native runtime."""

from __future__ import annotations

from lanewise.ir import types
from lanewise.ir.model import Instruction
from lanewise.vectorizer import abi, ops
from lanewise.vectorizer.emit.lanes import CONTEXT, Lanes
from lanewise.vectorizer.emit.writer import Reg


def result_type(kind: types.Type) -> str:
    return (
        f"{{{', '.join(map(str, kind.fields))}}}" if isinstance(kind, types.Struct) else str(kind)
    )


def call(lanes: Lanes, inst: Instruction) -> None:
    w, returned, results = lanes.w, result_type(inst.type), ops.results(inst)
    if inst.op == "lookup" or "host" in inst.flags:
        callee = f"@lw_{inst.name or inst.op}"
    elif "device" in inst.flags:
        callee = "@" + abi.symbol("function", inst.name)
    else:
        callee = f'@"{inst.name}"'
        parameters = ", ".join(str(value.type) for value in inst.operands)
        pure = " memory(none) nounwind willreturn" * ("pure" in inst.flags)
        lanes.unit.declarations[inst.name] = (
            f"declare {returned} {callee}({parameters}) nobuiltin{pure}"
        )

    def one(lane: Reg, arguments: list[Reg]) -> list[Reg]:
        if "device" in inst.flags:
            arguments = [w.binary("add", lanes.slot, lane), *arguments]
        listed = ", ".join(map(str, arguments if callee[1] == '"' else [CONTEXT, *arguments]))
        if not results:
            w.do(f"call void {callee}({listed})")
            return []
        whole = w.new(returned, 0, f"call {returned} {callee}({listed})")
        if not isinstance(inst.type, types.Struct):
            return [whole]
        return [w.new(kind, 0, f"extractvalue {whole}, {i}") for i, kind in enumerate(results)]

    if lanes.alone or (not ops.has_effect(inst) and lanes.shapes[inst].uniform):
        found = one(lanes.leader(), [lanes.first(value) for value in inst.operands])
    else:
        lanes.unit.counts["call for each lane"] += 1
        found = lanes.each_lane([lanes.either(value) for value in inst.operands], results, one)
    lanes.define(inst, [[result] for result in found])
