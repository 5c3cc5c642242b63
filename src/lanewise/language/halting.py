"""Stops threads in a dialect where a thread cannot end by itself.

In OpenCL every thread of a block must reach each barrier. So a thread that fails, or returns from
the kernel, only sets a flag. It then skips all that touches memory, and goes on through the
barriers. It can compute most conditions on the way as the others do; where one depends on
something it skipped, the running threads tell it the outcome.

Requires a simplified kernel. Guarantees that nothing is accessed after a `Fail`.
"""

from collections.abc import Iterator
from itertools import groupby

from lanewise.language import flow, tree
from lanewise.language.simplify import JUMPS
from lanewise.language.tree import (
    BOOL,
    I32,
    Address,
    Block,
    Expr,
    Function,
    Statement,
    Variable,
    literal,
    operation,
    read,
)

FIRST = literal(I32, 0)


def _is_barrier(statement: Statement) -> bool:
    return isinstance(statement, tree.Effect) and statement.name == "barrier"


def halt_by_flag(kernel: Function) -> None:
    halting = _Halting(kernel)
    functions = tree.callees_first(kernel)
    returns = any(isinstance(s, tree.Return) for s in tree.walk(kernel.body))
    if not (halting.failing or returns):
        return
    kernel.arrays += [halting.flag, halting.ballot]
    for function in reversed(functions):  # callers first: they decide which parameters are known
        halting.rewrite(function)
    kernel.body.insert(0, halting.set_flag(kernel.location, False))


