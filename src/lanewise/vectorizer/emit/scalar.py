"""Emits a function for one thread: a callee that was not inlined, or a kernel of fibers."""

from __future__ import annotations

from lanewise.ir.flow import Flow
from lanewise.ir.model import Function, Instruction, scalar_type
from lanewise.vectorizer import abi, layout, ops
from lanewise.vectorizer.divergence import Divergence
from lanewise.vectorizer.emit.calls import result_type
from lanewise.vectorizer.emit.control import Walk
from lanewise.vectorizer.emit.instructions import poll
from lanewise.vectorizer.emit.lanes import Lanes, Unit, context_word
from lanewise.vectorizer.emit.writer import UNLIKELY, Reg, Writer, constant


def emit_scalar(unit: Unit, function: Function, *, is_kernel: bool) -> str:
    w, slot = Writer(), Reg("i64", 0, "%slot")
    lanes = Lanes(unit, w, Divergence(Flow(function), layout.single(unit.layout.block)), slot)
    parameters = [Reg(scalar_type(p), 0, f"%p{i}") for i, p in enumerate(function.parameters)]
    lanes.firsts.update((p, [reg]) for p, reg in zip(function.parameters, parameters, strict=True))
    returned = (
        result_type(function.result) if ops.results(Instruction("ret", function.result)) else "void"
    )

    def leave(lanes: Lanes, inst: Instruction) -> None:
        result = Reg(returned, 0, "poison" * (returned != "void"))
        for i, value in enumerate(inst.operands):
            result = w.new(returned, 0, f"insertvalue {result}, {lanes.first(value)}, {i}")
        w.do(f"ret {result}")
        w.begin(w.label())

    if not is_kernel:  # it may recurse
        here = w.convert("ptrtoint", w.variable("i8"), "i64")
        with w.when(
            w.compare("ult", here, context_word(w, "stack_limit")), UNLIKELY, returns=False
        ):
            located = next((inst for inst in function.instructions() if inst.location), None)
            lanes.fault(lanes.site("stack", located), constant("i64", 0))
        poll(w)
    Walk(lanes, {"ret": leave}).run()
    w.do("unreachable")
    name = (
        "void @lw_entry"
        if is_kernel
        else f"internal {returned} @{abi.symbol('function', function.name)}"
    )
    return w.text(
        f"define {name}({', '.join(['ptr %context', str(slot), *map(str, parameters)])}) #0"
    )
