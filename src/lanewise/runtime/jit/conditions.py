"""What each launch must meet for the code that the compiler made: the tests of its premises."""

import ctypes
from functools import lru_cache, partial, reduce
from operator import getitem
from typing import Any

from lanewise.backends.watching import watchers
from lanewise.language.compiler import Translation
from lanewise.language.parameters import Path
from lanewise.language.premises import Premises, Sample
from lanewise.language.sizes import LAUNCH, Measure
from lanewise.runtime import recording
from lanewise.runtime.launcher import Premise, argument_at
from lanewise.runtime.transfers import are_apart


def is_unwatched() -> bool:
    """The checker and the profiler must see each access as it is written, and only once."""
    return not watchers


def may_guess(missed: ctypes.c_int32) -> bool:
    return not (missed or recording.active)  # a graph cannot repeat a launch


def has_arrays_apart(translation: Translation, sample: Sample) -> bool:
    arrays: list[Any] = [
        reduce(getitem, path, sample.arguments) for path in _written_first(translation)
    ]
    return are_apart(len(translation.written), *arrays)


def premises_of(translation: Translation, missed: ctypes.c_int32) -> list[Premise]:
    found = _on_sizes(translation.premises)
    if translation.needs_apart:
        arrays = ", ".join(map(argument_at, _written_first(translation)))
        found += (
            Premise(partial(are_apart, len(translation.written)), arrays),
            Premise(is_unwatched),
        )
    if translation.guesses:
        found.append(Premise(partial(may_guess, missed)))
    return found


def _written_first(translation: Translation) -> list[Path]:
    sources = (p.source for p in translation.parameters if p.role == "pointer")
    paths = (source for source in sources if type(source) is tuple)
    return sorted(paths, key=lambda path: path not in translation.written)


def _on_sizes(premises: Premises) -> list[Premise]:
    """The test remembers its answers, which costs less than working them out."""
    parameters: dict[str, str] = {}  # the test's, by the operand that each is given

    def name(measure: Measure) -> str:
        path, axis = measure
        operand = "extents" if path == LAUNCH else argument_at(path) + ".shape" * (axis >= 0)
        parameter = parameters.setdefault(operand, f"size{len(parameters)}")
        return f"int({parameter})" if axis < 0 else f"{parameter}[{axis}]"

    if not (text := premises.text(name)):
        return []
    test = eval(f"lambda {', '.join(parameters.values())}: {text}", {})
    return [Premise(lru_cache(maxsize=256)(test), ", ".join(parameters))]
