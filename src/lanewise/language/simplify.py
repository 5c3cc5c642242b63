"""Removes what lowering left unused, and restores plain loops, so that the C reads well.

Requires nothing. Guarantees the same behaviour.
"""

from collections import defaultdict
from dataclasses import replace

from lanewise.language import flow, tree
from lanewise.language.tree import Block, Expr, Function, Literal, Statement, Variable


def simplify(kernel: Function) -> None:
    acting = flow.functions_that(flow.acts, kernel)
    for function in tree.callees_first(kernel):
        function.body = tidy(function.body)
    live = _live(kernel)
    functions = tree.callees_first(kernel)
    for function in functions:
        function.body = tidy(_sweep(function.body, live, acting))
        function.arrays = [array for array in function.arrays if array in live]
        if not function.returns:
            _drop_last(function.body, tree.Return)
    for function in functions[:-1]:
        function.parameters = [p for p in function.parameters if p in live]


def _live(kernel: Function) -> set[Variable]:
    """The variables on whose values some effect, branch or result depends."""
    depends, roots = defaultdict[Variable, list[Expr]](list), list[Expr]()
    for statement in flow.statements(kernel):
        if flow.is_pure(statement):
            depends[statement.results[0]] += statement.operands
        elif isinstance(statement, tree.Call):
            for parameter, operand in zip(
                statement.function.parameters, statement.operands, strict=True
            ):
                depends[parameter].append(operand)
        else:
            roots += statement.operands
    return flow.origins(roots, depends, lambda expr: expr.operands)


def _sweep(block: Block, live: set[Variable], acting: set[Function]) -> Block:
    kept = []
    for statement in block:
        statement.blocks = [_sweep(inner, live, acting) for inner in statement.blocks]
        used = not live.isdisjoint(statement.results)
        if isinstance(statement, tree.Call):
            if not (used or statement.function in acting):
                continue
            pairs = zip(statement.function.parameters, statement.operands, strict=True)
            statement.operands = [operand for parameter, operand in pairs if parameter in live]
        elif flow.is_pure(statement) and not used:
            continue
        elif isinstance(statement, tree.Effect) and not used:
            statement.results = []
        kept.append(statement)
    return kept


def tidy(block: Block) -> Block:
    tidied: Block = []
    for statement in block:
        statement.blocks = [tidy(inner) for inner in statement.blocks]
        tidied += _tidy_statement(statement)
    ends = (k + 1 for k, statement in enumerate(tidied) if isinstance(statement, tree.JUMPS))
    return tidied[: next(ends, None)]


def _tidy_statement(statement: Statement) -> Block:
    match statement:
        case tree.If(operands=[Literal() as test]):
            return statement.blocks[not test.value]
        case tree.If(blocks=[[], []]) | tree.For(blocks=[[]]):
            return []
        case tree.If(blocks=[[], otherwise]):
            return [
                replace(
                    statement, operands=[tree.negation(*statement.operands)], blocks=[otherwise, []]
                )
            ]
        case tree.While(
            operands=[tree.TRUE], blocks=[[tree.If(blocks=[[tree.Break()], []]) as leave, *rest]]
        ):
            statement.operands, statement.blocks = [tree.negation(*leave.operands)], [rest]
        case tree.Region(blocks=[body]):
            _drop_last(body, tree.Leave, statement)
            if body and isinstance(body[-1], tree.While | tree.For):
                _leave_by_break(body[-1].blocks[0], statement)
            if not any(
                isinstance(s, tree.Leave) and s.region is statement for s in tree.walk(body)
            ):
                return body
    if isinstance(statement, tree.While | tree.For):
        _drop_last(statement.blocks[0], tree.Continue)
    return [statement]


def _drop_last(block: Block, kind: type[Statement], region: Statement | None = None) -> None:
    """Removes jumps to where the block's end leads anyway."""
    if block and isinstance(block[-1], kind) and getattr(block[-1], "region", None) is region:
        block.pop()


def _leave_by_break(block: Block, region: Statement) -> None:
    for position, statement in enumerate(block):
        if isinstance(statement, tree.Leave) and statement.region is region:
            block[position] = tree.Break(statement.location)
        elif not isinstance(statement, tree.While | tree.For):
            for inner in statement.blocks:
                _leave_by_break(inner, region)
