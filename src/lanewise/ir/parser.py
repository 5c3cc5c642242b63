"""Reads LLVM IR as LLVM itself prints it: one instruction a line, `switch` already lowered.

llvmlite's own view of a module hides predicates, flags, element types and metadata, hence the text.
Address spaces are dropped, except on variables: all memory is one space on a CPU.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar

from lanewise.errors import CompileError
from lanewise.ir import types
from lanewise.ir.model import (
    Block,
    Constant,
    Function,
    Global,
    Instruction,
    Location,
    Module,
    Symbol,
    Value,
    integer,
)
from lanewise.ir.types import Array, Struct, Type, Vector

T = TypeVar("T")

BINARY = frozenset(
    """
    add sub mul udiv sdiv urem srem shl lshr ashr and or xor fadd fsub fmul fdiv frem
    """.split()
)
CASTS = frozenset(
    """
    trunc zext sext fptrunc fpext fptoui fptosi uitofp sitofp ptrtoint ptrtoaddr inttoptr
    bitcast addrspacecast
    """.split()
)
_LIKE_FIRST_OPERAND = frozenset({"fneg", "freeze", "insertelement", "insertvalue"})
_TOKEN = re.compile(r'[%@c]?"[^"]*"|[%@!#$]?[-+\w.$]+|<\{|\}>|\S')
_SCALAR = re.compile(r"i[1-9]\d{0,3}|ptr|void|half|bfloat|float|double|label|metadata")
_ZEROS = frozenset({"zeroinitializer", "undef", "poison", "null", "false"})
_VALUE_WORDS = _ZEROS | BINARY | CASTS | {"true", "splat", "getelementptr", "asm"}
_ORDERINGS = frozenset({"acquire", "release", "acq_rel", "seq_cst"})
_CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">", "<{": "}>"}


def parse(text: str, *, bodies: bool = True) -> Module:
    """The module's variables and functions; without `bodies`, only the functions' signatures."""
    parser = _Parser(text)
    try:
        return parser.module(bodies)
    except (LookupError, ValueError, AssertionError, StopIteration, RecursionError) as error:
        raise CompileError(f"the cpu device cannot read this IR: {parser.line[:200]}") from error


def unescape(text: str) -> bytes:
    """The bytes of a string literal's contents."""
    escape = rb"\\(\\|[0-9A-Fa-f]{2})"
    return re.sub(
        escape, lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode()
    )


def _name(token: str) -> str:
    return unescape(token[2:-1]).decode(errors="replace") if token[1] == '"' else token[1:]


