"""Questions about a whole kernel: where values come from, and what its functions do."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from lanewise.language import tree
from lanewise.language.tree import Address, Expr, Function, Statement, Variable

_SOLITARY = ("threadfence", "nanosleep", "give_up")  # effects that involve no other thread


def is_pure(statement: Statement) -> bool:
    """Whether all it does is to give a variable its value."""
    return (
        statement.is_pure if isinstance(statement, tree.Effect) else type(statement) is tree.Assign
    )


def acts(statement: Statement) -> bool:
    """Whether it matters even if no variable that it assigns does. A `While` may never end."""
    return isinstance(statement, tree.Store | tree.Effect | tree.Print | tree.Fail | tree.While)


def is_collective(statement: Statement) -> bool:
    if not isinstance(statement, tree.Effect):
        return False
    return "atomic" not in statement.name and not statement.name.startswith(_SOLITARY)


def statements(kernel: Function) -> Iterator[Statement]:
    for function in tree.callees_first(kernel):
        yield from tree.walk(function.body)


def sources(kernel: Function) -> dict[Variable, list[Expr]]:
    """Every expression whose value a variable may be given."""
    found: dict[Variable, list[Expr]] = defaultdict(list)
    for statement in statements(kernel):
        pairs: list[tuple[Variable, Expr]] = []
        if isinstance(statement, tree.Assign | tree.For):
            pairs = [(statement.results[0], statement.operands[0])]
        elif isinstance(statement, tree.Call):
            pairs = list(zip(statement.function.parameters, statement.operands, strict=True))
            for inner in tree.walk(statement.function.body):
                if isinstance(inner, tree.Return):
                    pairs += zip(statement.results, inner.operands, strict=False)
        for variable, expr in pairs:
            found[variable].append(expr)
    return found


def origins(
    exprs: Iterable[Expr],
    given: dict[Variable, list[Expr]],
    follow: Callable[[Expr], Iterable[Expr]],
) -> set[Variable]:
    """The variables that reach the expressions, through the operands that ``follow`` picks."""
    found, pending = set[Variable](), list(exprs)
    while pending:
        if not isinstance(expr := pending.pop(), tree.Read):
            pending += follow(expr)
        elif expr.variable not in found:
            found.add(expr.variable)
            pending += given.get(expr.variable, ())
    return found


def written(kernel: Function) -> set[Variable]:
    """The pointers that may be stored through."""
    acting = (s for s in statements(kernel) if isinstance(s, tree.Store | tree.Effect))
    return pointers((target for s in acting for target in s.operands[:1]), sources(kernel))


def loaded(kernel: Function) -> set[Variable]:
    """The pointers that may be loaded through."""
    exprs = (part for s in statements(kernel) for operand in s.operands for part in operand.walk())
    return pointers((x.operands[0] for x in exprs if isinstance(x, tree.Load)), sources(kernel))


def pointers(exprs: Iterable[Expr], given: dict[Variable, list[Expr]]) -> set[Variable]:
    """The pointers that addresses among the expressions are made from."""

    def addresses(exprs: Iterable[Expr]) -> Iterator[Expr]:
        return (expr for expr in exprs if isinstance(expr.type, Address))

    return origins(addresses(exprs), given, lambda expr: addresses(expr.operands))


def gains_from_restrict(kernel: Function) -> bool:
    """Whether it may store to global memory more than once, and no thread waits for another."""

    def stores(statement: Statement) -> bool:
        pointer = statement.operands[0].type if isinstance(statement, tree.Store) else None
        return isinstance(pointer, Address) and pointer.space == "global"

    everything, storing = list(statements(kernel)), functions_that(stores, kernel)
    effects = (s for s in everything if isinstance(s, tree.Effect) and s.name != "give_up")
    if any(s.results or "atomic" not in s.name for s in effects):
        return False
    loops = (s.blocks[0] for s in everything if isinstance(s, tree.For | tree.While))
    return sum(map(stores, everything)) > 1 or any(involves(x, stores, storing) for x in loops)


def functions_that(does: Callable[[Statement], bool], kernel: Function) -> set[Function]:
    """The functions in which such a statement runs, themselves or in what they call."""
    functions, found = tree.callees_first(kernel), set[Function]()
    while more := {
        function
        for function in functions
        if function not in found and involves(function.body, does, found)
    }:
        found |= more
    return found


def involves(block: tree.Block, does: Callable[[Statement], bool], doers: set[Function]) -> bool:
    return any(
        does(s) or (isinstance(s, tree.Call) and s.function in doers) for s in tree.walk(block)
    )


def inlined_size(kernel: Function) -> int:
    """The statements that a C compiler will have once it has inlined every call."""
    sizes: dict[Function, int] = {}
    for function in tree.callees_first(kernel):
        calls = (s.function if isinstance(s, tree.Call) else None for s in tree.walk(function.body))
        sizes[function] = sum(sizes.get(callee, 1) if callee else 1 for callee in calls)
    return sizes[kernel]


def implicit_parameters(kernel: Function) -> dict[Function, list[Variable]]:
    """What each function uses of its callers' variables, such as the fault record's address."""
    functions = tree.callees_first(kernel)
    needs: dict[Function, list[Variable]] = {function: [] for function in functions}
    changed = True
    while changed:
        changed = False
        for function in functions:
            own, used = {*function.parameters, *function.arrays}, list[Variable]()
            for statement in tree.walk(function.body):
                own.update(statement.results)
                used += tree.reads(*statement.operands)
                used += needs[statement.function] if isinstance(statement, tree.Call) else []
            # A variable that no path assigns is the function's own too; only fixed ones are shared.
            free = [v for v in dict.fromkeys(used) if v.fixed and v not in own]
            changed |= len(free) != len(needs[function])
            needs[function] = free
    return needs
