"""Prints the typed tree as C, in either dialect."""

from __future__ import annotations

import math
import re

import numpy as np

from lanewise.language import dialects, flow, numbers, reporting, tree
from lanewise.language.dialects import Dialect
from lanewise.language.tree import (
    F32,
    I32,
    U32,
    U64,
    Address,
    Block,
    Expr,
    Function,
    Literal,
    Location,
    Scalar,
    Statement,
    Type,
    Variable,
    Words,
)

_LEVELS = ("||", "&&", "|", "^", "&", "== !=", "< <= > >=", "<< >>", "+ -", "* / %")
_PRECEDENCE = {name: level for level, names in enumerate(_LEVELS, 1) for name in names.split()}
_CHOICE, _UNARY, _ATOM = 0, len(_LEVELS) + 1, len(_LEVELS) + 2
_UNCLEAR = ("||", "|", "^", "&", "<<", ">>")  # whose operands read better in parentheses
_PREFIXES = {"!": "!", "~": "~", "negate": "-"}
_MOST_UNROLLED = 1024  # statements
_PLAIN_TYPES = {"b8": "bool", "i32": "int", "f32": "float", "f64": "double"}

_KEYWORDS = """
    alignas alignof asm auto bitand bitor case catch compl complex concept const constant consteval
    constexpr constinit decltype default delete do enum errno explicit export extern false friend
    generic global goto imaginary inline kernel linux local max min mutable namespace new noexcept
    nullptr operator pipe printf private protected public register requires restrict signed sizeof
    static stderr stdin stdout struct switch template this throw true typedef typeid typename typeof
    uniform union unix unsigned using virtual void volatile xor
"""
_RESERVED = re.compile(
    "|".join([*_KEYWORDS.split(), *(f"{name}f?" for name in dialects.MATH)])
    + r"|(u?(char|short|int|long|longlong)|float|double|half|bool|quad|dim)\d*|[iu]\d+"
    + r"|[A-Z][A-Z0-9_]+|\w+_(t|eq|cast|only|write)|(lw|py|cl|co|get|as|convert|atomic|native)_\w+"
)


def quoted(text: str) -> str:
    """A C string. Octal escapes keep any text from ending it."""
    plain = {b: chr(b) for b in range(32, 127) if chr(b) not in '"\\?'} | {10: "\\n"}
    encoded = text.encode(errors="surrogateescape")
    return '"' + "".join(plain.get(byte) or f"\\{byte:03o}" for byte in encoded) + '"'


def _identifier(name: str) -> str:
    ascii_only = re.sub(r"[^\w.]", lambda m: f"u{ord(m[0]):x}", name, flags=re.ASCII)
    return re.sub(r"[._]+", "_", ascii_only).strip("_")


def _unique(base: str, taken: set[str]) -> str:
    name, number = base, 1
    while name in taken:
        name, number = f"{base}_{number}", number + 1
    taken.add(name)
    return name


class Printer:
    """Prints one kernel with the functions it calls."""

    def __init__(self, dialect: Dialect, kernel: Function, unrolls: bool) -> None:
        self.dialect = dialect
        self.unrolls = unrolls  # a GPU needs that to keep arrays in registers; a CPU does not
        self.kernel = kernel
        self.implicit = flow.implicit_parameters(kernel)
        self.sites: dict[tree.Site, int] = {}
        self.structs: dict[str, str] = {}
        self.reports: set[int] = set()  # the numbers of values that failures report
        self.symbols: dict[Function, str] = {}
        self.used: set[str] = set()  # the templates

    def source(self) -> str:
        code = self._functions()
        parts = [reporting.helper(self.dialect, count) for count in sorted(self.reports)]
        self.used.update(parts)
        wanted = " ".join(self.used)
        helpers = [text.strip() for name, text in self.dialect.helpers.items() if name in wanted]
        code = "\n\n".join([*self.structs.values(), *helpers, *parts, code])
        types = self.dialect.types.items()
        top = [line for piece, line in self.dialect.preambles.items() if line and piece in code]
        top += [f"typedef {own} {name};" for name, own in types if re.search(rf"\b{name}\b", code)]
        return "\n".join([*top, "", code, ""]).lstrip()

    def _functions(self) -> str:
        prototypes, texts, taken = list[str](), list[str](), set[str]()
        symbols_by_text: dict[str, str] = {}
        functions = tree.callees_first(self.kernel)
        for function in functions:
            self.symbols[function] = _unique(f"py_{_identifier(function.name)}", taken)
        called: set[Function] = set()
        for function in functions:
            symbol, printer = self.symbols[function], _FunctionPrinter(self, function)
            text = printer.text()
            if function in called:  # by one that is printed before it
                prototypes.append(printer.heading() + ";")
            else:  # calls that differed only in what was known of their arguments share their code
                anonymous = text.replace(f"{symbol}(", "(")
                self.symbols[function] = symbols_by_text.setdefault(anonymous, symbol)
            if self.symbols[function] == symbol:
                texts.append(text)
            called |= {s.function for s in tree.walk(function.body) if isinstance(s, tree.Call)}
        return "\n\n".join(prototypes + texts)

    def type(self, type: Type) -> str:
        if isinstance(type, Address):
            return f"{self.dialect.spaces[type.space]}{self.type(type.element)} *"
        if isinstance(type, Words):
            name = f"lw_layout{type.length // 2}"
            self.structs[name] = f"typedef struct {{ i64 word[{type.length}]; }} {name};"
            return name
        name = str(self.dialect.actual(type))
        return _PLAIN_TYPES.get(name, name)

    def declaration(self, type: Type, name: str) -> str:
        return self.type(type) + ("" if isinstance(type, Address) else " ") + name


