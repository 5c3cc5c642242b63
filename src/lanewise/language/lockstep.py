"""Keeps the threads of a block together, for a dialect in which one cannot end by itself.

In OpenCL every thread of a block must reach each barrier, even one that has failed a check or
returned. So in a function with barriers all threads take one path, and a flag tells each whether
it is active. The same lets warp operations go through local memory on devices without sub-groups.

Requires a simplified kernel. Guarantees that a thread accesses nothing after a `Fail`.
"""

from collections import Counter
from dataclasses import replace
from itertools import groupby

from lanewise.language import flow, tree
from lanewise.language.dialects import Dialect
from lanewise.language.tree import (
    BOOL,
    FALSE,
    I32,
    TRUE,
    U32,
    Address,
    Block,
    Expr,
    Function,
    Location,
    Statement,
    Variable,
    literal,
    operation,
    read,
)

FIRST = literal(I32, 0)


def keep_together(kernel: Function, dialect: Dialect, threads: int) -> None:
    unit = _Unit(kernel, dialect, threads)
    for function in tree.callees_first(kernel):
        _Rewriter(unit, function).rewrite()
    kernel.arrays += [unit.stopped, unit.round, unit.votes, unit.lanes]
    used = {v for statement in flow.statements(kernel) for v in tree.reads(*statement.operands)}
    for array, start in ((unit.stopped, FALSE), (unit.round, FIRST)):
        if array in used:
            kernel.body.insert(0, tree.Store(kernel.location, [read(array), FIRST, start]))