class _Parser:
    def __init__(self, text: str) -> None:
        self.lines: Iterator[str] = iter(text.split("\n"))
        self.structs = dict(re.findall(r"^(%.+?) = type (.*)$", text, re.MULTILINE))
        self.metadata = dict(re.findall(r"^(!\d+) = (.*)$", text, re.MULTILINE))
        self.line = ""
        self.tokens: list[str] = []  # reversed, so that the next one pops off the end
        self.values: dict[str, Instruction] = {}
        self.blocks: dict[str, Block] = {}
        self.struct = cache(self._struct)
        self.location = cache(self._location)
        self.file = cache(self._file)

    def start(self, line: str) -> None:
        self.line = line
        self.tokens = ["", *reversed(_TOKEN.findall(line))]

    def accept(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(token)

    def sequence(self, item: Callable[[], T]) -> list[T]:
        """Comma-separated items between the next bracket and its partner."""
        closer, items = _CLOSERS[self.tokens.pop()], []
        while not self.accept(closer):
            items.append(item())
            self.accept(",")
        return items

    def attributes(self, ends: Callable[[str], bool]) -> dict[str, Type]:
        """Keywords up to a token that `ends` accepts, with the type of `byval`, and numbers."""
        found: dict[str, Type] = {}
        while not ends(word := self.tokens[-1]):
            found[self.tokens.pop()] = "void"
            if word in ("align", "cc"):
                found[word] = self.tokens.pop()
            elif word == "byval":
                found[word] = self.sequence(self.type)[0]
            elif self.tokens[-1] == "(" and word not in ("inbounds", "nuw", "nusw", "nsw"):
                found[word] = self.skip()
        return found

    def skip(self) -> str:
        """The next token, or all that the next bracket holds."""
        return "".join(self.sequence(self.skip)) if self.tokens[-1] == "(" else self.tokens.pop()

    def flags(self) -> dict[str, Type]:
        return self.attributes(lambda token: token[0] in "%[{<(" or bool(_SCALAR.fullmatch(token)))

    def type(self) -> Type:
        token = self.tokens[-1]
        if token in ("{", "<{"):
            return Struct(tuple(self.sequence(self.type)), packed=token == "<{")
        self.tokens.pop()
        if token in ("[", "<"):
            count = int(self.tokens.pop())
            self.expect("x")
            element = self.type()
            self.expect(_CLOSERS[token])
            return Array(element, count) if token == "[" else Vector(str(element), count)
        if token[0] == "%":
            return self.struct(token)
        if not _SCALAR.fullmatch(token):
            raise CompileError(f"the cpu device does not support the type {token}")
        if self.accept("addrspace"):
            self.sequence(self.tokens.pop)
        return token

    def _struct(self, name: str) -> Type:
        if self.structs[name] == "opaque":
            return Struct(())
        saved = self.line, self.tokens
        self.start(self.structs[name])
        kind = self.type()
        self.line, self.tokens = saved
        return kind

    def local(self, name: str) -> Instruction:
        """A named value; one that is used before its definition is filled in there."""
        if name not in self.values:
            self.values[name] = Instruction("undefined", "void")
        return self.values[name]

    def block(self, name: str) -> Block:
        return self.blocks.setdefault(name, Block(name.strip('%"')))

    def label(self) -> Block:
        self.expect("label")
        return self.block(self.tokens.pop())

    def value(self, kind: Type) -> Value:
        if self.tokens[-1] in _CLOSERS:
            return Constant(kind, tuple(self.sequence(self.operand)))
        token = self.tokens.pop()
        if token[0] == "%":
            return self.local(token)
        if token[0] == "@":
            return Symbol(_name(token))
        if token in _ZEROS:
            return Constant(kind, 0)
        if token == "splat":
            assert isinstance(kind, Vector)
            return Constant(kind, tuple(self.sequence(self.operand)) * kind.count)
        if token.startswith('c"'):
            return Constant(kind, unescape(token[2:-1]))
        if token == "asm":
            return Symbol("inline assembly")
        if token in _VALUE_WORDS and token != "true":
            expression = Instruction(token, kind)
            self.flags()
            self.expect("(")
            self.read_operands(expression)
            self.expect(")")
            return expression
        if types.is_integer(kind):
            return integer(kind, 1 if token == "true" else int(token))
        return Constant(kind, token)

    def operand(self) -> Value:
        kind = self.type()
        if kind == "metadata":
            self.attributes(lambda token: token in (",", ")"))
            return Constant("i32", 0)
        self.attributes(
            lambda token: not token[0].islower() or token in _VALUE_WORDS or '"' in token
        )
        return self.value(kind)

    def more(self) -> bool:
        """Step over a comma, unless it only introduces an alignment or metadata."""
        if self.tokens[-1] != "," or self.tokens[-2] == "align" or self.tokens[-2][0] == "!":
            return False
        return self.accept(",")

    def read_operands(self, instruction: Instruction) -> None:
        if instruction.op in ("getelementptr", "load", "alloca"):
            instruction.element = self.type()
            if not self.more():
                return
        instruction.operands = [self.operand()]
        while self.more():
            if self.tokens[-1].isdigit():
                instruction.numbers += (int(self.tokens.pop()),)
            else:
                instruction.operands.append(self.operand())
        if self.accept("to"):
            instruction.type = self.type()

    def instruction(self) -> Instruction:
        result = self.tokens.pop() if self.tokens[-2] == "=" else None
        self.accept("=")
        inst = self.local(result) if result else Instruction("", "void")
        if self.tokens[-1] in ("tail", "musttail", "notail"):
            self.tokens.pop()
        op = inst.op = self.tokens.pop()
        words = [] if op in ("unreachable", "fence") else list(self.flags())
        inst.flags = frozenset(words)
        if op in ("icmp", "fcmp", "atomicrmw"):
            inst.name = words[-1]
        elif op == "fence" and '"singlethread"' in self.tokens:
            inst.name = 'syncscope("singlethread")'
        elif op in ("alloca", "getelementptr", "load") and result:
            inst.name = _name(result)
        self.read_rest(inst)
        if not _ORDERINGS.isdisjoint(self.tokens):
            inst.flags |= {"ordered"}
        if "!dbg" in self.tokens:
            inst.location = self.location(self.tokens[self.tokens.index("!dbg") - 1])
        if "align" in self.tokens:
            inst.align = int(self.tokens[self.tokens.index("align") - 1])
        return inst

    def read_rest(self, inst: Instruction) -> None:
        op = inst.op
        if op in BINARY or op in ("icmp", "fcmp"):
            kind = inst.type = self.type()
            inst.operands = [self.value(kind)]
            self.expect(",")
            inst.operands.append(self.value(kind))
            if op not in BINARY:
                inst.type = Vector("i1", kind.count) if isinstance(kind, Vector) else "i1"
        elif op == "phi":
            inst.type = self.type()
            while self.accept("["):
                inst.operands.append(self.value(inst.type))
                self.expect(",")
                inst.targets.append(self.block(self.tokens.pop()))
                self.expect("]")
                self.more()
        elif op == "call":
            inst.type = self.type()
            if self.tokens[-1] == "(":
                self.sequence(self.tokens.pop)  # the type of a variadic function
            inst.operands = [self.value("ptr")]
            if inst.operands[0] != Symbol("inline assembly"):
                inst.operands += self.sequence(self.operand)
                inst.align = _least_alignment(self.line)
        elif op == "br":
            if self.tokens[-1] != "label":
                inst.operands = [self.operand()]
            while self.more() or self.tokens[-1] == "label":
                inst.targets.append(self.label())
        elif op not in ("unreachable", "fence") and not (op == "ret" and self.accept("void")):
            self.read_operands(inst)

    def function(self, with_body: bool) -> Function:
        defined = self.tokens.pop() == "define"
        if self.tokens[-1] == "!dbg":
            del self.tokens[-2:]
        self.values, self.blocks = {}, {}
        flags = frozenset(self.flags()) | ({"defined"} if defined else set())
        result = self.type()
        function = Function(_name(self.tokens.pop()), result, flags=flags)
        function.parameters = [p for p in self.sequence(self.parameter) if p]
        if defined and with_body:
            self.body(function)
        return function

    def parameter(self) -> Instruction | None:
        if self.accept("..."):
            return None
        spaces = {f"space{self.tokens[-4]}"} if self.tokens[-2] == "addrspace" else set()
        kind = self.type()
        found = self.attributes(lambda token: token[0] in "%,)")
        parameter = Instruction("parameter", kind, flags=frozenset(found.keys() | spaces))
        parameter.element = found.get("byval", "void")
        parameter.align = int(str(found.get("align", 1)))
        if self.tokens[-1][0] == "%":
            parameter.name = _name(self.tokens[-1])
            self.values[self.tokens.pop()] = parameter
        return parameter

    def body(self, function: Function) -> None:
        unnamed = sum(name[1:].isdigit() for name in self.values)
        while (line := next(self.lines)) != "}":
            if not line or line.lstrip()[0] in ";#":
                continue
            if line[0] != " ":
                function.blocks.append(self.block("%" + _TOKEN.findall(line)[0]))
                continue
            if not function.blocks:
                function.blocks.append(self.block(f"%{unnamed}"))
            self.start(line)
            inst, block = self.instruction(), function.blocks[-1]
            (block.phis if inst.op == "phi" else block.body).append(inst)
        for inst in function.instructions():
            _infer_type(inst)

    def variable(self) -> Global:
        name = _name(self.tokens.pop())
        self.expect("=")
        found = self.flags()
        kind = self.type()
        initializer = None if "external" in found else self.value(kind)
        align = self.tokens[self.tokens.index("align") - 1] if "align" in self.tokens else 1
        space = int(str(found.get("addrspace", 0)))
        return Global(name, kind, space, int(align), initializer, frozenset(found))

    def module(self, bodies: bool) -> Module:
        module = Module()
        for line in self.lines:
            if line.startswith(("define ", "declare ")):
                self.start(line)
                function = self.function(bodies)
                module.functions[function.name] = function
            elif line.startswith("@") and not line.startswith("@llvm.") and " alias " not in line:
                self.start(line)
                variable = self.variable()
                module.globals[variable.name] = variable
        return module

    def field(self, node: str, name: str) -> str | None:
        found = re.search(rf'\b{name}: ("[^"]*"|[!\w]+)', self.metadata[node])
        return found[1] if found else None

    def _file(self, scope: str) -> str:
        name = self.field(self.field(scope, "file") or scope, "filename") or '""'
        return unescape(name[1:-1]).decode(errors="replace")

    def _location(self, node: str) -> Location | None:
        """Line 0 marks code merged from several lines; the call it was inlined at is next best."""
        line, caller = int(self.field(node, "line") or 0), self.field(node, "inlinedAt")
        if line:
            return Location(self.file(self.field(node, "scope") or node), line)
        return self.location(caller) if caller else None


def _least_alignment(line: str) -> int:
    """What all of a call's pointer arguments are aligned to, which a lowered memcpy can use."""
    if "@llvm.mem" not in line:
        return 1
    stated = [int(number) for number in re.findall(r" align (\d+)", line)]
    return min(stated) if len(stated) == 1 + ("@llvm.memset" not in line) else 1


def _infer_type(inst: Instruction) -> Type:
    """Fill in a result type that the text leaves implicit."""
    op, operands = inst.op, inst.operands

    def operand(index: int) -> Type:
        value = operands[index]
        return _infer_type(value) if isinstance(value, Instruction) else value.type

    if inst.type != "void":
        return inst.type
    if op in _LIKE_FIRST_OPERAND:
        inst.type = operand(0)
    elif op in ("getelementptr", "alloca"):
        inst.type = "ptr"
    elif op == "load":
        inst.type = inst.element
    elif op in ("select", "atomicrmw"):
        inst.type = operand(1)
    elif op == "cmpxchg":
        inst.type = Struct((operand(1), "i1"))
    elif op == "extractelement":
        inst.type = types.member(operand(0), 0)
    elif op == "extractvalue":
        inst.type = operand(0)
        for index in inst.numbers:
            inst.type = types.member(inst.type, index)
    elif op == "shufflevector":
        mask = operand(2)
        assert isinstance(mask, Vector)
        inst.type = Vector(str(types.member(operand(0), 0)), mask.count)
    return inst.type