class _FunctionPrinter:
    def __init__(self, unit: Printer, function: Function) -> None:
        self.unit, self.dialect, self.function = unit, unit.dialect, function
        self.parameters = [*function.parameters, *unit.implicit[function]]
        self.names: dict[object, str] = {}
        self.taken = set(unit.symbols.values())
        self.lines: list[str] = []
        self.next_line: Location | None = None  # where the C compiler takes itself to be
        many = len(function.returns) > 1
        self.outputs = [self.name(k, f"result{k}") for k in range(len(function.returns) * many)]
        self.declared_by, self.declared_first = _declarations(function, self.parameters)

    def name(self, thing: object, wanted: str = "") -> str:
        if thing not in self.names:
            base = _identifier(thing.name if isinstance(thing, Variable) else wanted)
            base = f"t{base}" if not base[:1].isalpha() else base
            clashes = _RESERVED.fullmatch(base) or base in self.dialect.words
            self.names[thing] = _unique(f"{base}_" if clashes else base, self.taken)
        return self.names[thing]

    def declare(self, variable: Variable) -> str:
        return self.unit.declaration(variable.type, self.name(variable))

    def parameter(self, variable: Variable) -> str:
        restrict = variable.restrict and self.function is self.unit.kernel
        return self.unit.declaration(variable.type, "__restrict " * restrict + self.name(variable))

    def heading(self) -> str:
        function, unit = self.function, self.unit
        parameters = list(map(self.parameter, self.parameters))
        for type, name in zip(function.returns, self.outputs, strict=False):
            parameters.append(unit.declaration(type, f"*{name}"))
        start = self.dialect.function
        if function is unit.kernel:
            used = " ".join(unit.used)
            needed = [text for piece, text in self.dialect.attributes.items() if piece in used]
            start = " ".join([self.dialect.kernel, *needed])
        symbol = unit.symbols[function]
        named = (
            unit.declaration(function.returns[0], symbol)
            if len(function.returns) == 1
            else f"void {symbol}"
        )
        return f"{start} {named}({', '.join(parameters) or 'void'})"

    def text(self) -> str:
        for parameter in self.parameters:
            self.name(parameter)
        top = self.function.location
        self.line(top, 0, "")
        heading = len(self.lines) - 1
        for array in self.function.arrays:
            self.line(array.location or top, 1, self.array(array))
        if self.declared_first:
            self.line(top, 1, " ".join(f"{self.declare(v)} = 0;" for v in self.declared_first))
        self.block(self.function.body, 1)
        self.lines[heading] = self.heading() + " {"  # which depends on what the body uses
        return "\n".join([*self.lines, "}"])

    def array(self, array: Variable) -> str:
        assert isinstance(array.type, Address)
        dialect = self.dialect
        template = dialect.shared_array if array.count else dialect.dynamic_array or ""
        return (dialect.local_array if array.type.space == "local" else template).format(
            type=self.unit.type(array.type.element),
            name=self.name(array),
            count=array.count,
            alignment=array.alignment,
        )

    def line(self, location: Location | None, depth: int, text: str) -> None:
        if location and location != self.next_line:
            same_file = self.next_line and self.next_line.file == location.file
            self.lines.append(
                f"#line {location.line}" + ("" if same_file else f" {quoted(location.file)}")
            )
        self.lines.append("    " * depth + text)
        if here := location or self.next_line:
            self.next_line = Location(here.file, here.line + 1)

    # Statements

    def block(self, block: Block, depth: int) -> None:
        for statement in block:
            if statement.blocks:
                self.compound(statement, depth)
            else:
                self.line(statement.location, depth, self.simple(statement))

    def compound(self, statement: Statement, depth: int, before: str = "") -> None:
        operands, at = [self.text_of(operand) for operand in statement.operands], statement.location
        body, otherwise = statement.blocks[0], statement.blocks[1] if statement.blocks[1:] else []
        end = "}"
        if isinstance(statement, tree.For):
            counter, (start, test, step) = statement.results[0], operands
            if self.unit.unrolls and _indexes_registers(statement):
                self.line(None, depth, "#pragma unroll")
            advance = "++" if step == "1" else f" += {step}"
            head = (
                f"for ({self.declare(counter)} = {start}; {test}; {self.name(counter)}{advance}) "
            )
        elif isinstance(statement, tree.Region):
            head, end = "", f"}} {self.name(statement, 'done')}:;"
        else:
            head = f"{'if' if isinstance(statement, tree.If) else 'while'} ({operands[0]}) "
            lone = len(body) == 1 and not (body[0].blocks or body[0].results or otherwise or before)
            if lone and body[0].location == at and not isinstance(body[0], tree.Return):
                return self.line(at, depth, head + self.simple(body[0]))
        self.line(at, depth, before + head + "{")
        self.block(body, depth + 1)
        if len(otherwise) == 1 and isinstance(otherwise[0], tree.If):
            return self.compound(otherwise[0], depth, "} else ")
        if otherwise:
            self.line(None, depth, "} else {")
            self.block(otherwise, depth + 1)
        self.line(None, depth, end)

    def simple(self, statement: Statement) -> str:
        operands = [self.text_of(operand) for operand in statement.operands]
        targets = [
            self.declare(v) if self.declared_by.get(v) is statement else self.name(v)
            for v in statement.results
        ]
        match statement:
            case tree.Assign():
                return f"{targets[0]} = {operands[0]};"
            case tree.Store(operands=[pointer, _, _]):
                return f"{self.text_of(pointer, _ATOM)}[{operands[1]}] = {operands[2]};"
            case tree.Effect():
                type = statement.results[0].type if targets else I32
                action = self.fill(statement.name, type, statement.operands)
            case tree.Call():
                operands += map(self.name, self.unit.implicit[statement.function])
                start = ""
                if len(targets) > 1:
                    start = "".join(f"{target}; " for target in targets if " " in target)
                    operands, targets = (
                        [*operands, *(f"&{self.name(v)}" for v in statement.results)],
                        [],
                    )
                action = f"{start}{self.unit.symbols[statement.function]}({', '.join(operands)})"
            case tree.Print():
                action = f"printf({', '.join([quoted(statement.format), *operands])})"
            case tree.Fail():
                site = self.unit.sites.setdefault(statement.site, len(self.unit.sites) + 1)
                self.unit.reports.add(count := len(operands) - 1)
                operands[1:] = (self.text_of(numbers.unwidened(x)) for x in statement.operands[1:])
                action = f"lw_fail{count}({', '.join([operands[0], str(site), *operands[1:]])})"
            case tree.Return() if self.outputs:
                pairs = zip(self.outputs, operands, strict=False)
                action = "".join(f"*{name} = {value}; " for name, value in pairs) + "return"
            case tree.Return():
                action = " ".join(["return", *operands])
            case tree.Leave():
                action = f"goto {self.name(statement.region, 'done')}"
            case _:
                action = "break" if isinstance(statement, tree.Break) else "continue"
        return f"{targets[0]} = {action};" if targets else f"{action};"

    # Expressions

    def text_of(self, expr: Expr, least: int = _CHOICE) -> str:
        text, level = self.expression(expr)
        return text if level >= least else f"({text})"

    def expression(self, expr: Expr) -> tuple[str, int]:
        """The text, and how tightly it binds."""
        if isinstance(expr, tree.Read):
            return self.name(expr.variable), _ATOM
        if isinstance(expr, Literal):
            return self.literal(expr)
        if isinstance(expr, tree.Load):
            return (
                f"{self.text_of(expr.operands[0], _ATOM)}[{self.text_of(expr.operands[1])}]",
                _ATOM,
            )
        assert isinstance(expr, tree.Operation)
        if level := _PRECEDENCE.get(expr.name):
            left, right = (self.side(expr, k, level) for k in (0, 1))
            return f"{left} {expr.name} {right}", level
        if expr.name == "select":
            test, yes, no = (self.text_of(operand, _CHOICE + 1) for operand in expr.operands)
            return f"{test} ? {yes} : {no}", _CHOICE
        if expr.name == "cast":
            return f"({self.unit.type(expr.type)}){self.text_of(expr.operands[0], _UNARY)}", _UNARY
        if expr.name in _PREFIXES:
            return _PREFIXES[expr.name] + self.text_of(expr.operands[0], _ATOM), _UNARY
        text = self.fill(expr.name, expr.type, list(expr.operands))
        return text, _UNARY if text.startswith("(") else _ATOM

    def side(self, expr: tree.Operation, position: int, level: int) -> str:
        operand, least = expr.operands[position], level + position
        if operand.type == I32:  # C widens smaller integers to int by itself
            operand = numbers.unwidened(operand)
        if expr.name in tree.OPPOSITES:
            least = _PRECEDENCE["+"]
        elif expr.name in _UNCLEAR and getattr(operand, "name", None) != expr.name:
            least = _PRECEDENCE["&&"] + 1 if expr.name == "||" else _UNARY
        return self.text_of(operand, least)

    def literal(self, expr: Literal) -> tuple[str, int]:
        assert isinstance(expr.type, Scalar)
        type, value = self.dialect.actual(expr.type), expr.value
        if type.kind == "b":
            return "true" if value else "false", _ATOM
        if type.kind == "f":
            with np.errstate(over="ignore"):
                number = np.dtype(f"f{type.size}").type(value)
            if not math.isfinite(number):
                bits = tree.literal(U32 if type == F32 else U64, int(number.view(f"u{type.size}")))
                return self.expression(tree.operation("from_bits", type, bits))
            text = str(number) + "f" * (type == F32)
        elif type.bits < 32:
            text = str(value)
        else:
            suffix = "u" * (type.kind == "u") + self.dialect.long_suffix * (type.bits == 64)
            if value == type.limits[0] < 0:  # whose magnitude is no literal of its type
                return f"({value + 1}{suffix} - 1)", _ATOM
            text = (
                f"0x{int(value):X}" if type.kind == "u" and value > 9999 else str(value)
            ) + suffix
        return text, _UNARY if text.startswith("-") else _ATOM

    def fill(self, name: str, type: Type, operands: list[Expr]) -> str:
        """An operation, from its template."""
        first = operands[0].type if operands else type
        key = first.element if isinstance(first, Address) else first
        template = self.dialect.template(
            name, self.dialect.actual(key) if isinstance(key, Scalar) else key
        )
        assert isinstance(template, str), (name, key)
        self.unit.used.add(template)
        texts = [self.text_of(operand) for operand in operands]
        spaces = [
            self.dialect.spaces[x.type.space] for x in operands if isinstance(x.type, Address)
        ]
        short = self.unit.type(type)
        return template.format(
            *texts,
            p=[self.text_of(operand, _UNARY) for operand in operands] if "{p" in template else (),
            all=", ".join(texts),
            T=short,
            C=self.dialect.types.get(short, short),
            f="f" * (first == F32),
            S=spaces,
        )


