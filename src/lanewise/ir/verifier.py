"""Checks the invariants that every pass must keep. Tests run it between passes."""

from __future__ import annotations

from lanewise.ir.flow import Flow
from lanewise.ir.model import Function, Instruction
from lanewise.ir.parser import BINARY
from lanewise.ir.printer import format_function

TERMINATORS = frozenset({"br", "ret", "unreachable", "suspend"})


def verify(function: Function) -> None:
    """Raise AssertionError unless `function` is well-formed SSA."""
    flow = Flow(function)
    position = {inst: i for block in flow.blocks for i, inst in enumerate(block)}

    def require(holds: bool, inst: Instruction, rule: str) -> None:
        if not holds:
            text = format_function(function, lambda other: rule if other is inst else "")
            raise AssertionError(f"{rule}\n{text}")

    for block in flow.blocks:
        for inst in block:
            last = inst is block.terminator
            require((inst.op in TERMINATORS) == last, inst, "a block ends with its one terminator")
            if inst.op == "phi":
                same = set(inst.targets) == set(flow.predecessors[block])
                require(same, inst, "a phi has a value for each predecessor")
            if inst.op == "phi" or inst.op in BINARY:
                same = all(value.type == inst.type for value in inst.operands)
                require(same, inst, "operands have the result's type")
            for i, value in enumerate(inst.operands):
                if not isinstance(value, Instruction) or value in function.parameters:
                    continue
                require(value in position, inst, "an operand is defined")
                place = inst.targets[i] if inst.op == "phi" else block
                early = inst.op == "phi" or flow.home[value] is not block
                early = early or position[value] < position[inst]
                dominates = early and flow.dominates(flow.home[value], place)
                require(dominates, inst, "a definition dominates its uses")
