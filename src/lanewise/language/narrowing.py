"""Keeps a 64-bit variable in 32 bits if only those are ever used, as of a sum that goes to int32.

Requires a simplified kernel. Guarantees the same behaviour.
"""

from collections import defaultdict
from dataclasses import replace

from lanewise.language import flow, tree
from lanewise.language.numbers import LOW_BITS_ONLY, cast
from lanewise.language.tree import I64, U32, U64, Expr, Function, Scalar, Statement, Variable

_WIDE = (I64, U64)


def narrow_variables(kernel: Function) -> None:
    everything = list(flow.statements(kernel))
    setters = defaultdict[Variable, list[Statement]](list)
    for statement in everything:
        for variable in statement.results:
            setters[variable].append(statement)
    narrow = {
        variable: Variable(variable.name, U32, variable.fixed)
        for variable, statements in setters.items()
        if variable.type in _WIDE and all(isinstance(s, tree.Assign) for s in statements)
    }

    # Every candidate starts out narrow, and those that a needed statement reads whole drop out.
    rewriter, needed = _Rewriter(narrow), set[Variable]()
    pending = [s for s in everything if not flow.is_pure(s)] if narrow else []
    while pending:
        rewriter.operands(pending.pop())
        for variable, whole in rewriter.reads:
            dropped = narrow.pop(variable, None) if whole else None
            if dropped or variable not in needed:
                needed.add(variable)
                pending += setters[variable]
        rewriter.reads.clear()
    for statement in everything if narrow else ():
        statement.operands = rewriter.operands(statement)
        statement.results = [narrow.get(variable, variable) for variable in statement.results]


class _Rewriter:
    def __init__(self, narrow: dict[Variable, Variable]) -> None:
        self.narrow = narrow
        self.reads: list[tuple[Variable, bool]] = []  # each with whether all its bits are used

    def operands(self, statement: Statement) -> list[Expr]:
        is_narrow = any(variable in self.narrow for variable in statement.results)
        return list(map(self.low if is_narrow else self.whole, statement.operands))

    def whole(self, expr: Expr) -> Expr:
        match expr:
            case tree.Read():
                self.reads.append((expr.variable, True))
            case tree.Operation(name="cast", type=Scalar(kind="i" | "u") as type, operands=(x,)):
                if type.bits <= 32 and x.type in _WIDE:
                    return cast(self.low(x), type)
        return replace(expr, operands=tuple(map(self.whole, expr.operands)))

    def low(self, expr: Expr) -> Expr:
        """The low 32 bits of an integer."""
        match expr:
            case tree.Read() if expr.variable in self.narrow:
                self.reads.append((expr.variable, False))
                return tree.read(self.narrow[expr.variable], expr.version)
            case tree.Operation(name=name, operands=operands) if expr.type in _WIDE:
                first, last = operands[0], operands[-1]
                if name in LOW_BITS_ONLY:
                    return tree.operation(name, U32, *map(self.low, operands))
                if name == "select":
                    return tree.operation(
                        name, U32, self.whole(first), *map(self.low, operands[1:])
                    )
                if name == "cast" and isinstance(first.type, Scalar) and first.type.kind != "f":
                    return self.low(first)
                if name == "<<" and isinstance(last, tree.Literal):
                    is_gone = last.value >= 32
                    return (
                        tree.literal(U32, 0)
                        if is_gone
                        else tree.operation(name, U32, self.low(first), last)
                    )
        return cast(self.whole(expr), U32)
