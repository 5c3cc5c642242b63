"""Compiles other variants of a kernel once that will pay, races them, and keeps the fastest.

A variant knows the small integer arguments that the kernel is given, or has another layout, since
only the data can tell whether lanes or branches cost more. All variants give the same results.
"""

import struct
import threading
from collections.abc import Callable
from time import perf_counter_ns
from typing import NamedTuple

from lanewise.errors import CompileError
from lanewise.vectorizer.abi import Constants, Description
from lanewise.vectorizer.layout import Layout

Launch = Callable[[bytes], None]

SMALL = 64
"""The largest argument that is worth a kernel of its own."""

_BRIEF = 50_000  # nanoseconds; on a shorter launch, even looking at the arguments would show
_PATIENCE = 600  # nanoseconds of running for each byte of code, about a sixth of a compile
_OVERHEAD = 4000  # bytes of code that take as long to compile as a kernel with none
_LONG_SHOT = 64  # times as much patience, for a variant that is not expected to win
_TURNS = 3  # the first is cold, and a program may alternate between two kinds of launch


class Variant(NamedTuple):
    constants: Constants | None = None
    layout: Layout | None = None


class Contest:
    """The variants for one set of constants. Times are for each block."""

    def __init__(self, challengers: list[tuple[Variant, int]]) -> None:
        self.challengers = challengers  # changes to the champion, each with its share of patience
        self.turn = self.champion = self.change = Variant()
        self.challenger: Variant | None = None
        self.spent = self.before = 0
        self.times: dict[Variant, list[float]] = {self.champion: []}

    def challenge(self) -> None:
        constants, layout = self.change = self.challengers.pop(0)[0]
        best = self.champion
        self.turn = self.challenger = (
            Variant(best.constants, layout) if layout else Variant(constants, best.layout)
        )
        self.times = {self.champion: self.times[self.champion][-_TURNS:], self.turn: []}
        self.before = len(self.times[self.champion])

    def record(self, time: float) -> None:
        """The champion runs before and after, so that a shrinking workload fools nobody."""
        self.times[self.turn] = [*self.times[self.turn][-2 * _TURNS :], time]
        if self.challenger is None or len(self.times[self.challenger]) < _TURNS:
            return
        ratio = min(self.times[self.challenger]) / min(self.times[self.champion])
        sure, enough = (0.6, 0.95) if self.change.layout else (1.0, 1.1)
        if sure < ratio < enough and len(self.times[self.champion]) < self.before + _TURNS:
            self.turn = self.champion
        else:
            self.settle(self.challenger if ratio < enough else self.champion)

    def settle(self, winner: Variant) -> None:
        self.turn, self.champion, self.challenger = winner, winner, None
        self.times.setdefault(winner, [])


def _rivals(about: Description) -> list[tuple[Variant, int]]:
    return [(Variant(layout=each), 1 if close else _LONG_SHOT) for each, close in about.rivals]


class Tiers:
    """One for each compiled kernel. Each further variant takes three times as long to earn."""

    def __init__(
        self, describe: Callable[[Variant], Description], about: Description, size: int
    ) -> None:
        self.describe, self.about, self.price = describe, about, _PATIENCE * (size + _OVERHEAD)
        ends = [0, *(offset + size for offset, size in about.wishes)]
        places = zip(about.wishes, ends, strict=False)
        codes = (f"{at - end}x{'iq'[size > 4]}" for (at, size), end in places)
        self.read = struct.Struct("<" + "".join(codes)).unpack_from
        self.contests: dict[Constants, Contest] = {}
        self.lock = threading.Lock()

    def contest(self, arguments: bytes) -> Contest:
        pairs = zip(self.about.wishes, self.read(arguments), strict=True)
        key = tuple((at, size, value) for (at, size), value in pairs if 0 < value <= SMALL)
        if (contest := self.contests.get(key)) is None:
            changes = _rivals(self.about)
            if key or self.about.improves:  # after the race between one lane and many
                patience = 1 if self.about.promising else _LONG_SHOT
                changes.insert(self.about.layout.lanes == 1, (Variant(key), patience))
            contest = Contest(sorted(changes, key=lambda change: change[1]))
            if len(self.contests) < 1024:
                self.contests[key] = contest
        return contest

    def advance(self, contest: Contest, time: int, blocks: int, strained: bool) -> None:
        challenger = contest.challenger
        contest.record(time / blocks)
        contest.spent += time
        if challenger == contest.champion and not challenger.layout:
            contest.challengers = _rivals(self.describe(challenger))
        waiting = not contest.challenger and contest.challengers
        if waiting and contest.spent > self.price * (1 if strained else contest.challengers[0][1]):
            self.price *= 3
            contest.challenge()

    def launcher(
        self,
        general: Launch,
        blocks: int,
        last_time: Callable[[], int],
        strained: Callable[[], bool],
        make: Callable[[Variant], Launch],
    ) -> Launch:
        """`last_time` tells how many nanoseconds the latest general launch would take one core.

        It was `strained` if it spent much of that lane by lane, where guessed shapes did not hold.
        """
        launches = {Variant(): general}

        def launch(arguments: bytes) -> None:
            if last_time() < _BRIEF and len(launches) == 1:
                return general(arguments)
            contest = self.contest(arguments)
            if (turn := contest.turn) not in launches:
                try:
                    launches[turn] = make(turn)
                except CompileError:  # it is over a limit, say; what has run so far will do
                    with self.lock:
                        contest.settle(Variant() if turn == contest.champion else contest.champion)
                    return general(arguments)
            began = perf_counter_ns()
            launches[turn](arguments)
            time = perf_counter_ns() - began
            if contest.challenger or contest.challengers:
                with self.lock:
                    if turn == contest.turn:
                        self.advance(contest, time, blocks, strained())

        return launch