class _Unit:
    def __init__(self, kernel: Function, dialect: Dialect, threads: int) -> None:
        self.kernel, self.dialect = kernel, dialect
        self.failing = flow.functions_that(lambda s: isinstance(s, tree.Fail), kernel)
        self.waiting = flow.functions_that(self.waits, kernel)
        self.stopped = Variable("stopped", Address(BOOL, "local"), True, 1)  # a callee failed
        self.round = Variable("round", Address(I32, "local"), True, 1)
        self.votes = Variable("votes", Address(I32, "shared"), True, 2)
        self.lanes = Variable("lanes", Address(U32, "shared"), True, -(-threads // 32) * 32)

    def waits(self, statement: Statement) -> bool:
        return isinstance(statement, tree.Effect) and statement.name in self.dialect.block_wide


def _set(at: Location, variable: Variable, value: Expr) -> Statement:
    return tree.Assign(at, [value], results=[variable])


def _both(a: Expr, b: Expr) -> Expr:
    return a if b == TRUE else operation("&&", BOOL, a, b)


def _either(a: Variable, b: Variable) -> Expr:
    return operation("||", BOOL, read(a), read(b))


def _when(at: Location, test: Expr, *body: Statement) -> Statement:
    return tree.If(at, [test], blocks=[list(body), []])


class _Rewriter:
    def __init__(self, unit: _Unit, function: Function) -> None:
        self.unit, self.function = unit, function
        self.results = [Variable("result", type) for type in function.returns]
        self.has_stopped = tree.Load(BOOL, (read(unit.stopped), FIRST), None)
        # For each place that a jump leads to, the flag of the threads that are waiting there.
        self.rejoin: dict[object, Variable] = {}
        # What every thread computes, active or not, and gets the same value for.
        self.uniform: set[Variable] = set()
        self.top = set(function.body)
        self.assignments = Counter(v for s in tree.walk(function.body) for v in s.results)
        if function is unit.kernel:
            self.uniform.update(flow.implicit_parameters(function)[function])

    def rewrite(self) -> None:
        function, at = self.function, self.function.location
        ending = tree.Return(at, [read(result) for result in self.results])
        if function not in self.unit.waiting:
            function.body = self._with_exits(function.body, [ending], None)
            return
        active, start = Variable("active", BOOL), list[Statement]()
        if function is self.unit.kernel:
            start.append(_set(at, active, TRUE))
        else:
            function.parameters.append(active)
        function.body = [*start, *self._block(function.body, active), ending]

    def _with_exits(self, block: Block, out: Block, inside: set[object] | None) -> Block:
        """The block with ``out`` after each failure, and for each jump to what is not ``inside``.

        If that is None, jumps stay as they are.
        """
        result: Block = []
        for statement in block:
            at = statement.location
            out = [replace(part, location=at) for part in out]
            own = (
                {tree.Break, tree.Continue}
                if isinstance(statement, tree.While | tree.For)
                else set()
            )
            within = None if inside is None else inside | own | {statement}
            statement.blocks = [self._with_exits(inner, out, within) for inner in statement.blocks]
            goal = statement.region if isinstance(statement, tree.Leave) else type(statement)
            if inside is not None and isinstance(statement, tree.Return):
                pairs = zip(self.results, statement.operands, strict=True)
                result += [*(_set(at, variable, value) for variable, value in pairs), *out]
            elif inside is not None and goal in self.rejoin and goal not in inside:
                result += [_set(at, self.rejoin[goal], TRUE), *out]
            elif isinstance(statement, tree.Fail):
                tell_caller = tree.Store(at, [read(self.unit.stopped), FIRST, TRUE])
                result += [
                    statement,
                    *[tell_caller] * (self.function is not self.unit.kernel),
                    *out,
                ]
            elif isinstance(statement, tree.Call) and statement.function in self.unit.failing:
                result += [statement, _when(at, self.has_stopped, *out)]
            else:
                result.append(statement)
        return result

    def _is_uniform(self, *exprs: Expr) -> bool:
        """Whether any thread may compute these at any time, and all get the same."""
        for part in (part for expr in exprs for part in expr.walk()):
            if isinstance(part, tree.Operation):
                may_trap = part.name in ("/", "%") and not isinstance(
                    part.operands[1], tree.Literal
                )
                if may_trap or part.name.startswith("thread_"):
                    return False
        return not tree.loads(*exprs) and self.uniform.issuperset(tree.reads(*exprs))

    def _is_for_all(self, statement: Statement) -> bool:
        once = isinstance(statement, tree.Assign) and self.assignments[statement.results[0]] == 1
        if once and statement in self.top and self._is_uniform(*statement.operands):
            self.uniform.update(statement.results)
            return True
        return flow.involves([statement], self.unit.waits, self.unit.waiting)

    def _block(self, block: Block, active: Variable) -> Block:
        result: Block = []
        for for_all, group in groupby(block, self._is_for_all):
            statements = list(group)
            if for_all:
                result += [part for each in statements for part in self._statement(each, active)]
                continue
            region = tree.Region(at := statements[0].location)
            out = [_set(at, active, FALSE), tree.Leave(at, region=region)]
            region.blocks = [self._with_exits(statements, out, set())]
            result.append(_when(at, read(active), region))
        return result

    def _statement(self, statement: Statement, active: Variable) -> Block:
        at = statement.location
        match statement:
            case tree.Assign():
                return [statement]
            case tree.If(operands=[test], blocks=[yes, no]):
                other = Variable("otherwise", BOOL)
                return [
                    _set(at, other, _both(read(active), tree.negation(test))),
                    _set(at, active, _both(read(active), tree.negation(read(other)))),
                    *self._block(yes, active),
                    *self._block(no, other),
                    _set(at, active, _either(active, other)),
                ]
            case tree.Region():
                self.rejoin[statement] = done = Variable("done", BOOL)
                body = self._block(statement.blocks[0], active)
                return [_set(at, done, FALSE), *body, _set(at, active, _either(active, done))]
            case tree.While() | tree.For():
                return self._loop(statement, active)
        return self._collective(statement, active)

    def _loop(self, loop: Statement, active: Variable) -> Block:
        at, body, outer = loop.location, loop.blocks[0], self.rejoin
        done, skipped = Variable("done", BOOL), Variable("skipped", BOOL)
        ends_early = any(
            isinstance(s, tree.Break | tree.Leave | tree.Return) for s in tree.walk(body)
        )
        self.uniform.update(loop.results)
        counted = isinstance(loop, tree.For) and not ends_early and self._is_uniform(*loop.operands)
        self.uniform.difference_update(() if counted else loop.results)
        self.rejoin = {**outer, tree.Break: done, tree.Continue: skipped}
        continues = any(isinstance(s, tree.Continue) for s in tree.walk(body))
        body = self._block(body, active)
        if continues:
            body = [_set(at, skipped, FALSE), *body, _set(at, active, _either(active, skipped))]
        self.rejoin = outer
        if counted:
            loop.blocks = [body]
            return [loop]

        # Any other loop goes on while some thread of the block is active in it.
        start, test = [_set(at, done, FALSE)], loop.operands[isinstance(loop, tree.For)]
        if isinstance(loop, tree.For):
            counter, (first, _, step) = loop.results[0], loop.operands
            start.append(_when(at, read(active), _set(at, counter, first)))
            advanced = operation("+", counter.type, read(counter), step)
            body.append(_when(at, read(active), _set(at, counter, advanced)))
        anyone = Variable("anyone", BOOL)
        vote: list[Expr] = [read(self.unit.votes), read(self.unit.round), read(active)]
        head = [
            _when(
                at,
                _both(read(active), tree.negation(test)),
                _set(at, done, TRUE),
                _set(at, active, FALSE),
            ),
            tree.Effect(at, vote, name="anyone", results=[anyone]),
            _when(at, tree.negation(read(anyone)), tree.Break(at)),
        ]
        return [*start, tree.While(at, [TRUE], blocks=[head + body]), _set(at, active, read(done))]

    def _collective(self, statement: Statement, active: Variable) -> Block:
        """A barrier, a warp operation or a call: all take part, and the active keep the results."""
        at, kept = statement.location, statement.results
        given = [Variable("given", operand.type) for operand in statement.operands]
        before = [_set(at, *pair) for pair in zip(given, statement.operands, strict=True)]
        statement.operands = [read(variable) for variable in given]
        statement.results = [Variable("got", variable.type) for variable in kept]
        after = [_set(at, v, read(got)) for v, got in zip(kept, statement.results, strict=True)]
        if isinstance(statement, tree.Call):
            statement.operands.append(read(active))
            if statement.function in self.unit.failing:
                after.append(_set(at, active, tree.negation(self.has_stopped)))
        elif isinstance(statement, tree.Effect) and statement.name in ("shuffle", "ballot"):
            statement.operands += [read(self.unit.lanes), read(active)]
        return [_when(at, read(active), *before), statement, _when(at, read(active), *after)]
