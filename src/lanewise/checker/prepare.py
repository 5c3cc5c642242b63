"""Readies clang's unoptimized IR for checking, in the place of LLVM's optimizer.

LLVM would drop unused loads, and any access that it can prove to be out of bounds. This pass only
keeps scalar variables in values, so that pointers reach lowering with their origins, and notes what
lowering forgets. It requires that calls have been inlined.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from lanewise.checker.origins import callee, mark_origins, pointer_of, variable_of
from lanewise.ir import ssa, types
from lanewise.ir.flow import Flow, closure
from lanewise.ir.model import (
    Block,
    Constant,
    Function,
    Instruction,
    Location,
    Module,
    Symbol,
    Value,
    defined_by,
    integer,
    known,
)

RETURNS, SUBSCRIPT, FENCES = "__lw_returns", "__lw_subscript", "__lw_fences"
"""Calls that stand for a `return` statement, an inner array's index, and a barrier's flags."""


class Subscripted(Location):
    variable: str


def mark_last_returns(ir: str) -> str:
    """A function's only way out may be a `return` in a branch, of which inlining leaves no sign."""
    ending = r"^(if\.(?:then|else)\d*:.*\n(?:  .*\n)*?)(?=  ret void)"
    marked = re.sub(ending, rf"\1  call void @{RETURNS}()\n", ir, flags=re.MULTILINE)
    return f"{marked}\ndeclare void @{RETURNS}()\n"


def prepare(module: Module, *, may_return_early: bool) -> None:
    _store_initial_pointers(module)
    for function in [f for f in module.functions.values() if f.blocks]:
        flow = Flow(function)
        function.blocks = flow.blocks
        for block in function.blocks:
            block.body = list(_annotated(block, may_return_early))
        while _promote(function, flow):
            ssa.remove_trivial_phis(function, set())
        for block in function.blocks:
            block.body = [new for inst in block.body for new in (*_subscripts(inst, module), inst)]
    module.functions |= {name: Function(name) for name in (RETURNS, SUBSCRIPT, FENCES)}
    mark_origins(module)
    for function in module.functions.values():
        for inst in function.instructions():
            inst.flags |= {"volatile"} if inst.op == "load" else set()  # keeps an unused one


def _store_initial_pointers(module: Module) -> None:
    """clang copies `View view{tile}` from a constant, but none can point to shared memory."""

    def members(value: Value) -> tuple[Value, ...]:
        return value.value if isinstance(value, Constant) and isinstance(value.value, tuple) else ()

    initial = {
        name: variable.initializer
        for name, variable in module.globals.items()
        if name.startswith("__const.")
        and variable.initializer
        and not all(isinstance(v, Constant) for v in closure([variable.initializer], members))
    }
    module.globals = {name: v for name, v in module.globals.items() if name not in initial}
    for function in module.functions.values():
        for inst in function.instructions():
            source = inst.operands[2] if callee(inst).startswith("llvm.memcpy") else None
            while cast := source and defined_by(source, "addrspacecast"):
                source = cast.operands[0]
            if isinstance(source, Symbol) and source.name in initial:
                inst.op, inst.operands = "store", [initial[source.name], inst.operands[1]]


def _marker(name: str, location: Location | None, *operands: Value) -> Instruction:
    return Instruction("call", "void", [Symbol(name), *operands], location=location)


def _annotated(block: Block, may_return_early: bool) -> Iterator[Instruction]:
    for inst in block.body:
        variable = defined_by(inst.operands[1], "alloca") if inst.op == "store" else None
        if variable and variable.name.startswith(FENCES):
            yield _marker(FENCES, inst.location, inst.operands[0])
        elif may_return_early and _returns(inst, block, variable):
            yield _marker(RETURNS, inst.location)
        if callee(inst).startswith(("llvm.is.constant", "llvm.objectsize")):
            unknown = integer(inst.type, 0 if inst.type == "i1" else -1)
            inst.op, inst.operands = "freeze", [unknown]
        if not callee(inst).startswith("llvm.lifetime"):
            yield inst


