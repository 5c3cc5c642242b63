"""Which Python variables a loop carries. Only those need a type that lasts across iterations."""

import ast
from collections.abc import Sequence

Names = frozenset[str]
NOTHING: Names = frozenset()


def names_in(*nodes: ast.AST | None, context: type[ast.expr_context]) -> Names:
    found = (part for node in nodes if node for part in ast.walk(node))
    return frozenset(n.id for n in found if isinstance(n, ast.Name) and isinstance(n.ctx, context))


def live_at_loops(body: Sequence[ast.stmt]) -> dict[ast.stmt, Names]:
    """For each loop, the variables whose values at the top of an iteration may still be read."""
    inner = (n for s in body for n in ast.walk(s) if isinstance(n, ast.FunctionDef | ast.Lambda))
    captured = names_in(*inner, context=ast.Load)
    found: dict[ast.stmt, Names] = {}
    _live_before(body, NOTHING, (NOTHING, NOTHING), found)
    return {loop: names | captured for loop, names in found.items()}


def _live_before(
    body: Sequence[ast.stmt],
    live: Names,
    jumps: tuple[Names, Names],  # what is live after a break, and after a continue
    found: dict[ast.stmt, Names] | None,
) -> Names:
    for node in reversed(body):
        match node:
            case ast.If():
                arms = (_live_before(arm, live, jumps, found) for arm in (node.body, node.orelse))
                live = names_in(node.test, context=ast.Load).union(*arms)
            case ast.While() | ast.For():
                head = node.test if isinstance(node, ast.While) else node.target
                assigned = (
                    names_in(head, context=ast.Store) if isinstance(node, ast.For) else NOTHING
                )
                top = _live_before(node.body, NOTHING, (live, NOTHING), None) - assigned
                top |= names_in(head, context=ast.Load)
                top |= _live_before(node.orelse, live, jumps, found)
                if found is not None:
                    found[node] = top
                    _live_before(node.body, top, (live, top), found)
                live = top | names_in(getattr(node, "iter", None), context=ast.Load)
            case ast.Break() | ast.Continue():
                live = jumps[isinstance(node, ast.Continue)]
            case ast.Assign():
                assigned = names_in(*node.targets, context=ast.Store)
                live = live - assigned | names_in(node, context=ast.Load)
            case ast.AugAssign():
                live |= names_in(node, context=ast.expr_context)
            case _:
                live |= names_in(node, context=ast.Load)
    return live
