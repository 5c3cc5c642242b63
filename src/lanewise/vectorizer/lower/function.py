"""Lowers one function, instruction by instruction."""

from __future__ import annotations

import math

from lanewise.ir import types
from lanewise.ir.flow import reverse_postorder
from lanewise.ir.model import (
    Block,
    Constant,
    Function,
    Instruction,
    Module,
    Symbol,
    Value,
    integer,
    known,
)
from lanewise.ir.parser import BINARY, CASTS
from lanewise.ir.types import Struct, Type, Vector
from lanewise.vectorizer import abi, variables
from lanewise.vectorizer.lower import calls
from lanewise.vectorizer.lower.memory import (
    ZERO,
    MemoryBuilder,
    Part,
    Pointer,
    flat_types,
    flatten,
    gather,
)

_HARMLESS_FLAGS = frozenset({"contract", "reassoc", "arcp", "afn", "nsz", "fast"})


class FunctionLowering:
    def __init__(self, module: Module, source: Function) -> None:
        self.module, self.source = module, source
        self.prologue = Block("prologue")
        result = Struct(tuple(flat_types(source.result)))
        self.function = Function(source.name, result, blocks=[self.prologue])
        self.b = MemoryBuilder(self.function, self.prologue)
        self.parts: dict[Value, list[Part]] = {}
        self.shared, self.dynamic_start = variables.shared_offsets(module)

    def run(self, *, is_kernel: bool) -> Function:
        b, order = self.b, reverse_postorder(self.source.blocks[0])
        if is_kernel:
            self.unpack_arguments()
        else:
            self.receive_parameters()
        first = {block: b.new_block() for block in order}
        b.jump(first[order[0]])
        last: dict[Block, Block] = {}
        for block in order:
            b.block = first[block]
            for phi in block.phis:
                made = [Instruction("phi", kind) for kind in flat_types(phi.type)]
                self.parts[phi] = gather(phi.type, made)
                b.block.phis += made
            for inst in block.body:
                b.location = inst.location or b.location
                self.parts[inst] = self.instruction(inst)
            b.block.terminator.targets = [first[target] for target in block.successors]
            last[block] = b.block
        for phi in (phi for block in order for phi in block.phis):
            for source, value in zip(phi.targets, phi.operands, strict=True):
                if source in last:
                    incoming = flatten(self.value(value))
                    for made_phi, part in zip(flatten(self.parts[phi]), incoming, strict=True):
                        assert isinstance(made_phi, Instruction)
                        made_phi.operands.append(part)
                        made_phi.targets.append(last[source])
        return self.function

    def unpack_arguments(self) -> None:
        b, slots = self.b, abi.slots(self.source)
        places = zip(self.source.parameters, slots, abi.offsets(slots), strict=False)
        for index, (parameter, slot, at) in enumerate(places):
            name = f"argument {index + 1}"
            words = [b.add("argument", "i64", name=name, numbers=(at + i,)) for i in (0, 8, 16)]
            if slot.kind == "pointer":
                offset = b.binary("sub", words[0], words[1])
                self.parts[parameter] = [Pointer(words[1], words[2], offset)]
            elif slot.kind == "local":
                start = b.add("shared", "i64", words[0], name=name, numbers=(self.dynamic_start,))
                self.parts[parameter] = [Pointer(start, words[1], ZERO)]
            elif parameter.type == "ptr":
                start = b.add("context", "i64", name="arguments", numbers=(at,))
                self.pass_by_value(parameter, Pointer(start, integer("i64", slot.size), ZERO))
            else:
                self.parts[parameter] = [
                    b.add("argument", leaf, numbers=(at + offset,))
                    for offset, leaf in types.leaves(parameter.type)
                ]

    def receive_parameters(self) -> None:
        for parameter in self.source.parameters:
            made = [Instruction("parameter", kind) for kind in flat_types(parameter.type)]
            self.function.parameters += made
            self.parts[parameter] = gather(parameter.type, made)
            if parameter.element != "void":
                self.pass_by_value(parameter, Pointer(*made))

    def pass_by_value(self, parameter: Instruction, pointer: Pointer) -> None:
        """A struct that the function may change needs a copy of its own."""
        if not parameter.flags & {"readonly", "readnone"}:
            size = types.size(parameter.element)
            source, pointer = pointer, self.b.local(size)
            self.b.copy(pointer, source, integer("i64", size), parameter.align)
        self.parts[parameter] = [pointer]

    def value(self, value: Value) -> list[Part]:
        if isinstance(value, Constant):
            if isinstance(value.value, tuple):
                return [part for member in value.value for part in self.value(member)]
            if isinstance(value.value, bytes):
                return [integer("i8", byte) for byte in value.value]
            return gather(value.type, [Constant(t, value.value) for t in flat_types(value.type)])
        if value not in self.parts:  # a symbol or a constant expression
            with self.b.before(self.prologue):
                made = (
                    [self.symbol(value)] if isinstance(value, Symbol) else self.instruction(value)
                )
            self.parts[value] = list(made)
        return self.parts[value]

    def symbol(self, symbol: Symbol) -> Pointer:
        b, variable = self.b, self.module.globals.get(symbol.name)
        if variable is None:
            return Pointer(ZERO, ZERO, integer("i64", abi.function_id(symbol.name)))
        size: Value = integer("i64", types.size(variable.type))
        if variable.space == variables.SHARED_SPACE:
            at = self.shared.get(symbol.name, self.dynamic_start)
            if symbol.name not in self.shared:
                size = b.add("context", "i64", name="dynamic_size")
            return Pointer(b.add("shared", "i64", name=symbol.name, numbers=(at,)), size, ZERO)
        if variable.initializer is None:
            raise calls.unsupported(b, f"using {symbol.name}, which is declared but not defined")
        return Pointer(b.add("variable", "i64", name=symbol.name), size, ZERO)

    def instruction(self, inst: Instruction) -> list[Part]:
        b, op = self.b, inst.op
        operands = [self.value(operand) for operand in inst.operands]
        if op == "call":
            return calls.lower_call(b, self.module, inst, operands)
        if op == "bitcast":
            return self.bitcast(inst, operands[0])
        if op in BINARY or op in CASTS or op in ("icmp", "fcmp", "fneg"):
            kind = types.leaves(inst.type)[0][1]
            return [self.scalar(inst, kind, list(row)) for row in zip(*operands, strict=True)]
        if op in ("br", "ret", "unreachable", "fence"):
            b.add(
                op,
                "void",
                *(value for parts in operands for value in flatten(parts)),
                name=inst.name,
            )
            return []
        if op in ("alloca", "getelementptr", "load", "store", "atomicrmw", "cmpxchg"):
            return self.memory(inst, operands)
        return self.rearrange(inst, operands)

    def scalar(self, inst: Instruction, kind: str, parts: list[Part]) -> Part:
        b, op = self.b, inst.op
        if op == "addrspacecast":
            return parts[0]
        values = [b.number(part) for part in parts]
        if op == "inttoptr":
            return b.pointer(values[0])
        if op in ("ptrtoint", "ptrtoaddr"):
            return b.resize(values[0], kind)
        if op in ("fptosi", "fptoui"):
            return calls.to_integer(b, op, values[0], kind)
        if op == "frem":
            return calls.libm(b, "fmod", values)
        if op == "uitofp" and "nneg" in inst.flags:
            op = "sitofp"  # many CPUs have only this one
        if op == "zext" and "nneg" in inst.flags:
            op = "sext"  # the same in running lanes, and idle ones below 0 keep their pattern
        if op == "or" and "disjoint" in inst.flags and kind != "i1":
            op = "add"
        flags = inst.flags & _HARMLESS_FLAGS if op in BINARY else frozenset()
        return b.add(op, kind, *values, name=inst.name, flags=flags)

    def bitcast(self, inst: Instruction, parts: list[Part]) -> list[Part]:
        old, new = types.leaves(inst.operands[0].type)[0][1], types.leaves(inst.type)[0][1]
        if old == "ptr":
            return parts
        step = math.gcd(types.bits(old), types.bits(new))
        per_old, per_new = types.bits(old) // step, types.bits(new) // step
        pieces = [p for value in flatten(parts) for p in self.b.split(value, f"i{step}", per_old)]
        return [self.b.join(pieces[i : i + per_new], new) for i in range(0, len(pieces), per_new)]

    def memory(self, inst: Instruction, operands: list[list[Part]]) -> list[Part]:
        b, op = self.b, inst.op
        if op == "alloca":
            count = known(inst.operands[0]) if operands else 1
            if count is None:
                raise calls.unsupported(b, "a local array whose size is not a constant")
            with b.before(self.prologue):
                return [b.local(types.size(inst.element) * count)]
        pointer = operands[1 if op == "store" else 0][0]
        assert isinstance(pointer, Pointer)
        if op == "getelementptr":
            return [self.element(inst, pointer)]
        ordered = "ordered" in inst.flags
        if ordered and op != "load":
            b.add("fence", "void")
        flags = frozenset({"volatile"} if inst.flags & {"volatile", "atomic"} else ())
        parts: list[Part] = []
        if op == "load":
            parts = b.load(self.stored_type(inst.type), pointer, inst.align, flags)
        elif op == "store":
            b.store(
                self.stored_type(inst.operands[0].type), operands[0], pointer, inst.align, flags
            )
        else:
            values = [b.number(operand[0]) for operand in operands[1:]]
            old = b.add("atomic", values[0].type, *pointer, *values, name=inst.name or "cas")
            parts = [b.pointer(old) if inst.operands[1].type == "ptr" else old]
            parts += [b.compare("eq", old, values[0])] if op == "cmpxchg" else []
        if ordered and op != "store":
            b.add("fence", "void")
        return parts

    def stored_type(self, kind: Type) -> Type:
        if isinstance(kind, Vector) and kind.element == "i1":
            raise calls.unsupported(self.b, "a vector of booleans in memory")
        return kind

    def element(self, inst: Instruction, pointer: Pointer) -> Pointer:
        b = self.b
        for step in variables.element_steps(inst):
            if isinstance(step, int):
                pointer = b.advance(pointer, step)
            else:
                index = b.resize(b.number(self.value(step[0])[0]), "i64", "sext")
                pointer = b.advance(pointer, b.binary("mul", index, step[1]))
        return pointer

    def rearrange(self, inst: Instruction, operands: list[list[Part]]) -> list[Part]:
        """Instructions that only choose among their operands' members."""
        b, op = self.b, inst.op
        if op == "freeze":
            return operands[0]
        if op == "select":
            conditions = flatten(operands[0])
            pairs = enumerate(zip(operands[1], operands[2], strict=True))
            return [self.select(conditions[i % len(conditions)], *pair) for i, pair in pairs]
        if op == "shufflevector":
            both = operands[0] + operands[1]
            return [both[known(index) or 0] for index in flatten(operands[2])]
        if op in ("extractvalue", "insertvalue"):
            span = _member_span(inst.operands[0].type, inst.numbers)
            if op == "extractvalue":
                return operands[0][span]
            return operands[0][: span.start] + operands[1] + operands[0][span.stop :]
        if op not in ("extractelement", "insertelement"):
            raise calls.unsupported(b, f"the instruction {op}")
        members, index = list(operands[0]), b.number(operands[-1][0])
        fixed = known(index)
        chosen = members[(fixed or 0) % len(members)]
        for i, member in enumerate(members):
            if fixed is None and op == "extractelement":
                chosen = self.select(b.compare("eq", index, i), member, chosen)
            elif fixed is None:
                members[i] = self.select(b.compare("eq", index, i), operands[1][0], member)
            elif fixed == i:
                members[i] = operands[1][0]
        return [chosen] if op == "extractelement" else members

    def select(self, condition: Value, true: Part, false: Part) -> Part:
        pairs = zip(flatten([true]), flatten([false]), strict=True)
        values = [self.b.select(condition, *pair) for pair in pairs]
        return Pointer(*values) if isinstance(true, Pointer) else values[0]


def _member_span(kind: Type, path: tuple[int, ...]) -> slice:
    """Which of an aggregate's scalars make up the member at `path`."""
    start = 0
    for index in path:
        start += sum(len(types.leaves(types.member(kind, i))) for i in range(index))
        kind = types.member(kind, index)
    return slice(start, start + len(types.leaves(kind)))