def _returns(inst: Instruction, block: Block, variable: Instruction | None) -> bool:
    """Whether this is a `return` statement, as against the end of the function.

    clang leaves through cleanup destination 1, unless no variable ends or it is the only way out.
    """
    if variable:
        return variable.name.startswith("cleanup.dest.slot") and known(inst.operands[0]) == 1
    if inst.op != "br" or inst.operands or not block.name.startswith(("if.then", "if.else")):
        return False
    is_bare = all(callee(other).startswith("llvm.lifetime") for other in block.body[:-1])
    return is_bare or inst.targets[0].body[0].op == "ret"


def _promote(function: Function, flow: Flow) -> bool:
    """Replace the variables that are only loaded and stored whole by values. True if any were."""
    wanted = {i for i in function.instructions() if i.op == "alloca" and not i.operands}
    for inst in function.instructions():
        for position, operand in enumerate(inst.operands):
            if isinstance(operand, Instruction) and operand in wanted:
                moved = inst.operands[0].type if inst.op == "store" else inst.type
                through = (inst.op, position) in (("load", 0), ("store", 1))
                if not (through and _same_bits(moved, operand.element)):
                    wanted.remove(operand)

    stored: dict[Instruction, dict[Block, Value]] = {variable: {} for variable in wanted}
    reads: list[tuple[Instruction, Instruction, Block, Value | None]] = []
    for block in function.blocks:
        kept = []
        for inst in block.body:
            variable = pointer_of(inst)
            if isinstance(variable, Instruction) and variable in wanted:
                if inst.op == "load":
                    reads.append((inst, variable, block, stored[variable].get(block)))
                else:
                    inst.type, stored[variable][block] = variable.element, inst
                inst.op, inst.operands = "bitcast", inst.operands[:1]
            if inst not in wanted:
                kept.append(inst)
        block.body = kept

    repairs = {variable: ssa.Repair(flow, values) for variable, values in stored.items() if values}
    for read, variable, block, value in reads:
        if value is None and variable in repairs:
            value = repairs[variable].at_start(block)
        read.operands = [value or Constant(variable.element, 0)]
    same = {
        inst: inst.operands[0]
        for inst in function.instructions()
        if inst.op == "bitcast" and inst.operands[0].type == inst.type
    }
    function.substitute(same)
    for block in function.blocks:
        block.body = [inst for inst in block.body if inst not in same]
    return bool(wanted)


def _same_bits(a: types.Type, b: types.Type) -> bool:
    numbers = isinstance(a, str) and isinstance(b, str) and "ptr" not in (a, b)
    return a == b or (numbers and types.bits(a) == types.bits(b))


def _subscripts(access: Instruction, module: Module) -> Iterator[Instruction]:
    """Checks the indices of arrays that lie inside something larger: rows, and struct members.

    The access stays within its allocation then, but lands in a neighbour.
    """
    pointer = pointer_of(access)
    while pointer and (step := defined_by(pointer, "getelementptr")):
        pointer, array = step.operands[0], step.element
        if not step.name.startswith("arrayidx") or not isinstance(array, types.Array):
            continue
        if len(step.operands) == 3 and _is_bounded(pointer, array, module):
            place = Subscripted(*access.location or ("", 0))
            place.variable = variable_of(pointer)
            yield _marker(SUBSCRIPT, place, step.operands[2], integer("i64", array.count))


def _is_bounded(start: Value, array: types.Array, module: Module) -> bool:
    """Programs treat `tile[0]` as the whole tile, and a struct's last array as open-ended."""
    if cast := defined_by(start, "addrspacecast"):
        start = cast.operands[0]
    outer = defined_by(start, "getelementptr", "alloca")
    holder = outer.element if outer else "void"
    if isinstance(start, Symbol):
        holder = module.globals[start.name].type
    if outer and outer.op == "getelementptr" and len(outer.operands) <= 3:
        index, whole = known(outer.operands[-1]), holder
        holder = types.member(whole, index or 0) if len(outer.operands) == 3 else whole
        if holder == array and isinstance(whole, types.Struct):
            return index != len(whole.fields) - 1 or array.count > 1
        if holder == array:
            return index != 0
    return isinstance(holder, types.Struct)  # whose address is also that of its first member