def _indexes_registers(loop: Statement) -> bool:
    """Whether unrolling it is cheap, and may let a local array live in registers."""
    exprs = [operand for statement in tree.walk([loop]) for operand in statement.operands]
    spaces = {v.type.space for v in tree.reads(*exprs) if isinstance(v.type, Address)}
    return "local" in spaces and _unrolled_size([loop]) <= _MOST_UNROLLED


def _unrolled_size(block: Block) -> float:
    size = 0.0
    for statement in block:
        trips = math.inf if isinstance(statement, tree.While | tree.For) else 1
        if isinstance(statement, tree.For):
            start, test, step = statement.operands
            stop = test.operands[-1] if test.operands else test
            if (
                isinstance(start, Literal)
                and isinstance(stop, Literal)
                and isinstance(step, Literal)
            ):
                trips = max((stop.value - start.value) / (step.value or 1), 1)
        size += trips * (1 + sum(map(_unrolled_size, statement.blocks)))
    return size


def _declarations(
    function: Function, parameters: list[Variable]
) -> tuple[dict[Variable, Statement], list[Variable]]:
    """The variables that their first assignments can declare, and those that the function must."""
    homes: dict[Variable, tuple[Statement, int]] = {}  # that assignment, and its block
    first: dict[Variable, None] = {}
    given = {*parameters, *function.arrays}

    def visit(block: Block, open_blocks: frozenset[int]) -> None:
        open_blocks |= {id(block)}
        for statement in block:
            if isinstance(statement, tree.For):
                given.update(statement.results)
            for variable in tree.reads(*statement.operands):
                if variable not in homes and variable not in given:
                    first[variable] = None
            for variable in (*tree.reads(*statement.operands), *statement.results):
                if variable in given:
                    continue
                if homes.setdefault(variable, (statement, id(block)))[1] not in open_blocks:
                    first[variable] = None
            for inner in statement.blocks:
                visit(inner, open_blocks)

    visit(function.body, frozenset())
    return {v: home[0] for v, home in homes.items() if v not in first}, list(first)
