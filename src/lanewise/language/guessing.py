"""Guesses about a kernel's data, for a device on which a launch can simply be run again.

An index that comes from memory is hardly ever negative, and `int(x)` hardly ever needs 64 bits, but
allowing for that slows every access. So the code guesses, and tests the guess. If one is wrong it
ends the launch, and the host repeats that with code that makes no guesses.

This is right only if the abandoned launch has changed nothing that the next one reads.
"""

from lanewise.language import arithmetic, flow, numbers, tree
from lanewise.language.arithmetic import compare
from lanewise.language.builder import Builder
from lanewise.language.numbers import constant
from lanewise.language.sizes import SMALL
from lanewise.language.tree import I32, Address, Function, Statement, Variable
from lanewise.language.values import Number

_ORDINARY = SMALL // 2  # which leaves room in 32 bits for a few sums
_SETTLING = ("atomic_min", "atomic_max", "atomic_and", "atomic_or")  # twice is the same as once


def guess(b: Builder, test: Number) -> bool:
    """Goes on as if the test were true, unless it is known not to be or no guess may be made."""
    if not b.program.may_guess or test.constant is False:
        return False
    give_up = tree.Effect(b.location, [tree.read(b.program.missed)], name="give_up")
    b.unless(test, [give_up])
    return True


def ordinary(b: Builder, x: Number) -> Number:
    """The integer, guessed to be of a size that 32 bits can work with."""
    if x.bounds.exactly or not b.program.may_guess:
        return x
    x = b.reusable(x)
    ends = compare(b, ">=", x, constant(-_ORDINARY)), compare(b, "<=", x, constant(_ORDINARY))
    guess(b, arithmetic.every(*ends))
    return b.path.facts.refine(x)


def truncated(b: Builder, x: Number) -> Number:
    """``int(x)``, guessed likewise."""
    if x.is_float and x.constant is None and x.dtype != numbers.FLOAT16 and b.program.may_guess:
        x = b.reusable(x)
        guess(b, compare(b, "<=", arithmetic.absolute(b, x), constant(_ORDINARY)))
        return numbers.integer(tree.operation("saturate", I32, x.expr), -_ORDINARY, _ORDINARY)
    return numbers.to_integer(x, numbers.INT)


def has_guesses(kernel: Function) -> bool:
    return any(getattr(statement, "name", "") == "give_up" for statement in flow.statements(kernel))


def is_repeatable(kernel: Function) -> bool:
    """Whether part of a run leaves no trace after a whole one, if its arrays do not overlap."""
    if any(map(_accumulates, flow.statements(kernel))) or _mixes_atomics(kernel):
        return False
    return not any(map(_is_global, flow.written(kernel) & flow.loaded(kernel)))


def _accumulates(statement: Statement) -> bool:
    if isinstance(statement, tree.Effect) and "atomic" in statement.name:
        on_global = getattr(statement.operands[0].type, "space", "") == "global"
        return on_global and (bool(statement.results) or statement.name not in _SETTLING)
    return isinstance(statement, tree.Print)


def _mixes_atomics(kernel: Function) -> bool:
    """Whether one array takes two kinds: `max(x | 1, 2)` turns 0 into 2, but that into 3."""
    sources, kinds = flow.sources(kernel), dict[Variable, object]()
    for statement in flow.statements(kernel):
        if isinstance(statement, tree.Effect) and statement.name in _SETTLING:
            kind = statement.name, statement.operands[0].type
            arrays = filter(_is_global, flow.pointers(statement.operands[:1], sources))
            if any(kinds.setdefault(array, kind) != kind for array in arrays):
                return True
    return False


def _is_global(pointer: Variable) -> bool:
    return isinstance(pointer.type, Address) and pointer.type.space == "global"