class _Halting:
    def __init__(self, kernel: Function) -> None:
        self.kernel = self.function = kernel
        self.failing = flow.functions_that(lambda s: isinstance(s, tree.Fail), kernel)
        self.waiting = flow.functions_that(_is_barrier, kernel)
        self.flag = Variable("stopped", Address(BOOL, "local"), fixed=True, count=1, alignment=1)
        self.ballot = Variable("ballot", Address(I32, "shared"), fixed=True, count=1, alignment=4)
        self.stopped = tree.Load(BOOL, (read(self.flag), FIRST), None)
        self.unknown: set[Variable] = set()  # to a thread that has stopped
        self.attended: set[Statement] = set()  # what such a thread must still run

    def set_flag(self, location: tree.Location, value: bool) -> Statement:
        return tree.Store(location, [read(self.flag), FIRST, literal(BOOL, value)])

    def give_up(self, location: tree.Location) -> Statement:
        """Returns from the function, with results that nothing will use."""
        types = self.function.returns
        return tree.Return(location, [read(Variable("nothing", type)) for type in types])

    def rewrite(self, function: Function) -> None:
        self.function = function
        if function not in self.waiting:
            function.body = self._stopping(function.body, None)
            return
        self.attended = set(self._attended(function.body))
        while self._find_unknown(function.body):
            pass
        function.body = self._guarded(function.body)
        if function.returns:
            function.body.append(self.give_up(function.location))

    def _stopping(self, block: Block, region: tree.Region | None) -> Block:
        """The block, with a way out after each failure: from the region, or else the function."""
        result: Block = []
        for statement in block:
            statement.blocks = [self._stopping(inner, region) for inner in statement.blocks]
            at = statement.location
            out = tree.Leave(at, region=region) if region else self.give_up(at)
            if isinstance(statement, tree.Fail):
                result += [statement, self.set_flag(at, True), out]
            elif isinstance(statement, tree.Return) and region and self.function is self.kernel:
                result += [self.set_flag(at, True), out]
            elif isinstance(statement, tree.Call) and statement.function in self.failing:
                result += [statement, tree.If(at, [self.stopped], blocks=[[out], []])]
            else:
                result.append(statement)
        return result

    def _attended(self, body: Block) -> Iterator[Statement]:
        """The barriers, the jumps that skip one, and the statements that hold either."""
        order = list(tree.walk(body))
        place = {statement: k for k, statement in enumerate(order)}
        waits = [not s.blocks and flow.involves([s], _is_barrier, self.waiting) for s in order]

        def visit(block: Block, outer: list[Statement]) -> Iterator[Statement]:
            for statement in block:
                for inner in statement.blocks:
                    yield from visit(inner, [*outer, statement])
                start = end = place[statement]
                if isinstance(statement, JUMPS) and not self._ends_thread(statement):
                    left = _left_by(statement, outer)
                    again = left[1:] if isinstance(statement, tree.Continue) else left
                    start = next((place[s] for s in again if _is_loop(s)), start)
                    whole = body if isinstance(statement, tree.Return) else left[:1]
                    end = place[list(tree.walk(whole))[-1]]
                if any(waits[start : end + 1]):
                    yield from (*outer, statement)

        return visit(body, [])

    def _ends_thread(self, statement: Statement) -> bool:
        return isinstance(statement, tree.Return) and self.function is self.kernel

    def _is_known(self, *exprs: Expr) -> bool:
        """Whether a thread that has stopped can safely compute these, and gets them right."""
        parts = [part for expr in exprs for part in expr.walk()]
        divides = any(
            isinstance(part, tree.Operation)
            and part.name in ("/", "%")
            and not isinstance(part.operands[1], tree.Literal)
            for part in parts
        )
        return not (divides or tree.loads(*exprs)) and self.unknown.isdisjoint(tree.reads(*exprs))

    def _is_run(self, statement: Statement) -> bool:
        is_known = isinstance(statement, tree.Assign) and self._is_known(*statement.operands)
        return is_known or statement in self.attended

    def _find_unknown(self, block: Block) -> bool:
        before, skipped_jump = len(self.unknown), False
        for statement in block:
            inside = list(tree.walk([statement]))
            if not self._is_run(statement) or (skipped_jump and statement not in self.attended):
                self.unknown.update(v for s in inside for v in s.results)
            elif isinstance(statement, tree.Call):
                pairs = zip(statement.function.parameters, statement.operands, strict=True)
                self.unknown.update(p for p, operand in pairs if not self._is_known(operand))
                self.unknown.update(statement.results)
            elif not self._is_known(*statement.operands):
                self.unknown.update(statement.results)
            if statement in self.attended:
                for inner in statement.blocks:
                    self._find_unknown(inner)
            skipped_jump |= any(isinstance(s, tree.Continue | tree.Leave) for s in inside)
        return len(self.unknown) > before

    def _guarded(self, block: Block) -> Block:
        result: Block = []
        for is_run, group in groupby(block, self._is_run):
            statements = list(group)
            if is_run:
                result += [part for statement in statements for part in self._attend(statement)]
                continue
            region = tree.Region(at := statements[0].location)
            region.blocks = [self._stopping(statements, region)]
            result.append(tree.If(at, [tree.negation(self.stopped)], blocks=[[region], []]))
        return result

    def _attend(self, statement: Statement) -> Block:
        at = statement.location
        may_end = any(map(self._ends_thread, tree.walk([statement])))
        statement.blocks = [self._guarded(inner) for inner in statement.blocks]
        test = 1 if isinstance(statement, tree.For) else 0
        for k, operand in enumerate(statement.operands):
            if not (self._is_known(operand) or (statement.blocks and k == test)):
                nothing = read(Variable("nothing", operand.type))
                statement.operands[k] = operation(
                    "select", operand.type, self.stopped, nothing, operand
                )
        if not statement.blocks or not statement.operands:
            return [statement]
        endless = may_end and isinstance(statement, tree.While)  # it may rely on a return to end
        if self._is_known(statement.operands[test]) and not endless:
            return [statement]
        vote, outcome = self._vote(at, statement.operands[test])
        if isinstance(statement, tree.If):
            statement.operands[test] = outcome
            return [*vote, statement]
        statement.operands[test] = tree.TRUE
        leave = tree.If(at, [tree.negation(outcome)], blocks=[[tree.Break(at)], []])
        statement.blocks[0][:0] = [*vote, leave]
        return [statement]

    def _vote(self, at: tree.Location, test: Expr) -> tuple[Block, Expr]:
        own, heard = Variable("says", I32, fixed=True), Variable("heard", I32, fixed=True)
        answer = operation("select", I32, test, literal(I32, 2), literal(I32, 1))
        silence = operation("==", BOOL, read(heard), FIRST)
        statements = [
            tree.Assign(at, [operation("select", I32, self.stopped, FIRST, answer)], results=[own]),
            tree.Effect(at, [read(self.ballot), read(own)], name="vote", results=[heard]),
            tree.If(at, [silence], blocks=[[self.give_up(at)], []]),
        ]
        followed = operation("select", I32, self.stopped, read(heard), read(own))
        return statements, operation("==", BOOL, followed, literal(I32, 2))


def _is_loop(statement: Statement) -> bool:
    return isinstance(statement, tree.While | tree.For)


def _left_by(jump: Statement, outer: list[Statement]) -> list[Statement]:
    """The statements that a jump leaves, outermost first."""
    if isinstance(jump, tree.Return):
        return outer
    if isinstance(jump, tree.Leave):
        return outer[outer.index(jump.region) :]
    return outer[max(k for k, statement in enumerate(outer) if _is_loop(statement)) :]
